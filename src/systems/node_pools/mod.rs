//! What all node autoscalers share in the front ends: the finding on a pod, the Pools tab, and the flag
//! that keeps pools from making nodes in the twin.

mod finding;
mod flag;
mod survey;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod view;
mod words;

use super::System;

pub const SYSTEM: System = System {
    answer: Some(&finding::Finder),
    tui: Some(&view::Views),
    cli: Some(&flag::Flag),
    ..System::NOTHING
};
