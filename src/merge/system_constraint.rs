//! A constraint that an outside system puts on a pod.

use std::hash::{Hash, Hasher};

use crate::cluster::Str;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SystemConstraint {
    pub kind: &'static ConstraintKind,
    /// Whatever its kind needs to test and to word it, such as the name of a policy.
    pub value: Str,
}

/// All that the layers must know of a kind of constraint that they cannot match on.
#[derive(Debug)]
pub struct ConstraintKind {
    /// Its `kind` in JSON, and its identity.
    pub name: &'static str,
    /// The name of the plugin or extender that tests it.
    pub check: &'static str,
    /// What that says of a node that fails.
    pub status: &'static str,
    /// False if no scheduler tests it, so that it has no part in the scheduler's message.
    pub is_enforced: bool,
    /// Whether a change of any node label may change its verdict.
    pub reads_node_labels: bool,
    /// It completes "its …".
    pub noun: &'static str,
    /// For a column's title.
    pub short_name: &'static str,
    /// For a list of causes.
    pub tag: &'static str,
    /// The constraint as a step.
    pub describe: fn(&str) -> String,
    /// It completes "the nodes that … allows".
    pub refer_to: fn(&str) -> String,
    /// What to do when it leaves no node.
    pub advise: Option<fn(&str) -> String>,
}

impl PartialEq for ConstraintKind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for ConstraintKind {}

impl Hash for ConstraintKind {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}
