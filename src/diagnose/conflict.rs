//! The fewest constraints that together leave no node.

use itertools::Itertools;

use super::ConflictKind;
use crate::cluster::{NodeId, NodeSet};
use crate::fit::Fit;
use crate::merge::Constraint;

/// Past this many subsets the search settles for a conflict from which nothing can be dropped.
const MOST_SUBSETS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Their places in the merge, ascending.
    pub constraints: Vec<usize>,
    /// The one of them that rules out the nodes that the pod was meant for.
    pub blocker: usize,
    /// What marks out those nodes: the others of the conflict, and the pod's choice of nodes.
    pub scope: Vec<usize>,
    /// The nodes that pass all of `scope`. Never empty.
    pub pool: NodeSet,
    pub kind: ConflictKind,
    /// What would still leave no node in the pool, were the blocker gone.
    pub behind: Option<usize>,
    /// The nodes that would fit but for a cordon, or for being not ready.
    pub out_of_service: Vec<NodeId>,
    /// See [`Fit::preemptible_nodes`].
    pub preemptible: usize,
}

/// The nodes that pass all the given constraints.
fn passing(fit: &Fit, constraints: impl IntoIterator<Item = usize>) -> NodeSet {
    let mut nodes = fit.cluster().nodes().all().clone();
    constraints.into_iter().for_each(|place| nodes.difference_with(&fit.sweep(place).failed));
    nodes
}

fn smallest(fit: &Fit, suspects: &[usize]) -> Vec<usize> {
    let subsets = suspects.iter().copied().powerset().take(MOST_SUBSETS);
    subsets.into_iter().find(|subset| passing(fit, subset.iter().copied()).is_clear()).unwrap_or_else(|| {
        let mut needed = suspects.to_vec();
        for &place in suspects.iter().rev() {
            if passing(fit, needed.iter().copied().filter(|other| *other != place)).is_clear() {
                needed.retain(|other| *other != place);
            }
        }
        needed
    })
}

impl Conflict {
    /// For a pod that every node fails. `None` without nodes.
    pub(super) fn of(fit: &Fit) -> Option<Self> {
        let all = &fit.merged().constraints;
        let suspects = (0..all.len())
            .filter(|place| all[*place].on && !fit.sweep(*place).failed.is_clear())
            .collect_vec();
        let constraints = smallest(fit, &suspects);
        let (&blocker, others) = constraints.split_last()?;
        let mut scope = others.to_vec();
        for &place in suspects.iter().filter(|place| **place < blocker && !others.contains(place)) {
            let constraint = &all[place].constraint;
            let marks_out = constraint.selects_nodes()
                || matches!(constraint, Constraint::Tolerations | Constraint::Uncordoned);
            let narrowed = passing(fit, scope.iter().copied().chain([place]));
            if marks_out
                && !all[blocker].constraint.selects_nodes()
                && !narrowed.is_clear()
                && narrowed != passing(fit, scope.iter().copied())
            {
                scope.push(place);
            }
        }
        scope.sort_unstable();
        let pool = passing(fit, scope.iter().copied());
        let behind = suspects
            .iter()
            .copied()
            .find(|place| *place != blocker && pool.is_subset(&fit.sweep(*place).failed));
        let kind = ConflictKind::of(fit, blocker, &pool)?;
        let out_of_service = out_of_service(fit, &suspects);
        Some(Self {
            constraints,
            blocker,
            scope,
            pool,
            kind,
            behind,
            out_of_service,
            preemptible: fit.preemptible_nodes(),
        })
    }
}

fn out_of_service(fit: &Fit, suspects: &[usize]) -> Vec<NodeId> {
    let is_mark = |place: usize| {
        matches!(fit.merged().constraints[place].constraint, Constraint::Tolerations | Constraint::Uncordoned)
    };

    let mut otherwise_fitting = passing(fit, suspects.iter().copied().filter(|place| !is_mark(*place)));
    otherwise_fitting.difference_with(&fit.overall().unknown);
    let hosts = fit.cluster().nodes().sorted(&otherwise_fitting).into_iter().filter(|host| {
        let mut untolerated = fit.pod().spec().untolerated(&host.node);
        let is_down = host.node.spec.unschedulable || host.node.not_ready().is_some();
        is_down && untolerated.all(|taint| taint.key.starts_with("node.kubernetes.io/"))
    });
    hosts.map(|host| host.id).collect()
}
