//! A cluster over time, and the file that holds it. `docs/recordings.md` describes the format.

mod anonymizer;
mod changes;
mod destination;
mod extension;
mod line;
mod moment;
mod reader;
mod secrets;
#[cfg(test)]
mod tests;
mod writer;

pub use changes::{apply_changes, attached_changes, baseline};
pub use destination::Destination;
pub(super) use reader::{is_recording, overlay, read};
pub use writer::{Error, Privacy, Writer};

pub use extension::Extension;
use jiff::Timestamp;
pub use moment::Moment;
pub use secrets::{redacted, slimmed};

use crate::cluster::{Cluster, Delta};

/// What changed at one instant. The first frame of a recording holds the whole cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub at: Timestamp,
    pub deltas: Vec<Delta>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recording {
    /// Oldest first.
    pub frames: Vec<Frame>,
}

/// What a dump or a recording opens as.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub cluster: Cluster,
    pub warnings: Vec<String>,
    /// The whole of it, where the source spans time.
    pub recording: Option<Recording>,
}

#[derive(Debug, thiserror::Error)]
#[error("it runs from {start:.0} to {end:.0}; give --at a time within that")]
pub struct OutOfRange {
    start: Timestamp,
    end: Timestamp,
}

impl Recording {
    pub fn add_from_the_start(&mut self, deltas: impl Iterator<Item = Delta>) {
        if let Some(first) = self.frames.first_mut() {
            first.deltas.extend(deltas);
        }
    }

    /// The cluster at a moment, or at the end.
    pub fn cluster_at(&self, moment: Option<&Moment>) -> Result<Cluster, OutOfRange> {
        let (Some(first), Some(last)) = (self.frames.first(), self.frames.last()) else {
            return Ok(Cluster::default());
        };
        let (start, end) = (first.at, last.at);
        let time =
            moment.map_or(Some(end), |moment| moment.within(start, end)).ok_or(OutOfRange { start, end })?;
        let frames = self.frames.iter().take_while(|frame| frame.at <= time);
        Ok(frames.flat_map(|frame| frame.deltas.iter().cloned()).chain([Delta::AsOf(time)]).collect())
    }
}
