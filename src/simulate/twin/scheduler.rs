//! Gives each waiting pod the node with the best score, by preemption if need be.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use itertools::Itertools;

use super::queue::Entry;
use super::tracked::{Holdup, State};
use super::{Preempted, Twin};
use crate::cluster::{CPU, Cluster, Kind, MEMORY, NodeId, NodeSet, Nodes, Object, Pod, Shape};
use crate::fit::{Eviction, PreemptionFailure, Prepared};
use crate::merge::{Constraint, Question};
use crate::simulate::caveat::Caveat;

/// How many nodes are scored in one play. After that each pod takes the next node in turn that
/// fits, which comes near the even spread that the default scores aim for.
pub(super) const SCORED_NODES: usize = 500_000;
/// The scheduler compares the victims on this share of the nodes, and on at least so many.
const CANDIDATE_PERCENTAGE: usize = 10;
const LEAST_CANDIDATES: usize = 100;
const CANDIDATES_PAST_SCORING: usize = 3;
const LOOKS_PAST_SCORING: usize = 100;
/// Once so many nodes in turn have failed, it is quicker to test them all together.
const NODES_TRIED_SINGLY: usize = 24;
const SIFTS_FOR_A_SCORE: usize = 10;

/// Why a pod was not placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Miss {
    NoRoom,
    /// A check has no answer on some node.
    Unknown,
}

impl Miss {
    pub fn holding(self, pod: &Arc<Pod>) -> Holdup {
        if self == Self::NoRoom { Holdup::NoNode(pod.clone()) } else { Holdup::Unknown(pod.clone()) }
    }
}

/// All that the real cluster leaves to chance.
#[derive(Clone)]
pub(super) struct Chooser {
    /// `None` in the play that goes by priority and by name.
    dice: Option<fastrand::Rng>,
    /// Shuffled, so that neighbours are in different zones and racks. All plays share it.
    ring: Arc<OnceLock<Vec<NodeId>>>,
    cursor: usize,
    pub effort: usize,
    backlog_effort: usize,
    /// Past the scores, a shape for which no eviction was found is not searched for again.
    without_victims: HashSet<Shape>,
    /// As one pass of the scheduler began: the most CPU and memory free on a node, and the lowest priority.
    room: Option<([i64; 2], Option<i32>)>,
    scored_nodes: usize,
}

impl Chooser {
    pub fn new() -> Self {
        Self {
            dice: None,
            ring: Arc::default(),
            cursor: 0,
            effort: 0,
            backlog_effort: 0,
            without_victims: HashSet::default(),
            room: None,
            scored_nodes: SCORED_NODES,
        }
    }

    pub fn for_play(&self, play: u64, scored_nodes: usize) -> Self {
        let mut dice = (play > 0).then(|| fastrand::Rng::with_seed(play));
        let cursor = dice.as_mut().map_or(0, |dice| dice.usize(..SCORED_NODES));
        Self { dice, ring: self.ring.clone(), cursor, scored_nodes, ..Self::new() }
    }

    pub fn pods_end_quickly(&mut self) -> bool {
        self.dice.as_mut().is_some_and(fastrand::Rng::bool)
    }

    pub fn forget_nodes(&mut self) {
        (self.ring, self.cursor) = (Arc::default(), 0);
    }

    fn scores(&self) -> bool {
        self.effort < self.scored_nodes
    }

    fn pick<T>(&mut self, mut tied: Vec<T>, nodes: &Nodes, node: fn(&T) -> NodeId) -> Option<T> {
        let at = match &mut self.dice {
            Some(dice) if !tied.is_empty() => dice.usize(..tied.len()),
            _ => tied.iter().position_min_by_key(|one| nodes[node(one)].name())?,
        };
        Some(tied.swap_remove(at))
    }

    /// Each of some nodes once, from where the last search ended.
    fn lap<'a>(
        &'a self,
        nodes: &Nodes,
        among: &'a NodeSet,
    ) -> impl Iterator<Item = (usize, NodeId)> + use<'a> {
        let ring = self.ring.get_or_init(|| {
            let mut ring = nodes.sorted(nodes.all()).iter().map(|host| host.id).collect_vec();
            fastrand::Rng::with_seed(0).shuffle(&mut ring);
            ring
        });
        let first = self.cursor % ring.len().max(1);
        let turns = (first..ring.len()).chain(0..first).map(|turn| (turn, ring[turn]));
        turns.filter(|(_, node)| among.contains(*node)).take(among.count_ones(..))
    }

    fn node_for(&mut self, prepared: &Prepared) -> Result<NodeId, Miss> {
        let (cluster, nodes) = (prepared.cluster(), prepared.cluster().nodes());
        let mut has_doubt = cluster.coverage_gap(Kind::Node, None).is_some();
        let mut fits = |node: &NodeId| {
            prepared.fits_with(*node, &[], &[]).unwrap_or_else(|| {
                has_doubt = true;
                false
            })
        };
        let pod = prepared.pod();
        let named = crate::merge::daemon_node(pod).filter(|_| pod.is_tied_to_node() || pod.node.is_some());
        let nominated = pod.nominated_node().and_then(|name| nodes.find(name)).map(|host| host.id);
        let chosen = if let Some(name) = named {
            self.effort += 1;
            nodes.find(&name).map(|host| host.id).filter(fits)
        } else if let Some(node) = nominated.filter(&mut fits) {
            Some(node)
        } else if self.scores() {
            let (fitting, is_open) = prepared.sift(prepared.shortlist());
            has_doubt |= is_open;
            // The scores look at the pods placed so far, too.
            self.effort += if fitting.is_clear() {
                nodes.id_limit() / SIFTS_FOR_A_SCORE + 1
            } else {
                nodes.id_limit() + self.effort / 2_000
            };
            let leaders = prepared.scores_among(fitting.ones().collect()).leaders();
            self.pick(leaders, nodes, |node| *node)
        } else {
            let shortlist = prepared.shortlist();
            let near = self.lap(nodes, &shortlist).take(NODES_TRIED_SINGLY).find(|(_, node)| fits(node));
            let found = near.or_else(|| {
                let (fitting, is_open) = prepared.sift(shortlist);
                has_doubt |= is_open;
                self.lap(nodes, &fitting).next()
            });
            self.cursor = found.map_or(self.cursor, |(turn, _)| turn + 1);
            self.effort += 1;
            found.map(|(_, node)| node)
        };
        chosen.ok_or(if has_doubt { Miss::Unknown } else { Miss::NoRoom })
    }

    fn eviction_for(&mut self, prepared: &Prepared, open: &NodeSet) -> Result<Eviction, Miss> {
        let nodes = prepared.cluster().nodes();
        let most = match self.scores() {
            true => (nodes.len() * CANDIDATE_PERCENTAGE / 100).max(LEAST_CANDIDATES),
            false => CANDIDATES_PAST_SCORING,
        };
        let in_turn = self.lap(nodes, open).map(|(_, node)| node);
        let looks = if self.scores() { usize::MAX } else { LOOKS_PAST_SCORING };
        let cheapest = prepared.cheapest_evictions(in_turn.take(looks), most);
        self.cursor += most;
        // Finding a node's victims costs about as much as scoring this many nodes, and more once pods outgrow the caches.
        self.effort += most.min(nodes.len()) * if most > LEAST_CANDIDATES { 300 } else { 30 };
        match cheapest {
            Ok(tied) => self.pick(tied, nodes, |eviction| eviction.node).ok_or(Miss::NoRoom),
            Err(PreemptionFailure::Unknown(_)) => Err(Miss::Unknown),
            Err(_) => Err(Miss::NoRoom),
        }
    }
}

impl Twin<'_> {
    pub(super) fn run_scheduler(&mut self, retries: bool) -> bool {
        let entries = if retries { self.queue.take(self.cluster.nodes()) } else { self.queue.take_new() };
        self.chooser.room = None;
        let mut entries = self.past_the_queues(entries);
        let mut has_placed = self.place_gangs(&mut entries);
        entries.sort_by_key(|entry| Reverse(entry.pod.priority()));
        let mut runs = entries.chunk_by(|a, b| are_alike(&self.cluster, &a.pod, &b.pod)).collect_vec();
        if let Some(dice) = &mut self.chooser.dice {
            // Pods arrive one by one, faster than they queue up, so priority does not order them.
            if entries.len() < LEAST_CANDIDATES {
                runs = entries.chunks(1).collect();
            }
            dice.shuffle(&mut runs);
        }
        // A new node gets its daemons before it is ready for other pods.
        runs.sort_by_key(|run| !run[0].pod.is_tied_to_node());
        // Run by run, the waiting copies of the pods give their memory to the placed ones.
        let runs = runs.into_iter().map(<[Entry]>::to_vec).collect_vec();
        drop(entries);
        for run in runs {
            let mut run = &run[..];
            while let [first, ..] = run {
                if first.workload.is_none() && !self.has_time_for(&first.pod) {
                    run.iter().for_each(|entry| self.queue.park(entry.clone()));
                    break;
                }
                let (placed, miss) = self.place(&run.iter().map(|entry| entry.pod.clone()).collect_vec());
                let failed = run.get(placed.len()).unwrap_or(first);
                has_placed |= !placed.is_empty();
                let (bound, rest) = run.split_at(placed.len());
                bound.iter().zip(placed).for_each(|(entry, pod)| self.take_up(entry, pod));
                run = rest;
                let Some(miss) = miss else { continue };
                // A pod that was given room is placed by the next try.
                if let Err(miss) = if miss == Miss::NoRoom { self.preempt(&failed.pod) } else { Err(miss) } {
                    std::mem::take(&mut run).iter().for_each(|entry| self.park(entry, miss));
                }
            }
        }
        has_placed
    }

    /// For a pod that was waiting already. One that asks for more than any node has left stays so at no cost.
    fn has_time_for(&mut self, pod: &Pod) -> bool {
        let Self { cluster, chooser, .. } = self;
        let (most_free, lowest_priority) = *chooser.room.get_or_insert_with(|| {
            let nodes = cluster.nodes();
            let most = |resource| {
                nodes.all().ones().map(|node| nodes.levels(resource).on(node).free()).max().unwrap_or(0)
            };
            ([CPU, MEMORY].map(most), nodes.iter().filter_map(|host| host.lowest_priority).min())
        });
        let is_too_large = [CPU, MEMORY]
            .iter()
            .zip(most_free)
            .any(|(resource, free)| pod.demand().requests.get(resource) > free.max(0));
        if is_too_large && lowest_priority.is_none_or(|lowest| lowest >= pod.priority()) {
            return false;
        }
        chooser.backlog_effort += cluster.nodes().id_limit();
        // A backlog that no change has touched gets as many looks at nodes as the scores do.
        let has_time = chooser.backlog_effort <= chooser.scored_nodes;
        if !has_time {
            self.has_skipped_backlog = true;
            self.note(Caveat::Backlog);
        }
        has_time
    }

    /// Binds alike pods in a row, without preemption. Returns those that have a node, and why the
    /// next has none. It stops after a pod that binds a claim, since that changes the rules.
    pub(super) fn place(&mut self, pods: &[Arc<Pod>]) -> (Vec<Arc<Pod>>, Option<Miss>) {
        let Some(first) = pods.first() else { return (Vec::new(), None) };
        // Binding a pod that is known only by the picture must find it still waiting there.
        if self.cluster.get::<Pod>(&first.key()).is_some() {
            self.track_owner(first);
        }
        if self.storage.fails_to_provision(&self.cluster, first) {
            return (Vec::new(), Some(Miss::NoRoom));
        }
        // The rules hold the only copy meanwhile, so that a write copies nothing.
        let cluster = std::mem::take(&mut self.cluster);
        let mut prepared = Prepared::new(&cluster, self.settings, &question(first));
        drop(cluster);
        let (mut placed, mut miss, mut claimed) = (Vec::new(), None, Vec::<Object>::new());
        for pod in pods {
            match self.chooser.node_for(&prepared) {
                Ok(node) => {
                    claimed = self.storage.claim(&prepared, pod, node);
                    placed.push(prepared.place(pod, node));
                }
                Err(why) => miss = Some(why),
            }
            if miss.is_some() || !claimed.is_empty() {
                break;
            }
        }
        self.cluster = prepared.into_cluster();
        claimed.into_iter().for_each(|object| self.cluster.put(object));
        if !self.chooser.scores() {
            self.note(Caveat::Approximated);
        }
        (placed, miss)
    }

    pub(super) fn take_up(&mut self, entry: &Entry, bound: Arc<Pod>) {
        let id = entry.workload.unwrap_or_else(|| self.track_owner(&bound));
        self.queue.stir(&bound);
        if let Some(replica) = self.workloads[id].set_state(&bound.name, State::Starting) {
            replica.pod = bound;
        }
        self.touch(id);
        self.in_motion.insert(id);
    }

    fn park(&mut self, entry: &Entry, miss: Miss) {
        let replica = entry.workload.and_then(|id| self.workloads[id].replica_mut(&entry.pod.name));
        if let Some(replica) = replica {
            replica.hold(miss.holding(&entry.pod));
        }
        self.queue.park(entry.clone());
    }

    /// The victims end at once: while they shut down, the scheduler holds their room for this pod.
    fn preempt(&mut self, pod: &Arc<Pod>) -> Result<(), Miss> {
        let mut hosts = self.cluster.nodes().iter();
        if pod.node.is_some()
            || !hosts.any(|host| host.lowest_priority.is_some_and(|lowest| lowest < pod.priority()))
        {
            return Err(Miss::NoRoom);
        }
        drop(hosts);
        let shape = self.cluster.shape_of(pod);
        if self.chooser.without_victims.contains(&shape) {
            return Err(Miss::NoRoom);
        }
        let open = Prepared::new(&self.cluster, self.settings, &question(pod)).open_to_eviction();
        if open.is_clear() {
            return Err(Miss::NoRoom);
        }
        if self.chooser.scores() || !self.is_large() {
            self.show_budgets();
        }
        let found =
            self.chooser.eviction_for(&Prepared::new(&self.cluster, self.settings, &question(pod)), &open);
        if matches!(found, Err(Miss::NoRoom)) && !self.chooser.scores() {
            self.chooser.without_victims.insert(shape);
        }
        let Eviction { victims, .. } = found?;
        let mut has_freed_room = false;
        for victim in victims {
            self.watch_budgets_of(&victim);
            if !victim.is_terminating() {
                self.preempted.push(Preempted { victim: victim.clone(), preemptor: pod.clone() });
            }
            let id = self.evict(&victim);
            has_freed_room |= self.end_if_it_can(id, &victim.name);
        }
        if has_freed_room { Ok(()) } else { Err(Miss::NoRoom) }
    }

    /// Pods that are made and bound in one go never enter the picture as waiting.
    pub(super) fn show_waiting_pods(&mut self) {
        for Entry { pod, workload } in self.queue.parked() {
            if workload.is_some() && pod.node.is_none() {
                self.cluster.put(Object::Pod(pod.clone()));
            }
        }
    }
}

/// A pod that names its node goes past the scheduler, and the kubelet minds no cordon.
fn question(pod: &Arc<Pod>) -> Question {
    let switched =
        if pod.node.is_some() { vec![Constraint::Uncordoned, Constraint::Tolerations] } else { Vec::new() };
    Question { switched, ..Question::new(pod.clone()) }
}

/// Whether the rules of one serve for the other.
pub(super) fn are_alike(cluster: &Cluster, a: &Pod, b: &Pod) -> bool {
    let is_plain = |pod: &Pod| pod.nominated_node().is_none() && !pod.has_claims_of_its_own();
    a.template() == b.template()
        && a.demand() == b.demand()
        && is_plain(a)
        && is_plain(b)
        && cluster.shape_of(a) == cluster.shape_of(b)
}
