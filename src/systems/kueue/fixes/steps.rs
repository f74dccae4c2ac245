//! What to do where no patch is the answer.

use itertools::Itertools;

use super::case::Case;
use crate::cluster::{Key, Kind, Str};
use crate::remedy::SystemStep;
use crate::systems::kueue::api::{
    AdmissionCheck, ClusterQueue, KINDS, LocalQueue, Workload, WorkloadPriorityClass,
};
use crate::systems::kueue::faults::{Fault, Inactivity};
use crate::systems::kueue::flavors::{Attempt, Why};
use crate::systems::kueue::verdict::{State, Wait};
use crate::systems::kueue::words;
use crate::systems::kueue::work::{Flaw, Work};

fn resource(kind: Kind) -> String {
    format!("{}.{}", kind.plural(), kind.group())
}

fn run(namespace: &str, words: &[&str]) -> Option<(Str, Vec<String>)> {
    Some((namespace.into(), words.iter().map(ToString::to_string).collect()))
}

fn describe(kind: Kind, key: &Key) -> Option<(Str, Vec<String>)> {
    run(&key.namespace, &["describe", &format!("{}/{}", resource(kind), key.name)])
}

pub(super) fn of(Case { cluster, verdict, .. }: Case, is_dump: bool) -> Vec<SystemStep> {
    let (work, namespace) = (&verdict.work, &verdict.work.key.namespace);
    let listing =
        |kind: Kind| run(if kind.is_namespaced() { namespace } else { "" }, &["get", &resource(kind)]);
    let its_workload = || {
        work.workload
            .as_ref()
            .map_or_else(|| listing(Workload::KIND), |_| describe(Workload::KIND, &work.key))
    };
    let its_queue = || describe(ClusterQueue::KIND, &verdict.seat.as_ref()?.queue.key());
    let the_manager = || run("", &["get", "pods", "-A", "-l", "app.kubernetes.io/name=kueue"]);
    let of_check = |name: &Str| {
        let controller = cluster
            .get::<AdmissionCheck>(&Key::global(name.clone()))
            .map(|check| format!(", {}", check.spec.controller_name));
        format!("See to the controller of the admission check {name}{}.", controller.unwrap_or_default())
    };
    let check =
        work.workload.iter().flat_map(|it| &it.status.admission_checks).find(|check| check.state != "Ready");
    let (text, kubectl) = match &verdict.state {
        State::Unknown(_) if is_dump => {
            let kinds = KINDS.iter().filter(|kind| kind.group() == Workload::KIND.group()).map(|kind| resource(*kind)).join(",");
            ("Add Kueue's objects to the snapshot.".into(), run("", &["get", &kinds, "-A", "-o", "json"]))
        }
        State::Unknown(_) | State::Finished => ("Read what Kueue says of its Workload.".into(), its_workload()),
        State::Holds if work.grant.as_ref().is_some_and(|grant| grant.is_evicted) => ("Wait for its pods to stop.".into(), its_workload()),
        State::Holds if let Some(check) = check.filter(|_| !work.is_admitted()) => (of_check(&check.name), its_workload()),
        State::GetsQuota(attempt) if !attempt.victims.is_empty() => (format!("Wait for the pods of {} to stop.", words::names(verdict.victims())), its_workload()),
        State::Holds | State::GetsQuota(_) => ("If this lasts, check that Kueue's manager runs, and read its log.".into(), the_manager()),
        State::Waits(Wait::Fault(fault)) => match fault {
            Fault::Flaw(Flaw::MissingClass(name)) => (format!("Create the class {name}, or name one that exists."), listing(WorkloadPriorityClass::KIND)),
            Fault::Flaw(Flaw::FewPods { has, needs }) => (
                format!("Create the {} that the group lacks, or make its pods again with a pod-group-total-count of {has}.", crate::words::count(needs - has, "pod")),
                run(namespace, &["get", "pods", "-L", crate::systems::kueue::keys::GROUP_NAME]),
            ),
            Fault::Flaw(Flaw::NoGroupSize) => ("Make its pods again, with the annotation pod-group-total-count.".into(), None),
            Fault::NoLocalQueue => ("Name a LocalQueue of its own namespace, or create that one there.".into(), listing(LocalQueue::KIND)),
            Fault::NoClusterQueue(name) => (format!("Create the ClusterQueue {name}, or make the LocalQueue again for another."), listing(ClusterQueue::KIND)),
            Fault::LocalQueueStopped(_) => ("Ask who has stopped the queue, and for how long.".into(), describe(LocalQueue::KIND, &work.queue_key())),
            Fault::Inactive(Inactivity::Missing(kind, name)) => (format!("Create the {kind} {name}."), listing(*kind)),
            Fault::Inactive(Inactivity::CheckInactive(name)) => (of_check(name), describe(AdmissionCheck::KIND, &Key::global(name.clone()))),
            Fault::Inactive(_) | Fault::Namespace => ("Ask the queue's administrator, or use another queue.".into(), its_queue()),
            Fault::Gated(names) => (format!("See to the controller {names}."), its_workload()),
            Fault::BackingOff => ("Mend what had it evicted. It returns to the queue by itself.".into(), its_workload()),
            Fault::Deactivated => ("Mend what had it deactivated, then set spec.active: true on its Workload.".into(), its_workload()),
            Fault::Invalid(_) => ("Mend its requests and limits, and submit it again.".into(), run(namespace, &["describe", "limitranges"])),
        },
        State::Waits(Wait::Never(attempt)) if let Some(pods) = most_pods(work, attempt) => {
(format!("Waiting does not help: run at most {} at a time, or use a larger queue.", crate::words::count(pods, "pod")), its_queue())
}
State::Waits(Wait::Never(_)) => ("Waiting does not help: ask for what the queue can give, or use another queue.".into(), its_queue()),
        State::Waits(Wait::Behind(head)) if head.waits_its_turn() == Some(false) => {
            (format!("Mend or delete {}: nothing behind it starts before it does.", words::names([&head.work])), describe(Workload::KIND, &head.work.key))
        }
        State::Waits(Wait::Blocked(unready)) => (format!("Get the pods of {} ready, or delete it.", words::names([unready])), describe(Workload::KIND, &unready.key)),
        State::Waits(Wait::Short(attempt)) if attempt.refusals.iter().any(|it| matches!(it.why, Why::NoRoom(_))) => {
            ("Free or add nodes in one domain, or ask for a preferred topology in place of a required one.".into(), its_workload())
        }
        State::Waits(_) => ("Wait: it gets its turn as other work ends.".into(), run("", &["get", &resource(Workload::KIND), "-A"])),
    };
    vec![SystemStep { text, kubectl, ..SystemStep::default() }]
}

/// Of work with one pod set: how many of its pods the roomiest flavor could ever hold.
fn most_pods(work: &Work, attempt: &Attempt) -> Option<usize> {
    let [set] = &work.sets[..] else { return None };
    let limits = attempt.refusals.iter().filter_map(|refusal| match refusal.why {
        Why::TooLarge { wanted, ceiling, .. } => {
            Some((&refusal.flavor, ceiling.saturating_mul(set.count.into()) / wanted.max(1)))
        }
        _ => None,
    });
    usize::try_from(limits.into_grouping_map().min().into_values().max()?).ok().filter(|pods| *pods > 0)
}
