//! Shares a smaller request among a pod's containers.

use itertools::Itertools;

use super::Edit;
use crate::cluster::api::{Container, LimitRange};
use crate::cluster::{CPU, Cluster, MEMORY, Pod, Quantity, Resources, Str, is_extended_resource};

/// The edit that brings a pod's request down to the most that `free` holds.
pub fn lower(cluster: &Cluster, pod: &Pod, resource: &str, free: i64) -> Option<Edit> {
    let (spec, step) = (pod.spec(), step_of(resource));
    let amount = |quantity: Option<&Quantity>| quantity.map(|listed| Resources::amount(resource, *listed));
    let quantity = |amount: i64| Resources::quantity(resource, amount);
    let overhead = amount(spec.overhead.get(resource)).unwrap_or(0);
    let room = free.checked_sub(overhead)?;
    let asked = spec
        .all_containers()
        .filter_map(|container| Some((container, amount(container.resources.requests.get(resource))?)))
        .collect_vec();
    let peak = |amounts: &[i64]| {
        let request_of = |container: &Container| {
            asked
                .iter()
                .zip(amounts)
                .find(|((asking, _), _)| asking.name == container.name)
                .map(|(_, to)| quantity(*to))
        };
        Resources::amount(resource, spec.peak(request_of))
    };
    // The large containers are cut to one height, and each then takes back what is left over.
    let capped = |cap: i64| asked.iter().map(|(_, amount)| cap.min(*amount)).collect_vec();
    let highest = asked.iter().map(|(_, amount)| *amount).max().unwrap_or(0);
    let mut amounts = capped(largest(highest, step, |cap| peak(&capped(cap)) <= room)?);
    for (index, (_, original)) in asked.iter().enumerate() {
        let with = |candidate: i64| [&amounts[..index], &[candidate], &amounts[index + 1..]].concat();
        amounts = with(largest(*original, step, |candidate| peak(&with(candidate)) <= room)?);
    }
    let lowered = asked.iter().zip(&amounts).filter(|((_, from), to)| from != *to).collect_vec();
    if !lowered
        .iter()
        .all(|((container, _), to)| is_allowed(cluster, pod, container, resource, quantity(**to)))
    {
        return None;
    }
    let mut requests: Vec<(Option<Str>, Quantity)> =
        lowered.iter().map(|((container, _), to)| (Some(container.name.clone()), quantity(**to))).collect();
    let mut total = peak(&amounts);
    if let Some(pod_level) = amount(spec.resources.requests.get(resource)) {
        total = total.max(largest(pod_level, step, |candidate| candidate <= room)?);
        requests.extend((total < pod_level).then(|| (None, quantity(total))));
    }
    let (from, to) = (pod.demand().requests.get(resource), total + overhead);
    let starves = matches!(resource, CPU | MEMORY) && requests.iter().any(|(_, to)| to.is_zero());
    (!requests.is_empty() && !starves).then(|| Edit::Lower { resource: resource.into(), from, to, requests })
}

/// Nobody writes memory to the byte, and huge pages come whole.
fn step_of(resource: &str) -> i64 {
    let page = resource.strip_prefix("hugepages-").and_then(|size| size.parse::<Quantity>().ok());
    match page {
        Some(size) => size.units().max(1),
        None if Resources::is_bytes(resource) && !is_extended_resource(resource) => 1 << 20,
        None => 1,
    }
}

/// `most` if it passes, or else the largest multiple of `step` below it that does.
fn largest(most: i64, step: i64, passes: impl Fn(i64) -> bool) -> Option<i64> {
    if passes(most) {
        return Some(most);
    }
    let (mut low, mut high) = (passes(0).then_some(0)?, most / step);
    while low < high {
        let middle = high - (high - low) / 2;
        if passes(middle * step) { low = middle } else { high = middle - 1 }
    }
    Some(low * step)
}

/// Whether the namespace's LimitRanges would admit the container with this request.
fn is_allowed(
    cluster: &Cluster,
    pod: &Pod,
    container: &Container,
    resource: &str,
    request: Quantity,
) -> bool {
    let limit = container.resources.limits.get(resource);
    let mut items = cluster.in_namespace::<LimitRange>(pod.namespace()).flat_map(|range| &range.spec.limits);
    items.all(|item| {
        let ratio = item.max_limit_request_ratio.get(resource).zip(limit);
        item.min.get(resource).is_none_or(|least| request >= *least)
            && ratio.is_none_or(|(most, limit)| limit.as_f64() <= most.as_f64() * request.as_f64())
    })
}
