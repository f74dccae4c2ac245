//! The devices in a cluster: which nodes reach each, and which claim holds it.

use foldhash::HashMap;
use itertools::Itertools;

use crate::cluster::api::{Device, ResourceClaim, ResourceSlice, SliceSpec};
use crate::cluster::{Cluster, Key, NodeId, NodeSet, Str};

pub struct Listed<'a> {
    pub slice: &'a SliceSpec,
    pub device: &'a Device,
    pub holder: Option<Key>,
    /// Its pool has fewer slices than it announces.
    pub in_incomplete_pool: bool,
}

pub struct Inventory<'a> {
    pub devices: Vec<Listed<'a>>,
    local: HashMap<NodeId, Vec<usize>>,
    shared: Vec<(NodeSet, Vec<usize>)>,
}

impl<'a> Inventory<'a> {
    /// Only the newest generation of each pool counts.
    pub fn of(cluster: &'a Cluster) -> Self {
        let mut holders: HashMap<(&Str, &Str, &Str), Key> = HashMap::default();
        for claim in cluster.all::<ResourceClaim>() {
            let results = claim.status.allocation.iter().flat_map(|allocation| &allocation.devices.results);
            holders.extend(
                results
                    .filter(|result| !result.admin_access)
                    .map(|result| ((&result.driver, &result.pool, &result.device), claim.key())),
            );
        }
        let pools = cluster
            .all::<ResourceSlice>()
            .map(|slice| &slice.spec)
            .into_group_map_by(|slice| (&slice.driver, &slice.pool.name));
        let mut inventory = Self { devices: Vec::new(), local: HashMap::default(), shared: Vec::new() };
        let nodes = cluster.nodes();
        for (_, slices) in pools.into_iter().sorted_by_key(|(pool, _)| *pool) {
            let newest = slices.into_iter().max_set_by_key(|slice| slice.pool.generation);
            for &slice in &newest {
                let first = inventory.devices.len();
                inventory.devices.extend(slice.devices.iter().map(|device| Listed {
                    slice,
                    device,
                    holder: holders.get(&(&slice.driver, &slice.pool.name, &device.name)).cloned(),
                    in_incomplete_pool: slice.pool.resource_slice_count != newest.len() as i64,
                }));
                let indexes = first..inventory.devices.len();
                match (nodes.find(&slice.node_name), &slice.node_selector) {
                    (Some(host), _) => inventory.local.entry(host.id).or_default().extend(indexes),
                    (None, Some(selector)) => {
                        inventory.shared.push((nodes.matching(selector), indexes.collect()))
                    }
                    _ if slice.node_name.is_empty() => {
                        inventory.shared.push((nodes.all().clone(), indexes.collect()))
                    }
                    _ => {}
                }
            }
        }
        inventory
    }

    /// Places in `devices`.
    pub fn reachable(&self, node: NodeId) -> impl Iterator<Item = usize> {
        let shared =
            self.shared.iter().filter(move |(nodes, _)| nodes.contains(node)).map(|(_, devices)| devices);
        self.local.get(&node).into_iter().chain(shared).flatten().copied()
    }
}

impl Listed<'_> {
    /// A feature of this device that podfit does not model.
    pub fn unmodelled(&self) -> Option<&'static str> {
        let device = self.device;
        [
            (self.slice.per_device_node_selection, "per-device node selection"),
            (!device.consumes_counters.is_empty(), "partitionable devices"),
            (device.allow_multiple_allocations, "devices shared by capacity"),
            (!device.taints.is_empty(), "device taints"),
            (!device.binding_conditions.is_empty(), "device binding conditions"),
            (self.in_incomplete_pool, "a device pool that is being updated"),
        ]
        .into_iter()
        .find_map(|(is_used, feature)| is_used.then_some(feature))
    }
}
