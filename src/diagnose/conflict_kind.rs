//! How one constraint rules out the nodes that a pod was meant for.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::steps;
use crate::cluster::api::{PodTerm, Taint};
use crate::cluster::{
    Host, Key, Kind, NodeId, NodeSet, PODS, Pod, Requirement, Str, is_extended_resource, is_superseded,
    near_miss, owner_of,
};
use crate::fit::{
    FailedCheck, FilterStatus, Fit, LabelMiss, Reason, Shortage, Skew, TermScope, VolumeProblem,
};
use crate::merge::Constraint;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConflictKind {
    Resource(Shortfall),
    /// No node in the cluster meets this requirement.
    LabelNowhere {
        wanted: Requirement,
        /// What was likely meant, and what the nodes that meet that would still fail on.
        likely: Option<(Requirement, Option<Box<FailedCheck>>)>,
        /// The values that nodes do have for the key.
        values: Vec<Str>,
    },
    /// The untolerated taints in the pool, the commonest first, each with its number of nodes.
    Taints(Vec<(Taint, usize)>),
    /// The workloads that hold the port, or the anti-affinity, throughout the pool.
    Held {
        by: Vec<(Kind, Key)>,
        is_own_rollout: bool,
    },
    /// With why the pod cannot go to the emptiest domain: one of its nodes, and what that fails on.
    Skew {
        skew: Skew,
        /// How many of the pool lack the key instead.
        unlabelled: usize,
        shut_out: Option<(NodeId, Box<FailedCheck>)>,
    },
    /// The pods that the term matches, and failing those the namespaces where its selector would match.
    NoCompanion {
        matching: Vec<Arc<Pod>>,
        other_namespaces: Vec<Str>,
    },
    /// The nearest miss stands for the pool.
    Example(NodeId, Reason),
    /// Parts of the pool fail in different ways: a node for each.
    Mixed(Vec<(NodeId, Reason)>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortfall {
    /// On the node with the most free.
    pub best: Shortage,
    pub node: NodeId,
    pub scarcity: Scarcity,
    /// The nodes that advertise none, though their labels or taints say that they should.
    pub silent: Vec<NodeId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scarcity {
    /// No node of the pool advertises any.
    NotOffered {
        /// Resources of a like name that nodes do advertise.
        similar: Vec<Str>,
    },
    /// It is more than the largest node has in all.
    TooLarge {
        largest: i64,
    },
    /// This much is free in all, but in pieces that are too small.
    Scattered {
        total: i64,
    },
    Full,
}

impl ConflictKind {
    pub(super) fn of(fit: &Fit, blocker: usize, pool: &NodeSet) -> Option<Self> {
        let reason_on = |node: NodeId| {
            Some(
                fit.failed_checks_of(blocker, node)
                    .into_iter()
                    .find(|failure| failure.status.is_some())?
                    .reason,
            )
        };
        let reasons = || pool.ones().filter_map(|node| Some((node, reason_on(node)?)));
        let constraint = &fit.merged().constraints[blocker].constraint;
        let nodes = fit.cluster().nodes();
        let nearest_device = |hosts: &NodeSet| {
            let known = fit.nearest_miss(blocker, hosts).map(|node| nodes.set_of([node]));
            let problems = known.as_ref().unwrap_or(hosts).ones().filter_map(|node| match reason_on(node)? {
                Reason::Device(problem) => Some((node, problem)),
                _ => None,
            });
            let (node, problem) =
                problems.max_by_key(|(node, problem)| (problem.nearness(), Reverse(nodes[*node].name())))?;
            Some(Self::Example(node, Reason::Device(problem)))
        };
        if let Constraint::Request { resource, .. } = constraint {
            // A device class may stand for the resource.
            if is_extended_resource(resource) || resource.starts_with("deviceclass.") {
                let is_unadvertised = nodes.of(pool).all(|host| host.allocatable.get(resource) == 0);
                if let Some(devices) = is_unadvertised.then(|| nearest_device(pool)).flatten() {
                    return Some(devices);
                }
            }
            let levels = nodes.levels(resource);
            let roomiest = pool
                .ones()
                .max_set_by_key(|node| (levels.on(*node).free(), levels.on(*node).allocatable > 0));
            let best = roomiest.into_iter().min_by_key(|node| nodes[*node].name())?;
            let Reason::Short(shortage) = reason_on(best)? else { return nearest_device(pool) };
            let scarcity = scarcity(fit, pool, &shortage);
            let suspects = if matches!(scarcity, Scarcity::NotOffered { .. }) { nodes.all() } else { pool };
            let is_extended = is_extended_resource(resource);
            let silent = nodes
                .of(suspects)
                .take_while(|_| is_extended)
                .filter(|host| should_have(host, resource))
                .sorted_by_key(|host| host.name());
            let silent = silent.map(|host| host.id).collect();
            return Some(Self::Resource(Shortfall { best: shortage, node: best, scarcity, silent }));
        }
        let node = steps::nearest(fit, Some(blocker), pool)?;
        Some(match (constraint, reason_on(node)?) {
            (_, Reason::Taints(_)) => Self::Taints(commonest_taints(reasons())),
            (_, Reason::Labels(misses)) => {
                label_nowhere(fit, blocker, &misses).unwrap_or(Self::Example(node, Reason::Labels(misses)))
            }
            (_, Reason::PortTaken { .. } | Reason::Avoided(..) | Reason::Repelled(..)) => {
                held(fit, reasons())
            }
            (Constraint::Spread(_), example) => {
                skewed(fit, blocker, reasons()).unwrap_or(Self::Example(node, example))
            }
            (Constraint::Affinity(term), _)
                if reasons().any(|(_, reason)| matches!(reason, Reason::NoCompanion(_))) =>
            {
                no_companion(fit, term)
            }
            (_, Reason::Device(_)) => nearest_device(pool)?,
            (_, Reason::Volume(_)) => volume(fit, blocker, &steps::nearest_first(fit, Some(blocker), pool))?,
            (_, example) => Self::Example(node, example),
        })
    }
}

/// One claim is tested by several plugins, and a node need fail only one of them.
fn volume(fit: &Fit, blocker: usize, nodes: &[NodeId]) -> Option<ConflictKind> {
    let failed_checks = nodes.iter().flat_map(|&node| {
        fit.failed_checks_of(blocker, node).into_iter().map(move |failure| (node, failure))
    });
    let by_fault = failed_checks
        .filter_map(|(node, failure)| Some((failure.status?, (node, failure.reason))))
        .into_group_map();
    let kinds = by_fault.into_iter().sorted_by_key(|(fault, all)| (Reverse(all.len()), *fault));
    let mut examples = kinds.filter_map(|(_, all)| {
        Some((all.len(), all.into_iter().min_by_key(|(_, reason)| Reverse(closeness(reason)))?))
    });
    let (failing, (node, example)) = examples.next()?;
    Some(match failing >= nodes.len() {
        true => ConflictKind::Example(node, example),
        false => ConflictKind::Mixed(
            [(node, example)].into_iter().chain(examples.map(|(_, example)| example)).collect(),
        ),
    })
}

fn closeness(reason: &Reason) -> i64 {
    match reason {
        Reason::Volume(VolumeProblem::NoCapacity { most, .. }) => most.map_or(0, |most| most.units()),
        _ => -1,
    }
}

fn scarcity(fit: &Fit, pool: &NodeSet, short: &Shortage) -> Scarcity {
    let (nodes, resource) = (fit.cluster().nodes(), short.resource.as_str());
    let levels = nodes.levels(resource);
    let largest = pool.ones().map(|node| levels.on(node).allocatable).max().unwrap_or(0);
    let total = pool.ones().fold(0, |sum: i64, node| sum.saturating_add(levels.on(node).free().max(0)));
    if largest == 0 && resource != PODS {
        let family = |name: &str| {
            name.rsplit('/').next().and_then(|last| last.split('-').next()).map(str::to_lowercase)
        };
        let offered =
            nodes.iter().flat_map(|host| host.allocatable.others.iter()).filter(|(_, amount)| **amount > 0);
        let offered = offered.map(|(name, _)| name).filter(|name| *name != resource).unique().collect_vec();
        let misspelt = near_miss::misspelt(resource, offered.iter().copied());
        let similar =
            offered.into_iter().filter(|name| family(name) == family(resource) || Some(*name) == misspelt);
        Scarcity::NotOffered { similar: similar.cloned().sorted().collect() }
    } else if short.wanted > largest {
        Scarcity::TooLarge { largest }
    } else if total >= short.wanted && short.nominated == 0 {
        Scarcity::Scattered { total }
    } else {
        Scarcity::Full
    }
}

/// Whether a node advertises none of a device, though it looks like a node that has some.
fn should_have(host: &Host, resource: &str) -> bool {
    let has_devices =
        || host.allocatable.others.iter().any(|(name, amount)| *amount > 0 && is_extended_resource(name));
    if has_devices() {
        return false;
    }
    let is_gpu_mark = |text: &str| {
        resource.ends_with("gpu") && ["gpu", "accelerator", "nvidia"].iter().any(|mark| text.contains(mark))
    };
    let labels = host.labels().iter().filter(|(key, value)| !key.ends_with("hostname") && *value != "false");
    let marks = labels
        .flat_map(|(key, value)| [key, value])
        .chain(host.node.spec.taints.iter().map(|taint| &taint.key));
    host.node.status.capacity.contains(resource)
        || marks.into_iter().any(|text| is_gpu_mark(text) || text.starts_with(resource))
}

fn commonest_taints(reasons: impl Iterator<Item = (NodeId, Reason)>) -> Vec<(Taint, usize)> {
    let taints =
        reasons.flat_map(|(_, reason)| if let Reason::Taints(taints) = reason { taints } else { Vec::new() });
    let counts = taints.map(|taint| Taint { time_added: None, ..taint }).counts();
    counts.into_iter().sorted_by_cached_key(|(taint, nodes)| (Reverse(*nodes), taint.to_string())).collect()
}

fn label_nowhere(fit: &Fit, blocker: usize, misses: &[LabelMiss]) -> Option<ConflictKind> {
    let nodes = fit.cluster().nodes();
    if matches!(&fit.merged().constraints[blocker].constraint, Constraint::NodeTerms(selector) if selector.terms.len() > 1)
    {
        return None;
    }
    let is_label = |rule: &&Requirement| rule.key != "metadata.name";
    let wanted = misses
        .iter()
        .map(|miss| &miss.wanted)
        .filter(is_label)
        .find(|rule| nodes.meeting(rule).is_clear())?;
    let likely = near_miss::likely_requirement(nodes, wanted).map(|likely| {
        let others = |node| {
            fit.failed_checks(node)
                .into_iter()
                .filter(|failure| failure.constraint != blocker && failure.status.is_some())
                .collect_vec()
        };
        let fewest = nodes.meeting(&likely).ones().map(others).min_by_key(Vec::len);
        (likely, fewest.into_iter().flatten().next().map(Box::new))
    });
    let values = nodes.topology(&wanted.key).values().map(|(value, _)| value.clone()).sorted().collect();
    Some(ConflictKind::LabelNowhere { wanted: wanted.clone(), likely, values })
}

fn held(fit: &Fit, reasons: impl Iterator<Item = (NodeId, Reason)>) -> ConflictKind {
    let holders = reasons.flat_map(|(_, reason)| match reason {
        Reason::PortTaken { holder, .. } => vec![holder],
        Reason::Avoided(_, crowd) | Reason::Repelled(_, crowd) => crowd.first,
        _ => Vec::new(),
    });
    let holders = holders.unique_by(|pod| pod.template().clone()).collect_vec();
    let (cluster, waiting) = (fit.cluster(), fit.pod());
    let by = holders.iter().map(|pod| owner_of(cluster, pod)).sorted().dedup().collect_vec();
    let is_own_rollout =
        by == [owner_of(cluster, waiting)] && holders.iter().any(|pod| is_superseded(cluster, pod, waiting));
    ConflictKind::Held { by, is_own_rollout }
}

fn skewed(
    fit: &Fit,
    blocker: usize,
    reasons: impl Iterator<Item = (NodeId, Reason)>,
) -> Option<ConflictKind> {
    let (mut skew, mut unlabelled) = (None, 0);
    for (_, reason) in reasons {
        match reason {
            Reason::Skew(found) => skew = Some(found),
            _ => unlabelled += 1,
        }
    }
    let skew = skew?;
    let nodes = fit.cluster().nodes();
    let emptiest = skew.counts.first().filter(|_| skew.min_domains.is_none());
    let there = emptiest.map(|(value, _)| nodes.filter(|host| host.labels().has(&skew.domain.key, value)));
    let shut_out = there.and_then(|there| {
        let node = steps::nearest(fit, Some(blocker), &there)?;
        let failures = fit
            .failed_checks(node)
            .into_iter()
            .filter(|failure| failure.constraint != blocker && failure.status.is_some());
        Some((
            node,
            Box::new(failures.min_by_key(|failure| {
                (failure.status != Some(FilterStatus::Unschedulable), failure.constraint)
            })?),
        ))
    });
    Some(ConflictKind::Skew { skew, unlabelled, shut_out })
}

fn no_companion(fit: &Fit, term: &PodTerm) -> ConflictKind {
    let cluster = fit.cluster();
    let (cohorts, _) = TermScope { term, home: fit.pod().namespace() }.cohorts(cluster);
    let matching = cohorts.iter().flat_map(|cohort| cohort.members).map(|member| member.pod.clone());
    let matching = matching.sorted_by_cached_key(|pod| pod.key()).collect_vec();
    let anywhere = term
        .label_selector
        .iter()
        .filter(|_| matching.is_empty())
        .flat_map(|selector| cluster.cohorts_matching(None, selector));
    let other_namespaces =
        anywhere.map(|cohort| cohort.template.namespace.clone()).sorted().dedup().collect();
    ConflictKind::NoCompanion { matching, other_namespaces }
}
