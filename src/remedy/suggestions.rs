//! What an outside system would do about a subject.

use super::action::Action;
use super::edit::Edit;
use crate::cluster::Str;

#[derive(Clone, Debug, Default)]
pub struct Suggestions {
    /// Each is played in the twin, and offered only if it helps.
    pub proposals: Vec<Proposal>,
    /// Changes to the pod that open none of the nodes that exist, and are proven like proposals.
    pub edits: Vec<Vec<Edit>>,
    pub steps: Vec<SystemStep>,
    /// Whether podfit's own fixes and steps are beside the point, since the system holds the subject.
    pub stand_alone: bool,
}

/// A measure in a system's own words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proposal {
    pub summary: String,
    pub risk: Option<String>,
    /// On the scale of [`super::Measure::harm`].
    pub harm: u32,
    /// Whether the workload then gets less than it asked for.
    pub gives_less: bool,
    /// Made in place, before `actions`. Their objects may be manifests.
    pub patches: Vec<super::edited::EditedObject>,
    pub actions: Vec<Action>,
}

/// Advice in a system's own words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SystemStep {
    pub text: String,
    /// A namespace, empty for none, and kubectl's arguments.
    pub kubectl: Option<(Str, Vec<String>)>,
    pub precedence: Precedence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precedence {
    /// Even before a fix that cures, as waiting for what is on its way does.
    First,
    #[default]
    UnlessCured,
    AfterFixes,
}

impl From<String> for SystemStep {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}
