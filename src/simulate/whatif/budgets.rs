//! The disruption budgets that stand in the way of a drain.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::cluster::api::{Phase, PodDisruptionBudget};
use crate::cluster::{Cluster, Key, Pod};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    pub key: Key,
    pub allowed: usize,
    /// The pods that it covers among those to evict.
    pub pods: Vec<Key>,
    pub hold: Hold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    /// It allows no eviction at all.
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

/// Unlike preemption, the eviction API takes an empty selector to mean every pod.
fn covers(budget: &PodDisruptionBudget, pod: &Pod) -> bool {
    budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(pod.labels()))
}

/// Evicting a pod that has not started, or is not ready, takes nothing from a budget that holds.
fn counts(budget: &PodDisruptionBudget, pod: &Pod) -> bool {
    let is_unready = pod.status().condition("Ready").is_some_and(|ready| !ready.is_true());
    let lets_unready_go = budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
        || (budget.status.desired_healthy > 0
            && budget.status.current_healthy >= budget.status.desired_healthy);
    !(is_unready && lets_unready_go)
}

/// `gone` are the evicted pods that get no running replacement.
pub(super) fn against(cluster: &Cluster, evicted: &[Arc<Pod>], gone: &HashSet<Key>) -> Vec<Budget> {
    let mut covered: HashMap<Key, (&PodDisruptionBudget, Vec<Key>, bool)> = HashMap::default();
    let started = evicted.iter().filter(|pod| pod.status().phase != Phase::Pending);
    for (template, pods) in started.into_group_map_by(|pod| pod.template()) {
        let budgets = cluster.in_namespace::<PodDisruptionBudget>(&template.namespace);
        let budgets = budgets.filter(|budget| covers(budget, pods[0])).collect_vec();
        for budget in &budgets {
            let (_, keys, overlaps) = covered.entry(budget.key()).or_insert((budget, Vec::new(), false));
            keys.extend(pods.iter().filter(|pod| counts(budget, pod)).map(|pod| pod.key()));
            *overlaps |= budgets.len() > 1;
        }
    }
    let held = covered.into_iter().filter_map(|(key, (budget, mut pods, overlaps))| {
        let allowed = usize::try_from(budget.status.disruptions_allowed).unwrap_or(0);
        let hold = match pods.iter().filter(|pod| gone.contains(pod)).count() {
            _ if overlaps => Hold::Overlaps,
            _ if pods.len() <= allowed => return None,
            _ if allowed == 0 => Hold::Shut,
            lost if lost >= allowed => Hold::RunsOut,
            _ => Hold::Slows,
        };
        pods.sort_unstable();
        Some(Budget { key, allowed, pods, hold })
    });
    held.sorted_by_key(|budget| (budget.hold, budget.key.clone())).collect()
}
