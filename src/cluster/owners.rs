//! The workloads above a pod.

use std::sync::Arc;

use crate::cluster::api::{OwnerReference, ReplicaSet};
use crate::cluster::{Cluster, Key, Kind, Pod};

/// Its own controller first. They need not be in the picture: a ReplicaSet that is named after its
/// pods' template hash has a Deployment.
pub fn owners(cluster: &Cluster, pod: &Pod) -> Vec<(Kind, Key)> {
    let in_namespace = |name: &str| Key::new(pod.namespace().clone(), name);
    let workload = |owner: &OwnerReference| {
        let kind = Kind::find(&owner.api_version, &owner.kind).filter(|kind| kind.makes_pods())?;
        Some((kind, in_namespace(&owner.name)))
    };
    let Some((kind, key)) = pod.controller().and_then(workload) else { return Vec::new() };
    let above = match cluster.object(kind, &key).and_then(|object| object.workload()) {
        Some(found) => found.metadata.controller().and_then(workload),
        None => pod.labels().get("pod-template-hash").filter(|_| kind == Kind::ReplicaSet).and_then(|hash| {
            Some((Kind::Deployment, in_namespace(key.name.strip_suffix(hash.as_str())?.strip_suffix('-')?)))
        }),
    };
    [(kind, key)].into_iter().chain(above).collect()
}

/// The workload that an operator would name for a pod. One without a controller stands for itself.
pub fn owner_of(cluster: &Cluster, pod: &Pod) -> (Kind, Key) {
    owners(cluster, pod).pop().unwrap_or_else(|| (Kind::Pod, pod.key()))
}

/// Whether both are of one Deployment, and `pod` is known to be of the earlier revision.
pub fn is_superseded(cluster: &Cluster, pod: &Pod, by: &Pod) -> bool {
    let (theirs, ours) = (owners(cluster, pod), owners(cluster, by));
    let ([(_, old), top], [(_, new), other_top]) = (&theirs[..], &ours[..]) else { return false };
    if top != other_top || top.0 != Kind::Deployment || old == new {
        return false;
    }
    let revision = |set: &Key| cluster.get::<ReplicaSet>(set)?.revision();
    if let Some((old, new)) = revision(old).zip(revision(new)) {
        return old < new;
    }
    // An old ReplicaSet makes new pods too, so it is each one's oldest pod that tells.
    let began = |set: &Key, known: &Pod| {
        let pods = cluster.in_namespace::<Pod>(&set.namespace).map(AsRef::as_ref).chain([known]);
        pods.filter(|pod| pod.controller().is_some_and(|owner| owner.name == set.name))
            .filter_map(|pod| pod.created)
            .min()
    };
    began(old, pod).zip(began(new, by)).is_some_and(|(old, new)| old < new)
}

/// The pods of a workload that have not ended and are not ending.
pub fn pods_of(cluster: &Cluster, kind: Kind, key: &Key) -> Vec<Arc<Pod>> {
    let is_own =
        |pod: &&Arc<Pod>| owners(cluster, pod).iter().any(|(above, name)| (*above, name) == (kind, key));
    let live =
        cluster.in_namespace::<Pod>(&key.namespace).filter(|pod| !pod.is_finished() && !pod.is_terminating());
    live.filter(is_own).cloned().collect()
}
