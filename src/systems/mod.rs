//! The outside systems that podfit knows: one folder and one row for each.

mod admiralty;
mod row;

use row::System;

/// Their rules, findings and violations come in this order.
pub static SYSTEMS: &[System] = &[admiralty::SYSTEM];
