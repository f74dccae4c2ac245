//! VolumeBinding and DynamicResources as scores.

use super::{MAX_SCORE, share_of_largest};
use crate::cluster::{Behaviour, NodeId, Quantity};
use crate::fit::checks;
use crate::fit::rule::Context;

/// The more storage a node would have left, the better.
pub fn storage(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let taken = context
        .cluster
        .release()
        .has(Behaviour::StorageScore)
        .then(|| checks::storage_taken(context, nodes))??;
    let of_class = |(asked, room): &(Quantity, Quantity)| match room.units() {
        room if room <= 0 || asked.units() > room => 0,
        room => MAX_SCORE - (i128::from(asked.units()) * 100 / i128::from(room)) as i64,
    };
    let mean = |classes: &Vec<_>| {
        (classes.iter().map(of_class).sum::<i64>() as f64 / classes.len().max(1) as f64).round() as i64
    };
    Some(taken.iter().map(mean).collect())
}

/// The earlier the alternatives that a node can meet, the better.
pub fn devices(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let scores = context.cluster.release().has(Behaviour::DeviceAlternativesScore);
    scores.then(|| checks::preferences(context, nodes))?.map(share_of_largest)
}
