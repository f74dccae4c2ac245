use itertools::Itertools;
use proptest::prelude::*;

use super::api::VolcanoJob;
use crate::answer::{Answer, Inquiry, Subject};
use crate::cluster::{Cluster, Key, Kind};
use crate::diagnose::{Stage, Standing};
use crate::fit::Settings;
use crate::merge::Blueprint;
use crate::simulate::Twin;
use crate::testing::{cluster, objects};
use crate::words::remedy::RemediesText;

const IN_PLUGIN: (&str, &str) = ("labels: {scheduling.x-k8s.io/pod-group: ring}", "");
const IN_NATIVE: (&str, &str) = ("", "schedulingGroup: {podGroupName: ring}");
const IN_VOLCANO: (&str, &str) =
    ("annotations: {scheduling.k8s.io/group-name: ring}", "schedulerName: volcano");

/// One for each number of GPUs, two to a rack.
fn nodes(gpus: &[i32]) -> String {
    let node = |(number, gpus)| {
        format!(
            "{{kind: Node, metadata: {{name: n{number}, labels: {{rack: r{}}}}}, status: {{allocatable: {{x.io/gpu: {gpus}, pods: 99}}}}}}",
            number / 2
        )
    };
    gpus.iter().enumerate().map(node).join("\n---\n")
}

fn spec(gpus: i32, more: &str) -> String {
    format!("{{containers: [{{name: c, resources: {{requests: {{x.io/gpu: {gpus}}}}}}}], {more}}}")
}

fn pods(prefix: &str, count: usize, gpus: i32, (metadata, more): (&str, &str)) -> String {
    (0..count)
        .map(|number| {
            format!(
                "{{kind: Pod, metadata: {{name: {prefix}{number}, {metadata}}}, spec: {}}}",
                spec(gpus, more)
            )
        })
        .join("\n---\n")
}

fn group(version: &str, name: &str, rest: &str) -> String {
    format!("{{apiVersion: scheduling.{version}, kind: PodGroup, metadata: {{name: {name}}}, {rest}}}")
}

fn plugin(needs: usize) -> String {
    group("x-k8s.io/v1alpha1", "ring", &format!("spec: {{minMember: {needs}}}"))
}

fn volcano(name: &str, phase: &str, spec: &str) -> String {
    group("volcano.sh/v1beta1", name, &format!("spec: {{{spec}}}, status: {{phase: {phase}}}"))
}

fn queue(name: &str, rest: &str) -> String {
    format!("{{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {{name: {name}}}, {rest}}}")
}

fn of(parts: &[String]) -> Cluster {
    cluster(&parts.join("\n---\n"))
}

fn ask(cluster: &Cluster, subject: Subject) -> Answer {
    Inquiry::new(cluster, &Settings::default(), &[]).answer_in_full(&[subject]).remove(0)
}

fn explain(cluster: &Cluster, kind: Kind, name: &str) -> Answer {
    ask(cluster, Subject::of(cluster, cluster.object(kind, &Key::new("default", name)).unwrap()).unwrap())
}

/// `fitsTogether/needs`
fn tally(answer: &Answer) -> String {
    let fields = answer.findings.iter().flat_map(|finding| finding.json(&Settings::default()));
    fields.map(|(_, gang)| format!("{}/{}", gang["fitsTogether"], gang["needs"])).collect()
}

#[track_caller]
fn assert_cause(answer: &Answer, part: &str) {
    let cause = crate::words::answer::cause(answer);
    assert!(cause.contains(part), "{cause:?} lacks {part:?}");
}

fn fixes(answer: &Answer) -> Vec<String> {
    RemediesText::new(&answer.remedies(&Settings::default()), &[])
        .fixes
        .iter()
        .map(|fix| fix.headline())
        .collect()
}

#[test]
fn each_api_counts_the_members_that_fit_together() {
    let of_workload = "{apiVersion: scheduling.k8s.io/v1alpha1, kind: Workload, metadata: {name: w}, spec: {podGroups: [{name: ring, policy: {gang: {minCount: 4}}}]}}";
    for (group, member) in [
        (plugin(4), IN_PLUGIN),
        (volcano("ring", "Inqueue", "minMember: 4"), IN_VOLCANO),
        (group("k8s.io/v1alpha2", "ring", "spec: {schedulingPolicy: {gang: {minCount: 4}}}"), IN_NATIVE),
        (of_workload.into(), ("", "workloadRef: {name: w, podGroup: ring}")),
    ] {
        let answer = explain(
            &of(&[nodes(&[5, 3, 1]), group, queue("default", ""), pods("p", 4, 2, member)]),
            Kind::Pod,
            "p0",
        );
        assert_eq!(
            (tally(&answer).as_str(), answer.stage(), answer.standing()),
            ("3/4", Some(Stage::Queue), Standing::Stuck)
        );
        assert_cause(&answer, "only 3 fit together. As for the next: Needs 2 x.io/gpu");
    }
}

#[test]
fn bound_members_count_and_choose_the_domain() {
    let native = group(
        "k8s.io/v1beta1",
        "ring",
        "spec: {schedulingPolicy: {gang: {minCount: 3}}, schedulingConstraints: {topology: [{key: rack}]}}",
    );
    for (node, expected) in [("n0", "2/3"), ("n2", "3/3")] {
        let bound = pods("bound", 1, 2, ("", &format!("{}, nodeName: {node}", IN_NATIVE.1)));
        let cluster = of(&[nodes(&[2, 2, 4, 2]), native.clone(), bound, pods("p", 2, 2, IN_NATIVE)]);
        assert_eq!(tally(&explain(&cluster, Kind::Pod, "p0")), expected);
    }
}

#[test]
fn a_group_that_is_missing_unseen_or_no_gang() {
    let answer =
        |group: String| explain(&of(&[nodes(&[8]), group, pods("p", 1, 1, IN_NATIVE)]), Kind::Pod, "p0");
    assert_cause(&answer(group("k8s.io/v1alpha2", "other", "")), "PodGroup ring, which does not exist");
    assert_eq!(answer(plugin(1)).standing(), Standing::Unknown);
    let basic = answer(group("k8s.io/v1alpha2", "ring", "spec: {schedulingPolicy: {basic: {}}}"));
    assert_eq!((basic.standing(), tally(&basic)), (Standing::Well, String::new()));
}

#[test]
fn what_volcano_asks_before_it_looks_for_nodes() {
    let (wants_4, capped) =
        ("minMember: 2, minResources: {x.io/gpu: 4, count/pods: 2}", "spec: {capability: {x.io/gpu: 6}}");
    let rival = [
        queue("other", "spec: {weight: 3}"),
        volcano("rival", "Inqueue", "queue: other"),
        pods("r", 4, 2, ("annotations: {scheduling.k8s.io/group-name: rival}", IN_VOLCANO.1)),
    ];
    for (spec, own_queue, others, expected) in [
        ("minMember: 3", "", vec![], "needs 3 pods, and has 2"),
        ("minMember: 2, minTaskMember: {lead: 1}", "", vec![], "1 pod of the task lead, and has 0"),
        ("minMember: 2, queue: gone", "", vec![], "queue gone, which does not exist"),
        (wants_4, "status: {state: Closed}", vec![], "which is Closed"),
        (wants_4, "spec: {capability: {x.io/gpu: 3}}", vec![], "the capability of the queue default is 3"),
        (
            wants_4,
            capped,
            vec![volcano("idle", "Inqueue", wants_4)],
            "idle is enqueued, cannot run, and holds 4",
        ),
        (
            wants_4,
            "",
            vec![queue("other", "spec: {guarantee: {resource: {x.io/gpu: 5}}}")],
            "has for the queue default is 3",
        ),
        (
            wants_4,
            "",
            vec![volcano("idle", "Inqueue", "queue: other, minResources: {x.io/gpu: 6}")],
            "lets into its queues is 9",
        ),
        (wants_4, "", rival.to_vec(), "the share of the queue default is 2"),
        (wants_4, capped, vec![volcano("idle", "Pending", wants_4)], "The gang ring fits"),
    ] {
        let own = vec![
            nodes(&[8]),
            queue("default", own_queue),
            volcano("ring", "Pending", spec),
            pods("p", 2, 2, IN_VOLCANO),
        ];
        assert_cause(&explain(&of(&[own, others].concat()), Kind::Pod, "p0"), expected);
    }
}

#[test]
fn a_volcano_job_is_judged_before_it_has_pods() {
    let task = |name, replicas, gpus| {
        format!("{{name: {name}, replicas: {replicas}, template: {{spec: {}}}}}", spec(gpus, ""))
    };
    let job = format!(
        "{{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {{name: mpi}}, spec: {{tasks: [{}, {}]}}}}",
        task("lead", 1, 1),
        task("work", 2, 3)
    );
    let with = |gpus: &[i32], own_queue| of(&[nodes(gpus), queue("default", own_queue), job.clone()]);
    assert_eq!(tally(&explain(&with(&[3, 3, 2, 2], ""), VolcanoJob::KIND, "mpi")), "3/3");
    assert_eq!(tally(&explain(&with(&[4, 2, 2], ""), VolcanoJob::KIND, "mpi")), "2/3");
    let capped = with(&[8], "spec: {capability: {x.io/gpu: 6}}");
    let problems = Inquiry::new(&capped, &Settings::default(), &[]).problems(|_| true);
    assert_eq!(
        problems.iter().map(crate::words::status::heading).collect_vec(),
        ["default/vcjob/mpi 0/3, held by queue"]
    );
    assert_eq!(
        fixes(&problems[0].answer),
        ["Raise the capability of the queue default to 7 x.io/gpu → 2/2 ready"]
    );
}

#[test]
fn a_capability_binds_all_the_jobs_of_one_file_and_the_pods_above_a_minimum() {
    let job = |name: &str, least: usize, replicas: usize| {
        let task = format!("{{name: w, replicas: {replicas}, template: {{spec: {}}}}}", spec(2, ""));
        let spec = format!("{{minAvailable: {least}, tasks: [{task}]}}");
        objects(&format!(
            "{{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {{name: {name}}}, spec: {spec}}}"
        ))
    };
    let (capped, settings) =
        (of(&[nodes(&[16]), queue("default", "spec: {capability: {x.io/gpu: 4}}")]), Settings::default());
    for (jobs, ready) in [([job("a", 2, 2), job("b", 2, 2)].concat(), &[0, 2][..]), (job("a", 1, 4), &[2])] {
        let mut twin = Twin::new(&capped, &settings);
        twin.apply(&jobs);
        twin.settle();
        assert_eq!(twin.outcomes().map(|outcome| outcome.health.ready).sorted().collect_vec(), ready);
    }
}

#[test]
fn a_pod_that_is_yet_to_get_its_group_is_unknown_where_a_queue_may_hold_it() {
    let pod = objects(&pods("p", 1, 2, ("", IN_VOLCANO.1))).remove(0);
    for (own_queue, fits) in [("", Some(true)), ("status: {state: Closed}", None)] {
        let answer = ask(
            &of(&[nodes(&[4]), queue("default", own_queue)]),
            Subject::Manifest(Blueprint::of(&pod).unwrap()),
        );
        assert_eq!(answer.explanation.fit().fits_somewhere(), fits);
    }
}

#[test]
fn a_manifest_brings_its_own_members() {
    let job = |pods| {
        format!(
            "{{kind: Job, metadata: {{name: j}}, spec: {{parallelism: {pods}, template: {{metadata: {{{}}}, spec: {}}}}}}}",
            IN_PLUGIN.0,
            spec(2, "")
        )
    };
    for (gpus, pods, expected) in [
        (6, 3, ("3/3", Standing::Well, 3)),
        (5, 3, ("2/3", Standing::Stuck, 0)),
        (6, 2, ("2/3", Standing::Stuck, 0)),
    ] {
        let answer = ask(
            &of(&[nodes(&[gpus]), plugin(3)]),
            Subject::Manifest(Blueprint::of(&objects(&job(pods))[0]).unwrap()),
        );
        assert_eq!(
            (
                tally(&answer).as_str(),
                answer.standing(),
                answer.outlook.as_ref().unwrap().outcome.health.ready
            ),
            expected
        );
    }
}

#[test]
fn a_lower_minimum_is_proven_and_is_not_the_first_thing_to_do() {
    let answer = explain(&of(&[nodes(&[4]), plugin(3), pods("p", 3, 2, IN_PLUGIN)]), Kind::Pod, "p0");
    assert_eq!(fixes(&answer), ["Lower the minMember of ring from 3 to 2 → 1/1 ready"]);
    let first = RemediesText::new(&answer.remedies(&Settings::default()), &[]).first.unwrap();
    assert!(first.summary.starts_with("Add or free room for 1 more pod"), "{first:?}");
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    #[test]
    fn like_pods_start_all_together_or_not_at_all(gpus in prop::collection::vec(0..9, 1..5), each in 1..4, needs in 1..7_usize) {
        let cluster = of(&[nodes(&gpus), plugin(needs), pods("p", 6, each, IN_PLUGIN)]);
        let copies = gpus.iter().map(|gpus| usize::try_from(gpus / each).unwrap()).sum::<usize>().min(6);
        prop_assert_eq!(tally(&explain(&cluster, Kind::Pod, "p0")), format!("{copies}/{needs}"));
        let settings = Settings::default();
        let placed = 6 - Twin::new(&cluster, &settings).cluster().waiting_pods().len();
        prop_assert_eq!(placed, if copies >= needs { copies } else { 0 });
    }
}
