//! Host constraints, on one line and as a tree.

use itertools::Itertools;

use super::tree::{
    Among, Branch, Condition, Constraint, EXCLUSIVE_LABEL, FailedStep, HostPass, Invalid, Judgement, Leaf,
    Test,
};
use crate::cluster::Str;
use crate::document::{Document, Tone};
use crate::words::count;

pub const NOT_ENFORCED: &str =
    "kube-scheduler does not enforce host constraints: it may place this pod on a node that fails this one.";

/// `host has disk=ssd and (fewer than 3 pods with app=db or ...)`.
pub fn summary(constraint: &Constraint) -> String {
    let nested = |child: &Constraint| match child {
        Constraint::Label(_) => summary(child),
        _ => format!("({})", summary(child)),
    };
    match constraint {
        Constraint::Label(label) => leaf(label),
        Constraint::And(children) if children.is_empty() => "an empty and, which always holds".into(),
        Constraint::Or(children) if children.is_empty() => "an empty or, which never holds".into(),
        Constraint::And(children) => children.iter().map(nested).join(" and "),
        Constraint::Or(children) => children.iter().map(nested).join(" or "),
    }
}

fn leaf(leaf: &Leaf) -> String {
    let (label, number) = (format!("{}={}", leaf.key, leaf.value), leaf.requirement as usize);
    let bound = match leaf.condition {
        Condition::LessThan => "fewer than",
        Condition::Equal => "exactly",
        Condition::GreaterThan => "more than",
    };
    match (leaf.among, leaf.condition, number) {
        (Among::HostLabels, Condition::Equal, 1) | (Among::HostLabels, Condition::GreaterThan, 0) => {
            format!("host has {label}")
        }
        (Among::HostLabels, Condition::Equal, 0) | (Among::HostLabels, Condition::LessThan, 1) => {
            format!("host lacks {label}")
        }
        (Among::HostLabels, ..) => format!("host has {label} {bound} {}", count(number, "time")),
        (_, Condition::Equal, 0) | (_, Condition::LessThan, 1) => format!("no pod with {label}"),
        (_, Condition::GreaterThan, 0) => format!("a pod with {label}"),
        _ => format!("{bound} {} with {label}", count(number, "pod")),
    }
}

pub fn invalid(error: &Invalid) -> String {
    format!("the host constraint is invalid, so no node passes it: {error}")
}

/// Why the node is refused, on one line. Empty for a node that is admitted.
pub fn refusal(judgement: &Judgement) -> String {
    let failed = judgement.failed_leaves();
    let needs =
        failed.iter().map(|(failing, count)| format!("{} (it has {count})", leaf(failing))).join("; ");
    match &judgement.refusal {
        None => String::new(),
        Some(FailedStep::Exclusive(value)) => exclusive(value),
        Some(_) if failed.is_empty() => "an empty or never holds".into(),
        Some(_) if judgement.is_refused_despite_pods() => {
            format!("needs {needs}; host labels are judged first, so a pod count cannot make up for it")
        }
        Some(_) => format!("needs {needs}"),
    }
}

pub fn exclusive(value: &Str) -> String {
    format!("the node is exclusive ({EXCLUSIVE_LABEL}={value}), and the pod does not ask for such a node")
}

/// For [`Judgement::loosely_admitted`].
pub fn loosely_admitted(nodes: &str) -> String {
    format!(
        "The host constraint admits {nodes} without asking for its {EXCLUSIVE_LABEL} value: any mention \
         of that key unlocks every exclusive node."
    )
}

/// Parents before their children.
pub fn tree(judgement: &Judgement) -> Document {
    let (mut document, mut open) = (Document::default(), vec![(0, &judgement.tree)]);
    if let Some(FailedStep::Exclusive(value)) = &judgement.refusal {
        document.branch("", Tone::Bad.line(exclusive(value)));
    }
    while let Some((depth, branch)) = open.pop() {
        let holds = branch.holds && branch.host_pass != HostPass::Mismatch;
        document.branch("  ".repeat(depth), Tone::of_verdict(Some(holds)).line(branch_text(branch)));
        open.extend(branch.children().iter().rev().map(|child| (depth + 1, child)));
    }
    document
}

fn branch_text(branch: &Branch) -> String {
    let verdict = match (branch.holds, branch.host_pass) {
        (true, HostPass::Mismatch) => "mismatch on host labels, which are judged first",
        (true, HostPass::Match) => "match",
        (true, HostPass::NotApplicable) => "match (host pass: not applicable)",
        (false, HostPass::Mismatch) => "mismatch",
        (false, HostPass::Match) => "mismatch (host pass: match)",
        (false, HostPass::NotApplicable) => "mismatch (host pass: not applicable)",
    };
    let held = |children: &[Branch]| children.iter().filter(|child| child.holds).count();
    match &branch.test {
        Test::Label { leaf: label, count } => format!("{}: count {count}, {verdict}", leaf(label)),
        Test::And(children) => format!("and: {} of {} hold, {verdict}", held(children), children.len()),
        Test::Or(children) => format!("or: {} of {} hold, {verdict}", held(children), children.len()),
    }
}
