//! Placing replicas one after another, without preparing the rules again for each.

use std::sync::Arc;

use super::rule::Site;
use super::{Prepared, checks};
use crate::cluster::api::{PersistentVolume, PersistentVolumeClaim};
use crate::cluster::{NodeId, Pod};

impl Prepared {
    /// Binds a pod with the same template as this one to a node, in the cluster that the rules see.
    pub fn place(&mut self, replica: &Pod, node: NodeId) {
        let replica = Arc::new(replica.placed_on(self.cluster.nodes()[node].name().clone()));
        self.cluster.put(crate::cluster::Object::Pod(replica.clone()));
        let site = Site::plain(&self.cluster, node);
        self.rules.iter_mut().for_each(|bound| bound.rule.count_in(&site, &replica));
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
}
