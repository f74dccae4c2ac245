//! Telemetry policies, host constraints, violations and label plans in words.

pub mod constraint;
pub mod telemetry;
