//! A pod on every node, with what follows from that worked out on request.

use std::sync::OnceLock;

use super::{Feasibility, Root, Step, root, steps};
use crate::cluster::{Cluster, NodeId};
use crate::fit::{Fit, Preemption, Scores, Settings};
use crate::merge::Question;

/// Where a pod could go. Replicas that wait for the same reason share one.
pub struct Placement {
    pub question: Question,
    pub fit: Fit,
    pub feasibility: Feasibility,
    message: OnceLock<Option<String>>,
    roots: OnceLock<Vec<Root>>,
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
            roots: OnceLock::new(),
            scores: OnceLock::new(),
            preemption: OnceLock::new(),
        }
    }

    /// See [`Fit::message`].
    pub fn message(&self) -> Option<&String> {
        self.message.get_or_init(|| self.fit.message()).as_ref()
    }

    pub(super) fn roots(&self) -> &[Root] {
        self.roots.get_or_init(|| root::of_placement(&self.fit, &self.feasibility))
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
}
