//! What one node offers to each way of meeting a request, before the requests compete.

use std::sync::Arc;

use itertools::Itertools;

use super::inventory::{DeviceId, Inventory, Listed, Pool};
use super::request::{Ask, Selection};
use super::taints::TaintRules;
use crate::cluster::api::{Device, ResourceSlice};
use crate::cluster::{Cluster, Field, Gap, NodeId, Release, ResourceList, Str};
use crate::fit::{DeviceTaint, Doubt};

/// All that is known of a node's devices, or of the cluster's.
pub struct Stock {
    pub inventory: Inventory,
    pub taints: Arc<TaintRules>,
    pub release: Release,
}

/// A device that the node reaches, as one ask sees it.
pub struct Candidate {
    pub id: DeviceId,
    pub selection: Selection,
    /// These two are empty unless it is selected.
    pub untolerated: Vec<DeviceTaint>,
    pub share: ResourceList,
}

pub struct Offer<'a> {
    pub stock: &'a Stock,
    pub pools: Vec<Pool<'a>>,
}

impl Stock {
    pub fn on(&self, node: NodeId) -> Offer<'_> {
        Offer { stock: self, pools: self.inventory.pools_on(node) }
    }

    fn candidate(&self, ask: &Ask, id: DeviceId) -> Candidate {
        let listed = &self.inventory.devices[id];
        let mut candidate = Candidate {
            id,
            selection: ask.select(listed),
            untolerated: Vec::new(),
            share: ResourceList::default(),
        };
        if candidate.selection == Selection::Selected {
            match unmodelled(listed)
                .map_or_else(|| self.taints.on(listed), |feature| Err(Doubt::NotModelled(feature.into())))
            {
                Ok(taints) => candidate.untolerated = taints,
                Err(doubt) => candidate.selection = Selection::Unknown(doubt),
            }
            candidate.untolerated.retain(|found| {
                !ask.spec.tolerations.iter().any(|toleration| toleration.covers(&found.taint))
            });
            candidate.share = ask
                .share_of(listed)
                .filter(|_| listed.device().allow_multiple_allocations)
                .unwrap_or_default();
        }
        candidate
    }
}

/// Why nothing can be said of any node: an older recording lacks the counters, the shares and the devices' own nodes.
pub fn details_gap(cluster: &Cluster) -> Option<Gap> {
    let needs_details = |slice: &Arc<ResourceSlice>| {
        slice.spec.devices.iter().map(Device::details).any(|device| {
            slice.spec.per_device_node_selection
                || device.allow_multiple_allocations
                || !device.consumes_counters.is_empty()
        })
    };
    cluster.field_gap(Field::DeviceDetails).filter(|_| cluster.all().any(needs_details))
}

fn unmodelled(listed: &Listed) -> Option<&'static str> {
    let device = listed.device();
    let takes_room = !device.node_allocatable_resources.is_empty()
        || !device.node_allocatable_resource_mappings.is_empty();
    let has_groups = device.consumes_counters.iter().any(|used| !used.compatibility_groups.is_empty());
    takes_room
        .then_some("devices that take a node's CPU or memory")
        .or(has_groups.then_some("compatibility groups"))
}

impl Offer<'_> {
    /// In the order in which the scheduler tries them.
    pub fn candidates(&self, ask: &Ask) -> Vec<Candidate> {
        let offering = self.pools.iter().filter(|pool| self.stock.inventory.offers(pool));
        offering.flat_map(|pool| &pool.devices).map(|id| self.stock.candidate(ask, *id)).collect_vec()
    }

    pub fn listed(&self, candidate: &Candidate) -> &Listed {
        &self.stock.inventory.devices[candidate.id]
    }

    pub fn is_held(&self, ask: &Ask, candidate: &Candidate) -> bool {
        self.listed(candidate).is_taken && !ask.spec.admin_access
    }

    /// A capacity of which the shares that are out leave too little.
    pub fn short_capacity<'a>(&self, candidate: &'a Candidate) -> Option<&'a Str> {
        candidate
            .share
            .iter()
            .find(|(name, share)| **share > left_of(self.listed(candidate), name))
            .map(|(name, _)| name)
    }

    /// Whether the device has paid its counters already, for an earlier share.
    pub fn has_paid(&self, candidate: &Candidate) -> bool {
        let listed = self.listed(candidate);
        listed.device().allow_multiple_allocations && !listed.holders.is_empty()
    }

    /// Whether the ask could have it if there were no other request, and if it is selected.
    pub fn is_free(&self, ask: &Ask, candidate: &Candidate) -> bool {
        !self.is_held(ask, candidate)
            && candidate.untolerated.is_empty()
            && self.short_capacity(candidate).is_none()
            && (self.has_paid(candidate) || self.stock.inventory.overlapping(candidate.id).is_none())
    }
}

/// What the shares that are out leave of a capacity.
pub fn left_of(listed: &Listed, capacity: &str) -> crate::cluster::Quantity {
    let all = listed.device().capacity.get(capacity).map(|capacity| capacity.value).unwrap_or_default();
    all - listed.shared_out.get(capacity).copied().unwrap_or_default()
}
