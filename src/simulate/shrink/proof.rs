//! Drains a set of nodes in the twin, and tells whether anything is the worse for it.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::keep::{Keep, Reserve};
use crate::cluster::{CPU, Cluster, Host, Key, Kind, Str};
use crate::fit::Settings;
use crate::simulate::cron_jobs::stranded_cron_jobs;
use crate::simulate::twin::{Fate, Outcome, Twin};

const MOST_PLAYS: usize = 16;
/// All the plays of one proof look at about this many nodes.
const EFFORT_OF_A_PROOF: usize = 400_000;
/// Up to this many nodes the loss of each is played. Beyond, that of the fullest in each pool.
const MOST_NODES_LOST: usize = 60;

/// Why some nodes cannot go.
pub(super) struct Setback {
    pub why: Keep,
    /// The nodes of the pods in trouble.
    pub blamed: Vec<Str>,
}

pub(super) struct Prover<'a> {
    settings: &'a Settings,
    start: &'a Cluster,
    reserve: Option<Reserve>,
    /// The most pods that one loss costs each workload as the cluster is.
    losses_now: HashMap<(Kind, Key), usize>,
}

/// The name by which nodes are taken to be alike.
pub(super) fn pool_of(host: &Host) -> Str {
    host.node.pool().or(host.node.instance_type()).cloned().unwrap_or_default()
}

impl<'a> Prover<'a> {
    pub fn new(start: &'a Cluster, settings: &'a Settings, reserve: Option<Reserve>) -> Self {
        let mut prover = Self { settings, start, reserve, losses_now: HashMap::default() };
        for (_, outcome) in prover.losses(start) {
            let most = prover.losses_now.entry((outcome.kind, outcome.key)).or_default();
            *most = outcome.health.missing().max(*most);
        }
        prover
    }

    /// One quick play, from a cluster in which other nodes may be drained already.
    pub fn try_draining(&self, cluster: &Cluster, nodes: &[Str]) -> Result<Cluster, Setback> {
        let mut twin = self.twin(cluster).scoring_at_most(if cluster.nodes().len() > MOST_NODES_LOST {
            0
        } else {
            usize::MAX
        });
        twin.drain(nodes);
        twin.settle();
        twin.delete_refilled(nodes);
        setback(&twin)
            .or_else(|| self.stranded_cron_job(&twin))
            .map_or_else(|| Ok(twin.cluster().clone()), Err)
    }

    /// As one `kubectl drain` of them all, in as many orders as its size allows. Returns the first play and their number.
    pub fn prove(&self, nodes: &[Str]) -> Result<(Twin<'a>, usize), Setback> {
        let mut staged = self.twin(self.start);
        staged.drain(&nodes.iter().cloned().sorted().collect_vec());
        let play = |number: usize| {
            let mut twin = staged.play(number as u64);
            twin.settle();
            twin.delete_refilled(nodes);
            setback(&twin).map_or(Ok(twin), Err)
        };
        let first = play(0)?;
        self.stranded_cron_job(&first).map_or(Ok(()), Err)?;
        let plays =
            EFFORT_OF_A_PROOF.checked_div(first.effort()).map_or(0, |plays| plays.clamp(1, MOST_PLAYS));
        (1..plays).into_par_iter().find_map_first(|number| play(number).err()).map_or(Ok(()), Err)?;
        if self.reserve.is_some() {
            let mut rest = self.twin(first.cluster());
            rest.remove_nodes(nodes);
            let is_new = |(_, outcome): &(Str, Outcome)| {
                outcome.health.missing()
                    > self.losses_now.get(&(outcome.kind, outcome.key.clone())).copied().unwrap_or(0)
            };
            if let Some((place, outcome)) = self.losses(rest.cluster()).into_iter().find(is_new) {
                let pods = crate::cluster::pods_of(self.start, outcome.kind, &outcome.key);
                let blamed = pods.iter().filter_map(|pod| pod.node.clone()).collect();
                return Err(Setback { why: Keep::Reserve(place, Arc::new(outcome)), blamed });
            }
        }
        Ok((first, plays))
    }

    fn stranded_cron_job(&self, twin: &Twin) -> Option<Setback> {
        let key = stranded_cron_jobs(self.start, twin.cluster(), self.settings).next()?;
        Some(Setback { why: Keep::NextRun(key), blamed: Vec::new() })
    }

    fn twin(&self, cluster: &Cluster) -> Twin<'a> {
        Twin::as_it_is(cluster, self.settings)
    }

    /// Each workload that a loss leaves short, with the node or zone. The nodes are deleted, since what
    /// a dead node holds up does not depend on the size of the cluster.
    fn losses(&self, cluster: &Cluster) -> Vec<(Str, Outcome)> {
        let hosts = cluster.nodes().sorted(cluster.nodes().all());
        let name = |host: &Host| host.name().clone();
        let places: Vec<(Str, Vec<Str>)> = match self.reserve {
            None => Vec::new(),
            Some(Reserve::Zone) => hosts
                .iter()
                .filter_map(|host| Some((host.node.zone()?.clone(), name(host))))
                .into_group_map()
                .into_iter()
                .sorted()
                .collect(),
            Some(Reserve::Node) if hosts.len() <= MOST_NODES_LOST => {
                hosts.iter().map(|host| (name(host), vec![name(host)])).collect()
            }
            Some(Reserve::Node) => {
                let fullest = hosts
                    .into_iter()
                    .into_grouping_map_by(|host| pool_of(host))
                    .max_by_key(|_, host| host.demand.requests.get(CPU));
                fullest.into_values().map(|host| (name(host), vec![name(host)])).sorted().collect()
            }
        };
        let lose = |(place, nodes): (Str, Vec<Str>)| {
            let mut twin = self.twin(cluster);
            twin.remove_nodes(&nodes);
            twin.settle();
            let short =
                twin.outcomes().filter(|outcome| outcome.is_worse() && outcome.kind != Kind::DaemonSet);
            short.map(|outcome| (place.clone(), outcome)).collect_vec()
        };
        places.into_par_iter().flat_map_iter(lose).collect()
    }
}

fn setback(twin: &Twin) -> Option<Setback> {
    let budget = || {
        twin.budgets().into_iter().find(|budget| budget.blocks()).map(|budget| Keep::Budget(Arc::new(budget)))
    };
    let short = twin
        .outcomes()
        .find(Outcome::is_worse)
        .map(|outcome| Keep::Short(Arc::new((outcome, twin.cluster().clone()))));
    let hanging = twin.never_drained();
    let why = short
        .or_else(budget)
        .or_else(|| hanging.first().map(|pod| Keep::Hangs(pod.key())))
        .or_else(|| twin.preempted().first().map(|found| Keep::Preempts(found.victim.key())))
        .or_else(|| {
            twin.caveats().contains(&crate::simulate::caveat::Caveat::Unfinished).then_some(Keep::Margin)
        })?;
    let troubled = twin.fates().into_iter().filter(|affected| {
        matches!(affected.fate, Fate::Stranded(_) | Fate::Lost | Fate::Held(_) | Fate::Unknown(_))
    });
    let blamed = troubled.map(|affected| affected.pod).chain(hanging).filter_map(|pod| pod.node.clone());
    Some(Setback { why, blamed: blamed.unique().collect() })
}
