//! DynamicResources: the pod's resource claims against the devices that each node can reach.

mod cel;
mod claims;
mod demand;
mod holdings;
mod inventory;
mod misses;
mod offer;
mod request;
mod search;
mod selector;
mod shortage;
mod taints;

mod unallocated;

use std::sync::Arc;

pub use claims::{class_for, is_from_devices};
pub use holdings::{NodeDevice, devices_on};

use crate::cluster::api::ResourceClaim;
use crate::cluster::{Host, NodeId, Str};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{DeviceProblem, FilterStatus, LabelMiss, Reason};
use crate::merge::Constraint;
use claims::{Binding, Settled, binding_of, claim_of};
use demand::{Demand, preference};

pub fn prepare(context: Context, rules: &mut Rules) {
    // On a node that fails both ways, the scheduler reports the failed allocation.
    unallocated::prepare(context, rules);
    for (place, constraint) in context.constraints() {
        let Constraint::Devices(source) = constraint else { continue };
        match claim_of(context.cluster, context.pod, source) {
            Err(Settled::Rejected(rejection)) => rules.add(place, rejection),
            Err(Settled::Unknown(doubt)) => rules.add(place, doubt),
            Ok(claim) => claim.into_iter().for_each(|claim| add_allocated(context, rules, place, claim)),
        }
    }
}

fn add_allocated(context: Context, rules: &mut Rules, place: usize, claim: &ResourceClaim) {
    let (nodes, name, status) =
        (context.cluster.nodes(), claim.metadata.name.clone(), FilterStatus::DeviceElsewhere);
    if let Binding::Failed(condition) = binding_of(context.cluster, claim) {
        let problem = DeviceProblem::BindingFailed { claim: name, condition };
        rules.add(
            place,
            Within { nodes: nodes.none(), status, reason: move |_: &Host| Reason::Device(problem.clone()) },
        );
    } else if let Some(selector) =
        claim.status.allocation.as_ref().and_then(|allocation| allocation.node_selector.clone())
    {
        let nodes = nodes.matching(&selector);
        let reason = move |host: &Host| {
            Reason::Device(DeviceProblem::AllocatedElsewhere {
                claim: name.clone(),
                misses: LabelMiss::nearest(&selector.terms, &host.node),
            })
        };
        rules.add(place, Within { nodes, status, reason });
    }
}

fn claims(context: Context<'_>) -> impl Iterator<Item = &Arc<ResourceClaim>> {
    context
        .pod
        .spec()
        .resource_claims
        .iter()
        .filter_map(move |source| claim_of(context.cluster, context.pod, source).ok()?)
}

/// The pod's unallocated claims as they would be once it has this node.
pub fn allocate(context: Context, node: NodeId) -> Vec<ResourceClaim> {
    Demand::of(context).map(|demand| demand.allocate(context.cluster, node)).unwrap_or_default()
}

/// A claim whose devices are allocated but not ready, and the condition that is awaited.
pub fn awaited_binding(context: Context) -> Option<(Str, Str)> {
    claims(context).find_map(|claim| match binding_of(context.cluster, claim) {
        Binding::Awaits(condition) => Some((claim.metadata.name.clone(), condition)),
        Binding::Ready | Binding::Failed(_) => None,
    })
}

/// For each node, how early among their alternatives the pod's requests are met. `None` without claims.
pub fn preferences(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    claims(context).next()?;
    let has_alternatives = claims(context)
        .flat_map(|claim| &claim.spec.devices.requests)
        .any(|request| !request.first_available.is_empty());
    let (demand, settled) = (
        has_alternatives.then(|| Demand::of(context)).flatten(),
        claims(context).map(|claim| preference(claim)).sum::<i64>(),
    );
    let on = |node: &NodeId| {
        demand
            .iter()
            .flat_map(|demand| demand.allocate(context.cluster, *node))
            .map(|claim| preference(&claim))
            .sum::<i64>()
    };
    Some(nodes.iter().map(|node| settled + on(node)).collect())
}
