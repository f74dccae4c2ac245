use std::fmt;

use jiff::Timestamp;

use super::Condition;
use super::slim::{object, open_enum, slim};
use crate::cluster::{ResourceList, Shared, Str, ZONE_LABEL};

pub const UNSCHEDULABLE_TAINT: &str = "node.kubernetes.io/unschedulable";

pub const UNREACHABLE_TAINT: &str = "node.kubernetes.io/unreachable";
/// As a taint and as a label.
pub const VIRTUAL_KUBELET: &str = "virtual-kubelet.io/provider";
pub const OUT_OF_SERVICE_TAINT: &str = "node.kubernetes.io/out-of-service";

/// The labels by which clouds and autoscalers name a pool, the most telling first.
const POOL_LABELS: [&str; 10] = [
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "kops.k8s.io/instancegroup",
    "alpha.eksctl.io/nodegroup-name",
    "agentpool",
    "nodepool",
    "node-pool",
    "pool",
];
pub const INSTANCE_TYPE_LABEL: &str = "node.kubernetes.io/instance-type";

/// How surely a label's key names a pool: 0 is the surest.
pub fn pool_label_rank(key: &str) -> Option<usize> {
    POOL_LABELS
        .iter()
        .position(|pool| key.strip_suffix(pool).is_some_and(|rest| rest.is_empty() || rest.ends_with('/')))
}

object! {
    pub struct Node {
        pub spec: NodeSpec,
        pub status: NodeStatus,
    }
}

slim! {
    pub struct NodeSpec {
        pub unschedulable: bool,
        pub taints: Vec<Taint>,
    }

    pub struct Taint {
        pub key: Str,
        pub value: Str,
        pub effect: TaintEffect,
        pub time_added: Option<Timestamp>,
    }

    pub struct NodeStatus {
        pub capacity: ResourceList,
        pub allocatable: ResourceList,
        pub conditions: Vec<Condition>,
        pub images: Vec<Shared<Image>>,
        pub node_info: NodeInfo,
        pub declared_features: Vec<Str>,
    }

    pub struct Image {
        pub names: Vec<Str>,
        pub size_bytes: i64,
    }

    pub struct NodeInfo {
        pub kubelet_version: Str,
    }
}

open_enum! {
    pub enum TaintEffect { NoSchedule, PreferNoSchedule, NoExecute }
}

crate::cluster::shared::shareable!(Image);

impl Node {
    /// The Ready condition, when it is there and not true.
    pub fn not_ready(&self) -> Option<&Condition> {
        Condition::find(&self.status.conditions, "Ready").filter(|ready| !ready.is_true())
    }

    pub fn is_down(&self) -> bool {
        self.not_ready().is_some() || self.spec.taints.iter().any(Taint::marks_outage)
    }

    /// Its kubelet does not answer, so no pod on it starts or ends.
    pub fn is_unreachable(&self) -> bool {
        self.not_ready().is_some_and(|ready| ready.status == "Unknown") || self.has_taint(UNREACHABLE_TAINT)
    }

    /// A stand-in for another cluster or a cloud service, which decides for itself what runs.
    pub fn is_virtual(&self) -> bool {
        self.metadata.labels.has("type", "virtual-kubelet") || self.has_taint(VIRTUAL_KUBELET)
    }

    /// Such a node is made for one pod, and takes no other.
    pub fn is_fargate(&self) -> bool {
        self.metadata.labels.has("eks.amazonaws.com/compute-type", "fargate")
    }

    pub fn zone(&self) -> Option<&Str> {
        self.metadata.labels.get(ZONE_LABEL)
    }

    pub fn instance_type(&self) -> Option<&Str> {
        self.metadata.labels.get(INSTANCE_TYPE_LABEL)
    }

    pub fn pool(&self) -> Option<&Str> {
        let ranked =
            self.metadata.labels.iter().filter_map(|(key, value)| Some((pool_label_rank(key)?, value)));
        ranked.min().map(|(_, pool)| pool)
    }

    pub fn is_control_plane(&self) -> bool {
        let roles = [
            "node-role.kubernetes.io/control-plane",
            "node-role.kubernetes.io/controlplane",
            "node-role.kubernetes.io/master",
            "node-role.kubernetes.io/etcd",
        ];
        roles.into_iter().any(|role| self.metadata.labels.contains(role) || self.has_taint(role))
    }

    /// In place of any with the same key and effect.
    pub fn set_taint(&mut self, taint: Taint) {
        self.spec.taints.retain(|other| (&other.key, &other.effect) != (&taint.key, &taint.effect));
        self.spec.taints.push(taint);
    }

    pub fn has_taint(&self, key: &str) -> bool {
        self.spec.taints.iter().any(|taint| taint.key == key)
    }

    /// The API server fills a missing `allocatable` from `capacity`.
    pub fn allocatable(&self) -> &ResourceList {
        if self.status.allocatable.is_empty() { &self.status.capacity } else { &self.status.allocatable }
    }
}

impl Taint {
    /// The taint that a pod must tolerate to land on a cordoned node.
    pub fn cordon() -> Self {
        Self { key: Str::new_static(UNSCHEDULABLE_TAINT), effect: TaintEffect::NoSchedule, ..Self::default() }
    }

    /// Whether the node controller set it because the node is down.
    pub fn marks_outage(&self) -> bool {
        matches!(self.key.as_str(), "node.kubernetes.io/not-ready" | "node.kubernetes.io/unreachable")
    }

    pub fn blocks_scheduling(&self) -> bool {
        matches!(self.effect, TaintEffect::NoSchedule | TaintEffect::NoExecute)
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(out, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}
