//! Kueue, which keeps a job suspended, or a pod gated, until a queue has quota for it.
//!
//! `work` is what asks for quota, `register` all of it in a cluster, and `tree` the quota of one cohort.
//! `verdict` puts `faults`, `flavors`, `preemption` and `topology` together for one piece of work.

mod api;
mod applicant;
mod books;
mod cycle;
mod faults;
mod finding;
mod fixes;
mod flavors;
mod keys;
mod limits;
mod pod_set;
mod pods;
mod preemption;
mod queue_controller;
mod recording;
mod register;
#[cfg(test)]
mod tests;
mod topology;
mod tree;
mod verdict;
mod views;
mod words;
mod work;

use super::System;

pub const SYSTEM: System = System {
    kinds: api::KINDS,
    annotations: keys::ANNOTATIONS,
    merge: Some(&pods::Pods),
    queueing: Some(&queue_controller::Queues),
    answer: Some(&finding::Answers),
    recording: Some(&recording::Vocabulary),
    tui: Some(&views::Views),
    ..System::NOTHING
};
