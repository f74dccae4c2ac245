//! What lies behind a cause, one step further up.

mod admission;
mod claims;
mod outage;
mod room;
mod supplier;
mod workload;

use std::sync::Arc;

use itertools::chain;

pub use outage::NodeOutage;
pub use supplier::{Duty, START_UP_MARKS, Supplier, SupplierTrouble};

use super::creation::CreateFailure;
use super::feasibility::Feasibility;
use super::stall::Stall;
use super::webhooks::Configured;
use crate::cluster::{Cluster, Key, Kind, Labels, Pod, Quantity, Str};
use crate::fit::Fit;
use crate::merge::Draft;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Root {
    Outage(NodeOutage),
    Supplier(Supplier),
    /// The pod would fit, were this one gone.
    Terminating {
        pod: Arc<Pod>,
        is_overdue: bool,
    },
    /// The scheduler counts what this pod is to be resized to, though it has only `allocated`.
    DeferredResize {
        pod: Arc<Pod>,
        resource: Str,
        allocated: i64,
    },
    /// Each node that it might use was made for one other pod.
    Fargate,
    /// What its namespace adds to its selector rules nodes out.
    NamespaceSelector(Labels),
    ReleasedVolume {
        claim: Key,
        volume: Str,
    },
    /// A claim's volume is on a node that is gone, or was to be made there.
    NodeOfClaimGone {
        claim: Key,
        node: Str,
        is_bound: bool,
    },
    /// A StatefulSet's or DaemonSet's pod of an old revision, which its controller leaves as it is.
    /// With each thing that differs in the template: what, and its new and its old value.
    OutdatedPod {
        kind: Kind,
        differences: Vec<[Str; 3]>,
        partition: Option<usize>,
    },
    Paused,
    /// The pod that holds the volume is an old one of the same Deployment, which waits for this one.
    RolloutDeadlock,
    /// Its replicas fail on all nodes of one architecture, and run on another.
    FollowsArchitecture {
        failing: Str,
        working: Str,
    },
    /// Its replicas fail on this node alone, and so many run elsewhere.
    FollowsNode {
        ready: usize,
    },
    /// So many pods of the workload have been turned out by the same kubelet.
    RefusalLoop(usize),
    /// What each quota lacks for so many pods: the quota, the resource and the amount.
    QuotaShort {
        pods: usize,
        short: Vec<(Str, Str, Quantity)>,
    },
    /// The refusal is an old one.
    QuotaHasRoom,
    /// The API server asks for a quota that covers this PriorityClass.
    QuotaMissing(Str),
    LikelyClass {
        kind: Kind,
        written: Str,
        likely: Str,
    },
    /// A webhook that cannot be called. `is_its_own` where the refused pod would serve it.
    Webhook {
        found: Configured,
        is_served: Option<bool>,
        is_its_own: bool,
    },
}

/// Those that all pods of one shape share.
pub(super) fn of_placement(fit: &Fit, feasibility: &Feasibility) -> Vec<Root> {
    let Feasibility::Conflict(conflict) = feasibility else { return Vec::new() };
    chain!(
        outage::behind(fit, conflict).map(Root::Outage),
        supplier::behind(fit, conflict).map(Root::Supplier),
        room::terminating(fit, conflict),
        room::deferred_resize(fit, conflict),
        room::fargate(fit, conflict),
        room::namespace_selector(fit, conflict),
    )
    .collect()
}

/// Of one of the cluster's pods that is not ready.
pub(super) fn of_pod(cluster: &Cluster, pod: &Pod, stall: Option<&Stall>) -> Vec<Root> {
    let dead_node = pod.node.as_ref().filter(|_| matches!(stall, Some(Stall::NodeDown(_))));
    let outage =
        dead_node.and_then(|name| cluster.nodes().find(name)).map(|host| NodeOutage::around(cluster, host));
    let claims = pod
        .claim_names()
        .filter(|_| pod.is_waiting())
        .filter_map(|name| claims::behind(cluster, Key::new(pod.namespace().clone(), name)));
    chain!(outage.map(Root::Outage), workload::behind(cluster, pod, stall), claims).collect()
}

pub(super) fn of_refusal(draft: &Draft, failure: Option<&CreateFailure>) -> Vec<Root> {
    Vec::from_iter(admission::behind(draft, failure.map_or("", |failure| &failure.message)))
}
