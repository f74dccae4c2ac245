//! The outside systems that podfit knows: one folder and one row for each.

mod admiralty;
mod host_constraints;
mod row;
mod telemetry;

use row::System;

/// Their rules, findings and violations come in this order.
pub static SYSTEMS: &[System] = &[admiralty::SYSTEM, telemetry::SYSTEM, host_constraints::SYSTEM];
