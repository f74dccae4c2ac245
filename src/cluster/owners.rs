//! The workloads above a pod.

use std::sync::Arc;

use itertools::Itertools;

use crate::cluster::api::{OwnerReference, PersistentVolumeClaim, ReplicaSet};
use crate::cluster::{Cluster, Heading, Key, Kind, Object, Pod, Stored};

/// Its own controller first. They need not be in the picture.
pub fn owners(cluster: &Cluster, pod: &Pod) -> Vec<(Kind, Key)> {
    let in_namespace = |name: &str| Key::new(pod.namespace().clone(), name);
    let workload = |owner: &OwnerReference| {
        let kind = Kind::find(&owner.api_version, &owner.kind).filter(|kind| kind.makes_pods())?;
        Some((kind, in_namespace(&owner.name)))
    };
    let Some((kind, key)) = pod.controller().and_then(workload) else { return Vec::new() };
    let above = match cluster.object(kind, &key).and_then(|object| object.workload()) {
        Some(found) => found.metadata.controller().and_then(workload),
        None => pod.template().deployment_name().map(|name| (Kind::Deployment, in_namespace(name))),
    };
    [(kind, key)].into_iter().chain(above).collect()
}

/// The workload that an operator would name for a pod. One without a controller stands for itself.
pub fn owner_of(cluster: &Cluster, pod: &Pod) -> (Kind, Key) {
    owners(cluster, pod).pop().unwrap_or_else(|| (Kind::Pod, pod.key()))
}

/// The workload whose health a pod counts for. A CronJob's Jobs each stand for themselves.
pub fn workload_of(cluster: &Cluster, pod: &Pod) -> (Kind, Key) {
    let mut owners = owners(cluster, pod);
    if owners.len() > 1 {
        owners.pop_if(|(kind, _)| *kind == Kind::CronJob);
    }
    owners.pop().unwrap_or_else(|| (Kind::Pod, pod.key()))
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
        let siblings = pods_of(cluster, Kind::ReplicaSet, set);
        let pods = siblings.iter().map(AsRef::as_ref).chain([known]);
        pods.filter(|pod| pod.controller().is_some_and(|owner| owner.name == set.name))
            .filter_map(|pod| pod.created.get())
            .min()
    };
    began(old, pod).zip(began(new, by)).is_some_and(|(old, new)| old < new)
}

/// The pods of a workload that have not ended, by name. Those that are terminating are among them.
pub fn pods_of(cluster: &Cluster, kind: Kind, key: &Key) -> Vec<Arc<Pod>> {
    let is_its = |pod: &Pod| owners(cluster, pod).iter().any(|(above, name)| (*above, name) == (kind, key));
    let controllers = cluster.controlled_by(key).map(Object::key).chain([key.clone()]);
    let controllers = controllers.collect_vec();
    let cohorts = controllers.iter().flat_map(|controller| cluster.cohorts_under(controller));
    let cohorts = cohorts.unique_by(|cohort| std::ptr::from_ref(cohort.template));
    let bound = cohorts
        .filter(|cohort| cohort.members.first().is_some_and(|member| is_its(&member.pod)))
        .flat_map(|cohort| cohort.members)
        .map(|member| &member.pod);
    let waiting = controllers
        .iter()
        .flat_map(|controller| cluster.filed::<Pod>(&Heading::WaitingUnder(controller.clone())));
    let all = bound.chain(waiting.filter(|pod| is_its(pod))).sorted_unstable_by(|a, b| a.name.cmp(&b.name));
    all.dedup_by(|a, b| a.name == b.name).cloned().collect()
}

/// The attachments of a pod's volumes to its node.
pub fn attachments_of(cluster: &Cluster, pod: &Pod) -> Vec<Key> {
    let claims = pod
        .claim_names()
        .filter_map(|name| cluster.get::<PersistentVolumeClaim>(&Key::new(pod.namespace().clone(), name)));
    let attachments = pod
        .node
        .as_ref()
        .and_then(|name| cluster.nodes().slot_of(name))
        .map_or(&[][..], |host| &host.attachments);
    let its = claims.flat_map(|claim| {
        attachments
            .iter()
            .filter(|attachment| attachment.spec.source.persistent_volume_name == claim.spec.volume_name)
    });
    its.map(|attachment| attachment.key()).collect()
}

/// The ReplicaSets of a Deployment or an Argo Rollout, the oldest revision first.
pub fn replica_sets_of<'a>(cluster: &'a Cluster, kind: Kind, key: &Key) -> Vec<&'a Arc<ReplicaSet>> {
    let sets = cluster.controlled_by(key).filter_map(ReplicaSet::within);
    sets.filter(|set| set.metadata.controller().is_some_and(|owner| owner.kind == kind.name()))
        .sorted_by_key(|set| (set.revision(), set.metadata.creation_timestamp))
        .collect()
}
