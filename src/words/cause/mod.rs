//! The cause of a pod's state in a sentence, and in a word.

mod admission;
mod brief;
mod conflict;
mod neighbours;
mod nodes;
mod pool;
mod resources;
mod root;
mod stall;
mod storage;
mod tag;

pub use admission::{refusal, workload_refusal};
pub use brief::brief;
pub use root::node_outage;
pub use stall::stall;
pub use tag::tag;

use super::reasons::rejection;
use super::text::{capitalised, sentence};
use super::warnings::slip;
use super::{count, doubt, list, reason};
use crate::cluster::Behaviour;
use crate::diagnose::{Cause, ClaimHint, Explanation, Feasibility, Provisioning, Root};
use crate::fit::PreFilterFailure;
use crate::merge::AdmissionError;
use crate::merge::Note;
use crate::merge::quota::counts_workloads;

pub fn cause(explanation: &Explanation) -> String {
    cause_of(explanation, "It")
}

/// With its roots. `who` is `It`, or the pod's name.
pub fn cause_of(explanation: &Explanation, who: &str) -> String {
    let (first, last): (Vec<_>, Vec<_>) = explanation.roots().into_iter().partition(root::leads);
    let told = |roots: &[Root]| {
        roots.iter().filter_map(|found| root::root(found, &explanation.pod)).collect::<Vec<_>>()
    };
    // No word on taints or pod slots adds to that.
    let own = (!first.contains(&Root::Fargate)).then(|| plain_cause(explanation, who));
    [told(&first), Vec::from_iter(own), told(&last)].concat().join(" ")
}

fn plain_cause(explanation: &Explanation, who: &str) -> String {
    let whom = if who == "It" { "it" } else { who };
    let pod = &explanation.pod;
    let node = pod.node.as_deref().unwrap_or_default();
    let fit = explanation.fit();
    let fitting = fit.fitting().count_ones(..);
    match &explanation.cause {
        Cause::Placement => placement(explanation),
        Cause::Running => running(explanation, node),
        Cause::Finished => format!("It has finished ({}), and holds no room.", pod.status().phase),
        Cause::Deleted => "It is being deleted, so no scheduler will place it.".into(),
        Cause::Stalled(why) => stall(why, pod, who),
        Cause::Terminating => format!("{who} is terminating on {node}, within its grace period."),
        Cause::Provisioning(Provisioning { claim, provisioner, node, error, is_lasting }) => {
            let chosen = node
                .as_ref()
                .map(|node| format!("The scheduler has chosen {node}, and waits"))
                .unwrap_or_else(|| "It fits, and waits".into());
            match error {
                Some(error) => format!(
                    "{chosen} for a volume for the claim {claim}, which {provisioner} fails to make: {}",
                    sentence(error)
                ),
                None if *is_lasting => format!(
                    "{chosen} for a volume for the claim {claim}, which {provisioner} has not made in minutes; no error is reported."
                ),
                None => format!("{chosen} for {provisioner} to make a volume for the claim {claim}."),
            }
        }
        Cause::KubeletRefused { reason, message } if reason == "Evicted" => {
            format!("The kubelet on {node} evicted {whom}: {}", sentence(message))
        }
        Cause::KubeletRefused { reason, message } => {
            format!("The kubelet on {node} refused {whom} ({reason}): {}", sentence(message))
        }
        Cause::Unserved(name) => format!(
            "It waits for a scheduler named {name}, and nothing seems to serve that name: no pod has been placed or turned down by it."
        ),
        Cause::Overlooked => format!(
            "It fits {}, but {} has not looked at it for minutes: check that the scheduler is running.",
            count(fitting, "node"),
            pod.scheduler_name()
        ),
        Cause::Nominated(node)
            if fitting > 0 && fit.cluster().release().has(Behaviour::NominatesBeforeBinding) =>
        {
            format!(
                "The scheduler has chosen {node} for it, and binds it once its room, volumes and devices are ready."
            )
        }
        Cause::Nominated(node) if fitting > 0 => {
            format!("Preemption has made room for it on {node}; it should be placed shortly.")
        }
        Cause::Nominated(node) => {
            format!("Preemption is making room for it on {node}: it waits for evicted pods to stop.")
        }
        Cause::Disagreement(words) => format!(
            "podfit and the scheduler disagree: podfit finds room on {}, but the scheduler's last word, which may be minutes old, was \"{words}\"",
            count(fitting, "node")
        ),
        Cause::Refused(error @ AdmissionError::QuotaExceeded { resource, .. })
            if counts_workloads(resource) =>
        {
            format!("Its controller could create no pods: {}.", refusal(error))
        }
        Cause::Refused(error) => format!("The API server would refuse the pod: {}.", refusal(error)),
        Cause::NotCreated(failure) => {
            // podfit's own count is of now, and the controller's message may be minutes old.
            let counted = explanation
                .draft
                .iter()
                .flat_map(|draft| &draft.refusals)
                .next()
                .filter(|_| !failure.message.contains("webhook"));
            let why = counted.map(refusal).or_else(|| {
                Some(format!("calling a webhook fails ({})", failure.message.rsplit(": ").next()?))
                    .filter(|_| explanation.roots().iter().any(|found| matches!(found, Root::Webhook { .. })))
            });
            format!(
                "Its controller cannot create pods: {}",
                sentence(&why.unwrap_or_else(|| failure.message.to_string()))
            )
        }
        Cause::EveryNode { meant, missed: None } => {
            format!("Fits each of the {} that it is meant for.", count(*meant, "node"))
        }
        Cause::EveryNode { meant, missed: Some((missed, first, failure)) } => format!(
            "Fits {} of the {} that it is meant for; not {}: {}.",
            meant - missed,
            count(*meant, "node"),
            fit.cluster().nodes()[*first].name(),
            reason(&failure.reason)
        ),
    }
}

fn placement(explanation: &Explanation) -> String {
    let fit = explanation.fit();
    match &explanation.placement.feasibility {
        Feasibility::Fits { slip: typo } => {
            let (fitting, total) = (fit.fitting().count_ones(..), fit.cluster().nodes().len());
            let fits = match (fitting, total) {
                (1, _) => format!(
                    "Fits only {}",
                    list(fit.cluster().nodes().of(fit.fitting()).map(|host| host.name()), 1)
                ),
                _ if fitting == total => format!("Fits all {total} nodes"),
                _ => format!("Fits {fitting} of {total} nodes"),
            };
            let overridden = fit.merged().notes.iter().find_map(|note| match note {
                Note::SelectorOverridden { class, key, own, theirs } => {
                    Some(format!(", but the kubelet will refuse it: class {class} sends it to {key}={theirs} against its own {key}={own}"))
                }
                _ => None,
            });
            let slipped = typo.as_ref().map(|(mistyped, then)| {
                format!(", but {}; corrected, it would fit {}", slip(mistyped), count(*then, "node"))
            });
            format!("{fits}{}.", overridden.or(slipped).unwrap_or_default())
        }
        Feasibility::NoNodes => "The cluster has no nodes at all.".into(),
        Feasibility::Rejected { rejection: failure, hint, .. } => {
            rejected(explanation, failure, hint.as_ref())
        }
        Feasibility::Conflict(found) => conflict::sentence(fit, found),
        Feasibility::Unknown(why) if let Some(said) = explanation.scheduler_said() => {
            format!(
                "The scheduler says: {} podfit cannot check that: {}.",
                sentence(&said.message),
                doubt(why)
            )
        }
        Feasibility::Unknown(why) if fit.overall().unknown.is_clear() => {
            format!("Cannot tell: {}.", doubt(why))
        }
        Feasibility::Unknown(why) => {
            let open = count(fit.overall().unknown.count_ones(..), "node");
            format!("Cannot tell: nothing that podfit can check rules out {open}, but {}.", doubt(why))
        }
    }
}

fn running(explanation: &Explanation, node: &str) -> String {
    let fit = explanation.fit();
    let home = fit.cluster().nodes().find(node).map(|host| host.id);
    let others = fit.fitting().ones().filter(|other| Some(*other) != home).count();
    let failure =
        home.and_then(|home| fit.failed_checks(home).into_iter().find(|failure| failure.status.is_some()));
    match (home.and_then(|home| fit.fits(home)), others, failure) {
        (Some(true), 0, _) => format!("Runs on {node}, the only node where it could be placed again."),
        (Some(true), ..) => format!(
            "Runs on {node}; placed again, it would fit there and on {}.",
            count(others, "other node")
        ),
        (_, 1.., Some(failure)) => {
            format!(
                "Runs on {node}; placed again, it would fit {}, but not that one: {}.",
                count(others, "node"),
                reason(&failure.reason)
            )
        }
        _ => format!("Runs on {node}. If it had to be placed again: {}", placement(explanation)),
    }
}

fn rejected(explanation: &Explanation, failure: &PreFilterFailure, hint: Option<&ClaimHint>) -> String {
    let namespace = explanation.pod.namespace();
    let more = match (failure, hint) {
        (PreFilterFailure::Gated(_), _) => ": the scheduler will not look at it until whoever set the gate removes it".into(),
        (_, Some(ClaimHint::InOtherNamespace(other))) => {
            format!(" in its namespace {namespace}; there is one of that name in {other}, where the pod cannot use it")
        }
        (_, Some(ClaimHint::SimilarName(name))) => format!("; there is one named {name}"),
        (_, Some(ClaimHint::NoClass { default: None, classes })) if classes.is_empty() => {
            ": it names no storage class, no free volume matches it, and the cluster has no class that could make one".into()
        }
        (_, Some(ClaimHint::NoClass { default: None, classes })) => format!(
            ": it names no storage class and the cluster has no default one, so nothing will provision it, though class {} could",
            list(classes, 3)
        ),
        (_, Some(ClaimHint::NoClass { default: Some(default), .. })) => {
            format!(": it names no storage class, so nothing provisions it; the default class is {default}")
        }
        (_, Some(ClaimHint::ClassMissing { class, similar })) => {
            let similar = similar.as_ref().map(|name| format!("; there is one named {name}")).unwrap_or_default();
            format!(": its storage class {class} does not exist{similar}")
        }
        (_, Some(ClaimHint::NoProvisioner { class })) => format!(": class {class} makes no volumes, and none has been bound to it"),
        (_, Some(ClaimHint::NotProvisioned { provisioner, error: None })) => format!(" yet: {provisioner} has not provisioned one"),
        (_, Some(ClaimHint::NotProvisioned { provisioner, error: Some(error) })) => {
            format!(": {provisioner} fails with \"{}\"", error.trim_end_matches('.'))
        }
        (_, Some(ClaimHint::AwaitsVolume(volume))) => format!(" yet: it names {volume}, but is not bound to it"),
        (PreFilterFailure::ClaimMissing(_), None) => format!(" in its namespace {namespace}"),
        (PreFilterFailure::ClassMissing(_) | PreFilterFailure::ClassInvalid { .. }, None) => ", so the scheduler looks at no node".into(),
        (_, None) => String::new(),
    };
    format!("{}{more}.", capitalised(&rejection(failure)))
}
