//! Telemetry Aware Scheduling's policies: which nodes break their rules, and what follows.

mod labels;
mod metric;
mod selection;
mod strategy;
#[cfg(test)]
pub mod tests;
mod warnings;

pub use labels::{Conflict, LABEL_PREFIX, VIOLATING, labeling_owner};
pub use metric::{Absence, Metric, staleness};
pub use selection::{POLICY_LABEL, SCHEDULING_RESOURCE, Selection, select};
pub use strategy::{Breach, Firing, NODE_VIOLATES, Policy, Ranked, Rule, Strategy, StrategyKind};
pub use warnings::Warning;
