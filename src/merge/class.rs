//! Merges a SchedulingClass into a pod, as cozystack-scheduler v0.3.0 does.

use itertools::{chain, iproduct};

use super::{Constraint, Defaults, Merged, Note, Origin, Sourced, own};
use crate::cluster::api::{CLASS_ANNOTATION, InclusionPolicy, Namespace, PodTerm, SchedulingClass};
use crate::cluster::{
    Cluster, Gap, Key, LabelSelector, NodeSelector, NodeSet, NodeTerm, Pod, Requirement, Str,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClassProblem {
    Missing,
    /// A selector that does not parse, in the list that the scheduler calls `terms`.
    Invalid {
        terms: &'static str,
        requirement: Requirement,
    },
    Unknown(Gap),
}

/// A class's constraints on their own, with no pod to fill in their selectors.
pub fn class_constraints(class: &SchedulingClass) -> Vec<Sourced> {
    let (spec, origin) = (&class.spec, &Origin::Class(class.metadata.name.clone()));
    let labels = spec.node_selector.iter().map(|(key, value)| {
        Sourced::new(Constraint::NodeLabel { key: key.clone(), value: value.clone() }, origin, 0)
    });
    chain!(
        labels,
        own::node_affinity(&spec.node_affinity, origin),
        own::pod_affinity(&spec.pod_affinity, &spec.pod_anti_affinity, origin),
        own::spread(spec.topology_spread_constraints.iter().cloned(), origin),
    )
    .collect()
}

/// The nodes that a class's node selector and required node affinity admit.
pub fn admitted_by_class(cluster: &Cluster, class: &SchedulingClass) -> NodeSet {
    let (nodes, spec) = (cluster.nodes(), &class.spec);
    let selected = nodes.matching_labels(&LabelSelector::of_labels(spec.node_selector.clone()));
    spec.node_affinity
        .required
        .iter()
        .fold(selected, |selected, required| &selected & &nodes.matching(required))
}

/// Returns whether the class brings spread constraints, which turn the default ones off.
pub(super) fn merge(merged: &mut Merged, cluster: &Cluster, defaults: &Defaults) -> bool {
    let pod = merged.pod.clone();
    let Some(name) = pod.class_name() else {
        merged.notes.extend(only_labelled(cluster, &pod));
        return false;
    };
    let class = cluster.find::<SchedulingClass>(&Key::global(name.clone()));
    let mut theirs = class.clone().ok().flatten().map(|class| class_constraints(class)).unwrap_or_default();
    let lacking = fill_selectors(&mut theirs, &pod, &defaults.selector_keys);
    if !defaults.reads_classes {
        merged.notes.push(Note::ClassIgnored { class: name.clone(), scheduler: pod.scheduler_name().into() });
        merged.constraints.extend(theirs.into_iter().map(|sourced| Sourced { on: false, ..sourced }));
        return false;
    }
    merged.has_class = true;
    merged.class_problem = match &class {
        Ok(Some(_)) => theirs.iter().find_map(|sourced| invalid_selector(&sourced.constraint)),
        Ok(None) => Some(ClassProblem::Missing),
        Err(gap) => Some(ClassProblem::Unknown(gap.clone())),
    };
    if merged.class_problem.is_some() {
        merged.constraints.push(Sourced::new(Constraint::Class(name.clone()), &Origin::Pod, 0));
    }
    merged.notes.extend(lacking.map(|missing| Note::LineageMissing { class: name.clone(), missing }));
    merged.notes.extend(theirs.iter().find_map(|sourced| ignored_label_keys(&sourced.constraint)));
    for sourced in theirs {
        add(merged, sourced, name);
    }
    class.ok().flatten().is_some_and(|class| !class.spec.topology_spread_constraints.is_empty())
}

fn only_labelled(cluster: &Cluster, pod: &Pod) -> Option<Note> {
    let on_pod = pod.labels().get(CLASS_ANNOTATION);
    let on_namespace = || {
        let namespace = cluster.get::<Namespace>(&Key::global(pod.namespace().clone()))?;
        namespace.metadata.labels.get(CLASS_ANNOTATION)
    };
    let class = on_pod.or_else(on_namespace).filter(|name| !name.is_empty())?.clone();
    Some(Note::ClassOnlyLabelled { class, on_namespace: on_pod.is_none() })
}

fn add(merged: &mut Merged, mut theirs: Sourced, class: &Str) {
    let pod = merged.pod.clone();
    match &mut theirs.constraint {
        Constraint::NodeLabel { key, value } => {
            if let Some(own) = pod.spec().node_selector.get(key).filter(|selected| *selected != value) {
                let dropped = Constraint::NodeLabel { key: key.clone(), value: own.clone() };
                merged.constraints.retain(|sourced| sourced.constraint != dropped);
                let (class, key, own, theirs) = (class.clone(), key.clone(), own.clone(), value.clone());
                merged.notes.push(Note::SelectorOverridden { class, key, own, theirs });
            }
        }
        Constraint::NodeTerms(terms) => {
            // The cross product equals "both hold", and so can stay two steps, unless an empty
            // term vanishes into its partner.
            let has_empty = |selector: &NodeSelector| selector.terms.iter().any(NodeTerm::is_empty);
            if let Some(own) = &pod.spec().affinity.node_affinity.required
                && (has_empty(own) || has_empty(terms))
            {
                *terms = cross_product(own, terms);
                let own_step = Constraint::NodeTerms(own.clone());
                if !has_empty(own) {
                    merged.constraints.retain(|sourced| sourced.constraint != own_step);
                }
                for sourced in merged.constraints.iter_mut().filter(|sourced| sourced.constraint == own_step)
                {
                    sourced.constraint = Constraint::OwnNodeTerms(own.clone());
                }
            }
        }
        _ => {}
    }
    merged.constraints.push(theirs);
}

fn cross_product(own: &NodeSelector, theirs: &NodeSelector) -> NodeSelector {
    let joined = |(a, b): (&NodeTerm, &NodeTerm)| NodeTerm {
        match_expressions: [&a.match_expressions[..], &b.match_expressions].concat(),
        match_fields: [&a.match_fields[..], &b.match_fields].concat(),
    };
    NodeSelector { terms: iproduct!(&own.terms, &theirs.terms).map(joined).collect() }
}

/// Gives the default selector to each rule that has none. Where one is left without, returns
/// the lineage labels that the pod lacks.
fn fill_selectors(constraints: &mut [Sourced], pod: &Pod, keys: &[Str]) -> Option<Vec<Str>> {
    let lineage = keys.iter().map(|key| Some((key.clone(), pod.labels().get(key)?.clone())));
    let default = lineage.collect::<Option<_>>().filter(|_| !keys.is_empty()).map(LabelSelector::of_labels);
    let mut left_empty = false;
    for sourced in constraints {
        let selector = match &mut sourced.constraint {
            Constraint::Spread(spread) => &mut spread.label_selector,
            Constraint::Affinity(term) | Constraint::AntiAffinity(term) => &mut term.label_selector,
            Constraint::PreferAffinity(term) | Constraint::PreferAntiAffinity(term) => {
                &mut term.pod_affinity_term.label_selector
            }
            _ => continue,
        };
        if selector.is_none() {
            selector.clone_from(&default);
            sourced.has_default_selector = default.is_some();
            left_empty |= default.is_none();
        }
    }
    left_empty.then(|| keys.iter().filter(|key| !pod.labels().contains(key)).cloned().collect())
}

/// The term, with the scheduler's name for its list.
fn pod_term(constraint: &Constraint) -> Option<(&'static str, &PodTerm)> {
    match constraint {
        Constraint::Affinity(term) => Some(("affinity terms", term)),
        Constraint::AntiAffinity(term) => Some(("anti-affinity terms", term)),
        Constraint::PreferAffinity(term) => Some(("preferred affinity terms", &term.pod_affinity_term)),
        Constraint::PreferAntiAffinity(term) => {
            Some(("preferred anti-affinity terms", &term.pod_affinity_term))
        }
        _ => None,
    }
}

fn invalid_selector(constraint: &Constraint) -> Option<ClassProblem> {
    let (terms, selectors) = match constraint {
        Constraint::Spread(spread) if spread.is_hard() => {
            ("spread constraints", [&spread.label_selector, &None])
        }
        _ => pod_term(constraint)
            .map(|(name, term)| (name, [&term.label_selector, &term.namespace_selector]))?,
    };
    let requirement = selectors.into_iter().flatten().find_map(LabelSelector::invalid_requirement)?;
    Some(ClassProblem::Invalid { terms, requirement })
}

fn ignored_label_keys(constraint: &Constraint) -> Option<Note> {
    let (matching, mismatching) = match constraint {
        Constraint::Spread(spread) => (&spread.match_label_keys, &Vec::new()),
        _ => pod_term(constraint).map(|(_, term)| (&term.match_label_keys, &term.mismatch_label_keys))?,
    };
    let fields = [("matchLabelKeys", matching), ("mismatchLabelKeys", mismatching)];
    fields.into_iter().find(|(_, keys)| !keys.is_empty()).map(|(field, _)| Note::IgnoredField(field))
}

impl Constraint {
    pub(super) fn drop_fields_that_cozystack_ignores(&mut self, notes: &mut Vec<Note>) {
        let Self::Spread(spread) = self else { return };
        if std::mem::take(&mut spread.node_affinity_policy) == InclusionPolicy::Ignore {
            notes.push(Note::IgnoredField("nodeAffinityPolicy"));
        }
        if std::mem::take(&mut spread.node_taints_policy) == InclusionPolicy::Honor {
            notes.push(Note::IgnoredField("nodeTaintsPolicy"));
        }
    }
}
