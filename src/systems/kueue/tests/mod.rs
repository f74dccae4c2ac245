//! Small clusters, built from words.

mod answers;
mod rules;
mod screens;
mod twin;

use serde_json::{Value, json};

use super::keys;
use crate::answer::{Answer, Inquiry, Subject};
use crate::cluster::{Cluster, Key, Kind, Object};
use crate::fit::Settings;
use crate::merge::Blueprint;
use crate::words::remedy::RemediesText;

const GPU: &str = "nvidia.com/gpu";
const VERSION: &str = "kueue.x-k8s.io/v1beta2";

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(&format!("{{{text}}}")).unwrap()
}

fn merged(mut document: Value, more: &str) -> Value {
    json_patch::merge(&mut document, &yaml(more));
    document
}

fn decode(document: &Value) -> Object {
    let kind = Kind::find(document["apiVersion"].as_str().unwrap_or(""), document["kind"].as_str().unwrap());
    kind.unwrap().decode(document).unwrap().or_in_namespace("ml")
}

fn template(gpus: i32) -> Value {
    json!({"spec": {"containers": [{"name": "main", "resources": {"limits": {GPU: gpus}}}]}})
}

/// `more` is a merge patch in YAML, without its braces.
fn job(name: &str, queue: &str, (pods, gpus): (i32, i32), more: &str) -> Value {
    let metadata = json!({"name": name, "labels": {keys::QUEUE_NAME: queue}});
    merged(
        json!({"kind": "Job", "metadata": metadata, "spec": {"parallelism": pods, "template": template(gpus)}}),
        more,
    )
}

fn class(value: i32) -> String {
    format!("metadata: {{labels: {{{}: p{value}}}}}", keys::PRIORITY_CLASS)
}

/// It has the flavors `big` and `small`, with a node of 16 GPUs each, and the classes `p1` to `p3`.
#[derive(Clone)]
struct Lab {
    cluster: Cluster,
    seconds: i64,
}

impl Lab {
    fn new() -> Self {
        let mut lab = Self { cluster: Cluster::default(), seconds: 0 };
        for name in ["big", "small"] {
            lab = lab.node(name, &format!("gpu: {name}"), 16).with(
                "ResourceFlavor",
                name,
                &format!("spec: {{nodeLabels: {{gpu: {name}}}}}"),
            );
        }
        (1..=3).fold(lab, |lab, value| {
            lab.with("WorkloadPriorityClass", &format!("p{value}"), &format!("value: {value}"))
        })
    }

    fn put(mut self, document: &Value) -> Self {
        self.cluster.put(decode(document));
        self
    }

    fn node(self, name: &str, labels: &str, gpus: i32) -> Self {
        let metadata =
            json!({"name": name, "labels": merged(json!({"kubernetes.io/hostname": name}), labels)});
        self.put(&json!({"kind": "Node", "metadata": metadata, "status": {"allocatable": {GPU: gpus, "cpu": 64, "pods": 99}}}))
    }

    /// Makes one of Kueue's objects, or patches it.
    fn with(self, kind: &str, name: &str, more: &str) -> Self {
        let new = json!({"apiVersion": VERSION, "kind": kind, "metadata": {"name": name}});
        let old = self.cluster.object(decode(&new).kind(), &decode(&new).key()).map(Object::to_json);
        self.put(&merged(old.unwrap_or(new), more))
    }

    /// With a LocalQueue of its name. `quotas` is such as `big=4,borrowingLimit=2 small=8`.
    fn queue(self, name: &str, quotas: &str, spec: &str) -> Self {
        let flavors = quotas.split(' ').map(|text| {
            let (flavor, rest) = text.split_once('=').unwrap();
            let quota = yaml(&format!("name: {GPU}, nominalQuota: {}", rest.replace('=', ": ")));
            json!({"name": flavor, "resources": [quota]})
        });
        let groups = json!([{"coveredResources": [GPU], "flavors": Value::from_iter(flavors)}]);
        let spec = merged(json!({"namespaceSelector": {}, "resourceGroups": groups}), spec);
        self.with("ClusterQueue", name, &format!("spec: {spec}")).with(
            "LocalQueue",
            name,
            &format!("spec: {{clusterQueue: {name}}}"),
        )
    }

    /// A suspended Job of one pod, and its Workload of the same name.
    fn waiting(mut self, name: &str, queue: &str, gpus: i32, priority: i32) -> Self {
        self.seconds += 1;
        let created = jiff::Timestamp::from_second(self.seconds).unwrap();
        let owner = json!([{"apiVersion": "batch/v1", "kind": "Job", "name": name, "controller": true}]);
        let workload = json!({
            "metadata": {"uid": name, "creationTimestamp": created, "ownerReferences": owner},
            "spec": {"queueName": queue, "priority": priority, "podSets": [{"name": "main", "count": 1, "template": template(gpus)}]},
        });
        let text = workload.to_string();
        self.put(&job(name, queue, (1, gpus), "spec: {suspend: true}")).with(
            "Workload",
            name,
            &text[1..text.len() - 1],
        )
    }

    /// The same, admitted and with its pod on the flavor's node.
    fn running(self, name: &str, queue: &str, (flavor, gpus): (&str, i32), priority: i32) -> Self {
        let lab = self.waiting(name, queue, gpus, priority);
        let status = json!({
            "conditions": [{"type": "QuotaReserved", "status": "True", "lastTransitionTime": jiff::Timestamp::from_second(lab.seconds).unwrap()}],
            "admission": {"clusterQueue": queue, "podSetAssignments": [{"name": "main", "flavors": {GPU: flavor}, "resourceUsage": {GPU: gpus}}]},
        });
        let pod = json!({
            "kind": "Pod",
            "metadata": {"name": format!("{name}-0"), "uid": name, "ownerReferences": [{"kind": "Job", "name": name, "controller": true}]},
            "spec": {"nodeName": flavor, "nodeSelector": {"gpu": flavor}, "containers": [{"name": "main", "resources": {"requests": {GPU: gpus}}}]},
        });
        lab.with("Workload", name, &format!("status: {status}"))
            .put(&job(name, queue, (1, gpus), ""))
            .put(&pod)
    }

    fn answer(&self, subject: Subject) -> Answer {
        Inquiry::new(&self.cluster, &Settings::default(), &[]).answer_in_full(&[subject]).remove(0)
    }

    fn submit(&self, manifest: &Value) -> Answer {
        self.answer(Subject::Manifest(Blueprint::of(&decode(manifest)).unwrap()))
    }

    fn explain(&self, kind: Kind, name: &str) -> Answer {
        self.answer(
            Subject::of(&self.cluster, self.cluster.object(kind, &Key::new("ml", name)).unwrap()).unwrap(),
        )
    }
}

fn queue_json(answer: &Answer) -> Value {
    let fields = answer.findings.iter().flat_map(|finding| finding.json(&Settings::default()));
    fields.into_iter().find(|(name, _)| *name == "queue").map_or(Value::Null, |(_, value)| value)
}

/// `admitted big`, `preempts ml/a ml/b` or `waits`.
fn outcome(answer: &Answer) -> String {
    let queue = queue_json(answer);
    let mut victims: Vec<_> =
        queue["victims"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    victims.sort_unstable();
    let flavor = queue["flavors"][GPU].as_str().filter(|_| victims.is_empty());
    Vec::from_iter(queue["outcome"].as_str().into_iter().chain(flavor).chain(victims)).join(" ")
}

fn cause(answer: &Answer) -> String {
    crate::words::answer::cause(answer)
}

/// Each as `summary → outcome`.
fn fixes(answer: &Answer) -> Vec<String> {
    RemediesText::new(&answer.remedies(&Settings::default()), &[])
        .fixes
        .iter()
        .map(|fix| fix.headline())
        .collect()
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}
