//! TaintToleration and NodeAffinity as scores.

use super::{MAX_SCORE, share_of_largest};
use crate::cluster::api::TaintEffect;
use crate::cluster::{Behaviour, NodeId};
use crate::fit::rule::Context;
use crate::merge::Constraint;

pub fn taints(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let all = context.cluster.nodes();
    let disliked = |&node: &NodeId| {
        let taints = if all.marked().contains(node) { &all[node].node.spec.taints[..] } else { &[] };
        taints
            .iter()
            .filter(|taint| {
                taint.effect == TaintEffect::PreferNoSchedule && !context.pod.spec().tolerates(taint)
            })
            .count() as i64
    };
    Some(
        share_of_largest(nodes.iter().map(disliked).collect())
            .into_iter()
            .map(|share| MAX_SCORE - share)
            .collect(),
    )
}

pub fn affinity(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let mut raw =
        context.cluster.release().has(Behaviour::ScoresWithoutPreferences).then(|| vec![0; nodes.len()]);
    for constraint in context.merged.active() {
        let Constraint::PreferNodes(term) = constraint else { continue };
        let liked = context.cluster.nodes().matching_term(&term.preference);
        for (score, node) in raw.get_or_insert_with(|| vec![0; nodes.len()]).iter_mut().zip(nodes) {
            *score += if liked.contains(*node) { i64::from(term.weight) } else { 0 };
        }
    }
    raw.map(share_of_largest)
}
