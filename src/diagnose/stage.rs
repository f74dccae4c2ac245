//! The hands that a pod passes through. The first that holds it is its stage.

use serde::Serialize;

use super::{Cause, ConflictKind, Explanation, Feasibility, Root, Stall};
use crate::fit::{PreFilterFailure, Reason, VolumeProblem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Controller,
    Admission,
    Queue,
    Scheduler,
    Volume,
    Node,
    Container,
}

impl Stage {
    pub const ALL: [Self; 7] = [
        Self::Controller,
        Self::Admission,
        Self::Queue,
        Self::Scheduler,
        Self::Volume,
        Self::Node,
        Self::Container,
    ];

    /// `None` where nothing holds the pod.
    pub fn of(explanation: &Explanation) -> Option<Self> {
        if explanation.roots().iter().any(|root| matches!(root, Root::OutdatedPod { .. })) {
            return Some(Self::Controller);
        }
        Some(match &explanation.cause {
            Cause::Running | Cause::Finished | Cause::EveryNode { missed: None, .. } => return None,
            Cause::Placement => return of_placement(&explanation.placement.feasibility),
            Cause::Deleted => Self::Controller,
            Cause::Refused(_) | Cause::NotCreated(_) => Self::Admission,
            Cause::Unserved(_)
            | Cause::Overlooked
            | Cause::Nominated(_)
            | Cause::Disagreement(_)
            | Cause::EveryNode { .. } => Self::Scheduler,
            Cause::Provisioning(_) | Cause::Stalled(Stall::ClaimUnbound(_) | Stall::VolumeInUse { .. }) => {
                Self::Volume
            }
            Cause::Stalled(Stall::Setup { reason, .. })
                if reason.contains("Mount") || reason.contains("Volume") =>
            {
                Self::Volume
            }
            Cause::Stalled(
                Stall::Container { .. }
                | Stall::NotReady { .. }
                | Stall::SidecarRuns(_)
                | Stall::Starting { .. },
            ) => Self::Container,
            Cause::KubeletRefused { .. } | Cause::Stalled(_) | Cause::Terminating => Self::Node,
        })
    }
}

fn of_placement(feasibility: &Feasibility) -> Option<Stage> {
    Some(match feasibility {
        Feasibility::Fits { .. } => return None,
        Feasibility::Rejected { rejection: PreFilterFailure::Gated(_), .. } => Stage::Queue,
        Feasibility::Rejected {
            rejection:
                PreFilterFailure::ClaimMissing(_)
                | PreFilterFailure::EphemeralClaimMissing(_)
                | PreFilterFailure::ClaimUnbound(_)
                | PreFilterFailure::VolumeMissing { .. },
            ..
        } => Stage::Volume,
        Feasibility::Conflict(conflict) => match conflict.kind {
            ConflictKind::Example(
                _,
                Reason::Volume(VolumeProblem::NoneToBind { .. } | VolumeProblem::NoCapacity { .. }),
            ) => Stage::Volume,
            _ => Stage::Scheduler,
        },
        _ => Stage::Scheduler,
    })
}
