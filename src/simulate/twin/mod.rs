//! The twin: a copy of the cluster on which its control loops are played until nothing changes.
//!
//! ```text
//! change ─▶ controllers ─▶ admission ─▶ queues ─▶ scheduler ─▶ kubelets
//!               ▲                                     │ preempts    │
//!               └────────────── pods end: evicted, preempted, rolled ┘
//! ```
//!
//! Once all that is at rest, the autoscalers make nodes for the pods that still wait, and it goes on.
//!
//! It has no clock: what is bound to happen, such as an eviction after `tolerationSeconds`, happens.
//! A workload is tracked only once something touches it, so the work follows the change.

mod admission;
mod autoscalers;
mod budgets;
mod controllers;
mod drain;
mod edits;
mod filling;
mod gangs;
mod holding;
mod kubelet;
mod node_edits;
mod outcome;
mod queue;
mod scheduler;
mod storage;
mod tracked;
mod tracking;
mod upgrade;
mod workload_edits;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

pub use budgets::Tally;
pub use drain::{Budget, Hold};
pub use filling::Filled;
pub use gangs::Together;
pub use outcome::{Affected, Fate, Outcome};
pub use tracked::Holdup;
pub use tracking::autoscaler_of;

use super::caveat::Caveat;
use crate::cluster::{Cluster, Key, Kind, Pod, Str};
use crate::fit::Settings;
use controllers::Step;
use tracked::{Controller, Tracked, TrackedId};

/// A rollout of one pod at a time takes a few rounds for each pod.
const MOST_ROUNDS: usize = 30_000;
const MANY_WORKLOADS: usize = 2_000;

/// A pod that the scheduler evicts, and the pod that takes its room.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preempted {
    pub victim: Arc<Pod>,
    pub preemptor: Arc<Pod>,
}

/// A clone goes on from the same point, on a course of its own.
#[derive(Clone)]
pub struct Twin<'a> {
    settings: &'a Settings,
    cluster: Cluster,
    workloads: Vec<Tracked>,
    ids: HashMap<(Kind, Key), TrackedId>,
    /// Those whose controller has something new to look at.
    dirty: BTreeSet<TrackedId>,
    /// Those with a pod that may start or end.
    in_motion: BTreeSet<TrackedId>,
    /// The namespaces whose admission has changed, so that a running pod no longer shows what a new one gets.
    readmitted: Vec<Str>,
    queue_controllers: Vec<Box<dyn super::queueing::QueueController>>,
    /// The members of gangs that found no node when their gang was last tried.
    left_over: BTreeSet<Key>,
    queue: queue::Queue,
    chooser: scheduler::Chooser,
    scored_nodes: usize,
    storage: storage::Storage,
    budgets: budgets::Budgets,
    drain: drain::Drain,
    upgrade: upgrade::Upgrade,
    pools: autoscalers::Pools,
    preempted: Vec<Preempted>,
    caveats: Vec<Caveat>,
    has_skipped_backlog: bool,
}

impl<'a> Twin<'a> {
    /// The cluster once that has happened which is under way in any case.
    pub fn new(cluster: &Cluster, settings: &'a Settings) -> Self {
        let mut twin = Self::as_it_is(cluster, settings);
        twin.take_up_what_is_under_way();
        twin.settle();
        twin.begin();
        twin
    }

    /// The cluster at this instant: no pod that waits, starts or ends goes on until it is touched.
    pub fn as_it_is(cluster: &Cluster, settings: &'a Settings) -> Self {
        Self {
            settings,
            cluster: cluster.clone(),
            workloads: Vec::new(),
            ids: HashMap::default(),
            dirty: BTreeSet::new(),
            in_motion: BTreeSet::new(),
            readmitted: Vec::new(),
            queue_controllers: crate::installed::queueing()
                .filter_map(|system| system.queue_controller())
                .collect(),
            left_over: BTreeSet::new(),
            queue: Default::default(),
            scored_nodes: scheduler::SCORED_NODES,
            chooser: scheduler::Chooser::new(),
            storage: Default::default(),
            budgets: Default::default(),
            drain: Default::default(),
            upgrade: Default::default(),
            pools: autoscalers::Pools::of(cluster, settings),
            preempted: Vec::new(),
            caveats: Vec::new(),
            has_skipped_backlog: false,
        }
    }

    /// For one who plays many changes: each play scores only so many nodes.
    pub fn scoring_at_most(mut self, nodes: usize) -> Self {
        self.scored_nodes = nodes;
        self.begin();
        self
    }

    /// Makes this the moment against which outcomes are measured.
    pub fn begin(&mut self) {
        self.workloads.iter_mut().for_each(Tracked::begin);
        self.preempted.clear();
        self.caveats.clear();
        self.chooser = self.chooser.for_play(0, self.scored_nodes);
    }

    /// A copy that breaks ties and takes turns in its own way. Play 0 goes by priority and by name.
    pub fn play(&self, number: u64) -> Self {
        Self { chooser: self.chooser.for_play(number, self.scored_nodes), ..self.clone() }
    }

    /// Whether so many workloads are in play that a second play would cost too much.
    pub fn is_large(&self) -> bool {
        self.workloads.len() > MANY_WORKLOADS
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub fn settings(&self) -> &'a Settings {
        self.settings
    }

    pub fn preempted(&self) -> &[Preempted] {
        &self.preempted
    }

    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats
    }

    /// Whether a pod that was waiting has gone without a try, for lack of time.
    pub fn has_skipped_backlog(&self) -> bool {
        self.has_skipped_backlog
    }

    /// How many nodes it has looked at for all its pods. Nothing was chosen if this is 0.
    pub fn effort(&self) -> usize {
        self.chooser.effort
    }

    pub fn settle(&mut self) {
        // A controller acts on a change sooner than kubectl starts to evict.
        if self.drain.is_ahead() {
            self.run_controllers();
        }
        let mut was_quiet = false;
        for _ in 0..MOST_ROUNDS {
            // In a large play, the pods that have failed wait until all else has come to rest.
            let retries = was_quiet || !self.is_large();
            let mut has_moved = self.evict_for_drain();
            has_moved |= self.run_controllers();
            // A replacement usually meets the scheduler while the old pod is still shutting down.
            if self.chooser.pods_end_quickly() {
                has_moved |= self.run_kubelets();
            }
            has_moved |= self.run_scheduler(retries);
            has_moved |= self.run_kubelets();
            has_moved |= self.run_queue_controllers();
            was_quiet = !has_moved;
            if !has_moved
                && retries
                && self.dirty.is_empty()
                && !self.run_autoscalers()
                && !self.drain.move_on()
                && !self.roll_on()
            {
                return self.show_waiting_pods();
            }
        }
        self.note(Caveat::Unfinished);
        self.show_waiting_pods();
    }

    fn run_controllers(&mut self) -> bool {
        let mut has_moved = false;
        for id in std::mem::take(&mut self.dirty) {
            let of_child = self.refusal_of_child(id);
            let steps = controllers::plan(&mut self.workloads[id], self.cluster.nodes(), of_child.is_none());
            if self.workloads[id].controller != Controller::None {
                self.workloads[id].refusal = None;
            }
            // Each revision has a controller of its own, which one refusal stops.
            let mut refused = Vec::new();
            let is_held = self.workloads[id].refusal.is_some() || self.workloads[id].queued.is_some();
            for step in steps {
                match step {
                    Step::Delete(name) => self.delete(id, &name),
                    Step::Create(revision, _) if is_held || refused.contains(&revision) => continue,
                    Step::Create(revision, slot) => {
                        if let Err(refusal) = self.create(id, &revision, &slot) {
                            let tracked = &mut self.workloads[id];
                            if tracked.refusal.is_none() || revision == tracked.revision {
                                tracked.refusal = Some(refusal);
                            }
                            refused.push(revision);
                            continue;
                        }
                    }
                }
                has_moved = true;
            }
            if of_child.is_some() {
                self.workloads[id].refusal = of_child;
            }
            if std::mem::take(&mut self.workloads[id].has_resized) {
                self.dirty.insert(id);
            }
        }
        has_moved
    }

    /// Has its controller and its kubelets look at a workload, and puts it among the outcomes.
    fn touch(&mut self, id: TrackedId) {
        self.dirty.insert(id);
        if !std::mem::replace(&mut self.workloads[id].is_touched, true) {
            self.in_motion.insert(id);
        }
    }

    pub(super) fn note(&mut self, caveat: Caveat) {
        if !self.caveats.contains(&caveat) {
            self.caveats.push(caveat);
        }
    }
}
