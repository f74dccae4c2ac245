//! The devices that one node reaches, and who has them.

use itertools::Itertools;

use super::inventory::Inventory;
use super::offer::left_of;
use super::taints::TaintRules;
use crate::cluster::{Cluster, Key, NodeId, Quantity, Str};
use crate::fit::DeviceTaint;

pub struct NodeDevice {
    pub driver: Str,
    pub name: Str,
    /// Each capacity's name, what is left of it if it is shared out, and all of it.
    pub capacity: Vec<(Str, Option<Quantity>, Quantity)>,
    /// Of the device, or of shares of it.
    pub holders: Vec<Key>,
    /// For a partition that is idle but cannot be had: who holds those that overlap it.
    pub overlapped_by: Option<Vec<Key>>,
    pub taints: Vec<DeviceTaint>,
    /// False in a pool that the scheduler skips.
    pub is_offered: bool,
}

pub fn devices_on(cluster: &Cluster, node: NodeId) -> Vec<NodeDevice> {
    let (inventory, rules) = (Inventory::of(cluster, Some(node), |_| false), TaintRules::of(cluster));
    let described = |id: usize, is_offered| {
        let listed = &inventory.devices[id];
        let left = |name: &str| listed.device().allow_multiple_allocations.then(|| left_of(listed, name));
        NodeDevice {
            driver: listed.slice().driver.clone(),
            name: listed.name().clone(),
            capacity: listed
                .device()
                .capacity
                .iter()
                .map(|(name, all)| (name.clone(), left(name), all.value))
                .collect(),
            holders: listed.holding_pods().sorted().dedup().collect(),
            overlapped_by: inventory
                .overlapping(id)
                .filter(|_| listed.holders.is_empty())
                .map(|pods| pods.sorted().dedup().collect()),
            taints: rules.on(listed).unwrap_or_default(),
            is_offered,
        }
    };
    let pools = inventory.pools_on(node);
    pools
        .iter()
        .flat_map(|pool| pool.devices.iter().map(|id| described(*id, inventory.offers(pool))))
        .collect()
}
