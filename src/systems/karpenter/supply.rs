//! The nodes that Karpenter makes in the twin.

use itertools::Itertools;

use super::api::{NodeClaim, NodePool};
use super::fleet::Fleet;
use super::keys::{ALIASES, CAPACITY_TYPE, NODEPOOL, ZONE_ID};
use super::plan::{Plan, Seat};
use super::pool::{NODES, Pool, capacity_of};
use super::requirements::Requirements;
use super::trial::{Choice, Trial};
use crate::answer::Prospect;
use crate::cluster::api::{Condition, Meta, Node, NodeSpec, NodeStatus, Taint};
use crate::cluster::{
    Cluster, HOSTNAME_LABEL, Host, Key, Labels, Object, ResourceList, Resources, Str, ZONE_LABEL,
};
use crate::simulate::{NewNode, Offer, Order, Supply};

pub fn supply(order: Order) -> Supply {
    let fleet = Fleet::with_types_of(order.cluster, order.before);
    if fleet.pools.is_empty() && *order.cluster.coverage(NodePool::KIND) != crate::cluster::Coverage::Complete
    {
        return Supply::Unknown("Karpenter".into());
    }
    let Ok(plan) = Plan::of(&fleet, order.pod, order.closed_zones) else { return Supply::Nothing };
    match (plan.seats.first(), plan.chosen().map(|place| &plan.trials[place])) {
        // Karpenter counts on a claim that hangs, and makes no other.
        (Some(seat), _) if seat.hangs => Supply::Nothing,
        (Some(seat), _) => Supply::Nodes(arrival(order.cluster, seat).into()),
        (None, Some(trial)) => match (plan.prospect_of(trial), trial.choice_for(order.pod, order.pods, true))
        {
            (Prospect::Possible, Some((choice, _))) => {
                Supply::Nodes(launch(order.before, trial, choice).into())
            }
            (Prospect::Unknown, _) => Supply::Unknown(trial.pool.name().clone()),
            _ => Supply::Nothing,
        },
        (None, None) => Supply::Nothing,
    }
}

fn node(mut labels: Labels, taints: &[Taint], capacity: ResourceList, allocatable: ResourceList) -> Node {
    for (old, new) in ALIASES {
        labels.get(new).cloned().into_iter().for_each(|value| labels.insert(old, value));
    }
    labels.insert(HOSTNAME_LABEL, Str::default());
    Node {
        metadata: Meta { labels, ..Meta::default() },
        spec: NodeSpec { taints: taints.to_vec(), ..NodeSpec::default() },
        status: NodeStatus { capacity, allocatable, ..NodeStatus::default() },
    }
}

fn sampled(requirements: &Requirements) -> Labels {
    requirements.iter().filter_map(|(key, values)| Some((key.clone(), values.sample()?))).collect()
}

fn arrival(cluster: &Cluster, Seat { claim, requirements, room, .. }: &Seat) -> Offer {
    let name = Some(&claim.status.node_name).filter(|name| !name.is_empty()).unwrap_or(claim.name()).clone();
    let mut labels = sampled(requirements);
    cluster.nodes().find(&name).inspect(|host| labels.fill_from(host.labels()));
    let size = |list: &ResourceList| {
        if claim.is_launched() { list.clone() } else { claim.spec.resources.requests.clone() }
    };
    let mut done = NodeClaim::clone(claim);
    done.status.conditions =
        vec![Condition { kind: "Initialized".into(), status: "True".into(), ..Condition::default() }];
    done.status.node_name = name.clone();
    Offer {
        pool: claim.pool().into(),
        pattern: NewNode::bare(node(
            labels,
            &claim.spec.taints,
            size(&claim.status.capacity),
            size(&claim.status.allocatable),
        )),
        name: Some(name),
        room: room.clone(),
        most: 1,
        book: Box::new(move |_| vec![done.clone().into()]),
    }
}

fn launch(
    before: &Cluster,
    Trial { pool, requirements, .. }: &Trial,
    Choice { kind, room, most }: &Choice,
) -> Offer {
    let mut labels: Labels = kind
        .labels
        .iter()
        .filter(|(key, _)| pool.cloud.is_of_the_type(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    labels.fill_from(&sampled(requirements));
    let capacity_type =
        ["on-demand", "spot"].into_iter().find(|kind| requirements.or_any(CAPACITY_TYPE).has(kind));
    labels.fill_from(&capacity_type.map(|kind| (CAPACITY_TYPE, Str::from(kind))).into_iter().collect());
    labels
        .fill_from(&kind.labels.get(ZONE_LABEL).map(|zone| (ZONE_LABEL, zone.clone())).into_iter().collect());
    let mut subnets = pool.class_status.into_iter().flat_map(|status| &status.subnets);
    subnets
        .find(|subnet| labels.has(ZONE_LABEL, &subnet.zone))
        .inspect(|subnet| labels.insert(ZONE_ID, subnet.zone_id.clone()));
    let mut allocatable = pool.within_class(kind.sample.map_or(&kind.allocatable, |host| &host.allocatable));
    // What an overlay adds.
    room.others
        .iter()
        .for_each(|(resource, amount)| allocatable.set(resource, allocatable.get(resource).max(*amount)));
    let node = node(labels, pool.taints(), kind.capacity.to_list(), allocatable.to_list());
    let (object, used, capacity) = (NodePool::clone(pool.object), pool.used.clone(), kind.capacity.clone());
    Offer {
        pool: pool.name().clone(),
        pattern: match kind.sample {
            Some(host) => NewNode::like(before, host).edited(|pattern| *pattern = node),
            None => NewNode::bare(node),
        },
        name: None,
        room: room.clone(),
        most: *most,
        book: Box::new(move |nodes| vec![charged(&object, &used, &capacity, nodes as i64)]),
    }
}

fn charged(pool: &NodePool, used: &Resources, capacity: &Resources, nodes: i64) -> Object {
    let (mut pool, mut used) = (pool.clone(), used.clone());
    for (resource, amount) in capacity.iter().chain([(NODES, 1)]) {
        used.set(resource, used.get(resource).saturating_add(amount.saturating_mul(nodes)).max(0));
    }
    pool.status.resources =
        used.iter().map(|(resource, amount)| (resource, Resources::quantity(resource, amount))).collect();
    pool.into()
}

pub fn without(cluster: &Cluster, gone: &[&Host]) -> Vec<Object> {
    let by_pool = gone.iter().filter_map(|host| Some((host.labels().get(NODEPOOL)?, host))).into_group_map();
    let each = by_pool.into_iter().filter_map(|(name, hosts)| {
        let pool = Pool::of(cluster, cluster.get::<NodePool>(&Key::global(name.clone()))?);
        let mut used = hosts.iter().fold(pool.used.clone(), |used, host| used.less(&capacity_of(host)));
        used.set(NODES, (used.get(NODES) - hosts.len() as i64).max(0));
        Some(charged(pool.object, &used, &Resources::default(), 0))
    });
    each.collect()
}
