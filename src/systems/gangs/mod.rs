//! Gangs: pods that start together or not at all, under Volcano, coscheduling or Kubernetes' own pod groups.

mod api;
mod assessment;
mod finding;
mod fixes;
mod group;
mod hooks;
mod membership;
mod obstacle;
#[cfg(test)]
mod tests;
mod volcano_job;
mod volcano_queue;
mod words;

use super::System;

pub const SYSTEM: System = System {
    kinds: api::KINDS,
    annotations: &[membership::VOLCANO_GROUP, membership::VOLCANO_TASK],
    merge: Some(&hooks::Hooks),
    queueing: Some(&hooks::Hooks),
    fit: Some(&hooks::Hooks),
    answer: Some(&finding::Answers),
    recording: Some(&hooks::Hooks),
    ..System::NOTHING
};
