//! All that helps one pod: next steps, fixes and advice.

use super::trial::Case;
use super::{Advice, Edit, Fix, Hazard, NextStep, advice, next_steps, search};
use crate::cluster::{Object, Str};
use crate::diagnose::{Cause, Explanation};
use crate::fit::{Fit, Settings};
use crate::merge::Question;

#[derive(Clone, Debug, Default)]
pub struct Remedies {
    /// The kubeconfig context of the attached cluster to which they apply, if not to the main one.
    pub context: Option<Str>,
    pub next_steps: Vec<NextStep>,
    /// The least harmful first.
    pub fixes: Vec<Fix>,
    pub advice: Vec<Advice>,
    /// Proven like the others, but each has a [`Hazard`].
    pub last_resorts: Vec<Fix>,
}

impl Remedies {
    pub fn of(explanation: &Explanation, settings: &Settings, is_node_coming: bool) -> Self {
        // A fix for placement would seem to answer a kubelet's or a controller's refusal.
        let is_past_placing = matches!(
            explanation.cause,
            Cause::KubeletRefused { .. } | Cause::NotCreated(_) | Cause::Finished
        );
        let source = explanation.draft.as_ref().map(|draft| &draft.source);
        let found = match is_past_placing {
            true => Self::default(),
            false => Self::find(explanation.fit(), settings, &explanation.placement.question, source),
        };
        found.after(next_steps::of(explanation, is_node_coming))
    }

    /// Whether even the best fix does so much harm that the advice should be read first.
    pub fn leads_with_advice(&self) -> bool {
        self.fixes.iter().all(Fix::is_drastic)
    }

    /// Empty unless the pod is known to fit nowhere. `source` is the workload or manifest from which
    /// a pod that does not exist was made.
    pub fn find(fit: &Fit, settings: &Settings, question: &Question, source: Option<&Object>) -> Self {
        if fit.fits_somewhere() != Some(false) {
            return Self::default();
        }
        let case = Case::new(fit, settings, question, source);
        let (mut fixes, mut last_resorts) = search::run(&case);
        // Where no change at all gets the pod its devices, doing without them is the one fix there is.
        let lacks_only_devices =
            |fix: &Fix| fix.edits.iter().filter_map(Edit::hazard).all(|hazard| hazard == Hazard::NoDevices);
        if fixes.is_empty() && last_resorts.iter().all(lacks_only_devices) {
            fixes = std::mem::take(&mut last_resorts);
        }
        Self { advice: advice::gather(&case, &fixes), fixes, last_resorts, ..Self::default() }
    }

    /// A new node's size is beside the point where it is slots that are short, or a node is coming.
    fn after(mut self, next_steps: Vec<NextStep>) -> Self {
        let covers_new_nodes = |step: &NextStep| {
            matches!(step, NextStep::MorePodSlots | NextStep::MoreAttachSlots(_) | NextStep::AwaitAutoscaler)
        };
        if next_steps.iter().any(covers_new_nodes) {
            self.advice.retain(|advice| !matches!(advice, Advice::AddNode { .. }));
        }
        Self { next_steps, ..self }
    }
}
