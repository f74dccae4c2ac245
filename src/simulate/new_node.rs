//! Nodes that do not exist yet.

use crate::cluster::api::{CsiNode, DaemonSet, Node, ResourceSlice};
use crate::cluster::{
    Cluster, HOSTNAME_LABEL, Heading, Host, Key, Kind, Labels, Object, Pod, Resources, Str, owner_of,
};

use crate::merge::quota;

const CONDITION_TAINTS: &str = "node.kubernetes.io/";

/// A pattern for healthy, open nodes.
#[derive(Clone, Debug)]
pub struct NewNode {
    node: Node,
    drivers: Option<CsiNode>,
    slices: Vec<ResourceSlice>,
    /// Static pods, and those of DaemonSets that are not seen. The twin makes the others.
    residents: Vec<Pod>,
}

impl NewNode {
    /// With the original's labels, lasting taints, volume limits and devices.
    pub fn like(cluster: &Cluster, host: &Host) -> Self {
        let mut node = Node::clone(&host.node);
        (node.spec.unschedulable, node.status.conditions, node.status.images) = Default::default();
        node.spec.taints.retain(|taint| !taint.key.starts_with(CONDITION_TAINTS));
        let slices = cluster.filed::<ResourceSlice>(&Heading::Serving(host.name().clone()));
        let is_resident = |pod: &Pod| {
            let is_made_anew = |(kind, key)| kind == Kind::DaemonSet && cluster.object(kind, &key).is_some();
            pod.is_tied_to_node() && !pod.is_terminating() && !is_made_anew(owner_of(cluster, pod))
        };
        Self {
            node,
            drivers: cluster
                .get::<CsiNode>(&Key::global(host.name().clone()))
                .map(|found| CsiNode::clone(found)),
            slices: slices.map(|slice| ResourceSlice::clone(slice)).collect(),
            residents: host.pods.iter().filter(|pod| is_resident(pod)).map(|pod| Pod::clone(pod)).collect(),
        }
    }

    /// One of which nothing is known but this.
    pub fn bare(node: Node) -> Self {
        Self { node, drivers: None, slices: Vec::new(), residents: Vec::new() }
    }

    pub fn edited(mut self, edit: impl FnOnce(&mut Node)) -> Self {
        edit(&mut self.node);
        self
    }

    /// With these labels, and just the room for the pod and for one of each DaemonSet.
    pub fn for_pod(cluster: &Cluster, pod: &Pod, labels: &Labels) -> Self {
        let mut node = Node::default();
        node.metadata.labels = labels.clone();
        node.metadata.labels.insert(HOSTNAME_LABEL, Str::default());
        let daemons: Vec<_> = cluster.all::<DaemonSet>().map(|set| &set.template().spec).collect();
        let room = |(name, amount): (&str, i64)| {
            let of_daemons = daemons
                .iter()
                .map(|spec| quota::usage(spec, name).max(quota::usage(spec, &format!("limits.{name}"))));
            (Str::from(name), Resources::quantity(name, amount) + of_daemons.sum())
        };
        node.status.allocatable = pod.demand().requests.iter().map(room).collect();
        Self::bare(node)
    }

    /// A node of this name, and what comes with it.
    pub fn named(&self, name: &Str) -> (Node, Vec<Object>) {
        let (mut node, pattern) = (self.node.clone(), &self.node.metadata);
        let is_its_name = |key: &Str, value: &Str| match value.is_empty() {
            true => key == HOSTNAME_LABEL,
            false => *value == pattern.name || Some(value) == pattern.labels.get(HOSTNAME_LABEL),
        };
        let labels = pattern
            .labels
            .iter()
            .map(|(key, value)| (key.clone(), if is_its_name(key, value) { name } else { value }.clone()));
        (node.metadata.labels, node.metadata.name) = (labels.collect(), name.clone());
        let drivers = self.drivers.iter().cloned().map(|mut drivers| {
            drivers.metadata.name = name.clone();
            Object::from(drivers)
        });
        let slices = self.slices.iter().cloned().map(|mut slice| {
            slice.metadata.name = format!("{}-{name}", slice.metadata.name).into();
            slice.spec.pool.name = format!("{}-{name}", slice.spec.pool.name).into();
            slice.spec.node_name = name.clone();
            Object::from(slice)
        });
        let residents = self.residents.iter().map(|pod| {
            let mut copy = pod.placed_on(name.clone());
            copy.name = format!("{}-{name}", pod.name).into();
            Object::from(copy)
        });
        (node, drivers.chain(slices).chain(residents).collect())
    }
}
