//! Violations, and the label plan with its effect on pods.

mod drift;
mod effects;
mod plan;
#[cfg(test)]
mod tests;
mod violations;

pub use drift::{Drift, Fault};
pub use effects::{Effect, Effects, Shift};
pub use plan::{Caution, Change, Edit, Goal, Obstacle, Plan};
pub use violations::{Audit, NodeAudit, Orphan, Violation};
