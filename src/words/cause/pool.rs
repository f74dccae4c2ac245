//! Names the nodes that a pod was meant for.

use crate::cluster::{NodeTerm, PODS, Requirement};
use crate::diagnose::Conflict;
use crate::fit::{Fit, Reason, VolumeProblem};
use crate::merge::{Constraint, Origin, Sourced};
use crate::words::constraints::{domain_noun, node_terms, pods_of, port, shortened};
use crate::words::reasons::whereabouts;
use crate::words::{constraint, request};

pub struct Pool {
    pub size: usize,
    first: String,
    /// What marks its nodes out, starting with a space. Empty for all the cluster's nodes.
    marks: String,
    /// Only selectors, taints and cordons mark them out.
    is_usual: bool,
}

/// Where a constraint comes from, if not from the pod.
pub fn from(sourced: &Sourced) -> String {
    match &sourced.origin {
        Origin::Class(name) => format!(" (from class {name})"),
        Origin::Admission(kind, name) => format!(" (from {kind} {name})"),
        Origin::Profile => " (from the scheduler's profile)".into(),
        _ => String::new(),
    }
}

/// What a node that passes a constraint is like: either "with …" or "that …".
enum Mark {
    With(String),
    That(String),
}

fn mark(fit: &Fit, place: usize) -> Mark {
    let sourced = &fit.merged().constraints[place];
    let (origin, short) = (from(sourced), |rule: &Requirement| shortened(rule, "topology.kubernetes.io/"));
    match &sourced.constraint {
        Constraint::NodeName(_) => Mark::That("it is pinned to".into()),
        Constraint::NodeTerms(selector) if selector.named_nodes().is_some() => {
            Mark::That("it may run on".into())
        }
        Constraint::NodeLabel { key, value } => {
            Mark::With(format!("{}{origin}", short(&Requirement::equals(key, value))))
        }
        Constraint::NodeTerms(selector) | Constraint::OwnNodeTerms(selector) => {
            let terms = selector.terms.iter().map(|term| NodeTerm {
                match_expressions: term.match_expressions.iter().map(short).collect(),
                ..term.clone()
            });
            Mark::With(format!("{}{origin}", node_terms(&Vec::from_iter(terms))))
        }
        Constraint::Tolerations | Constraint::Uncordoned => Mark::That("it may use".into()),
        Constraint::Request { resource, .. } if resource == PODS => Mark::With("a free pod slot".into()),
        Constraint::Request { resource, amount } => {
            Mark::With(format!("{} free", request(resource, *amount)))
        }
        Constraint::Port(wanted) => Mark::With(format!("port {} free", port(wanted))),
        Constraint::Claim(claim) => {
            let mut reasons =
                fit.sweep(place).failed.ones().take(1).flat_map(|node| fit.failed_checks_of(place, node));
            Mark::That(match reasons.next().map(|failure| failure.reason) {
                Some(Reason::Volume(VolumeProblem::Elsewhere { misses, .. })) => {
                    format!("can reach the volume of {claim} {}", whereabouts(&misses))
                }
                _ => format!("can take its claim {claim}"),
            })
        }
        Constraint::Disk(_) => Mark::That("can take its disk".into()),
        Constraint::System(of_system) => {
            Mark::That(format!("{} allows", (of_system.kind.refer_to)(&of_system.value)))
        }
        Constraint::Affinity(term) => Mark::That(format!("its affinity to {}{origin} allows", pods_of(term))),
        Constraint::AntiAffinity(term) => {
            Mark::That(format!("its anti-affinity to {}{origin} allows", pods_of(term)))
        }
        Constraint::ExistingAntiAffinity => Mark::That("other pods' anti-affinity allows".into()),
        Constraint::Spread(spread) => {
            Mark::That(format!("its {} spread{origin} allows", domain_noun(&spread.topology_key)))
        }
        other => Mark::With(format!("{}{origin}", constraint(other))),
    }
}

impl Pool {
    pub fn of(fit: &Fit, conflict: &Conflict) -> Self {
        let (mut with, mut that) = (Vec::new(), Vec::new());
        for place in &conflict.scope {
            let is = |place: usize, constraint| fit.merged().constraints[place].constraint == constraint;
            match mark(fit, *place) {
                _ if is(*place, Constraint::Uncordoned) && is(conflict.blocker, Constraint::Tolerations) => {
                    with.push("no cordon".into())
                }
                Mark::With(text) => with.push(text),
                Mark::That(text) if !that.contains(&text) => that.push(text),
                Mark::That(_) => {}
            }
        }
        let joined = |word: &str, joint: &str, parts: Vec<String>| {
            if parts.is_empty() { String::new() } else { format!(" {word} {}", parts.join(joint)) }
        };
        let first = fit
            .cluster()
            .nodes()
            .of(&conflict.pool)
            .next()
            .map(|host| host.name().to_string())
            .unwrap_or_default();
        Self {
            size: conflict.pool.count_ones(..),
            first,
            is_usual: conflict.scope.iter().map(|place| &fit.merged().constraints[*place].constraint).all(
                |constraint| {
                    constraint.selects_nodes()
                        || matches!(constraint, Constraint::Tolerations | Constraint::Uncordoned)
                },
            ),
            marks: joined("with", " and ", with) + &joined("that", " and that ", that),
        }
    }

    pub fn is_whole_cluster(&self) -> bool {
        self.marks.is_empty()
    }

    /// `the 4 nodes with disk=ssd`, or `db-1 (the only node with disk=ssd)`.
    pub fn the(&self) -> String {
        match self.size {
            1 => format!("{} (the only node{})", self.first, self.marks),
            size => format!("the {size} nodes{}", self.marks),
        }
    }

    /// `any of the 4 nodes with disk=ssd`.
    pub fn any(&self) -> String {
        match self.size {
            1 => self.the(),
            2 => format!("either node{}", self.marks),
            _ if self.is_whole_cluster() => "any node".into(),
            _ => format!("any of {}", self.the()),
        }
    }

    /// As [`Self::any`], for a sentence that has no room for the pod's own selectors.
    pub fn any_in_brief(&self) -> String {
        if self.is_usual && !self.is_whole_cluster() { "any node that it may use".into() } else { self.any() }
    }

    /// `all 4 nodes with disk=ssd`.
    pub fn all(&self) -> String {
        match self.size {
            1 => self.the(),
            2 => format!("both nodes{}", self.marks),
            size => format!("all {size} nodes{}", self.marks),
        }
    }

    /// [`Self::all`] and a verb that agrees with it.
    pub fn all_of_which(&self, singular: &str, plural: &str) -> String {
        format!("{} {}", self.all(), if self.size == 1 { singular } else { plural })
    }
}
