//! The nodes on which a pod's needs are not met. Pods that need the same share the result, and after
//! a change only the nodes that it touches are searched again.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use itertools::Itertools;

use super::demand::Demand;
use super::inventory::Inventory;
use super::search::{self, Outcome};
use crate::cluster::api::{ResourceClaim, ResourceSlice};
use crate::cluster::{Cluster, Heading, Host, Kind, Mark, NodeId, NodeSet, Object, Release, Str};
use crate::fit::rule::Context;
use crate::fit::{DeviceFailure, Doubt, FilterStatus, Nearness};

const KINDS: [Kind; 5] =
    [Kind::DeviceClass, Kind::DeviceTaintRule, Kind::Node, Kind::ResourceSlice, Kind::ResourceClaim];

/// How one need fares on a node, where it does not pass.
#[derive(Clone)]
pub enum Miss {
    /// With how near it comes, once that has been asked.
    NoDevices(FilterStatus, Arc<OnceLock<Nearness>>),
    Unknown(Doubt),
    /// With whether it is certain.
    Fails(Box<DeviceFailure>, bool),
}

/// For each need.
pub type Misses = Vec<HashMap<NodeId, Miss>>;

struct Memo {
    /// With whether each is switched on.
    claims: Vec<(Arc<ResourceClaim>, bool)>,
    release: Release,
    marks: [Mark; KINDS.len()],
    misses: Arc<Misses>,
}

pub fn misses(context: Context, demand: &Demand) -> Arc<Misses> {
    let (cluster, nodes) = (context.cluster, context.cluster.nodes());
    let claims = demand.needs.iter().map(|need| (need.pending.claim.clone(), need.is_on)).collect_vec();
    let suits = |memo: &Memo| {
        memo.release == cluster.release()
            && memo
                .claims
                .iter()
                .map(|(claim, is_on)| (&claim.spec, is_on))
                .eq(claims.iter().map(|(claim, is_on)| (&claim.spec, is_on)))
    };
    // A claim that the scheduler makes up belongs to one pod, and depends on what the node advertises.
    let can_share = demand.needs.iter().all(|need| need.pending.stands_for.is_none());
    let marks = KINDS.map(|kind| cluster.mark(kind));
    let earlier = cluster.memos().recall(suits).filter(|_| can_share);
    let (mut misses, stale) =
        match earlier.and_then(|memo| Some((memo.misses.clone(), touched(cluster, &memo.marks, &marks)?))) {
            Some((misses, stale)) if stale.is_clear() => return misses,
            Some((misses, stale)) => (Misses::clone(&misses), stale),
            None => (vec![HashMap::default(); claims.len()], nodes.all().clone()),
        };
    misses
        .iter_mut()
        .for_each(|misses| misses.retain(|node, _| nodes.all().contains(*node) && !stale.contains(*node)));
    for host in nodes.of(&stale) {
        judge(context, demand, host)
            .into_iter()
            .for_each(|(need, miss)| drop(misses[need].insert(host.id, miss)));
    }
    let misses = Arc::new(misses);
    // The other misses name the claim.
    if can_share && misses.iter().flat_map(HashMap::values).all(|miss| matches!(miss, Miss::NoDevices(..))) {
        cluster.memos().remember(
            Arc::new(Memo {
                claims: claims.clone(),
                release: cluster.release(),
                marks,
                misses: misses.clone(),
            }),
            suits,
        );
    }
    misses
}

/// The nodes whose devices may differ between two moments. `None` where any may.
fn touched(cluster: &Cluster, then: &[Mark], now: &[Mark]) -> Option<NodeSet> {
    let of_pool = |driver: &Str, pool: &Str| {
        cluster
            .filed::<ResourceSlice>(&Heading::Pool(driver.clone(), pool.clone()))
            .map(|slice| slice.spec.node_name.clone())
    };
    let mut names = Vec::new();
    for object in then.iter().zip(now).flat_map(|(then, now)| then.differences(now)) {
        match object {
            Object::Node(node) if !Inventory::has_shared_pools(cluster) => {
                names.push(node.metadata.name.clone())
            }
            Object::ResourceSlice(slice) => names.extend(
                of_pool(&slice.spec.driver, &slice.spec.pool.name).chain([slice.spec.node_name.clone()]),
            ),
            Object::ResourceClaim(claim) => names
                .extend(claim.allocated_devices().iter().flat_map(|held| of_pool(&held.driver, &held.pool))),
            _ => return None,
        }
    }
    let nodes = cluster.nodes();
    (!names.iter().any(Str::is_empty))
        .then(|| nodes.set_of(names.iter().filter_map(|name| Some(nodes.find(name)?.id))))
}

/// The needs that do not pass on a node. Each competes with those before it that do, so a clash is
/// laid to the later one.
fn judge(context: Context, demand: &Demand, host: &Host) -> Vec<(usize, Miss)> {
    let stock = demand.stock(context.cluster, host.id);
    let (offer, needs) = (stock.on(host.id), demand.on(context.cluster, host).collect_vec());
    let solve = |chosen: &[usize]| {
        let claims = chosen.iter().map(|need| &demand.needs[*need].pending).collect_vec();
        let last = *chosen.last()?;
        match search::solve(&offer, &claims) {
            Outcome::Found(_) => None,
            Outcome::Unknown(doubt) => Some((last, Miss::Unknown(doubt))),
            Outcome::NotFound => {
                let skips_invalid =
                    offer.pools.iter().any(|pool| pool.flaw.is_some() && !stock.inventory.offers(pool));
                Some((
                    last,
                    Miss::NoDevices(
                        if skips_invalid { FilterStatus::InvalidPools } else { FilterStatus::NoDevices },
                        Arc::default(),
                    ),
                ))
            }
            Outcome::Fails { claim, request, error, is_certain } => {
                let failure = DeviceFailure {
                    claim: claims[claim].claim.key(),
                    request,
                    node: host.name().clone(),
                    error,
                };
                Some((chosen[claim], Miss::Fails(Box::new(failure), is_certain)))
            }
        }
    };
    let (on, off): (Vec<usize>, Vec<usize>) =
        needs.iter().map(|(need, _)| *need).partition(|need| demand.needs[*need].is_on);
    // Only the search for all together is one that the scheduler makes, and can fail in.
    let alongside = |kept: &[usize], need: usize| {
        solve(&[kept, &[need]].concat()).map(|(_, miss)| {
            (
                need,
                if let Miss::Fails(..) = miss {
                    Miss::NoDevices(FilterStatus::NoDevices, Arc::default())
                } else {
                    miss
                },
            )
        })
    };
    let (mut misses, mut kept) = (Vec::new(), Vec::new());
    match solve(&on) {
        Some((_, Miss::NoDevices(..))) if on.len() > 1 => {
            for need in on {
                match alongside(&kept, need).filter(|(_, miss)| matches!(miss, Miss::NoDevices(..))) {
                    Some(miss) => misses.push(miss),
                    None => kept.push(need),
                }
            }
        }
        Some(miss) => misses.push(miss),
        None => kept = on,
    }
    misses.extend(off.into_iter().filter_map(|need| alongside(&kept, need)));
    misses
}
