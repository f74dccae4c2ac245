//! Fixes, capacity and what-if in words.

mod capacity;
mod command;
mod diff;
pub mod forecast;
mod notes;
mod summary;

pub use capacity::{CapacityText, OutlookText};
use serde::Serialize;

use super::count;
use super::text::capitalised;
use crate::advice::fixes::{Change, Fix, Remedies};
use crate::cluster::Str;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub fixes: Vec<FixText>,
    pub advice: Vec<String>,
    pub last_resorts: Vec<FixText>,
    /// The advice is to be shown before the fixes, which are all drastic.
    pub leads_with_advice: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FixText {
    pub summary: String,
    pub opens: Vec<Str>,
    /// One line for a POSIX shell.
    pub command: String,
    pub changes: Vec<Change>,
    /// Each line starts with a space, `+` or `-`. Empty where no object is patched.
    pub diff: String,
    pub notes: Vec<String>,
}

impl Report {
    /// With a `context`, the commands name it.
    pub fn new(remedies: &Remedies, context: Option<&str>) -> Self {
        let worded = |fixes: &[Fix]| fixes.iter().map(|fix| FixText::new(fix, context)).collect();
        Self {
            fixes: worded(&remedies.fixes),
            advice: remedies.advice.iter().map(notes::advice).collect(),
            last_resorts: worded(&remedies.last_resorts),
            leads_with_advice: remedies.leads_with_advice(),
        }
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
        }
    }

    pub fn headline(&self) -> String {
        match &self.opens[..] {
            [node] => format!("{} → opens {node}", self.summary),
            nodes => format!("{} → {}", self.summary, count(nodes.len(), "node")),
        }
    }
}
