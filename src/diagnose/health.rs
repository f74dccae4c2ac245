//! How many of a workload's pods are ready.

use serde::Serialize;

use crate::cluster::api::Workload;
use crate::cluster::{Cluster, NodeSet};
use crate::merge::DaemonRules;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Health {
    /// Never more than `wanted`.
    pub ready: usize,
    pub wanted: usize,
}

impl Health {
    pub fn is_whole(self) -> bool {
        self.missing() == 0
    }

    pub fn missing(self) -> usize {
        self.wanted.saturating_sub(self.ready)
    }
}

impl std::fmt::Display for Health {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.ready, self.wanted)
    }
}

/// The nodes on which a DaemonSet should have a ready pod. One whose kubelet is gone needs none.
pub fn daemon_nodes(cluster: &Cluster, set: &Workload) -> NodeSet {
    let rules = DaemonRules::of(set);
    cluster.nodes().filter(|host| rules.runs_on(&host.node) && !host.node.is_unreachable())
}
