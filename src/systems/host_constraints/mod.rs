//! Peloton's host constraints, which podfit checks although no Kubernetes scheduler enforces them.

mod audit;
mod check;
mod finding;
mod input;
mod tree;
mod words;

use super::System;

pub const SYSTEM: System = System {
    annotations: &[tree::CONSTRAINT_ANNOTATION],
    fit: Some(&check::Check),
    audit: Some(&audit::Auditor),
    answer: Some(&finding::Finder),
    recording: Some(&input::Input),
    cli: Some(&input::Input),
    ..System::NOTHING
};
