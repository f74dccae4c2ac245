//! Every rule on every node, kept as sets of nodes. The specifics are worked out on request.

use std::ops::Deref;

use super::{Prepared, Settings, Sweep};
use crate::cluster::{Cluster, NodeId, NodeSet};
use crate::merge::Question;

pub struct Fit {
    prepared: Prepared,
    by_constraint: Vec<Sweep>,
    overall: Sweep,
    fitting: NodeSet,
}

impl Deref for Fit {
    type Target = Prepared;

    fn deref(&self) -> &Prepared {
        &self.prepared
    }
}

impl From<Prepared> for Fit {
    fn from(prepared: Prepared) -> Self {
        let cluster = &prepared.cluster;
        let mut by_constraint = vec![Sweep::empty(cluster); prepared.merged.constraints.len()];
        for bound in &prepared.rules {
            by_constraint[bound.constraint].add(&prepared.sweep_of(bound));
        }
        let mut overall = Sweep::empty(cluster);
        for (sweep, _) in
            by_constraint.iter().zip(&prepared.merged.constraints).filter(|(_, sourced)| sourced.on)
        {
            overall.add(sweep);
        }
        let mut fitting = cluster.nodes().all().clone();
        fitting.difference_with(&overall.failed);
        fitting.difference_with(&overall.unknown);
        Self { prepared, by_constraint, overall, fitting }
    }
}

impl Fit {
    pub fn new(cluster: &Cluster, settings: &Settings, question: &Question) -> Self {
        Prepared::new(cluster, settings, question).into()
    }

    pub fn fitting(&self) -> &NodeSet {
        &self.fitting
    }

    /// All the constraints in force together.
    pub fn overall(&self) -> &Sweep {
        &self.overall
    }

    /// One constraint alone, by its place in the merge, whether or not it is switched on.
    pub fn sweep(&self, constraint: usize) -> &Sweep {
        &self.by_constraint[constraint]
    }

    /// `None` where no check fails but one is unknown.
    pub fn fits(&self, node: NodeId) -> Option<bool> {
        self.overall.passes(node)
    }

    /// Whether any node fits. `None` where none is known to, and something is unknown.
    pub fn fits_somewhere(&self) -> Option<bool> {
        let nodes_unseen = self.cluster.coverage_gap(crate::cluster::Kind::Node, None).is_some();
        let open =
            !self.overall.unknown.is_clear() || (nodes_unseen && self.pre_filter_failures().is_empty());
        if self.fitting.is_clear() { (!open).then_some(false) } else { Some(true) }
    }

    /// The places of the constraints in force that a node fails.
    pub fn failed_on(&self, node: NodeId) -> impl Iterator<Item = usize> {
        let constraints = self.merged.constraints.iter().zip(&self.by_constraint).enumerate();
        constraints
            .filter(move |(_, (sourced, sweep))| sourced.on && sweep.failed.contains(node))
            .map(|(place, _)| place)
    }
}
