use itertools::Itertools;

use super::impact::relabelled;
use super::*;
use crate::cluster::{Cluster, Coverage, Delta, Key, Kind, MetricId, Reading};
use crate::fit::Settings;
use crate::policy::telemetry::tests::{measured, policy};
use crate::testing::cluster;
use crate::words::policy::{plan as plan_words, violation};

const OWN: &str = "telemetry.aware.scheduling.p/";

/// `~` in the labels stands for the prefix of policy `p`.
fn node(name: &str, labels: &str) -> String {
    format!(
        "{{kind: Node, metadata: {{name: {name}, labels: {{{}}}}}, status: {{allocatable: {{pods: 9}}}}}}",
        labels.replace('~', OWN)
    )
}

/// Labelled `app` with the first letter of its name.
fn pod(name: &str, node: &str, annotations: &str, spec: &str) -> String {
    let metadata =
        format!("{{name: {name}, labels: {{app: '{}'}}, annotations: {{{annotations}}}}}", &name[..1]);
    format!("{{kind: Pod, metadata: {metadata}, spec: {{nodeName: '{node}', {spec}}}}}")
}

fn of(objects: &[String]) -> Cluster {
    cluster(&objects.join("\n---\n"))
}

fn p() -> Key {
    Key::new("ops", "p")
}

fn shown(plan: &Plan) -> String {
    let change = |relabel: &Relabel| {
        format!("{} {}", relabel.node, relabel.edits.iter().map(plan_words::edit).join(" "))
    };
    plan.changes.iter().map(change).join("; ").replace(OWN, "p/")
}

fn found(cluster: &Cluster) -> Vec<String> {
    let audit = Audit::of(cluster, &Settings::default());
    let line = |(node, violation): (&NodeAudit, &Violation)| {
        format!("{} {} {}", node.name, violation::kind(violation), violation::subject(violation))
    };
    audit.violations().map(line).map(|line| line.replace("pod default/", "")).collect()
}

#[test]
fn a_plan_touches_only_the_policy_and_is_empty_the_second_time() {
    let foreign = "os: linux, telemetry.aware.scheduling.p2/lvl: hot";
    for (strategy, rules, value, labels, expected) in [
        ("deschedule", "t==2", "a=2000m", "", "a + p=violating"),
        ("deschedule", "t==2", "a=2", "p: mine", "a ~ p=violating (was mine)"),
        ("deschedule", "t==2", "a=0", "p: mine", "a - p=mine"),
        ("deschedule", "t==2", "a=0", "~old: x", "a - p/old=x"),
        ("labeling", "t>50 lvl=hot", "a=60", "~lvl: warm", "a ~ p/lvl=hot (was warm)"),
        ("labeling", "t>50 lvl=hot", "b=1", "~lvl: hot", "a - p/lvl=hot"),
        ("labeling", "t>50 lvl=hot", "a=1", "p: mine", ""),
        ("labeling", "t>50 lvl=hot", "a=1", "p: violating", "a - p=violating"),
        ("labeling", "t>50 lvl=hot bad=-", "a=60", "", "a + p/lvl=hot"),
        ("labeling", "t>50 s=a; t<70 s=b", "a=60", "~s: a", "a - p/s=a"),
        ("labeling", "", "a=1", "telemetry.aware.scheduling.p: x", "a - telemetry.aware.scheduling.p=x"),
    ] {
        let mut cluster = of(&[node("a", &format!("{foreign}, {labels}")), node("b", foreign)]);
        cluster.extend([Delta::Put(policy("ops/p", strategy, rules)), measured("t", value)]);
        let plan = Plan::enforce(&cluster, &p()).unwrap();
        assert_eq!(shown(&plan), expected, "{strategy} {rules} on {labels}");
        assert_eq!(
            plan.cautions.contains(&Caution::Evictions),
            expected.contains("p=violating") && !expected.contains("- ")
        );
        assert_eq!(shown(&Plan::enforce(&relabelled(&cluster, &plan.changes), &p()).unwrap()), "");
    }
}

#[test]
fn an_outage_makes_no_plan_and_no_all_clear() {
    let failed = Delta::Measured(MetricId::Custom("t".into()), Reading::Failed("503".into()).into());
    for events in
        [vec![], vec![measured("t", "a=60"), measured("t", "")], vec![measured("t", "a=60"), failed]]
    {
        let mut cluster = of(&[node("a", "~lvl: hot")]);
        cluster.put(policy("ops/p", "labeling", "t>50 lvl=hot"));
        cluster.extend(events);
        assert!(matches!(Plan::enforce(&cluster, &p()), Err(NoPlan::Outage { .. })));
        let audit = Audit::of(&cluster, &Settings::default());
        assert!(audit.nodes.is_empty() && !audit.is_conclusive());
    }
}

#[test]
fn cleanup_spares_other_values_other_policies_and_what_a_namesake_wants() {
    let mut cluster = of(&[
        node("a", "~lvl: hot, ~old: x, p: violating, telemetry.aware.scheduling.p2/lvl: hot"),
        node("b", "p: mine"),
    ]);
    assert_eq!(shown(&Plan::cleanup(&cluster, &p()).unwrap()), "a - p=violating - p/lvl=hot - p/old=x");
    cluster.extend([Delta::Put(policy("dev/p", "labeling", "t>50 lvl=hot")), measured("t", "a=60")]);
    let plan = Plan::cleanup(&cluster, &p()).unwrap();
    assert_eq!(shown(&plan), "a - p=violating - p/old=x");
    assert!(plan.cautions.contains(&Caution::Namesake(Key::new("dev", "p"))));
}

#[test]
fn orphans_are_listed_only_where_the_policies_are_known() {
    let mut cluster =
        of(&[node("a", "~lvl: hot, gone: violating, zone: b, telemetry.aware.scheduling.old/x: z")]);
    cluster.put(policy("ops/p", "labeling", ""));
    let orphans = |cluster: &Cluster| {
        Audit::of(cluster, &Settings::default()).orphans.iter().map(|orphan| &orphan.policy).join(" ")
    };
    assert_eq!(orphans(&cluster), "gone old");
    cluster.apply(Delta::Covered(Kind::TasPolicy, Coverage::Forbidden));
    assert_eq!(orphans(&cluster), "");
}

#[test]
fn the_worst_node_comes_first() {
    let mut cluster = of(&["a", "b", "c", "d", "e"].map(|name| node(name, "")));
    cluster.put(policy("ops/p", "labeling", "t>50; u>0"));
    cluster.put(policy("ops/q", "deschedule", "v>0"));
    cluster.put(policy("ops/r", "dontschedule", "t>0"));
    cluster.extend([measured("t", "a=51 b=90 c=51 e=1"), measured("u", "c=1m"), measured("v", "d=1m")]);
    assert_eq!(found(&cluster).iter().map(|line| &line[..1]).join(""), "dcba");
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
fn a_plan_names_the_pods_that_it_would_affect() {
    let term = "{matchExpressions: [{key: p, operator: NotIn, values: [violating]}]}";
    let avoids = format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{term}]}}}}}}"
    );
    let mut cluster = of(&[
        node("a", ""),
        node("b", "p: violating"),
        pod("w1", "a", "", &avoids),
        pod("w2", "b", "", &avoids),
        pod("w3", "", "", &avoids),
        pod("v1", "a", "", "nodeSelector: {disk: ssd}"),
    ]);
    cluster.extend([Delta::Put(policy("ops/p", "deschedule", "t>0")), measured("t", "a=1 b=0")]);
    let impact = Impact::of(&cluster, &Settings::default(), &Plan::enforce(&cluster, &p()).unwrap().changes);
    assert_eq!(
        impact
            .pods
            .iter()
            .map(|impact| format!("{} {:?} {}", impact.pod.name, impact.shift, impact.nodes.join(",")))
            .collect_vec(),
        ["w1 Displaced a", "w2 Restored b", "w3 Loses a", "w3 Gains b"]
    );
}
