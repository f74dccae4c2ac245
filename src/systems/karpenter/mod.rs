//! Karpenter, which makes a node to measure for the pods that wait: on AWS, on Azure and as EKS Auto Mode.

mod api;
mod attempts;
mod autoscaler;
mod bounds;
mod budgets;
mod catalogue;
mod domains;
mod failure;
mod fleet;
mod holds;
mod keys;
mod mends;
mod overview;
mod plan;
mod pod_edits;
mod pool;
mod recording;
mod requirements;
mod scale_down;
mod scale_up;
mod steps;
mod suggestions;
mod supply;
#[cfg(test)]
mod tests;
mod trial;
mod words;

use super::System;

pub const SYSTEM: System = System {
    kinds: api::KINDS,
    annotations: &[keys::DO_NOT_DISRUPT],
    events: &[
        "Nominated",
        "InsufficientCapacityError",
        "NoCompatibleInstanceTypes",
        "DisruptionBlocked",
        "Unconsolidatable",
        "FailedDraining",
    ],
    reporters: fleet::REPORTERS,
    settings: &["PREFERENCE_POLICY", "MIN_VALUES_POLICY", "IGNORE_DRA_REQUESTS", "FEATURE_GATES"],
    autoscaler: Some(&autoscaler::Karpenter),
    recording: Some(&recording::Vocabulary),
    ..System::NOTHING
};
