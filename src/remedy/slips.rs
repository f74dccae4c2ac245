//! Edits that concern the pod as a whole, and change which nodes are worth a look: names that are
//! near misses, and what stops the pod before any node is looked at.

use itertools::{Itertools, chain};

use super::options::{Choices, holder_of, own_terms, storage_classes};
use super::{Edit, Holder};
use crate::cluster::Requirement;
use crate::cluster::api::{PersistentVolumeClaim, SchedulingClass};
use crate::cluster::near_miss::{likely_key, likely_requirement, misspelt};
use crate::fit::{Fit, PreFilterFailure};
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

/// The ways out of a rejection.
pub(super) fn for_rejection(fit: &Fit, rejection: &PreFilterFailure) -> Choices {
    let (cluster, pod) = (fit.cluster(), fit.pod());
    let edits = match rejection {
        PreFilterFailure::Gated(name) => vec![Edit::RemoveGate(name.clone())],
        PreFilterFailure::NamesConflict => vec![Edit::PreferNodes(Holder::Pod)],
        PreFilterFailure::ClassMissing(from) | PreFilterFailure::ClassInvalid { class: from, .. } => {
            let names = cluster.all::<SchedulingClass>().map(|class| &class.metadata.name);
            let targets = chain(misspelt(from, names).cloned().map(Some), [None]);
            targets.map(|to| Edit::SwitchClass { from: from.clone(), to }).collect()
        }
        PreFilterFailure::ClaimMissing(from) => {
            let claims = cluster.in_namespace::<PersistentVolumeClaim>(pod.namespace());
            let likely = misspelt(from, claims.map(|claim| &claim.metadata.name));
            // A StatefulSet is there for the sake of its data.
            let keeps_data = pod.controller().is_some_and(|owner| owner.kind == "StatefulSet");
            let edit = Edit::SwitchClaim { from: from.clone(), to: likely.cloned() };
            Vec::from_iter((likely.is_some() || !keeps_data).then_some(edit))
        }
        PreFilterFailure::ClaimUnbound(claim) => storage_classes(fit, claim),
        _ => Vec::new(),
    };
    edits.into_iter().map(|edit| vec![edit]).collect_vec()
}
