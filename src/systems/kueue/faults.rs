//! What keeps work from being tried at all, and what keeps podfit from knowing.

use std::sync::Arc;

use itertools::Itertools;

use super::api::{
    AdmissionCheck, ClusterQueue, Cohort, LocalQueue, ResourceFlavor, StopPolicy, Topology, Workload,
    WorkloadPriorityClass,
};
use super::work::{Flaw, Work};
use crate::cluster::api::{Condition, Namespace, PodManifest};
use crate::cluster::{Cluster, Coverage, Gap, GapCause, Key, Kind, Labels, Str};
use crate::merge::{self, AdmissionError};

/// The reasons of `Active=False` that podfit works out itself, so that a mended queue counts as active.
const WORKED_OUT: [&str; 5] =
    ["Stopped", "FlavorNotFound", "AdmissionCheckNotFound", "AdmissionCheckInactive", "TopologyNotFound"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Flaw(Flaw),
    Deactivated,
    NoLocalQueue,
    LocalQueueStopped(StopPolicy),
    NoClusterQueue(Str),
    Inactive(Inactivity),
    Gated(Str),
    BackingOff,
    Namespace,
    Invalid(AdmissionError),
}

/// Why a ClusterQueue admits nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Inactivity {
    Stopped(StopPolicy),
    Terminating,
    Missing(Kind, Str),
    CheckInactive(Str),
    Cycle,
    /// In Kueue's words.
    Other(Str),
}

/// The ClusterQueue that its LocalQueue leads to.
pub fn queue_of<'a>(cluster: &'a Cluster, work: &Work) -> Option<&'a Arc<ClusterQueue>> {
    let name = match &work.grant {
        Some(grant) => &grant.queue,
        None => &cluster.get::<LocalQueue>(&work.queue_key())?.spec.cluster_queue,
    };
    cluster.get(&Key::global(name.clone()))
}

/// The first that applies, of those that keep it out of its queue's line. `inactivity` is that queue's.
pub fn before_the_line(cluster: &Cluster, work: &Work, inactivity: Option<&Inactivity>) -> Option<Fault> {
    let local = cluster.get::<LocalQueue>(&work.queue_key()).map(|queue| &queue.spec);
    Some(match local {
        _ if let Some(flaw) = &work.flaw => Fault::Flaw(flaw.clone()),
        _ if work.is_deactivated() => Fault::Deactivated,
        None => Fault::NoLocalQueue,
        Some(local) if local.stop_policy.holds() => Fault::LocalQueueStopped(local.stop_policy.clone()),
        Some(local) if queue_of(cluster, work).is_none() => {
            Fault::NoClusterQueue(local.cluster_queue.clone())
        }
        _ if let Some(inactivity) = inactivity => Fault::Inactive(inactivity.clone()),
        _ if let Some(names) = &work.gated_by => Fault::Gated(names.clone()),
        _ if work.backs_off(cluster.as_of()) => Fault::BackingOff,
        _ => return None,
    })
}

pub fn admits_namespace(cluster: &Cluster, queue: &ClusterQueue, name: &Str) -> bool {
    queue.spec.namespace_selector.as_ref().is_some_and(|selector| {
        let named = || Labels::from_iter([("kubernetes.io/metadata.name", name.clone())]);
        selector.is_empty()
            || selector.matches(
                &cluster
                    .get::<Namespace>(&Key::global(name.clone()))
                    .map_or_else(named, |found| found.metadata.labels.clone()),
            )
    })
}

/// Kueue holds each pod set to its own limits, and to the namespace's LimitRanges.
pub fn invalidity(cluster: &Cluster, work: &Work) -> Option<AdmissionError> {
    let has_ranges =
        cluster.in_namespace::<crate::cluster::api::LimitRange>(&work.key.namespace).next().is_some();
    work.sets.iter().find_map(|set| {
        let mut lists = set.pod().all_containers().map(|container| &container.resources);
        let exceeds =
            lists.any(|it| it.limits.iter().any(|(name, limit)| it.requests.get(name) > Some(limit)));
        let mut pod = (has_ranges || exceeds)
            .then(|| PodManifest { spec: set.pod().clone(), ..PodManifest::default() })?;
        pod.metadata.namespace = work.key.namespace.clone();
        let mut refusals = merge::admit(cluster, &mut pod).refusals.into_iter();
        refusals
            .find(|it| matches!(it, AdmissionError::RequestAboveLimit { .. } | AdmissionError::OutOfRange(_)))
    })
}

pub fn inactivity(cluster: &Cluster, queue: &ClusterQueue, is_in_cycle: bool) -> Option<Inactivity> {
    let missing = |kind: Kind, name: &Str| {
        cluster
            .object(kind, &Key::global(name.clone()))
            .is_none()
            .then(|| Inactivity::Missing(kind, name.clone()))
    };
    let of_flavor = |name: &Str| match cluster.get::<ResourceFlavor>(&Key::global(name.clone())) {
        Some(flavor) if flavor.spec.topology_name.is_empty() => None,
        Some(flavor) => missing(Topology::KIND, &flavor.spec.topology_name),
        None => missing(ResourceFlavor::KIND, name),
    };
    let of_check = |name: &Str| match cluster.get::<AdmissionCheck>(&Key::global(name.clone())) {
        Some(check) => {
            (!is_active(&check.status.conditions)).then(|| Inactivity::CheckInactive(name.clone()))
        }
        None => missing(AdmissionCheck::KIND, name),
    };
    let said = Condition::find(&queue.status.conditions, "Active")
        .filter(|it| !it.is_true() && !WORKED_OUT.contains(&it.reason.as_str()));
    Some(match said {
        _ if queue.metadata.deletion_timestamp.is_some() => Inactivity::Terminating,
        _ if queue.spec.stop_policy.holds() => Inactivity::Stopped(queue.spec.stop_policy.clone()),
        _ if let Some(found) = queue.flavors().find_map(of_flavor) => found,
        _ if let Some(found) = queue.checks(|_| true).find_map(of_check) => found,
        _ if is_in_cycle => Inactivity::Cycle,
        // This is how Kueue reports a cycle, which shows only in the Cohorts.
        Some(said) if said.reason == "Ready" => {
            return (cluster.objects(Cohort::KIND).len() == 0).then_some(Inactivity::Cycle);
        }
        said => Inactivity::Other(said?.message.clone()),
    })
}

fn is_active(conditions: &[Condition]) -> bool {
    Condition::find(conditions, "Active").is_some_and(Condition::is_true)
}

/// What the answer for this work would rest on, and cannot be seen.
pub fn unseen(cluster: &Cluster, work: &Work) -> Option<Gap> {
    // A dump that holds none of a kind counts as whole, unless another object tells of one.
    let lacks = |kind: Kind, namespace: Option<&str>, is_known_to_exist: bool| {
        let is_left_out = is_known_to_exist && *cluster.coverage(kind) == Coverage::NotInDump;
        cluster.gap(kind, namespace).or(is_left_out.then_some(Gap { kind, cause: GapCause::NotInDump }))
    };
    if matches!(work.flaw, Some(Flaw::MissingClass(_))) {
        let kind = if work.class.is_some() { WorkloadPriorityClass::KIND } else { Kind::PriorityClass };
        return lacks(kind, None, true);
    }
    if work.flaw.is_some() || work.is_deactivated() {
        return None;
    }
    let said = work.workload.as_ref().and_then(|workload| workload.last_word());
    let is_missed = |kind: Kind| {
        said.is_some_and(|said| said.starts_with(kind.name()) && said.ends_with("doesn't exist"))
    };
    let Some(local) = cluster.get::<LocalQueue>(&work.queue_key()) else {
        return lacks(LocalQueue::KIND, Some(&work.key.namespace), !is_missed(LocalQueue::KIND));
    };
    let Some(queue) = queue_of(cluster, work).filter(|_| !local.spec.stop_policy.holds()) else {
        return lacks(ClusterQueue::KIND, None, !is_missed(ClusterQueue::KIND))
            .filter(|_| !local.spec.stop_policy.holds());
    };
    let was_active = is_active(&queue.status.conditions);
    let flavors =
        queue.flavors().filter_map(|name| cluster.get::<ResourceFlavor>(&Key::global(name.clone())));
    let has_topology = flavors.into_iter().any(|flavor| !flavor.spec.topology_name.is_empty());
    let has_selector = queue.spec.namespace_selector.as_ref().is_some_and(|selector| {
        selector.requirements().any(|rule| rule.key != "kubernetes.io/metadata.name")
    });
    let is_in_cohort = !queue.cohort().is_empty();
    let needed = [
        (ResourceFlavor::KIND, true, was_active),
        (AdmissionCheck::KIND, queue.checks(|_| true).next().is_some(), was_active),
        (Topology::KIND, has_topology, was_active),
        (Kind::Namespace, has_selector, true),
        (Workload::KIND, true, queue.status.reserving_workloads > 0),
        (ClusterQueue::KIND, is_in_cohort, false),
        (Cohort::KIND, is_in_cohort, false),
        (Kind::Node, has_topology, true),
        (Kind::Pod, has_topology, false),
    ];
    let needed = needed.into_iter().filter(|(_, is_needed, _)| *is_needed).collect_vec();
    needed.into_iter().find_map(|(kind, _, is_known_to_exist)| lacks(kind, None, is_known_to_exist))
}
