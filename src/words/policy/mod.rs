//! Telemetry policies, host constraints, violations and label plans in words.

pub mod constraint;
pub mod plan;
pub mod telemetry;
pub mod violation;
