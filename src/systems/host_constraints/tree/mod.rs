//! Peloton's host constraints: and/or trees over a node's labels and the labels of its pods.

mod evaluate;
mod field;
mod job;
mod parse;
#[cfg(test)]
mod tests;

pub use evaluate::{Branch, FailedStep, HostPass, Judgement, Test};
pub use field::Invalid;
pub use job::{is_job, tasks_of};

use crate::cluster::Str;

/// On a pod or its SchedulingClass: the tree, as JSON or YAML.
pub const CONSTRAINT_ANNOTATION: &str = "podfit/host-constraint";
/// A node with this label, whatever its value, takes only pods whose tree mentions the key.
pub const EXCLUSIVE_LABEL: &str = "peloton/exclusive";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    Label(Leaf),
    And(Vec<Constraint>),
    Or(Vec<Constraint>),
}

/// Holds when the number of times that `key=value` occurs compares so with `requirement`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub among: Among,
    pub key: Str,
    pub value: Str,
    pub condition: Condition,
    pub requirement: u32,
}

/// The numbers are Peloton's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Among {
    PodLabels = 1,
    HostLabels = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    LessThan = 1,
    Equal = 2,
    GreaterThan = 3,
}
