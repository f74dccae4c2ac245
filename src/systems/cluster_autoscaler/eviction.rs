//! Whether a pod keeps Cluster Autoscaler from removing its node.

use super::flags;
use super::groups::{Groups, is_older};
use crate::answer::Blocker;
use crate::cluster::api::{PodDisruptionBudget, Volume};
use crate::cluster::{Coverage, Key, Kind, Pod};
use crate::diagnose::is_overdue;
use crate::words::list;
use itertools::Itertools;
use jiff::SignedDuration;

const SAFE: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const SAFE_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
const SYSTEM_NAMESPACE: &str = "kube-system";
const REPLICATING: [Kind; 4] = [Kind::ReplicaSet, Kind::ReplicationController, Kind::Job, Kind::StatefulSet];
/// From this release on, a system pod without a budget holds its node only for its first hour.
const SYSTEM_PODS_AGE: u16 = 33;
/// From this release on, `safe-to-evict` may say `on-completion`, and a node right at the threshold is known to go.
pub const ON_COMPLETION: u16 = 36;

/// The first rule that applies decides.
pub fn of_pod(groups: &Groups, pod: &Pod) -> Option<Blocker> {
    let (cluster, flags, key) = (groups.cluster, &groups.flags, pod.key());
    let owner = pod.controller().map(|owner| (Kind::find(&owner.api_version, &owner.kind), owner));
    let is_mirror = pod.is_tied_to_node() && owner.is_none_or(|(kind, _)| kind != Some(Kind::DaemonSet));
    if pod.priority() < flags.cutoff() || is_mirror || is_overdue(cluster, pod) {
        return None;
    }
    let annotating = |why: String, fix: &str, annotation: String| {
        Some(
            Blocker::new(why, fix)
                .by(&key.namespace, &["annotate", "--overwrite", "pod", &key.name, &annotation]),
        )
    };
    let marking = |why, fix| annotating(why, fix, format!("{SAFE}=true"));
    let is_gone = |kind: Kind, name| {
        *cluster.coverage(kind) == Coverage::Complete
            && cluster.gap(kind, None).is_none()
            && cluster.object(kind, &Key::new(key.namespace.clone(), name)).is_none()
    };
    let is_replicated = owner.is_some_and(|(kind, _)| {
        kind.is_some_and(|kind| REPLICATING.contains(&kind)) || !flags.is_on(flags::CUSTOM_CONTROLLERS, true)
    });
    let budgets = cluster
        .in_namespace::<PodDisruptionBudget>(&key.namespace)
        .filter(|budget| budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(pod.labels())))
        .collect_vec();
    let is_young =
        flags.minor < SYSTEM_PODS_AGE || !is_older(cluster, pod.created.get(), SignedDuration::from_hours(1));
    let local = local_volumes(pod)
        .filter(|_| flags.is_on(flags::LOCAL_STORAGE, !groups.is_gke()))
        .map(|volume| volume.name.as_str())
        .collect_vec();
    match (owner, pod.annotations().get(SAFE).map_or("", |value| value.as_str())) {
        (Some((Some(kind), owner)), _)
            if (kind == Kind::DaemonSet || REPLICATING.contains(&kind))
                && is_gone(kind, owner.name.clone()) =>
        {
            Some(
                Blocker::new(format!("the {kind} of {key} is gone"), "Delete the pod, if nobody needs it.")
                    .by(&key.namespace, &["delete", "pod", &key.name]),
            )
        }
        (Some((Some(Kind::DaemonSet), _)), _) | (_, "true") => None,
        (_, "on-completion") if flags.minor >= ON_COMPLETION => marking(
            format!("{key} is to be evicted only once it has ended"),
            "Wait for it, or mark it safe to evict.",
        ),
        (None, _) => marking(format!("{key} has no controller"), "Mark it safe to evict, if it may be lost."),
        (Some((_, owner)), _) if !is_replicated => marking(
            format!("the autoscaler does not know {}, the controller of {key}", owner.kind),
            "Mark it safe to evict, if that controller makes it again.",
        ),
        _ if key.namespace == SYSTEM_NAMESPACE
            && budgets.is_empty()
            && is_young
            && flags.is_on(flags::SYSTEM_PODS, true) =>
        {
            let until = if flags.minor < SYSTEM_PODS_AGE { "" } else { ", and is less than an hour old" };
            marking(
                format!("{key} is a system pod without a disruption budget{until}"),
                "Give it a budget, or mark it safe to evict.",
            )
        }
        (_, "false") => marking(
            format!("{key} is marked not safe to evict"),
            "Change that, in its template too, if it may move.",
        ),
        _ if !local.is_empty() => {
            let listed = pod
                .annotations()
                .get(SAFE_VOLUMES)
                .map(|listed| listed.as_str())
                .into_iter()
                .chain(local.iter().copied())
                .join(",");
            let why = format!("{key} has local storage, in {}", list(&local, 2));
            annotating(
                why,
                "If that data may be lost, list it as safe, in the pod's template too.",
                format!("{SAFE_VOLUMES}={listed}"),
            )
        }
        _ => budgets.iter().find(|budget| budget.status.disruptions_allowed < 1).map(|budget| {
            Blocker::new(
                format!("the disruption budget {} allows no eviction of {}", budget.key(), key.name),
                "Add a replica, mend those that are not ready, or loosen the budget.",
            )
            .by(&key.namespace, &["describe", "pdb", &budget.metadata.name])
        }),
    }
}

/// Those that are not listed as safe.
fn local_volumes(pod: &Pod) -> impl Iterator<Item = &Volume> {
    let is_safe = |name: &str| {
        pod.annotations().get(SAFE_VOLUMES).is_some_and(|listed| listed.split(',').any(|safe| safe == name))
    };
    let is_local = |volume: &&Volume| {
        volume.host_path.is_some()
            || volume.empty_dir.as_ref().is_some_and(|directory| directory.medium != "Memory")
    };
    pod.spec().volumes.iter().filter(is_local).filter(move |volume| !is_safe(&volume.name))
}
