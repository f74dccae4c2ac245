//! The rules for the claims that have no devices yet.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::claims::{stock_gap, taints_gap};
use super::demand::Demand;
use super::search::{self, Outcome};
use super::shortage;
use crate::cluster::{Host, NodeId};
use crate::fit::checks::narrowing::named_nodes;
use crate::fit::rule::{Context, Rule, Rules, Site};
use crate::fit::{DeviceFailure, Doubt, FilterStatus, PreFilterFailure, Reason, Verdict};

/// With this many nodes that fit, the scheduler may stop looking before it comes to another.
const ENOUGH_NODES: usize = 100;

/// How one need fares on a node, where it does not pass.
#[derive(Clone)]
enum Miss {
    NoDevices(FilterStatus),
    Unknown(Doubt),
    /// With whether it is certain.
    Fails(Box<DeviceFailure>, bool),
}

pub fn prepare(context: Context, rules: &mut Rules) {
    let Some(demand) = Demand::of(context).map(Arc::new) else { return };
    let cluster = context.cluster;
    let unmodelled = demand
        .needs
        .iter()
        .find_map(|need| need.pending.unmodelled())
        .map(|feature| Doubt::NotModelled(feature.into()));
    let doubt = stock_gap(cluster).map(Doubt::Gap).or_else(|| demand.stock.doubt()).or(unmodelled);
    let unseen_taints = taints_gap(cluster).map(|gap| Miss::Unknown(Doubt::Gap(gap)));
    let mut misses = vec![HashMap::default(); demand.needs.len()];
    for host in cluster.nodes().iter() {
        let found = if doubt.is_some() { Vec::new() } else { judge(context, &demand, host) };
        for (need, _) in demand.on(cluster, host) {
            let miss = found.iter().find(|(missing, _)| *missing == need).map(|(_, miss)| miss.clone());
            let miss = doubt.clone().map(Miss::Unknown).or(miss).or_else(|| unseen_taints.clone());
            misses[need].extend(miss.map(|miss| (host.id, miss)));
        }
    }
    let ending = first_failure(context, rules, &misses);
    for (need, misses) in misses.into_iter().enumerate() {
        let place = demand.needs[need].place;
        match &ending {
            Some((failing, failure, true)) if *failing == need => {
                rules.add(place, PreFilterFailure::DeviceFailure(failure.clone()))
            }
            Some((failing, failure, false)) if *failing == need => {
                rules.add(place, Doubt::MayFail(failure.clone()))
            }
            _ => {}
        }
        rules.add(place, Allocatable { demand: demand.clone(), need, misses });
    }
}

/// The needs that do not pass on a node. Each competes with those before it that do, so a clash is
/// laid to the later one.
fn judge(context: Context, demand: &Demand, host: &Host) -> Vec<(usize, Miss)> {
    let (offer, needs) = (demand.stock.on(host.id), demand.on(context.cluster, host).collect_vec());
    let solve = |chosen: &[usize]| {
        let claims = chosen.iter().map(|need| &demand.needs[*need].pending).collect_vec();
        let last = *chosen.last()?;
        match search::solve(&offer, &claims) {
            Outcome::Found(_) => None,
            Outcome::Unknown(doubt) => Some((last, Miss::Unknown(doubt))),
            Outcome::NotFound => {
                let skips_invalid = offer
                    .pools
                    .iter()
                    .any(|pool| pool.flaw.is_some() && !demand.stock.inventory.offers(pool));
                Some((
                    last,
                    Miss::NoDevices(if skips_invalid {
                        FilterStatus::InvalidPools
                    } else {
                        FilterStatus::NoDevices
                    }),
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
            (need, if let Miss::Fails(..) = miss { Miss::NoDevices(FilterStatus::NoDevices) } else { miss })
        })
    };
    let (mut misses, mut kept) = (Vec::new(), Vec::new());
    match solve(&on) {
        Some((_, Miss::NoDevices(_))) if on.len() > 1 => {
            for need in on {
                match alongside(&kept, need).filter(|(_, miss)| matches!(miss, Miss::NoDevices(_))) {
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

/// The error that ends the attempt, with its need and whether it is certain. It takes a node that
/// passes every earlier filter.
fn first_failure(
    context: Context,
    rules: &Rules,
    misses: &[HashMap<NodeId, Miss>],
) -> Option<(usize, Box<DeviceFailure>, bool)> {
    let failures = misses.iter().enumerate().flat_map(|(need, misses)| {
        misses.iter().filter_map(move |(node, miss)| {
            if let Miss::Fails(failure, is_certain) = miss {
                Some((*node, need, failure, *is_certain))
            } else {
                None
            }
        })
    });
    failures.clone().next()?;
    let (named, place) = (named_nodes(context), context.profile.place_of(rules.plugin));
    let earlier = rules.all.iter().filter(|bound| {
        context.sourced(bound.constraint).on && context.profile.place_of(bound.plugin) < place
    });
    let is_reached = |node: NodeId| {
        let verdicts =
            earlier.clone().map(|bound| bound.rule.check(&Site::plain(context.cluster, node))).collect_vec();
        let is_out = named.as_ref().is_some_and(|named| !named.contains(node))
            || verdicts.iter().any(|verdict| matches!(verdict, Verdict::Mismatch(_)));
        (!is_out).then(|| verdicts.iter().all(|verdict| verdict.passes()))
    };
    let reached = failures.filter_map(|(node, need, failure, is_certain)| {
        Some((need, failure, is_reached(node)? && is_certain))
    });
    let (need, failure, is_certain) =
        reached.min_by_key(|(_, failure, is_certain)| (!is_certain, &failure.node))?;
    let fitting =
        context.cluster.nodes().all().ones().filter(|node| {
            misses.iter().all(|misses| !misses.contains_key(node)) && is_reached(*node).is_some()
        });
    Some((need, failure.clone(), is_certain && fitting.take(ENOUGH_NODES).count() < ENOUGH_NODES))
}

struct Allocatable {
    demand: Arc<Demand>,
    need: usize,
    misses: HashMap<NodeId, Miss>,
}

impl Rule for Allocatable {
    fn check(&self, site: &Site) -> Verdict {
        match self.misses.get(&site.id) {
            None => Verdict::Match,
            Some(Miss::NoDevices(status)) => Verdict::Mismatch(*status),
            Some(Miss::Fails(_, true)) => Verdict::Mismatch(FilterStatus::Rejected),
            Some(Miss::Unknown(_) | Miss::Fails(_, false)) => Verdict::Unknown,
        }
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        Some(match self.misses.get(&site.id)?.clone() {
            Miss::NoDevices(_) => Reason::Device(shortage::explain(
                &self.demand.stock.on(site.id),
                &self.demand.needs[self.need].pending,
            )),
            Miss::Unknown(doubt) => Reason::Unknown(doubt),
            Miss::Fails(failure, true) => Reason::Rejected(PreFilterFailure::DeviceFailure(failure)),
            Miss::Fails(failure, false) => Reason::Unknown(Doubt::MayFail(failure)),
        })
    }
}
