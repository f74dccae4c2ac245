//! What the twin needs to place pods one after another, without preparing the rules again for each.

use std::sync::Arc;

use super::rule::{Rule, Site};
use super::{Prepared, Sweep, checks};
use crate::cluster::api::{PersistentVolume, PersistentVolumeClaim, ResourceClaim};
use crate::cluster::{Cluster, NodeId, NodeSet, Object, Pod};

/// About how many times quicker a rule is for each node when it tests them all at once.
const SWEEP_GAIN: usize = 8;

impl Prepared {
    /// Binds a pod with the same template as this one to a node, in the cluster that the rules see.
    pub fn place(&mut self, replica: &Pod, node: NodeId) -> Arc<Pod> {
        let replica = Arc::new(replica.placed_on(self.cluster.nodes()[node].name().clone()));
        self.cluster.put(Object::Pod(replica.clone()));
        let site = Site::plain(&self.cluster, node);
        self.rules.iter_mut().for_each(|bound| bound.rule.count_in(&site, &replica));
        replica
    }

    /// Every node that fits is among these, which cost little to find.
    pub fn shortlist(&self) -> NodeSet {
        self.left_by(&|rule| rule.sweeps_quickly())
    }

    /// No eviction opens a node outside these.
    pub fn open_to_eviction(&self) -> NodeSet {
        self.left_by(&|rule| rule.outlasts_eviction(&self.cluster, self.pod().priority()))
    }

    fn left_by(&self, counts: &dyn Fn(&dyn Rule) -> bool) -> NodeSet {
        let mut left = self.cluster.nodes().all().clone();
        for bound in self.active_rules().filter(|bound| counts(&*bound.rule)) {
            left.difference_with(&self.sweep_of(bound).failed);
        }
        left
    }

    /// The nodes of a shortlist that fit, and whether some other is not known to fail. Each rule sees only what the
    /// earlier ones have left.
    pub fn sift(&self, mut left: NodeSet) -> (NodeSet, bool) {
        let (nodes, mut unknown) = (self.cluster.nodes(), self.cluster.nodes().none());
        for bound in self.active_rules() {
            let count = left.count_ones(..);
            let sweep = if bound.rule.sweeps_quickly() || count * SWEEP_GAIN > nodes.id_limit() {
                self.sweep_of(bound)
            } else {
                let mut sweep = Sweep::empty(&self.cluster);
                left.ones().for_each(|node| {
                    sweep.record(node, self.judge(bound, node, &[], &[], |verdict, _| verdict))
                });
                sweep
            };
            left.difference_with(&sweep.failed);
            unknown |= sweep.unknown;
        }
        let is_open = !left.is_disjoint(&unknown);
        left.difference_with(&unknown);
        (left, is_open)
    }

    /// The cluster with the pods that were placed.
    pub fn into_cluster(self) -> Cluster {
        self.cluster
    }

    /// The existing volume that an unbound claim would take on a node, other than those `taken`.
    pub fn volume_for(
        &self,
        claim: &PersistentVolumeClaim,
        node: NodeId,
        taken: &[Arc<PersistentVolume>],
    ) -> Option<Arc<PersistentVolume>> {
        checks::volumes_for(self.context(), claim, node).find(|volume| !taken.contains(volume)).cloned()
    }

    /// The pod's unallocated resource claims, each with the devices that it would get on a node that fits.
    pub fn allocate(&self, node: NodeId) -> Vec<ResourceClaim> {
        checks::allocate(self.context(), node)
    }
}
