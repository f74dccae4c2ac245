//! A rule's answer for one node, and for all of them.

use super::FilterStatus;
use crate::cluster::{Cluster, Gap, NodeId, NodeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Match,
    Mismatch(FilterStatus),
    NotApplicable,
    Unknown,
}

impl Verdict {
    pub fn passing_if(passes: bool, status: FilterStatus) -> Self {
        if passes { Self::Match } else { Self::Mismatch(status) }
    }

    pub fn passes(self) -> bool {
        matches!(self, Self::Match | Self::NotApplicable)
    }

    /// What was not seen could turn a pass into a failure, but not the reverse.
    pub(super) fn unless_unseen(self, gap: Option<&Gap>) -> Self {
        if gap.is_some() && self.passes() { Self::Unknown } else { self }
    }
}

/// The nodes that something rules out, and the others on which its answer is unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    pub failed: NodeSet,
    pub unknown: NodeSet,
}

impl Sweep {
    pub(super) fn empty(cluster: &Cluster) -> Self {
        Self { failed: cluster.nodes().none(), unknown: cluster.nodes().none() }
    }

    pub(super) fn of(cluster: &Cluster, verdict: impl Fn(NodeId) -> Verdict) -> Self {
        let mut sweep = Self::empty(cluster);
        cluster.nodes().all().ones().for_each(|node| sweep.record(node, verdict(node)));
        sweep
    }

    #[inline]
    pub(super) fn record(&mut self, id: NodeId, verdict: Verdict) {
        match verdict {
            Verdict::Mismatch(_) => self.failed.insert(id),
            Verdict::Unknown => self.unknown.insert(id),
            Verdict::Match | Verdict::NotApplicable => {}
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.failed |= &other.failed;
        self.unknown |= &other.unknown;
        self.unknown.difference_with(&self.failed);
    }

    /// `None` where it is unknown.
    pub fn passes(&self, node: NodeId) -> Option<bool> {
        (!self.unknown.contains(node)).then(|| !self.failed.contains(node))
    }
}
