//! The DaemonSet that should have given a node a resource, or have taken a start-up taint off it.
//! Nothing in the API ties the two together, so it is found by its name, images and tolerations.

use std::sync::Arc;

use itertools::chain;

use crate::cluster::api::{DaemonSet, Taint};
use crate::cluster::{Cluster, Host, Key, Kind, Pod, Str, is_extended_resource, pods_of};
use crate::diagnose::conflict::Conflict;
use crate::diagnose::conflict_kind::{ConflictKind, Scarcity};
use crate::diagnose::stall::Stall;
use crate::fit::Fit;
use crate::merge::{DaemonRules, daemon_node};

/// Parts of the keys of taints that a node has only until its agents run.
pub const START_UP_MARKS: &[&str] =
    &["uninitialized", "agent-not-ready", "unregistered", "startup", "start-up", "readiness.k8s.io/"];
const CLOUD_CONTROLLERS: [&str; 3] = ["cloud-controller", "cloud-provider", "cloud-node"];
const NETWORK_PLUGINS: [&str; 9] =
    ["cni", "calico", "cilium", "flannel", "aws-node", "kube-router", "weave", "canal", "antrea"];
/// Parts of a domain that tell nothing of its maker.
const COMMON: [&str; 9] = ["node", "io", "k8s", "kubernetes", "com", "sh", "csi", "aws", "readiness"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Supplier {
    pub set: Key,
    pub duty: Duty,
    pub node: Str,
    pub trouble: SupplierTrouble,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Duty {
    Taint(Str),
    Resource(Str),
    Network,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SupplierTrouble {
    Unselected,
    Untolerated(Vec<Taint>),
    NoPod,
    Waiting(Arc<Pod>),
    Stalled(Arc<Pod>, Stall),
}

impl Supplier {
    /// The DaemonSet that fails to do this on one node.
    pub fn on(cluster: &Cluster, host: &Host, duty: Duty) -> Option<Self> {
        find(cluster, &[host], duty)
    }
}

pub(super) fn behind(fit: &Fit, conflict: &Conflict) -> Option<Supplier> {
    let (cluster, nodes) = (fit.cluster(), fit.cluster().nodes());
    match &conflict.kind {
        ConflictKind::Resource(shortfall) if is_extended_resource(&shortfall.best.resource) => {
            let is_offered = !matches!(shortfall.scarcity, Scarcity::NotOffered { .. });
            let silent = shortfall.silent.iter().map(|node| &nodes[*node]).collect::<Vec<_>>();
            // A pod that selects its nodes says where the resource should be.
            let selected = (!is_offered && silent.is_empty() && conflict.pool != *nodes.all())
                .then(|| nodes.sorted(&conflict.pool));
            find(cluster, &selected.unwrap_or(silent), Duty::Resource(shortfall.best.resource.clone()))
        }
        ConflictKind::Taints(taints) => {
            let pool = nodes.sorted(&conflict.pool);
            let keys = taints
                .iter()
                .map(|(taint, _)| &taint.key)
                .filter(|key| START_UP_MARKS.iter().any(|mark| key.contains(mark)));
            let of_taints = keys.map(|key| {
                (
                    Duty::Taint(key.clone()),
                    pool.iter().copied().filter(|host| host.node.has_taint(key)).collect(),
                )
            });
            let lacks_network = |host: &&Host| {
                host.node.not_ready().is_some_and(|ready| ready.message.contains("NetworkReady=false"))
            };
            let of_network = (Duty::Network, pool.iter().copied().filter(lacks_network).collect::<Vec<_>>());
            chain(of_taints, [of_network]).find_map(|(duty, hosts)| find(cluster, &hosts, duty))
        }
        _ => None,
    }
}

fn find(cluster: &Cluster, hosts: &[&Host], duty: Duty) -> Option<Supplier> {
    let sets = cluster.all::<DaemonSet>().filter(|set| !hosts.is_empty() && seems_to_do(set, &duty));
    let troubles = sets.map(|set| Some((set.key(), trouble(cluster, set, hosts)?))).collect::<Vec<_>>();
    // Of several variants for other platforms, only the one that selects the node matters.
    let selecting =
        troubles.iter().flatten().find(|(_, (_, trouble))| *trouble != SupplierTrouble::Unselected);
    let none_works = troubles.iter().all(Option::is_some);
    let (set, (node, trouble)) =
        selecting.or(troubles.iter().flatten().next().filter(|_| none_works))?.clone();
    Some(Supplier { set, duty, node, trouble })
}

fn seems_to_do(set: &DaemonSet, duty: &Duty) -> bool {
    let images =
        set.template().spec.all_containers().filter_map(|container| container.image.rsplit('/').next());
    let names: Vec<&str> = chain([set.metadata.name.as_str()], images).collect();
    let mentions = |word: &str| names.iter().any(|name| name.contains(word));
    let has_maker_of = |key: &str| {
        key.split('/')
            .next()
            .unwrap_or_default()
            .split('.')
            .filter(|part| !COMMON.contains(part))
            .any(mentions)
    };
    match duty {
        Duty::Network => NETWORK_PLUGINS.into_iter().any(mentions),
        Duty::Resource(name) => {
            mentions("plugin") && (has_maker_of(name) || name.rsplit('/').next().is_some_and(mentions))
        }
        Duty::Taint(key) if key.ends_with("/uninitialized") => CLOUD_CONTROLLERS.into_iter().any(mentions),
        Duty::Taint(key) => has_maker_of(key),
    }
}

/// On the first of the nodes that it selects. `None` where it runs there.
fn trouble(cluster: &Cluster, set: &DaemonSet, hosts: &[&Host]) -> Option<(Str, SupplierTrouble)> {
    let (rules, pods) = (DaemonRules::of(set), pods_of(cluster, Kind::DaemonSet, &set.key()));
    let Some(host) = hosts.iter().find(|host| rules.selects(&host.node)) else {
        return Some((hosts.first()?.name().clone(), SupplierTrouble::Unselected));
    };
    let untolerated: Vec<_> =
        rules.untolerated(&host.node).map(|taint| Taint { time_added: None, ..taint.clone() }).collect();
    let trouble = match pods.into_iter().find(|pod| daemon_node(pod).as_ref() == Some(host.name())) {
        Some(pod) if pod.node.is_none() => SupplierTrouble::Waiting(pod),
        Some(pod) => SupplierTrouble::Stalled(pod.clone(), Stall::of(cluster, &pod)?),
        None if untolerated.is_empty() => SupplierTrouble::NoPod,
        None => SupplierTrouble::Untolerated(untolerated),
    };
    Some((host.name().clone(), trouble))
}
