//! What else a fix touches, and what an operator should know before making it.

use std::sync::Arc;

use itertools::{Itertools, chain};

use super::edit::is_platform_key;
use super::edited::{EditedObject, ObjectRef};
use super::trial::{Case, on_pod};
use super::{Edit, Fate, Hazard, Manager, RequestChange, Side, victims};
use crate::cluster::api::{DaemonSet, Meta, PodDisruptionBudget};
use crate::cluster::{CPU, Key, Kind, MEMORY, MetricId, Pod, Resources, Str, owner_of};
use crate::fit::{Fit, budget_covers};
use crate::merge::Note;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SideEffect {
    Hazard(Hazard),
    /// The other pods that name an edited class.
    SharedClass {
        class: Str,
        running: usize,
        waiting: usize,
        workloads: Vec<Key>,
    },
    Moved {
        pod: Key,
        fate: Fate,
    },
    OverBudget {
        pod: Key,
        budget: Key,
    },
    Reopened(Str),
    /// The kubelet goes by the selector that the class overrides.
    StillRefused,
    GivesUp(Guarantee),
    LessCpu,
    /// The most that one of its running pods uses now, and what it would request.
    Usage {
        resource: Str,
        used: i64,
        request: i64,
    },
    OtherDevice,
    TaintedDevice,
    StartsDaemons {
        node: Str,
        sets: Vec<Key>,
    },
    OtherPlatform(Str),
    LessMemory,
    /// The pod's requests no longer equal its limits.
    LosesGuarantee,
    PortGone,
    DataNotKept,
    Managed(ObjectRef, Manager),
    /// A controller that podfit does not know, as its kind and name.
    Operated(ObjectRef, Str, Str),
    Rollout {
        workload: ObjectRef,
        running: usize,
    },
    Recreated(ObjectRef),
    /// The workload would leave the waiting pod as it is.
    PodDeleted(ObjectRef),
    Resumed(ObjectRef),
    PartitionLifted(ObjectRef),
    /// They may keep the deletion from ending.
    Finalizers(Vec<Str>),
    OutdatedPod(ObjectRef),
    TemplateUnseen(ObjectRef),
    /// It comes from a manifest, and not from an API server.
    NotApplied(ObjectRef),
}

/// What a rule that a fix loosens was there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarantee {
    Nodes,
    Pods(Side),
    Spread,
}

impl SideEffect {
    /// False for what only says how the change is made.
    pub fn is_risk(&self) -> bool {
        !matches!(
            self,
            Self::Rollout { running: 0, .. }
                | Self::SharedClass { running: 0, waiting: 0, .. }
                | Self::PodDeleted(_)
                | Self::OutdatedPod(_)
                | Self::TemplateUnseen(_)
                | Self::NotApplied(_)
        )
    }

    /// What it adds to, or takes from, the harm of the edits.
    pub(super) fn harm(&self) -> i32 {
        match self {
            Self::Moved { fate: Fate::Superseded, .. } => -20,
            Self::Moved { fate: Fate::Stranded, .. } => 40,
            Self::OverBudget { .. } => 30,
            _ => 0,
        }
    }
}

pub(super) fn of(case: &Case, edits: &[Edit], drafts: &[EditedObject], after: &Fit) -> Vec<SideEffect> {
    let hazards = edits.iter().filter_map(Edit::hazard).unique().map(SideEffect::Hazard);
    let of_edits = edits.iter().flat_map(|edit| chain(of_edit(case, edit), usage(case, edit)));
    let shared = drafts.iter().filter(|draft| draft.target.kind == Kind::SchedulingClass);
    let shared = shared.filter_map(|draft| shared_class(case, &draft.target.key.name));
    let guarantee = loses_guarantee(case.pod(), after.pod()).then_some(SideEffect::LosesGuarantee);
    let only_gates = on_pod(edits).all(|edit| matches!(edit, Edit::RemoveGate(_)));
    let managers =
        drafts.iter().filter(|draft| !(only_gates && draft.target.kind == Kind::Pod)).filter_map(|draft| {
            let is_unseen = case.source.is_none()
                && case.cluster().object(draft.target.kind, &draft.target.key).is_none();
            managed(draft, is_unseen.then(|| case.pod().as_ref()))
        });
    let is_overridden =
        after.merged().notes.iter().any(|note| matches!(note, Note::SelectorOverridden { .. }));
    let shortfalls = is_overridden.then_some(SideEffect::StillRefused);
    chain!(shortfalls, hazards, shared, moves(case, edits, after), of_edits, guarantee, managers)
        .dedup()
        .collect()
}

fn of_edit(case: &Case, edit: &Edit) -> Option<SideEffect> {
    match edit {
        Edit::Uncordon(node) => Some(SideEffect::Reopened(node.clone())),
        Edit::Lower { resource, .. } if resource == CPU => Some(SideEffect::LessCpu),
        Edit::PreferPods { side, .. } => Some(SideEffect::GivesUp(Guarantee::Pods(*side))),
        Edit::LoosenSpread { .. } => Some(SideEffect::GivesUp(Guarantee::Spread)),
        Edit::PreferNodes(_) => Some(SideEffect::GivesUp(Guarantee::Nodes)),
        Edit::LabelNode { node, key, value } => {
            let sets = case.cluster().all::<DaemonSet>();
            let sets = sets.filter(|set| set.template().spec.node_selector.has(key, value));
            let sets = sets.map(|set| set.key()).collect_vec();
            (!sets.is_empty()).then(|| SideEffect::StartsDaemons { node: node.clone(), sets })
        }
        Edit::Lower { resource, .. } if resource == MEMORY => Some(SideEffect::LessMemory),
        Edit::ChangeRequest { change: RequestChange::FallBack(_), .. } => Some(SideEffect::OtherDevice),
        Edit::ChangeRequest { .. } => edit.hazard().is_none().then_some(SideEffect::TaintedDevice),
        Edit::DropHostPort(_) => Some(SideEffect::PortGone),
        Edit::SwitchClaim { to: None, .. } => Some(SideEffect::DataNotKept),
        _ => edit.relaxed_key().map(|key| match is_platform_key(key) {
            true => SideEffect::OtherPlatform(key.clone()),
            false => SideEffect::GivesUp(Guarantee::Nodes),
        }),
    }
}

fn usage(case: &Case, edit: &Edit) -> Option<SideEffect> {
    let Edit::Lower { resource, to, .. } = edit else { return None };
    let sample = case.cluster().metrics().latest(&MetricId::of_replicas(case.pod())?)?.sample(resource)?;
    Some(SideEffect::Usage {
        resource: resource.clone(),
        used: Resources::amount(resource, sample.value),
        request: *to,
    })
}

fn loses_guarantee(before: &Pod, after: &Pod) -> bool {
    let is_guaranteed = |pod: &Pod| {
        pod.spec().all_containers().map(|container| &container.resources).all(|container| {
            [CPU, MEMORY].iter().all(|name| {
                container.limits.contains(name) && container.limits.get(name) == container.requests.get(name)
            })
        })
    };
    is_guaranteed(before) && !is_guaranteed(after)
}

fn shared_class(case: &Case, class: &Str) -> Option<SideEffect> {
    let cluster = case.cluster();
    let names_it = |pod: &Pod| pod.class_name() == Some(class);
    let cohorts =
        cluster.cohorts().filter(|cohort| cohort.members.first().is_some_and(|member| names_it(&member.pod)));
    let cohorts = cohorts.collect_vec();
    let waiting =
        cluster.waiting_pods().filter(|pod| names_it(pod) && pod.key() != case.pod().key()).collect_vec();
    let samples = cohorts.iter().filter_map(|cohort| cohort.members.first()).map(|member| &member.pod);
    let workloads = samples.chain(waiting.iter().copied()).map(|pod| owner_of(cluster, pod).1);
    Some(SideEffect::SharedClass {
        class: class.clone(),
        running: cohorts.iter().map(|cohort| cohort.members.len()).sum(),
        waiting: waiting.len(),
        workloads: workloads.sorted().dedup().collect(),
    })
}

fn moves(case: &Case, edits: &[Edit], after: &Fit) -> Vec<SideEffect> {
    let moved: Vec<&Arc<Pod>> = edits
        .iter()
        .filter_map(|edit| if let Edit::Move { pod, .. } = edit { Some(pod) } else { None })
        .collect();
    if moved.is_empty() {
        return Vec::new();
    }
    let fates = victims::fates(after, case.settings, &moved).into_iter().zip(&moved);
    let over_budget = moved.iter().enumerate().filter_map(|(index, pod)| {
        let budget = case.cluster().selecting::<PodDisruptionBudget>(pod).find(|budget| {
            let earlier = moved.iter().take(index).filter(|other| budget_covers(budget, other)).count();
            budget_covers(budget, pod) && earlier as i64 >= budget.status.disruptions_allowed.into()
        })?;
        Some(SideEffect::OverBudget { pod: pod.key(), budget: budget.key() })
    });
    fates.map(|(fate, pod)| SideEffect::Moved { pod: pod.key(), fate }).chain(over_budget).collect()
}

/// Who would undo the change to one object. A workload that is not in the picture is judged by its `pod`.
pub(super) fn managed(draft: &EditedObject, pod: Option<&Pod>) -> Option<SideEffect> {
    let (target, metadata) = (draft.target.clone(), draft.read::<Meta>("/metadata"));
    if let Some(manager) = Manager::of(&metadata).or_else(|| Manager::of(&pod?.manifest().metadata)) {
        return Some(SideEffect::Managed(target, manager));
    }
    let foreign =
        metadata.controller().filter(|owner| Kind::find(&owner.api_version, &owner.kind).is_none())?;
    Some(SideEffect::Operated(target, foreign.kind.clone(), foreign.name.clone()))
}
