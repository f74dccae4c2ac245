use itertools::Itertools;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{ObjectChange, Remedies};
use crate::cluster::{Cluster, Key, Kind, Object, Pod};
use crate::fit::{Fit, Settings};
use crate::merge::{Blueprint, Question};
use crate::testing::{cluster, objects, seeded};
use crate::words::remedy::RemediesText;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const CLASS: &str = "annotations: {scheduler.cozystack.io/scheduling-class: fast}";
const OWNED: &str = "ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, controller: true}]";

fn node(name: &str, labels: &str, spec: &str) -> String {
    format!(
        "{{kind: Node, metadata: {{name: {name}, labels: {{kubernetes.io/hostname: {name}, {labels}}}}}, \
         spec: {{{spec}}}, status: {{allocatable: {{cpu: 4, memory: 8Gi, pods: 9}}}}}}"
    )
}

/// `head` is the name, and any further metadata.
fn pod(head: &str, cpu: &str, spec: &str) -> String {
    let containers = format!("[{{name: c, resources: {{requests: {{cpu: {cpu}}}}}}}]");
    format!("{{kind: Pod, metadata: {{name: {head}}}, spec: {{containers: {containers}, {spec}}}}}")
}

fn taint(key: &str) -> String {
    format!("taints: [{{key: {key}, effect: NoSchedule}}]")
}

fn fit(cluster: &Cluster) -> (Fit, Question) {
    let question = Question::new(cluster.get::<Pod>(&Key::new("default", "p")).unwrap().clone());
    (Fit::new(cluster, &Settings::default(), &question), question)
}

/// The nodes that fit after the changes, as anyone with a JSON Patch library would find them.
fn opened_by<'a>(cluster: &Cluster, changes: impl Iterator<Item = &'a ObjectChange>) -> Vec<String> {
    let mut cluster = cluster.clone();
    for change in changes {
        let mut document = cluster.object(change.kind, &change.key()).unwrap().to_json();
        json_patch::patch(&mut document, &change.patch).unwrap();
        match change.delete {
            true => cluster.remove(change.kind, &change.key()),
            false => cluster.put(change.kind.decode(document).unwrap()),
        }
    }
    let (fit, _) = fit(&cluster);
    cluster.nodes().sorted(fit.fitting()).iter().map(|host| host.name().to_string()).collect()
}

/// The remedies of the pod `p`, each checked to open what it claims and to need all its parts.
fn report(documents: &[String]) -> RemediesText {
    let (cluster, settings) = (cluster(&documents.join("\n---\n")), Settings::default());
    let (fit, question) = fit(&cluster);
    let remedies = Remedies::find(&fit, &settings, &question, None);
    let case = super::trial::Case::new(&fit, &settings, &question, None);
    for fix in remedies.fixes.iter().chain(&remedies.last_resorts) {
        assert!(!fix.opens.is_empty());
        assert_eq!(opened_by(&cluster, fix.changes.iter()), fix.opens, "{:?}", fix.edits);
        for fewer in fix.changes.iter().combinations(fix.changes.len() - 1) {
            assert_eq!(opened_by(&cluster, fewer.into_iter()), [""; 0], "{:?}", fix.edits);
        }
        for fewer in fix.edits.iter().cloned().combinations(fix.edits.len() - 1) {
            assert!(case.after(&fewer).is_none_or(|after| after.fitting().is_clear()), "{:?}", fix.edits);
        }
    }
    RemediesText::new(&remedies, &[])
}

fn headlines(documents: &[String]) -> Vec<String> {
    report(documents).fixes.iter().map(|fix| fix.headline()).collect()
}

#[test]
fn each_kind_of_problem_leads_with_its_smallest_fix() {
    let plain = || node("a", "disk: ssd, zone: x", "");
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, \
                  labelSelector: {matchLabels: {app: w}}}]";
    let apart = format!(
        "affinity: {{podAntiAffinity: {{{REQUIRED}: [{{topologyKey: zone, labelSelector: {{matchLabels: {{app: w}}}}}}]}}}}"
    );
    let zones = format!(
        "affinity: {{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{{matchExpressions: \
         [{{key: zone, operator: In, values: [q]}}]}}]}}}}}}"
    );
    let running = || pod("w, labels: {app: w}", "1", "nodeName: a");
    for (documents, expected) in [
        (vec![plain(), running(), pod("p", "3500m", "")], "Request 3 CPU instead of 3.5 → fits on a"),
        (vec![node("a", "", &taint("spot")), pod("p", "1", "")], "Tolerate spot:NoSchedule → fits on a"),
        (vec![node("a", "", "unschedulable: true"), pod("p", "1", "")], "Uncordon a → fits on a"),
        (
            vec![plain(), pod("p", "1", "nodeSelector: {disk: SSD}")],
            "Correct disk=SSD to disk=ssd → fits on a",
        ),
        (
            vec![plain(), pod("p", "1", "nodeSelector: {dsik: ssd}")],
            "Correct dsik=ssd to disk=ssd → fits on a",
        ),
        (
            vec![
                node("a", "kubernetes.io/os: linux", ""),
                pod("p", "1", "nodeSelector: {beta.kubernetes.io/os: linux}"),
            ],
            "Correct beta.kubernetes.io/os=linux to kubernetes.io/os=linux → fits on a",
        ),
        (vec![plain(), pod("p", "1", &zones)], "Also allow zone=x → fits on a"),
        (
            vec![plain(), running(), pod("p", "1", &apart)],
            "Make the anti-affinity to app=w a preference → fits on a",
        ),
        (
            vec![
                plain(),
                node("b", "zone: z", &taint("node.kubernetes.io/not-ready")),
                running(),
                pod("p, labels: {app: w}", "1", spread),
            ],
            "Leave cordoned and tainted nodes out of the zone spread (nodeTaintsPolicy: Honor) → fits on a",
        ),
        (vec![plain(), pod("p", "1", "schedulingGates: [{name: hold}]")], "Remove the gate hold → fits on a"),
        (
            vec![
                plain(),
                node("b", "disk: hdd", ""),
                pod(&format!("big, {OWNED}"), "4", "nodeName: a"),
                pod("p", "3", "nodeSelector: {disk: ssd}, schedulingGates: [{name: hold}]"),
            ],
            "Remove the gate hold and drop the selector disk=ssd → fits on b",
        ),
    ] {
        assert_eq!(headlines(&documents).first().map(String::as_str), Some(expected));
    }
}

#[test]
fn a_node_is_labelled_only_where_that_would_be_no_lie() {
    let offers = |labels: &str, selector: &str| {
        let all =
            headlines(&[node("a", labels, ""), pod("p", "1", &format!("nodeSelector: {{{selector}}}"))]);
        all.iter().any(|headline| headline.starts_with("Label a"))
    };
    assert!(offers("", "team: web"));
    assert!(!offers("team: data", "team: web"));
    assert!(!offers("", "kubernetes.io/arch: arm64"));
}

#[test]
fn a_move_names_the_pod_and_what_becomes_of_it() {
    let big = pod(&format!("big, {OWNED}"), "3", "nodeName: a");
    let (here, wants) = (
        node("a", "kubernetes.io/arch: arm64", ""),
        pod("p", "4", "nodeSelector: {kubernetes.io/arch: arm64}"),
    );
    let moved = report(&[here.clone(), node("b", "", ""), big.clone(), wants.clone()]);
    assert_eq!(moved.fixes[0].headline(), "Move default/big off a → fits on a");
    assert_eq!(moved.fixes[0].notes, ["default/big is stopped; its replacement fits on 1 node."]);
    let stopped = report(&[here, big, wants]);
    assert_eq!(stopped.fixes[0].summary, "Stop default/big on a");
    assert!(!stopped.advice_around_fixes().0.is_empty());
    assert_eq!(
        stopped.advice[0].text,
        "Add a node labelled kubernetes.io/arch=arm64, with 4 CPU free once its DaemonSet pods run."
    );
    assert!(
        stopped.advice[1].text.ends_with("holders of CPU are default/r (3 CPU)."),
        "{:?}",
        stopped.advice
    );
}

#[test]
fn what_may_do_harm_never_leads() {
    let taints = [
        "node-role.kubernetes.io/control-plane",
        "node.cloudprovider.kubernetes.io/uninitialized",
        "node.cilium.io/agent-not-ready",
        "karpenter.sh/disrupted",
        "ToBeDeletedByClusterAutoscaler",
        "node.kubernetes.io/not-ready",
    ];
    let tainted = taints.map(|key| [node("a", "", &taint(key)), pod("p", "1", "")]);
    let others = [
        [node("a", "", ""), pod("p", "1", "schedulingGates: [{name: kueue.x-k8s.io/admission}]")],
        [node("a", "", ""), pod("p", "64", "")],
    ];
    for documents in tainted.iter().chain(&others) {
        let report = report(documents);
        assert_eq!((report.fixes.len(), report.last_resorts.len()), (0, 1), "{documents:?}");
        assert!(!report.advice.is_empty());
    }
}

#[test]
fn a_class_edit_joins_other_changes_and_names_the_other_pods() {
    let report = report(&[
        node("a", "disk: hdd", &taint("spot")),
        "{kind: SchedulingClass, metadata: {name: fast}, spec: {nodeSelector: {disk: ssd}}}".into(),
        pod(&format!("other, {CLASS}"), "1", "nodeName: a"),
        pod(
            &format!("p, {CLASS}"),
            "1",
            "schedulerName: cozystack-scheduler, schedulingGates: [{name: hold}]",
        ),
    ]);
    let fix = &report.fixes[0];
    assert_eq!(
        fix.summary,
        "Remove the gate hold, tolerate spot:NoSchedule and drop the selector disk=ssd in the class fast"
    );
    assert_eq!(
        fix.changes.iter().map(|change| change.kind).collect_vec(),
        [Kind::Pod, Kind::SchedulingClass]
    );
    assert!(fix.notes[0].contains("1 other pod (1 running, 0 waiting) of default/other"), "{:?}", fix.notes);
}

#[test]
fn a_request_is_shared_among_containers_and_leaves_room_for_the_overhead() {
    let container = |name: &str, cpu: &str| json!({"name": name, "resources": {"requests": {"cpu": cpu}}});
    let spec = json!({
        "overhead": {"cpu": "250m"},
        "initContainers": [container("init", "5")],
        "containers": [container("main", "4"), container("side", "100m")],
    });
    let report = report(&[
        node("a", "", ""),
        json!({"kind": "Pod", "metadata": {"name": "p"}, "spec": spec}).to_string(),
    ]);
    let values = json!(report.fixes[0].changes[0].patch)
        .as_array()
        .unwrap()
        .iter()
        .map(|op| op["value"].clone())
        .collect_vec();
    assert_eq!(values, ["3650m", "3750m"].map(Value::from));
}

#[test]
fn a_request_is_not_lowered_below_a_limit_range() {
    let range = "{kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, min: {cpu: 5}}]}}";
    assert_eq!(headlines(&[node("a", "", ""), range.into(), pod("p", "6", "")]), [""; 0]);
}

const DEPLOYMENT: &str = "
kind: Deployment
metadata: {name: web, annotations: {argocd.argoproj.io/tracking-id: 'shop:apps/Deployment:default/web'}}
spec:
  replicas: 3
  template: {spec: {containers: [{name: proxy}, {name: c, resources: {limits: {cpu: 5}}}]}}";

#[test]
fn the_command_and_the_diff_go_by_the_workloads_own_template() {
    let set = "{kind: ReplicaSet, metadata: {name: r, ownerReferences: [{kind: Deployment, name: web, controller: true}]}}";
    let report =
        report(&[node("a", "", ""), DEPLOYMENT.into(), set.into(), pod(&format!("p, {OWNED}"), "5", "")]);
    let fix = &report.fixes[0];
    insta::assert_snapshot!(format!("{}\n{}\n{}", fix.command, fix.diff, fix.notes.join("\n")));
}

#[test]
fn a_manifest_is_fixed_in_the_manifest() {
    let (cluster, settings) = (cluster(&node("a", "", "")), Settings::default());
    let source: Object = objects(DEPLOYMENT).remove(0);
    let made = Blueprint::of(&source).unwrap().next_pod(&cluster);
    let fit = Fit::new(&made.cluster, &settings, &made.question);
    let remedies = Remedies::find(&fit, &settings, &made.question, Some(&source));
    let path = "/spec/template/spec/containers/1/resources/requests";
    assert_eq!(
        json!(remedies.fixes[0].changes),
        json!([{"kind": "Deployment", "namespace": "default", "name": "web", "patch": [{"op": "add", "path": path, "value": {"cpu": "4"}}]}])
    );
}

#[test]
fn the_tool_that_manages_an_object_is_named() {
    for (metadata, named) in [
        ("labels: {argocd.argoproj.io/instance: shop}", "Argo CD (application shop)"),
        ("labels: {kustomize.toolkit.fluxcd.io/name: apps}", "Flux (Kustomization apps)"),
        (
            "labels: {helm.toolkit.fluxcd.io/name: web, app.kubernetes.io/managed-by: Helm}",
            "Flux (HelmRelease web)",
        ),
        ("annotations: {meta.helm.sh/release-name: web}", "Helm (release web)"),
    ] {
        let report = report(&[node("a", "", ""), pod(&format!("p, {metadata}"), "5", "")]);
        let notes = &report.fixes[0].notes;
        assert!(notes.iter().any(|note| note.starts_with(named)), "{notes:?}");
    }
}

#[test]
fn nothing_is_proposed_on_a_guess() {
    let mut cluster = cluster(&[node("a", "", &taint("spot")), pod("p", "1", "")].join("\n---\n"));
    cluster.apply(crate::cluster::Delta::Covered(Kind::Pod, crate::cluster::Coverage::Forbidden));
    let (fit, question) = fit(&cluster);
    assert!(Remedies::find(&fit, &Settings::default(), &question, None).fixes.is_empty());
}

/// The rules that a pod and its class have in common, each switched by one bit.
fn rules(bits: u8, is_class: bool) -> String {
    let term = |app: &str| {
        format!("{{{REQUIRED}: [{{topologyKey: zone, labelSelector: {{matchLabels: {{app: {app}}}}}}}]}}")
    };
    let nodes = format!(
        "{{{REQUIRED}: {{nodeSelectorTerms: [{{matchExpressions: [{{key: zone, operator: In, values: [z0]}}]}}]}}}}"
    );
    let chosen = |options: Vec<String>, from: usize| {
        options
            .into_iter()
            .enumerate()
            .filter(|(bit, _)| bits >> (bit + from) & 1 == 1)
            .map(|(_, rule)| rule + ", ")
            .join("")
    };
    let affinity = chosen(
        vec![
            format!("nodeAffinity: {nodes}"),
            format!("podAffinity: {}", term("w1")),
            format!("podAntiAffinity: {}", term("w0")),
        ],
        0,
    );
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, \
                  labelSelector: {matchLabels: {app: w0}}}]";
    let rest = chosen(vec!["nodeSelector: {disk: d1}".into(), spread.into()], 3);
    if is_class { format!("{rest}{affinity}") } else { format!("{rest}affinity: {{{affinity}}}") }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn every_fix_opens_what_it_claims_and_needs_each_of_its_changes(
        nodes in prop::collection::vec((0..3_u8, 0..2_u8, 0..4_usize, 0..4_u8, 0..2_u8), 2..6),
        (of_pod, of_class, cpu, is_gated) in (0..32_u8, 0..32_u8, 1..6_u8, any::<bool>()),
    ) {
        let mut documents = Vec::new();
        for (index, (zone, disk, state, used, app)) in nodes.into_iter().enumerate() {
            let spec = [String::new(), String::new(), taint("spot"), "unschedulable: true".into()];
            documents.push(node(&format!("n{index}"), &format!("zone: z{zone}, disk: d{disk}"), &spec[state]));
            let head = format!("r{index}, labels: {{app: w{app}}}, {OWNED}");
            documents.push(pod(&head, &used.to_string(), &format!("nodeName: n{index}")));
        }
        let gate = if is_gated { "schedulingGates: [{name: hold}], " } else { "" };
        let spec = format!("schedulerName: cozystack-scheduler, {gate}{}", rules(of_pod, false));
        documents.push(format!("{{kind: SchedulingClass, metadata: {{name: fast}}, spec: {{{}}}}}", rules(of_class, true)));
        documents.push(pod(&format!("p, labels: {{app: w0}}, {CLASS}"), &cpu.to_string(), &spec));
        let fits = !fit(&cluster(&documents.join("\n---\n"))).0.fitting().is_clear();
        let report = report(&documents);
        prop_assert_eq!(report.fixes.is_empty() && report.last_resorts.is_empty(), fits);
    }
}
