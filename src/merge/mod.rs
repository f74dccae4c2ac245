//! A pod's effective constraints, each with its origin.

mod admission;
mod blueprint;
mod class;
mod constraint;
mod contradiction;
pub mod controllers;
mod daemons;
mod default_spread;
mod extension;
mod gated_fields;
mod lift;
mod note;
mod own;
mod planned;
pub mod quota;
mod revisions;
mod system_constraint;
mod validation;

use std::sync::Arc;

pub use admission::{AdmissionError, OutOfRange, admit, admitted_selector};
pub use blueprint::{Blueprint, Draft};
pub use class::{ClassProblem, admitted_by_class, class_constraints};
pub use constraint::{Constraint, Origin, Part, Sourced};
pub use daemons::{DaemonRules, daemon_node};
pub use default_spread::DefaultSpread;
pub use extension::{Extension, Parts, compound_above};
pub use lift::lift;
pub use note::Note;
pub use planned::{add_claim, add_claims, join};
pub use revisions::{current_revision, revision_of, same_template};
pub use system_constraint::{ConstraintKind, SystemConstraint};
pub use validation::WorkloadRefusal;

use crate::cluster::api::NodeAffinity;
use crate::cluster::{Cluster, Pod, Str};

pub const COZYSTACK_SCHEDULER: &str = "cozystack-scheduler";
pub const LINEAGE_KEYS: [&str; 3] = [
    "apps.cozystack.io/application.group",
    "apps.cozystack.io/application.kind",
    "apps.cozystack.io/application.name",
];

/// What a scheduler profile adds to every pod.
#[derive(Clone, Debug, PartialEq)]
pub struct Defaults {
    /// Cozystack's scheduler: it reads classes, and has quirks of its own.
    pub reads_classes: bool,
    pub selector_keys: Vec<Str>,
    pub added_affinity: NodeAffinity,
    pub spread: DefaultSpread,
}

/// A pod to place, and what the asker changed about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// With a node, it is pinned to that node.
    pub pod: Arc<Pod>,
    /// Hard constraints to leave out, or to bring in if they are off to begin with.
    pub switched: Vec<Constraint>,
    /// Where the pod's own spec comes from.
    pub origin: Origin,
    /// The parts of the spec that admission put there.
    pub admitted: Vec<(Part, Origin)>,
}

impl Question {
    pub fn new(pod: impl Into<Arc<Pod>>) -> Self {
        Self { pod: pod.into(), switched: Vec::new(), origin: Origin::Pod, admitted: Vec::new() }
    }

    fn origin_of(&self, part: &Part) -> Origin {
        self.admitted
            .iter()
            .find(|(admitted, _)| admitted == part)
            .map_or(&self.origin, |(_, origin)| origin)
            .clone()
    }
}

#[derive(Clone, Debug)]
pub struct Merged {
    pub pod: Arc<Pod>,
    /// In the order of [`Constraint::stage`]; within a stage the pod's come before the class's.
    pub constraints: Vec<Sourced>,
    pub class_problem: Option<ClassProblem>,
    /// Whether a class takes part in the merge.
    pub has_class: bool,
    pub notes: Vec<Note>,
}

impl Merged {
    pub fn new(cluster: &Cluster, question: &Question, defaults: &Defaults) -> Self {
        let mut merged = Self {
            pod: question.pod.clone(),
            constraints: own::constraints(question, defaults, cluster.release()),
            class_problem: None,
            has_class: false,
            notes: Vec::new(),
        };
        let class_spreads = class::merge(&mut merged, cluster, defaults);
        if !class_spreads && question.pod.spec().topology_spread_constraints.is_empty() {
            default_spread::merge(&mut merged, cluster, &defaults.spread);
        }
        merged.constraints.extend(own::node_affinity(&defaults.added_affinity, &Origin::Profile));
        for sourced in &mut merged.constraints {
            sourced.on ^= question.switched.contains(&sourced.constraint);
            if defaults.reads_classes {
                sourced.constraint.drop_fields_that_cozystack_ignores(&mut merged.notes);
            }
        }
        merged.constraints.sort_by_key(|sourced| sourced.constraint.stage());
        merged.notes.extend(contradiction::find(&merged.constraints));
        merged.notes.dedup();
        merged
    }

    /// The constraints in force.
    pub fn active(&self) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().filter(|sourced| sourced.on).map(|sourced| &sourced.constraint)
    }

    /// The labels that the pod lacks for its class to make a selector.
    pub fn missing_lineage(&self) -> Option<&[Str]> {
        self.notes.iter().find_map(|note| match note {
            Note::LineageMissing { missing, .. } if !missing.is_empty() => Some(&missing[..]),
            _ => None,
        })
    }

    pub fn is_off(&self, constraint: &Constraint) -> bool {
        self.constraints
            .iter()
            .any(|sourced| !sourced.on && !sourced.origin.is_class() && sourced.constraint == *constraint)
    }
}
