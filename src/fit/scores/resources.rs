//! NodeResourcesFit and NodeResourcesBalancedAllocation as scores.

use itertools::Itertools;

use super::MAX_SCORE;
use crate::cluster::{Behaviour, CPU, Demand, EPHEMERAL_STORAGE, Level, MEMORY, NodeId};
use crate::fit::profile::Strategy;
use crate::fit::rule::Context;

/// Any other resource is left out for a pod that does not ask for it.
fn is_always_scored(resource: &str) -> bool {
    matches!(resource, CPU | MEMORY | EPHEMERAL_STORAGE)
}

/// A resource on each node, as the cluster's release counts it.
fn levels<'a>(context: Context<'a>, resource: &'a str) -> impl Fn(NodeId) -> Level + 'a {
    let (nodes, release) = (context.cluster.nodes(), context.cluster.release());
    let (levels, differs) = (
        nodes.levels(resource),
        release.has(Behaviour::ResizeByTotals) || !release.has(Behaviour::SidecarsScore),
    );
    move |node| {
        let mut level = levels.on(node);
        if differs {
            level.requested = level.requested.saturating_sub(nodes[node].demand.excess(resource, release));
            level.padded = level.padded.saturating_sub(nodes[node].demand.unscored(resource, release));
        }
        level
    }
}

pub fn fit(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let (pod, strategy) = (context.pod, &context.profile.strategy);
    let mut sums = vec![(0, 0); nodes.len()];
    for (resource, weight) in &context.profile.scored_resources {
        let (resource, wanted) = (resource.as_str(), Demand::scored(pod.spec(), pod.status(), resource));
        if wanted == 0 && !is_always_scored(resource) {
            continue;
        }
        let level = levels(context, resource);
        for ((sum, weights), &node) in sums.iter_mut().zip(nodes) {
            let Level { allocatable, padded, .. } = level(node);
            if allocatable == 0 {
                continue;
            }
            let score = strategy.score(padded.saturating_add(wanted).min(allocatable), allocatable);
            if score > 0 || !matches!(strategy, Strategy::Shape(_)) {
                *sum += score * weight;
                *weights += weight;
            }
        }
    }
    let mean = |(sum, weights): (i64, i64)| match strategy {
        _ if weights == 0 => 0,
        Strategy::Shape(_) => (sum as f64 / weights as f64).round() as i64,
        _ => sum / weights,
    };
    Some(sums.into_iter().map(mean).collect())
}

impl Strategy {
    #[inline]
    fn score(&self, used: i64, allocatable: i64) -> i64 {
        let percent = |part: i64| part.saturating_mul(MAX_SCORE) / allocatable;
        match self {
            Self::LeastAllocated => percent(allocatable - used),
            Self::MostAllocated => percent(used),
            Self::Shape(points) => on_line(points, percent(used)),
        }
    }
}

fn on_line(points: &[(i64, i64)], x: i64) -> i64 {
    let after = points.partition_point(|(utilization, _)| *utilization < x);
    match (after.checked_sub(1).map(|before| points[before]), points.get(after)) {
        (Some((x0, y0)), Some((x1, y1))) => y0 + (y1 - y0) * (x - x0) / (x1 - x0),
        (Some((_, y)), None) | (None, Some(&(_, y))) => y,
        (None, None) => 0,
    }
}

pub fn balance(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let wanted = context
        .profile
        .balanced_resources
        .iter()
        .map(|name| (name.as_str(), context.pod.demand().requests.get(name)));
    let wanted = wanted.filter(|(name, amount)| *amount > 0 || is_always_scored(name));
    let wanted = wanted.map(|(name, amount)| (levels(context, name), amount)).collect_vec();
    let release = context.cluster.release();
    if wanted.iter().all(|(_, amount)| *amount == 0) && !release.has(Behaviour::BalancesPodsWithoutRequests) {
        return None;
    }
    let mut fractions = Vec::with_capacity(wanted.len());
    let mut balance = |node: NodeId, with_pod: bool| {
        fractions.clear();
        for (level, amount) in &wanted {
            let (Level { allocatable, requested, .. }, amount) =
                (level(node), if with_pod { *amount } else { 0 });
            if allocatable > 0 {
                fractions.push((requested.saturating_add(amount) as f64 / allocatable as f64).min(1.0));
            }
        }
        ((1.0 - deviation(&fractions)) * MAX_SCORE as f64) as i64
    };
    let (half, by_change) = (MAX_SCORE / 2, release.has(Behaviour::BalanceByChange));
    let score = |&node: &NodeId| match by_change {
        true => half + (half + balance(node, true) - balance(node, false)) / 2,
        false => balance(node, true),
    };
    Some(nodes.iter().map(score).collect())
}

/// The scheduler has its own formula for two values, and rounding makes the difference show.
fn deviation(fractions: &[f64]) -> f64 {
    match fractions {
        [] | [_] => 0.0,
        [a, b] => ((a - b) / 2.0).abs(),
        _ => {
            let count = fractions.len() as f64;
            let mean = fractions.iter().sum::<f64>() / count;
            (fractions.iter().map(|fraction| (fraction - mean) * (fraction - mean)).sum::<f64>() / count)
                .sqrt()
        }
    }
}
