//! The rules for the claims that have no devices yet.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::claims::{stock_gap, taints_gap};
use super::demand::Demand;
use super::misses::{Miss, Misses, misses};
use super::offer::details_gap;
use super::shortage;
use crate::cluster::{Cluster, NodeId, NodeSet};
use crate::fit::checks::narrowing::named_nodes;
use crate::fit::rule::{Context, Rule, Rules, Site};
use crate::fit::{DeviceFailure, DeviceProblem, Doubt, FilterStatus, PreFilterFailure, Reason, Verdict};

/// With this many nodes that fit, the scheduler may stop looking before it comes to another.
const ENOUGH_NODES: usize = 100;

pub fn prepare(context: Context, rules: &mut Rules) {
    let Some(demand) = Demand::of(context).map(Arc::new) else { return };
    let cluster = context.cluster;
    let unmodelled = demand
        .needs
        .iter()
        .find_map(|need| need.pending.unmodelled())
        .map(|feature| Doubt::NotModelled(feature.into()));
    let doubt = stock_gap(cluster).or_else(|| details_gap(cluster)).map(Doubt::Gap).or(unmodelled);
    let mut misses = if doubt.is_some() {
        Arc::new(vec![HashMap::default(); demand.needs.len()])
    } else {
        misses(context, &demand)
    };
    if let Some(doubt) = doubt.or_else(|| taints_gap(cluster).map(Doubt::Gap)) {
        for host in cluster.nodes().iter() {
            for (need, _) in demand.on(cluster, host) {
                Arc::make_mut(&mut misses)[need]
                    .entry(host.id)
                    .or_insert_with(|| Miss::Unknown(doubt.clone()));
            }
        }
    }
    let ending = first_failure(context, rules, &misses);
    for need in 0..demand.needs.len() {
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
        rules.add(place, Allocatable { demand: demand.clone(), need, misses: misses.clone() });
    }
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
    misses: Arc<Misses>,
}

impl Allocatable {
    fn problem(&self, cluster: &Cluster, node: NodeId) -> DeviceProblem {
        shortage::explain(&self.demand.stock(cluster, node).on(node), &self.demand.needs[self.need].pending)
    }
}

impl Rule for Allocatable {
    fn nearest_miss(&self, cluster: &Cluster, among: &NodeSet) -> Option<NodeId> {
        let missed = self.misses[self.need].iter().filter(|(node, _)| among.contains(**node)).filter_map(
            |(&node, miss)| match miss {
                Miss::NoDevices(_, nearness) => Some((
                    nearness.get_or_init(|| self.problem(cluster, node).nearness()),
                    Reverse(cluster.nodes()[node].name()),
                    node,
                )),
                _ => None,
            },
        );
        missed.max().map(|(.., node)| node)
    }

    fn check(&self, site: &Site) -> Verdict {
        match self.misses[self.need].get(&site.id) {
            None => Verdict::Match,
            Some(Miss::NoDevices(status, _)) => Verdict::Mismatch(*status),
            Some(Miss::Fails(_, true)) => Verdict::Mismatch(FilterStatus::Rejected),
            Some(Miss::Unknown(_) | Miss::Fails(_, false)) => Verdict::Unknown,
        }
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        Some(match self.misses[self.need].get(&site.id)?.clone() {
            Miss::NoDevices(..) => Reason::Device(self.problem(site.cluster, site.id)),
            Miss::Unknown(doubt) => Reason::Unknown(doubt),
            Miss::Fails(failure, true) => Reason::Rejected(PreFilterFailure::DeviceFailure(failure)),
            Miss::Fails(failure, false) => Reason::Unknown(Doubt::MayFail(failure)),
        })
    }
}
