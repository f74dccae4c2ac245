//! The `podfit` program. Its contract is its command line and its JSON; there is no Rust API
//! beyond [`run`].

mod answer;
mod audit;
#[doc(hidden)]
pub mod bench;
mod cli;
mod cluster;
mod diagnose;
mod document;
mod enforce;
mod fit;
mod merge;

mod remedy;
mod runtime;
mod simulate;
mod source;
mod systems;
mod tui;
mod words;

#[cfg(test)]
mod testing;

pub use cli::run;

/// What the outside systems add to each layer, in that layer's own terms. It is the only way from
/// a layer to `systems/`.
mod installed {
    use crate::cluster::Kind;
    use crate::systems::SYSTEMS;
    use crate::{answer, audit, cli, fit, runtime, source, tui};

    pub fn kinds() -> impl Iterator<Item = Kind> {
        SYSTEMS.iter().flat_map(|system| system.kinds).copied()
    }

    pub fn annotations() -> impl Iterator<Item = &'static str> {
        SYSTEMS.iter().flat_map(|system| system.annotations).copied()
    }

    pub fn events() -> impl Iterator<Item = &'static str> {
        SYSTEMS.iter().flat_map(|system| system.events).copied()
    }

    pub fn reporters() -> impl Iterator<Item = &'static str> {
        SYSTEMS.iter().flat_map(|system| system.reporters).copied()
    }

    pub fn settings() -> impl Iterator<Item = &'static str> {
        SYSTEMS.iter().flat_map(|system| system.settings).copied()
    }

    pub fn autoscalers() -> impl Iterator<Item = &'static dyn answer::Autoscaler> {
        SYSTEMS.iter().filter_map(|system| system.autoscaler)
    }

    pub fn merge() -> impl Iterator<Item = &'static dyn crate::merge::Extension> {
        SYSTEMS.iter().filter_map(|system| system.merge)
    }

    pub fn queueing() -> impl Iterator<Item = &'static dyn crate::simulate::Queueing> {
        SYSTEMS.iter().filter_map(|system| system.queueing)
    }

    pub fn fit() -> impl Iterator<Item = &'static dyn fit::Extension> {
        SYSTEMS.iter().filter_map(|system| system.fit)
    }

    pub fn audit() -> impl Iterator<Item = &'static dyn audit::Extension> {
        SYSTEMS.iter().filter_map(|system| system.audit)
    }

    pub fn answer() -> impl Iterator<Item = &'static dyn answer::Extension> {
        SYSTEMS.iter().filter_map(|system| system.answer)
    }

    pub fn recording() -> impl Iterator<Item = &'static dyn source::recording::Extension> {
        SYSTEMS.iter().filter_map(|system| system.recording)
    }

    pub fn metrics() -> impl Iterator<Item = &'static dyn runtime::MetricReader> {
        SYSTEMS.iter().filter_map(|system| system.metrics)
    }

    pub fn tui() -> impl Iterator<Item = &'static dyn tui::Extension> {
        SYSTEMS.iter().filter_map(|system| system.tui)
    }

    pub fn cli() -> impl Iterator<Item = &'static dyn cli::Extension> {
        SYSTEMS.iter().filter_map(|system| system.cli)
    }
}
