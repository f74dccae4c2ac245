//! Dynamic resource allocation: `resource.k8s.io` in `v1`, `v1beta2` and `v1beta1`. Objects keep the
//! layout of their version, so that a patch fits them.

use jiff::Timestamp;

use super::slim::{object, open_enum, slim};
use super::{Condition, Present, Taint, Toleration};
use crate::cluster::{Map, NodeSelector, Quantity, ResourceList, Str};

object! {
    pub struct DeviceClass {
        pub spec: DeviceClassSpec,
    }

    pub struct ResourceClaim {
        pub spec: ResourceClaimSpec,
        pub status: ResourceClaimStatus,
    }

    pub struct ResourceClaimTemplate {
        pub spec: ResourceClaimTemplateSpec,
    }

    pub struct ResourceSlice {
        pub spec: SliceSpec,
    }

    pub struct DeviceTaintRule {
        pub spec: TaintRuleSpec,
    }
}

slim! {
    pub struct DeviceClassSpec {
        pub selectors: Vec<DeviceSelector>,
        pub extended_resource_name: Str,
    }

    pub struct DeviceSelector {
        pub cel: CelSelector,
    }

    pub struct CelSelector {
        pub expression: Str,
    }

    pub struct ResourceClaimTemplateSpec {
        pub spec: ResourceClaimSpec,
    }

    pub struct ResourceClaimSpec {
        pub devices: DeviceClaim,
    }

    pub struct DeviceClaim {
        pub requests: Vec<DeviceRequest>,
        pub constraints: Vec<DeviceConstraint>,
    }

    /// A request, or one way to meet it: see [`DeviceRequest::asks`].
    pub struct DeviceRequest {
        pub name: Str,
        pub exactly: Option<Box<DeviceRequest>>,
        pub first_available: Vec<DeviceRequest>,
        pub device_class_name: Str,
        pub selectors: Vec<DeviceSelector>,
        pub allocation_mode: AllocationMode,
        pub count: i64,
        pub admin_access: bool,
        pub tolerations: Vec<Toleration>,
        pub capacity: Option<CapacityAsk>,
        pub derived_attributes: Vec<Present>,
    }

    pub struct CapacityAsk {
        pub requests: ResourceList,
    }

    pub struct DeviceConstraint {
        pub requests: Vec<Str>,
        pub match_attribute: Str,
        pub distinct_attribute: Str,
    }

    pub struct ResourceClaimStatus {
        pub allocation: Option<Allocation>,
        pub reserved_for: Vec<ClaimConsumer>,
        pub devices: Vec<DeviceStatus>,
    }

    pub struct DeviceStatus {
        pub driver: Str,
        pub pool: Str,
        pub device: Str,
        pub conditions: Vec<Condition>,
    }

    pub struct ClaimConsumer {
        pub name: Str,
        pub uid: Str,
    }

    pub struct Allocation {
        pub devices: AllocatedDevices,
        pub allocation_timestamp: Option<Timestamp>,
        pub node_selector: Option<NodeSelector>,
    }

    pub struct AllocatedDevices {
        pub results: Vec<AllocatedDevice>,
    }

    pub struct AllocatedDevice {
        pub request: Str,
        pub driver: Str,
        pub pool: Str,
        pub device: Str,
        pub admin_access: bool,
        #[serde(rename = "shareID")]
        pub share_id: Str,
        pub consumed_capacity: ResourceList,
        pub binding_conditions: Vec<Str>,
        pub binding_failure_conditions: Vec<Str>,
    }

    pub struct SliceSpec {
        pub driver: Str,
        pub pool: Pool,
        pub node_name: Str,
        pub node_selector: Option<NodeSelector>,
        pub all_nodes: bool,
        pub per_device_node_selection: bool,
        pub devices: Vec<Device>,
        pub shared_counters: Vec<CounterSet>,
    }

    pub struct CounterSet {
        pub name: Str,
        pub counters: Map<Counter>,
    }

    pub struct Counter {
        pub value: Quantity,
    }

    pub struct Pool {
        pub name: Str,
        pub generation: i64,
        pub resource_slice_count: i64,
    }

    pub struct Device {
        pub name: Str,
        /// All the rest, in `v1beta1`: see [`Device::details`].
        pub basic: Option<Box<Device>>,
        pub attributes: Map<Attribute>,
        pub capacity: Map<DeviceCapacity>,
        pub taints: Vec<Taint>,
        pub consumes_counters: Vec<CounterUse>,
        pub allow_multiple_allocations: bool,
        pub binding_conditions: Vec<Str>,
        pub binds_to_node: bool,
        pub node_name: Str,
        pub node_selector: Option<NodeSelector>,
        pub all_nodes: bool,
        pub node_allocatable_resources: Map<Present>,
        pub node_allocatable_resource_mappings: Map<Present>,
    }

    pub struct Attribute {
        pub int: Option<i64>,
        pub bool: Option<bool>,
        pub string: Option<Str>,
        pub version: Option<Str>,
    }

    pub struct DeviceCapacity {
        pub value: Quantity,
        pub request_policy: RequestPolicy,
    }

    pub struct RequestPolicy {
        pub default: Option<Quantity>,
        pub valid_values: Vec<Quantity>,
        pub valid_range: Option<ValidRange>,
    }

    pub struct ValidRange {
        pub min: Quantity,
        pub max: Option<Quantity>,
        pub step: Option<Quantity>,
    }

    pub struct CounterUse {
        pub counter_set: Str,
        pub counters: Map<Counter>,
        pub compatibility_groups: Vec<Str>,
    }

    pub struct TaintRuleSpec {
        pub device_selector: TaintRuleSelector,
        pub taint: Taint,
    }

    pub struct TaintRuleSelector {
        pub driver: Str,
        pub pool: Str,
        pub device: Str,
        pub device_class_name: Str,
        pub selectors: Vec<DeviceSelector>,
    }
}

open_enum! {
    pub enum AllocationMode { ExactCount, All }
}

impl DeviceRequest {
    /// The ways to meet it, the preferred one first. In `v1beta1` a request may be its own.
    pub fn asks(&self) -> &[Self] {
        match &self.exactly {
            Some(exactly) => std::slice::from_ref(exactly),
            None if self.device_class_name.is_empty() => &self.first_available,
            None => std::slice::from_ref(self),
        }
    }

    /// `REQUEST`, or `REQUEST/ALTERNATIVE`.
    pub fn name_of(&self, ask: &Self) -> Str {
        if self.first_available.is_empty() {
            self.name.clone()
        } else {
            format!("{}/{}", self.name, ask.name).into()
        }
    }
}

impl Device {
    /// All but its name.
    pub fn details(&self) -> &Self {
        self.basic.as_deref().unwrap_or(self)
    }
}

impl ResourceClaim {
    pub fn allocated_devices(&self) -> &[AllocatedDevice] {
        self.status.allocation.as_ref().map_or(&[], |allocation| &allocation.devices.results)
    }
}

impl DeviceCapacity {
    /// What a share takes of it that asks for this much, or for nothing. `None` where its policy has no such share.
    pub fn share(&self, asked: Option<Quantity>) -> Option<Quantity> {
        let policy = &self.request_policy;
        let Some(asked) = asked else { return Some(policy.default.unwrap_or(self.value)) };
        match &policy.valid_range {
            Some(ValidRange { min, max, step }) => {
                let (above, step) =
                    ((asked.max(*min) - *min).units(), step.map(Quantity::units).filter(|step| *step > 0));
                let stepped = step
                    .map(|step| *min + Quantity::from_units(above.saturating_add(step - 1) / step * step));
                Some(stepped.unwrap_or(asked.max(*min))).filter(|share| max.is_none_or(|max| *share <= max))
            }
            None if policy.valid_values.is_empty() => Some(asked),
            None => policy.valid_values.iter().copied().filter(|valid| *valid >= asked).min(),
        }
    }
}
