//! What a merge found that the pod's owner would want to know.

use super::Sourced;
use crate::cluster::{Gap, Requirement, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// The class wins, so the pod is sent to a node whose kubelet will refuse it.
    SelectorOverridden { class: Str, key: Str, own: Str, theirs: Str },
    /// No node, whatever its labels, could meet these together.
    Contradiction(Vec<Sourced>),
    /// A class's rule has no selector, and the pod lacks these labels to make one from.
    LineageMissing { class: Str, missing: Vec<Str> },
    /// The pod names a class, but its scheduler reads none.
    ClassIgnored { class: Str, scheduler: Str },
    /// A label on the pod or its namespace names a class; only the annotation counts.
    ClassOnlyLabelled { class: Str, on_namespace: bool },
    /// A field that Cozystack's scheduler does not read.
    IgnoredField(&'static str),
    /// A node requirement that Kubernetes cannot parse.
    InvalidRequirement { requirement: Requirement, preferred: bool },
    /// The default spread depends on objects that cannot be seen.
    DefaultSpreadUnknown(Gap),
}
