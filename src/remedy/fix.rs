//! A fix, what an operator does to make it, and what the twin makes of it.

use super::action::Action;
use super::edit::{DRASTIC, Edit};
use super::edited::{EditedObject, ObjectChange};
use super::measure::Measure;
use super::side_effects::SideEffect;
use crate::cluster::{Kind, Str};
use crate::simulate::Outcome;

/// Either edits that together open some nodes to a pod, and of which none can be left out, or a measure.
#[derive(Clone, Debug, Default)]
pub struct Fix {
    pub edits: Vec<Edit>,
    pub measure: Option<Measure>,
    /// Exactly the nodes that fit after `changes`, sorted. A measure has neither.
    pub opens: Vec<Str>,
    pub changes: Vec<ObjectChange>,
    /// What an operator does, in order.
    pub actions: Vec<Action>,
    /// The objects that `actions` change, before and after.
    pub drafts: Vec<EditedObject>,
    pub effects: Vec<SideEffect>,
    /// `None` where the twin cannot tell.
    pub proof: Option<Proof>,
    pub(super) harm: u32,
}

/// How the twin ends once a fix is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    pub outcome: Outcome,
    /// Whether the workload is nearer to whole than if it were left alone.
    pub helps: bool,
    /// The other workloads that end up worse off.
    pub worse: Vec<Outcome>,
}

impl Proof {
    pub fn is_whole(&self) -> bool {
        self.outcome.is_whole() && self.outcome.health.wanted > 0
    }

    pub fn cures(&self) -> bool {
        self.is_whole() && self.worse.is_empty()
    }

    pub fn is_of_a_workload(&self) -> bool {
        self.outcome.kind != Kind::Pod
    }
}

impl Fix {
    pub fn is_drastic(&self) -> bool {
        self.harm >= DRASTIC
    }

    pub fn cures(&self) -> bool {
        self.proof.as_ref().is_some_and(Proof::cures)
    }

    /// Cures first. Among those, what leaves every workload all that it asked for.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let tier = match &self.proof {
            Some(proof) if proof.cures() => 0,
            None => 1,
            Some(proof) if proof.helps => 2,
            Some(_) => 3,
        };
        (tier, self.is_drastic(), self.gives_less() && self.proof.is_some(), self.harm)
    }

    fn gives_less(&self) -> bool {
        self.measure.as_ref().is_some_and(Measure::gives_less) || self.edits.iter().any(Edit::gives_less)
    }
}
