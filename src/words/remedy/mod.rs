//! Fixes and advice in words.

mod command;
mod diff;
mod next_steps;
mod notes;
mod summary;

use itertools::chain;
use serde::{Serialize, Serializer};

use super::count;
use super::text::capitalised;
use crate::cluster::Str;
use crate::remedy::{Fix, ObjectChange, Remedies, SideEffect};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RemediesText {
    pub fixes: Vec<FixText>,
    pub advice: Vec<AdviceText>,
    pub last_resorts: Vec<FixText>,
    /// Some of the advice is to be read before the fixes.
    pub leads_with_advice: bool,
    /// How much of it.
    #[serde(skip)]
    leading: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdviceText {
    pub text: String,
    pub command: Option<String>,
}

/// One string.
impl Serialize for AdviceText {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.command {
            Some(command) => to.collect_str(&format_args!("{} Run: {command}", self.text)),
            None => to.serialize_str(&self.text),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FixText {
    pub summary: String,
    pub opens: Vec<Str>,
    /// One line for a POSIX shell.
    pub command: String,
    pub changes: Vec<ObjectChange>,
    /// Each line starts with a space, `+` or `-`. Empty where no object is patched.
    pub diff: String,
    /// The risks first.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub risks: usize,
    pub drastic: bool,
    /// How many of the waiting replicas it places, and of how many, unless all.
    #[serde(skip)]
    share: Option<(usize, usize)>,
}

impl RemediesText {
    /// With a `context`, the commands name it.
    pub fn new(remedies: &Remedies, context: Option<&str>) -> Self {
        let context = remedies.context.as_deref().or(context);
        let worded = |fixes: &[Fix]| fixes.iter().map(|fix| FixText::new(fix, context)).collect();
        let (first, later): (Vec<_>, Vec<_>) =
            remedies.next_steps.iter().partition(|step| step.comes_first());
        let steps = chain(&first, &later).map(|step| next_steps::worded(step, context));
        let advice =
            remedies.advice.iter().map(|entry| AdviceText { text: notes::advice(entry), command: None });
        let advice: Vec<_> = steps.chain(advice).collect();
        let leading =
            if remedies.leads_with_advice() && first.is_empty() { advice.len() } else { first.len() };
        Self {
            fixes: worded(&remedies.fixes),
            advice,
            last_resorts: worded(&remedies.last_resorts),
            leads_with_advice: leading > 0,
            leading,
        }
    }

    /// The advice to show before the fixes, and that to show after them.
    pub fn advice_around_fixes(&self) -> (&[AdviceText], &[AdviceText]) {
        self.advice.split_at(self.leading)
    }
}

impl FixText {
    fn new(fix: &Fix, context: Option<&str>) -> Self {
        Self {
            summary: summary::of(fix),
            opens: fix.opens.clone(),
            command: command::line(&fix.actions, context),
            changes: fix.changes.clone(),
            diff: diff::of(&fix.drafts),
            notes: fix.effects.iter().map(notes::effect).collect(),
            risks: fix.effects.iter().filter(|effect| effect.is_risk()).count(),
            drastic: fix.is_drastic(),
            share: fix.effects.iter().find_map(|effect| match effect {
                SideEffect::PlacesSome { placed, waiting } => Some((*placed, *waiting)),
                _ => None,
            }),
        }
    }

    /// `fits on node-1`, `fits on 3 nodes` or `places 1 of 6`.
    pub fn outcome(&self) -> String {
        match (self.share, &self.opens[..]) {
            (Some((placed, waiting)), _) => format!("places {placed} of {waiting}"),
            (None, [node]) => format!("fits on {node}"),
            (None, nodes) => format!("fits on {}", count(nodes.len(), "node")),
        }
    }

    pub fn headline(&self) -> String {
        format!("{} → {}", self.summary, self.outcome())
    }
}
