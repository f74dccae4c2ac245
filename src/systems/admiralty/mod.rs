//! Admiralty, which runs a pod in another cluster and leaves a proxy in its place.

mod api;
mod chain;
mod command;
mod finding;
mod leg;
mod marks;
mod note;
mod original;
mod recording;
mod schedulers;
mod service;
mod survey;
#[cfg(test)]
mod tests;
mod view;
mod words;

use super::System;

pub const SYSTEM: System = System {
    kinds: api::KINDS,
    annotations: &[marks::PREFIX, marks::CILIUM_GLOBAL],
    fit: Some(&schedulers::Schedulers),
    answer: Some(&finding::Follower),
    recording: Some(&recording::Anonymizing),
    tui: Some(&view::Views),
    cli: Some(&command::Commands),
    ..System::NOTHING
};
