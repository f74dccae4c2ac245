//! Evaluates telemetry rules and host constraint trees, and nothing else.

pub mod constraint;
pub mod telemetry;

pub use telemetry::wanted_metrics;
