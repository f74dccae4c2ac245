//! Keeps a number of pods.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Slot, Step};
use crate::cluster::Str;
use crate::simulate::twin::tracked::Replica;

/// Gives up pods without a node first, then those that are not ready, then those that share a node
/// with most others, then the newest.
pub(super) fn plan(mut active: Vec<&Replica>, size: usize, revision: &Str) -> Vec<Step> {
    let Some(surplus) = active.len().checked_sub(size).filter(|surplus| *surplus > 0) else {
        return vec![Step::Create(revision.clone(), Slot::Any); size - active.len()];
    };
    let on_node = active.iter().counts_by(|replica| replica.pod.node.clone());
    active.sort_by_cached_key(|replica| {
        (
            replica.state,
            Reverse((on_node.get(&replica.pod.node).copied(), replica.is_new, replica.pod.created)),
        )
    });
    active.iter().take(surplus).map(|replica| Step::Delete(replica.pod.name.clone())).collect()
}
