//! A verdict in one sentence, and in a word.

use std::sync::Arc;

use itertools::Itertools;

use super::shortage::Shortage;
use crate::cluster::{Cluster, Key, Str};
use crate::systems::kueue::api::{AdmissionCheck, LocalQueue, ResourceFlavor, Workload};
use crate::systems::kueue::faults::{Fault, Inactivity};
use crate::systems::kueue::flavors::{Attempt, Why};
use crate::systems::kueue::verdict::{Doubt, State, Verdict, Wait};
use crate::systems::kueue::work::{Flaw, Work};
use crate::words::{clock, count, gap, list, refusal, sentence};

const NAMED: usize = 3;

pub fn names<'a>(works: impl IntoIterator<Item = &'a Arc<Work>>) -> String {
    list(works.into_iter().map(|work| Key::new(work.key.namespace.clone(), work.name().clone())), NAMED)
}

/// `the flavor a100`
fn flavors(verdict: &Verdict) -> String {
    match &verdict.charges().into_iter().map(|charge| charge.flavor).unique().collect_vec()[..] {
        [] => "no flavor".into(),
        [only] => format!("the flavor {only}"),
        several => format!("the flavors {}", list(several, NAMED)),
    }
}

fn queue(verdict: &Verdict) -> &str {
    verdict.seat.as_ref().map_or(&verdict.work.local_queue, |seat| seat.name())
}

pub fn cause(cluster: &Cluster, verdict: &Verdict) -> String {
    let (work, queue) = (&verdict.work, queue(verdict));
    match &verdict.state {
        State::Finished => "Its Workload has finished.".into(),
        State::Holds => holding(verdict),
        State::GetsQuota(attempt) => getting(verdict, attempt),
        State::Unknown(why) => format!("Cannot tell whether its queue admits it, since {}.", doubt(why)),
        State::Waits(Wait::Fault(found)) => fault(cluster, verdict, found),
        State::Waits(Wait::Never(attempt) | Wait::Short(attempt)) => shortage(verdict, &attempt.refusals),
        State::Waits(Wait::Misgraded(attempt)) => format!(
            "{}; under PreemptionOverBorrowing Kueue takes the flavor for a fit, and never preempts.",
            shortage(verdict, &attempt.overlooked).trim_end_matches('.')
        ),
        State::Waits(Wait::Behind(head)) => {
            let (name, hope) = (
                head.work.name(),
                if head.waits_its_turn() == Some(false) { ", which can never start" } else { "" },
            );
            let (lead, why) =
                (format!("{queue} is StrictFIFO, and it waits behind {name}"), cause(cluster, head));
            match why.strip_prefix("Needs ") {
                Some(needs) => format!("{lead}, which needs {needs}"),
                None => format!("{lead}{hope}. As for {name}: {why}"),
            }
        }
        State::Waits(Wait::HeldBack(head, other)) => format!(
            "The quota that it needs is idle, but {other} is StrictFIFO, and its head, {}, holds that back while it waits.",
            head.name()
        ),
        State::Waits(Wait::Blocked(unready)) if unready.key != work.key => {
            format!(
                "It fits {queue}, but Kueue admits nothing until the pods of {} are ready.",
                names([unready])
            )
        }
        State::Waits(Wait::Blocked(_)) => "Kueue admits nothing until all admitted pods are ready.".into(),
    }
}

fn shortage(verdict: &Verdict, refusals: &[crate::systems::kueue::flavors::FlavorMiss]) -> String {
    verdict
        .seat
        .as_ref()
        .map(|seat| Shortage { seat, work: &verdict.work }.sentence(refusals))
        .unwrap_or_default()
}

fn eviction(work: &Work) -> Option<&Str> {
    Some(&work.workload.as_ref()?.when("Evicted")?.message)
}

fn holding(verdict: &Verdict) -> String {
    let (work, queue) = (&verdict.work, queue(verdict));
    let checks = work.workload.iter().flat_map(|workload| &workload.status.admission_checks);
    let check = checks.filter(|check| check.state != "Ready").min_by_key(|check| check.state == "Pending");
    match (&work.grant, check) {
        (Some(grant), _) if grant.is_evicted => {
            match work.workload.as_deref().and_then(|it: &Workload| it.when("Preempted")) {
                Some(_) => {
                    format!("It has been preempted, and goes back into {queue} once its pods have stopped.")
                }
                None => format!(
                    "Kueue is evicting it: {}",
                    sentence(eviction(work).map_or("no reason is given", |said| said))
                ),
            }
        }
        (Some(grant), Some(check)) if grant.awaits_checks => {
            let said =
                if check.message.is_empty() { ".".into() } else { format!(": {}", sentence(&check.message)) };
            format!(
                "It has quota in {queue}, but the admission check {} is {}{said}",
                check.name, check.state
            )
        }
        _ => format!("{queue} has admitted it, with {}.", flavors(verdict)),
    }
}

fn getting(verdict: &Verdict, attempt: &Attempt) -> String {
    let (queue, victims, checks) = (queue(verdict), verdict.victims(), verdict.checks_ahead());
    let are_going = victims.iter().all(|victim| victim.grant.as_ref().is_some_and(|grant| grant.is_evicted));
    let wanted: i64 = verdict.work.sets.iter().map(|set| i64::from(set.count)).sum();
    let admitted: i64 = attempt.counts.iter().copied().map(i64::from).sum();
    let what = if admitted < wanted { format!("{admitted} of its {wanted} pods") } else { "it".into() };
    match (victims.is_empty(), checks.is_empty()) {
        (true, true) => format!("{queue} has quota for {what}, in {}.", flavors(verdict)),
        (true, false) => {
            format!("{queue} has quota for {what}, in {}, but {}.", flavors(verdict), checks_decide(&checks))
        }
        (false, _) if are_going => format!(
            "It gets its quota in {queue} once the pods of {}, preempted already, have stopped.",
            names(victims)
        ),
        (false, _) => {
            format!("{queue} makes room for {what} in {} by evicting {}.", flavors(verdict), names(victims))
        }
    }
}

pub fn checks_decide(checks: &[Str]) -> String {
    format!("the admission check {} has the last word", list(checks, NAMED))
}

fn fault(cluster: &Cluster, verdict: &Verdict, fault: &Fault) -> String {
    let (work, queue) = (&verdict.work, queue(verdict));
    let (namespace, local) = (&work.key.namespace, &work.local_queue);
    match fault {
        Fault::Flaw(Flaw::MissingClass(name)) => {
            let kind = if work.class.is_some() { "WorkloadPriorityClass" } else { "PriorityClass" };
            format!("The {kind} {name} does not exist, so Kueue makes no Workload for it.")
        }
        Fault::Flaw(Flaw::FewPods { has, needs }) => {
            format!(
                "The pod group {} declares {} and has {has}, so Kueue makes no Workload for it.",
                work.key.name,
                count(*needs, "pod")
            )
        }
        Fault::Flaw(Flaw::NoGroupSize) => format!(
            "The pod group {} states no pod-group-total-count, so Kueue makes no Workload for it.",
            work.key.name
        ),
        Fault::Deactivated => match eviction(work).and_then(|said| said.split_once(" due to ")) {
            Some((_, why)) => {
                format!("Its Workload is deactivated, and is not tried again, due to {}", sentence(why))
            }
            None => "Its Workload is deactivated (spec.active is false), and is not tried again.".into(),
        },
        Fault::NoLocalQueue => {
            let others =
                list(cluster.in_namespace::<LocalQueue>(namespace).map(|queue| &queue.metadata.name), NAMED);
            let has = if others.is_empty() { ", nor any other".into() } else { format!("; it has {others}") };
            if local.is_empty() {
                format!("It names no LocalQueue of the namespace {namespace}.")
            } else {
                format!("The namespace {namespace} has no LocalQueue {local}{has}.")
            }
        }
        Fault::LocalQueueStopped(policy) => {
            format!("The LocalQueue {local} admits nothing: its stopPolicy is {policy}.")
        }
        Fault::NoClusterQueue(name) => {
            format!("The LocalQueue {local} leads to the ClusterQueue {name}, which does not exist.")
        }
        Fault::Inactive(why) => format!("{queue} admits nothing: {}.", inactivity(why)),
        Fault::Gated(names) => {
            format!("Its admission is gated by {names}, which must take that annotation off first.")
        }
        Fault::BackingOff => {
            let until = work
                .workload
                .as_ref()
                .and_then(|it| it.status.requeue_state.requeue_at)
                .map(|at| format!(" until {} UTC", clock(at)));
            format!(
                "It was evicted, and stays out of {queue}{}: {}",
                until.unwrap_or_default(),
                sentence(eviction(work).map_or("no reason is given", |said| said))
            )
        }
        Fault::Namespace
            if verdict.seat.as_ref().is_some_and(|seat| seat.queue.spec.namespace_selector.is_none()) =>
        {
            format!("{queue} has no namespaceSelector, so it admits no namespace.")
        }
        Fault::Namespace => {
            let selector = verdict.seat.iter().flat_map(|seat| &seat.queue.spec.namespace_selector).join("");
            format!("{queue} admits only namespaces with {selector}, and {namespace} is not one.")
        }
        Fault::Invalid(error) => format!("Kueue refuses its requests: {}.", refusal(error)),
    }
}

pub fn inactivity(why: &Inactivity) -> String {
    match why {
        Inactivity::Stopped(policy) => format!("its stopPolicy is {policy}"),
        Inactivity::Terminating => "it is being deleted".into(),
        Inactivity::Missing(kind, name) if *kind == ResourceFlavor::KIND => {
            format!("the flavor {name} does not exist")
        }
        Inactivity::Missing(kind, name) if *kind == AdmissionCheck::KIND => {
            format!("the admission check {name} does not exist")
        }
        Inactivity::Missing(kind, name) => format!("the {kind} {name} does not exist"),
        Inactivity::CheckInactive(name) => format!("the admission check {name} is not active"),
        Inactivity::Cycle => "its cohorts form a cycle".into(),
        Inactivity::Other(said) => said.trim_end_matches('.').into(),
    }
}

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Unseen(unseen) => gap(unseen),
        Doubt::FairSharing => {
            "fair sharing is on, whose strategies are in the settings of Kueue's manager".into()
        }
        Doubt::UsageBasedOrder => "its queue is ordered by past usage".into(),
        Doubt::Uncharged(resource) => {
            format!("the settings of Kueue's manager exclude or transform {resource}")
        }
        Doubt::TopologyRules => "podfit does not model slices and groups of pod sets".into(),
    }
}

/// Work with the same tag in one queue is listed together.
pub fn tag(verdict: &Verdict) -> &'static str {
    match &verdict.state {
        State::Finished => "finished",
        State::Holds if verdict.work.is_admitted() => "admitted",
        State::Holds if verdict.work.grant.as_ref().is_some_and(|grant| grant.is_evicted) => "evicted",
        State::Holds => "check",
        State::GetsQuota(attempt) if attempt.victims.is_empty() => "has quota",
        State::GetsQuota(_) => "preempts",
        State::Unknown(_) => "unknown",
        State::Waits(Wait::Fault(fault)) => match fault {
            Fault::Flaw(Flaw::MissingClass(_)) => "no class",
            Fault::Flaw(_) => "few pods",
            Fault::Deactivated => "deactivated",
            Fault::NoLocalQueue | Fault::NoClusterQueue(_) => "no queue",
            Fault::LocalQueueStopped(_) | Fault::Inactive(_) => "inactive",
            Fault::Gated(_) => "gated",
            Fault::BackingOff => "backing off",
            Fault::Namespace => "namespace",
            Fault::Invalid(_) => "invalid",
        },
        State::Waits(Wait::Never(attempt))
            if attempt.refusals.iter().any(|it| matches!(it.why, Why::TooLarge { .. })) =>
        {
            "too large"
        }
        State::Waits(Wait::Never(_)) => "no flavor",
        State::Waits(Wait::Short(attempt))
            if attempt.refusals.iter().any(|it| matches!(it.why, Why::NoRoom(_))) =>
        {
            "topology"
        }
        State::Waits(Wait::Short(_) | Wait::Misgraded(_)) => "no quota",
        State::Waits(Wait::Behind(_) | Wait::HeldBack(..)) => "behind",
        State::Waits(Wait::Blocked(_)) => "blocked",
    }
}
