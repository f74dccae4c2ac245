//! A pod's constraints as a funnel: each step with the nodes that it leaves.

use itertools::Itertools;

use crate::cluster::{Kind, NodeId, NodeSet};
use crate::fit::{Fit, Sweep};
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
    /// Once earlier steps have left no node: its verdict on the nodes that were the last to go.
    pub on_the_last: Option<Sweep>,
    /// It has seen no node, or not all, so it cannot be said to pass.
    pub is_blind: bool,
}

pub(super) fn of(fit: &Fit) -> Vec<Step> {
    let pre_filter_failures = fit.pre_filter_failures();
    let mut left = fit.cluster().nodes().all().clone();
    let (mut steps, mut last) = (Vec::new(), left.clone());
    for (place, sourced) in fit.merged().constraints.iter().enumerate() {
        let sweep = fit.sweep(place);
        let is_idle = sweep.failed.is_clear() && sweep.unknown.is_clear();
        if !sourced.constraint.is_hard() || (sourced.constraint.is_implicit() && is_idle && sourced.on) {
            continue;
        }
        let (removed, unknown) = (&left & &sweep.failed, &left & &sweep.unknown);
        let stops_pod = pre_filter_failures.iter().any(|(stopping, _)| *stopping == place);
        let on_the_last =
            left.is_clear().then(|| Sweep { failed: &last & &sweep.failed, unknown: &last & &sweep.unknown });
        let is_blind = last.is_clear() || fit.cluster().coverage_gap(Kind::Node, None).is_some();
        if !left.is_clear() {
            last.clone_from(&left);
        }
        if sourced.on && !stops_pod {
            left.difference_with(&removed);
        }
        let left = if stops_pod { 0 } else { left.count_ones(..) };
        steps.push(Step { constraint: place, removed, unknown, left, stops_pod, on_the_last, is_blind });
    }
    steps
}

/// Those that the pod selects first, then by how few constraints each fails, and then by how
/// little it lacks of the `constraint` in question.
pub fn nearest_first(fit: &Fit, constraint: Option<usize>, nodes: &NodeSet) -> Vec<NodeId> {
    nodes.ones().sorted_by_cached_key(|node| distance(fit, constraint, *node)).collect()
}

/// The first of [`nearest_first`].
pub(super) fn nearest(fit: &Fit, constraint: Option<usize>, nodes: &NodeSet) -> Option<NodeId> {
    nodes.ones().min_by_key(|node| distance(fit, constraint, *node))
}

fn distance(fit: &Fit, constraint: Option<usize>, node: NodeId) -> impl Ord {
    let (all, constraints) = (fit.cluster().nodes(), &fit.merged().constraints);
    let free = match constraint.map(|place| &constraints[place].constraint) {
        Some(Constraint::Request { resource, .. }) => all.levels(resource).on(node).free(),
        _ => 0,
    };
    let selects = |place: usize| Some(place) != constraint && constraints[place].constraint.selects_nodes();
    let failed = || fit.failed_on(node);
    (failed().any(selects), failed().count(), fit.fits(node).is_none(), -free, all[node].name())
}
