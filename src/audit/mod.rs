//! Violations, and the label plan with its effect on pods.

mod drift;
mod impact;
mod plan;
#[cfg(test)]
mod tests;
mod violations;

pub use drift::{Drift, DriftCause};
pub use impact::{Impact, PodImpact, Shift};
pub use plan::{Caution, Edit, Goal, NoPlan, Plan, Relabel};
pub use violations::{Audit, NodeAudit, Orphan, Violation};
