//! What the twin needs to place pods one after another, without preparing the rules again for each.

use std::sync::Arc;

use super::rule::Site;
use super::{Plugin, Prepared, Sweep, checks};
use crate::cluster::api::{PersistentVolume, PersistentVolumeClaim, ResourceClaim};
use crate::cluster::{Cluster, NodeId, NodeSet, Object, Pod};

/// About how many times quicker a rule is for each node when it tests them all at once.
const SWEEP_GAIN: usize = 8;

const FIXED_BY_NODE: [Plugin; 4] =
    [Plugin::NodeUnschedulable, Plugin::TaintToleration, Plugin::NodeAffinity, Plugin::VolumeBinding];

impl Prepared {
    /// Binds a pod with the same template as this one to a node, in the cluster that the rules see.
    pub fn place(&mut self, replica: &Pod, node: NodeId) -> Arc<Pod> {
        let replica = Arc::new(replica.placed_on(self.cluster.nodes()[node].name().clone()));
        self.cluster.put(Object::Pod(replica.clone()));
        let site = Site::plain(&self.cluster, node);
        self.rules.iter_mut().for_each(|bound| bound.rule.count_in(&site, &replica));
        replica
    }

    /// The nodes that its labels, tolerations and volumes may let it use. No eviction opens another.
    pub fn reachable(&self) -> NodeSet {
        let mut left = self.cluster.nodes().all().clone();
        for bound in self.active_rules().filter(|bound| FIXED_BY_NODE.contains(&bound.plugin)) {
            left.difference_with(&self.sweep_of(bound).failed);
        }
        left
    }

    /// The nodes that fit, and whether some other is not known to fail. Each rule sees only what the earlier ones have left.
    pub fn sift(&self) -> (NodeSet, bool) {
        let nodes = self.cluster.nodes();
        let has_volumes = self.pod().claim_names().next().is_some();
        // Its volumes often leave few nodes, and their attach limits are costly to test on all.
        let (mut left, mut unknown) =
            (if has_volumes { self.reachable() } else { nodes.all().clone() }, nodes.none());
        for bound in self.active_rules() {
            let count = left.count_ones(..);
            let sweep = if count * SWEEP_GAIN > nodes.id_limit() {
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
