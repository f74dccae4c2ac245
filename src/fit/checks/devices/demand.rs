//! All the devices that a pod still needs, and how a node would meet them.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::claims::{claim_for, claim_of, class_for, is_from_devices, is_made_for};
use super::inventory::Inventory;
use super::offer::Stock;
use super::request::PendingClaim;
use super::search::{self, Outcome, Pick};
use super::taints::TaintRules;
use crate::cluster::api::{AllocatedDevice, AllocatedDevices, Allocation, ResourceClaim};
use crate::cluster::{Behaviour, Cluster, Host, NodeId, NodeSelector, Pod};
use crate::fit::rule::Context;
use crate::merge::Constraint;

/// `firstAvailable` has at most this many alternatives, and the first scores as many points.
const MOST_ALTERNATIVES: i64 = 8;

/// One unallocated claim.
pub struct Need {
    /// The place of its constraint.
    pub place: usize,
    pub is_on: bool,
    pub pending: PendingClaim,
}

pub struct Demand {
    pod: Arc<Pod>,
    taints: Arc<TaintRules>,
    /// Of the whole cluster, where it has shared pools.
    whole_stock: OnceLock<Arc<Stock>>,
    /// The pod's claims in its order, then those for its extended resources.
    pub needs: Vec<Need>,
}

impl Demand {
    /// `None` for a pod that needs no device.
    pub fn of(context: Context) -> Option<Self> {
        let (cluster, pod) = (context.cluster, context.pod);
        let needs = context.constraints().filter_map(|(place, constraint)| {
            let (claim, stands_for) = match constraint {
                Constraint::Devices(source) => (
                    claim_of(cluster, pod, source)
                        .ok()?
                        .filter(|claim| claim.status.allocation.is_none())?
                        .clone(),
                    None,
                ),
                Constraint::Request { resource, amount } if resource.contains('/') => {
                    (Arc::new(claim_for(pod, class_for(cluster, resource)?, *amount)), Some(resource.clone()))
                }
                _ => return None,
            };
            Some(Need {
                place,
                is_on: context.sourced(place).on,
                pending: PendingClaim::new(cluster, claim, stands_for),
            })
        });
        let needs = needs
            .unique_by(|need| need.pending.claim.key())
            .sorted_by_key(|need| need.pending.stands_for.is_some())
            .collect_vec();
        needs.first()?;
        Some(Self {
            pod: pod.clone(),
            taints: Arc::new(TaintRules::of(cluster)),
            whole_stock: OnceLock::new(),
            needs,
        })
    }

    /// One that holds the node's devices.
    pub fn stock(&self, cluster: &Cluster, node: NodeId) -> Arc<Stock> {
        let take = || {
            let inventory = Inventory::of(cluster, Some(node), |claim| is_made_for(claim, &self.pod));
            Arc::new(Stock { inventory, taints: self.taints.clone(), release: cluster.release() })
        };
        if Inventory::has_shared_pools(cluster) { self.whole_stock.get_or_init(take).clone() } else { take() }
    }

    /// Those that the node would meet from its devices, with their places among the needs.
    pub fn on<'a>(&'a self, cluster: &'a Cluster, host: &'a Host) -> impl Iterator<Item = (usize, &'a Need)> {
        let takes_all = cluster.release().has(Behaviour::ClaimsMakeExtendedFromDevices)
            && !self.pod.spec().resource_claims.is_empty();
        self.needs.iter().enumerate().filter(move |(_, need)| {
            takes_all
                || need
                    .pending
                    .stands_for
                    .as_ref()
                    .is_none_or(|resource| is_from_devices(cluster, host, resource))
        })
    }

    /// Each claim with the devices that it would get on the node. Empty where there is no solution.
    pub fn allocate(&self, cluster: &Cluster, node: NodeId) -> Vec<ResourceClaim> {
        let host = &cluster.nodes()[node];
        let claims = self
            .on(cluster, host)
            .filter(|(_, need)| need.is_on)
            .map(|(_, need)| &need.pending)
            .collect_vec();
        let stock = self.stock(cluster, node);
        let Outcome::Found(picks) = search::solve(&stock.on(node), &claims) else { return Vec::new() };
        let allocated = claims.iter().enumerate().map(|(place, pending)| {
            let mut claim = ResourceClaim::clone(&pending.claim);
            claim.status.allocation = Some(Self::allocation(
                &stock,
                host,
                pending,
                &picks.iter().filter(|pick| pick.claim == place).collect_vec(),
            ));
            claim
        });
        allocated.collect()
    }

    fn allocation(stock: &Stock, host: &Host, pending: &PendingClaim, picks: &[&Pick]) -> Allocation {
        let listed = |pick: &Pick| &stock.inventory.devices[pick.device];
        let result = |pick: &&Pick| {
            let (listed, ask) = (listed(pick), &pending.requests[pick.place.0][pick.place.1]);
            AllocatedDevice {
                request: ask.name.clone(),
                driver: listed.slice().driver.clone(),
                pool: listed.slice().pool.name.clone(),
                device: listed.name().clone(),
                admin_access: ask.spec.admin_access,
                share_id: if listed.device().allow_multiple_allocations {
                    pending.claim.metadata.name.clone()
                } else {
                    Default::default()
                },
                consumed_capacity: pick.share.clone(),
                ..AllocatedDevice::default()
            }
        };
        let is_local = picks.iter().map(|pick| listed(pick)).any(|listed| {
            !listed.slice().node_name.is_empty()
                || !listed.device().node_name.is_empty()
                || listed.device().binds_to_node
        });
        // A device's selector has a single term, and all of them must hold.
        let selectors = picks.iter().flat_map(|pick| {
            listed(pick).slice().node_selector.iter().chain(&listed(pick).device().node_selector)
        });
        let joined =
            selectors.flat_map(|selector| &selector.terms).unique().cloned().reduce(|mut all, term| {
                all.match_expressions.extend(term.match_expressions);
                all.match_fields.extend(term.match_fields);
                all
            });
        let node_selector = if is_local {
            Some(NodeSelector::of_name(host.name()))
        } else {
            joined.map(|term| NodeSelector { terms: vec![term] })
        };
        Allocation {
            devices: AllocatedDevices { results: picks.iter().map(result).collect() },
            node_selector,
            allocation_timestamp: None,
        }
    }
}

/// The points that an allocated claim earns for the alternatives that it has got.
pub fn preference(claim: &ResourceClaim) -> i64 {
    let requests = claim.spec.devices.requests.iter();
    let chosen = requests.filter_map(|request| {
        request.first_available.iter().position(|ask| {
            claim.allocated_devices().iter().any(|result| result.request == request.name_of(ask))
        })
    });
    chosen.map(|index| MOST_ALTERNATIVES - index as i64).sum()
}
