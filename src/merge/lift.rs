//! A placed pod as a pod to be placed.

use std::sync::Arc;

use crate::cluster::api::{PersistentVolumeClaim, VolumeAttachment};
use crate::cluster::{Cluster, Key, Kind, Pod};

/// Takes a pod off its node, to ask where it could go if it had to be placed again.
/// Returns the pod without a node.
pub fn lift(cluster: &mut Cluster, pod: &Arc<Pod>) -> Arc<Pod> {
    let Some(node) = &pod.node else { return pod.clone() };
    cluster.remove(Kind::Pod, &pod.key());
    let claims = pod.claim_names().map(|name| Key::new(pod.namespace().clone(), name));
    let volumes: Vec<_> = claims
        .filter_map(|key| Some(cluster.get::<PersistentVolumeClaim>(&key)?.spec.volume_name.clone()))
        .collect();
    if !volumes.is_empty() {
        let is_own = |attachment: &&Arc<VolumeAttachment>| {
            attachment.spec.node_name == *node
                && volumes.contains(&attachment.spec.source.persistent_volume_name)
        };
        let attachments: Vec<_> =
            cluster.all::<VolumeAttachment>().filter(is_own).map(|attachment| attachment.key()).collect();
        attachments.iter().for_each(|key| cluster.remove(Kind::VolumeAttachment, key));
    }
    let mut lifted = Pod::clone(pod);
    lifted.node = None;
    Arc::new(lifted)
}
