//! What a system may add to each layer.

use crate::cluster::Kind;
use crate::{answer, audit, cli, fit, runtime, source, tui};

pub struct System {
    pub kinds: &'static [Kind],
    /// Prefixes of the annotations that it reads. Any other is dropped on arrival.
    pub annotations: &'static [&'static str],
    /// The reasons of the events that it reads.
    pub events: &'static [&'static str],
    /// Parts of the names under which it writes `FailedScheduling`. The scheduler's own are dropped.
    pub reporters: &'static [&'static str],
    /// The flags and env variables that it reads off its own pod. Any other is dropped on arrival.
    pub settings: &'static [&'static str],
    pub autoscaler: Option<&'static dyn answer::Autoscaler>,
    pub merge: Option<&'static dyn crate::merge::Extension>,
    pub queueing: Option<&'static dyn crate::simulate::Queueing>,
    pub fit: Option<&'static dyn fit::Extension>,
    pub audit: Option<&'static dyn audit::Extension>,
    pub answer: Option<&'static dyn answer::Extension>,
    pub recording: Option<&'static dyn source::recording::Extension>,
    pub metrics: Option<&'static dyn runtime::MetricReader>,
    pub tui: Option<&'static dyn tui::Extension>,
    pub cli: Option<&'static dyn cli::Extension>,
}

impl System {
    /// A row names only what its system adds, and takes the rest from here.
    pub const NOTHING: Self = Self {
        kinds: &[],
        annotations: &[],
        events: &[],
        reporters: &[],
        settings: &[],
        autoscaler: None,
        merge: None,
        queueing: None,
        fit: None,
        audit: None,
        answer: None,
        recording: None,
        metrics: None,
        tui: None,
        cli: None,
    };
}
