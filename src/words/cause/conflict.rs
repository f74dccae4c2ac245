//! The smallest conflict as a sentence, with what else an operator must know of it.

use itertools::Itertools;

use super::pool::{Pool, from};
use crate::cluster::{NodeId, PODS, Str};
use crate::diagnose::{Conflict, ConflictKind};
use crate::fit::{FailedCheck, Fit, PreemptionFailure, Reason};
use crate::merge::{Constraint, Note, Sourced};
use crate::words::reasons::miss;
use crate::words::{constraint, count, list, reason, request};

/// A conflict, with the words for the nodes that it is about.
pub struct ConflictWording<'a> {
    pub fit: &'a Fit,
    pub conflict: &'a Conflict,
    pub blocker: &'a Sourced,
    pub pool: Pool,
}

pub fn sentence(fit: &Fit, conflict: &Conflict) -> String {
    let blocker = &fit.merged().constraints[conflict.blocker];
    let wording = ConflictWording { fit, conflict, blocker, pool: Pool::of(fit, conflict) };
    let main = wording.contradiction().unwrap_or_else(|| wording.kind());
    let sentences = [
        Some(main),
        wording.silent_nodes(),
        wording.behind(),
        wording.out_of_service(),
        wording.preemption(),
    ];
    sentences.into_iter().flatten().map(|sentence| sentence + ".").join(" ")
}

/// It completes "the node …".
pub fn failing(failure: &FailedCheck) -> String {
    match &failure.reason {
        Reason::Cordoned => "is cordoned".into(),
        Reason::Taints(taints) if taints.iter().any(|taint| taint.marks_outage()) => "is not ready".into(),
        Reason::Taints(taints) => format!("has the untolerated taint {}", list(taints, 2)),
        Reason::Short(short) if short.resource == PODS => "has no free pod slot".into(),
        Reason::Short(short) => format!("lacks {}", request(&short.resource, short.wanted)),
        Reason::Labels(misses) if misses.is_empty() => format!("fails, as {}", reason(&failure.reason)),
        Reason::Labels(misses) => misses.iter().map(|missed| miss(missed, "lacks the label")).join("; "),
        other => format!("is ruled out: {}", reason(other)),
    }
}

impl ConflictWording<'_> {
    pub fn name(&self, node: NodeId) -> &Str {
        self.fit.cluster().nodes()[node].name()
    }

    fn contradiction(&self) -> Option<String> {
        self.fit.merged().notes.iter().find_map(|note| match note {
            Note::Contradiction(all) if all.len() > 1 && all.contains(self.blocker) => {
                let each =
                    all.iter().map(|sourced| format!("{}{}", constraint(&sourced.constraint), from(sourced)));
                Some(format!("Needs {} at once, which no node can ever satisfy", list(each, 4)))
            }
            _ => None,
        })
    }

    fn kind(&self) -> String {
        match &self.conflict.kind {
            ConflictKind::Resource(shortfall) => self.resource(shortfall),
            ConflictKind::LabelNowhere { wanted, likely, values } => {
                self.label_nowhere(wanted, likely.as_ref(), values)
            }
            ConflictKind::Taints(taints) => self.taints(taints),
            ConflictKind::Held { by, is_own_rollout } => self.held(by, *is_own_rollout),
            ConflictKind::Skew { skew, unlabelled, shut_out } => {
                self.skew(skew, *unlabelled, shut_out.as_ref())
            }
            ConflictKind::NoCompanion { matching, other_namespaces } => {
                self.no_companion(matching, other_namespaces)
            }
            ConflictKind::Example(node, example) => {
                let particular = self.on_nodes(example).or_else(|| self.on_storage(*node, example));
                particular.unwrap_or_else(|| self.examples(&[(*node, example.clone())]))
            }
            ConflictKind::Mixed(examples) => self.examples(examples),
        }
    }

    fn examples(&self, examples: &[(NodeId, Reason)]) -> String {
        let what = match &self.blocker.constraint {
            Constraint::System(of_system) => format!("Its {}", of_system.kind.noun),
            Constraint::Claim(claim) => format!("Its volume claim {claim}"),
            other => format!("Its need for {}", constraint(other)),
        };
        let each = examples.iter().map(|(node, example)| match self.pool.size {
            1 => reason(example),
            _ => format!("on {}, {}", self.name(*node), reason(example)),
        });
        format!("{what}{} rules out {}: {}", from(self.blocker), self.pool.all(), each.format("; "))
    }

    fn behind(&self) -> Option<String> {
        let sourced = &self.fit.merged().constraints[self.conflict.behind?];
        let (them, they) = if self.pool.size == 1 { ("it", "It") } else { ("them", "They") };
        let s = if self.pool.size == 1 { "s" } else { "" };
        match (&sourced.constraint, &self.blocker.constraint) {
            _ if matches!(self.conflict.kind, ConflictKind::LabelNowhere { .. }) => None,
            (Constraint::Port(_), Constraint::Port(_))
            | (Constraint::Affinity(_), Constraint::Affinity(_))
            | (Constraint::Uncordoned, Constraint::Tolerations)
            | (Constraint::Tolerations, Constraint::Uncordoned)
            | (Constraint::ExistingAntiAffinity, Constraint::AntiAffinity(_)) => None,
            (Constraint::Tolerations, _) => Some(format!("Taints rule {them} out too")),
            (Constraint::Uncordoned, _) => Some(format!("A cordon rules {them} out too")),
            (behind @ Constraint::Request { .. }, _) => {
                Some(format!("{they} also lack{s} {}", constraint(behind)))
            }
            (behind, _) => Some(format!("{they} also fail{s} on {}{}", constraint(behind), from(sourced))),
        }
    }

    fn out_of_service(&self) -> Option<String> {
        let (nodes, all) = (&self.conflict.out_of_service, self.fit.cluster().nodes());
        let is_told = matches!(self.conflict.kind, ConflictKind::Skew { shut_out: Some(_), .. })
            || matches!(self.blocker.constraint, Constraint::Tolerations | Constraint::Uncordoned);
        if nodes.is_empty() || is_told {
            return None;
        }
        let state = match nodes.iter().filter(|node| all[**node].node.spec.unschedulable).count() {
            0 => "not ready",
            cordoned if cordoned == nodes.len() => "cordoned",
            _ => "cordoned or not ready",
        };
        let verb = if nodes.len() == 1 { "is" } else { "are" };
        Some(format!(
            "{} would take it, but {verb} {state}",
            list(nodes.iter().map(|node| self.name(*node)), 2)
        ))
    }

    fn preemption(&self) -> Option<String> {
        let has_no_victim =
            || matches!(self.fit.preemption(), Err(PreemptionFailure::Nodes { no_lower_priority: 1, .. }));
        match self.conflict.preemptible {
            0 => (self.pool.size == 1 && self.fit.pod().is_tied_to_node() && has_no_victim())
                .then(|| "No pod there has a lower priority, so none is evicted, and room on other nodes does not help".into()),
            nodes => {
                let least = if nodes == crate::fit::MOST_NODES_COUNTED { "at least " } else { "" };
                Some(format!("The scheduler can make room by evicting pods of lower priority, on {least}{}", count(nodes, "node")))
            }
        }
    }
}
