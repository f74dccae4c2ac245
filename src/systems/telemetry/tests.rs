use itertools::Itertools;

use super::api::TasPolicy;
use super::audit::Orphan;
use super::plan::{Caution, NoPlan, Plan};
use super::plan_words;
use super::policy::tests::{measured, policy};
use crate::audit::tests::{LABEL_PREFIX, found, node, of, pod};
use crate::audit::{Audit, Impact, Relabel, relabelled};
use crate::cluster::{Cluster, Coverage, Delta, Key, MetricId, Reading};
use crate::fit::{Fit, Plugin, Settings};
use crate::merge::Question;

fn p() -> Key {
    Key::new("ops", "p")
}

fn shown(plan: &Plan) -> String {
    let change = |relabel: &Relabel| {
        format!("{} {}", relabel.node, relabel.edits.iter().map(plan_words::edit).join(" "))
    };
    plan.changes.iter().map(change).join("; ").replace(LABEL_PREFIX, "p/")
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
    let orphans = |cluster: &Cluster| Orphan::all(cluster).iter().map(|orphan| &orphan.policy).join(" ");
    assert_eq!(orphans(&cluster), "gone old");
    cluster.apply(Delta::Covered(TasPolicy::KIND, Coverage::Forbidden));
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

#[test]
fn the_ranking_counts_in_the_total_and_can_turn_it() {
    let mut cluster = crate::testing::cluster(
        "
        {kind: Node, metadata: {name: roomy}, status: {allocatable: {cpu: 8, pods: 9}}}
        ---
        {kind: Node, metadata: {name: cool}, status: {allocatable: {cpu: 4, pods: 9}}}
        ---
        kind: Pod
        metadata: {name: x, namespace: ops, labels: {telemetry-policy: p}}
        spec: {containers: [{resources: {requests: {cpu: 100m, telemetry/scheduling: 1}}}]}
        ",
    );
    cluster
        .extend([Delta::Put(policy("ops/p", "scheduleonmetric", "t<0")), measured("t", "roomy=90 cool=20")]);
    let question = Question::new(cluster.waiting_pods().next().unwrap().clone());
    let scores = Fit::new(&cluster, &Settings::default(), &question).scores();
    let of_extender = |(node, _)| (cluster.nodes()[node].name().as_str(), scores.of(node).last().unwrap());
    assert_eq!(
        scores.ranking(cluster.nodes()).into_iter().map(of_extender).collect_vec(),
        [("cool", (Plugin::Extender, 100)), ("roomy", (Plugin::Extender, 90))]
    );
}
