//! NodeAffinity and NodeName: the node selector, required node terms, and a pinned node.

use itertools::Itertools;

use crate::cluster::{Host, NodeSelector, Requirement, Str};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{FilterStatus, LabelMiss, PreFilterFailure, Reason};
use crate::merge::{Constraint, Origin};

pub fn prepare(context: Context, rules: &mut Rules) {
    let is_enforced = |place: usize| context.sourced(place).origin == Origin::Profile;
    for (place, constraint) in context.constraints().sorted_by_key(|(place, _)| !is_enforced(*place)) {
        match constraint {
            Constraint::NodeLabel { key, value } => {
                let wanted = Requirement::equals(key, value);
                let nodes = context.cluster.nodes().meeting(&wanted);
                let reason = move |host: &Host| {
                    Reason::Labels(vec![LabelMiss {
                        wanted: wanted.clone(),
                        actual: host.labels().get(&wanted.key).cloned(),
                    }])
                };
                rules.add(place, Within { nodes, status: FilterStatus::NodeAffinity, reason });
            }
            Constraint::NodeTerms(_) if names(context, place).is_some_and(|names| names.is_empty()) => {
                rules.add(place, PreFilterFailure::NamesConflict);
            }
            Constraint::NodeTerms(selector) => {
                let status = if is_enforced(place) {
                    FilterStatus::EnforcedAffinity
                } else {
                    FilterStatus::NodeAffinity
                };
                add_terms(context, rules, place, selector, status);
            }
            _ => {}
        }
    }
}

pub fn recheck_own(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        if let Constraint::OwnNodeTerms(selector) = constraint {
            add_terms(context, rules, place, selector, FilterStatus::OwnAffinity);
        }
    }
}

pub fn node_name(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        if let Constraint::NodeName(name) = constraint {
            let (all, wanted) = (context.cluster.nodes(), name.clone());
            let nodes = all.set_of(all.find(name).map(|host| host.id));
            let reason = move |_: &Host| Reason::OtherNode { wanted: wanted.clone() };
            rules.add(place, Within { nodes, status: FilterStatus::NodeName, reason });
        }
    }
}

/// Only the pod's own terms narrow, and with a class Cozystack's scheduler skips the shortcut.
pub(super) fn names(context: Context, place: usize) -> Option<Vec<Str>> {
    let sourced = context.sourced(place);
    let is_own = !sourced.origin.is_class() && sourced.origin != Origin::Profile;
    match &sourced.constraint {
        Constraint::NodeTerms(selector) if is_own && !context.merged.has_class => selector.named_nodes(),
        _ => None,
    }
}

fn add_terms(
    context: Context,
    rules: &mut Rules,
    place: usize,
    selector: &NodeSelector,
    status: FilterStatus,
) {
    let (nodes, terms) = (context.cluster.nodes().matching(selector), selector.terms.clone());
    let reason = move |host: &Host| Reason::Labels(LabelMiss::nearest(&terms, &host.node));
    rules.add(place, Within { nodes, status, reason });
}
