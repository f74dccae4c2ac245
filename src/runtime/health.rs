//! How far a picture can be trusted.

use itertools::Itertools;
use jiff::Timestamp;

use crate::cluster::{Cluster, Coverage, Kind};
use crate::words;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Health {
    pub state: State,
    /// Only a credential plugin that may ask questions can bring the feed back.
    pub needs_login: bool,
    /// The permissions that the user lacks, such as `list nodes`, the gravest first.
    pub missing: Vec<String>,
    /// Why something has not been listed yet.
    pub held_up: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// The picture is not whole, and nothing may be concluded from it.
    Loading {
        kinds_done: usize,
        kinds: usize,
        objects: usize,
    },
    Live,
    Stale {
        since: Timestamp,
        why: String,
    },
    /// From files, which do not change.
    #[default]
    Fixed,
}

pub(super) fn missing_rights(cluster: &Cluster) -> Vec<String> {
    let missing =
        Kind::all().filter(|kind| kind.row().sole_object.is_none()).filter_map(|kind| {
            match cluster.coverage(kind) {
                Coverage::Forbidden => Some(format!("list {}", kind.plural())),
                Coverage::Namespaces(own) => {
                    Some(format!("list {} outside {}", kind.plural(), words::list(own, 3)))
                }
                _ => None,
            }
        });
    missing.collect_vec()
}
