//! The first thing to do about a risk.

use super::FirstText;
use super::command::{Shell, kubectl, operand};
use super::fix::FixText;
use crate::remedy::Precaution;
use crate::simulate::{Change, Departure, Risk};
use crate::words::{count, subject};

/// Where there is nothing to run now, its command plays the scenario.
pub fn precaution(precaution: &Precaution, risk: &Risk, shell: &Shell) -> FirstText {
    let workload = subject(risk.outcome.kind, &risk.outcome.key);
    let (flag, value) = match risk.change() {
        Change::Depart(Departure::Drain, nodes) => ("--drain", nodes.to_string()),
        Change::Depart(_, nodes) => ("--lose", nodes.to_string()),
        Change::Scale { replicas, .. } => ("--scale", format!("{workload}={replicas}")),
        Change::DeletePods { .. } => ("--delete-pods", workload.clone()),
        _ => ("--restart", workload.clone()),
    };
    let shown = || shell.podfit(&["whatif", flag, &value]);
    let (summary, command) = match precaution {
        Precaution::Fix(fix, proven) => {
            let first = FixText::new(fix, &shell.kubectl_flags).as_first();
            return FirstText { proven: *proven, headline: first.summary.clone(), ..first };
        }
        Precaution::AddNodes { like, count: nodes } => (
            format!("Add {} like {like}. This shows the effect:", count(*nodes, "node")),
            shell.podfit(&["whatif", flag, &value, "--add-nodes", &format!("{like}={nodes}")]),
        ),
        Precaution::BeReady => (
            "Have dead nodes marked out of service, or deleted, once they are off. This shows how it ends then:".into(),
            shell.podfit(&["whatif", "--remove", &value]),
        ),
        Precaution::Replicate(claim) => (format!("Keep a copy of the data of claim {claim} elsewhere, or use storage that every zone reaches."), shown()),
        Precaution::NarrowBudget(budget) => (
            format!("Narrow the selector of the budget {}, so that it covers one workload and no other budget does.", budget.name),
            kubectl(&shell.kubectl_flags, &budget.namespace, &["describe", "pdb", &operand(&budget.name)]),
        ),
        Precaution::RestorePods => ("Get the pods that are not ready running.".into(), shell.podfit(&["status", "-n", &risk.outcome.key.namespace])),
        Precaution::GiveOwner => ("Run it under a Deployment or a Job, if it matters.".into(), shown()),
        Precaution::None => ("podfit knows no small change that averts it. This shows what would happen:".into(), shown()),
    };
    FirstText {
        headline: summary.clone(),
        summary,
        command,
        proven: matches!(precaution, Precaution::AddNodes { .. }),
        ..FirstText::default()
    }
}
