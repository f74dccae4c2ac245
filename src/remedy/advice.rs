//! What helps, but is no change to an object that exists: new hardware, a missing object, patience.

use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::{Itertools, chain};

use super::trial::Case;
use super::{Edit, Fix, Hazard, new_node};
use crate::cluster::api::{PersistentVolumeClaim, StorageClass};
use crate::cluster::{Key, Labels, NodeSet, Resources, Str, owner_of};
use crate::fit::{DeviceFailure, DeviceProblem, DeviceShortage, Fit, PreFilterFailure, Reason};
use crate::merge::Constraint;

const MOST_HOLDINGS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Advice {
    AwaitQueue(Str),
    CreateClass(Str),
    /// `elsewhere` lists the namespaces that have a claim of this name.
    CreateClaim {
        claim: Key,
        elsewhere: Vec<Str>,
    },
    /// Classes that would make a volume for a claim whose own will not.
    ChooseStorageClass {
        claim: Key,
        classes: Vec<Str>,
    },
    /// No node has this topology key.
    LabelNodes(Str),
    /// `room` must be left after the node's DaemonSets.
    AddNode {
        room: Resources,
        labels: Labels,
    },
    /// On the node that comes nearest to having the devices.
    AddDevices(Box<DeviceShortage>),
    MendDevices(Box<DeviceFailure>),
    /// The largest users of a resource on the `nodes` that lack it.
    Holders {
        resource: Str,
        nodes: usize,
        holdings: Vec<Holding>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holding {
    pub workload: Key,
    pub pods: usize,
    pub amount: i64,
}

pub(super) fn gather(case: &Case, fixes: &[Fix]) -> Vec<Advice> {
    let pre_filter_failures =
        case.fit.pre_filter_failures().into_iter().filter_map(|(_, rejection)| on_rejection(case, rejection));
    let only_makes_room = |fix: &Fix| {
        fix.is_drastic()
            || fix.edits.iter().any(|edit| matches!(edit, Edit::Lower { .. } | Edit::PreferPods { .. }))
    };
    let scarce = holders(case.fit);
    let lacks_room = case
        .fit
        .pre_filter_failures()
        .iter()
        .all(|(_, failure)| !matches!(failure, PreFilterFailure::Gated(_)))
        || !scarce.is_empty();
    let node = (lacks_room && fixes.iter().all(only_makes_room)).then(|| new_node::labels(case)).flatten();
    let node = node.map(|labels| Advice::AddNode { room: case.pod().demand().requests.clone(), labels });
    let is_open = |advice: &Advice| {
        let switches = |edit: &Edit| matches!(edit, Edit::SwitchStorageClass { .. });
        !matches!(advice, Advice::ChooseStorageClass { .. })
            || !fixes.iter().flat_map(|fix| &fix.edits).any(switches)
    };
    chain!(pre_filter_failures.filter(is_open), unused_keys(case.fit), node, devices(case.fit), scarce)
        .collect()
}

fn on_rejection(case: &Case, rejection: &PreFilterFailure) -> Option<Advice> {
    let (cluster, key) =
        (case.cluster(), |name: &Str| Key::new(case.pod().namespace().clone(), name.clone()));
    match rejection {
        PreFilterFailure::Gated(gate) => {
            let is_queued = Edit::RemoveGate(gate.clone()).hazard() == Some(Hazard::QueueGate);
            is_queued.then(|| Advice::AwaitQueue(gate.clone()))
        }
        PreFilterFailure::DeviceFailure(failure) => Some(Advice::MendDevices(failure.clone())),
        PreFilterFailure::ClassMissing(class) => Some(Advice::CreateClass(class.clone())),
        PreFilterFailure::ClaimMissing(name) => {
            let namesakes =
                cluster.all::<PersistentVolumeClaim>().filter(|claim| claim.metadata.name == *name);
            let elsewhere = namesakes.map(|claim| claim.metadata.namespace.clone()).collect();
            Some(Advice::CreateClaim { claim: key(name), elsewhere })
        }
        PreFilterFailure::ClaimUnbound(name) => {
            let claim = cluster.get::<PersistentVolumeClaim>(&key(name))?;
            let classes = cluster.all::<StorageClass>().filter(|class| class.provisions());
            let classes = classes.map(|class| class.metadata.name.clone()).collect_vec();
            let is_served = classes.iter().any(|class| class == claim.class_name());
            (!is_served && !classes.is_empty() && claim.spec.volume_name.is_empty())
                .then(|| Advice::ChooseStorageClass { claim: claim.key(), classes })
        }
        _ => None,
    }
}

/// For each claim that no node has the devices for.
fn devices(fit: &Fit) -> Vec<Advice> {
    let constraints = fit.merged().constraints.iter().enumerate();
    let claims = constraints.filter(|(place, sourced)| {
        let may_need_devices = match &sourced.constraint {
            Constraint::Request { resource, .. } => resource.contains('/'),
            other => matches!(other, Constraint::Devices(_)),
        };
        may_need_devices && fit.cluster().nodes().all().is_subset(&fit.sweep(*place).failed)
    });
    let nearest = claims.filter_map(|(place, _)| {
        let failed = &fit.sweep(place).failed;
        let nodes =
            fit.nearest_miss(place, failed).map_or_else(|| failed.ones().collect(), |node| vec![node]);
        let failed_checks = nodes.into_iter().flat_map(|node| fit.failed_checks_of(place, node));
        let shortages = failed_checks.filter_map(|failure| match failure.reason {
            Reason::Device(DeviceProblem::TooFew(shortage)) => Some(shortage),
            _ => None,
        });
        shortages.max_by_key(|shortage| shortage.nearness())
    });
    nearest.map(Advice::AddDevices).collect()
}

fn unused_keys(fit: &Fit) -> Vec<Advice> {
    let keys = fit.merged().active().filter_map(|constraint| match constraint {
        Constraint::Spread(spread) if spread.is_hard() => Some(&spread.topology_key),
        Constraint::Affinity(term) => Some(&term.topology_key),
        _ => None,
    });
    let nodes = fit.cluster().nodes();
    let is_unused = |key: &&Str| {
        !nodes.is_empty()
            && nodes.topology(key).is_empty()
            && crate::cluster::near_miss::likely_key(nodes, key).is_none()
    };
    keys.filter(is_unused).unique().cloned().map(Advice::LabelNodes).collect()
}

/// Who holds each resource that is short on nodes which the pod could otherwise use.
fn holders(fit: &Fit) -> Vec<Advice> {
    let active = fit.merged().constraints.iter().enumerate().filter(|(_, sourced)| sourced.on).collect_vec();
    let mut usable = fit.cluster().nodes().all().clone();
    for (place, sourced) in &active {
        if !matches!(sourced.constraint, Constraint::Request { .. } | Constraint::Gate(_)) {
            usable.difference_with(&fit.sweep(*place).failed);
        }
    }
    let on_resource = |(place, sourced): &(usize, &crate::merge::Sourced)| {
        let Constraint::Request { resource, amount } = &sourced.constraint else { return None };
        let nodes = fit.cluster().nodes();
        let short = nodes.of(&usable).filter(|host| {
            fit.sweep(*place).failed.contains(host.id) && host.allocatable.get(resource) >= *amount
        });
        let short = nodes.set_of(short.map(|host| host.id));
        let holdings = holdings(fit, resource, &short);
        (!holdings.is_empty()).then(|| Advice::Holders {
            resource: resource.clone(),
            nodes: short.count_ones(..),
            holdings,
        })
    };
    active.iter().filter_map(on_resource).collect()
}

fn holdings(fit: &Fit, resource: &str, nodes: &NodeSet) -> Vec<Holding> {
    let mut by_workload: HashMap<Key, (usize, i64)> = HashMap::default();
    for cohort in fit.cluster().cohorts().take_while(|_| !nodes.is_clear()) {
        let members = cohort.members.iter().filter(|member| nodes.contains(member.node)).collect_vec();
        // Pods without an owner are each their own workload, however alike.
        let size = if cohort.template.owners.is_empty() { 1 } else { members.len().max(1) };
        for group in members.chunks(size) {
            let amounts = group.iter().map(|member| member.pod.demand().requests.get(resource));
            let amount = amounts.fold(0, i64::saturating_add);
            if let Some(first) = group.first().filter(|_| amount > 0) {
                let total = by_workload.entry(owner_of(fit.cluster(), &first.pod).1).or_default();
                *total = (total.0 + group.len(), total.1.saturating_add(amount));
            }
        }
    }
    let all = by_workload.into_iter().map(|(workload, (pods, amount))| Holding { workload, pods, amount });
    all.k_smallest_by_key(MOST_HOLDINGS, |holding| (Reverse(holding.amount), holding.workload.clone()))
        .collect()
}
