//! DynamicResources: the pod's resource claims against the devices that each node can reach.

mod allocator;
mod inventory;
mod selector;

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::cluster::api::{
    AllocatedDevice, AllocatedDevices, Allocation, DeviceClass, PodResourceClaim, ResourceClaim,
};
use crate::cluster::{Cluster, Gap, Host, Key, Kind, NodeId, NodeSelector, Str};
use crate::fit::rule::{Context, Rule, Rules, Site, Within};
use crate::fit::{DeviceProblem, Doubt, FilterStatus, LabelMiss, PreFilterFailure, Reason, Verdict};
use crate::merge::Constraint;
use allocator::PendingClaim;
use inventory::Inventory;

/// Why a claim is settled for all nodes at once.
enum Settled {
    Rejected(PreFilterFailure),
    Unknown(Doubt),
}

impl From<Gap> for Settled {
    fn from(gap: Gap) -> Self {
        Self::Unknown(Doubt::Gap(gap))
    }
}

pub fn prepare(context: Context, rules: &mut Rules) {
    let (mut allocated, mut unallocated) = (Vec::new(), Vec::new());
    for (place, constraint) in context.constraints() {
        let Constraint::Devices(source) = constraint else { continue };
        match claim_of(context, source) {
            Err(Settled::Rejected(rejection)) => rules.add(place, rejection),
            Err(Settled::Unknown(doubt)) => rules.add(place, doubt),
            Ok(Some(claim)) if claim.status.allocation.is_some() => allocated.push((place, claim)),
            Ok(Some(claim)) => unallocated.push((place, claim)),
            Ok(None) => {}
        }
    }
    // On a node that fails both ways, the scheduler reports the failed allocation.
    if !unallocated.is_empty() {
        add_unallocated(context, rules, &unallocated);
    }
    allocated.into_iter().for_each(|(place, claim)| add_allocated(context, rules, place, claim));
}

/// For each driver: how many of the devices that a node can reach are held, and how many there are.
pub fn device_slots(cluster: &Cluster, node: NodeId) -> Vec<(Str, usize, usize)> {
    let inventory = Inventory::of(cluster);
    let by_driver = inventory
        .reachable(node)
        .map(|index| &inventory.devices[index])
        .into_group_map_by(|listed| &listed.slice.driver);
    let counted = by_driver.into_iter().map(|(driver, all)| {
        (driver.clone(), all.iter().filter(|listed| listed.holder.is_some()).count(), all.len())
    });
    counted.sorted().collect()
}

/// The pod's unallocated claims as they would be once it has this node.
pub fn allocate(context: Context, node: NodeId) -> Vec<ResourceClaim> {
    let claims =
        context.pod.spec().resource_claims.iter().filter_map(|source| claim_of(context, source).ok()?);
    let claims =
        claims.filter(|claim| claim.status.allocation.is_none()).unique_by(|claim| claim.key()).collect_vec();
    if claims.is_empty() {
        return Vec::new();
    }
    let (cluster, inventory) = (context.cluster, Inventory::of(context.cluster));
    let pending = claims.iter().map(|claim| PendingClaim::new(cluster, &inventory, claim)).collect_vec();
    let taken = PendingClaim::devices_for(&pending, &inventory, node);
    let allocated = claims.iter().enumerate().map(|(place, claim)| {
        let listed = taken.iter().filter(|(holder, ..)| *holder == place);
        let listed = listed.map(|(_, device, admin_access)| (&inventory.devices[*device], *admin_access));
        let results = listed.clone().map(|(listed, admin_access)| AllocatedDevice {
            driver: listed.slice.driver.clone(),
            pool: listed.slice.pool.name.clone(),
            device: listed.device.name.clone(),
            admin_access,
        });
        let is_local = listed.clone().any(|(listed, _)| !listed.slice.node_name.is_empty());
        let node_selector = match is_local {
            true => Some(NodeSelector::of_name(cluster.nodes()[node].name())),
            false => listed.clone().find_map(|(listed, _)| listed.slice.node_selector.clone()),
        };
        let mut claim = ResourceClaim::clone(claim);
        let devices = AllocatedDevices { results: results.collect() };
        claim.status.allocation = Some(Allocation { devices, node_selector });
        claim
    });
    allocated.collect()
}

fn add_unallocated(context: Context, rules: &mut Rules, unallocated: &[(usize, &Arc<ResourceClaim>)]) {
    let inventory = Inventory::of(context.cluster);
    let pending_claims = unallocated
        .iter()
        .map(|(place, claim)| (*place, PendingClaim::new(context.cluster, &inventory, claim)))
        .collect_vec();
    for (place, pending) in &pending_claims {
        // A claim competes with those before it, so a clash is laid to the later one.
        let earlier = pending_claims.iter().filter(|(other, earlier)| {
            other < place && context.sourced(*other).on && earlier.name != pending.name
        });
        let earlier = earlier.map(|(_, pending)| pending).collect_vec();
        let problems = context
            .cluster
            .nodes()
            .iter()
            .filter_map(|host| Some((host.id, pending.problem(&inventory, host.id, &earlier)?)));
        rules.add(*place, Allocatable(problems.collect()));
    }
}

/// `None` where the cluster has decided that the pod needs no claim for this entry.
fn claim_of<'a>(
    context: Context<'a>,
    source: &PodResourceClaim,
) -> Result<Option<&'a Arc<ResourceClaim>>, Settled> {
    let (cluster, pod) = (context.cluster, context.pod);
    let made = pod.status().resource_claim_statuses.iter().find(|status| status.name == source.name);
    let name = match Some(source).filter(|source| !source.resource_claim_name.is_empty()).or(made) {
        Some(named) if named.resource_claim_name.is_empty() => return Ok(None),
        Some(named) => named.resource_claim_name.clone(),
        None => {
            let claim = source.resource_claim_template_name.clone();
            return Err(Settled::Rejected(PreFilterFailure::DeviceClaimMissing { claim, made: false }));
        }
    };
    let Some(claim) = cluster.find::<ResourceClaim>(&Key::new(pod.namespace().clone(), name.clone()))? else {
        return Err(Settled::Rejected(PreFilterFailure::DeviceClaimMissing { claim: name, made: true }));
    };
    if claim.metadata.deletion_timestamp.is_some() {
        return Err(Settled::Rejected(PreFilterFailure::DeviceClaimDeleted(name)));
    }
    if claim.status.allocation.is_some() {
        return Ok(Some(claim));
    }
    for request in &claim.spec.devices.requests {
        for ask in request.exactly.iter().chain(&request.first_available) {
            if cluster.find::<DeviceClass>(&Key::global(ask.device_class_name.clone()))?.is_none() {
                let slash = if ask.name.is_empty() { "" } else { "/" };
                let (request, class) =
                    (format!("{}{slash}{}", request.name, ask.name).into(), ask.device_class_name.clone());
                return Err(Settled::Rejected(PreFilterFailure::DeviceClassMissing {
                    claim: name,
                    request,
                    class,
                }));
            }
        }
    }
    let unseen =
        [Kind::ResourceSlice, Kind::ResourceClaim].into_iter().find_map(|kind| cluster.gap(kind, None));
    unseen.map_or(Ok(Some(claim)), |gap| Err(gap.into()))
}

fn add_allocated(context: Context, rules: &mut Rules, place: usize, claim: &ResourceClaim) {
    let Some(selector) =
        claim.status.allocation.as_ref().and_then(|allocation| allocation.node_selector.clone())
    else {
        return;
    };
    let (nodes, claim) = (context.cluster.nodes().matching(&selector), claim.metadata.name.clone());
    let reason = move |host: &Host| {
        let misses = LabelMiss::nearest(&selector.terms, &host.node);
        Reason::Device(DeviceProblem::AllocatedElsewhere { claim: claim.clone(), misses })
    };
    rules.add(place, Within { nodes, status: FilterStatus::DeviceElsewhere, reason });
}

/// The nodes on which a claim cannot be allocated, or is not known to be.
struct Allocatable(HashMap<NodeId, Reason>);

impl Rule for Allocatable {
    fn check(&self, site: &Site) -> Verdict {
        match self.0.get(&site.id) {
            None => Verdict::Match,
            Some(Reason::Unknown(_)) => Verdict::Unknown,
            Some(_) => Verdict::Mismatch(FilterStatus::NoDevices),
        }
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        self.0.get(&site.id).cloned()
    }
}
