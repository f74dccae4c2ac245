//! The cause in a few words, for a list's column.

use super::tag::tag;
use crate::cluster::{CPU, PODS, Str};
use crate::diagnose::{Cause, Conflict, ConflictKind, Explanation, Feasibility, Root, Scarcity, Stall};
use crate::fit::{PreFilterFailure, Reason, VolumeProblem};
use crate::merge::{AdmissionError, Constraint};
use crate::words::text::amount;

pub fn brief(explanation: &Explanation) -> String {
    let refusal = explanation.draft.as_ref().and_then(|draft| draft.refusals.first());
    match &explanation.cause {
        Cause::Placement => placement(explanation),
        Cause::Stalled(stall) => stalled(stall),
        Cause::Refused(error) => refused(error),
        Cause::NotCreated(_) if let Some(error) = refusal => refused(error),
        Cause::NotCreated(_) if tag(explanation) == "refused" => "its pods are refused".into(),
        Cause::NotCreated(_) => format!("a {} refuses its pods", tag(explanation)),
        Cause::Provisioning(_) => "its volume is not made yet".into(),
        Cause::KubeletRefused { reason, .. } => format!("refused: {reason}"),
        Cause::Unserved(scheduler) => format!("no sign of {scheduler}"),
        Cause::Overlooked => "fits, but is not scheduled".into(),
        Cause::Disagreement(_) => "fits, but was turned down".into(),
        Cause::Nominated(_) => "waits for pods it preempts".into(),
        Cause::EveryNode { missed: Some((nodes, ..)), meant } => format!("misses {nodes} of {meant} nodes"),
        _ => tag(explanation).into(),
    }
}

/// A key without its domain.
fn bare(key: &Str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}

fn refused(error: &AdmissionError) -> String {
    match error {
        AdmissionError::QuotaExceeded { quota, .. } => format!("quota {quota} is short"),
        AdmissionError::QuotaNeeds { quota, .. } => format!("quota {quota} needs amounts"),
        AdmissionError::Missing(kind, name) => format!("no {kind} {name}"),
        AdmissionError::OutOfRange(_) => "outside its LimitRange".into(),
        _ => "its pods are refused".into(),
    }
}

fn stalled(stall: &Stall) -> String {
    match stall {
        Stall::NodeGone => "its node is gone".into(),
        Stall::NodeDown(_) => "stuck on a dead node".into(),
        Stall::Terminating => "stuck Terminating".into(),
        Stall::Container { last: Some(last), .. } if last.reason == "OOMKilled" => {
            "crashes: OOMKilled".into()
        }
        Stall::Container { reason, .. } if reason.contains("Image") => "cannot pull its image".into(),
        Stall::Container { reason, .. } if reason.is_empty() || reason == "CrashLoopBackOff" => {
            "keeps crashing".into()
        }
        Stall::Container { reason, .. } | Stall::Setup { reason, .. } => reason.to_string(),
        Stall::ClaimUnbound(_) => "its claim has no volume".into(),
        Stall::VolumeInUse { .. } => "another pod holds its disk".into(),
        Stall::SidecarRuns(name) => format!("{name} keeps it from ending"),
        Stall::NotReady { probe: Some(_), .. } => "a probe fails".into(),
        Stall::NotReady { .. } => "runs, but is not ready".into(),
        Stall::Starting { .. } => "still starting".into(),
    }
}

fn placement(explanation: &Explanation) -> String {
    let of_root = explanation.roots().into_iter().find_map(|root| match root {
        Root::OutdatedPod { .. } => Some("an old pod is in the way".into()),
        Root::Supplier(supplier) => Some(format!("waits for {}", supplier.set.name)),
        Root::Terminating { .. } => Some("waits for a pod to end".into()),
        _ => None,
    });
    of_root.unwrap_or_else(|| match &explanation.placement.feasibility {
        Feasibility::Fits { slip: Some(_) } => "a request seems mistyped".into(),
        Feasibility::Fits { .. } => "fits, and waits its turn".into(),
        Feasibility::NoNodes => "there are no nodes".into(),
        Feasibility::Unknown(_) => "podfit cannot tell".into(),
        Feasibility::Rejected { rejection: PreFilterFailure::Gated(_), .. } => {
            "a scheduling gate holds it".into()
        }
        Feasibility::Rejected { rejection: PreFilterFailure::ClaimUnbound(_), .. } => {
            "its claim has no volume".into()
        }
        Feasibility::Rejected { rejection: PreFilterFailure::ClaimMissing(name), .. } => {
            format!("no claim {name}")
        }
        Feasibility::Rejected { rejection: PreFilterFailure::ClassMissing(name), .. } => {
            format!("no class {name}")
        }
        Feasibility::Rejected { .. } => format!("its {} stops it", tag(explanation)),
        Feasibility::Conflict(conflict) => conflicting(explanation, conflict),
    })
}

fn conflicting(explanation: &Explanation, conflict: &Conflict) -> String {
    match (&conflict.kind, &explanation.fit().merged().constraints[conflict.blocker].constraint) {
        (ConflictKind::Resource(shortfall), _) => {
            let (best, resource) = (&shortfall.best, &shortfall.best.resource);
            let wanted = format!(
                "{} {}",
                amount(resource, best.wanted),
                if resource == CPU { "CPU" } else { bare(resource) }
            );
            match shortfall.scarcity {
                _ if resource == PODS => "no pod slot is free".into(),
                Scarcity::NotOffered { .. } => format!("no node offers {}", bare(resource)),
                Scarcity::TooLarge { .. } => format!("no node has {wanted}"),
                _ => format!("needs {wanted}; {} free", amount(resource, best.free.max(0))),
            }
        }
        (ConflictKind::LabelNowhere { wanted, .. }, _) => format!(
            "no node has {}",
            [bare(&wanted.key)]
                .into_iter()
                .chain(wanted.values.first().map(Str::as_str))
                .collect::<Vec<_>>()
                .join("=")
        ),
        (_, Constraint::Uncordoned) => "its nodes are cordoned".into(),
        (ConflictKind::Taints(taints), _) => match taints.first() {
            Some((taint, _)) if taint.marks_outage() => "its nodes are down".into(),
            Some((taint, _)) if !taint.key.ends_with("/unschedulable") => {
                format!("taint {}", bare(&taint.key))
            }
            _ => "its nodes are cordoned".into(),
        },
        (ConflictKind::Held { is_own_rollout: true, .. }, _) => "old pods are in the way".into(),
        (_, Constraint::Port(port)) => format!("host port {} is taken", port.host_port),
        (ConflictKind::Held { .. }, _) => "kept off by anti-affinity".into(),
        (_, Constraint::Spread(spread)) => format!("{} spread allows no more", bare(&spread.topology_key)),
        (ConflictKind::NoCompanion { .. }, _) => "no pod to run beside".into(),
        (ConflictKind::Example(_, Reason::Volume(VolumeProblem::Elsewhere { .. })), _) => {
            "its volume is elsewhere".into()
        }
        (ConflictKind::Example(_, Reason::Volume(VolumeProblem::AttachLimit { .. })), _) => {
            "no volume slot is free".into()
        }
        (ConflictKind::Example(_, Reason::Device(_)), _) => "no free device suits it".into(),
        (_, Constraint::Claim(_)) => "no node suits its claim".into(),
        _ => format!("no node passes: {}", tag(explanation)),
    }
}
