//! A fix in words, with what the twin has made of it.

use itertools::chain;
use serde::Serialize;

use super::{FirstText, command, diff, measure, notes, summary};
use crate::cluster::Str;
use crate::diagnose::Health;
use crate::remedy::{Fix, ObjectChange, Proof};
use crate::simulate::Holdup;
use crate::words::{count, list, subject};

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
    /// These two are `None` where the twin cannot tell.
    pub cures: Option<bool>,
    pub health: Option<Health>,
    #[serde(skip)]
    pub is_measure: bool,
    /// `6/6 ready`, `only 4/6 ready`, `fits on node-1` or `fits on 3 nodes`.
    #[serde(skip)]
    pub outcome: String,
}

impl FixText {
    pub(super) fn new(fix: &Fix, flags: &[String]) -> Self {
        let (risks, remarks): (Vec<_>, Vec<_>) = fix.effects.iter().partition(|effect| effect.is_risk());
        let of_measure = fix.measure.as_ref().and_then(measure::risk).map(String::from);
        let risks: Vec<_> =
            chain!(fix.proof.iter().flat_map(shortcomings), of_measure, risks.into_iter().map(notes::effect))
                .collect();
        Self {
            summary: fix.measure.as_ref().map_or_else(|| summary::of(fix), measure::summary),
            opens: fix.opens.clone(),
            command: command::line(&fix.actions, flags),
            changes: fix.changes.clone(),
            diff: diff::of(&fix.drafts),
            risks: risks.len(),
            notes: chain(risks, remarks.into_iter().map(notes::effect)).collect(),
            drastic: fix.is_drastic(),
            cures: fix.proof.as_ref().map(Proof::cures),
            health: fix.proof.as_ref().map(|proof| proof.outcome.health),
            is_measure: fix.measure.is_some() || fix.opens.is_empty(),
            outcome: outcome(fix),
        }
    }

    pub fn headline(&self) -> String {
        format!("{} → {}", self.summary, self.outcome)
    }

    pub(super) fn as_first(&self) -> FirstText {
        let (risks, notes) = self.notes.split_at(self.risks);
        FirstText {
            summary: self.summary.clone(),
            command: self.command.clone(),
            proven: self.cures == Some(true),
            risks: risks.into(),
            headline: self.headline(),
            notes: notes.into(),
            diff: self.diff.clone(),
        }
    }
}

fn outcome(fix: &Fix) -> String {
    match (
        fix.proof.as_ref().filter(|proof| proof.is_of_a_workload() || fix.opens.is_empty()),
        &fix.opens[..],
    ) {
        (Some(proof), _) if proof.cures() => format!("{} ready", proof.outcome.health),
        (Some(proof), _) if proof.is_whole() => format!("{} ready, but others short", proof.outcome.health),
        (Some(Proof { outcome, .. }), _) if outcome.health.is_whole() => {
            format!("only {} of {} updated", outcome.updated, outcome.health.wanted)
        }
        (Some(proof), _) => format!("only {} ready", proof.outcome.health),
        (None, []) => "not proven".into(),
        (None, [node]) => format!("fits on {node}"),
        (None, nodes) => format!("fits on {}", count(nodes.len(), "node")),
    }
}

fn shortcomings(proof: &Proof) -> impl Iterator<Item = String> {
    let partly = (!proof.is_whole()).then_some(match proof.helps {
        true if matches!(proof.outcome.holdup, Some(Holdup::NoNode(_)))
            && proof.outcome.health.ready == 0 =>
        {
            "It is only the first step: its pods then reach the scheduler, and fit no node."
        }
        true if matches!(proof.outcome.holdup, Some(Holdup::NoNode(_))) => {
            "It helps only in part: the pods that are still missing fit no node."
        }
        true => "It helps only in part.",
        false => "On its own it does not help: something else holds the workload too.",
    });
    let worse = list(
        proof.worse.iter().map(|other| format!("{} at {}", subject(other.kind, &other.key), other.health)),
        3,
    );
    chain(partly.map(String::from), (!worse.is_empty()).then(|| format!("It leaves {worse}.")))
}
