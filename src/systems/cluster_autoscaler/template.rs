//! What the autoscaler takes a group's next node to be: a copy of one that it has.

use std::sync::Arc;

use super::flags::{Flags, PASSING_TAINTS};
use super::groups::Group;
use super::naming::MADE_BY;
use super::status::PREFIX;
use crate::cluster::api::Taint;
use crate::cluster::{Cluster, Host, Pod, Resources, ZONE_LABEL};
use crate::simulate::{NewNode, Order};

pub const CANDIDATE: &str = "DeletionCandidateOfClusterAutoscaler";
pub const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";

pub struct Template<'a> {
    pub sample: &'a Host,
    /// Its DaemonSet and mirror pods.
    pub daemons: Vec<&'a Arc<Pod>>,
    /// What those leave.
    pub room: Resources,
    pub pattern: NewNode,
}

impl<'a> Template<'a> {
    /// The autoscaler may copy any sound node, so there is one for each way in which they differ to this pod.
    /// A node that is down or cordoned serves if no other does. None for a group without a known node.
    pub fn all(order: Order, flags: &Flags, group: &Group<'a>) -> Vec<Self> {
        let (spec, nodes) = (order.pod.spec(), order.before.nodes());
        let minds_zones = !order.closed_zones.is_empty()
            || order.pod.claim_names().next().is_some()
            || !spec.topology_spread_constraints.is_empty()
            || spec.affinity.pod_terms().next().is_some();
        let zone = |host: &'a Host| minds_zones.then(|| host.labels().get(ZONE_LABEL)).flatten();
        let is_kept_off = |host: &Host| {
            nodes.marked().contains(host.id)
                && spec.untolerated(&host.node).any(|taint| !is_passing(flags, taint))
        };
        let is_sound = |host: &Host| {
            !host.node.is_down() && !host.node.spec.unschedulable && !host.node.has_taint(TO_BE_DELETED)
        };
        let mut samples = Vec::<(_, &Host)>::new();
        for host in group.members.iter().copied() {
            let way = (zone(host), spec.selects(&host.node), is_kept_off(host));
            let is_open = || way.0.is_none_or(|zone| !order.closed_zones.contains(zone));
            if samples.iter().all(|(known, _)| *known != way) && is_sound(host) && is_open() {
                samples.push((way, host));
            }
        }
        let last_resort = group.members.first().copied().filter(|_| samples.is_empty());
        samples
            .into_iter()
            .map(|(_, host)| host)
            .chain(last_resort)
            .map(|sample| Self::of(order.before, flags, group, sample))
            .collect()
    }

    fn of(cluster: &Cluster, flags: &Flags, group: &Group, sample: &'a Host) -> Self {
        let daemons: Vec<_> =
            sample.pods.iter().filter(|pod| pod.is_tied_to_node() && !pod.is_terminating()).collect();
        let room =
            daemons.iter().fold(sample.allocatable.clone(), |room, pod| room.less(&pod.demand().requests));
        let pattern = NewNode::like(cluster, sample).edited(|node| {
            node.spec.taints.retain(|taint| !is_passing(flags, taint));
            node.metadata.annotations.insert(MADE_BY, group.status.name.clone());
        });
        Self { sample, daemons, room, pattern }
    }
}

/// Whether it tells of one node's state, so that a new node would not have it.
fn is_passing(flags: &Flags, Taint { key, .. }: &Taint) -> bool {
    let is_marked = ["startup-taint.", "status-taint.", "ignore-taint."]
        .iter()
        .any(|mark| key.strip_prefix(mark).is_some_and(|rest| rest.starts_with(PREFIX)));
    is_marked
        || [CANDIDATE, TO_BE_DELETED, "cloud.google.com/impending-node-termination"].contains(&key.as_str())
        || key.starts_with("node.cloudprovider.kubernetes.io/")
        || PASSING_TAINTS.into_iter().flat_map(|flag| flags.all(flag)).any(|listed| listed == key)
}
