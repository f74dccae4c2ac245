//! Intel's Telemetry Aware Scheduling: policies that keep pods off nodes, rank nodes and label them
//! by their metrics.

mod api;
mod audit;
mod check;
mod commands;
mod feed;
mod finding;
mod plan;
mod plan_words;
mod policy;
mod proposal;
#[cfg(test)]
mod tests;
mod views;
mod wording;

use super::System;

pub const SYSTEM: System = System {
    kinds: api::KINDS,
    fit: Some(&check::Check),
    audit: Some(&audit::Auditor),
    answer: Some(&finding::Finder),
    recording: Some(&feed::Feed),
    metrics: Some(&feed::Feed),
    tui: Some(&views::Views),
    cli: Some(&commands::Commands),
    ..System::NOTHING
};
