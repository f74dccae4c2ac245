//! What keeps a claim from a volume, or a volume from a node.

use std::sync::Arc;

use super::latest_event;
use crate::cluster::api::{CsiDriver, Event, PersistentVolume, PersistentVolumeClaim};
use crate::cluster::{Cluster, Key, Kind, Pod, Str};

/// The provisioner's last error on a claim.
pub fn provisioning_error<'a>(cluster: &'a Cluster, claim: &PersistentVolumeClaim) -> Option<&'a Str> {
    // The volume controller reports a class that does not exist in the same way.
    let is_failure =
        |event: &Event| event.reason == "ProvisioningFailed" && !event.message.starts_with("storageclass.");
    let event =
        latest_event(cluster, Kind::PersistentVolumeClaim, &claim.key(), &claim.metadata.uid, is_failure)?;
    Some(&event.message)
}

/// One of `others` that keeps a volume of the pod attached to another node, with the claim.
pub fn volume_holder<'a>(
    cluster: &Cluster,
    pod: &Pod,
    others: impl Iterator<Item = &'a Arc<Pod>> + Clone,
) -> Option<(Str, &'a Arc<Pod>)> {
    pod.claim_names().filter(|name| attaches_to_one_node(cluster, pod.namespace(), name)).find_map(|name| {
        let is_elsewhere = |other: &&Arc<Pod>| other.node.is_some() && other.node != pod.node;
        let holder = others
            .clone()
            .filter(is_elsewhere)
            .find(|other| other.claim_names().any(|theirs| theirs == name))?;
        Some((name, holder))
    })
}

/// Only attaching enforces ReadWriteOnce, so a share or a host path serves many nodes despite it.
pub fn attaches_to_one_node(cluster: &Cluster, namespace: &Str, claim: &Str) -> bool {
    let claim = cluster.get::<PersistentVolumeClaim>(&Key::new(namespace.clone(), claim.clone()));
    let Some(volume) =
        claim.and_then(|claim| cluster.get::<PersistentVolume>(&Key::global(claim.spec.volume_name.clone())))
    else {
        return false;
    };
    let spec = &volume.spec;
    let disks = [&spec.aws_elastic_block_store, &spec.gce_persistent_disk, &spec.azure_disk, &spec.cinder];
    let attaches = spec.csi.as_ref().map_or(disks.iter().any(|disk| disk.is_some()), |csi| {
        cluster
            .get::<CsiDriver>(&Key::global(csi.driver.clone()))
            .is_none_or(|driver| driver.spec.attach_required != Some(false))
    });
    attaches && spec.access_modes == ["ReadWriteOnce"]
}
