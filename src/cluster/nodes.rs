//! The nodes in numbered slots, with indexes over their labels and images.

use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::api::{Meta, Node};
use super::hosts::Hosts;
use super::{
    FastMap, Host, LabelSelector, Levels, NodeId, NodeSelector, NodeSet, NodeTerm, Operator, Pod,
    Requirement, Str, Topology,
};

/// A pod may name a node that does not exist. Its slot is kept, but is not among [`Nodes::all`].
#[derive(Clone, Debug, Default)]
pub struct Nodes {
    hosts: Hosts,
    present: NodeSet,
    /// Those that are cordoned or have a taint.
    marked: NodeSet,
    /// This and `images` are read far more often than they change, so a change copies them whole.
    slots: Arc<HashMap<Str, NodeId>>,
    vacant: Vec<NodeId>,
    topologies: FastMap<Str, Arc<Topology>>,
    images: Arc<HashMap<Str, Holders>>,
}

type Holders = Arc<Vec<(NodeId, i64)>>;

impl Index<NodeId> for Nodes {
    type Output = Host;

    #[inline]
    fn index(&self, id: NodeId) -> &Host {
        &self.hosts[id]
    }
}

impl Nodes {
    pub fn all(&self) -> &NodeSet {
        &self.present
    }

    /// An empty set with room for every node.
    pub fn none(&self) -> NodeSet {
        NodeSet::with_capacity(self.hosts.len())
    }

    /// The nodes that are cordoned or have a taint.
    pub fn marked(&self) -> &NodeSet {
        &self.marked
    }

    /// Every node id is below this.
    pub fn id_limit(&self) -> usize {
        self.hosts.len()
    }

    pub fn len(&self) -> usize {
        self.present.count_ones(..)
    }

    pub fn is_empty(&self) -> bool {
        self.present.is_clear()
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &Host> {
        self.of(&self.present)
    }

    pub fn of<'a>(&'a self, set: &'a NodeSet) -> impl Iterator<Item = &'a Host> {
        set.ones().map(|id| &self[id])
    }

    pub fn sorted(&self, set: &NodeSet) -> Vec<&Host> {
        set.ones().map(|id| &self[id]).sorted_unstable_by_key(|host| host.name()).collect()
    }

    pub fn find(&self, name: &str) -> Option<&Host> {
        self.slots.get(name).filter(|id| self.present.contains(**id)).map(|id| &self[*id])
    }

    /// By its name, or by whole words at the end of the part before the domain, if only one node has those.
    pub fn find_as_typed(&self, text: &str) -> Option<&Host> {
        let is_meant = |host: &&Host| {
            let ends = host.name().match_indices('.').map(|(at, _)| at).chain([host.name().len()]);
            ends.filter_map(|end| host.name()[..end].strip_suffix(text))
                .any(|before| before.is_empty() || before.ends_with('-'))
        };
        // A bare number is too easily the end of another name.
        self.find(text).or_else(|| {
            self.iter().filter(|_| text.parse::<u64>().is_err()).filter(is_meant).exactly_one().ok()
        })
    }

    /// Also of a node that does not exist.
    pub(super) fn slot_of(&self, name: &str) -> Option<&Host> {
        self.slots.get(name).map(|id| &self[*id])
    }

    pub fn filter(&self, mut keep: impl FnMut(&Host) -> bool) -> NodeSet {
        self.set_of(self.present.ones().filter(|id| keep(&self[*id])))
    }

    pub fn set_of(&self, ids: impl IntoIterator<Item = NodeId>) -> NodeSet {
        let mut set = self.none();
        set.extend(ids);
        set
    }

    pub fn levels<'a>(&'a self, resource: &'a str) -> Levels<'a> {
        self.hosts.levels(resource)
    }

    /// Empty for a key that no node has.
    pub fn topology(&self, key: &str) -> Arc<Topology> {
        self.topologies.get(key).cloned().unwrap_or_default()
    }

    pub fn label_keys(&self) -> impl Iterator<Item = &Str> {
        self.topologies.keys()
    }

    /// The nodes that list an image by this exact name, each with the size that it reports.
    pub fn with_image(&self, name: &str) -> &[(NodeId, i64)] {
        self.images.get(name).map_or(&[], |holders| holders)
    }

    pub fn meeting(&self, rule: &Requirement) -> NodeSet {
        if let Some(node) = self.only_one_meeting(rule) {
            return self.set_of([node]);
        }
        let topology = self.topology(&rule.key);
        let mut set = self.none();
        if rule.admits(None) {
            set.extend(self.present.difference(topology.nodes()));
        }
        match rule.operator {
            Operator::Exists => set.union_with(topology.nodes()),
            Operator::In => {
                let mut named = vec![false; topology.id_limit()];
                rule.values
                    .iter()
                    .filter_map(|value| topology.find(value))
                    .for_each(|domain| named[domain] = true);
                topology.add_nodes_where(&mut set, &|domain| named[domain]);
            }
            _ => topology.add_nodes_where(&mut set, &|domain| rule.admits(Some(topology.value(domain)))),
        }
        set
    }

    /// The one node that meets it, where a single value names a single node. That takes no search.
    pub fn only_one_meeting(&self, rule: &Requirement) -> Option<NodeId> {
        let (Operator::In, [value]) = (&rule.operator, &rule.values[..]) else { return None };
        self.topologies.get(&rule.key)?.only_node(value)
    }

    pub fn with_label(&self, key: &Str, value: &Str) -> NodeSet {
        self.meeting(&Requirement::equals(key, value))
    }

    pub fn meeting_all(&self, rules: impl IntoIterator<Item = Requirement>) -> NodeSet {
        rules.into_iter().fold(self.present.clone(), |set, rule| &set & &self.meeting(&rule))
    }

    pub fn matching_labels(&self, selector: &LabelSelector) -> NodeSet {
        self.meeting_all(selector.requirements())
    }

    pub fn matching_term(&self, term: &NodeTerm) -> NodeSet {
        if term.is_empty() || !term.is_valid() {
            return self.none();
        }
        if let Some(names) = term.named_nodes() {
            let named = names.iter().filter_map(|name| self.find(name));
            return self.set_of(named.filter(|host| term.matches(&host.node)).map(|host| host.id));
        }
        let mut set = self.meeting_all(term.match_expressions.iter().cloned());
        for rule in &term.match_fields {
            set &= self.filter(|host| rule.admits_node_name(host.name()));
        }
        set
    }

    pub fn matching(&self, selector: &NodeSelector) -> NodeSet {
        selector.terms.iter().fold(self.none(), |set, term| &set | &self.matching_term(term))
    }

    pub(super) fn put(&mut self, node: Arc<Node>) {
        let id = self.slot(&node.metadata.name);
        self.present.insert(id);
        self.set_node(id, node);
    }

    pub(super) fn remove(&mut self, name: &Str) {
        let Some(&id) = self.slots.get(name) else { return };
        self.present.remove(id);
        self.set_node(id, placeholder(name));
        self.release(id);
    }

    pub(super) fn add_pod(&mut self, node: &Str, pod: &Arc<Pod>) -> NodeId {
        let id = self.slot(node);
        self.hosts.change(id, |host| host.add(pod));
        id
    }

    pub(super) fn remove_pod(&mut self, node: &Str, pod: &Arc<Pod>) {
        let Some(&id) = self.slots.get(node) else { return };
        self.hosts.change(id, |host| host.remove(pod));
        self.release(id);
    }

    /// For what belongs to a node beside its pods, which may be known before the node is.
    pub(super) fn annotate(&mut self, node: &Str, change: impl FnOnce(&mut Host)) {
        let id = self.slot(node);
        self.hosts.change(id, change);
        self.release(id);
    }

    fn slot(&mut self, name: &Str) -> NodeId {
        if let Some(&id) = self.slots.get(name) {
            return id;
        }
        let id = self.vacant.pop().unwrap_or_else(|| {
            let id = self.hosts.grow();
            self.present.grow(self.hosts.len());
            self.marked.grow(self.hosts.len());
            id
        });
        self.hosts.change(id, |host| *host = Host { id, node: placeholder(name), ..Host::default() });
        Arc::make_mut(&mut self.slots).insert(name.clone(), id);
        id
    }

    fn release(&mut self, id: NodeId) {
        if !self.present.contains(id) && self.hosts[id].is_bare() {
            Arc::make_mut(&mut self.slots).remove(self.hosts[id].name());
            self.vacant.push(id);
        }
    }

    fn set_node(&mut self, id: NodeId, new: Arc<Node>) {
        let old = self.hosts[id].node.clone();
        self.hosts.change(id, |host| (host.allocatable, host.node) = (new.allocatable().into(), new.clone()));
        self.marked.set(id, new.spec.unschedulable || !new.spec.taints.is_empty());
        self.index_labels(id, &old, &new);
        if old.status.images != new.status.images {
            self.index_images(id, &old, &new);
        }
    }

    fn index_labels(&mut self, id: NodeId, old: &Node, new: &Node) {
        let (old, new) = (&old.metadata.labels, &new.metadata.labels);
        for (key, _) in old.iter().filter(|(key, value)| !new.has(key, value)) {
            let Some(topology) = self.topologies.get_mut(key) else { continue };
            Arc::make_mut(topology).remove(id);
            if topology.is_empty() {
                self.topologies.remove(key);
            }
        }
        for (key, value) in new.iter().filter(|(key, value)| !old.has(key, value)) {
            Arc::make_mut(self.topologies.entry(key.clone()).or_default()).insert(id, value);
        }
    }

    fn index_images(&mut self, id: NodeId, old: &Node, new: &Node) {
        let images = Arc::make_mut(&mut self.images);
        for name in old.status.images.iter().flat_map(|image| &image.names) {
            let Some(holders) = images.get_mut(name) else { continue };
            Arc::make_mut(holders).retain(|(holder, _)| *holder != id);
            if holders.is_empty() {
                images.remove(name);
            }
        }
        for image in &new.status.images {
            for name in &image.names {
                let Some(holders) = images.get_mut(name).map(Arc::make_mut) else {
                    images.insert(name.clone(), Arc::new(vec![(id, image.size_bytes)]));
                    continue;
                };
                if holders.last().is_none_or(|(holder, _)| *holder != id) {
                    holders.push((id, image.size_bytes));
                }
            }
        }
    }
}

fn placeholder(name: &Str) -> Arc<Node> {
    Arc::new(Node { metadata: Meta { name: name.clone(), ..Meta::default() }, ..Node::default() })
}
