//! A label plan, what it would do to pods, and how it went.

use itertools::Itertools;

use super::plan::{Caution, Goal, NoPlan, Plan};
use super::policy::LABEL_PREFIX;
use super::proposal::NoProposal;
use super::wording;
use crate::audit::{Edit, Impact, PodImpact, Relabel, Shift};
use crate::document::{Document, Item, Marker, Tone};
use crate::enforce::{NodeResult, Skipped};
use crate::words::{count, gap, list};

pub fn goal(goal: &Goal) -> String {
    match goal {
        Goal::Enforce(policy) => format!("Enforce {policy}"),
        Goal::Cleanup(policy) => format!("Clean up {policy}"),
        Goal::Undo(command, at) => format!("Undo \"{command}\" of {}", at.strftime("%F %T UTC")),
    }
}

/// `2 labels to add, 1 to change and 0 to remove on 3 nodes`.
pub fn summary<'a>(changes: impl Iterator<Item = &'a Relabel> + Clone) -> String {
    let edits = || changes.clone().flat_map(|change| &change.edits);
    if edits().next().is_none() {
        return "nothing to change".into();
    }
    let added = edits().filter(|edit| edit.old.is_none()).count();
    let removed = edits().filter(|edit| edit.new.is_none()).count();
    let changed = edits().count() - added - removed;
    let nodes = count(changes.count(), "node");
    format!("{} to add, {changed} to change and {removed} to remove on {nodes}", count(added, "label"))
}

pub fn edit(edit: &Edit) -> String {
    edit_of(&edit.key, edit)
}

/// Without the prefix that every such key has.
pub fn short_edit(edit: &Edit) -> String {
    edit_of(
        &edit.key.strip_prefix(LABEL_PREFIX).map_or_else(|| edit.key.to_string(), |rest| format!("…{rest}")),
        edit,
    )
}

fn edit_of(key: &str, edit: &Edit) -> String {
    match (&edit.old, &edit.new) {
        (None, Some(new)) => format!("+ {key}={new}"),
        (Some(old), Some(new)) => format!("~ {key}={new} (was {old})"),
        (old, None) => format!("- {key}={}", old.as_deref().unwrap_or_default()),
    }
}

pub fn document(plan: &Plan, impact: &Impact) -> Document {
    let change = |change: &Relabel| {
        let line = [change.node.as_str(), &change.because].iter().filter(|part| !part.is_empty()).join(": ");
        Item::new(Marker::None, line)
            .above(|below| below.code("diff", change.edits.iter().map(edit).join("\n")))
    };
    let mut document = Document::default();
    document.title(format!("{}: {}.", goal(&plan.goal), summary(plan.changes.iter())));
    document.list(plan.changes.iter().map(change));
    document.append(consequences(plan, Some(impact).filter(|_| !plan.changes.is_empty()), usize::MAX));
    document
}

/// The cautions and the pods that are affected, `most` of each.
pub fn consequences(plan: &Plan, impact: Option<&Impact>, most: usize) -> Document {
    let mut document = Document::default();
    document
        .heading("Warnings")
        .entries(plan.cautions.iter().take(most).map(|entry| Tone::Warning.line(caution(entry))));
    if let Some(impact) = impact {
        document
            .title(impact_heading(impact))
            .entries(impact.pods.iter().take(most).map(|pod| format!("{} {}", pod.pod, effect(pod))));
    }
    if plan.cautions.len() > most || impact.is_some_and(|impact| impact.pods.len() > most) {
        document.paragraph(Tone::Muted.line("Long lists are cut here; the command line shows them whole."));
    }
    document
}

pub fn caution(caution: &Caution) -> String {
    match caution {
        Caution::Evictions => {
            "A deschedule label can set off evictions: a descheduler removes the pods that avoid it.".into()
        }
        Caution::TasRewrites => "A running TAS will rewrite these labels on its next pass.".into(),
        Caution::Policy(warning) => wording::warning(warning),
        Caution::NothingToLabel(policy) => {
            format!("Policy {policy} has no labeling or deschedule strategy, so it wants no labels.")
        }
        Caution::Namesake(policy) => format!("Labels that policy {policy} calls for are kept."),
        Caution::Conflict { node, conflict } => format!("On {node}, {}.", wording::conflict(conflict)),
        Caution::UnreadableNode(node) => format!("Node {node} cannot be read, and is left out."),
        Caution::Skipped(Skipped::ChangedSince { node, key }) => {
            format!("Skipped {key} on {node}: it has been changed since.")
        }
        Caution::Skipped(Skipped::NodeGone(node)) => {
            format!("Skipped {node}: it has been deleted or replaced since.")
        }
    }
}

pub fn impact_heading(impact: &Impact) -> String {
    let pods = impact.pods.iter().map(|effect| &effect.pod).unique().count();
    let unseen = impact.gap.as_ref().map(|unseen| format!(" (there may be more: {})", gap(unseen)));
    let pods = if pods == 0 { "no pod".into() } else { count(pods, "pod") };
    format!("This changes the placement of {pods}{}", unseen.unwrap_or_default())
}

pub fn effect(effect: &PodImpact) -> String {
    let nodes = list(&effect.nodes, 3);
    match effect.shift {
        Shift::Displaced => format!("runs on {nodes}, where its rules would no longer hold"),
        Shift::Restored => format!("runs on {nodes}, where its rules would hold again"),
        Shift::Gains => format!("is pending, and would fit on {nodes}"),
        Shift::Loses => format!("is pending, and would no longer fit on {nodes}"),
    }
}

/// A whole message, with the next step.
pub fn no_proposal(why: &NoProposal) -> String {
    match why {
        NoProposal::NothingToUndo => "nothing to undo: the journal holds no open change".into(),
        NoProposal::Journal(error) => error.to_string(),
        NoProposal::NoPlan(NoPlan::Unseen(unseen)) => format!("cannot make a plan: {}", gap(unseen)),
        NoProposal::NoPlan(NoPlan::NoSuchPolicy { wanted, known }) => {
            let others = if known.is_empty() { "none".into() } else { list(known, 5) };
            format!(
                "there is no policy {wanted} (found {others}); --policy FILE loads one from a file, and \
                 cleanup removes the labels of a deleted one"
            )
        }
        NoProposal::NoPlan(NoPlan::Outage { metric, absence }) => format!(
            "{}. Nothing is written, since an outage must not strip the labels; try again once it is back",
            wording::absence(metric, absence)
        ),
    }
}

pub fn is_yes(answer: &str) -> bool {
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

pub fn result(result: &NodeResult, is_dry_run: bool) -> String {
    match (&result.error, result.skipped.is_empty()) {
        (Some(error), _) => format!("failed: {error}"),
        (None, false) => format!("skipped {}, changed by someone else meanwhile", list(&result.skipped, 3)),
        (None, true) if is_dry_run => "accepted (dry run)".into(),
        (None, true) => "done".into(),
    }
}

pub fn tally(results: &[NodeResult], is_dry_run: bool) -> String {
    let failed = results.iter().filter(|result| result.error.is_some()).count();
    let partly = results.iter().filter(|result| result.error.is_none() && !result.skipped.is_empty()).count();
    let whole = format!("{} of {}", results.len() - failed - partly, count(results.len(), "node"));
    let rest = [(partly, "with labels skipped"), (failed, "failed")];
    let rest = rest
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, how)| format!(", {number} {how}"))
        .join("");
    match is_dry_run {
        true => format!("Dry run: the server accepted {whole}{rest}. Nothing was written."),
        false => format!("Changed {whole}{rest}."),
    }
}
