//! Violations, and what a change of node labels would do to pods.

mod drift;
mod extension;
mod impact;
mod relabel;
#[cfg(test)]
pub mod tests;
mod violations;

pub use drift::{Drift, DriftCause, running};
pub use extension::{Description, Extension, PodFilter, SystemAudit, SystemViolation, Urgency};
#[cfg(test)]
pub use impact::relabelled;
pub use impact::{Impact, PodImpact, Shift};
pub use relabel::{Edit, Relabel};
pub use violations::{Audit, NodeAudit, Violation};
