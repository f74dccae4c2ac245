//! Conflicts with the nodes themselves: their labels, names, taints and cordons.

use itertools::Itertools;

use super::capitalised;
use super::conflict::{ConflictWording, failing};
use super::pool::from;
use crate::cluster::api::{Taint, UNSCHEDULABLE_TAINT};
use crate::cluster::near_miss;
use crate::cluster::{Requirement, Str};
use crate::fit::{FailedCheck, Reason};
use crate::merge::Constraint;
use crate::words::{constraint, list};

/// A label with an empty value, as role labels have, reads better without its `=`.
fn label(rule: &Requirement) -> String {
    rule.to_string().trim_end_matches('=').into()
}

impl ConflictWording<'_> {
    pub(super) fn label_nowhere(
        &self,
        wanted: &Requirement,
        likely: Option<&(Requirement, Option<Box<FailedCheck>>)>,
        values: &[Str],
    ) -> String {
        let needs =
            format!("Needs a node with {}{}, and no node has that", label(wanted), from(self.blocker));
        match likely {
            Some((likely, then)) => {
                let is_retired = near_miss::successor(&wanted.key).is_some_and(|key| likely.key == key);
                let instead =
                    if is_retired { "the key is retired, and nodes now have" } else { "nodes have" };
                let then = then.as_ref().map(|failure| {
                    format!(
                        ". Correcting the label is not enough: the nearest such node {}",
                        failing(failure)
                    )
                });
                format!("{needs}: {instead} {}{}", label(likely), then.unwrap_or_default())
            }
            None if values.is_empty() => format!("{needs} label at all"),
            None => format!(
                "{needs}: the values in use are {}",
                list(values.iter().map(|value| format!("{value:?}")), 4)
            ),
        }
    }

    pub(super) fn taints(&self, taints: &[(Taint, usize)]) -> String {
        let pool = &self.pool;
        let on_all =
            taints.iter().filter(|(_, nodes)| *nodes == pool.size).map(|(taint, _)| taint).collect_vec();
        let has = pool.all_of_which("has", "have");
        self.opening(&if let Some(outage) = on_all.iter().find(|taint| taint.marks_outage()) {
            format!("{} not ready, with the taint {}", pool.all_of_which("is", "are"), outage.key)
        } else if on_all.iter().any(|taint| taint.key == UNSCHEDULABLE_TAINT) {
            pool.all_of_which("is cordoned", "are cordoned")
        } else if on_all.is_empty() {
            let each = taints.iter().map(|(taint, nodes)| format!("{taint} on {nodes}"));
            format!("{has} a taint that it does not tolerate: {}", list(each, 3))
        } else {
            format!("{has} the taint {}, which it does not tolerate", list(on_all, 2))
        })
    }

    pub(super) fn on_nodes(&self, example: &Reason) -> Option<String> {
        let (pool, origin, blocker) = (&self.pool, from(self.blocker), &self.blocker.constraint);
        Some(match example {
            Reason::Cordoned => self.opening(&pool.all_of_which("is cordoned", "are cordoned")),
            Reason::OtherNode { wanted } if pool.is_whole_cluster() => {
                format!("It is pinned to the node {wanted}, which does not exist")
            }
            Reason::Labels(_) if pool.is_whole_cluster() => match self.named_but_gone() {
                Some(names) => format!("It may run only on {}, which does not exist", list(names, 3)),
                None => format!("Needs a node with {}{origin}, and no node matches", constraint(blocker)),
            },
            Reason::Labels(_) => format!(
                "Needs {}{origin}, but {} not match",
                constraint(blocker),
                pool.all_of_which("does", "do")
            ),
            Reason::MissingTopologyKey(key) => {
                let lacking = if pool.is_whole_cluster() {
                    "no node has".into()
                } else {
                    pool.all_of_which("lacks", "lack")
                };
                match blocker {
                    Constraint::Spread(_) => format!(
                        "Must spread over {key}{origin}, but {lacking} that label, so each is ruled out until it is labelled or the rule becomes ScheduleAnyway"
                    ),
                    _ => format!("Its pod affinity{origin} goes by {key}, but {lacking} that label"),
                }
            }
            _ => return None,
        })
    }

    fn named_but_gone(&self) -> Option<Vec<Str>> {
        let Constraint::NodeTerms(selector) = &self.blocker.constraint else { return None };
        let nodes = self.fit.cluster().nodes();
        selector
            .named_nodes()
            .filter(|names| !names.is_empty() && names.iter().all(|name| nodes.find(name).is_none()))
    }

    /// A clause that starts with the pool. A node's name keeps its case.
    fn opening(&self, clause: &str) -> String {
        if self.pool.size == 1 { clause.into() } else { capitalised(clause) }
    }
}
