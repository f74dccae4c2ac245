//! A cluster's queues: each tree and each line is worked out when it is first asked for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use itertools::Itertools;

use super::api::{
    AdmissionCheck, ClusterQueue, Cohort, LocalQueue, Policy, ResourceFlavor, Topology, Workload,
};
use super::faults;
use super::flavors::{Attempt, Resume, Search};
use super::register::Register;
use super::tree::{Outline, Tree, UnitId};
use super::work::Work;
use crate::cluster::{Cluster, Key, Kind, Str};

/// A longer chain of cohorts is taken for a cycle.
const DEEPEST: usize = 64;

/// It is valid for the cluster that it was made from.
pub struct Books {
    pub register: Register,
    /// In the order of their roots.
    groves: Vec<Grove>,
    /// By ClusterQueue.
    entries: HashMap<Str, Entry>,
    /// By ClusterQueue, shape, and whether all work is supposed to have ended.
    attempts: Mutex<HashMap<(Str, u64, bool), Arc<Attempt>>>,
}

struct Grove {
    outline: Outline,
    is_in_cycle: bool,
    tree: OnceLock<Arc<Tree>>,
    /// The work of other trees that has been promised nodes.
    neighbours: OnceLock<Vec<Arc<Work>>>,
}

struct Entry {
    grove: usize,
    unit: UnitId,
    local_queues: Vec<Key>,
    line: OnceLock<Vec<Arc<Work>>>,
}

/// A ClusterQueue in its tree.
#[derive(Clone)]
pub struct Seat {
    pub tree: Arc<Tree>,
    pub unit: UnitId,
    pub queue: Arc<ClusterQueue>,
}

impl Seat {
    pub fn name(&self) -> &Str {
        &self.queue.metadata.name
    }

    /// Every queue of its tree.
    pub fn all(&self) -> impl Iterator<Item = Self> {
        self.tree.queues().map(|(unit, queue)| Self { tree: self.tree.clone(), unit, queue: queue.clone() })
    }
}

impl Books {
    pub fn of(cluster: &Cluster) -> Arc<Self> {
        let kinds = [
            Workload::KIND,
            ClusterQueue::KIND,
            LocalQueue::KIND,
            Cohort::KIND,
            ResourceFlavor::KIND,
            Topology::KIND,
            AdmissionCheck::KIND,
            Kind::Namespace,
            Kind::LimitRange,
            Kind::RuntimeClass,
            Kind::Node,
            Kind::Pod,
        ];
        cluster.derived(&kinds, || Self::new(cluster, Register::clone(&Register::of(cluster))))
    }

    /// A Job that is queued anew gives its quota back first.
    pub fn without_former_grant_of(self: Arc<Self>, cluster: &Cluster, work: &Work) -> Arc<Self> {
        if work.grant.is_some() || self.register.get(&work.key).is_none_or(|former| former.grant.is_none()) {
            return self;
        }
        let mut register = self.register.clone();
        register.remove(&work.key);
        Arc::new(Self::new(cluster, register))
    }

    pub fn new(cluster: &Cluster, register: Register) -> Self {
        let (groves, mut entries) = (groves(cluster), HashMap::default());
        for (grove, found) in groves.iter().enumerate() {
            for (unit, (name, ..)) in
                found.outline.iter().enumerate().filter(|(_, (.., queue))| queue.is_some())
            {
                entries.insert(
                    name.clone(),
                    Entry { grove, unit, local_queues: Vec::new(), line: OnceLock::new() },
                );
            }
        }
        for local in cluster.all::<LocalQueue>() {
            entries
                .entry(local.spec.cluster_queue.clone())
                .and_modify(|entry| entry.local_queues.push(local.key()));
        }
        Self { register, groves, entries, attempts: Mutex::default() }
    }

    fn tree<'a>(&self, cluster: &Cluster, grove: &'a Grove) -> &'a Arc<Tree> {
        grove
            .tree
            .get_or_init(|| Arc::new(Tree::new(cluster, &self.register, &grove.outline, grove.is_in_cycle)))
    }

    pub fn trees<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = &'a Arc<Tree>> {
        self.groves.iter().map(|grove| self.tree(cluster, grove))
    }

    pub fn seat(&self, cluster: &Cluster, queue: &str) -> Option<Seat> {
        let Entry { grove, unit, .. } = self.entries.get(queue)?;
        let tree = self.tree(cluster, &self.groves[*grove]).clone();
        Some(Seat { queue: tree.units[*unit].queue.clone()?, unit: *unit, tree })
    }

    /// All that waits for a ClusterQueue, in no order.
    pub fn waiting(&self, queue: &str) -> impl Iterator<Item = &Arc<Work>> {
        self.entries
            .get(queue)
            .into_iter()
            .flat_map(|entry| &entry.local_queues)
            .flat_map(|key| self.register.waiting(key))
    }

    /// Those of them that it would try, in order.
    pub fn line(&self, cluster: &Cluster, seat: &Seat) -> &[Arc<Work>] {
        let Some(entry) = self.entries.get(seat.name()) else { return &[] };
        entry.line.get_or_init(|| {
            let is_open = |key: &&Key| {
                cluster.get::<LocalQueue>(key).is_some_and(|local| !local.spec.stop_policy.holds())
                    && faults::admits_namespace(cluster, &seat.queue, &key.namespace)
            };
            let waiting =
                entry.local_queues.iter().filter(is_open).flat_map(|key| self.register.waiting(key));
            let is_ready = |work: &&Arc<Work>| {
                work.flaw.is_none()
                    && work.gated_by.is_none()
                    && !work.is_deactivated()
                    && !work.backs_off(cluster.as_of())
            };
            waiting.filter(is_ready).cloned().sorted_by(|a, b| a.rank().cmp(&b.rank())).collect()
        })
    }

    /// From the first flavor on. `is_bare` supposes that nothing runs.
    pub fn attempt(&self, cluster: &Cluster, seat: &Seat, work: &Work, is_bare: bool) -> Arc<Attempt> {
        let search = || Arc::new(self.search(cluster, seat, work, is_bare, &Resume::new()));
        let minds_age = seat.queue.spec.preemption.within_cluster_queue == Policy::LowerOrNewerEqualPriority;
        let is_newer = |other: &Work| other.priority == work.priority && work.arrival() < other.arrival();
        if minds_age
            && !is_bare
            && seat.tree.holders_of(seat.unit).iter().any(|holder| is_newer(&holder.work))
        {
            return search();
        }
        let (key, attempts) = ((seat.name().clone(), work.shape(), is_bare), || {
            self.attempts.lock().unwrap_or_else(PoisonError::into_inner)
        });
        if let Some(known) = attempts().get(&key) {
            return known.clone();
        }
        let found = search();
        attempts().insert(key, found.clone());
        found
    }

    pub fn search(
        &self,
        cluster: &Cluster,
        seat: &Seat,
        work: &Work,
        is_bare: bool,
        resume: &Resume,
    ) -> Attempt {
        let ledger = if is_bare { seat.tree.empty_ledger() } else { seat.tree.ledger() };
        Search {
            cluster,
            ledger,
            unit: seat.unit,
            queue: &seat.queue,
            work,
            neighbours: self.neighbours(cluster, seat),
            is_bare,
        }
        .run(resume)
    }

    fn neighbours(&self, cluster: &Cluster, seat: &Seat) -> &[Arc<Work>] {
        let Some(own) = self.entries.get(seat.name()).filter(|_| cluster.objects(Topology::KIND).len() > 0)
        else {
            return &[];
        };
        self.groves[own.grove].neighbours.get_or_init(|| {
            let others = self.entries.iter().filter(|(_, entry)| entry.grove != own.grove);
            let has_domains =
                |work: &&Arc<Work>| work.grant.iter().flat_map(|grant| &grant.domains).any(Option::is_some);
            others.flat_map(|(name, _)| self.register.holding(name)).filter(has_domains).cloned().collect()
        })
    }
}

/// A cohort needs no object: it exists once it is named.
fn groves(cluster: &Cluster) -> Vec<Grove> {
    let parent_of = |name: &Str| {
        Some(cluster.get::<Cohort>(&Key::global(name.clone()))?.spec.parent_name.clone())
            .filter(|parent| !parent.is_empty())
    };
    let chain = |first: &Str| {
        std::iter::successors(Some(first.clone()).filter(|name| !name.is_empty()), parent_of)
            .take(DEEPEST)
            .collect_vec()
    };
    let cohorts = cluster.all::<Cohort>().map(|cohort| (chain(&cohort.metadata.name), None));
    let queues = cluster.all::<ClusterQueue>().map(|queue| (chain(queue.cohort()), Some(queue.clone())));
    let (mut groves, mut places) = (BTreeMap::<(bool, Str), Grove>::new(), HashMap::<Str, UnitId>::default());
    for (mut above, queue) in cohorts.chain(queues) {
        let is_in_cycle = above.len() == DEEPEST;
        above.retain(|_| !is_in_cycle);
        let Some(root) = above.last().or(queue.as_ref().map(|queue| &queue.metadata.name)) else { continue };
        let new =
            || Grove { outline: Vec::new(), is_in_cycle, tree: OnceLock::new(), neighbours: OnceLock::new() };
        let outline = &mut groves.entry((above.is_empty(), root.clone())).or_insert_with(new).outline;
        let parent = above.iter().rev().fold(None, |parent, name| {
            Some(*places.entry(name.clone()).or_insert_with(|| {
                outline.push((name.clone(), parent, None));
                outline.len() - 1
            }))
        });
        outline.extend(queue.map(|queue| (queue.metadata.name.clone(), parent, Some(queue))));
    }
    groves.into_values().collect()
}
