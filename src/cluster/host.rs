//! One node with the pods on it and their totals.

use std::sync::Arc;

use super::api::{CsiNode, Node, Volume, VolumeAttachment};
use super::{CPU, Demand, Labels, MEMORY, NodeId, Pod, Release, Resources, Str};

#[derive(Clone, Debug, Default)]
pub struct Host {
    pub id: NodeId,
    pub node: Arc<Node>,
    pub allocatable: Resources,
    /// The sum over `pods`.
    pub demand: Demand,
    pub pods: Vec<Arc<Pod>>,
    pub lowest_priority: Option<i32>,
    /// Those of `pods` that hold a host port.
    pub port_holders: Vec<Arc<Pod>>,
    /// Those of `pods` that mount a claim or a disk.
    pub volume_users: Vec<Arc<Pod>>,
    pub attachments: Vec<Arc<VolumeAttachment>>,
    pub csi_node: Option<Arc<CsiNode>>,
}

impl Host {
    pub fn name(&self) -> &Str {
        &self.node.metadata.name
    }

    pub fn labels(&self) -> &Labels {
        &self.node.metadata.labels
    }

    /// Negative on an overcommitted node.
    #[inline]
    pub fn free(&self, resource: &str) -> i64 {
        self.level(resource).free()
    }

    #[inline]
    pub fn level(&self, resource: &str) -> Level {
        let requested = self.demand.requests.get(resource);
        let padded = match resource {
            CPU => self.demand.padded_cpu,
            MEMORY => self.demand.padded_memory,
            _ => requested,
        };
        Level { allocatable: self.allocatable.get(resource), requested, padded }
    }

    pub(super) fn is_bare(&self) -> bool {
        self.pods.is_empty() && self.attachments.is_empty() && self.csi_node.is_none()
    }

    pub(super) fn add(&mut self, pod: &Arc<Pod>) {
        self.count(pod);
        self.pods.push(pod.clone());
        if pod.spec().host_ports(Release::NEWEST).next().is_some() {
            self.port_holders.push(pod.clone());
        }
        if pod.spec().volumes.iter().any(Volume::affects_placement) {
            self.volume_users.push(pod.clone());
        }
    }

    pub(super) fn remove(&mut self, pod: &Arc<Pod>) {
        for list in [&mut self.pods, &mut self.port_holders, &mut self.volume_users] {
            list.retain(|listed| !Arc::ptr_eq(listed, pod));
        }
        // Summing again stays right where an absurd request had saturated the total.
        (self.demand, self.lowest_priority) = Default::default();
        let pods = std::mem::take(&mut self.pods);
        pods.iter().for_each(|pod| self.count(pod));
        self.pods = pods;
    }

    fn count(&mut self, pod: &Pod) {
        self.demand.add(pod.demand());
        self.lowest_priority =
            Some(self.lowest_priority.map_or(pod.priority(), |low| low.min(pod.priority())));
    }
}

/// One resource on one node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Level {
    pub allocatable: i64,
    pub requested: i64,
    /// As scoring counts the requests: see [`Demand`](super::Demand).
    pub padded: i64,
}

impl Level {
    /// Negative on an overcommitted node.
    pub fn free(self) -> i64 {
        self.allocatable - self.requested
    }
}
