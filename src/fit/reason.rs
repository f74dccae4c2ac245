//! Why a node fails a check, with the specifics that the scheduler's message leaves out.

use std::sync::Arc;

use super::{DeviceFailure, DeviceProblem, LabelMiss};
use crate::cluster::api::{Port, Taint};
use crate::cluster::{Gap, Key, Pod, Quantity, Requirement, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Rejected(PreFilterFailure),
    Unknown(Doubt),
    Cordoned,
    OtherNode {
        wanted: Str,
    },
    Taints(Vec<Taint>),
    /// What the nearest term misses. Empty where no term can match at all.
    Labels(Vec<LabelMiss>),
    PortTaken {
        port: Port,
        holder: Arc<Pod>,
    },
    Short(Shortage),
    Volume(VolumeProblem),
    Device(DeviceProblem),
    /// An outside system's, as a clause about the node.
    System(String),
    /// What the pod needs, and the node's kubelet does not declare.
    LacksFeature(&'static str),
    MissingTopologyKey(Str),
    Skew(Skew),
    /// No pod in the node's domain matches all the required affinity terms.
    NoCompanion(Domain),
    /// Pods in the node's domain that this pod must keep away from.
    Avoided(Domain, PodSample),
    /// Pods in the node's domain that must be kept away from this one.
    Repelled(Domain, PodSample),
}

/// What stops the pod on every node at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PreFilterFailure {
    Gated(Str),
    /// `made` is false for one that its template has not produced yet.
    DeviceClaimMissing {
        claim: Str,
        made: bool,
    },
    DeviceClaimDeleted(Str),
    /// It is reserved for as many pods as a claim can serve.
    DeviceClaimFull(Str),
    /// Strictly a filter's error on one node, which ends the attempt on all.
    DeviceFailure(Box<DeviceFailure>),
    /// Before 1.29.7, a node that the pod is narrowed to does not exist.
    NamedNodeMissing(Str),
    NamesConflict,
    ClaimMissing(Str),
    EphemeralClaimMissing(Str),
    ClaimLost {
        claim: Str,
        volume: Str,
    },
    ClaimDeleted(Str),
    ClaimNotOwned {
        claim: Key,
        pod: Key,
    },
    ClaimUnbound(Str),
    VolumeMissing {
        claim: Str,
        volume: Str,
    },
    DeviceClassMissing {
        claim: Str,
        request: Str,
        class: Str,
    },
    ClassMissing(Str),
    ClassInvalid {
        class: Str,
        terms: &'static str,
        requirement: Requirement,
    },
}

/// Why podfit cannot tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    Gap(Gap),
    /// A claim from a manifest, whose volume will be made before the pod is placed.
    VolumeNotYetMade(Str),
    /// A feature or plugin, by name.
    NotModelled(Str),
    /// A CEL selector, and what in it podfit cannot evaluate.
    Selector {
        expression: Str,
        unsupported: Str,
    },
    /// The scheduler fails so, or not, by the order in which it comes upon nodes and devices.
    MayFail(Box<DeviceFailure>),
}

/// In the unit of [`Resources`](crate::cluster::Resources).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortage {
    pub resource: Str,
    pub wanted: i64,
    pub free: i64,
    pub allocatable: i64,
    /// Taken from `free` for pods that preemption has promised this node.
    pub nominated: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domain {
    pub key: Str,
    pub value: Str,
}

/// Some pods, of which only the first few by name are listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PodSample {
    pub first: Vec<Arc<Pod>>,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skew {
    pub domain: Domain,
    /// Matching pods in this domain, without the one being placed.
    pub count: i64,
    /// What the skew would be with it.
    pub skew: i64,
    pub max_skew: i64,
    /// Set where there are fewer domains than this, so that the minimum counts as 0.
    pub min_domains: Option<i64>,
    /// Every domain with its count, emptiest first.
    pub counts: Arc<[(Str, i64)]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VolumeProblem {
    /// The bound volume's node affinity or zone labels rule the node out.
    Elsewhere {
        claim: Str,
        volume: Str,
        misses: Vec<LabelMiss>,
    },
    Missing {
        claim: Str,
        volume: Str,
    },
    /// The volume is already being provisioned for another node.
    Promised {
        claim: Str,
        node: Str,
    },
    /// No free volume suits the claim here, and its class makes none.
    NoneToBind {
        claim: Str,
        class: Str,
        size: Quantity,
    },
    /// Its class may make volumes only in other places.
    OutsideTopology {
        claim: Str,
        class: Str,
        misses: Vec<LabelMiss>,
    },
    NoCapacity {
        claim: Str,
        class: Str,
        size: Quantity,
        most: Option<Quantity>,
    },
    /// ReadWriteOncePod.
    InUse {
        claim: Str,
        holder: Arc<Pod>,
    },
    DiskInUse {
        disk: Str,
        holder: Arc<Pod>,
    },
    /// The driver keeps pods off the nodes where it does not run.
    DriverMissing(Str),
    /// Until 1.31 the scheduler looked only at nodes that are named as a volume's hostname label.
    NotNamedByVolume {
        claim: Str,
        hostnames: Vec<Str>,
    },
    AttachLimit {
        driver: Str,
        attached: usize,
        new: usize,
        limit: usize,
    },
}

impl PodSample {
    const LISTED: usize = 3;

    pub(super) fn of<'a>(pods: impl Iterator<Item = &'a Arc<Pod>>) -> Self {
        let mut pods: Vec<_> = pods.collect();
        pods.sort_unstable_by_key(|pod| (pod.namespace(), &pod.name));
        pods.dedup_by(|a, b| Arc::ptr_eq(a, b));
        Self { count: pods.len(), first: pods.into_iter().take(Self::LISTED).cloned().collect() }
    }
}

impl From<Gap> for Reason {
    fn from(gap: Gap) -> Self {
        Self::Unknown(Doubt::Gap(gap))
    }
}
