//! The nodes on which a DaemonSet's controller wants a pod.

use crate::cluster::api::{Node, PodSpec, Taint, TaintEffect, Toleration, TolerationOperator, Workload};
use crate::cluster::{Pod, Shared, Str};

/// The controller goes by its template alone, and knows nothing of what admission adds.
#[derive(Clone, Debug)]
pub struct DaemonRules(PodSpec);

impl DaemonRules {
    pub fn of(set: &Workload) -> Self {
        let mut spec = set.template().spec.to_value();
        tolerate_node_troubles(&mut spec);
        Self(spec)
    }

    pub fn selects(&self, node: &Node) -> bool {
        (self.0.node_name.is_empty() || self.0.node_name == node.metadata.name) && self.0.selects(node)
    }

    pub fn untolerated<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Taint> {
        self.0.untolerated(node)
    }

    /// Whether it makes a pod there.
    pub fn runs_on(&self, node: &Node) -> bool {
        self.selects(node) && self.untolerated(node).next().is_none()
    }

    /// Whether it leaves a pod that is there already.
    pub fn stays_on(&self, node: &Node) -> bool {
        self.selects(node) && self.untolerated(node).all(|taint| taint.effect != TaintEffect::NoExecute)
    }
}

/// The node that a DaemonSet's pod has, or was made for.
pub fn daemon_node(pod: &Pod) -> Option<Str> {
    let named = || pod.spec().affinity.node_affinity.required.as_ref()?.named_nodes()?.pop();
    pod.node.clone().or_else(named)
}

pub(super) fn tolerate_node_troubles(spec: &mut PodSpec) {
    let troubles = [
        ("not-ready", TaintEffect::NoExecute),
        ("unreachable", TaintEffect::NoExecute),
        ("disk-pressure", TaintEffect::NoSchedule),
        ("memory-pressure", TaintEffect::NoSchedule),
        ("pid-pressure", TaintEffect::NoSchedule),
        ("unschedulable", TaintEffect::NoSchedule),
    ];
    let network = spec.host_network.then_some(("network-unavailable", TaintEffect::NoSchedule));
    let mut tolerations = Vec::clone(&spec.tolerations);
    for (trouble, effect) in troubles.into_iter().chain(network) {
        let key = format!("node.kubernetes.io/{trouble}").into();
        let added = Toleration { key, operator: TolerationOperator::Exists, effect, ..Toleration::default() };
        tolerations.retain(|written| Toleration { toleration_seconds: None, ..written.clone() } != added);
        tolerations.push(added);
    }
    spec.tolerations = Shared::new(tolerations);
}
