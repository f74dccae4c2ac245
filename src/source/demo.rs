//! The built-in incident.

use super::files::{Error, Snapshot};
use super::recording::Moment;
use crate::cluster::Cluster;

pub fn open(_at: Option<&Moment>) -> Result<Snapshot, Error> {
    Ok(Snapshot::default())
}

/// The cluster behind one of the demo's Admiralty targets.
pub fn target(_name: &str) -> Option<Cluster> {
    None
}
