//! One constraint, and where it comes from.

use std::fmt;

use super::{ConstraintKind, SystemConstraint};
use crate::cluster::api::{
    PodResourceClaim, PodTerm, Port, Spread, Volume, WeightedNodeTerm, WeightedPodTerm,
};
use crate::cluster::{Kind, NodeSelector, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    Gate(Str),
    /// The named class must exist and parse. Present only where it does not.
    Class(Str),
    NodeName(Str),
    NodeLabel {
        key: Str,
        value: Str,
    },
    NodeTerms(NodeSelector),
    /// Cozystack's second look at the pod's own terms, where a merge has loosened them.
    OwnNodeTerms(NodeSelector),
    Claim(Str),
    /// A disk named in the pod itself.
    Disk(Volume),
    Uncordoned,
    Tolerations,
    System(SystemConstraint),
    /// What the node's kubelet must declare that it can do.
    NodeFeature(&'static str),
    Port(Port),
    /// In the unit of [`Resources`](crate::cluster::Resources). Each pod requests one of `pods`.
    Request {
        resource: Str,
        amount: i64,
    },
    Devices(PodResourceClaim),
    /// Hard or soft.
    Spread(Spread),
    Affinity(PodTerm),
    AntiAffinity(PodTerm),
    /// The anti-affinity of the pods that are already there.
    ExistingAntiAffinity,
    /// Plugins, extenders or fields that podfit does not model.
    Extensions(Vec<Str>),
    PreferNodes(WeightedNodeTerm),
    PreferAffinity(WeightedPodTerm),
    PreferAntiAffinity(WeightedPodTerm),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Pod,
    Class(Str),
    /// Put into the pod as it is created, because of this object.
    Admission(Kind, Str),
    /// A place that only an outside system knows, by its name for it.
    System(&'static str),
    /// The scheduler's configuration.
    Profile,
    /// The scheduler's built-in spread.
    SystemDefault,
    /// The nodes, or the pods on them.
    Cluster,
}

/// A part of a pod's spec that admission can fill in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    NodeLabel(Str),
    Request(Str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sourced {
    pub constraint: Constraint,
    pub origin: Origin,
    /// Its place in the origin's own list: of terms, spread constraints, volumes or gates.
    pub index: usize,
    /// Its label selector is the default one, made from the pod's lineage labels.
    pub has_default_selector: bool,
    pub on: bool,
}

impl Sourced {
    pub fn new(constraint: Constraint, origin: &Origin, index: usize) -> Self {
        Self { constraint, origin: origin.clone(), index, has_default_selector: false, on: true }
    }
}

impl Constraint {
    pub fn of_system(kind: &'static ConstraintKind, value: Str) -> Self {
        Self::System(SystemConstraint { kind, value })
    }

    /// Its value, if it is an outside system's constraint of this kind.
    pub fn value_of(&self, kind: &ConstraintKind) -> Option<&Str> {
        match self {
            Self::System(constraint) if constraint.kind == kind => Some(&constraint.value),
            _ => None,
        }
    }

    /// The order in which to read them: first what says which nodes the pod is meant for, then
    /// what keeps it off those.
    pub fn stage(&self) -> u8 {
        match self {
            Self::Gate(_) | Self::Class(_) => 0,
            Self::NodeName(_) | Self::NodeLabel { .. } => 1,
            Self::NodeTerms(_) | Self::OwnNodeTerms(_) => 2,
            Self::Claim(_) | Self::Disk(_) => 3,
            Self::Uncordoned => 4,
            Self::Tolerations => 5,
            Self::System(_) | Self::NodeFeature(_) => 6,
            Self::Port(_) => 7,
            Self::Request { .. } => 8,
            Self::Devices(_) => 9,
            Self::Affinity(_) => 10,
            Self::AntiAffinity(_) => 11,
            Self::ExistingAntiAffinity => 12,
            Self::Spread(spread) if spread.is_hard() => 13,
            Self::Extensions(_) => 14,
            Self::Spread(_)
            | Self::PreferNodes(_)
            | Self::PreferAffinity(_)
            | Self::PreferAntiAffinity(_) => u8::MAX,
        }
    }

    /// Whether it rules nodes out, as opposed to ranking them.
    pub fn is_hard(&self) -> bool {
        self.stage() != u8::MAX
    }

    /// Whether it says which nodes the pod is meant for.
    pub fn selects_nodes(&self) -> bool {
        matches!(self.stage(), 1 | 2)
    }

    /// Whether every pod has it without asking.
    pub fn is_implicit(&self) -> bool {
        match self {
            Self::Uncordoned | Self::Tolerations | Self::ExistingAntiAffinity => true,
            Self::Request { resource, .. } => resource == crate::cluster::PODS,
            _ => false,
        }
    }
}

impl Origin {
    pub fn is_class(&self) -> bool {
        matches!(self, Self::Class(_))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pod => out.write_str("pod"),
            Self::Class(name) => write!(out, "class/{name}"),
            Self::Admission(kind, name) => write!(out, "{}/{name}", kind.name().to_lowercase()),
            Self::System(name) => out.write_str(name),
            Self::Profile => out.write_str("profile"),
            Self::SystemDefault => out.write_str("default"),
            Self::Cluster => out.write_str("cluster"),
        }
    }
}
