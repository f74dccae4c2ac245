//! One change that a fix can hold, and how much harm it does.

use std::sync::Arc;

use crate::cluster::api::{DeviceRequest, PodTerm, Port, Spread, Taint, TaintEffect};
use crate::cluster::{Key, MEMORY, Pod, Quantity, Requirement, Str, is_extended_resource};
use crate::diagnose::START_UP_MARKS;
use crate::fit::Criterion;

/// From here on a fix is better not made before the advice has been read.
pub(super) const DRASTIC: u32 = 45;
pub(super) const SYSTEM_NAMESPACE: &str = "kube-system";

/// Where a placement rule is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    Pod,
    Class(Str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Affinity,
    AntiAffinity,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Loosening {
    HonorTaints,
    DropMinDomains,
    MaxSkew(i64),
    ScheduleAnyway,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequestChange {
    Tolerate(Taint),
    /// A last alternative, which asks for this in the place of what no free device has.
    FallBack(Criterion),
}

/// Why a fix must never be the first thing that an operator reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    ControlPlane,
    StartingUp,
    Leaving,
    Unhealthy,
    QueueGate,
    Sliver,
    /// The pod would run without the devices that it asks for.
    NoDevices,
    FaultyDevice,
}

/// It names what it changes by value, so that it applies to a pod and to its workload's template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// `from` and `to` are the pod's totals. A request without a container is the pod-level one.
    Lower {
        resource: Str,
        from: i64,
        to: i64,
        requests: Vec<(Option<Str>, Quantity)>,
    },
    /// `is_meant` where the pod's spec shows that it was written for such nodes.
    Tolerate {
        taint: Taint,
        is_meant: bool,
    },
    RemoveGate(Str),
    Unpin(Str),
    DropHostPort(Port),
    CorrectLabel {
        holder: Holder,
        from: Requirement,
        to: Requirement,
    },
    DropLabel {
        holder: Holder,
        key: Str,
        value: Str,
    },
    CorrectTerm {
        holder: Holder,
        term: usize,
        from: Requirement,
        to: Requirement,
    },
    /// Adds a value to an `In`.
    WidenTerm {
        holder: Holder,
        term: usize,
        rule: Requirement,
        value: Str,
    },
    DropFromTerm {
        holder: Holder,
        term: usize,
        rule: Requirement,
    },
    PreferNodes(Holder),
    CorrectTopologyKey {
        holder: Holder,
        from: Str,
        to: Str,
    },
    PreferPods {
        holder: Holder,
        side: Side,
        term: PodTerm,
    },
    /// `namespaces` is the whole new list; its last entry is the added one.
    SearchNamespaces {
        holder: Holder,
        term: PodTerm,
        namespaces: Vec<Str>,
    },
    LoosenSpread {
        holder: Holder,
        spread: Spread,
        how: Loosening,
    },
    /// Without `to`, the pod leaves its class.
    SwitchClass {
        from: Str,
        to: Option<Str>,
    },
    /// Without `to`, an empty directory takes the place of the claim.
    SwitchClaim {
        from: Str,
        to: Option<Str>,
    },
    /// `was_unset` where the claim named no class, and so may still be given one.
    SwitchStorageClass {
        claim: Key,
        to: Str,
        was_unset: bool,
    },
    /// `requests` are the old one and the new. The claim's template, if it has one, changes with it.
    ChangeRequest {
        claim: Key,
        template: Option<Key>,
        requests: Box<[DeviceRequest; 2]>,
        change: RequestChange,
    },
    Uncordon(Str),
    LabelNode {
        node: Str,
        key: Str,
        value: Str,
    },
    /// `attachments` are those that go with the pod, where the fix needs their slots.
    Move {
        pod: Arc<Pod>,
        attachments: Vec<Key>,
    },
}

/// Parts of taint keys, by what such a taint means.
const TAINT_HAZARDS: [(Hazard, &[&str]); 4] = [
    (
        Hazard::ControlPlane,
        &["node-role.kubernetes.io/master", "control-plane", "controlplane", "/etcd", "criticaladdonsonly"],
    ),
    (Hazard::StartingUp, START_UP_MARKS),
    (
        Hazard::Leaving,
        &[
            "disrupt",
            "tobedeleted",
            "deletioncandidate",
            "terminat",
            "shutdown",
            "out-of-service",
            "drain",
            "unschedulable",
        ],
    ),
    (Hazard::Unhealthy, &["node.kubernetes.io/", "not-ready", "notready", "unreachable"]),
];

/// Parts of the names of gates that a queue or a quota system lifts.
const QUEUE_GATES: [&str; 6] = ["kueue", "queue", "volcano", "yunikorn", "quota", "admission"];

/// Parts of a device's taint that say that it is broken.
const DEVICE_FAULTS: [&str; 8] = ["health", "fault", "error", "fail", "broken", "xid", "ecc", "lost"];

fn mentions(text: &str, parts: &[&str]) -> bool {
    let text = text.to_lowercase();
    parts.iter().any(|part| text.contains(part))
}

pub(super) fn taint_hazard(key: &str) -> Option<Hazard> {
    TAINT_HAZARDS.iter().find(|(_, parts)| mentions(key, parts)).map(|(hazard, _)| *hazard)
}

/// An image built for one platform does not run on another.
pub(super) fn is_platform_key(key: &str) -> bool {
    key.ends_with("kubernetes.io/arch") || key.ends_with("kubernetes.io/os")
}

impl Edit {
    pub fn hazard(&self) -> Option<Hazard> {
        match self {
            Self::Tolerate { taint, is_meant: false } => taint_hazard(&taint.key),
            Self::ChangeRequest { change: RequestChange::Tolerate(taint), .. } => {
                let is_drained = taint.effect == TaintEffect::NoExecute || taint_hazard(&taint.key).is_some();
                (is_drained || mentions(&taint.to_string(), &DEVICE_FAULTS)).then_some(Hazard::FaultyDevice)
            }
            Self::RemoveGate(name) => mentions(name, &QUEUE_GATES).then_some(Hazard::QueueGate),
            Self::Lower { resource, to: 0, .. } if is_extended_resource(resource) => Some(Hazard::NoDevices),
            Self::Lower { from, to, .. } => (*to <= from / 4).then_some(Hazard::Sliver),
            _ => None,
        }
    }

    pub fn holder(&self) -> Option<&Holder> {
        match self {
            Self::CorrectLabel { holder, .. }
            | Self::DropLabel { holder, .. }
            | Self::CorrectTerm { holder, .. }
            | Self::WidenTerm { holder, .. }
            | Self::DropFromTerm { holder, .. }
            | Self::PreferNodes(holder)
            | Self::CorrectTopologyKey { holder, .. }
            | Self::PreferPods { holder, .. }
            | Self::SearchNamespaces { holder, .. }
            | Self::LoosenSpread { holder, .. } => Some(holder),
            _ => None,
        }
    }

    /// The label key of a node rule that it gives up or widens.
    pub(super) fn relaxed_key(&self) -> Option<&Str> {
        match self {
            Self::DropLabel { key, .. } => Some(key),
            Self::WidenTerm { rule, .. } | Self::DropFromTerm { rule, .. } => Some(&rule.key),
            _ => None,
        }
    }

    /// Points that only order fixes: mending a slip costs next to nothing, giving up a rule a fair
    /// amount, and stopping someone else's pod a lot.
    pub(super) fn harm(&self) -> u32 {
        let base = match self {
            Self::CorrectLabel { .. }
            | Self::CorrectTerm { .. }
            | Self::CorrectTopologyKey { .. }
            | Self::SwitchClass { to: Some(_), .. }
            | Self::SwitchClaim { to: Some(_), .. }
            | Self::Tolerate { is_meant: true, .. } => 1,
            Self::SearchNamespaces { .. } => 8,
            Self::RemoveGate(_) => 10,
            Self::Lower { resource, from, to, .. } => {
                let cut = 1.0 - *to as f64 / *from as f64;
                let base = match resource.as_str() {
                    MEMORY => 15.0,
                    _ if is_extended_resource(resource) => 30.0,
                    _ => 10.0,
                };
                (base + 120.0 * cut * cut) as u32
            }
            Self::LoosenSpread { how, .. } => match how {
                Loosening::HonorTaints => 12,
                Loosening::DropMinDomains => 16,
                Loosening::MaxSkew(_) => 18,
                Loosening::ScheduleAnyway => 32,
            },
            Self::Tolerate { taint, .. } if mentions(&taint.key, &["gpu"]) => 30,
            Self::Tolerate { taint, .. } if taint.effect == TaintEffect::NoExecute => 28,
            Self::Tolerate { .. } | Self::Unpin(_) => 20,
            Self::WidenTerm { .. } => 22,
            Self::ChangeRequest { change: RequestChange::FallBack(_), .. } => 26,
            Self::ChangeRequest { .. } => 34,
            Self::Uncordon(_) | Self::SwitchStorageClass { was_unset: true, .. } => 25,
            Self::DropFromTerm { .. } | Self::DropLabel { .. } => 33,
            Self::LabelNode { .. } | Self::SwitchStorageClass { .. } => 35,
            Self::PreferNodes(_) => 38,
            Self::PreferPods { .. } => 40,
            Self::Move { pod, .. } if pod.namespace() == SYSTEM_NAMESPACE => 120,
            Self::Move { pod, .. } if pod.controller().is_some() => DRASTIC - 1,
            Self::SwitchClass { .. } => 60,
            Self::DropHostPort(_) => 70,
            Self::Move { .. } => 100,
            Self::SwitchClaim { .. } => 150,
        };
        let shared = if matches!(self.holder(), Some(Holder::Class(_))) { 15 } else { 0 };
        let foreign = if self.relaxed_key().is_some_and(|key| is_platform_key(key)) { 50 } else { 0 };
        base + shared + foreign + if self.hazard().is_some() { 1000 } else { 0 }
    }

    /// Whether it takes from a workload something that it asked for: room, a rule, a port or its node.
    pub(super) fn gives_less(&self) -> bool {
        self.relaxed_key().is_some()
            || matches!(
                self,
                Self::Lower { .. }
                    | Self::Move { .. }
                    | Self::PreferNodes(_)
                    | Self::PreferPods { .. }
                    | Self::LoosenSpread { .. }
                    | Self::DropHostPort(_)
                    | Self::SwitchClass { to: None, .. }
                    | Self::SwitchClaim { to: None, .. }
            )
    }

    /// Whether two edits are one idea, told of different nodes, pods or amounts.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Lower { resource: a, .. }, Self::Lower { resource: b, .. }) => a == b,
            (Self::WidenTerm { rule: a, .. }, Self::WidenTerm { rule: b, .. }) => a == b,
            (Self::Tolerate { taint: a, .. }, Self::Tolerate { taint: b, .. }) => a.key == b.key,
            (Self::LabelNode { key: a, .. }, Self::LabelNode { key: b, .. }) => a == b,
            (
                Self::LoosenSpread { spread: a, how: Loosening::MaxSkew(_), .. },
                Self::LoosenSpread { spread: b, how: Loosening::MaxSkew(_), .. },
            ) => a == b,
            (Self::Uncordon(_), Self::Uncordon(_))
            | (Self::Move { .. }, Self::Move { .. })
            | (Self::SwitchStorageClass { .. }, Self::SwitchStorageClass { .. }) => true,
            _ => self == other,
        }
    }
}

pub(super) fn harm_of(edits: &[Edit]) -> u32 {
    edits.iter().map(Edit::harm).sum()
}
