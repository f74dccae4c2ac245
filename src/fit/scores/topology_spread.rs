//! PodTopologySpread as a score, for `ScheduleAnyway` constraints.

use itertools::Itertools;

use super::MAX_SCORE;
use crate::cluster::api::Spread;
use crate::cluster::{HOSTNAME_LABEL, NodeId, NodeSet};
use crate::fit::rule::Context;
use crate::fit::spread_domains;
use crate::merge::{Constraint, Origin};

pub fn score(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let soft = context.merged.constraints.iter().filter(|sourced| sourced.on).filter_map(|sourced| {
        match &sourced.constraint {
            Constraint::Spread(spread) if !spread.is_hard() => Some((spread, &sourced.origin)),
            _ => None,
        }
    });
    let soft = soft.collect_vec();
    soft.first()?;
    // The built-in default leaves no node out for a missing key.
    let mut with_keys = context.cluster.nodes().all().clone();
    for (spread, _) in soft.iter().filter(|(_, origin)| **origin != Origin::SystemDefault) {
        with_keys &= spread_domains::with_key(context, &spread.topology_key);
    }
    let ranked = nodes.iter().copied().filter(|node| with_keys.contains(*node)).collect_vec();
    let mut sums = vec![0.0; ranked.len()];
    for (spread, origin) in soft {
        let counted = if *origin == Origin::SystemDefault { &admitted_by_class(context) } else { &with_keys };
        add_crowding(context, spread, counted, &ranked, &mut sums);
    }
    let raw = sums.into_iter().map(|sum: f64| sum.round() as i64).collect_vec();
    let (least, most) =
        (raw.iter().copied().min().unwrap_or(0), raw.iter().copied().max().unwrap_or(0).max(0));
    let mut scores = raw
        .into_iter()
        .map(|raw| if most == 0 { MAX_SCORE } else { MAX_SCORE * (most + least - raw) / most });
    Some(
        nodes
            .iter()
            .map(|node| with_keys.contains(*node).then(|| scores.next()).flatten().unwrap_or(0))
            .collect(),
    )
}

/// The built-in default counts within a class's choice of nodes, as the stock scheduler does for
/// a pod that has the class merged in.
fn admitted_by_class(context: Context) -> NodeSet {
    let all = context.cluster.nodes();
    let of_class =
        context.merged.constraints.iter().filter(|sourced| sourced.on && sourced.origin.is_class());
    of_class.fold(all.all().clone(), |nodes, sourced| match &sourced.constraint {
        Constraint::NodeLabel { key, value } => &nodes & &all.with_label(key, value),
        Constraint::NodeTerms(selector) => &nodes & &all.matching(selector),
        _ => nodes,
    })
}

/// Adds count * ln(domains + 2) + (maxSkew - 1) for each node that has the key.
fn add_crowding(context: Context, spread: &Spread, counted: &NodeSet, ranked: &[NodeId], sums: &mut [f64]) {
    let all = context.cluster.nodes();
    let topology = all.topology(&spread.topology_key);
    let per_node = spread.topology_key == HOSTNAME_LABEL;
    // Slot 0 stands for the missing label, which counts as one more domain.
    let slot =
        |node: NodeId| if per_node { node } else { topology.domain_of(node).map_or(0, |domain| domain + 1) };
    let mut counts = vec![0_u32; if per_node { all.id_limit() } else { topology.id_limit() + 1 }];
    let included = (!per_node).then(|| spread_domains::included(context, spread, counted.clone()));
    for member in spread_domains::counted(context, spread) {
        if included.as_ref().is_none_or(|included| included.contains(member.node)) {
            counts[slot(member.node)] += 1;
        }
    }
    let mut in_use = NodeSet::with_capacity(counts.len());
    in_use.extend(ranked.iter().map(|node| slot(*node)));
    let weight = ((in_use.count_ones(..) + 2) as f64).ln();
    for (sum, &node) in sums.iter_mut().zip(ranked).filter(|(_, node)| topology.domain_of(**node).is_some()) {
        *sum += f64::from(counts[slot(node)]) * weight + (f64::from(spread.max_skew) - 1.0);
    }
}
