//! Drains the smallest and emptiest nodes of each pool for as long as that works, then proves the whole.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashSet;
use itertools::Itertools;

use super::comeback::{Comeback, comebacks};
use super::keep::{Anchors, Keep, Reserve};
use super::proof::{Prover, pool_of};
use crate::cluster::api::Node;
use crate::cluster::{CPU, Cluster, Host, Key, Kind, MEMORY, PODS, Str};
use crate::diagnose::Standing;
use crate::fit::Settings;
use crate::simulate::caveat::Caveat;
use crate::simulate::headroom::Headroom;
use crate::simulate::progress::Progress;
use crate::simulate::twin::{Outcome, Twin};

/// Up to this many nodes, every one that stays has been tried in a full proof.
const MOST_NODES_TRIED_SINGLY: usize = 100;
/// In a larger cluster, a pool is given up after so many nodes in a row that cannot go.
const MOST_MISSES: usize = 10;
/// Of a pool's free room, how much the nodes that are tried together may take away.
const SHARE_OF_FREE_ROOM: f64 = 0.8;

pub struct Shrink {
    /// By name, which is the order in which they were drained.
    pub remove: Vec<Str>,
    pub keep: BTreeMap<Str, Keep>,
    pub pools: Vec<PoolLeft>,
    /// The pods whose emptyDir is lost.
    pub with_empty_dir: Vec<Key>,
    /// Those that mount a path of their node, which may hold data.
    pub with_host_path: Vec<Key>,
    /// The workloads that have no ready pod for a moment.
    pub interrupted: Vec<(Kind, Key)>,
    /// In how many orders, and with how many ways of breaking ties, it has held. 0 where no pod moves.
    pub plays: usize,
    pub reserve: Option<Reserve>,
    pub waiting: usize,
    pub comebacks: Vec<Comeback>,
    pub caveats: Vec<Caveat>,
}

pub struct PoolLeft {
    /// Empty for the nodes that name none.
    pub name: Str,
    pub nodes: usize,
    pub staying: usize,
    pub headroom: [Headroom; 2],
}

struct Search<'a> {
    prover: Prover<'a>,
    progress: &'a Progress,
    start: &'a Cluster,
    going: Vec<Str>,
    keep: BTreeMap<Str, Keep>,
}

impl Shrink {
    pub fn of(cluster: &Cluster, settings: &Settings, reserve: Option<Reserve>, progress: &Progress) -> Self {
        // A node that a pool would have to replace is no saving.
        let (with_pools, settings) = (settings, &settings.without_new_nodes());
        let start = Twin::new(cluster, settings).cluster().clone();
        let gaps = [Kind::Node, Kind::Pod, Kind::PodDisruptionBudget]
            .into_iter()
            .filter_map(|kind| cluster.gap(kind, None));
        let unseen = gaps
            .chain(
                crate::diagnose::blind_spots(cluster, None).into_iter().filter(|gap| gap.kind == Kind::Pod),
            )
            .map(Caveat::Unseen)
            .dedup()
            .collect_vec();
        let mut anchors = Anchors::new(Twin::as_it_is(&start, settings));
        let prover = Prover::new(&start, settings, reserve);
        let mut search = Search { prover, progress, start: &start, going: Vec::new(), keep: BTreeMap::new() };
        let mut free = Vec::new();
        for host in start
            .nodes()
            .sorted(start.nodes().all())
            .into_iter()
            .filter(|host| cluster.nodes().find(host.name()).is_some())
        {
            match anchors.of(host).or((!unseen.is_empty()).then_some(Keep::Unknown)) {
                Some(why) => drop(search.keep.insert(host.name().clone(), why)),
                None => free.push(host),
            }
        }
        progress.expect(free.len());
        let pools =
            free.iter().copied().into_group_map_by(|host| pool_of(host)).into_values().map(in_order_of_trial);
        let pools = pools
            .sorted_by_key(|pool| pool.first().map(|host| (host.allocatable.get(CPU), host.name())))
            .collect_vec();
        pools.iter().fold(start.clone(), |now, pool| search.empty_pool(now, pool));
        let (mut end, mut plays) = search.back_off().unwrap_or_else(|| (Twin::as_it_is(&start, settings), 0));
        if start.nodes().len() <= MOST_NODES_TRIED_SINGLY {
            (end, plays) = search.top_up(&pools.concat()).unwrap_or((end, plays));
        }
        let Search { mut going, keep, .. } = search;
        going.sort();
        let [_, with_empty_dir] = end.refused_by_kubectl();
        let moving = going.iter().filter_map(|name| start.nodes().find(name)).flat_map(|host| &host.pods);
        let with_host_path = moving.filter(|pod| {
            !pod.is_tied_to_node() && pod.spec().volumes.iter().any(|volume| volume.host_path.is_some())
        });
        let interrupted =
            end.outcomes().filter(Outcome::is_interrupted).map(|outcome| (outcome.kind, outcome.key));
        let drained = with_all_cordoned(end.cluster(), &start, &going);
        Self {
            with_host_path: with_host_path.map(|pod| pod.key()).collect(),
            interrupted: interrupted.collect(),
            pools: pools_left(&drained, &going),
            comebacks: comebacks(&drained, with_pools, &going),
            remove: going,
            keep,
            with_empty_dir,
            plays,
            reserve,
            waiting: start.waiting_pods().len(),
            caveats: unseen.into_iter().chain(end.caveats().iter().cloned()).collect(),
        }
    }

    pub fn standing(&self) -> Standing {
        if self.caveats.iter().any(Caveat::leaves_it_open) { Standing::Unknown } else { Standing::Well }
    }
}

/// A play deletes the nodes that pods come back to, and they still count among those that go.
fn with_all_cordoned(end: &Cluster, start: &Cluster, going: &[Str]) -> Cluster {
    let mut whole = end.clone();
    for host in going
        .iter()
        .filter(|name| end.nodes().find(name).is_none())
        .filter_map(|name| start.nodes().find(name))
    {
        let mut node = Node::clone(&host.node);
        node.spec.unschedulable = true;
        whole.put(node);
    }
    whole
}

impl<'a> Search<'a> {
    /// Returns the cluster with those that can go drained.
    fn empty_pool(&mut self, mut now: Cluster, pool: &[&Host]) -> Cluster {
        let is_small = self.start.nodes().len() <= MOST_NODES_TRIED_SINGLY;
        let mut left: VecDeque<_> = pool.iter().map(|host| host.name().clone()).collect();
        let (mut most, mut misses) = (if is_small { 1 } else { left.len() }, 0);
        while !left.is_empty() && (is_small || misses < MOST_MISSES) {
            let tried = left.drain(..likely_to_go(&now, &left).clamp(1, most)).collect_vec();
            match (self.prover.try_draining(&now, &tried), &tried[..]) {
                (Ok(drained), _) => {
                    (now, misses) = (drained, 0);
                    self.progress.advance(tried.len());
                    self.going.extend(tried);
                }
                (Err(setback), [node]) => {
                    misses += 1;
                    self.progress.advance(1);
                    self.keep.insert(node.clone(), setback.why);
                }
                (Err(setback), _) => {
                    let blamed: HashSet<_> = setback.blamed.into_iter().collect();
                    let (mut suspects, mut others): (Vec<_>, Vec<_>) =
                        tried.iter().cloned().partition(|node| blamed.contains(node));
                    // Where many nodes are blamed, it is room that has run out.
                    if suspects.is_empty() || suspects.len() * 4 > tried.len() {
                        (most, suspects, others) = (tried.len() / 2, Vec::new(), tried);
                    } else {
                        most = others.len();
                    }
                    others.into_iter().rev().for_each(|node| left.push_front(node));
                    left.extend(suspects);
                }
            }
        }
        self.progress.advance(left.len());
        self.keep.extend(left.into_iter().map(|node| (node, Keep::Untried(misses))));
        now
    }

    /// Gives nodes back until the proof holds, ever more at a time, from the pool that runs short.
    fn back_off(&mut self) -> Option<(Twin<'a>, usize)> {
        let pool = |name: &Str| self.start.nodes().find(name).map(pool_of);
        for round in 0.. {
            let setback = match self.prover.prove(&self.going) {
                Ok(proof) => return Some(proof),
                Err(_) if self.going.is_empty() => break,
                Err(setback) => setback,
            };
            let short = setback
                .blamed
                .first()
                .map(pool)
                .filter(|short| self.going.iter().any(|node| pool(node) == *short));
            let is_of_it = |node: &Str| short.as_ref().is_none_or(|short| pool(node) == *short);
            let there = self.going.iter().filter(|node| is_of_it(node)).cloned().collect_vec();
            let count = (there.len() / (32_usize >> round.min(5))).max(1);
            let back: HashSet<_> = there.into_iter().rev().take(count).collect();
            self.going.retain(|node| !back.contains(node));
            self.keep.extend(
                back.into_iter()
                    .map(|node| (node, if count == 1 { setback.why.clone() } else { Keep::Margin })),
            );
        }
        None
    }

    /// Tries each node that stays together with all that go. Returns the last proof that held.
    fn top_up(&mut self, candidates: &[&Host]) -> Option<(Twin<'a>, usize)> {
        let staying = candidates
            .iter()
            .map(|host| host.name())
            .filter(|name| self.keep.contains_key(*name))
            .collect_vec();
        let mut last = None;
        self.progress.expect(staying.len());
        for name in staying {
            match self.prover.prove(&[&self.going[..], std::slice::from_ref(name)].concat()) {
                Ok(proof) => {
                    last = Some(proof);
                    self.keep.remove(name);
                    self.going.push(name.clone());
                }
                Err(setback) => drop(self.keep.insert(name.clone(), setback.why)),
            }
            self.progress.advance(1);
        }
        last
    }
}

/// The smallest first, since most of those can go. Zones take turns, so that each keeps its share.
fn in_order_of_trial(pool: Vec<&Host>) -> Vec<&Host> {
    let zones = pool.into_iter().into_group_map_by(|host| host.node.zone()).into_values();
    let turns = zones.flat_map(|zone| {
        let size = zone.len();
        let emptiest_first =
            zone.into_iter().sorted_by_key(|host| (host.demand.requests.get(CPU), host.name()));
        emptiest_first.enumerate().map(move |(turn, host)| ((turn + 1) * 1000 / size, host))
    });
    let key = |(turn, host): &(usize, &Host)| {
        (!host.node.spec.unschedulable, host.allocatable.get(CPU), *turn, host.name().clone())
    };
    turns.sorted_by_cached_key(key).map(|(_, host)| host).collect()
}

/// By sums alone: how many of the first nodes the pool's free room makes up for.
fn likely_to_go(cluster: &Cluster, nodes: &VecDeque<Str>) -> usize {
    let hosts = nodes.iter().filter_map(|name| cluster.nodes().find(name)).collect_vec();
    let covered = |resource: &str| {
        let free: f64 = hosts.iter().map(|host| host.free(resource).max(0) as f64).sum();
        let mut taken = hosts.iter().scan(0.0, |sum, host| {
            *sum += host.allocatable.get(resource) as f64;
            Some(*sum)
        });
        taken.position(|sum| sum > free * SHARE_OF_FREE_ROOM).unwrap_or(hosts.len())
    };
    [CPU, MEMORY, PODS].map(covered).into_iter().min().unwrap_or(0)
}

/// `going` is sorted.
fn pools_left(end: &Cluster, going: &[Str]) -> Vec<PoolLeft> {
    let pools = end
        .nodes()
        .iter()
        .into_group_map_by(|host| pool_of(host))
        .into_iter()
        .sorted_by(|a, b| a.0.cmp(&b.0));
    let left = pools.map(|(name, hosts)| PoolLeft {
        name,
        nodes: hosts.len(),
        staying: hosts.iter().filter(|host| going.binary_search(host.name()).is_err()).count(),
        headroom: Headroom::among(&hosts),
    });
    left.collect()
}
