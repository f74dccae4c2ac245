//! Causes, standings and `status`.

use super::*;
use crate::answer::Incident;
use crate::cluster::{Coverage, Delta};
use crate::diagnose::{Stage, Standing};
use crate::systems::kueue::api::{JobSet, LocalQueue, Workload};

fn full() -> Lab {
    Lab::new().queue("a", "big=8", "").running("old", "a", ("big", 6), 1).waiting("new", "a", 4, 1)
}

#[test]
fn each_fault_has_its_sentence() {
    let pending = "status: {admissionChecks: [{name: budget, state: Pending, message: asked finance}]}";
    for (kind, name, change, about, expected, has_hope) in [
        ("LocalQueue", "a", "", "new", "Needs 4 GPUs; 2 of a's 8 are free, and old holds 6.", Some(true)),
        (
            "LocalQueue",
            "a",
            "spec: {stopPolicy: Hold}",
            "new",
            "The LocalQueue a admits nothing",
            Some(false),
        ),
        (
            "LocalQueue",
            "a",
            "spec: {clusterQueue: gone}",
            "new",
            "ClusterQueue gone, which does not exist",
            Some(false),
        ),
        (
            "ClusterQueue",
            "a",
            "spec: {stopPolicy: HoldAndDrain}",
            "new",
            "its stopPolicy is HoldAndDrain",
            Some(false),
        ),
        ("ClusterQueue", "a", "spec: {namespaceSelector: null}", "new", "admits no namespace", Some(false)),
        (
            "ClusterQueue",
            "a",
            "spec: {admissionChecks: [budget]}",
            "new",
            "check budget does not exist",
            Some(false),
        ),
        (
            "ResourceFlavor",
            "big",
            "spec: {topologyName: hall}",
            "new",
            "Topology hall does not exist",
            Some(false),
        ),
        ("Workload", "new", "spec: {active: false}", "new", "deactivated", Some(false)),
        (
            "Workload",
            "new",
            "metadata: {annotations: {kueue.x-k8s.io/admission-gated-by: x.io/y}}",
            "new",
            "gated by x.io/y",
            None,
        ),
        (
            "Workload",
            "new",
            "status: {requeueState: {requeueAt: '2030-01-01T03:04:05Z'}}",
            "new",
            "until 03:04:05",
            Some(true),
        ),
        ("Workload", "old", pending, "old", "check budget is Pending: asked finance.", None),
    ] {
        let answer = full().with(kind, name, change).explain(Kind::Job, about);
        assert_says(&cause(&answer), expected);
        assert_eq!(
            (answer.stage(), answer.held().unwrap().waits_its_turn),
            (Some(Stage::Queue), has_hope),
            "{change}"
        );
    }
}

#[test]
fn work_that_runs_is_well_and_a_manifest_is_judged_with_its_flavor() {
    let running = full().explain(Kind::Job, "old");
    assert_eq!((running.standing(), outcome(&running).as_str()), (Standing::Well, "admitted big"));
    let fits = full().submit(&job("more", "a", (1, 2), "spec: {suspend: true}"));
    assert_eq!((fits.standing(), fits.stage()), (Standing::Well, None));
    let stranded = Lab::new().queue("a", "big=99", "").node("small", "gpu: small", 64).submit(&job(
        "more",
        "a",
        (1, 20),
        "",
    ));
    assert_eq!((stranded.standing(), stranded.stage()), (Standing::Stuck, Some(Stage::Scheduler)));
    assert_says(&cause(&stranded), "from ResourceFlavor big");
}

#[test]
fn the_default_queue_takes_only_new_work() {
    let lab = Lab::new().queue("default", "big=1", "");
    let unlabelled = job("new", "", (1, 2), "metadata: {labels: null}");
    assert_eq!(outcome(&lab.submit(&unlabelled)), "waits");
    assert_eq!(outcome(&lab.put(&unlabelled).explain(Kind::Job, "new")), "");
}

#[test]
fn what_cannot_be_seen_is_unknown() {
    let mut forbidden = full();
    forbidden.cluster.apply(Delta::Covered(Workload::KIND, Coverage::Namespaces(vec!["ml".into()])));
    let sharing = |lab: Lab| {
        lab.queue("a", "big=4", "cohortName: all, preemption: {reclaimWithinCohort: Any}").queue(
            "b",
            "big=4",
            "cohortName: all",
        )
    };
    let fair = sharing(Lab::new()).running("guest", "b", ("big", 8), 1).with(
        "ClusterQueue",
        "b",
        "status: {fairSharing: {}}",
    );
    let checked =
        full().with("AdmissionCheck", "budget", "status: {conditions: [{type: Active, status: 'True'}]}");
    for (lab, expected) in [
        (Lab::new(), "the dump lacks localqueues"),
        (forbidden, "you may list workloads only in ml"),
        (fair, "fair sharing is on"),
        (
            checked.with(
                "ClusterQueue",
                "a",
                "spec: {admissionChecksStrategy: {admissionChecks: [{name: budget, onFlavors: [big]}]}}",
            ),
            "budget has the last word",
        ),
    ] {
        let answer = lab.submit(&job("more", "a", (1, 1), ""));
        assert_says(&cause(&answer), expected);
        assert_eq!(
            (answer.standing(), &queue_json(&answer)["outcome"]),
            (Standing::Unknown, &json!("unknown"))
        );
    }
    let mut without = Lab::new();
    without.cluster.apply(Delta::Covered(LocalQueue::KIND, Coverage::NotServed));
    let answer = without.submit(&job("more", "a", (1, 1), ""));
    assert_eq!((answer.standing(), queue_json(&answer)), (Standing::Well, Value::Null));
}

#[test]
fn a_pod_group_waits_for_all_its_pods() {
    let member = |name: &str| {
        let metadata = json!({"name": name, "uid": name, "labels": {keys::QUEUE_NAME: "a", keys::GROUP_NAME: "ring"}, "annotations": {keys::GROUP_SIZE: "2"}});
        merged(
            json!({"kind": "Pod", "metadata": metadata, "spec": template(3)["spec"]}),
            &format!("spec: {{schedulingGates: [{{name: {}}}]}}", keys::ADMISSION_GATE),
        )
    };
    let lab = Lab::new().queue("a", "big=5", "").put(&member("p"));
    assert_says(&cause(&lab.explain(Kind::Pod, "p")), "ring declares 2 pods and has 1");
    assert_says(&cause(&lab.put(&member("q")).explain(Kind::Pod, "p")), "Needs 6 GPUs");
}

#[test]
fn a_job_set_asks_for_all_its_jobs_at_once() {
    let replicated = |name, replicas, gpus| json!({"name": name, "replicas": replicas, "template": {"spec": {"parallelism": 2, "template": template(gpus)}}});
    let set = json!({
        "apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet",
        "metadata": {"name": "set", "uid": "1", "labels": {keys::QUEUE_NAME: "a"}},
        "spec": {"suspend": true, "replicatedJobs": [replicated("lead", 1, 1), replicated("work", 2, 2)]},
    });
    let answer = Lab::new().queue("a", "big=9", "").put(&set).explain(JobSet::KIND, "set");
    assert_eq!(cause(&answer), "Needs 10 GPUs; a can never give more than 9.");
    assert_says(
        &queue_json(&answer)["message"].to_string(),
        "pod set work: insufficient quota for nvidia.com/gpu in flavor big, previously considered podsets requests (2)",
    );
    assert_eq!(fixes(&answer), ["Raise a's nominalQuota of nvidia.com/gpu in big to 10 → 4/4 ready"]);
}

#[test]
fn status_groups_by_queue_and_cause_and_lists_the_work_of_any_owner() {
    let mut lab = full().waiting("next", "a", 5, 1).waiting("huge", "a", 9, 1).waiting("ray", "a", 3, 2);
    lab.cluster.remove(Kind::Job, &Key::new("ml", "ray"));
    let lab = lab.with(
        "Workload",
        "ray",
        "metadata: {ownerReferences: [{kind: RayJob, name: ray, controller: true}]}",
    );
    let incidents = Incident::group(Inquiry::new(&lab.cluster, &Settings::default(), &[]).problems(|_| true));
    let names = |incident: &Incident| {
        Vec::from_iter(incident.problems.iter().map(crate::words::status::name)).join(" ")
    };
    assert_eq!(
        Vec::from_iter(incidents.iter().map(names)),
        ["ml/job/huge", "ml/workload/ray ml/job/new ml/job/next"]
    );
}
