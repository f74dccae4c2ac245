//! The outside systems that podfit knows: one folder and one row for each.

mod admiralty;
mod cluster_autoscaler;
mod gangs;
mod host_constraints;
mod karpenter;
mod kueue;
mod node_pools;
mod row;
mod telemetry;

use row::System;

/// Their rules, findings and violations come in this order.
pub static SYSTEMS: &[System] = &[
    admiralty::SYSTEM,
    kueue::SYSTEM,
    gangs::SYSTEM,
    telemetry::SYSTEM,
    host_constraints::SYSTEM,
    karpenter::SYSTEM,
    cluster_autoscaler::SYSTEM,
    node_pools::SYSTEM,
];
