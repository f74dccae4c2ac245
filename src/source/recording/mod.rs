//! A cluster over time, and the file that holds it.

mod moment;

use jiff::Timestamp;
pub use moment::Moment;

use crate::cluster::Event;

/// What changed at one instant. The first frame of a recording holds the whole cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub at: Timestamp,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recording {
    /// Oldest first.
    pub frames: Vec<Frame>,
}
