//! Cluster Autoscaler, which grows and shrinks the cloud's node groups: on EKS, GKE, AKS and Cluster API.

mod autoscaler;
mod eviction;
mod flags;
mod groups;
mod naming;
mod recording;
mod scale_down;
mod scale_up;
mod status;
mod suggestions;
mod supply;
mod template;
#[cfg(test)]
mod tests;
mod totals;
mod trial;

use super::System;

pub const SYSTEM: System = System {
    kinds: status::KINDS,
    annotations: &[status::PREFIX, naming::MACHINE_SET, naming::MACHINE_NAMESPACE],
    events: &[
        "TriggeredScaleUp",
        "NotTriggerScaleUp",
        "FailedScaleUp",
        "FailedToScaleUpGroup",
        "ScaleUpFailed",
        "ScaleUpTimedOut",
    ],
    settings: flags::NAMES,
    autoscaler: Some(&autoscaler::ClusterAutoscaler),
    recording: Some(&recording::Vocabulary),
    ..System::NOTHING
};
