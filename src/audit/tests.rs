use itertools::Itertools;

use super::*;
use crate::cluster::{Cluster, Coverage, Delta, Kind};
use crate::fit::Settings;
use crate::testing::cluster;
use crate::words::violation;

pub const LABEL_PREFIX: &str = "telemetry.aware.scheduling.p/";

/// `~` in the labels stands for the prefix of policy `p`.
pub fn node(name: &str, labels: &str) -> String {
    format!(
        "{{kind: Node, metadata: {{name: {name}, labels: {{{}}}}}, status: {{allocatable: {{pods: 9}}}}}}",
        labels.replace('~', LABEL_PREFIX)
    )
}

/// Labelled `app` with the first letter of its name.
pub fn pod(name: &str, node: &str, annotations: &str, spec: &str) -> String {
    let metadata =
        format!("{{name: {name}, labels: {{app: '{}'}}, annotations: {{{annotations}}}}}", &name[..1]);
    format!("{{kind: Pod, metadata: {metadata}, spec: {{nodeName: '{node}', {spec}}}}}")
}

pub fn of(objects: &[String]) -> Cluster {
    cluster(&objects.join("\n---\n"))
}

pub fn found(cluster: &Cluster) -> Vec<String> {
    let audit = Audit::of(cluster, &Settings::default());
    let line = |(node, violation): (&NodeAudit, &Violation)| {
        let described = violation::describe(violation);
        format!("{} {} {}", node.name, described.kind, described.subject)
    };
    audit.violations().map(line).map(|line| line.replace("pod default/", "")).collect()
}

fn pod_term(rule: &str, app: &str, key: &str) -> String {
    let term = format!("{{topologyKey: {key}, labelSelector: {{matchLabels: {{app: {app}}}}}}}");
    format!("affinity: {{{rule}: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
}

fn tree(kind: u8, condition: u8, key: &str, value: &str) -> String {
    let leaf = format!(
        "{{kind: {kind}, condition: {condition}, requirement: 1, label: {{key: {key}, value: {value}}}}}"
    );
    format!("podfit/host-constraint: '{{type: 1, labelconstraint: {leaf}}}'")
}

#[test]
fn drift_is_what_no_longer_holds_and_nothing_else() {
    let taints = "[{key: go, effect: NoExecute}, {key: stay, effect: NoSchedule}]";
    let surroundings = [
        node("a", "zone: one, disk: hdd"),
        node("b", "zone: two"),
        node("x", "peloton/exclusive: ml"),
        format!("{{kind: Node, metadata: {{name: t}}, spec: {{unschedulable: true, taints: {taints}}}}}"),
        "{kind: SchedulingClass, metadata: {name: far}, spec: {nodeSelector: {zone: two}}}".into(),
    ];
    let (apart, beside) = (pod_term("podAntiAffinity", "w", "zone"), pod_term("podAffinity", "w", "zone"));
    let spread = |when: &str| {
        let selector = "labelSelector: {matchLabels: {app: w}}";
        format!(
            "topologySpreadConstraints: [{{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: {when}, {selector}}}]"
        )
    };
    let (hard, soft) = (spread("DoNotSchedule"), spread("ScheduleAnyway"));
    let (class, alone) = ("scheduler.cozystack.io/scheduling-class: far", tree(1, 1, "app", "w"));
    let pair = |on: [&str; 2], annotations: &str, spec: &str| {
        vec![pod("w1", on[0], annotations, spec), pod("w2", on[1], annotations, spec)]
    };
    let one = |on: &str, annotations: &str, spec: &str| vec![pod("w1", on, annotations, spec)];
    let both = ["a placement w1", "a placement w2"];
    for (pods, expected) in [
        (one("a", "", "nodeSelector: {disk: ssd}"), &both[..1]),
        (one("a", "", "nodeSelector: {disk: hdd}"), &[]),
        (one("gone", "", "nodeSelector: {disk: hdd}"), &[]),
        (one("a", class, "schedulerName: cozystack-scheduler"), &both[..1]),
        (one("a", class, ""), &[]),
        (pair(["a", "a"], "", &apart), &both),
        (pair(["a", "b"], "", &apart), &[]),
        (vec![pod("w1", "a", "", &apart), pod("w2", "a", "", "")], &both[..1]),
        (one("a", "", &beside), &[]),
        (vec![pod("v1", "a", "", &beside), pod("w1", "b", "", "")], &["a placement v1"]),
        (pair(["a", "a"], "", &hard), &both),
        (pair(["a", "a"], "", &soft), &[]),
        (one("a", "", &hard), &[]),
        (one("t", "", ""), &["t placement w1"]),
        (one("t", "", "tolerations: [{key: go, operator: Exists}]"), &[]),
        (one("a", &alone, ""), &[]),
        (pair(["a", "a"], &alone, ""), &["a host-constraint w1", "a host-constraint w2"]),
        (one("x", "", ""), &["x exclusive-host w1"]),
        (one("x", &alone, ""), &["x exclusive-host w1"]),
        (one("x", &tree(2, 2, "peloton/exclusive", "ml"), ""), &[]),
        (one("x", &tree(2, 2, "peloton/exclusive", "db"), ""), &["x host-constraint w1"]),
    ] {
        assert_eq!(found(&of(&[&surroundings[..], &pods].concat())), expected, "{pods:?}");
    }
}

#[test]
fn drift_says_nothing_where_data_is_missing() {
    let class = "scheduler.cozystack.io/scheduling-class: far";
    for (kind, annotations, spec) in [
        (Kind::Pod, "", pod_term("podAffinity", "v", "zone")),
        (
            Kind::SchedulingClass,
            class,
            "schedulerName: cozystack-scheduler, nodeSelector: {zone: two}".into(),
        ),
    ] {
        let mut cluster = of(&[node("a", "zone: one"), pod("w1", "a", annotations, &spec)]);
        cluster.apply(Delta::Covered(kind, Coverage::Forbidden));
        let audit = Audit::of(&cluster, &Settings::default());
        assert!(audit.nodes.is_empty() && !audit.is_conclusive(), "{kind}");
    }
}

#[test]
fn a_change_of_labels_displaces_a_pod_whose_host_constraint_reads_them() {
    let cluster = of(&[node("a", "disk: ssd"), pod("w1", "a", &tree(2, 2, "disk", "ssd"), "")]);
    let edit = Edit { key: "disk".into(), old: Some("ssd".into()), new: None };
    let changes = Vec::from_iter(Relabel::of(cluster.nodes().find("a").unwrap(), vec![edit]));
    let impact = Impact::of(&cluster, &Settings::default(), &changes);
    assert_eq!(impact.pods.iter().map(|impact| impact.shift).collect_vec(), [Shift::Displaced]);
}
