//! The cause in a word, for a list.

use crate::cluster::{EPHEMERAL_STORAGE, PODS};
use crate::diagnose::{Cause, ConflictKind, Explanation, Feasibility, Stall};
use crate::fit::{PreFilterFailure, Reason, VolumeProblem};
use crate::merge::{AdmissionError, Constraint};

pub fn tag(explanation: &Explanation) -> &str {
    match &explanation.cause {
        Cause::Placement => placement(explanation),
        Cause::Running => "running",
        Cause::Finished => "finished",
        Cause::Deleted => "deleted",
        Cause::Terminating => "terminating",
        Cause::Provisioning(_) => "claim",
        Cause::Stalled(Stall::NodeGone | Stall::NodeDown(_)) => "node down",
        Cause::Stalled(Stall::Terminating) => "terminating",
        Cause::Stalled(Stall::ClaimUnbound(_)) => "claim",
        Cause::Stalled(Stall::VolumeInUse { .. }) => "volume",
        Cause::Stalled(Stall::SidecarRuns(_)) => "sidecar",
        Cause::Stalled(Stall::NotReady { .. }) => "not ready",
        Cause::Stalled(Stall::Container { reason, .. }) if reason.contains("Image") => "image",
        Cause::Stalled(Stall::Container { .. }) => "container",
        Cause::Stalled(Stall::Setup { reason, .. })
            if reason.contains("Mount") || reason.contains("Volume") =>
        {
            "mount"
        }
        Cause::Stalled(Stall::Setup { .. }) => "set-up",
        Cause::Stalled(Stall::Starting { .. }) => "starting",
        Cause::KubeletRefused { reason, .. } if reason == "Evicted" => "evicted",
        Cause::KubeletRefused { .. } => "kubelet",
        Cause::Unserved(_) | Cause::Overlooked => "scheduler",
        Cause::Nominated(_) => "preempts",
        Cause::Disagreement(_) => "disagree",
        Cause::Refused(AdmissionError::QuotaExceeded { .. } | AdmissionError::QuotaNeeds { .. }) => "quota",
        Cause::NotCreated(failure) if failure.message.contains("quota") => "quota",
        Cause::NotCreated(failure) if failure.message.contains("webhook") => "webhook",
        Cause::Refused(_) | Cause::NotCreated(_) => "refused",
        Cause::EveryNode { missed: None, .. } => "fits",
        Cause::EveryNode { .. } => "some fit",
    }
}

fn placement(explanation: &Explanation) -> &str {
    let constraint = |place: usize| &explanation.fit().merged().constraints[place].constraint;
    match &explanation.placement.feasibility {
        Feasibility::Fits { slip: Some(_) } => "typo",
        Feasibility::Fits { .. } => "fits",
        Feasibility::NoNodes => "no nodes",
        Feasibility::Unknown(_) => "unknown",
        Feasibility::Rejected { rejection: PreFilterFailure::NamesConflict, .. } => "affinity",
        Feasibility::Rejected { constraint: place, .. } => of_constraint(constraint(*place)),
        Feasibility::Conflict(conflict) => match &conflict.kind {
            ConflictKind::Example(_, Reason::Volume(VolumeProblem::Elsewhere { .. })) => "volume",
            ConflictKind::Example(_, Reason::Volume(VolumeProblem::AttachLimit { .. })) => "attach",
            ConflictKind::Taints(taints)
                if taints.iter().all(|(taint, _)| taint.key.ends_with("/unschedulable")) =>
            {
                "cordon"
            }
            ConflictKind::Taints(taints) if taints.iter().all(|(taint, _)| taint.marks_outage()) => {
                "node down"
            }
            _ => of_constraint(constraint(conflict.blocker)),
        },
    }
}

fn of_constraint(constraint: &Constraint) -> &str {
    match constraint {
        Constraint::Gate(_) => "gate",
        Constraint::Class(_) => "class",
        Constraint::NodeName(_) => "node",
        Constraint::NodeLabel { .. }
        | Constraint::NodeTerms(_)
        | Constraint::OwnNodeTerms(_)
        | Constraint::PreferNodes(_) => "label",
        Constraint::Claim(_) => "claim",
        Constraint::Disk(_) => "disk",
        Constraint::Uncordoned => "cordon",
        Constraint::Tolerations => "taint",
        Constraint::System(of_system) => of_system.kind.tag,
        Constraint::NodeFeature(_) => "feature",
        Constraint::Port(_) => "port",
        Constraint::Request { resource, .. } => match resource.as_str() {
            PODS => "max pods",
            EPHEMERAL_STORAGE => "storage",
            name if name.starts_with("hugepages") => "hugepages",
            name => name.rsplit('/').next().unwrap_or(name),
        },
        Constraint::Devices(_) => "device",
        Constraint::Spread(_) => "spread",
        Constraint::Affinity(_) | Constraint::PreferAffinity(_) => "affinity",
        Constraint::AntiAffinity(_) | Constraint::PreferAntiAffinity(_) => "anti-aff",
        Constraint::ExistingAntiAffinity => "repelled",
        Constraint::Extensions(_) => "unknown",
    }
}
