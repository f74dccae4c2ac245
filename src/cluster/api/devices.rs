//! Dynamic resource allocation, `resource.k8s.io/v1`.

use super::slim::{object, open_enum, slim};
use super::{Taint, Toleration};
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

    pub struct DeviceRequest {
        pub name: Str,
        pub exactly: Option<DeviceAsk>,
        pub first_available: Vec<DeviceAsk>,
    }

    pub struct DeviceAsk {
        /// Set only on the alternatives of `firstAvailable`.
        pub name: Str,
        pub device_class_name: Str,
        pub selectors: Vec<DeviceSelector>,
        pub allocation_mode: AllocationMode,
        pub count: i64,
        pub admin_access: bool,
        pub tolerations: Vec<Toleration>,
        pub capacity: Option<CapacityAsk>,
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
    }

    pub struct ClaimConsumer {
        pub name: Str,
        pub uid: Str,
    }

    pub struct Allocation {
        pub devices: AllocatedDevices,
        pub node_selector: Option<NodeSelector>,
    }

    pub struct AllocatedDevices {
        pub results: Vec<AllocatedDevice>,
    }

    pub struct AllocatedDevice {
        pub driver: Str,
        pub pool: Str,
        pub device: Str,
        pub admin_access: bool,
    }

    pub struct SliceSpec {
        pub driver: Str,
        pub pool: Pool,
        pub node_name: Str,
        pub node_selector: Option<NodeSelector>,
        pub all_nodes: bool,
        pub per_device_node_selection: bool,
        pub devices: Vec<Device>,
    }

    pub struct Pool {
        pub name: Str,
        pub generation: i64,
        pub resource_slice_count: i64,
    }

    pub struct Device {
        pub name: Str,
        pub attributes: Map<Attribute>,
        pub capacity: Map<DeviceCapacity>,
        pub taints: Vec<Taint>,
        pub consumes_counters: Vec<CounterUse>,
        pub allow_multiple_allocations: bool,
        pub binding_conditions: Vec<Str>,
    }

    pub struct Attribute {
        pub int: Option<i64>,
        pub bool: Option<bool>,
        pub string: Option<Str>,
        pub version: Option<Str>,
    }

    pub struct DeviceCapacity {
        pub value: Quantity,
    }

    pub struct CounterUse {
        pub counter_set: Str,
    }
}

open_enum! {
    pub enum AllocationMode { ExactCount, All }
}
