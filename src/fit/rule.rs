//! The contract between the checks and the evaluation: prepare once, then look up per node.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Doubt, FilterStatus, Plugin, PreFilterFailure, Profile, Reason, Sweep, Verdict};
use crate::cluster::{Cluster, Gap, Host, Kind, NodeId, NodeSet, Pod};
use crate::merge::{Constraint, Merged, Sourced};

/// One node, supposing some pods added to it and some taken off it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub cluster: &'a Cluster,
    pub id: NodeId,
    pub added: &'a [Arc<Pod>],
    pub removed: &'a [Arc<Pod>],
}

impl<'a> Site<'a> {
    pub fn plain(cluster: &'a Cluster, id: NodeId) -> Self {
        Self { cluster, id, added: &[], removed: &[] }
    }

    #[inline]
    pub fn host(&self) -> &'a Host {
        &self.cluster.nodes()[self.id]
    }

    /// How a sum over the node's pods differs from the cluster's own.
    #[inline]
    pub fn change(&self, of_pod: impl Fn(&Pod) -> i64) -> i64 {
        let sum = |pods: &[Arc<Pod>]| pods.iter().fold(0, |sum: i64, pod| sum.saturating_add(of_pod(pod)));
        sum(self.added).saturating_sub(sum(self.removed))
    }

    /// Those of `pods` that stay, and then the added ones.
    pub fn with_changes<'b>(&'b self, pods: &'b [Arc<Pod>]) -> impl Iterator<Item = &'b Arc<Pod>> + Clone {
        pods.iter().filter(|pod| !self.removed.iter().any(|gone| Arc::ptr_eq(gone, pod))).chain(self.added)
    }
}

/// One constraint as one plugin tests it, with all that depends only on the pod worked out.
pub trait Rule: Send + Sync {
    fn check(&self, site: &Site) -> Verdict;

    /// The specifics, for a site where `check` did not pass. `None` leaves them to the gap in
    /// the cluster's pods.
    fn reason(&self, site: &Site) -> Option<Reason>;

    fn sweep(&self, cluster: &Cluster) -> Sweep {
        Sweep::of(cluster, |node| self.check(&Site::plain(cluster, node)))
    }

    /// Whether `sweep` costs far less than a look at each node.
    fn sweeps_quickly(&self) -> bool {
        false
    }

    /// Whether it is sure to fail wherever it fails now, with all pods below this priority evicted.
    fn outlasts_eviction(&self, _cluster: &Cluster, _priority: i32) -> bool {
        false
    }

    /// Whether it is sure to pass wherever it passes now, whichever pods are evicted.
    fn only_gains_by_eviction(&self) -> bool {
        false
    }

    fn rejection(&self) -> Option<&PreFilterFailure> {
        None
    }

    /// For a rule whose reasons are costly.
    fn nearest_miss(&self, _cluster: &Cluster, _among: &NodeSet) -> Option<NodeId> {
        None
    }

    /// Takes in a replica of the pod that has been placed since. Only a rule that counted pods in
    /// advance needs to: the others read them from the site.
    fn count_in(&mut self, _site: &Site, _replica: &Arc<Pod>) {}
}

impl Rule for PreFilterFailure {
    fn check(&self, _: &Site) -> Verdict {
        Verdict::Mismatch(FilterStatus::Rejected)
    }

    fn reason(&self, _: &Site) -> Option<Reason> {
        Some(Reason::Rejected(self.clone()))
    }

    fn outlasts_eviction(&self, _: &Cluster, _: i32) -> bool {
        true
    }

    fn rejection(&self) -> Option<&PreFilterFailure> {
        Some(self)
    }
}

impl Rule for Doubt {
    fn check(&self, _: &Site) -> Verdict {
        Verdict::Unknown
    }

    fn reason(&self, _: &Site) -> Option<Reason> {
        Some(Reason::Unknown(self.clone()))
    }
}

/// A rule that the pods on a node cannot change, so that its answer is a set of nodes.
pub struct Within<F> {
    pub nodes: NodeSet,
    pub status: FilterStatus,
    pub reason: F,
}

impl<F: Fn(&Host) -> Reason + Send + Sync> Rule for Within<F> {
    fn check(&self, site: &Site) -> Verdict {
        Verdict::passing_if(self.nodes.contains(site.id), self.status)
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        Some((self.reason)(site.host()))
    }

    fn sweep(&self, cluster: &Cluster) -> Sweep {
        let mut failed = cluster.nodes().all().clone();
        failed.difference_with(&self.nodes);
        Sweep { failed, unknown: cluster.nodes().none() }
    }

    fn sweeps_quickly(&self) -> bool {
        true
    }

    fn outlasts_eviction(&self, _: &Cluster, _: i32) -> bool {
        true
    }
}

/// A rule, with the plugin that runs it and the place of its constraint in the merge.
pub struct Bound {
    pub plugin: Plugin,
    pub constraint: usize,
    pub rule: Box<dyn Rule>,
}

/// The pods that podfit cannot see, though they may hold room on a node.
#[derive(Debug, Default)]
pub struct UnseenPods {
    everywhere: Option<Gap>,
    unreadable: HashMap<NodeId, Gap>,
}

impl UnseenPods {
    pub fn of(cluster: &Cluster) -> Self {
        let on_nodes = cluster
            .damaged(Kind::Pod)
            .filter_map(|damage| Some((cluster.nodes().find(damage.node.as_ref()?)?.id, damage.gap())));
        Self { everywhere: cluster.coverage_gap(Kind::Pod, None), unreadable: on_nodes.collect() }
    }

    #[inline]
    pub fn on(&self, node: NodeId) -> Option<&Gap> {
        self.everywhere
            .as_ref()
            .or_else(|| if self.unreadable.is_empty() { None } else { self.unreadable.get(&node) })
    }
}

/// What a plugin prepares its rules from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub cluster: &'a Cluster,
    pub merged: &'a Merged,
    pub pod: &'a Arc<Pod>,
    pub profile: &'a Profile,
    pub unseen: &'a Arc<UnseenPods>,
}

impl<'a> Context<'a> {
    /// Every constraint with its place, those that are off too: they get rules, to show what
    /// they would do, but do not shape the rules of others.
    pub fn constraints(&self) -> impl Iterator<Item = (usize, &'a Constraint)> + use<'a> {
        self.merged.constraints.iter().map(|sourced| &sourced.constraint).enumerate()
    }

    pub fn sourced(&self, place: usize) -> &'a Sourced {
        &self.merged.constraints[place]
    }
}

/// Collects one plugin's rules, in the order in which the scheduler tests them.
pub struct Rules<'a> {
    pub plugin: Plugin,
    pub all: &'a mut Vec<Bound>,
}

impl Rules<'_> {
    pub fn add(&mut self, constraint: usize, rule: impl Rule + 'static) {
        self.all.push(Bound { plugin: self.plugin, constraint, rule: Box::new(rule) });
    }
}
