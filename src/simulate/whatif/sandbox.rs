//! Makes changes in a copy of the cluster, and collects the pods that they leave without a node.

use std::sync::Arc;

use itertools::Itertools;

use super::{Change, Departure, Mistake, Pick};
use crate::cluster::api::{CsiNode, Node, ResourceSlice, Taint, TaintEffect, VolumeAttachment};
use crate::cluster::near_miss::{likely_requirement, misspelt};
use crate::cluster::{Cluster, HOSTNAME_LABEL, Key, Kind, Object, Pod, Requirement, Str, pods_of};
use crate::merge;
use crate::simulate::capacity::sort_for_removal;

const CONDITION_TAINTS: &str = "node.kubernetes.io/";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

#[derive(Default)]
pub(super) struct Sandbox {
    pub cluster: Cluster,
    /// With the node that each was on.
    pub displaced: Vec<Arc<Pod>>,
    /// Those of `displaced` that a drain must evict.
    pub evicted: Vec<Arc<Pod>>,
    /// DaemonSet and static pods on nodes that have departed.
    pub staying: usize,
    /// StatefulSet pods on unreachable nodes.
    pub held: usize,
    /// Each workload once, with its last size.
    pub scaled: Vec<(Object, usize)>,
    pub removed: Vec<Arc<Pod>>,
    /// Relabelled nodes and changed classes, whose pods may now be out of place.
    pub relabelled: Vec<Str>,
    pub classes: Vec<Str>,
    departed: foldhash::HashSet<Str>,
}

impl Sandbox {
    pub fn new(cluster: &Cluster) -> Self {
        Self { cluster: cluster.clone(), ..Self::default() }
    }

    /// `original` still has the nodes that earlier changes removed.
    pub fn apply(&mut self, change: &Change, original: &Cluster) -> Result<(), Mistake> {
        match change {
            Change::Depart(how, nodes) => {
                let nodes = self.pick(nodes)?;
                self.depart(*how, &nodes);
            }
            Change::AddNodes { like, count } => {
                let source = if original.nodes().find(like).is_some() { original } else { &self.cluster };
                self.add_nodes(&source.clone(), like, *count)
                    .ok_or_else(|| self.no_such(&Pick::Node(like.clone())))?;
            }
            Change::Label { nodes, key, value } => {
                for mut node in self.pick(nodes)? {
                    match value {
                        Some(value) => node.metadata.labels.insert(key.clone(), value.clone()),
                        None => drop(node.metadata.labels.remove(key)),
                    }
                    self.relabelled.push(node.metadata.name.clone());
                    self.cluster.put(node);
                }
            }
            Change::Taint { nodes, taint } => {
                self.pick(nodes)?.into_iter().for_each(|node| self.taint(node, taint))
            }
            Change::Untaint { nodes, key, effect } => {
                let goes =
                    |own: &Taint| own.key == *key && (*effect == TaintEffect::Unset || own.effect == *effect);
                let tainted = self.pick(nodes)?.into_iter().filter(|node| node.spec.taints.iter().any(goes));
                let tainted = Some(tainted.collect_vec()).filter(|all| !all.is_empty());
                for mut node in tainted.ok_or_else(|| Mistake::Taint(nodes.clone(), key.clone()))? {
                    node.spec.taints.retain(|own| !goes(own));
                    self.cluster.put(node);
                }
            }
            Change::Scale { kind, workload, replicas } => self.scale(*kind, workload, *replicas)?,
            Change::Apply { objects, .. } => {
                let classes = objects.iter().filter(|object| object.kind() == Kind::SchedulingClass);
                self.classes.extend(classes.map(|class| class.key().name));
                merge::join(&mut self.cluster, objects);
            }
        }
        Ok(())
    }

    fn pick(&self, pick: &Pick) -> Result<Vec<Node>, Mistake> {
        let nodes = pick.hosts(&self.cluster).into_iter().map(|host| Node::clone(&host.node)).collect_vec();
        if nodes.is_empty() { Err(self.no_such(pick)) } else { Ok(nodes) }
    }

    fn no_such(&self, pick: &Pick) -> Mistake {
        let nodes = self.cluster.nodes();
        let likely = match pick {
            Pick::Node(name) => misspelt(name, nodes.iter().map(|host| host.name())).map(Str::to_string),
            Pick::Labelled(labels) => labels.iter().find_map(|(key, value)| {
                let written = Requirement::equals(key, value);
                likely_requirement(nodes, &written).map(|likely| likely.to_string())
            }),
        };
        Mistake::Nodes(pick.clone(), likely)
    }

    fn pods_on(&self, node: &Node) -> Vec<Arc<Pod>> {
        self.cluster.nodes().find(&node.metadata.name).map(|host| host.pods.clone()).unwrap_or_default()
    }

    /// A pod that is already ending needs no replacement.
    fn displace(&mut self, pod: &Arc<Pod>) {
        self.cluster.remove(Kind::Pod, &pod.key());
        self.displaced.extend(Some(pod.clone()).filter(|pod| !pod.is_terminating()));
    }

    fn depart(&mut self, how: Departure, nodes: &[Node]) {
        for node in nodes {
            let is_first = self.departed.insert(node.metadata.name.clone());
            for pod in self.pods_on(node) {
                if pod.is_tied_to_node() {
                    self.staying += usize::from(is_first);
                    if how == Departure::Removal {
                        self.cluster.remove(Kind::Pod, &pod.key());
                    }
                    continue;
                }
                let is_of_set = pod.controller().is_some_and(|owner| owner.kind == "StatefulSet");
                self.held += usize::from(how == Departure::Outage && is_of_set);
                self.evicted
                    .extend(Some(pod.clone()).filter(|pod| how == Departure::Drain && !pod.is_terminating()));
                self.displace(&pod);
            }
            let mut node = node.clone();
            node.spec.unschedulable |= how == Departure::Drain;
            let unreachable = |effect| Taint { key: UNREACHABLE.into(), effect, ..Taint::default() };
            match how {
                Departure::Drain => node.spec.taints.push(Taint::cordon()),
                Departure::Outage => node
                    .spec
                    .taints
                    .extend([TaintEffect::NoSchedule, TaintEffect::NoExecute].map(unreachable)),
                Departure::Removal => {
                    self.cluster.remove(Kind::Node, &node.key());
                    continue;
                }
            }
            node.spec.taints =
                node.spec.taints.into_iter().unique_by(|own| (own.key.clone(), own.effect.clone())).collect();
            self.cluster.put(node);
        }
        let attached =
            self.cluster.all::<VolumeAttachment>().filter(|own| self.departed.contains(&own.spec.node_name));
        for key in attached.map(|own| own.key()).collect_vec() {
            self.cluster.remove(Kind::VolumeAttachment, &key);
        }
    }

    /// NoExecute evicts the pods that do not tolerate it for good.
    fn taint(&mut self, mut node: Node, taint: &Taint) {
        let stays = |pod: &Pod| {
            pod.spec().tolerations.iter().any(|own| own.covers(taint) && own.toleration_seconds.is_none())
        };
        for pod in
            self.pods_on(&node).iter().filter(|pod| taint.effect == TaintEffect::NoExecute && !stays(pod))
        {
            if !pod.is_tied_to_node() {
                self.displace(pod);
            } else if pod.controller().is_some_and(|owner| owner.kind == "DaemonSet") {
                self.cluster.remove(Kind::Pod, &pod.key());
                self.removed.push(pod.clone());
            }
        }
        node.spec.taints.retain(|own| (&own.key, &own.effect) != (&taint.key, &taint.effect));
        node.spec.taints.push(taint.clone());
        self.cluster.put(node);
    }

    /// Healthy and open copies, with the original's DaemonSet pods, volume limits and devices.
    fn add_nodes(&mut self, source: &Cluster, like: &Str, count: usize) -> Option<()> {
        let host = source.nodes().find(like)?;
        let slices =
            source.all::<ResourceSlice>().filter(|slice| slice.spec.node_name == *like).collect_vec();
        let names = (1..).map(|number| Str::from(format!("{like}-new-{number}")));
        for name in names.filter(|name| self.cluster.nodes().find(name).is_none()).take(count).collect_vec() {
            let mut node = Node::clone(&host.node);
            let is_own = |value: &Str| value == like || Some(value) == host.labels().get(HOSTNAME_LABEL);
            let renamed =
                |(key, value): (&Str, &Str)| (key.clone(), if is_own(value) { &name } else { value }.clone());
            node.metadata.labels = host.labels().iter().map(renamed).collect();
            (node.metadata.name, node.spec.unschedulable) = (name.clone(), false);
            (node.status.conditions, node.status.images) = Default::default();
            node.spec.taints.retain(|taint| !taint.key.starts_with(CONDITION_TAINTS));
            self.cluster.put(node);
            if let Some(drivers) = source.get::<CsiNode>(&Key::global(like.clone())) {
                let mut drivers = CsiNode::clone(drivers);
                drivers.metadata.name = name.clone();
                self.cluster.put(drivers);
            }
            for slice in &slices {
                let mut slice = ResourceSlice::clone(slice);
                slice.metadata.name = format!("{}-{name}", slice.metadata.name).into();
                slice.spec.pool.name = format!("{}-{name}", slice.spec.pool.name).into();
                slice.spec.node_name = name.clone();
                self.cluster.put(slice);
            }
            for daemon in host.pods.iter().filter(|pod| pod.is_tied_to_node() && !pod.is_terminating()) {
                let mut daemon = daemon.placed_on(name.clone());
                daemon.name = format!("{}-{name}", daemon.name).into();
                self.cluster.put(daemon);
            }
        }
        Some(())
    }

    fn scale(&mut self, kind: Kind, key: &Key, replicas: usize) -> Result<(), Mistake> {
        let namesakes =
            self.cluster.objects(kind).filter(|object| object.key().name == key.name).collect_vec();
        let meant =
            namesakes.iter().filter(|own| key.namespace.is_empty() || own.key() == *key).exactly_one();
        let workload = Object::clone(meant.map_err(|_| {
            Mistake::Workload(kind, key.clone(), namesakes.iter().map(|own| own.key().namespace).collect())
        })?);
        self.scaled.retain(|(other, _)| (other.kind(), other.key()) != (kind, workload.key()));
        self.scaled.push((workload, replicas));
        Ok(())
    }

    /// Takes away the pods beyond each scaled workload's size, and returns how many each lacks.
    pub fn shrink(&mut self, original: &Cluster) -> Vec<(Object, usize)> {
        let mut lacking = Vec::new();
        for (workload, replicas) in std::mem::take(&mut self.scaled) {
            let mut pods = pods_of(original, workload.kind(), &workload.key());
            sort_for_removal(&mut pods, workload.kind());
            lacking.push((workload, replicas.saturating_sub(pods.len())));
            pods.truncate(pods.len().saturating_sub(replicas));
            let going: foldhash::HashSet<_> = pods.iter().map(|pod| pod.key()).collect();
            going.iter().for_each(|key| self.cluster.remove(Kind::Pod, key));
            self.displaced.retain(|pod| !going.contains(&pod.key()));
            self.evicted.retain(|pod| !going.contains(&pod.key()));
            self.removed.extend(pods);
        }
        lacking
    }
}
