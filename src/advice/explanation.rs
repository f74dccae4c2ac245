//! Everything that podfit has to say about one pod.

use std::sync::{Arc, OnceLock};

use super::cause::{self, Cause, Feasibility, Scaling};
use super::chain::{AttachedCluster, Chain, Role};
use super::fixes::Remedies;
use super::{Step, Warning, next_steps, steps, warnings};
use crate::cluster::api::Condition;
use crate::cluster::{Cluster, Key, Kind, NodeId, Pod};
use crate::fit::{Fit, Preemption, Scores, Settings};
use crate::merge::{Constraint, Draft, Question, lift};
use crate::policy::constraint::{self, Judgement};
use crate::policy::telemetry::{self, Policy, Ranked, StrategyKind};

/// Where a pod could go. Replicas that wait for the same reason share one.
pub struct Placement {
    pub question: Question,
    pub fit: Fit,
    pub feasibility: Feasibility,
    message: OnceLock<Option<String>>,
    scores: OnceLock<Scores>,
    preemption: OnceLock<Option<Preemption>>,
}

impl Placement {
    pub fn new(cluster: &Cluster, settings: &Settings, question: Question) -> Self {
        let fit = Fit::new(cluster, settings, &question);
        let feasibility = Feasibility::of(&fit, settings, &question);
        Self {
            question,
            fit,
            feasibility,
            message: OnceLock::new(),
            scores: OnceLock::new(),
            preemption: OnceLock::new(),
        }
    }

    /// See [`Fit::message`].
    pub fn message(&self) -> Option<&String> {
        self.message.get_or_init(|| self.fit.message()).as_ref()
    }

    pub fn scores(&self) -> &Scores {
        self.scores.get_or_init(|| self.fit.scores())
    }

    /// `None` unless the pod is known to fit nowhere, and the filters are the reason.
    pub fn preemption(&self) -> Option<&Preemption> {
        let applies = matches!(self.feasibility, Feasibility::Conflict(_));
        self.preemption.get_or_init(|| applies.then(|| self.fit.preemption())).as_ref()
    }

    /// The hard constraints in reading order, without the implicit ones that rule nothing out.
    pub fn steps(&self) -> Vec<Step> {
        steps::of(&self.fit)
    }

    /// The nodes that a step removes, nearest misses first.
    pub fn removed_by(&self, step: &Step) -> Vec<NodeId> {
        steps::nearest_first(&self.fit, Some(step.constraint), &step.removed)
    }

    /// The pod's host constraint with each branch's count and verdict on a node, if it has one.
    pub fn host_tree(&self, node: NodeId) -> Option<Judgement> {
        let host = &self.fit.cluster().nodes()[node];
        Some(self.parsed_host_tree()?.judge(&host.node, host.pods.iter()))
    }

    pub(super) fn parsed_host_tree(&self) -> Option<constraint::Constraint> {
        self.fit.merged().active().find_map(|constraint| match constraint {
            Constraint::HostTree(text) => constraint::Constraint::parse(text).ok().flatten(),
            _ => None,
        })
    }

    /// The fitting nodes as the pod's telemetry policy ranks them, if it does.
    pub fn telemetry_ranking(&self) -> Option<(Policy, Vec<Ranked>)> {
        let policy = telemetry::select(self.fit.cluster(), self.fit.pod()).ok()?.policy?;
        let ranking =
            policy.strategy(StrategyKind::ScheduleOnMetric)?.rank(self.fit.cluster(), self.fit.fitting());
        Some((policy, ranking))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It cannot run as things are.
    Stuck,
    /// Nothing is known to fit, and something is unknown.
    Unknown,
    Well,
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
    /// What an autoscaler has said about the pod, which leads the cause.
    pub scaling: Option<Scaling>,
    /// For a pod of Admiralty's, once [`Self::across`] has followed it.
    pub chain: Option<Arc<Chain>>,
}

impl Explanation {
    /// Of one of the cluster's pods, with some of its constraints switched.
    pub fn of_pod(cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>, switched: &[Constraint]) -> Self {
        let mut without = cluster.clone();
        let question = Question { switched: switched.to_vec(), ..Question::new(lift(&mut without, pod)) };
        Self::sharing(Arc::new(Placement::new(&without, settings, question)), settings, pod)
    }

    pub(super) fn sharing(placement: Arc<Placement>, settings: &Settings, pod: &Arc<Pod>) -> Self {
        let cause = cause::of_pod(&placement, settings, pod);
        let is_stuck = cause == Cause::Placement && placement.fit.fitting().is_clear();
        let scaling = Scaling::of(placement.fit.cluster(), pod).filter(|_| is_stuck);
        Self { pod: pod.clone(), draft: None, placement, cause, scaling, chain: None }
    }

    /// Of a pod that a manifest or a workload would make.
    pub fn of_draft(settings: &Settings, draft: Draft, switched: &[Constraint]) -> Self {
        let question = Question { switched: switched.to_vec(), ..draft.question.clone() };
        let placement = Arc::new(Placement::new(&draft.cluster, settings, question));
        let cause = cause::of_draft(&placement, &draft);
        Self {
            pod: draft.question.pod.clone(),
            draft: Some(Arc::new(draft)),
            placement,
            cause,
            scaling: None,
            chain: None,
        }
    }

    /// Follows a pod of Admiralty's into the attached clusters.
    pub fn across(self, targets: &[AttachedCluster], settings: &Settings) -> Self {
        Self { chain: Chain::of(&self, targets, settings).map(Arc::new), ..self }
    }

    pub fn fit(&self) -> &Fit {
        &self.placement.fit
    }

    pub fn standing(&self) -> Standing {
        if let Some(standing) = self.chain.as_ref().and_then(|chain| chain.standing) {
            return standing;
        }
        match (&self.cause, self.fit().fits_somewhere()) {
            (Cause::Finished | Cause::Disagreement(_) | Cause::EveryNode { missed: None, .. }, _) => {
                Standing::Well
            }
            (Cause::Placement | Cause::Running | Cause::Nominated(_) | Cause::Overlooked, fits) => match fits
            {
                Some(true) => Standing::Well,
                Some(false) => Standing::Stuck,
                None => Standing::Unknown,
            },
            _ => Standing::Stuck,
        }
    }

    /// What the scheduler itself last wrote on the pod, if it turned it down.
    pub fn scheduler_said(&self) -> Option<&Condition> {
        cause::refusal_on(&self.pod)
    }

    pub fn warnings(&self, settings: &Settings) -> Vec<Warning> {
        warnings::of(self, settings)
    }

    /// Whether it fits on the strength of a request that was likely mistyped.
    pub fn has_slip(&self) -> bool {
        self.cause == Cause::Placement
            && matches!(self.placement.feasibility, Feasibility::Fits { slip: Some(_) })
    }

    /// Without the slip that the cause tells already.
    pub fn warnings_beside_the_cause(&self, settings: &Settings) -> Vec<Warning> {
        let mut warnings = self.warnings(settings);
        if let (Cause::Placement, Feasibility::Fits { slip: Some((slip, _)) }) =
            (&self.cause, &self.placement.feasibility)
        {
            warnings.retain(|warning| *warning != Warning::Slip(slip.clone()));
        }
        warnings
    }

    /// Its chain, if it is an Admiralty proxy.
    pub fn proxy_chain(&self) -> Option<&Chain> {
        self.chain.as_deref().filter(|chain| chain.role == Role::Proxy)
    }

    pub fn remedies(&self, settings: &Settings) -> Remedies {
        // Admiralty rewrites a proxy, so a change that suits it would not suit its workload.
        let is_proxy = self.proxy_chain().is_some();
        // A fix for placement would seem to answer a kubelet's or a controller's refusal.
        let is_past_placing =
            matches!(self.cause, Cause::KubeletRefused { .. } | Cause::NotCreated(_) | Cause::Finished);
        let source = self.draft.as_ref().map(|draft| &draft.source);
        let found = match is_proxy || is_past_placing {
            true => Remedies::default(),
            false => Remedies::find(self.fit(), settings, &self.placement.question, source),
        };
        found.after(next_steps::of(self))
    }

    /// The workload that it stands for, if it is no pod of the cluster.
    pub fn workload(&self) -> Option<(Kind, Key)> {
        self.draft
            .as_ref()
            .map(|draft| (draft.source.kind(), draft.source.key()))
            .filter(|(kind, _)| *kind != Kind::Pod)
    }
}
