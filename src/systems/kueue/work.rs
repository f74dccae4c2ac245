//! One request for quota: a Workload, or the one that Kueue would make of a job.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;

use super::api::{Admission, TopologyAssignment, Workload};
use super::keys;
use super::pod_set::{Amount, PodSet, amount_of};
use crate::cluster::{Cluster, Key, Str};

#[derive(Clone, Debug, Default)]
pub struct Work {
    /// The Workload's, or a made-up one.
    pub key: Key,
    /// The kind and the name of its job or its one pod. `None` for a group of pods.
    pub owner: Option<(Str, Str)>,
    pub workload: Option<Arc<Workload>>,
    pub local_queue: Str,
    pub class: Option<Str>,
    pub priority: i32,
    /// `None` for work that has only just come.
    pub since: Option<Timestamp>,
    pub sets: Vec<PodSet>,
    /// The controllers that must let it go first.
    pub gated_by: Option<Str>,
    pub flaw: Option<Flaw>,
    pub grant: Option<Grant>,
}

/// Why Kueue makes no Workload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    MissingClass(Str),
    FewPods { has: usize, needs: usize },
    NoGroupSize,
}

/// The quota that it holds.
#[derive(Clone, Debug, Default)]
pub struct Grant {
    pub queue: Str,
    pub charges: Vec<Charge>,
    /// For each pod set.
    pub counts: Vec<i32>,
    pub domains: Vec<Option<TopologyAssignment>>,
    /// `None` for one that was made in a twin.
    pub at: Option<Timestamp>,
    pub is_evicted: bool,
    pub awaits_checks: bool,
}

#[derive(Clone, Debug)]
pub struct Charge {
    pub set: usize,
    pub flavor: Str,
    pub resource: Str,
    pub amount: Amount,
}

impl Work {
    pub fn of(cluster: &Cluster, workload: &Arc<Workload>) -> Self {
        let Workload { metadata, spec, status } = &**workload;
        let set = |spec: &super::api::PodSetSpec| {
            let mut set = PodSet::new(cluster, &metadata.namespace, spec.clone());
            let done = status.reclaimable_pods.iter().find(|done| done.name == spec.name);
            set.count = set.count.saturating_sub(done.map_or(0, |done| done.count)).max(0);
            // Kueue's own figure reflects the settings of its manager.
            if let Some(told) =
                status.resource_requests.iter().find(|told| told.name == spec.name && set.count > 0)
            {
                let each =
                    |(name, all): (&Str, _)| (name.clone(), amount_of(name, all) / Amount::from(set.count));
                set.each = told.resources.iter().map(|(name, all)| each((name, *all))).collect();
            }
            set
        };
        let sets: Vec<_> = spec.pod_sets.iter().map(set).collect();
        let sent_back = workload
            .when("Evicted")
            .filter(|it| matches!(it.reason.as_str(), "PodsReadyTimeout" | "AdmissionCheck"));
        let holds = workload.when("QuotaReserved").is_some() && workload.when("Finished").is_none();
        Self {
            key: workload.key(),
            owner: metadata.controller().map(|owner| (owner.kind.clone(), owner.name.clone())),
            workload: Some(workload.clone()),
            local_queue: spec.queue_name.clone(),
            class: workload.class().cloned(),
            priority: spec.priority,
            since: sent_back.and_then(|it| it.last_transition_time).or(metadata.creation_timestamp),
            gated_by: metadata.annotations.get(keys::GATED_BY).filter(|names| !names.is_empty()).cloned(),
            flaw: None,
            grant: status
                .admission
                .as_ref()
                .filter(|_| holds)
                .map(|admission| Grant::of(workload, admission, &sets)),
            sets,
        }
    }

    /// What its owner calls it.
    pub fn name(&self) -> &Str {
        self.owner.as_ref().map_or(&self.key.name, |(_, name)| name)
    }

    pub fn queue_key(&self) -> Key {
        Key::new(self.key.namespace.clone(), self.local_queue.clone())
    }

    pub fn uid(&self) -> &str {
        self.workload.as_ref().map_or("", |workload| &workload.metadata.uid)
    }

    pub fn arrival(&self) -> Timestamp {
        self.since.unwrap_or(Timestamp::MAX)
    }

    /// The least comes first in its queue.
    pub fn rank(&self) -> impl Ord + use<'_> {
        (Reverse(self.priority), self.arrival(), self.uid(), &self.key)
    }

    pub fn is_finished(&self) -> bool {
        self.workload.as_ref().is_some_and(|workload| workload.when("Finished").is_some())
    }

    pub fn is_deactivated(&self) -> bool {
        self.workload.as_ref().is_some_and(|workload| workload.spec.active == Some(false))
    }

    pub fn is_admitted(&self) -> bool {
        self.grant.as_ref().is_some_and(|grant| !grant.awaits_checks && !grant.is_evicted)
    }

    /// Whether it sits out a pause after an eviction. A dump that tells no time counts as taken during it.
    pub fn backs_off(&self, now: Option<Timestamp>) -> bool {
        self.workload.as_ref().is_some_and(|workload| {
            let held = workload.condition("Requeued").filter(|it| !it.is_true());
            // These end with what caused them, which is judged by itself.
            let is_lasting = held
                .is_some_and(|it| !it.reason.starts_with("Deactivated") && !it.reason.ends_with("Stopped"));
            is_lasting
                || workload.status.requeue_state.requeue_at.is_some_and(|at| now.is_none_or(|now| at > now))
        })
    }

    /// Work of one shape gets one answer from a queue.
    pub fn shape(&self) -> u64 {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        self.priority.hash(&mut hasher);
        self.sets.iter().for_each(|set| set.hash_shape(&mut hasher));
        hasher.finish()
    }
}

impl Grant {
    fn of(workload: &Workload, admission: &Admission, sets: &[PodSet]) -> Self {
        let mut grant = Self {
            queue: admission.cluster_queue.clone(),
            at: workload
                .when("QuotaReserved")
                .and_then(|it| it.last_transition_time)
                .or(Some(Timestamp::UNIX_EPOCH)),
            is_evicted: workload.when("Evicted").is_some(),
            awaits_checks: workload.when("Admitted").is_none()
                && workload.status.admission_checks.iter().any(|check| check.state != "Ready"),
            ..Self::default()
        };
        for (place, set) in sets.iter().enumerate() {
            let assigned = admission.pod_set_assignments.iter().find(|it| it.name == set.spec.name);
            let admitted = assigned.and_then(|it| it.count).unwrap_or(set.spec.size()).max(0);
            let left = admitted.min(set.count);
            grant.counts.push(left);
            grant.domains.push(assigned.and_then(|it| Some(it.topology_assignment.as_ref()?.0.clone())));
            let Some(assigned) = assigned else { continue };
            grant.charges.extend(assigned.flavors.iter().map(|(resource, flavor)| {
                let all =
                    amount_of(resource, assigned.resource_usage.get(resource).copied().unwrap_or_default());
                let amount = all * Amount::from(left) / Amount::from(admitted.max(1));
                Charge { set: place, flavor: flavor.clone(), resource: resource.clone(), amount }
            }));
        }
        grant
    }
}
