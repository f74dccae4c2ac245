//! Conflicts with other pods: host ports, affinity, anti-affinity and spread.

use std::sync::Arc;

use super::conflict::{ConflictWording, failing};
use super::pool::from;
use crate::cluster::{Key, Kind, NodeId, Pod, Str};
use crate::fit::{FailedCheck, Skew};
use crate::merge::{Constraint, Origin};
use crate::words::constraints::{domain_noun, pods_of, port, selected};
use crate::words::reasons::domain_counts;
use crate::words::{count, list};

const ROLLOUT_WAITS: &str = "so the rollout waits until an old pod may go first (maxUnavailable)";

fn workloads(all: &[(Kind, Key)]) -> String {
    let named =
        |(kind, key): &(Kind, Key)| format!("{} {key}", if *kind == Kind::Pod { "pod" } else { kind.name() });
    list(all.iter().map(named), 2)
}

impl ConflictWording<'_> {
    pub(super) fn held(&self, holders: &[(Kind, Key)], is_own_rollout: bool) -> String {
        let (all, by) = (self.pool.all(), workloads(holders));
        match &self.blocker.constraint {
            Constraint::Port(_) => {
                let ports = self.ports_held_throughout();
                let (noun, them) = if ports.len() > 1 { ("ports", "them") } else { ("port", "it") };
                let network = if self.fit.pod().spec().host_network {
                    " (with hostNetwork, container ports are host ports)"
                } else {
                    ""
                };
                let needs = format!("Needs host {noun} {}{network}", list(ports, 4));
                match (is_own_rollout, holders.len()) {
                    (true, _) => {
                        format!("{needs}, but its old replicas hold {them} on {all}, {ROLLOUT_WAITS}")
                    }
                    (_, 1) => format!("{needs}, but {by} already holds {them} on {all}"),
                    _ => format!("{needs}, but {by} already hold {them} on {all}"),
                }
            }
            Constraint::AntiAffinity(term) => {
                let rule = format!(
                    "May not share a {} with {}{}",
                    domain_noun(&term.topology_key),
                    pods_of(term),
                    from(self.blocker)
                );
                match is_own_rollout {
                    true => format!("{rule}, and its old replicas take up {all}, {ROLLOUT_WAITS}"),
                    false => format!("{rule}, which rules out {all}, because of {by}"),
                }
            }
            _ => format!("The anti-affinity of {by} keeps it off {all}"),
        }
    }

    fn ports_held_throughout(&self) -> Vec<String> {
        let constraints = self.fit.merged().constraints.iter().enumerate();
        let held = constraints.filter(|(place, sourced)| {
            sourced.on && self.conflict.pool.is_subset(&self.fit.sweep(*place).failed)
        });
        held.filter_map(|(_, constraint)| {
            if let Constraint::Port(constraint) = &constraint.constraint {
                Some(port(constraint))
            } else {
                None
            }
        })
        .collect()
    }

    pub(super) fn skew(
        &self,
        skew: &Skew,
        unlabelled: usize,
        shut_out: Option<&(NodeId, Box<FailedCheck>)>,
    ) -> String {
        let but = if unlabelled > 0 {
            format!(", bar {} without that label,", count(unlabelled, "node"))
        } else {
            String::new()
        };
        let (noun, origin) = (domain_noun(&skew.domain.key), from(self.blocker));
        let uneven = format!(
            "more pod on {}{but} would exceed its max skew of {} (pods now: {})",
            self.pool.any_in_brief(),
            skew.max_skew,
            domain_counts(skew)
        );
        let why = shut_out.zip(skew.counts.first()).map(|((node, failure), (emptiest, _))| {
            let (name, sourced) = (self.name(*node), &self.fit.merged().constraints[failure.constraint]);
            if let Origin::Class(class) = &sourced.origin
                && sourced.constraint.selects_nodes()
            {
                format!("Its class {class} excludes {emptiest}, which still counts for its {noun} spread")
            } else if emptiest == name {
                format!("{name} {}, but still counts for its {noun} spread{origin}", failing(failure))
            } else {
                format!("{name} {}, so it cannot go to {emptiest}, which still counts for its {noun} spread{origin}", failing(failure))
            }
        });
        let too_few = skew.min_domains.map(|least| {
            format!(
                "Its {noun} spread{origin} has minDomains {least}, and there are only {}",
                skew.counts.len()
            )
        });
        match too_few.or(why) {
            Some(why) => format!("{why}. One {uneven}"),
            None => format!("Its {noun} spread{origin} must stay even, and one {uneven}"),
        }
    }

    pub(super) fn no_companion(&self, matching: &[Arc<Pod>], other_namespaces: &[Str]) -> String {
        let Constraint::Affinity(term) = &self.blocker.constraint else { return String::new() };
        let (noun, origin, merged) = (domain_noun(&term.topology_key), from(self.blocker), self.fit.merged());
        if term.label_selector.is_none() {
            let lineage = merged
                .missing_lineage()
                .map(|keys| format!(", since the pod lacks the label {}", list(keys, 3)));
            return format!(
                "Its required pod affinity{origin} has no selector and so matches no pod{}",
                lineage.unwrap_or_default()
            );
        }
        let must = format!("Must share a {noun} with {}{origin}", pods_of(term));
        let has_others =
            merged.active().filter(|constraint| matches!(constraint, Constraint::Affinity(_))).count() > 1;
        let (home, elsewhere) = (self.fit.pod().namespace(), list(other_namespaces, 3));
        match (matching, other_namespaces) {
            ([], []) => format!("{must}, and no such pod runs"),
            ([], _) if term.stays_home() => {
                format!(
                    "{must}, but the rule names no namespace and so searches only {home}, while such a pod runs in {elsewhere}"
                )
            }
            ([], _) => {
                format!("{must}, but {} runs only in {elsewhere}", selected(term.label_selector.as_ref()))
            }
            _ if has_others => {
                format!(
                    "{must}, but only a pod that matches all its affinity terms at once counts, and {} none in reach",
                    self.pool.all_of_which("has", "have")
                )
            }
            _ => {
                let places = matching
                    .iter()
                    .map(|pod| format!("{} on {}", pod.name, pod.node.as_deref().unwrap_or_default()));
                format!(
                    "{must}, but no such pod shares a {noun} with {}: there is only {}",
                    self.pool.any(),
                    list(places, 2)
                )
            }
        }
    }
}
