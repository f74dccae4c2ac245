//! What the tests of the autoscalers share: a Deployment that waits, and questions about it.

use serde_json::Value;

use crate::answer::{Answer, Inquiry, ScaleDown, Subject};
use crate::cluster::{Cluster, Delta, Key, Kind, Object};
use crate::fit::Settings;
use crate::simulate::{Change, Forecast};
use crate::testing::patched;
use crate::words::remedy::RemediesText;

const OWNER: &str = "{metadata: {labels: {app: web, pod-template-hash: a}, ownerReferences: [{kind: ReplicaSet, name: web-a, controller: true}]}}";
const REFUSED: &str =
    "{status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}}";

/// As of noon.
pub fn at_noon(objects: impl IntoIterator<Item = Object>) -> Cluster {
    let noon = Delta::AsOf("2030-01-07T12:00:00Z".parse().unwrap());
    objects.into_iter().map(Delta::Put).chain([noon]).collect()
}

pub fn requesting(requests: &str) -> String {
    format!("{{containers: [{{name: c, image: app, resources: {{requests: {requests}}}}}]}}")
}

/// A pod that asks for one CPU, but for what `patch` says.
pub fn running(name: &str, node: &str, patch: &str) -> Object {
    let pod = format!("{{kind: Pod, metadata: {{name: {name}}}, spec: {{nodeName: {node}}}}}");
    let owner = "{metadata: {labels: {app: old}, ownerReferences: [{kind: ReplicaSet, name: old, controller: true}]}}";
    patched(&[&pod, &format!("{{spec: {}}}", requesting("{cpu: 1}")), owner, patch])
}

/// The Deployment `web`, whose pods `web-a-0` and so on all wait. They ask for 3 CPUs, but for what `spec` says.
pub fn web(replicas: usize, spec: &str) -> Vec<Object> {
    let specs = [requesting("{cpu: 3}"), if spec.is_empty() { "{}" } else { spec }.into()];
    let in_template = specs.each_ref().map(|spec| format!("{{spec: {{template: {{spec: {spec}}}}}}}"));
    let workload = |head: &str| {
        let common = format!(
            "{{spec: {{replicas: {replicas}, selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}}}}}}}}"
        );
        patched(&[&common, head, &in_template[0], &in_template[1]])
    };
    let set = "{kind: ReplicaSet, metadata: {name: web-a, ownerReferences: [{kind: Deployment, name: web, controller: true}]}, spec: {template: {metadata: {labels: {pod-template-hash: a}}}}}";
    let pod = |number| {
        let head = format!("{{kind: Pod, metadata: {{name: web-a-{number}}}, spec: {}}}", specs[0]);
        patched(&[&head, OWNER, REFUSED, &format!("{{spec: {}}}", specs[1])])
    };
    [workload("{kind: Deployment, metadata: {name: web}}"), workload(set)]
        .into_iter()
        .chain((0..replicas).map(pod))
        .collect()
}

pub fn answer(cluster: &Cluster) -> Answer {
    let pod = cluster.get(&Key::new("default", "web-a-0")).cloned().unwrap();
    Inquiry::new(cluster, &Settings::default(), &[]).answer(&Subject::Pod(pod), &[])
}

/// The field `autoscaling` of the answer about `web-a-0`.
pub fn autoscaling(cluster: &Cluster) -> Value {
    let fields = answer(cluster)
        .findings
        .iter()
        .flat_map(|finding| finding.json(&Settings::default()))
        .collect::<Vec<_>>();
    fields.into_iter().find(|(name, _)| *name == "autoscaling").map(|(_, value)| value).unwrap_or_default()
}

#[track_caller]
pub fn assert_prospect(objects: Vec<Object>, state: &str, words: &str) {
    let found = autoscaling(&at_noon(objects));
    assert!(
        found["state"] == state && found["summary"].as_str().unwrap().contains(words),
        "not {state}, {words:?}: {found:#}"
    );
}

pub fn remedies(cluster: &Cluster) -> RemediesText {
    RemediesText::new(&answer(cluster).remedies(&Settings::default()), &[])
}

pub fn forecast(cluster: &Cluster, changes: &[Change]) -> Forecast {
    Forecast::of(cluster, &Settings::default(), changes).unwrap()
}

pub fn scaled_to(replicas: usize) -> Change {
    Change::Scale { kind: Kind::Deployment, workload: Key::new("default", "web"), replicas }
}

#[track_caller]
pub fn assert_removal(objects: Vec<Object>, node: &str, state: &str, words: &str) {
    let found: ScaleDown = Inquiry::new(&at_noon(objects), &Settings::default(), &[])
        .answer_node(node)
        .unwrap()
        .scale_down
        .unwrap();
    let said = crate::words::scaling::scale_down(&found);
    assert!(
        serde_json::json!(found.state) == state && said.contains(words),
        "not {state}, {words:?}: {found:#?}"
    );
}
