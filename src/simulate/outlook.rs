//! Whether a workload will be whole, and whether its rolling update gets through.

use itertools::Itertools;

use super::caveat::Caveat;
use super::supply::NewNodes;
use super::twin::{Holdup, Outcome, Preempted, Twin};
use crate::cluster::api::{IntOrPercent, Workload};
use crate::cluster::{Cluster, Kind, Object, owners, workload_of};
use crate::diagnose::Standing;
use crate::fit::Settings;

/// The next update of a larger workload takes too long to play for a remark that nobody asked for.
pub(super) const MOST_PODS_RESTARTED: usize = 500;

#[derive(Clone)]
pub struct Outlook {
    pub outcome: Outcome,
    /// How many of its replicas get a node, were no pod of an older template in their way.
    pub fitting: usize,
    /// How many have one already.
    pub placed: usize,
    /// `None` where nothing runs that an update would replace, or it does not roll.
    pub rollout: Option<Rollout>,
    /// The pods that the scheduler evicts for its sake.
    pub preempted: Vec<Preempted>,
    /// Whether that leaves another workload short.
    pub strands_others: bool,
    /// Those that pools make, and that get some of its pods.
    pub new_nodes: NewNodes,
    /// The same without the nodes that pools make, if they make any.
    pub on_existing_nodes: Option<Box<Outlook>>,
    pub caveats: Vec<Caveat>,
    /// As it would be in the end, with any pod that holds it up.
    pub cluster: Cluster,
}

#[derive(Clone)]
pub struct Rollout {
    /// Where every pod is of the present template, it is the next update that is tried.
    pub is_next: bool,
    pub surge: usize,
    pub unavailable: usize,
    pub outcome: Outcome,
    /// Whether it would complete if one old pod could go first.
    pub needs_one_unavailable: bool,
    has_grown: bool,
    pub cluster: Cluster,
}

impl Outlook {
    /// For each of the objects, applied together. `None` for anything but a workload.
    pub fn of_all<'a>(cluster: &Cluster, settings: &'a Settings, sources: &[Object]) -> Vec<Option<Self>> {
        if sources.iter().all(|source| source.workload().is_none()) {
            return vec![None; sources.len()];
        }
        let staged = |mut twin: Twin<'a>| {
            twin.apply(sources);
            sources
                .iter()
                .filter(|source| source.kind() == Kind::CronJob)
                .for_each(|job| twin.run_now(&job.key()));
            twin
        };
        let (now, start) = (staged(Twin::as_it_is(cluster, settings)), staged(Twin::new(cluster, settings)));
        let mut end = start.clone();
        end.settle();
        let mut outlooks = sources.iter().map(|source| Self::of(source, &now, &start, &end)).collect_vec();
        let rolls_onto_new_nodes =
            outlooks.iter().flatten().flat_map(|outlook| &outlook.rollout).any(|rollout| rollout.has_grown);
        if end.has_new_nodes() || rolls_onto_new_nodes {
            let without = Self::of_all(cluster, &settings.without_new_nodes(), sources);
            for (outlook, without) in outlooks.iter_mut().zip(without) {
                outlook
                    .iter_mut()
                    .zip(without)
                    .for_each(|(outlook, without)| outlook.on_existing_nodes = Some(without.into()));
            }
        }
        outlooks
    }

    fn of(source: &Object, now: &Twin, start: &Twin, end: &Twin) -> Option<Self> {
        let (kind, key) = (source.kind(), source.key());
        let stored = end.cluster().object(kind, &key)?;
        let (outcome, is_rolling) = (end.outcome(kind, &key)?, now.outcome(kind, &key)?.is_rolling);
        let with_node =
            |twin: &Twin| twin.pods_of(kind, &key).iter().filter(|pod| pod.node.is_some()).count();
        let is_short_of_nodes = matches!(outcome.holdup, Some(Holdup::NoNode(_) | Holdup::Unknown(_)));
        let fitting = match kind {
            Kind::Deployment if outcome.is_rolling && is_short_of_nodes => {
                with_node(&replayed(start, stored, |deployment| {
                    deployment.spec.strategy.edit(|strategy| strategy.kind = "Recreate".into())
                }))
            }
            _ => with_node(end),
        };
        let is_for_it = |preempted: &&Preempted| {
            owners(end.cluster(), &preempted.preemptor).contains(&(kind, key.clone()))
        };
        let preempted = end.preempted().iter().filter(is_for_it).cloned().collect_vec();
        let is_stranded = |preempted: &Preempted| {
            let (kind, key) = workload_of(end.cluster(), &preempted.victim);
            end.outcome(kind, &key).is_some_and(|outcome| outcome.is_worse())
        };
        let has_run = now.pods_of(kind, &key).iter().any(|pod| pod.node.is_some());
        let rollout = match is_rolling {
            true => Rollout::of(stored, start, end, false),
            false if has_run && outcome.is_whole() => next_rollout(stored, end),
            false => None,
        };
        Some(Self {
            fitting: fitting.min(outcome.health.wanted),
            placed: if is_rolling { 0 } else { with_node(now) },
            rollout,
            strands_others: preempted.iter().any(is_stranded),
            preempted,
            new_nodes: end.new_among(
                end.pods_of(kind, &key)
                    .iter()
                    .filter(|pod| !pod.is_tied_to_node())
                    .filter_map(|pod| pod.node.as_ref()),
            ),
            on_existing_nodes: None,
            caveats: end.caveats().to_vec(),
            cluster: end.cluster().clone(),
            outcome,
        })
    }

    /// An update that nobody has asked for yet is no finding.
    pub fn standing(&self) -> Standing {
        match (
            self.outcome.is_whole(),
            self.outcome.is_unknown() || self.caveats.contains(&Caveat::Unfinished),
        ) {
            (true, _) if self.strands_others => Standing::Stuck,
            (true, _) => Standing::Well,
            (false, true) => Standing::Unknown,
            (false, false) => Standing::Stuck,
        }
    }
}

fn replayed<'a>(start: &Twin<'a>, workload: &Object, edit: impl FnOnce(&mut Workload)) -> Twin<'a> {
    let mut twin = start.clone();
    twin.put(workload.with_workload(edit));
    twin.settle();
    twin
}

/// As `kubectl rollout restart` sets it off. Without a surge, a DaemonSet's new pod takes the room of the old.
fn next_rollout(source: &Object, settled: &Twin) -> Option<Rollout> {
    let wanted = settled.outcome(source.kind(), &source.key())?.health.wanted;
    let (surge, _) = limits(source, wanted).filter(|_| wanted <= MOST_PODS_RESTARTED)?;
    if source.workload()?.is_paused() || (source.kind() == Kind::DaemonSet && surge == 0) {
        return None;
    }
    let restarted = crate::merge::controllers::restarted(source);
    let mut start = settled.clone();
    start.begin();
    start.put(restarted.clone());
    let mut end = start.clone();
    end.settle();
    Rollout::of(&restarted, &start, &end, true)
}

/// The surge, and how many may be unavailable. `None` for a workload that does not roll.
pub(super) fn limits(source: &Object, wanted: usize) -> Option<(usize, usize)> {
    let workload = source.workload().filter(|workload| wanted > 0 && !workload.updates_on_delete())?;
    match source.kind() {
        Kind::Deployment | Kind::Rollout if workload.spec.strategy.kind != "Recreate" => {
            Some(workload.rolling_limits_for(wanted))
        }
        Kind::StatefulSet => Some((0, 1)),
        Kind::DaemonSet => Some(workload.daemon_limits(wanted)),
        _ => None,
    }
}

impl Rollout {
    fn of(source: &Object, start: &Twin, end: &Twin, is_next: bool) -> Option<Self> {
        let (kind, key) = (source.kind(), source.key());
        let outcome = end.outcome(kind, &key)?;
        let (surge, unavailable) = limits(source, outcome.health.wanted)?;
        let needs_one_unavailable = !outcome.is_whole() && unavailable == 0 && kind == Kind::Deployment && {
            let one = Some(IntOrPercent::Int(1));
            let twin = replayed(start, source, |deployment| {
                deployment.spec.strategy.edit(|strategy| strategy.rolling_update.max_unavailable = one)
            });
            twin.outcome(kind, &key)?.is_whole()
        };
        Some(Self {
            is_next,
            surge,
            unavailable,
            outcome,
            needs_one_unavailable,
            has_grown: end.has_new_nodes(),
            cluster: end.cluster().clone(),
        })
    }
}
