//! Checks whose answer is the same on every node.

use crate::fit::rule::{Context, Rules};
use crate::fit::{Doubt, PreFilterFailure};
use crate::merge::{ClassProblem, Constraint};

pub fn gates(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        if let Constraint::Gate(name) = constraint {
            rules.add(place, PreFilterFailure::Gated(name.clone()));
        }
    }
}

/// Cozystack's scheduler reads the class in the first of its forked plugins.
pub fn class(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        let (Constraint::Class(class), Some(problem)) = (constraint, &context.merged.class_problem) else {
            continue;
        };
        match problem.clone() {
            ClassProblem::Missing => rules.add(place, PreFilterFailure::ClassMissing(class.clone())),
            ClassProblem::Invalid { terms, requirement } => {
                rules.add(place, PreFilterFailure::ClassInvalid { class: class.clone(), terms, requirement });
            }
            ClassProblem::Unknown(gap) => rules.add(place, Doubt::Gap(gap)),
        }
    }
}

pub fn extensions(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        if let Constraint::Extensions(names) = constraint {
            rules.add(place, Doubt::NotModelled(names.join(", ").into()));
        }
    }
}
