//! A pod's constraints as a funnel: each step with the nodes that it leaves.

use crate::cluster::{NodeId, NodeSet};
use crate::fit::Fit;
use crate::merge::Constraint;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Its place in the merge.
    pub constraint: usize,
    /// Of the nodes that the earlier steps left, those that it rules out, or would if it were on.
    pub removed: NodeSet,
    /// Of those that it leaves, the ones on which its own answer is unknown.
    pub unknown: NodeSet,
    /// How many nodes are left after it, unknown ones too.
    pub left: usize,
    /// It stops the pod before any node is looked at. Later steps show what would follow.
    pub stops_pod: bool,
}

pub(super) fn of(fit: &Fit) -> Vec<Step> {
    let rejections = fit.rejections();
    let mut left = fit.cluster().nodes().all().clone();
    let mut steps = Vec::new();
    for (place, sourced) in fit.merged().constraints.iter().enumerate() {
        let sweep = fit.sweep(place);
        let is_idle = sweep.failed.is_clear() && sweep.unknown.is_clear();
        if !sourced.constraint.is_hard() || (sourced.constraint.is_implicit() && is_idle && sourced.on) {
            continue;
        }
        let (removed, unknown) = (&left & &sweep.failed, &left & &sweep.unknown);
        let stops_pod = rejections.iter().any(|(own, _)| *own == place);
        if sourced.on && !stops_pod {
            left.difference_with(&removed);
        }
        let left = if stops_pod { 0 } else { left.count_ones(..) };
        steps.push(Step { constraint: place, removed, unknown, left, stops_pod });
    }
    steps
}

/// By how few constraints each fails, and then by how little it lacks.
pub(super) fn nearest_first(fit: &Fit, constraint: usize, nodes: &NodeSet) -> Vec<NodeId> {
    let all = fit.cluster().nodes();
    let free = |node: NodeId| match &fit.merged().constraints[constraint].constraint {
        Constraint::Request { resource, .. } => all[node].free(resource),
        _ => 0,
    };
    let mut sorted: Vec<_> = nodes.ones().collect();
    sorted.sort_by_cached_key(|&node| (fit.failed_on(node).count(), -free(node), all[node].name()));
    sorted
}
