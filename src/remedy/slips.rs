//! Corrections of names that are near misses. They change which nodes are worth a look.

use super::options::{holder_of, own_terms};
use super::{Edit, Holder};
use crate::cluster::Requirement;
use crate::cluster::near_miss::{likely_key, likely_requirement};
use crate::fit::Fit;
use crate::merge::{Constraint, Sourced};

/// Corrections for every hard rule that names a label which no node has.
pub(super) fn corrections(fit: &Fit) -> Vec<Edit> {
    let hard = fit.merged().constraints.iter().filter(|sourced| sourced.on && sourced.constraint.is_hard());
    let held = hard.filter_map(|sourced| Some((sourced, holder_of(fit, sourced)?)));
    let mut all = Vec::new();
    for edit in held.flat_map(|(sourced, holder)| correct(fit, sourced, holder)) {
        if !all.contains(&edit) {
            all.push(edit);
        }
    }
    all
}

fn correct(fit: &Fit, sourced: &Sourced, holder: Holder) -> Vec<Edit> {
    let nodes = fit.cluster().nodes();
    let topology_key = match &sourced.constraint {
        Constraint::NodeLabel { key, value } => {
            let from = Requirement::equals(key, value);
            let to = likely_requirement(nodes, &from);
            return Vec::from_iter(to.map(|to| Edit::CorrectLabel { holder, from, to }));
        }
        Constraint::NodeTerms(_) => {
            let terms = own_terms(fit, &holder).iter().enumerate();
            let rules = terms
                .flat_map(|(term, written)| written.match_expressions.iter().map(move |rule| (term, rule)));
            let corrected = rules.filter_map(|(term, from)| {
                let to = likely_requirement(nodes, from)?;
                Some(Edit::CorrectTerm { holder: holder.clone(), term, from: from.clone(), to })
            });
            return corrected.collect();
        }
        Constraint::Spread(spread) => &spread.topology_key,
        Constraint::Affinity(term) => &term.topology_key,
        _ => return Vec::new(),
    };
    let to = likely_key(nodes, topology_key);
    Vec::from_iter(to.map(|to| Edit::CorrectTopologyKey { holder, from: topology_key.clone(), to }))
}
