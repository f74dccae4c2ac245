//! Why Cluster Autoscaler keeps a node. No event or status says so.

use std::sync::Arc;

use itertools::{Itertools, chain};
use jiff::Timestamp;

use super::eviction::{ON_COMPLETION, of_pod};
use super::flags;
use super::groups::{Group, Groups};
use super::template::{CANDIDATE, TO_BE_DELETED};
use crate::answer::{Blocker, Removal, ScaleDown};
use crate::cluster::{CPU, Host, Kind, MEMORY, Pod};
use crate::diagnose::is_overdue;
use crate::fit::Settings;
use crate::simulate::Rehoming;
use crate::words::scaling::{ago, rehomed};
use crate::words::{gap, list};

const DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
const GPU: &str = "nvidia.com/gpu";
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
    if !rehoming.stranded.is_empty() {
        let why =
            format!("no other node has room for {}", list(rehoming.stranded.iter().map(|pod| pod.key()), 2));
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
