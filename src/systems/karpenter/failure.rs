//! Why a pool cannot make a node for a pod. Each of these is certain.

use super::domains::DomainRule;
use super::requirements::Values;
use crate::answer::Hurdle;
use crate::cluster::api::Taint;
use crate::cluster::{Key, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// `offered` is `None` where the pool does not define the key. With `claim`, it is a volume that wants it.
    Label {
        key: Str,
        wanted: Values,
        offered: Option<Box<Values>>,
        claim: Option<Str>,
    },
    Taint(Taint),
    /// Its class has no subnet in these zones.
    NoSubnet {
        zones: Values,
        claim: Option<Str>,
    },
    /// Its class has no image for these architectures.
    NoImage(Values),
    Domain(Box<DomainRule>),
    /// A DaemonSet holds the host port on each of its nodes.
    Port(i32, Key),
    MinValues {
        key: Str,
        least: u32,
        left: usize,
    },
    /// No instance type has all the labels.
    NoType,
    /// `needs` is with DaemonSets. `capacity` is that of the type which has `most`, where that is known.
    TooLarge {
        resource: Str,
        needs: i64,
        most: i64,
        capacity: Option<i64>,
    },
    /// The cloud provider counts none of it on any type.
    Uncounted(Str),
    /// `least` is what a node for the pod has, and `is_smallest` whether the pool has no smaller one anyway.
    Limit {
        resource: Str,
        limit: i64,
        left: i64,
        least: i64,
        is_smallest: bool,
    },
    Static,
    Deleted,
    NotReady,
}

impl Failure {
    pub fn hurdle(&self) -> Hurdle {
        match self {
            Self::Label { claim: Some(_), .. } | Self::NoSubnet { claim: Some(_), .. } => Hurdle::Volumes,
            Self::Label { .. }
            | Self::NoSubnet { .. }
            | Self::NoImage(_)
            | Self::MinValues { .. }
            | Self::NoType => Hurdle::Labels,
            Self::Taint(_) => Hurdle::Taints,
            Self::Domain(_) | Self::Port(..) => Hurdle::Topology,
            Self::TooLarge { .. } | Self::Uncounted(_) => Hurdle::Size,
            Self::Limit { .. } | Self::Static => Hurdle::Limits,
            Self::Deleted | Self::NotReady => Hurdle::Health,
        }
    }

    /// How strongly it suggests that the pool was never meant for the pod.
    pub fn distance(&self) -> usize {
        match self {
            Self::Taint(_) | Self::Static | Self::Deleted => 12,
            Self::Label { claim: None, .. } => 8,
            Self::TooLarge { .. } | Self::NoType | Self::MinValues { .. } => 4,
            Self::Limit { .. } => 1,
            _ => 2,
        }
    }
}
