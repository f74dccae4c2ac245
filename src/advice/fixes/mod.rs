//! The smallest changes that let a pod fit, each tried on a changed copy of the cluster.

mod advice;
mod apply;
mod delivery;
mod edit;
mod edited;
mod lower;
mod new_node;
mod options;
mod owner;
mod search;
mod side_effects;
mod slips;
#[cfg(test)]
mod tests;
mod trial;
mod victims;

pub use advice::{Advice, Holding};
pub use delivery::Action;
pub use edit::{Edit, Hazard, Holder, Loosening, Side};
pub use edited::{EditedObject, ObjectChange, ObjectRef};
pub use owner::Manager;
pub use side_effects::{Guarantee, SideEffect};
pub use victims::Fate;

use super::NextStep;
use crate::cluster::{Object, Str};
use crate::fit::{Fit, Settings};
use crate::merge::Question;
use trial::Case;

/// Changes that together open some nodes, and of which none can be left out.
#[derive(Clone, Debug)]
pub struct Fix {
    pub edits: Vec<Edit>,
    /// Exactly the nodes that fit after `changes`, sorted.
    pub opens: Vec<Str>,
    pub changes: Vec<ObjectChange>,
    /// What an operator does, in order.
    pub actions: Vec<Action>,
    /// The objects that `actions` change, before and after.
    pub drafts: Vec<EditedObject>,
    pub effects: Vec<SideEffect>,
    harm: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Remedies {
    pub next_steps: Vec<NextStep>,
    /// The least harmful first.
    pub fixes: Vec<Fix>,
    pub advice: Vec<Advice>,
    /// Proven like the others, but each has a [`Hazard`].
    pub last_resorts: Vec<Fix>,
}

impl Fix {
    pub fn is_drastic(&self) -> bool {
        self.harm >= edit::DRASTIC
    }
}

impl Remedies {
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
        Self { next_steps: Vec::new(), advice: advice::gather(&case, &fixes), fixes, last_resorts }
    }

    /// A new node's size is beside the point where it is slots that are short, or a node is coming.
    pub(super) fn after(mut self, next_steps: Vec<NextStep>) -> Self {
        let covers_new_nodes = |step: &NextStep| {
            matches!(step, NextStep::MorePodSlots | NextStep::MoreAttachSlots(_) | NextStep::AwaitAutoscaler)
        };
        if next_steps.iter().any(covers_new_nodes) {
            self.advice.retain(|advice| !matches!(advice, Advice::AddNode { .. }));
        }
        Self { next_steps, ..self }
    }
}
