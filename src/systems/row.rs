//! What a system may add to each layer.

use crate::cluster::Kind;
use crate::{answer, cli, source, tui};

pub struct System {
    pub kinds: &'static [Kind],
    /// Prefixes of the annotations that it reads. Any other is dropped on arrival.
    pub annotations: &'static [&'static str],
    pub answer: Option<&'static dyn answer::Extension>,
    pub recording: Option<&'static dyn source::recording::Extension>,
    pub tui: Option<&'static dyn tui::Extension>,
    pub cli: Option<&'static dyn cli::Extension>,
}
