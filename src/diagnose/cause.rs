//! The one thing to tell first about a pod, as data.

use std::sync::Arc;

use jiff::SignedDuration;

use super::stall::is_turned_out;
use super::{CreateFailure, Feasibility, Placement, Stall, provisioning_error};
use crate::cluster::api::{Condition, PersistentVolumeClaim, SELECTED_NODE_ANNOTATION, StorageClass};
use crate::cluster::{Cluster, DEFAULT_SCHEDULER, Key, Kind, NodeId, Pod, Str};
use crate::fit::{FailedCheck, PreFilterFailure, Settings};
use crate::merge::{AdmissionError, Constraint, Draft};

/// A scheduler that is up looks at a new pod well within this.
const SCHEDULER_PATIENCE: SignedDuration = SignedDuration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The placement tells it: see [`Feasibility`].
    Placement,
    Running,
    Finished,
    /// Being deleted before it was placed, so no scheduler will try it.
    Deleted,
    /// It has a node, and is within its grace period.
    Terminating,
    Provisioning(Provisioning),
    /// It has a node, and is not ready there.
    Stalled(Stall),
    /// The kubelet refused or evicted it.
    KubeletRefused {
        reason: Str,
        message: Str,
    },
    /// No pod shows a sign of a scheduler of this name.
    Unserved(Str),
    /// It fits, but the scheduler has not looked at it in minutes.
    Overlooked,
    /// Preemption is making room for it on this node.
    Nominated(Str),
    /// It fits, but these are the scheduler's last words.
    Disagreement(Str),
    /// The API server would not create it.
    Refused(AdmissionError),
    /// Its controller has tried to create it, and failed.
    NotCreated(CreateFailure),
    /// A DaemonSet: how many nodes it is meant for, and how many of them it misses, with the first.
    EveryNode {
        meant: usize,
        missed: Option<(usize, NodeId, Box<FailedCheck>)>,
    },
}

/// A claim that waits for its provisioner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provisioning {
    pub claim: Str,
    pub provisioner: Str,
    /// The node that the scheduler has chosen. It takes its choice back after a failure.
    pub node: Option<Str>,
    pub error: Option<Str>,
    pub is_lasting: bool,
}

impl Provisioning {
    fn of(cluster: &Cluster, pod: &Pod, is_lasting: bool) -> Option<Self> {
        let claims = pod.claim_names().filter_map(|name| {
            cluster.get::<PersistentVolumeClaim>(&Key::new(pod.namespace().clone(), name))
        });
        claims.filter(|claim| !claim.is_bound()).find_map(|claim| {
            let (node, error) = (
                claim.metadata.annotations.get(SELECTED_NODE_ANNOTATION).cloned(),
                provisioning_error(cluster, claim).cloned(),
            );
            let class = cluster
                .get::<StorageClass>(&Key::global(claim.class_name()))
                .filter(|_| node.is_some() || error.is_some())?;
            Some(Self {
                claim: claim.metadata.name.clone(),
                provisioner: class.provisioner.clone(),
                node,
                error,
                is_lasting,
            })
        })
    }

    pub fn is_in_good_time(&self) -> bool {
        self.error.is_none() && !self.is_lasting
    }
}

/// The scheduler's own condition on a pod that it has turned down.
pub fn scheduler_refusal(pod: &Pod) -> Option<&Condition> {
    pod.status()
        .condition("PodScheduled")
        .filter(|said| pod.node.is_none() && !said.is_true() && !said.message.is_empty())
}

pub(super) fn of_pod(placement: &Placement, settings: &Settings, pod: &Arc<Pod>) -> Cause {
    let cluster = placement.fit.cluster();
    if !placement.question.switched.is_empty() {
        return Cause::Placement;
    }
    if !pod.is_waiting() {
        return past_the_scheduler(cluster, pod);
    }
    if pod.is_terminating() {
        return Cause::Deleted;
    }
    if matches!(placement.feasibility, Feasibility::Rejected { rejection: PreFilterFailure::Gated(_), .. }) {
        return Cause::Placement;
    }
    let fits = !placement.fit.fitting().is_clear();
    let is_untouched = pod.status().condition("PodScheduled").is_none();
    let waited = cluster
        .as_of()
        .zip(pod.created.get())
        .is_some_and(|(now, created)| now.duration_since(created) > SCHEDULER_PATIENCE);
    if let Some(waiting) = Provisioning::of(cluster, pod, waited).filter(|_| fits) {
        return Cause::Provisioning(waiting);
    }
    let scheduler = pod.scheduler_name();
    if is_untouched && (!settings.knows(scheduler) || (waited && fits)) && !shows_life(cluster, scheduler) {
        return Cause::Unserved(scheduler.into());
    }
    match (pod.nominated_node(), scheduler_refusal(pod)) {
        (Some(node), _)
            if cluster
                .nodes()
                .find(node)
                .is_some_and(|host| fits || host.pods.iter().any(|pod| pod.is_terminating())) =>
        {
            Cause::Nominated(node.clone())
        }
        (_, Some(said)) if fits && said.reason != "SchedulingGated" => {
            Cause::Disagreement(said.message.clone())
        }
        _ if fits && is_untouched && waited => Cause::Overlooked,
        _ => Cause::Placement,
    }
}

/// Whether some pod has been placed, or turned down, under this scheduler's name.
fn shows_life(cluster: &Cluster, scheduler: &str) -> bool {
    scheduler == DEFAULT_SCHEDULER
        || crate::installed::fit().any(|system| system.shows_life(cluster, scheduler))
        || cluster.cohorts().any(|cohort| cohort.template.spec.scheduler_name == scheduler)
        || cluster.waiting_pods().any(|pod| {
            pod.scheduler_name() == scheduler
                && scheduler_refusal(pod).is_some_and(|said| said.reason != "SchedulingGated")
        })
}

fn past_the_scheduler(cluster: &Cluster, pod: &Pod) -> Cause {
    let status = pod.status();
    match Stall::of(cluster, pod) {
        _ if is_turned_out(pod) => {
            Cause::KubeletRefused { reason: status.reason.clone(), message: status.message.clone() }
        }
        _ if pod.is_finished() => Cause::Finished,
        Some(stall) => Cause::Stalled(stall),
        None if pod.is_terminating() => Cause::Terminating,
        None => Cause::Running,
    }
}

pub(super) fn of_draft(placement: &Placement, draft: &Draft) -> Cause {
    let fit = &placement.fit;
    if let Some(failure) = CreateFailure::of(fit.cluster(), &draft.source) {
        return Cause::NotCreated(failure);
    }
    if let Some(refusal) = draft.refusals.first() {
        return Cause::Refused(refusal.clone());
    }
    if draft.source.kind() != Kind::DaemonSet || fit.fitting().is_clear() {
        return Cause::Placement;
    }
    let decides_where = |place: usize| {
        let constraint = &fit.merged().constraints[place].constraint;
        constraint.selects_nodes() || *constraint == Constraint::Tolerations
    };
    let nodes = fit.cluster().nodes();
    let meant = nodes.filter(|host| !fit.failed_on(host.id).any(decides_where));
    let missed: Vec<_> =
        nodes.sorted(&meant).into_iter().filter(|host| fit.fits(host.id) != Some(true)).collect();
    let first = missed.first().and_then(|host| {
        Some((missed.len(), host.id, Box::new(fit.failed_checks(host.id).into_iter().next()?)))
    });
    Cause::EveryNode { meant: meant.count_ones(..), missed: first }
}
