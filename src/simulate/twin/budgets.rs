//! What each disruption budget allows at a moment of the play, as the disruption controller counts it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::Twin;
use super::tracked::{Controller, TrackedId};
use crate::cluster::api::{IntOrPercent, PodDisruptionBudget};
use crate::cluster::{Key, Kind, Pod, Shape};

/// Preemption reads the budgets' statuses. With more than this, they are left as they were.
const MOST_BUDGETS_SHOWN: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    pub healthy: usize,
    pub desired: usize,
    pub expected: usize,
    /// A pod that it selects and whose controller has no scale, so that it allows nothing at all.
    pub uncountable: Option<Arc<Pod>>,
}

impl Tally {
    pub fn allowed(&self) -> usize {
        if self.uncountable.is_some() { 0 } else { self.healthy.saturating_sub(self.desired) }
    }
}

#[derive(Clone)]
pub(super) struct Watched {
    pub budget: Arc<PodDisruptionBudget>,
    workloads: Vec<TrackedId>,
    /// For a budget of which only the status is known.
    reported_desired: usize,
}

#[derive(Clone, Default)]
pub(super) struct Budgets {
    pub watched: BTreeMap<Key, Watched>,
    by_shape: HashMap<Shape, Vec<Key>>,
}

impl Budgets {
    /// Of a pod whose budgets are watched.
    pub fn of(&self, pod: &Pod) -> &[Key] {
        self.by_shape.get(&pod.exact_shape()).map_or(&[], Vec::as_slice)
    }
}

/// Unlike preemption, the eviction API takes an empty selector to mean every pod.
fn covers(budget: &PodDisruptionBudget, pod: &Pod) -> bool {
    budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(pod.labels()))
}

impl Twin<'_> {
    /// The budgets that cover a pod.
    pub(super) fn watch_budgets_of(&mut self, pod: &Pod) -> Vec<Key> {
        if let Some(known) = self.budgets.by_shape.get(&pod.exact_shape()) {
            return known.clone();
        }
        let covering =
            self.cluster.selecting::<PodDisruptionBudget>(pod).filter(|budget| covers(budget, pod));
        let covering = covering.cloned().sorted_by_key(|budget| budget.key()).collect_vec();
        for budget in
            covering.iter().filter(|budget| !self.budgets.watched.contains_key(&budget.key())).collect_vec()
        {
            self.watch(budget);
        }
        let keys = covering.iter().map(|budget| budget.key()).collect_vec();
        self.budgets.by_shape.insert(pod.exact_shape(), keys.clone());
        keys
    }

    fn watch(&mut self, budget: &Arc<PodDisruptionBudget>) {
        let (namespace, selector) =
            (&budget.metadata.namespace, budget.spec.selector.clone().unwrap_or_default());
        let cohorts = self.cluster.cohorts_matching(Some(namespace), &selector).flat_map(|cohort| {
            // Pods without a known controller are each their own workload.
            let is_one_workload = cohort
                .template
                .controller()
                .is_some_and(|owner| Kind::find(&owner.api_version, &owner.kind).is_some());
            cohort.members.iter().take(if is_one_workload { 1 } else { usize::MAX }).map(|member| &member.pod)
        });
        let waiting = self.cluster.waiting_matching(namespace, &selector);
        let pods = cohorts.chain(waiting).cloned().sorted_by(|a, b| a.name.cmp(&b.name)).collect_vec();
        let workloads = pods.iter().map(|pod| self.track_owner(pod)).unique().collect();
        let mut watched = Watched { budget: budget.clone(), workloads, reported_desired: 0 };
        let (status, count) = (&budget.status, |number: i32| usize::try_from(number).unwrap_or(0));
        let tally = self.tally(&watched);
        let all = watched.workloads.iter().map(|id| &self.workloads[*id]);
        let has_shrunk = all.map(|tracked| tracked.before.ready.saturating_sub(tracked.ready)).sum::<usize>();
        watched.reported_desired =
            match count(status.current_healthy).saturating_sub(count(status.desired_healthy)) {
                slack if status.expected_pods > 0 && slack == count(status.disruptions_allowed) => {
                    count(status.desired_healthy)
                }
                _ => (tally.healthy + has_shrunk).saturating_sub(count(status.disruptions_allowed)),
            };
        self.budgets.watched.insert(budget.key(), watched);
    }

    pub(super) fn tally(&self, Watched { budget, workloads, reported_desired }: &Watched) -> Tally {
        let (mut healthy, mut pods, mut scale, mut unscalable) = (0, 0, 0, None);
        for tracked in workloads.iter().map(|id| &self.workloads[*id]) {
            let covered = || tracked.replicas.values().filter(|replica| covers(budget, &replica.pod));
            healthy += covered().filter(|replica| replica.is_ready()).count();
            pods += covered().count();
            match tracked.kind {
                Kind::Job | Kind::DaemonSet => unscalable = unscalable.or_else(|| covered().next()),
                _ if tracked.controller == Controller::None => {}
                _ => scale += tracked.wanted,
            }
        }
        let by_scale = |desired: usize| (desired, scale, unscalable.map(|replica| replica.pod.clone()));
        let (desired, expected, uncountable) =
            match (&budget.spec.min_available, &budget.spec.max_unavailable) {
                (_, Some(most)) => by_scale(scale.saturating_sub(most.of(scale, true))),
                (Some(least @ IntOrPercent::Int(_)), _) => {
                    (least.of(pods, true), pods.min(healthy.max(scale)), None)
                }
                (Some(least), _) => by_scale(least.of(scale, true)),
                (None, None) => (*reported_desired, scale.max(healthy), None),
            };
        Tally { healthy, desired, expected, uncountable }
    }

    /// Writes into the picture what the budgets allow by now.
    pub(super) fn show_budgets(&mut self) {
        for watched in self.budgets.watched.values().take(MOST_BUDGETS_SHOWN).cloned().collect_vec() {
            let mut budget = PodDisruptionBudget::clone(&watched.budget);
            budget.status.disruptions_allowed =
                i32::try_from(self.tally(&watched).allowed()).unwrap_or(i32::MAX);
            self.cluster.put(budget);
        }
    }
}
