//! Why Cluster Autoscaler keeps a node. No event or status says so.

use std::sync::Arc;

use itertools::{Itertools, chain};
use jiff::{SignedDuration, Timestamp};

use super::flags;
use super::groups::{Group, Groups, is_older};
use super::template::{CANDIDATE, TO_BE_DELETED};
use crate::answer::{Blocker, Removal, ScaleDown};
use crate::cluster::api::{PodDisruptionBudget, Volume};
use crate::cluster::{CPU, Coverage, Host, Key, Kind, MEMORY, Pod};
use crate::diagnose::is_overdue;
use crate::fit::Settings;
use crate::simulate::Rehoming;
use crate::words::scaling::{ago, rehomed};
use crate::words::{gap, list};

const DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
const SAFE: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const SAFE_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
const GPU: &str = "nvidia.com/gpu";
const SYSTEM_NAMESPACE: &str = "kube-system";
const REPLICATING: [Kind; 4] = [Kind::ReplicaSet, Kind::ReplicationController, Kind::Job, Kind::StatefulSet];
/// From this release on, a system pod without a budget holds its node only for its first hour.
const SYSTEM_PODS_AGE: u16 = 33;
/// From this release on, `safe-to-evict` may say `on-completion`, and a node right at the threshold is known to go.
const ON_COMPLETION: u16 = 36;

/// How much of a node is asked for, by the resource that counts.
struct Use {
    resource: &'static str,
    share: f64,
    of_daemons: f64,
    threshold: f64,
}

pub fn scale_down(groups: &Groups, settings: &Settings, host: &Host) -> Option<ScaleDown> {
    let (cluster, group) = (groups.cluster, groups.group_of(host));
    let unmatched = groups.all.iter().filter(|group| {
        !group.is_empty()
            && (group.members.is_empty()
                || !group.naming.is_telling()
                    && group.members.len() as i64 != group.status.health.node_counts.registered.total)
    });
    let unmatched = list(unmatched.map(|group| &group.short_name), 2);
    if group.is_none() && unmatched.is_empty() {
        return None;
    }
    let pool = group.map(|group| group.short_name.clone());
    if host.node.has_taint(TO_BE_DELETED) {
        return Some(ScaleDown::new(
            pool,
            Vec::new(),
            (Removal::Removable, "the autoscaler is draining it".into()),
        ));
    }
    let pods = host
        .pods
        .iter()
        .filter(|pod| {
            !pod.is_tied_to_node() && !pod.is_terminating() && pod.priority() >= groups.flags.cutoff()
        })
        .cloned()
        .collect_vec();
    let rehoming = Rehoming::of(cluster, settings, host, &pods, |other| !other.node.has_taint(TO_BE_DELETED));
    let mut blockers = blockers(groups, group, host);
    if !rehoming.homeless.is_empty() {
        let why =
            format!("no other node has room for {}", list(rehoming.homeless.iter().map(|pod| pod.key()), 2));
        blockers.push(Blocker::new(why, "Make room elsewhere, or loosen what ties the pod here; podfit whatif --drain shows what stands in its way."));
    }
    let (used, unseen) = (
        Use::of(groups, host),
        [Kind::Pod, Kind::PodDisruptionBudget].into_iter().find_map(|kind| cluster.gap(kind, None)),
    );
    let otherwise = match () {
        () if group.is_none() => (
            Removal::Unknown,
            format!("nothing else keeps it, but only the cloud knows whether it is in {unmatched}"),
        ),
        () if let Some(unseen) = unseen => (Removal::Unknown, gap(&unseen)),
        () if !rehoming.unknown.is_empty() => (
            Removal::Unknown,
            format!("a check has no answer for {}", list(rehoming.unknown.iter().map(|pod| pod.key()), 2)),
        ),
        () if used.share == used.threshold && groups.flags.minor < ON_COMPLETION => {
            (Removal::Unknown, "it is right at the threshold, where older releases keep a node".into())
        }
        () => (
            Removal::Removable,
            format!(
                "it is {} used, within the threshold of {}, and {}",
                percent(used.share),
                percent(used.threshold),
                rehomed(&rehoming)
            ),
        ),
    };
    let answer = ScaleDown::new(pool, blockers, otherwise);
    let marked = host
        .node
        .spec
        .taints
        .iter()
        .find(|taint| taint.key == CANDIDATE)
        .map(|taint| taint.value.parse().ok().and_then(|second| Timestamp::from_second(second).ok()));
    let wait = if host.node.is_down() { 20 } else { 10 };
    let notes = chain!(
        marked.map(|since| format!("The autoscaler marked it as a candidate{}.", ago(cluster, since))),
        (answer.state == Removal::Removable).then(|| format!("By default it goes after {wait} minutes like this, and no sooner than 10 minutes after any scale-up.")),
        (!groups.flags.are_seen()).then(|| format!(
            "The autoscaler's flags are not seen, so its defaults are assumed: a threshold of 50% with DaemonSets, and system pods{} hold a node.",
            if groups.is_gke() { "" } else { " and local storage" }
        )),
    );
    Some(ScaleDown { notes: notes.collect(), ..answer })
}

/// Short of asking where its pods would go.
pub fn blockers(groups: &Groups, group: Option<&Group>, host: &Host) -> Vec<Blocker> {
    let at_minimum = group
        .filter(|group| group.status.health.cloud_provider_target <= group.status.health.min_size)
        .map(|group| {
            Blocker::new(
                format!("{} is at its minimum of {}", group.short_name, group.status.health.min_size),
                "Lower the group's minimum, in its cloud.",
            )
        });
    let pods = host.pods.iter().sorted_by_cached_key(|pod| pod.key());
    chain!(
        groups.standstill().map(|why| Blocker::new(why, "Get the autoscaler working again.")),
        (!groups.flags.is_on(flags::SCALE_DOWN, true)).then(|| Blocker::new(
            format!("the autoscaler runs with {}=false", flags::SCALE_DOWN),
            "Take that flag off."
        )),
        at_minimum,
        host.node.metadata.annotations.has(DISABLED, "true").then(|| {
            Blocker::new(
                format!("it has the annotation {DISABLED}"),
                "Remove it, unless somebody still needs the node.",
            )
            .by("", &["annotate", "node", host.name(), &format!("{DISABLED}-")])
        }),
        Use::of(groups, host).blocker(),
        pods.filter_map(|pod| of_pod(groups, pod)),
    )
    .collect()
}

fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0).round() / 10.0)
}

impl Use {
    fn of(groups: &Groups, host: &Host) -> Self {
        let counted = host
            .pods
            .iter()
            .filter(|pod| pod.priority() >= groups.flags.cutoff() && !is_overdue(groups.cluster, pod));
        let is_daemon =
            |pod: &&Arc<Pod>| pod.controller().is_some_and(|owner| owner.kind == Kind::DaemonSet.name());
        let of = |resource: &'static str, flag| {
            let sum = |pods: &mut dyn Iterator<Item = &Arc<Pod>>| {
                pods.map(|pod| pod.demand().requests.get(resource) as f64).sum::<f64>()
            };
            let (all, daemons) = (sum(&mut counted.clone()), sum(&mut counted.clone().filter(is_daemon)));
            let ignored = if groups.flags.is_on(flags::IGNORE_DAEMON_SETS, false) { daemons } else { 0.0 };
            let share = |requested: f64| {
                (requested - ignored).abs() / (host.allocatable.get(resource) as f64 - ignored).max(1.0)
            };
            Self {
                resource,
                share: share(all),
                of_daemons: share(daemons),
                threshold: groups.flags.get(flag).unwrap_or(0.5),
            }
        };
        if host.allocatable.get(GPU) > 0 {
            return of(GPU, flags::GPU_THRESHOLD);
        }
        let [cpu, memory] = [CPU, MEMORY].map(|resource| of(resource, flags::THRESHOLD));
        if memory.share > cpu.share { memory } else { cpu }
    }

    fn blocker(&self) -> Option<Blocker> {
        let (resource, threshold) =
            (if self.resource == CPU { "CPU" } else { self.resource }, percent(self.threshold));
        let flag = if self.resource == GPU { flags::GPU_THRESHOLD } else { flags::THRESHOLD };
        (self.share > self.threshold).then(|| match self.of_daemons > self.threshold {
            true => Blocker::new(
                format!(
                    "DaemonSets alone ask for {} of its {resource}, above the threshold of {threshold}",
                    percent(self.of_daemons)
                ),
                format!(
                    "Leave them out of the count, with the autoscaler's flag {}.",
                    flags::IGNORE_DAEMON_SETS
                ),
            ),
            false => Blocker::new(
                format!(
                    "its pods ask for {} of its {resource}, above the threshold of {threshold}",
                    percent(self.share)
                ),
                format!(
                    "Nothing is wrong if they need that much. Else lower their requests, or raise {flag}."
                ),
            ),
        })
    }
}

/// The first rule that applies decides.
fn of_pod(groups: &Groups, pod: &Pod) -> Option<Blocker> {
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
        flags.minor < SYSTEM_PODS_AGE || !is_older(cluster, pod.created, SignedDuration::from_hours(1));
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
