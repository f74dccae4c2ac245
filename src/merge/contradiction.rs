//! Finds constraints that no node could ever meet, whatever its labels.

use itertools::{Itertools, iproduct};

use super::{Constraint, Note, Sourced};
use crate::cluster::{HOSTNAME_LABEL, NodeTerm, Requirement, Str};

/// Past this many combinations of terms the search gives up, and claims nothing.
const MOST_COMBINATIONS: usize = 4096;

/// Alternatives, each a list of requirements that must all hold.
type Choices = Vec<Vec<Requirement>>;

pub(super) fn find(constraints: &[Sourced]) -> Vec<Note> {
    let active = constraints.iter().filter(|sourced| sourced.on).collect_vec();
    let mut notes = active.iter().flat_map(|sourced| invalid_requirement(&sourced.constraint)).collect_vec();
    let on_nodes =
        active.iter().filter_map(|sourced| Some((*sourced, choices(&sourced.constraint)?))).collect_vec();
    let culprits = fewest_impossible(on_nodes).or_else(|| near_and_apart(&active));
    notes.extend(culprits.map(Note::Contradiction));
    notes
}

fn invalid_requirement(constraint: &Constraint) -> Option<Note> {
    let (terms, preferred) = match constraint {
        Constraint::NodeTerms(selector) => (&selector.terms[..], false),
        Constraint::PreferNodes(term) => (std::slice::from_ref(&term.preference), true),
        _ => return None,
    };
    let requirement = terms.iter().flat_map(|term| &term.match_expressions).find(|rule| !rule.is_valid())?;
    Some(Note::InvalidRequirement { requirement: requirement.clone(), preferred })
}

fn choices(constraint: &Constraint) -> Option<Choices> {
    let requirements = |term: &NodeTerm| [&term.match_expressions[..], &term.match_fields].concat();
    match constraint {
        Constraint::NodeLabel { key, value } => Some(vec![vec![Requirement::equals(key, value)]]),
        Constraint::NodeTerms(selector) | Constraint::OwnNodeTerms(selector) => Some(
            selector
                .terms
                .iter()
                .filter(|term| !term.is_empty() && term.is_valid())
                .map(requirements)
                .collect(),
        ),
        _ => None,
    }
}

fn fewest_impossible(mut all: Vec<(&Sourced, Choices)>) -> Option<Vec<Sourced>> {
    if is_possible(&all) {
        return None;
    }
    for index in (0..all.len()).rev() {
        let one = all.remove(index);
        if is_possible(&all) {
            all.insert(index, one);
        }
    }
    Some(all.into_iter().map(|(sourced, _)| sourced.clone()).collect())
}

fn is_possible(all: &[(&Sourced, Choices)]) -> bool {
    let combinations =
        all.iter().fold(1_usize, |product, (_, choices)| product.saturating_mul(choices.len()));
    let mut each = all.iter().map(|(_, choices)| choices).multi_cartesian_product();
    combinations > MOST_COMBINATIONS
        || each.any(|chosen| {
            let by_key = chosen.into_iter().flatten().into_group_map_by(|rule| &rule.key);
            by_key.values().all(|rules| some_value_passes(rules))
        })
}

/// Tries no label, every value mentioned, one that is not, and the numbers above each bound.
fn some_value_passes(rules: &[&Requirement]) -> bool {
    let mentioned = rules.iter().flat_map(|rule| &rule.values).cloned().collect_vec();
    let numbers = mentioned.iter().filter_map(|value| value.parse::<i64>().ok());
    // A leading zero gives the same number as a text that no `NotIn` is likely to list.
    let beside = numbers.flat_map(|n| [n.saturating_add(1), n.saturating_sub(1)]).filter(|n| *n >= 0);
    let others =
        beside.map(|n| Str::from(format!("0{n}"))).chain([Str::new_static("any other")]).collect_vec();
    let mut values = mentioned.iter().chain(&others).map(Some).chain([None]);
    values.any(|value| rules.iter().all(|rule| rule.admits(value)))
}

/// Required to run beside the very pods that it must keep away from. Only the first such pod,
/// placed by the exception for a pod that matches itself, could ever run.
fn near_and_apart(active: &[&Sourced]) -> Option<Vec<Sourced>> {
    iproduct!(active, active).find_map(|(first, second)| match (&first.constraint, &second.constraint) {
        (Constraint::Affinity(near), Constraint::AntiAffinity(apart))
            if near.label_selector.is_some()
                && (&near.label_selector, &near.namespaces, &near.namespace_selector)
                    == (&apart.label_selector, &apart.namespaces, &apart.namespace_selector)
                && (near.topology_key == apart.topology_key || near.topology_key == HOSTNAME_LABEL) =>
        {
            Some(vec![(*first).clone(), (*second).clone()])
        }
        _ => None,
    })
}
