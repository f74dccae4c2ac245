//! Karpenter's objects, and those of its clouds.

use jiff::Timestamp;

use super::keys::NODEPOOL;
use crate::cluster::api::slim::{object, slim};
use crate::cluster::api::{Condition, Meta, Taint};
use crate::cluster::{KindRow, Operator, Quantity, ResourceList, Str, custom_kinds};

const GROUP: &str = "karpenter.sh";

custom_kinds! {
    pub const KINDS;
    NodePool = KindRow::global(GROUP, "NodePool", &["v1"], "nodepools");
    NodeClaim = KindRow::global(GROUP, "NodeClaim", &["v1"], "nodeclaims");
    NodeOverlay = KindRow::global(GROUP, "NodeOverlay", &["v1alpha1"], "nodeoverlays");
    Ec2NodeClass = KindRow::global("karpenter.k8s.aws", "EC2NodeClass", &["v1"], "ec2nodeclasses");
    AksNodeClass = KindRow::global("karpenter.azure.com", "AKSNodeClass", &["v1beta1", "v1alpha2"], "aksnodeclasses");
    AutoModeClass = KindRow::global("eks.amazonaws.com", "NodeClass", &["v1"], "nodeclasses");
}

object! {
    pub struct NodePool {
        pub spec: PoolSpec,
        pub status: PoolState,
    }

    pub struct NodeClaim {
        pub spec: ClaimSpec,
        pub status: ClaimStatus,
    }

    pub struct NodeOverlay {
        pub spec: OverlaySpec,
    }

    pub struct Ec2NodeClass {
        pub spec: ClassSpec,
        pub status: ClassStatus,
    }

    pub struct AksNodeClass {
        pub status: ClassStatus,
    }

    pub struct AutoModeClass {
        pub status: ClassStatus,
    }
}

slim! {
    pub struct PoolSpec {
        pub template: ClaimTemplate,
        pub disruption: Disruption,
        pub limits: ResourceList,
        pub weight: i32,
        pub replicas: Option<i64>,
    }

    pub struct ClaimTemplate {
        pub metadata: Meta,
        pub spec: ClaimSpec,
    }

    pub struct ClaimSpec {
        pub requirements: Vec<Rule>,
        pub taints: Vec<Taint>,
        pub startup_taints: Vec<Taint>,
        pub node_class_ref: ClassRef,
        pub resources: Requests,
        pub expire_after: Str,
        pub termination_grace_period: Str,
    }

    /// A node selector requirement, which may also say `Gte` or `Lte`.
    pub struct Rule {
        pub key: Str,
        pub operator: Operator,
        pub values: Vec<Str>,
        pub min_values: u32,
    }

    pub struct ClassRef {
        pub group: Str,
        pub kind: Str,
        pub name: Str,
    }

    pub struct Requests {
        pub requests: ResourceList,
    }

    pub struct Disruption {
        pub consolidate_after: Str,
        pub consolidation_policy: Str,
        pub budgets: Option<Vec<Budget>>,
    }

    pub struct Budget {
        pub nodes: Str,
        pub reasons: Vec<Str>,
        pub schedule: Str,
        pub duration: Str,
    }

    pub struct PoolState {
        pub conditions: Vec<Condition>,
        pub resources: ResourceList,
    }

    pub struct ClaimStatus {
        pub conditions: Vec<Condition>,
        #[serde(rename = "providerID")]
        pub provider_id: Str,
        pub node_name: Str,
        pub capacity: ResourceList,
        pub allocatable: ResourceList,
        pub last_pod_event_time: Option<Timestamp>,
    }

    pub struct OverlaySpec {
        pub requirements: Vec<Rule>,
        pub capacity: ResourceList,
    }

    pub struct ClassSpec {
        pub kubelet: Kubelet,
        pub block_device_mappings: Vec<BlockDevice>,
        pub instance_store_policy: Str,
    }

    pub struct Kubelet {
        pub max_pods: Option<i64>,
        pub kube_reserved: ResourceList,
        pub system_reserved: ResourceList,
    }

    pub struct BlockDevice {
        pub ebs: Ebs,
    }

    pub struct Ebs {
        pub volume_size: Option<Quantity>,
    }

    pub struct ClassStatus {
        pub conditions: Vec<Condition>,
        pub subnets: Vec<Subnet>,
        pub amis: Vec<Image>,
    }

    pub struct Subnet {
        pub zone: Str,
        #[serde(rename = "zoneID")]
        pub zone_id: Str,
    }

    pub struct Image {
        pub requirements: Vec<Rule>,
    }
}

impl NodeClaim {
    pub fn name(&self) -> &Str {
        &self.metadata.name
    }

    pub fn pool(&self) -> &str {
        self.metadata.labels.get(NODEPOOL).map_or("", Str::as_str)
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        Condition::find(&self.status.conditions, kind)
    }

    pub fn is(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(Condition::is_true)
    }

    pub fn is_launched(&self) -> bool {
        !self.status.provider_id.is_empty()
    }

    pub fn is_leaving(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// The first step that it has not passed, if it has reported on that.
    pub fn pending_step(&self) -> Option<&Condition> {
        ["Launched", "Registered", "Initialized"]
            .into_iter()
            .find(|step| !self.is(step))
            .and_then(|step| self.condition(step))
    }

    pub fn launch_failure(&self) -> Option<&Condition> {
        self.condition("Launched").filter(|launch| {
            !self.is_launched() && !launch.is_true() && launch.reason != "AwaitingReconciliation"
        })
    }
}
