//! Nodes that are down, and whether a whole zone is.

use itertools::chain;

use crate::cluster::{Cluster, Host, Str, ZONE_LABEL};
use crate::diagnose::conflict::Conflict;
use crate::diagnose::conflict_kind::ConflictKind;
use crate::fit::Fit;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeOutage {
    /// One of the nodes, with its kubelet's or the node controller's word on it.
    pub node: Str,
    pub why: Str,
    /// Its zone and the number of nodes there, if all of those are down and others are not.
    pub zone: Option<(Str, usize)>,
}

impl NodeOutage {
    pub fn around(cluster: &Cluster, host: &Host) -> Self {
        let nodes = cluster.nodes();
        let zone = host.labels().get(ZONE_LABEL).and_then(|zone| {
            let there = nodes.with_label(&ZONE_LABEL.into(), zone);
            let is_down = nodes.of(&there).all(|other| other.node.is_down())
                && nodes.iter().any(|other| !other.node.is_down());
            Some((zone.clone(), there.count_ones(..))).filter(|(_, size)| is_down && *size > 1)
        });
        Self {
            node: host.name().clone(),
            why: host.node.not_ready().map(|ready| ready.message.clone()).unwrap_or_default(),
            zone,
        }
    }

    /// The same for all the workloads that one incident has hit.
    pub fn place(&self) -> &Str {
        self.zone.as_ref().map_or(&self.node, |(zone, _)| zone)
    }
}

/// A node that the pod would have had, or that its workload has lost a pod on.
pub(super) fn behind(fit: &Fit, conflict: &Conflict) -> Option<NodeOutage> {
    let (cluster, nodes) = (fit.cluster(), fit.cluster().nodes());
    let down = || nodes.of(nodes.marked()).filter(|host| host.node.is_down());
    down().next()?;
    let shut_out = match &conflict.kind {
        ConflictKind::Skew { shut_out, .. } => shut_out.as_ref().map(|(node, _)| *node),
        _ => None,
    };
    let whole_pool =
        conflict.pool.minimum().filter(|_| nodes.of(&conflict.pool).all(|host| host.node.is_down()));
    let mut wanted =
        chain!(whole_pool, shut_out, conflict.out_of_service.iter().copied()).map(|node| &nodes[node]);
    let had_a_pod = || {
        let owner = fit.pod().controller()?;
        let siblings = cluster
            .unsettled_pods_in(fit.pod().namespace())
            .filter(|pod| pod.is_terminating() && pod.controller() == Some(owner));
        siblings
            .filter_map(|pod| nodes.find(pod.node.as_ref()?))
            .find(|host| host.node.is_down() && !fit.pod().is_tied_to_node())
    };
    Some(NodeOutage::around(cluster, wanted.find(|host| host.node.is_down()).or_else(had_a_pod)?))
}
