//! What would happen to the workloads after a stack of changes.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::caveat::Caveat;
use super::change::Change;
use super::cron_jobs::stranded_cron_jobs;
use super::headroom::Headroom;
use super::misplaced::misplaced;
use super::staging::{Mistake, Staging};
use super::supply::NewNodes;
use super::twin::{Affected, Budget, Outcome, Preempted, Twin};
use crate::cluster::{Cluster, Key, Kind, Pod, Shape, Str};
use crate::diagnose::Standing;
use crate::fit::{Fit, Settings};
use crate::merge::Question;

const MOST_PLAYS: usize = 8;
/// All plays together look at about this many nodes, so a large change is played once.
const EFFORT_OF_ALL_PLAYS: usize = 200_000;

/// A workload that ends up short in some plays, and not in others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chance {
    pub kind: Kind,
    pub key: Key,
    pub short_in: usize,
}

/// How far an upgrade of nodes gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upgrade {
    pub nodes: usize,
    pub replaced: usize,
    pub hangs_on: Option<Str>,
    /// With which it ends, and leaves no workload short. `None` where none does.
    pub least_surge: Option<usize>,
}

/// Of several plays, the one that ends worst.
#[derive(Clone)]
pub struct Forecast {
    /// Those that the changes touch, the worst off first.
    pub workloads: Vec<Outcome>,
    /// By fate, then by name.
    pub pods: Vec<Affected>,
    /// The CronJobs whose next run would no longer start.
    pub cron_jobs: Vec<Key>,
    pub preempted: Vec<Preempted>,
    pub budgets: Vec<Budget>,
    pub upgrade: Option<Upgrade>,
    /// The pods that a drain evicts, and that never end.
    pub never_drained: Vec<Arc<Pod>>,
    /// The pods that `kubectl drain` refuses without `--force`, and without `--delete-emptydir-data`.
    pub without_owner: Vec<Key>,
    pub with_empty_dir: Vec<Key>,
    /// Before and after.
    pub headroom: [[Headroom; 2]; 2],
    /// 0 where nothing was left to chance.
    pub plays: usize,
    pub chances: Vec<Chance>,
    /// DaemonSet and static pods on departed nodes.
    pub staying: usize,
    /// The pods that were waiting, and still are.
    pub still_waiting: usize,
    /// Those that pools make, and that get some of `pods`.
    pub new_nodes: NewNodes,
    /// Whether pools make any node, so that it might end otherwise without them.
    pub has_grown: bool,
    pub caveats: Vec<Caveat>,
    /// As it would be in the end.
    pub cluster: Cluster,
    settings: Settings,
    /// Each takes a look at every node, so only those that are shown are worked out.
    messages: Arc<Mutex<HashMap<Shape, Option<String>>>>,
}

impl Forecast {
    /// A mistake comes with the place of its change.
    pub fn of(cluster: &Cluster, settings: &Settings, changes: &[Change]) -> Result<Self, (usize, Mistake)> {
        let start = Twin::new(cluster, settings);
        let mut forecast = Self::played(cluster, &start, changes)?;
        let is_stuck = forecast.standing() == Standing::Stuck;
        let gets_through = |surge: usize| {
            let mut other = changes.to_vec();
            for change in &mut other {
                if let Change::Roll { surge: theirs, .. } = change {
                    *theirs = surge;
                }
            }
            if other == changes {
                !is_stuck
            } else {
                Self::played(cluster, &start, &other).is_ok_and(|other| other.standing() != Standing::Stuck)
            }
        };
        if let Some(upgrade) =
            forecast.upgrade.as_mut().filter(|upgrade| !is_stuck || gets_through(upgrade.nodes))
        {
            upgrade.least_surge = Some(least(upgrade.nodes, gets_through));
        }
        Ok(forecast)
    }

    fn played(cluster: &Cluster, start: &Twin, changes: &[Change]) -> Result<Self, (usize, Mistake)> {
        let mut staging = Staging::new(start.clone());
        for (place, change) in changes.iter().enumerate() {
            staging.make(change, cluster).map_err(|mistake| (place, mistake))?;
        }
        let plays = play(std::mem::replace(&mut staging.twin, start.clone()));
        let mut results = plays.iter().map(|twin| twin.outcomes().collect_vec()).collect_vec();
        let harm = |at: &usize| {
            let short: usize = results[*at]
                .iter()
                .filter(|outcome| outcome.is_finding())
                .map(|outcome| outcome.health.missing().max(1))
                .sum();
            (short, plays[*at].budgets().iter().filter(|budget| budget.blocks()).count())
        };
        let worst = (0..plays.len()).min_by_key(|at| Reverse(harm(at))).unwrap_or_default();
        let chances = chances(&results);
        let (twin, mut workloads) = (&plays[worst], results.swap_remove(worst));
        workloads.sort_by_cached_key(|outcome| {
            let share = outcome.health.ready * 100 / outcome.health.wanted.max(1);
            (!outcome.is_finding(), share, outcome.lowest, outcome.key.clone())
        });
        let mut pods = twin.fates();
        pods.extend(misplaced(&staging, cluster, twin.cluster()));
        pods.sort_by(Affected::reading_order);
        let gaps = [Kind::Node, Kind::Pod].into_iter().filter_map(|kind| cluster.gap(kind, None));
        let [without_owner, with_empty_dir] = twin.refused_by_kubectl();
        let is_untouched = |key: &Key| twin.outcome(Kind::CronJob, key).is_none();
        Ok(Self {
            workloads,
            cron_jobs: stranded_cron_jobs(start.cluster(), twin.cluster(), twin.settings())
                .filter(is_untouched)
                .collect(),
            settings: twin.settings().clone(),
            messages: Arc::default(),
            new_nodes: twin.new_among(
                pods.iter()
                    .filter(|affected| !affected.pod.is_tied_to_node())
                    .filter_map(|affected| affected.fate.node()),
            ),
            has_grown: twin.has_new_nodes(),
            pods,
            preempted: twin.preempted().to_vec(),
            budgets: twin.budgets(),
            upgrade: (staging.rolled > 0).then(|| Upgrade {
                nodes: staging.rolled,
                replaced: staging.rolled - twin.not_replaced().len(),
                hangs_on: twin.not_replaced().next().cloned(),
                least_surge: None,
            }),
            never_drained: twin.never_drained(),
            without_owner,
            with_empty_dir,
            headroom: [cluster, twin.cluster()].map(Headroom::of),
            plays: if twin.effort() == 0 { 0 } else { plays.len() },
            chances,
            staying: staging.staying,
            still_waiting: twin.still_waiting(cluster),
            caveats: gaps.map(Caveat::Unseen).chain(twin.caveats().iter().cloned()).collect(),
            cluster: twin.cluster().clone(),
        })
    }

    /// What the scheduler would write on a pod that finds no node.
    pub fn message(&self, pod: &Arc<Pod>) -> Option<String> {
        let mut known = self.messages.lock().unwrap_or_else(PoisonError::into_inner);
        let work_out = || Fit::new(&self.cluster, &self.settings, &Question::new(pod.clone())).message();
        known.entry(self.cluster.shape_of(pod)).or_insert_with(work_out).clone()
    }

    pub fn standing(&self) -> Standing {
        let findings = || self.workloads.iter().filter(|outcome| outcome.is_finding());
        if findings().any(|outcome| !outcome.is_unknown())
            || self.budgets.iter().any(Budget::blocks)
            || !self.never_drained.is_empty()
            || self.upgrade.as_ref().is_some_and(|upgrade| upgrade.hangs_on.is_some())
            || !self.cron_jobs.is_empty()
        {
            Standing::Stuck
        } else if findings().next().is_some() || self.caveats.iter().any(Caveat::leaves_it_open) {
            Standing::Unknown
        } else {
            Standing::Well
        }
    }
}

/// The least number that passes, given that `most` does and that more never hurts. It is usually small.
pub fn least(most: usize, passes: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, 0);
    while high < most && !passes(high) {
        (low, high) = (high + 1, (high * 2).clamp(1, most));
    }
    low + (low..high).collect_vec().partition_point(|number| !passes(*number))
}

/// At least one.
fn play(mut staged: Twin) -> Vec<Twin> {
    // Without a copy, it takes half the memory.
    if staged.is_large() {
        staged.settle();
        return vec![staged];
    }
    let settled = |number: usize| {
        let mut twin = staged.play(number as u64);
        twin.settle();
        twin
    };
    let first = settled(0);
    let plays = EFFORT_OF_ALL_PLAYS.checked_div(first.effort()).unwrap_or(1).min(MOST_PLAYS);
    let others: Vec<_> = (1..plays).into_par_iter().map(settled).collect();
    [first].into_iter().chain(others).collect()
}

fn chances(results: &[Vec<Outcome>]) -> Vec<Chance> {
    let short = results
        .iter()
        .flatten()
        .filter(|outcome| outcome.is_finding())
        .counts_by(|outcome| (outcome.key.clone(), outcome.kind));
    let by_chance = short.into_iter().filter(|(_, short_in)| *short_in < results.len()).sorted();
    by_chance.map(|((key, kind), short_in)| Chance { kind, key, short_in }).collect()
}
