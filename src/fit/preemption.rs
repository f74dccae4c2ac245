//! The pods that the scheduler would evict from each node to make room.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::rule::Bound;
use super::{Fit, Plugin, Prepared, Verdict};
use crate::cluster::api::{PodDisruptionBudget, PreemptionPolicy};
use crate::cluster::{Gap, Kind, Labels, NodeId, Pod};

/// The scheduler itself looks for no more candidates in a cluster of up to 1,000 nodes.
pub const MOST_NODES_COUNTED: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Eviction {
    pub node: NodeId,
    pub victims: Vec<Arc<Pod>>,
    /// How many of them go beyond a disruption budget, which preemption does not honour.
    pub over_budget: usize,
}

/// Why preemption does not help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PreemptionFailure {
    PolicyNever,
    /// The profile has no preemption.
    Disabled,
    /// Its victims are still shutting down on this node.
    Waiting(NodeId),
    /// How many nodes fall under each case.
    Nodes {
        incurable: usize,
        no_lower_priority: usize,
        not_enough: usize,
    },
    Unknown(Gap),
}

/// The nodes where evicting would work, the scheduler's choice first.
pub type Preemption = Result<Vec<Eviction>, PreemptionFailure>;

/// A node that would fit without its pods of lower priority.
struct Candidate<'a> {
    node: NodeId,
    lower: Vec<Arc<Pod>>,
    /// Those whose verdict may hang on which of them go.
    rules: Vec<&'a Bound>,
}

/// The budgets that may cover a pod, by the address of its labels, which replicas share.
type Budgets = HashMap<*const Labels, Vec<Arc<PodDisruptionBudget>>>;

/// As preemption matches them: an empty selector, or a pod without labels, matches nothing.
pub fn budget_covers(budget: &PodDisruptionBudget, pod: &Pod) -> bool {
    let selector = budget.spec.selector.as_ref().filter(|selector| !selector.is_empty());
    budget.metadata.namespace == *pod.namespace()
        && !pod.labels().is_empty()
        && selector.is_some_and(|selector| selector.matches(pod.labels()))
        && !budget.status.disrupted_pods.contains(&pod.name)
}

impl Fit {
    /// It matters only where no node fits.
    pub fn preemption(&self) -> Preemption {
        let mut evictions = self.evictions(self.overall().failed.ones(), usize::MAX)?;
        evictions.sort_by_cached_key(|eviction| {
            (cost(eviction), self.cluster.nodes()[eviction.node].name().clone())
        });
        Ok(evictions)
    }

    /// The cheapest on the first [`MOST_NODES_COUNTED`] nodes where evicting would work. The scheduler, too, looks
    /// only at some.
    pub fn likely_eviction(&self) -> Option<Eviction> {
        let tied = self.cheapest_evictions(self.overall().failed.ones(), MOST_NODES_COUNTED).ok()?;
        tied.into_iter().min_by_key(|eviction| self.cluster.nodes()[eviction.node].name())
    }

    /// On how many nodes evicting would work, up to [`MOST_NODES_COUNTED`], without working out the victims.
    pub fn preemptible_nodes(&self) -> usize {
        let priority = self.pod().priority();
        let has_lower = |node: &NodeId| {
            self.cluster.nodes()[*node].lowest_priority.is_some_and(|lowest| lowest < priority)
        };
        self.candidates(self.overall().failed.ones().filter(has_lower), MOST_NODES_COUNTED)
            .map_or(0, |candidates| candidates.len())
    }
}

impl Prepared {
    /// As the scheduler does in a large cluster, looks at nodes in turn until it has `most` on which
    /// evicting would work. Returns those of them that cost the least.
    pub fn cheapest_evictions(&self, in_turn: impl Iterator<Item = NodeId>, most: usize) -> Preemption {
        Ok(self.evictions(in_turn, most)?.into_iter().min_set_by_key(cost))
    }

    fn evictions(&self, nodes: impl Iterator<Item = NodeId>, most: usize) -> Preemption {
        let (candidates, mut budgets) = (self.candidates(nodes, most)?, Budgets::default());
        Ok(candidates.into_iter().map(|candidate| self.fewest_victims(candidate, &mut budgets)).collect())
    }

    fn candidates(
        &self,
        nodes: impl Iterator<Item = NodeId>,
        most: usize,
    ) -> Result<Vec<Candidate<'_>>, PreemptionFailure> {
        self.check_eligible()?;
        let priority = self.pod().priority();
        let (mut incurable, mut no_lower_priority, mut not_enough) = (0, 0, 0);
        let mut candidates = Vec::new();
        for host in nodes.map(|node| &self.cluster.nodes()[node]) {
            if candidates.len() == most {
                break;
            }
            if !self.is_curable(host.id) {
                incurable += 1;
            } else if host.lowest_priority.is_none_or(|lowest| lowest >= priority) {
                no_lower_priority += 1;
            } else {
                let lower: Vec<_> =
                    host.pods.iter().filter(|pod| pod.priority() < priority).cloned().collect();
                let rules = self.contested_rules(host.id);
                if self.all_pass(&rules, host.id, &lower) {
                    candidates.push(Candidate { node: host.id, lower, rules });
                } else {
                    not_enough += 1;
                }
            }
        }
        if candidates.is_empty() {
            return Err(PreemptionFailure::Nodes { incurable, no_lower_priority, not_enough });
        }
        Ok(candidates)
    }

    fn check_eligible(&self) -> Result<(), PreemptionFailure> {
        let pod = self.pod();
        if !self.profile.preempts {
            return Err(PreemptionFailure::Disabled);
        }
        if pod.spec().preemption_policy == PreemptionPolicy::Never {
            return Err(PreemptionFailure::PolicyNever);
        }
        if let Some(gap) = self.cluster.gap(Kind::Pod, None) {
            return Err(PreemptionFailure::Unknown(gap));
        }
        let is_leaving_victim = |other: &Arc<Pod>| {
            let target = other.status().condition("DisruptionTarget");
            other.priority() < pod.priority()
                && other.is_terminating()
                && target.is_some_and(|target| target.is_true() && target.reason == "PreemptionByScheduler")
        };
        match pod.nominated_node().and_then(|name| self.cluster.nodes().find(name)) {
            Some(host) if self.is_curable(host.id) && host.pods.iter().any(is_leaving_victim) => {
                Err(PreemptionFailure::Waiting(host.id))
            }
            _ => Ok(()),
        }
    }

    fn is_curable(&self, node: NodeId) -> bool {
        self.status(node).is_some_and(|status| {
            !status.is_empty() && status.iter().all(|(fault, _)| fault.is_resolvable(self.cluster.release()))
        })
    }

    fn contested_rules(&self, node: NodeId) -> Vec<&Bound> {
        let is_settled =
            |bound: &Bound| bound.rule.only_gains_by_eviction() && self.all_pass(&[bound], node, &[]);
        self.active_rules().filter(|bound| bound.plugin != Plugin::System && !is_settled(bound)).collect()
    }

    fn all_pass(&self, rules: &[&Bound], node: NodeId, removed: &[Arc<Pod>]) -> bool {
        rules
            .iter()
            .all(|bound| self.judge(bound, node, &[], removed, |verdict: Verdict, _| verdict.passes()))
    }

    /// Puts the pods back one by one, the most important first, and those under a budget before all.
    fn fewest_victims(&self, candidate: Candidate<'_>, budgets: &mut Budgets) -> Eviction {
        let Candidate { node, lower: mut removed, rules } = candidate;
        let importance = |pod: &Pod| (Reverse(pod.priority()), !pod.started.is_set(), pod.started);
        removed.sort_unstable_by(|a, b| importance(a).cmp(&importance(b)).then_with(|| by_name(a, b)));
        let mut allowed: HashMap<*const PodDisruptionBudget, i32> = HashMap::default();
        let (protected, others): (Vec<_>, Vec<_>) = removed.iter().cloned().partition(|pod| {
            let selecting = || self.cluster.selecting(pod).cloned().collect();
            let budgets = budgets.entry(pod.labels()).or_insert_with(selecting);
            budgets.iter().filter(|budget| budget_covers(budget, pod)).fold(false, |over, budget| {
                let left = allowed.entry(Arc::as_ptr(budget)).or_insert(budget.status.disruptions_allowed);
                *left = left.saturating_sub(1);
                over || *left < 0
            })
        });
        let mut over_budget = 0;
        for (index, pod) in protected.iter().chain(&others).enumerate() {
            removed.retain(|other| !Arc::ptr_eq(other, pod));
            if !self.all_pass(&rules, node, &removed) {
                removed.push(pod.clone());
                over_budget += usize::from(index < protected.len());
            }
        }
        removed.sort_by(|a, b| by_name(a, b));
        Eviction { node, victims: removed, over_budget }
    }
}

fn by_name(a: &Pod, b: &Pod) -> Ordering {
    (a.namespace(), &a.name).cmp(&(b.namespace(), &b.name))
}

/// A pod that has not started counts as starting now.
fn started(pod: &Pod) -> Timestamp {
    pod.started.get().unwrap_or(Timestamp::MAX)
}

/// The scheduler takes the node for which this is least.
fn cost(eviction: &Eviction) -> impl Ord + use<> {
    let victims = &eviction.victims;
    let highest = victims.iter().map(|pod| pod.priority()).max();
    let sum: i64 = victims.iter().map(|pod| i64::from(pod.priority()) + (1 << 31)).sum();
    let earliest = victims.iter().filter(|pod| Some(pod.priority()) == highest).map(|pod| started(pod)).min();
    (eviction.over_budget, highest, sum, victims.len(), Reverse(earliest))
}
