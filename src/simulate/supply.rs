//! What the twin asks of a node autoscaler.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::new_node::NewNode;
use crate::cluster::api::PodTerm;
use crate::cluster::{Cluster, HOSTNAME_LABEL, Host, Object, Pod, Release, Resources, Str};
use crate::diagnose::scheduler_refusal;
use crate::fit::Settings;

/// How many nodes each pool has made, by the pool's short name.
pub type NewNodes = BTreeMap<Str, usize>;

pub trait NodeSupply: Sync {
    /// Whether the cluster shows any sign of it. It must be cheap where the answer is no.
    fn is_present(&self, cluster: &Cluster) -> bool;

    /// The short name of the pool or group that a node belongs to.
    fn pool_of(&self, cluster: &Cluster, host: &Host) -> Option<Str>;

    fn supply(&self, order: Order) -> Supply;

    /// Its pools that are kept at a least size.
    fn minimums<'a>(&self, _cluster: &'a Cluster) -> Vec<Minimum<'a>> {
        Vec::new()
    }

    /// Its own objects as they are once these nodes are gone.
    fn without(&self, cluster: &Cluster, gone: &[&Host]) -> Vec<Object>;
}

pub struct Minimum<'a> {
    /// The pool's short name.
    pub pool: Str,
    pub least: usize,
    pub members: Vec<&'a Host>,
}

/// Alike pods that fit no node.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub cluster: &'a Cluster,
    /// The cluster before any change. Its nodes show what new ones are like, though they be gone by now.
    pub before: &'a Cluster,
    pub settings: &'a Settings,
    pub pod: &'a Arc<Pod>,
    pub pods: usize,
    /// Zones that an outage has taken, where no node can start.
    pub closed_zones: &'a [Str],
}

pub enum Supply {
    Nodes(Box<Offer>),
    /// Only the cloud knows whether this pool has a node for the pod.
    Unknown(Str),
    Nothing,
}

/// Takes the number of nodes that are made, and gives the autoscaler's own objects as they then are.
type Bookkeeping = Box<dyn Fn(usize) -> Vec<Object>>;

pub struct Offer {
    /// The pool's short name.
    pub pool: Str,
    pub pattern: NewNode,
    /// That of a node which is on its way already.
    pub name: Option<Str>,
    /// What its DaemonSets leave.
    pub room: Resources,
    /// How many such nodes the limits allow.
    pub most: usize,
    pub book: Bookkeeping,
}

impl<'a> Order<'a> {
    pub fn of(cluster: &'a Cluster, settings: &'a Settings, pod: &'a Arc<Pod>) -> Self {
        Self { cluster, before: cluster, settings, pod, pods: 1, closed_zones: &[] }
    }

    /// The first offer of any autoscaler.
    pub(super) fn place(self) -> Supply {
        let mut best = Supply::Nothing;
        for autoscaler in crate::installed::autoscalers().filter(|found| found.is_present(self.before)) {
            match autoscaler.supply(self) {
                offer @ Supply::Nodes(_) => return offer,
                unknown @ Supply::Unknown(_) => best = unknown,
                Supply::Nothing => {}
            }
        }
        best
    }
}

/// How many of these pods go on a node with this room.
pub fn pods_per_node(room: &Resources, pod: &Pod) -> usize {
    let spec = pod.spec();
    let shuns_its_like = |term: &PodTerm| {
        term.topology_key == HOSTNAME_LABEL
            && term.label_selector.as_ref().is_some_and(|own| own.matches(pod.labels()))
    };
    let is_alone = spec.host_ports(Release::NEWEST).next().is_some()
        || spec.affinity.pod_anti_affinity.required.iter().any(shuns_its_like);
    room.holds(&pod.demand().requests).min(if is_alone { 1 } else { usize::MAX })
}

/// The pods that the scheduler has turned down, one of each shape with their number.
pub fn waiting_shapes(cluster: &Cluster) -> Vec<(&Arc<Pod>, usize)> {
    let waiting = cluster
        .waiting_pods()
        .filter(|pod| is_for_autoscalers(pod) && !pod.is_terminating() && scheduler_refusal(pod).is_some());
    let shapes = waiting.into_group_map_by(|pod| cluster.shape_of(pod)).into_values();
    shapes.map(|alike| (alike[0], alike.len())).sorted_by_cached_key(|(pod, _)| pod.key()).collect()
}

/// Whether an autoscaler would look at the pod, if it fitted no node.
pub fn is_for_autoscalers(pod: &Pod) -> bool {
    pod.node.is_none()
        && pod.nominated_node().is_none()
        && !pod.is_tied_to_node()
        && pod.spec().scheduling_gates.is_empty()
}

/// Which pool would bring a node for a pod, if that fitted none.
pub fn pool_for(cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>) -> Supply {
    Order::of(cluster, settings, pod).place()
}

/// The short name of the autoscaler's pool that a node belongs to.
pub fn pool_of(cluster: &Cluster, host: &Host) -> Option<Str> {
    crate::installed::autoscalers().find_map(|autoscaler| autoscaler.pool_of(cluster, host))
}
