//! Kueue's rules, each by a job that is about to be submitted.

use proptest::prelude::*;

use super::*;
use crate::systems::kueue::books::Books;

const IN_COHORT: &str = "cohortName: all";

#[track_caller]
fn assert_outcomes(lab: &Lab, rows: &[(i32, i32, &str)]) {
    for (gpus, priority, expected) in rows {
        let answer = lab.submit(&job("new", "a", (1, *gpus), &class(*priority)));
        assert_eq!(outcome(&answer), *expected, "{gpus} GPUs at priority {priority}: {}", cause(&answer));
    }
}

#[test]
fn limits_bound_what_is_borrowed_and_lent() {
    for (own, other, most) in [
        ("big=4", "big=8", 12),
        ("big=4,borrowingLimit=2", "big=8", 6),
        ("big=4", "big=8,lendingLimit=3", 7),
        ("big=4", "small=8", 4),
    ] {
        let lab = Lab::new().queue("a", own, IN_COHORT).queue("b", other, IN_COHORT);
        assert_outcomes(&lab, &[(most, 1, "admitted big"), (most + 1, 1, "waits")]);
        assert_says(
            &cause(&lab.submit(&job("new", "a", (1, most + 1), ""))),
            &format!("can never give more than {most}"),
        );
    }
}

#[test]
fn a_cohort_borrows_from_its_parent_within_its_own_limit() {
    let groups = format!(
        "[{{coveredResources: [{GPU}], flavors: [{{name: big, resources: [{{name: {GPU}, nominalQuota: 1, borrowingLimit: 2}}]}}]}}]"
    );
    let lab = Lab::new().queue("a", "big=2", "cohortName: left").queue("b", "big=9", IN_COHORT);
    let lab = lab.with("Cohort", "left", &format!("spec: {{parentName: all, resourceGroups: {groups}}}"));
    assert_outcomes(&lab, &[(5, 1, "admitted big"), (6, 1, "waits")]);
    let circle = lab.with("Cohort", "all", "spec: {parentName: left}");
    assert_says(&cause(&circle.submit(&job("new", "a", (1, 1), ""))), "cycle");
}

#[test]
fn fungibility_says_where_the_search_stops() {
    let preempts = "preemption: {withinClusterQueue: LowerPriority}";
    for (rules, lent, expected) in [
        ("", 4, "admitted big"),
        ("whenCanBorrow: TryNextFlavor", 4, "admitted small"),
        ("whenCanBorrow: Borrow", 4, "admitted big"),
        ("", 0, "admitted small"),
        ("whenCanPreempt: MayStopSearch", 0, "preempts ml/old"),
        ("whenCanPreempt: Preempt", 0, "preempts ml/old"),
    ] {
        let lab = Lab::new().queue(
            "a",
            "big=4 small=4",
            &format!("{IN_COHORT}, {preempts}, flavorFungibility: {{{rules}}}"),
        );
        let lab = lab.queue("b", &format!("big={lent}"), IN_COHORT).running("old", "a", ("big", 4), 1);
        assert_outcomes(&lab, &[(2, 2, expected)]);
    }
}

#[test]
fn a_flavor_must_suit_the_pod() {
    let lab = Lab::new().queue("a", "big=4 small=4", "").with(
        "ResourceFlavor",
        "big",
        "spec: {nodeTaints: [{key: spot, effect: NoSchedule}]}",
    );
    for (spec, expected) in [
        ("", "admitted small"),
        ("tolerations: [{key: spot, operator: Exists}]", "admitted big"),
        ("nodeSelector: {gpu: big}", "waits"),
        ("nodeSelector: {zone: unheard-of}", "admitted small"),
    ] {
        assert_eq!(
            outcome(&lab.submit(&job(
                "new",
                "a",
                (1, 1),
                &format!("spec: {{template: {{spec: {{{spec}}}}}}}")
            ))),
            expected,
            "{spec}"
        );
    }
    let refused =
        lab.submit(&job("new", "a", (1, 1), "spec: {template: {spec: {nodeSelector: {gpu: big}}}}"));
    let reasons =
        "flavor small doesn't match node affinity, untolerated taint {spot  NoSchedule <nil>} in flavor big";
    assert_eq!(
        queue_json(&refused)["message"],
        format!("couldn't assign flavors to pod set main: {reasons}")
    );
}

#[test]
fn preemption_takes_the_lowest_and_newest_and_gives_back_the_rest() {
    let full = |policy: &str| {
        let lab = Lab::new().queue("a", "big=8", &format!("preemption: {{withinClusterQueue: {policy}}}"));
        lab.running("tiny", "a", ("big", 1), 1).running("early", "a", ("big", 4), 2).running(
            "late",
            "a",
            ("big", 3),
            2,
        )
    };
    assert_outcomes(&full("Never"), &[(1, 3, "waits")]);
    assert_outcomes(
        &full("LowerPriority"),
        &[
            (1, 2, "preempts ml/tiny"),
            (2, 2, "waits"),
            (3, 3, "preempts ml/late"),
            (4, 3, "preempts ml/late ml/tiny"),
        ],
    );
}

#[test]
fn only_newer_work_of_equal_priority_is_preempted() {
    let lab = Lab::new().queue("a", "big=4", "preemption: {withinClusterQueue: LowerOrNewerEqualPriority}");
    let lab =
        lab.waiting("first", "a", 4, 1).running("second", "a", ("big", 4), 1).waiting("third", "a", 4, 1);
    assert_eq!(
        ["first", "third"].map(|name| outcome(&lab.explain(Kind::Job, name))),
        ["preempts ml/second", "waits"]
    );
}

#[test]
fn quota_is_reclaimed_by_policy_and_not_from_a_stopped_queue() {
    let lab = |policy: &str, other: &str| {
        let lab = Lab::new().queue("a", "big=4", &format!("{IN_COHORT}, preemption: {{{policy}}}"));
        lab.queue("b", "big=4", &format!("{IN_COHORT}, {other}")).running("guest", "b", ("big", 8), 2)
    };
    assert_outcomes(&lab("", ""), &[(2, 3, "waits")]);
    assert_outcomes(
        &lab("reclaimWithinCohort: LowerPriority", ""),
        &[(2, 3, "preempts ml/guest"), (2, 2, "waits")],
    );
    assert_outcomes(&lab("reclaimWithinCohort: Any", ""), &[(4, 1, "preempts ml/guest"), (5, 3, "waits")]);
    assert_outcomes(&lab("reclaimWithinCohort: Any", "stopPolicy: Hold"), &[(4, 3, "waits")]);
    for (threshold, expected) in [(2, "preempts ml/guest"), (1, "waits")] {
        let borrowing = format!(
            "reclaimWithinCohort: Any, borrowWithinCohort: {{policy: LowerPriority, maxPriorityThreshold: {threshold}}}"
        );
        assert_outcomes(&lab(&borrowing, ""), &[(5, 3, expected)]);
    }
}

#[test]
fn a_strict_head_blocks_its_own_queue_and_holds_quota_back_from_others() {
    let strict = format!("{IN_COHORT}, queueingStrategy: StrictFIFO");
    let own =
        Lab::new().queue("a", "big=4", &strict).running("old", "a", ("big", 2), 1).waiting("head", "a", 4, 2);
    assert_outcomes(&own, &[(1, 2, "waits"), (1, 3, "admitted big")]);
    assert_eq!(queue_json(&own.submit(&job("new", "a", (1, 1), "")))["message"], Value::Null);
    let other =
        Lab::new().queue("b", "big=4", &strict).running("old", "b", ("big", 2), 3).waiting("head", "b", 4, 2);
    let held_back = other.clone().queue("a", "big=0", IN_COHORT).submit(&job("new", "a", (1, 1), ""));
    assert_eq!(
        queue_json(&held_back)["message"],
        "Workload no longer fits after processing another workload"
    );
    assert_outcomes(
        &other.queue("a", "big=0 small=4", IN_COHORT).waiting("huge", "b", 99, 1),
        &[(1, 1, "admitted small")],
    );
}

#[test]
fn demand_counts_as_kueue_does() {
    let lab = Lab::new().queue("a", "big=4", "");
    for (more, expected) in [
        ("", "waits"),
        ("spec: {completions: 2}", "admitted big"),
        ("metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: '2'}}", "admitted big"),
        ("metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: '3'}}", "waits"),
    ] {
        assert_eq!(outcome(&lab.submit(&job("new", "a", (5, 2), more))), expected, "{more}");
    }
    let ranged = lab.clone().put(&yaml("kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}"));
    assert_eq!(
        cause(&ranged.submit(&job("new", "a", (1, 1), ""))),
        "It asks for cpu, which a does not cover."
    );
    let done = lab.running("old", "a", ("big", 4), 1).with(
        "Workload",
        "old",
        "status: {reclaimablePods: [{name: main, count: 1}]}",
    );
    assert_outcomes(&done, &[(4, 1, "admitted big")]);
}

fn racks() -> Lab {
    let lab = Lab::new().with(
        "Topology",
        "hall",
        "spec: {levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}",
    );
    let lab = lab.with("ResourceFlavor", "big", "spec: {topologyName: hall}").queue(
        "a",
        "big=99",
        "preemption: {withinClusterQueue: LowerPriority}",
    );
    lab.node("x1", "gpu: big, rack: x", 4).node("x2", "gpu: big, rack: x", 4).node(
        "y1",
        "gpu: big, rack: 'y'",
        4,
    )
}

fn in_racks(how: &str, level: &str, pods: i32, priority: i32) -> Value {
    let annotation = format!(
        "spec: {{template: {{metadata: {{annotations: {{kueue.x-k8s.io/podset-{how}-topology: {level}}}}}}}}}"
    );
    merged(job("new", "a", (pods, 4), &annotation), &class(priority))
}

#[test]
fn a_required_topology_needs_one_domain() {
    for (how, level, pods, expected) in [
        ("required", "rack", 2, "admitted big"),
        ("required", "rack", 3, "waits"),
        ("preferred", "rack", 3, "admitted big"),
        ("required", "aisle", 1, "waits"),
    ] {
        assert_eq!(
            outcome(&racks().submit(&in_racks(how, level, pods, 1))),
            expected,
            "{how} {level} {pods}"
        );
    }
    let message = queue_json(&racks().submit(&in_racks("required", "rack", 3, 1)))["message"].to_string();
    assert_says(&message, "allows to fit only 2 out of 3 pod(s)");
}

#[test]
fn a_promised_node_is_taken_in_either_spelling_and_can_be_freed() {
    for domains in [
        "domains: [{values: [x1], count: 1}]",
        "slices: [{valuesPerLevel: [{individual: {prefix: x, roots: ['1']}}], podCounts: {universal: 1}}]",
    ] {
        let set = format!(
            "{{name: main, flavors: {{{GPU}: big}}, resourceUsage: {{{GPU}: 4}}, topologyAssignment: {{levels: [kubernetes.io/hostname], {domains}}}}}"
        );
        let lab = racks().running("old", "a", ("big", 4), 1).with(
            "Workload",
            "old",
            &format!("status: {{admission: {{podSetAssignments: [{set}]}}}}"),
        );
        assert_eq!(
            [1, 2].map(|priority| outcome(&lab.submit(&in_racks("required", "rack", 2, priority)))),
            ["waits", "preempts ml/old"]
        );
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    #[test]
    fn what_is_available_can_be_taken_without_overdrawing_anyone(
        queues in prop::collection::vec((0..6_i32, 0..6_i32, 0..6_i32, 0..3_usize), 2..5),
        takers in prop::collection::vec(any::<prop::sample::Index>(), 1..6),
    ) {
        let lab = Lab::new().with("Cohort", "c1", "spec: {parentName: c0}").with("Cohort", "c2", "spec: {parentName: c1}");
        let lab = queues.iter().enumerate().fold(lab, |lab, (number, (nominal, borrows, lends, cohort))| {
            lab.queue(&format!("q{number}"), &format!("big={nominal},borrowingLimit={borrows},lendingLimit={}", lends.min(nominal)), &format!("cohortName: c{cohort}"))
        });
        let tree = Books::of(&lab.cluster).seat(&lab.cluster, "q0").unwrap().tree;
        let (units, mut ledger) = (Vec::from_iter(tree.queues().map(|(unit, _)| unit)), tree.ledger());
        for unit in takers.iter().map(|taker| *taker.get(&units)) {
            ledger.add(unit, 0, ledger.available(unit, 0));
            prop_assert_eq!(ledger.available(unit, 0), 0);
            prop_assert!(units.iter().all(|unit| ledger.balance(*unit, 0) >= 0 && ledger.used(*unit, 0) <= tree.ceiling(*unit, 0)));
        }
        let taken: i128 = units.iter().map(|unit| ledger.used(*unit, 0)).sum();
        prop_assert!(taken <= queues.iter().map(|(nominal, ..)| i128::from(*nominal)).sum());
    }
}
