//! `kubectl drain`: cordons all the nodes, then empties one after another through the eviction API.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::Twin;
use super::budgets::Tally;
use super::tracked::{State, TrackedId};
use crate::cluster::api::{BudgetSpec, Node, Phase, Taint};
use crate::cluster::{Field, Key, Kind, Pod, Str};
use crate::simulate::caveat::Caveat;

/// A drain of more pods than this empties all its nodes at once, which takes far fewer rounds.
const MOST_PODS_IN_TURN: usize = 1_000;

/// A disruption budget that blocks or slows a drain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    pub key: Key,
    pub spec: BudgetSpec,
    /// When the drain first met it.
    pub tally: Tally,
    /// The pods that it covers among those to evict.
    pub pods: Vec<Key>,
    pub hold: Hold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    /// It allows no eviction from the start.
    Shut,
    /// The evicted pods that never come back use it up.
    RunsOut,
    /// A pod is under another budget too, and the API server refuses to evict such a pod.
    Overlaps,
    /// Evictions wait for replacements to become ready.
    Slows,
}

impl Budget {
    pub fn blocks(&self) -> bool {
        self.hold != Hold::Slows
    }
}

#[derive(Clone, Default)]
pub(super) struct Drain {
    /// The nodes that have not had their turn.
    nodes: VecDeque<Vec<Str>>,
    begun: HashSet<Str>,
    /// The pods that are still there, on the nodes that have.
    evicting: Vec<(TrackedId, Str)>,
    /// How many of those belong to the node whose turn it is.
    awaited: usize,
    /// Each budget with the first count that the drain saw, its pods, and whether one had to wait.
    met: BTreeMap<Key, (Tally, Vec<Key>, bool)>,
    without_owner: Vec<Key>,
    with_empty_dir: Vec<Key>,
}

impl Drain {
    pub fn is_ahead(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// Gives up waiting for a node that does not empty, to see what the later ones run into.
    pub fn move_on(&mut self) -> bool {
        self.awaited = 0;
        self.is_ahead()
    }
}

impl Twin<'_> {
    pub fn drain(&mut self, names: &[Str]) {
        let mut pods = 0;
        for name in names {
            let Some(host) = self.cluster.nodes().find(name) else { continue };
            pods += host.pods.len();
            let mut node = Node::clone(&host.node);
            node.spec.unschedulable = true;
            if !node.has_taint(&Taint::cordon().key) {
                node.spec.taints.push(Taint::cordon());
            }
            // A cordon ends no pod and opens no node.
            self.cluster.put(node);
        }
        if pods > MOST_PODS_IN_TURN {
            self.drain.nodes.push_back(names.to_vec());
            self.note(Caveat::Approximated);
        } else {
            self.drain.nodes.extend(names.iter().map(|name| vec![name.clone()]));
        }
        let gaps =
            [self.cluster.gap(Kind::PodDisruptionBudget, None), self.cluster.field_gap(Field::EmptyDir)];
        gaps.into_iter().flatten().for_each(|gap| self.note(Caveat::Unseen(gap)));
    }

    pub(super) fn evict_for_drain(&mut self) -> bool {
        let Self { drain, workloads, .. } = self;
        let earlier = drain.evicting.len() - drain.awaited;
        let is_there = |(id, name): &(TrackedId, Str)| {
            workloads[*id].replicas.get(name).is_some_and(|replica| {
                // A StatefulSet's new pod has the name of the old one.
                replica.state != State::Waiting
                    && replica.pod.node.as_ref().is_some_and(|node| drain.begun.contains(node))
            })
        };
        let awaited = drain.evicting[earlier..].iter().filter(|pod| is_there(pod)).count();
        let left = drain.evicting.iter().filter(|pod| is_there(pod)).cloned().collect();
        (drain.evicting, drain.awaited) = (left, awaited);
        let mut has_moved = false;
        if awaited == 0
            && let Some(nodes) = self.drain.nodes.pop_front()
        {
            nodes.iter().for_each(|node| self.begin_to_empty(node));
            has_moved = true;
        }
        for (id, name) in self.drain.evicting.clone() {
            let Some(replica) = self.workloads[id].replicas.get(&name).filter(|replica| replica.is_active())
            else {
                continue;
            };
            let (pod, state) = (replica.pod.clone(), replica.state);
            if self.may_evict(&pod, state) {
                self.evict(&pod);
                has_moved = true;
            }
        }
        has_moved
    }

    fn begin_to_empty(&mut self, node: &Str) {
        self.drain.begun.insert(node.clone());
        let pods = self.cluster.nodes().find(node).map(|host| host.pods.clone()).unwrap_or_default();
        for pod in
            pods.iter().filter(|pod| !pod.is_tied_to_node()).sorted_by_key(|pod| (pod.namespace(), &pod.name))
        {
            let id = self.track_owner(pod);
            self.touch(id);
            self.drain.evicting.push((id, pod.name.clone()));
            self.drain.awaited += 1;
            self.drain.without_owner.extend(pod.controller().is_none().then(|| pod.key()));
            let has_empty_dir = pod.spec().volumes.iter().any(|volume| volume.empty_dir.is_some());
            self.drain.with_empty_dir.extend(has_empty_dir.then(|| pod.key()));
            for key in self.watch_budgets_of(pod) {
                if !self.drain.met.contains_key(&key)
                    && let Some(watched) = self.budgets.watched.get(&key)
                {
                    self.drain.met.insert(key.clone(), (self.tally(watched), Vec::new(), false));
                }
                self.drain.met.entry(key).and_modify(|(_, pods, _)| pods.push(pod.key()));
            }
        }
    }

    fn may_evict(&mut self, pod: &Arc<Pod>, state: State) -> bool {
        let budgets = self.watch_budgets_of(pod);
        let has_not_started = state != State::Ready && pod.status().phase == Phase::Pending;
        let is_allowed = match budgets.iter().filter_map(|key| self.budgets.watched.get(key)).at_most_one() {
            _ if has_not_started => true,
            Ok(None) => true,
            Ok(Some(watched)) => {
                let tally = self.tally(watched);
                let lets_unready_go = watched.budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
                    || (tally.desired > 0 && tally.healthy >= tally.desired);
                tally.allowed() > 0 || (state != State::Ready && lets_unready_go)
            }
            Err(_) => false,
        };
        for key in budgets.into_iter().filter(|_| !is_allowed) {
            self.drain.met.entry(key).and_modify(|(.., has_waited)| *has_waited = true);
        }
        is_allowed
    }

    /// The budgets that would hold this ready pod in any drain, as things are.
    pub fn budgets_against(&mut self, pod: &Pod) -> Vec<Budget> {
        let keys = self.watch_budgets_of(pod);
        let covering = keys.iter().filter_map(|key| self.budgets.watched.get(key)).map(|watched| Budget {
            key: watched.budget.key(),
            spec: watched.budget.spec.clone(),
            tally: self.tally(watched),
            pods: vec![pod.key()],
            hold: if keys.len() > 1 { Hold::Overlaps } else { Hold::Shut },
        });
        covering.filter(|budget| budget.hold == Hold::Overlaps || budget.tally.allowed() == 0).collect()
    }

    /// The pods that a drain could not evict, each with the budgets that cover it.
    pub(super) fn held_by_budgets(&self) -> impl Iterator<Item = (&Arc<Pod>, &[Key])> {
        let replicas =
            self.drain.evicting.iter().filter_map(|(id, name)| self.workloads[*id].replicas.get(name));
        replicas
            .filter(|replica| replica.is_active())
            .map(|replica| (&replica.pod, self.budgets.of(&replica.pod)))
    }

    /// Whether the pods that its drain found there have gone. One that tolerates the cordon may have come since.
    pub(super) fn is_drained(&self, node: &Str) -> bool {
        let mut left =
            self.drain.evicting.iter().filter_map(|(id, name)| self.workloads[*id].replicas.get(name));
        left.all(|replica| replica.pod.node.as_ref() != Some(node))
    }

    /// Once it has settled: deletes those of these drained nodes that have got pods again, and settles anew.
    pub fn delete_refilled(&mut self, nodes: &[Str]) {
        loop {
            let hosts = nodes.iter().filter_map(|name| self.cluster.nodes().find(name));
            let refilled = hosts.filter(|host| {
                host.pods.iter().any(|pod| !pod.is_tied_to_node()) && self.is_drained(host.name())
            });
            let refilled = refilled.map(|host| host.name().clone()).collect_vec();
            if refilled.is_empty() {
                return;
            }
            self.remove_nodes(&refilled);
            self.settle();
        }
    }

    /// The pods that a drain has evicted, and that never end.
    pub fn never_drained(&self) -> Vec<Arc<Pod>> {
        let replicas =
            self.drain.evicting.iter().filter_map(|(id, name)| self.workloads[*id].replicas.get(name));
        replicas.filter(|replica| !replica.is_active()).map(|replica| replica.pod.clone()).collect()
    }

    /// The pods that `kubectl drain` refuses without `--force`, and those without `--delete-emptydir-data`.
    pub fn refused_by_kubectl(&self) -> [Vec<Key>; 2] {
        [self.drain.without_owner.clone(), self.drain.with_empty_dir.clone()]
    }

    /// The gravest first.
    pub fn budgets(&self) -> Vec<Budget> {
        let held =
            self.held_by_budgets().flat_map(|(_, budgets)| budgets.iter().map(|key| (key, budgets.len())));
        let held = held.into_grouping_map().max();
        let waited_for = self.drain.met.iter().filter(|(_, (.., has_waited))| *has_waited);
        let budgets = waited_for.filter_map(|(key, (tally, pods, _))| {
            let hold = match held.get(key) {
                None => Hold::Slows,
                Some(2..) => Hold::Overlaps,
                Some(_) if tally.allowed() == 0 => Hold::Shut,
                Some(_) => Hold::RunsOut,
            };
            let spec = self.budgets.watched.get(key)?.budget.spec.clone();
            Some(Budget {
                key: key.clone(),
                spec,
                tally: tally.clone(),
                pods: pods.iter().cloned().sorted().collect(),
                hold,
            })
        });
        budgets.sorted_by_key(|budget| budget.hold).collect()
    }
}
