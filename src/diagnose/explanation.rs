//! One pod with its cause.

use std::sync::Arc;

use super::{Cause, Feasibility, Placement, Root, cause, root};
use crate::cluster::api::Condition;
use crate::cluster::{Cluster, Key, Kind, Pod};
use crate::fit::{Fit, Settings};
use crate::merge::{Constraint, Draft, Question, admitted_selector, lift};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It cannot run as things are.
    Stuck,
    /// Nothing is known to fit, and something is unknown.
    Unknown,
    Well,
}

impl Standing {
    /// `None` is unknown.
    pub fn is_well(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::Well)
    }
}

#[derive(Clone)]
pub struct Explanation {
    /// As it stands in the cluster, or as it would be created.
    pub pod: Arc<Pod>,
    /// For a pod that does not exist yet: what it is made from, and what admission did to it.
    pub draft: Option<Arc<Draft>>,
    /// For a pod that has a node: as if it had to be placed again.
    pub placement: Arc<Placement>,
    pub cause: Cause,
}

impl Explanation {
    /// Of one of the cluster's pods, with some of its constraints switched.
    pub fn of_pod(cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>, switched: &[Constraint]) -> Self {
        let mut without = cluster.clone();
        let admitted = admitted_selector(cluster, pod);
        let question =
            Question { switched: switched.to_vec(), admitted, ..Question::new(lift(&mut without, pod)) };
        Self::sharing(Arc::new(Placement::new(&without, settings, question)), settings, pod)
    }

    /// Of a pod whose shape has been placed already.
    pub fn sharing(placement: Arc<Placement>, settings: &Settings, pod: &Arc<Pod>) -> Self {
        let cause = cause::of_pod(&placement, settings, pod);
        Self { pod: pod.clone(), draft: None, placement, cause }
    }

    /// Of a pod that a manifest or a workload would make.
    pub fn of_draft(settings: &Settings, draft: Draft, switched: &[Constraint]) -> Self {
        let question = Question { switched: switched.to_vec(), ..draft.question.clone() };
        let placement = Arc::new(Placement::new(&draft.cluster, settings, question));
        let cause = cause::of_draft(&placement, &draft);
        Self { pod: draft.question.pod.clone(), draft: Some(Arc::new(draft)), placement, cause }
    }

    pub fn fit(&self) -> &Fit {
        &self.placement.fit
    }

    /// What lies behind the cause.
    pub fn roots(&self) -> Vec<Root> {
        let of_pod = |stall| root::of_pod(self.fit().cluster(), &self.pod, stall);
        match (&self.cause, &self.draft) {
            _ if !self.placement.question.switched.is_empty() => Vec::new(),
            (Cause::Placement, _) if !self.fit().fitting().is_clear() => Vec::new(),
            (Cause::Placement, _) => [&of_pod(None), self.placement.roots()].concat(),
            (Cause::Stalled(stall), _) => of_pod(Some(stall)),
            (Cause::KubeletRefused { .. } | Cause::Provisioning(_), _) => of_pod(None),
            (Cause::NotCreated(failure), Some(draft)) => root::of_refusal(draft, Some(failure)),
            (Cause::Refused(_), Some(draft)) => root::of_refusal(draft, None),
            _ => Vec::new(),
        }
    }

    pub fn standing(&self) -> Standing {
        match (&self.cause, self.fit().fits_somewhere()) {
            (Cause::Provisioning(waiting), _) if waiting.is_in_good_time() => Standing::Well,
            (Cause::Finished | Cause::Disagreement(_) | Cause::EveryNode { missed: None, .. }, _) => {
                Standing::Well
            }
            (
                Cause::Placement
                | Cause::Running
                | Cause::Terminating
                | Cause::Nominated(_)
                | Cause::Overlooked,
                fits,
            ) => match fits {
                Some(true) => Standing::Well,
                Some(false) => Standing::Stuck,
                None => Standing::Unknown,
            },
            _ => Standing::Stuck,
        }
    }

    /// What the scheduler itself last wrote on the pod, if it turned it down.
    pub fn scheduler_said(&self) -> Option<&Condition> {
        cause::scheduler_refusal(&self.pod)
    }

    /// Whether it fits on the strength of a request that was likely mistyped.
    pub fn has_likely_mistake(&self) -> bool {
        self.cause == Cause::Placement
            && matches!(self.placement.feasibility, Feasibility::Fits { slip: Some(_) })
    }

    /// The workload that it stands for, if it is no pod of the cluster.
    pub fn workload(&self) -> Option<(Kind, Key)> {
        self.draft
            .as_ref()
            .map(|draft| (draft.source.kind(), draft.source.key()))
            .filter(|(kind, _)| *kind != Kind::Pod)
    }
}
