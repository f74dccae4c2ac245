//! Reads a workload and its pods from the picture, the first time that the twin needs them.

use std::sync::Arc;

use itertools::Itertools;

use super::Twin;
use super::tracked::{Controller, Holdup, Replica, State, Tracked, TrackedId};
use crate::cluster::api::{HorizontalPodAutoscaler, Workload};
use crate::cluster::{Cluster, Heading, Key, Kind, Object, Pod, pods_of, replica_sets_of, workload_of};
use crate::diagnose::{CreateFailure, Stall, daemon_nodes, is_overdue};
use crate::merge::{controllers, current_revision, revision_of};

/// What a Job allows unless it says otherwise.
const BACKOFF_LIMIT: i32 = 6;

impl Twin<'_> {
    pub(super) fn track_owner(&mut self, pod: &Pod) -> TrackedId {
        let (kind, key) = workload_of(&self.cluster, pod);
        self.track(kind, &key)
    }

    pub(super) fn track(&mut self, kind: Kind, key: &Key) -> TrackedId {
        if let Some(id) = self.ids.get(&(kind, key.clone())) {
            return *id;
        }
        self.workloads.push(read(&self.cluster, kind, key));
        self.ids.insert((kind, key.clone()), self.workloads.len() - 1);
        self.workloads.len() - 1
    }
}

fn read(cluster: &Cluster, kind: Kind, key: &Key) -> Tracked {
    let pods = match kind {
        Kind::Pod => Vec::from_iter(cluster.get::<Pod>(key).filter(|pod| !pod.is_finished()).cloned()),
        Kind::CronJob => Vec::new(),
        _ => pods_of(cluster, kind, key),
    };
    let object = cluster.object(kind, key).filter(|object| object.workload().is_some()).cloned();
    let mut tracked = Tracked::new(kind, key.clone(), object, Controller::None);
    tracked.controller = controller_of(kind, tracked.object.is_some(), pods.first());
    for pod in &pods {
        let replica = replica(cluster, pod);
        tracked.ready += usize::from(replica.is_ready());
        if tracked.samples.get(&replica.revision).is_none_or(|sample| pod.created > sample.created) {
            tracked.samples.insert(replica.revision.clone(), pod.clone());
        }
        tracked.replicas.insert(pod.name.clone(), Arc::new(replica));
    }
    note_failing_revisions(cluster, &mut tracked);
    let newest = || pods.iter().max_by_key(|pod| pod.created).map(|pod| revision_of(pod)).unwrap_or_default();
    match tracked.object.clone().as_ref().and_then(|object| Some((object, object.workload()?))) {
        Some((object, workload)) => {
            let revision = current_revision(cluster, object, &pods);
            tracked.revision = revision.unwrap_or_else(|| controllers::new_revision(kind, workload));
            tracked.wanted = if kind == Kind::CronJob { 0 } else { wanted(cluster, object, workload) };
            tracked.create_failure = CreateFailure::of(cluster, object).map(|failure| failure.message);
            tracked.retries = retries(kind, workload);
        }
        None if tracked.controller == Controller::Names => {
            (tracked.revision, tracked.wanted) = (newest(), pods.len())
        }
        None => (tracked.revision, tracked.wanted) = (newest(), tracked.active().count()),
    }
    if tracked.controller == Controller::Deployment {
        tracked.sets = sets(cluster, &tracked);
    }
    tracked.begin();
    tracked
}

pub(super) fn controller_of(kind: Kind, is_seen: bool, pod: Option<&Arc<Pod>>) -> Controller {
    match kind {
        Kind::Deployment | Kind::Rollout if is_seen => Controller::Deployment,
        Kind::StatefulSet if is_seen => Controller::StatefulSet,
        Kind::DaemonSet if is_seen => Controller::DaemonSet,
        Kind::StatefulSet => Controller::Names,
        _ if pod.is_some_and(|pod| pod.is_tied_to_node()) => Controller::Node,
        Kind::Pod if pod.is_some_and(|pod| pod.controller().is_some()) => Controller::Names,
        Kind::Pod => Controller::None,
        _ => Controller::Count,
    }
}

fn replica(cluster: &Cluster, pod: &Arc<Pod>) -> Replica {
    let (state, holdup) = match Stall::of(cluster, pod) {
        _ if pod.is_terminating() => (State::Terminating, None),
        _ if pod.node.is_none() => (State::Waiting, Some(Holdup::NoNode(pod.clone()))),
        None => (State::Ready, None),
        Some(stall) if stall.is_passing() || matches!(stall, Stall::VolumeInUse { .. }) => {
            (State::Starting, None)
        }
        Some(Stall::NodeGone | Stall::NodeDown(_)) => (State::Failing, Some(Holdup::DeadNode(pod.clone()))),
        Some(_) => (State::Failing, Some(Holdup::Failing(pod.clone()))),
    };
    let (revision, was, is_stuck) = (revision_of(pod), Some(pod.clone()), is_overdue(cluster, pod));
    Replica { pod: pod.clone(), state, revision, holdup: holdup.map(Box::new), was, is_new: false, is_stuck }
}

/// A revision with a ready pod is taken to work: its failing pods are then the trouble of their nodes.
/// But no further pod starts once its Secret or ConfigMap has gone.
fn note_failing_revisions(cluster: &Cluster, tracked: &mut Tracked) {
    let failing = tracked.replicas.values().filter(|replica| replica.state == State::Failing);
    let stalls = failing.filter_map(|replica| Some((replica, Stall::of(cluster, &replica.pod)?)));
    let own_faults = stalls.filter(|(_, stall)| stall.follows_the_template());
    for (failing, stall) in own_faults.unique_by(|(replica, _)| &replica.revision) {
        if stall.lacks_configuration()
            || !tracked.active().any(|other| other.is_ready() && other.revision == failing.revision)
        {
            tracked.failing.insert(failing.revision.clone(), failing.pod.clone());
        }
    }
}

/// Within the bounds of its autoscaler, which leaves a workload at 0 alone.
pub(super) fn wanted(cluster: &Cluster, object: &Object, workload: &Workload) -> usize {
    if object.kind() == Kind::DaemonSet {
        return daemon_nodes(cluster, workload).count_ones(..);
    }
    let wanted = workload.wanted();
    let bound = |count: i32| usize::try_from(count).unwrap_or(0);
    match autoscaler_of(cluster, object).filter(|_| wanted > 0) {
        Some(autoscaler) => {
            let least = bound(autoscaler.spec.min_replicas.unwrap_or(1));
            wanted.min(bound(autoscaler.spec.max_replicas).max(least)).max(least)
        }
        None => wanted,
    }
}

pub fn autoscaler_of<'a>(cluster: &'a Cluster, object: &Object) -> Option<&'a Arc<HorizontalPodAutoscaler>> {
    let key = object.key();
    cluster.filed::<HorizontalPodAutoscaler>(&Heading::Scaling(key.clone())).find(|autoscaler| {
        let target = &autoscaler.spec.scale_target_ref;
        target.name == key.name && target.kind == object.kind().name()
    })
}

/// A pod failure policy is there to let disruptions pass.
pub(super) fn retries(kind: Kind, job: &Workload) -> Option<i64> {
    (kind == Kind::Job && job.spec.pod_failure_policy.is_none())
        .then(|| i64::from(job.spec.backoff_limit.unwrap_or(BACKOFF_LIMIT)) - i64::from(job.status.failed))
}

/// A ReplicaSet that is not seen is as large as the number of its pods.
fn sets(cluster: &Cluster, tracked: &Tracked) -> Vec<(crate::cluster::Str, usize)> {
    let seen = replica_sets_of(cluster, tracked.kind, &tracked.key);
    let mut sizes = seen.iter().map(|set| (set.metadata.name.clone(), set.wanted())).collect_vec();
    let by_revision = tracked.active().counts_by(|replica| replica.revision.clone());
    let unseen =
        by_revision.into_iter().filter(|(name, _)| seen.iter().all(|set| set.metadata.name != *name));
    sizes.extend(unseen.sorted());
    sizes.retain(|(name, size)| *size > 0 || tracked.active().any(|replica| replica.revision == *name));
    sizes
}
