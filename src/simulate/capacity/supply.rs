//! The volumes and devices that placed pods use up.

use std::sync::Arc;

use crate::cluster::api::{
    BIND_COMPLETED_ANNOTATION, CsiDriver, ObjectReference, PersistentVolume, PersistentVolumeClaim,
    ResourceClaim, StorageClass,
};
use crate::cluster::{Cluster, Key, NodeId, Object, Pod, Str};
use crate::fit::Prepared;

/// What a placed pod has taken, in a way that only the cluster's own controllers can tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spent {
    /// Devices of this class.
    Devices(Str),
    /// Reported capacity of this storage class.
    Storage(Str),
    /// This claim, whose volume is made somewhere near the first pod.
    Claim(Key),
}

#[derive(Default)]
pub(super) struct Supply(foldhash::HashSet<(u8, Key)>);

impl Spent {
    fn id(&self) -> (u8, Key) {
        match self {
            Self::Devices(class) => (0, Key::global(class.clone())),
            Self::Storage(class) => (1, Key::global(class.clone())),
            Self::Claim(claim) => (2, claim.clone()),
        }
    }
}

impl Supply {
    pub fn lacks(&self, cluster: &Cluster, pod: &Pod) -> Option<Spent> {
        if self.0.is_empty() {
            return None;
        }
        let volumes = unbound(cluster, pod).flat_map(|claim| provisioning(cluster, claim));
        volumes.chain(devices(cluster, pod)).find(|spent| self.0.contains(&spent.id()))
    }

    /// Returns the claims and volumes that placing the pod binds.
    pub fn take(&mut self, prepared: &Prepared, pod: &Pod, node: NodeId) -> Vec<Object> {
        let (cluster, mut bound) = (prepared.cluster(), Vec::new());
        let mut taken: Vec<Arc<PersistentVolume>> = Vec::new();
        self.0.extend(devices(cluster, pod).map(|spent| spent.id()));
        for claim in unbound(cluster, pod) {
            match prepared.volume_for(claim, node, &taken) {
                Some(volume) => {
                    bound.extend(bind(claim, &volume));
                    taken.push(volume);
                }
                None => self.0.extend(provisioning(cluster, claim).map(|spent| spent.id())),
            }
        }
        bound
    }
}

fn unbound<'a>(cluster: &'a Cluster, pod: &'a Pod) -> impl Iterator<Item = &'a Arc<PersistentVolumeClaim>> {
    let keys = pod.claim_names().map(|name| Key::new(pod.namespace().clone(), name));
    keys.filter_map(|key| cluster.get::<PersistentVolumeClaim>(&key)).filter(|claim| !claim.is_bound())
}

fn provisioning(cluster: &Cluster, claim: &PersistentVolumeClaim) -> impl Iterator<Item = Spent> + use<> {
    let class = cluster.get::<StorageClass>(&Key::global(claim.class_name())).filter(|class| {
        let driver = cluster.get::<CsiDriver>(&Key::global(class.provisioner.clone()));
        driver.is_some_and(|driver| driver.spec.storage_capacity)
    });
    class
        .map(|class| Spent::Storage(class.metadata.name.clone()))
        .into_iter()
        .chain([Spent::Claim(claim.key())])
}

fn devices<'a>(cluster: &'a Cluster, pod: &'a Pod) -> impl Iterator<Item = Spent> {
    let sources = pod.spec().resource_claims.iter().chain(&pod.status().resource_claim_statuses);
    let keys = sources.map(|source| Key::new(pod.namespace().clone(), source.resource_claim_name.clone()));
    let claims = keys.filter_map(|key| cluster.get::<ResourceClaim>(&key));
    let requests = claims
        .filter(|claim| claim.status.allocation.is_none())
        .flat_map(|claim| &claim.spec.devices.requests);
    let asks = requests.flat_map(|request| request.exactly.iter().chain(&request.first_available));
    asks.map(|ask| Spent::Devices(ask.device_class_name.clone()))
}

fn bind(claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> [Object; 2] {
    let (mut claim, mut volume) = (claim.clone(), volume.clone());
    let Key { namespace, name } = claim.key();
    claim.spec.volume_name = volume.metadata.name.clone();
    claim.metadata.annotations.insert(BIND_COMPLETED_ANNOTATION, "yes");
    volume.spec.claim_ref = Some(ObjectReference { namespace, name, ..ObjectReference::default() });
    volume.status.phase = "Bound".into();
    [claim.into(), volume.into()]
}
