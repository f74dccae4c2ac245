//! What the autoscaler takes a group's next node to be: a copy of one that it has.

use std::sync::Arc;

use super::flags::{Flags, PASSING_TAINTS};
use super::groups::Group;
use super::naming::MADE_BY;
use super::status::PREFIX;
use crate::cluster::api::Taint;
use crate::cluster::{Cluster, Host, Pod, Resources};
use crate::simulate::NewNode;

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
    /// `None` for a group without a known node. A node that is down or cordoned serves if no other does.
    pub fn of(cluster: &Cluster, flags: &Flags, group: &Group<'a>) -> Option<Self> {
        let is_sound = |host: &&&Host| {
            !host.node.is_down() && !host.node.spec.unschedulable && !host.node.has_taint(TO_BE_DELETED)
        };
        let sample = *group.members.iter().find(is_sound).or(group.members.first())?;
        let daemons: Vec<_> =
            sample.pods.iter().filter(|pod| pod.is_tied_to_node() && !pod.is_terminating()).collect();
        let room =
            daemons.iter().fold(sample.allocatable.clone(), |room, pod| room.less(&pod.demand().requests));
        let pattern = NewNode::like(cluster, sample).edited(|node| {
            node.spec.taints.retain(|taint| !is_passing(flags, taint));
            node.metadata.annotations.insert(MADE_BY, group.status.name.clone());
        });
        Some(Self { sample, daemons, room, pattern })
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
