//! Queued work in the twin, and the fixes that it proves.

use super::*;
use crate::simulate::{Holdup, Twin};

/// Each workload that the change touches, as `name ready/wanted`.
fn after(lab: &Lab, change: impl FnOnce(&mut Twin)) -> String {
    let settings = Settings::default();
    let mut twin = Twin::new(&lab.cluster, &settings);
    change(&mut twin);
    twin.settle();
    let mut outcomes: Vec<_> = twin
        .outcomes()
        .inspect(|outcome| {
            assert!(outcome.is_whole() || matches!(outcome.holdup, Some(Holdup::Queued(_))), "{outcome:?}")
        })
        .map(|it| format!("{} {}", it.key.name, it.health))
        .collect();
    outcomes.sort();
    outcomes.join(", ")
}

#[test]
fn jobs_of_one_change_take_quota_from_each_other() {
    let jobs = ["x", "y", "z"].map(|name| decode(&job(name, "a", (2, 2), "")));
    assert_eq!(
        after(&Lab::new().queue("a", "big=4 small=5", ""), |twin| twin.apply(&jobs)),
        "x 2/2, y 2/2, z 0/2"
    );
}

#[test]
fn more_quota_goes_to_those_in_front() {
    let lab = Lab::new()
        .queue("a", "big=4", "")
        .running("old", "a", ("big", 4), 1)
        .waiting("early", "a", 4, 1)
        .waiting("urgent", "a", 4, 2);
    let raised = lab
        .clone()
        .queue("a", "big=8", "")
        .cluster
        .objects(crate::systems::kueue::api::ClusterQueue::KIND)
        .cloned()
        .collect::<Vec<_>>();
    assert_eq!(after(&lab, |twin| twin.apply(&raised)), "urgent 1/1");
    assert_eq!(fixes(&lab.explain(Kind::Job, "early")), Vec::<String>::new());
}

#[test]
fn a_victim_stops_or_moves_to_another_flavor() {
    let urgent = [decode(&job(
        "new",
        "a",
        (1, 4),
        &format!("{}, spec: {{template: {{spec: {{nodeSelector: {{gpu: big}}}}}}}}", class(2)),
    ))];
    for (quotas, expected) in [("big=4", "new 1/1, old 0/1"), ("big=4 small=4", "new 1/1, old 1/1")] {
        let lab = Lab::new().queue("a", quotas, "preemption: {withinClusterQueue: LowerPriority}").running(
            "old",
            "a",
            ("big", 4),
            1,
        );
        assert_eq!(after(&lab, |twin| twin.apply(&urgent)), expected);
    }
}

#[test]
fn each_pod_of_a_deployment_applies_by_itself_and_gives_its_quota_back() {
    let deployment = |gpus| {
        [decode(&merged(
            job("web", "a", (1, gpus), "kind: Deployment"),
            "spec: {replicas: 3, parallelism: null}",
        ))]
    };
    let lab = Lab::new().queue("a", "big=5", "");
    assert_eq!(after(&lab, |twin| twin.apply(&deployment(2))), "web 2/3");
    let replaced = after(&lab, |twin| {
        twin.apply(&deployment(2));
        twin.settle();
        let running = twin
            .pods_of(Kind::Deployment, &Key::new("ml", "web"))
            .into_iter()
            .filter(|pod| pod.node.is_some());
        running.for_each(|pod| twin.remove(Kind::Pod, &pod.key()));
    });
    assert_eq!(replaced, "web 2/3");
}

#[test]
fn the_one_change_that_binds_is_proven() {
    let cohort =
        |own, other| Lab::new().queue("a", own, "cohortName: all").queue("b", other, "cohortName: all");
    let tainted = Lab::new().queue("a", "big=4", "").with(
        "ResourceFlavor",
        "big",
        "spec: {nodeTaints: [{key: spot, effect: NoSchedule}]}",
    );
    let strict = Lab::new().queue("a", "big=8", "queueingStrategy: StrictFIFO").waiting("huge", "a", 9, 1);
    for (lab, expected) in [
        (Lab::new().queue("b", "big=4", ""), "Put it into the LocalQueue b → 1/1 ready"),
        (
            Lab::new().queue("a", "big=3", ""),
            "Raise a's nominalQuota of nvidia.com/gpu in big to 4 → 1/1 ready",
        ),
        (
            cohort("big=1,borrowingLimit=1", "small=0 big=9").with(
                "LocalQueue",
                "b",
                "spec: {stopPolicy: Hold}",
            ),
            "Raise a's borrowingLimit of nvidia.com/gpu in big to 3 → 1/1 ready",
        ),
        (
            cohort("big=1", "big=9,lendingLimit=0").with("LocalQueue", "b", "spec: {stopPolicy: Hold}"),
            "Raise b's lendingLimit of nvidia.com/gpu in big to 3 → 1/1 ready",
        ),
        (
            Lab::new().queue("a", "big=4 gone=4", ""),
            "Take the flavor gone out of the ClusterQueue a → 1/1 ready",
        ),
        (tainted, "Tolerate spot:NoSchedule, so that it can take the flavor big → 1/1 ready"),
        (strict, "Give it the WorkloadPriorityClass p2 → 1/1 ready"),
    ] {
        let (stored, manifest) = (
            lab.clone().waiting("new", "a", 4, 1).explain(Kind::Job, "new"),
            lab.submit(&job("new", "a", (1, 4), "")),
        );
        assert_eq!(
            [fixes(&stored).first(), fixes(&manifest).first()].map(|fix| fix.map(String::as_str)),
            [Some(expected); 2]
        );
    }
}

#[test]
fn a_fix_names_its_victims_and_quota_without_nodes_is_no_fix() {
    let lab =
        Lab::new().queue("a", "big=16", "").running("old", "a", ("big", 16), 1).waiting("new", "a", 4, 2);
    let remedies = RemediesText::new(&lab.explain(Kind::Job, "new").remedies(&Settings::default()), &[]);
    let [only] = &remedies.fixes[..] else { panic!("{:?}", remedies.fixes) };
    assert_says(&only.summary, "withinClusterQueue: LowerPriority");
    assert_says(&only.notes.join(" "), "It evicts ml/old.");
    assert!(remedies.first.is_some_and(|first| first.summary.starts_with("Wait") && !first.proven));
}

#[test]
fn a_smaller_job_is_the_largest_that_gets_quota() {
    let answer = Lab::new().queue("a", "big=7", "").submit(&job("new", "a", (20, 2), ""));
    assert_eq!(fixes(&answer)[0], "Set parallelism to 3 in place of 20 → 3/3 ready");
}

#[test]
fn a_job_whose_parallelism_changes_is_queued_anew_with_its_own_quota_free() {
    let lab = Lab::new().queue("a", "big=4", "").running("old", "a", ("big", 2), 1);
    for (pods, expected, said) in [(2, "old 2/2", "admitted"), (3, "old 0/3", "waits")] {
        let larger = job("old", "a", (pods, 2), &class(1));
        assert_eq!(after(&lab, |twin| twin.apply(&[decode(&larger)])), expected);
        assert_eq!(queue_json(&lab.submit(&larger))["outcome"], said);
    }
}

#[test]
fn a_queue_that_is_drained_stops_its_work_and_one_that_is_held_does_not() {
    let lab = Lab::new().queue("a", "big=4", "").running("old", "a", ("big", 4), 1);
    for (policy, expected) in [("Hold", ""), ("HoldAndDrain", "old 0/1")] {
        let stopped = lab.clone().queue("a", "big=4", &format!("stopPolicy: {policy}")).cluster;
        let queues = Vec::from_iter(stopped.objects(crate::systems::kueue::api::ClusterQueue::KIND).cloned());
        assert_eq!(after(&lab, |twin| twin.apply(&queues)), expected);
    }
}
