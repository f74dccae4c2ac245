//! A placed pod as a pod to be placed.

use std::sync::Arc;

use crate::cluster::{Cluster, Kind, Pod, attachments_of};

/// Takes a pod off its node, to ask where it could go if it had to be placed again.
/// Returns the pod without a node.
pub fn lift(cluster: &mut Cluster, pod: &Arc<Pod>) -> Arc<Pod> {
    if pod.node.is_none() {
        return pod.clone();
    }
    attachments_of(cluster, pod).iter().for_each(|key| cluster.remove(Kind::VolumeAttachment, key));
    cluster.remove(Kind::Pod, &pod.key());
    let mut lifted = Pod::clone(pod);
    lifted.node = None;
    Arc::new(lifted)
}
