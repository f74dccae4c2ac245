//! One label key across all nodes.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::{NodeId, NodeSet, Str};

/// Stands for one value of a label key.
pub type DomainId = usize;

const UNLABELLED: u32 = u32::MAX;
/// Up to this many domains, joining their sets is quicker than a look at each node.
const FEW_DOMAINS: usize = 64;

/// Which domain each node is in, as an array, so that a check costs no label look-up.
#[derive(Clone, Debug, Default)]
pub struct Topology {
    domain_of: Vec<u32>,
    /// Each domain's value and number of nodes. One without nodes is listed in `vacant`.
    domains: Vec<(Str, usize)>,
    /// The exclusive or of each domain's nodes, which for a domain of one is that node.
    folded: Vec<NodeId>,
    labelled: NodeSet,
    ids: HashMap<Str, DomainId>,
    vacant: Vec<DomainId>,
    /// The nodes of each domain, worked out on request where domains are few.
    members: OnceLock<Vec<NodeSet>>,
}

impl Topology {
    #[inline]
    pub fn domain_of(&self, node: NodeId) -> Option<DomainId> {
        self.domain_of.get(node).filter(|id| **id != UNLABELLED).map(|id| *id as DomainId)
    }

    pub fn value(&self, domain: DomainId) -> &Str {
        &self.domains[domain].0
    }

    pub fn find(&self, value: &str) -> Option<DomainId> {
        self.ids.get(value).copied()
    }

    pub(super) fn only_node(&self, value: &str) -> Option<NodeId> {
        self.find(value).filter(|domain| self.domains[*domain].1 == 1).map(|domain| self.folded[domain])
    }

    /// Those that have the key.
    pub(super) fn nodes(&self) -> &NodeSet {
        &self.labelled
    }

    pub fn has_few_domains(&self) -> bool {
        self.domains.len() <= FEW_DOMAINS
    }

    /// Adds to `set` the nodes of the domains that pass.
    pub fn add_nodes_where(&self, set: &mut NodeSet, passes: &dyn Fn(DomainId) -> bool) {
        if self.has_few_domains() {
            let members = self.members().iter().enumerate();
            members.filter(|(domain, _)| passes(*domain)).for_each(|(_, nodes)| set.union_with(nodes));
        } else {
            set.extend(self.labelled.ones().filter(|node| self.domain_of(*node).is_some_and(passes)));
        }
    }

    /// Whether each domain has one of these nodes.
    pub fn domains_among(&self, nodes: &NodeSet) -> Vec<bool> {
        if self.has_few_domains() {
            return self.members().iter().map(|members| !members.is_disjoint(nodes)).collect();
        }
        let mut found = vec![false; self.domains.len()];
        nodes.ones().filter_map(|node| self.domain_of(node)).for_each(|domain| found[domain] = true);
        found
    }

    fn members(&self) -> &[NodeSet] {
        self.members.get_or_init(|| {
            let mut members = vec![NodeSet::with_capacity(self.labelled.len()); self.domains.len()];
            self.labelled.ones().for_each(|node| members[self.domain_of[node] as DomainId].insert(node));
            members
        })
    }

    /// Every domain id is below this.
    pub fn id_limit(&self) -> usize {
        self.domains.len()
    }

    /// The values in use, each with its number of nodes.
    pub fn values(&self) -> impl Iterator<Item = (&Str, usize)> {
        self.domains.iter().filter(|(_, nodes)| *nodes > 0).map(|(value, nodes)| (value, *nodes))
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub(super) fn insert(&mut self, node: NodeId, value: &Str) {
        let id = *self.ids.entry(value.clone()).or_insert_with(|| {
            let id = self.vacant.pop().unwrap_or_else(|| {
                self.domains.push(Default::default());
                self.folded.push(0);
                self.domains.len() - 1
            });
            self.domains[id].0 = value.clone();
            id
        });
        self.members.take();
        self.domains[id].1 += 1;
        self.folded[id] ^= node;
        self.labelled.grow_and_insert(node);
        if self.domain_of.len() <= node {
            self.domain_of.resize(node + 1, UNLABELLED);
        }
        self.domain_of[node] = id as u32;
    }

    pub(super) fn remove(&mut self, node: NodeId) {
        let Some(id) = self.domain_of(node) else { return };
        self.members.take();
        self.domain_of[node] = UNLABELLED;
        self.domains[id].1 -= 1;
        self.folded[id] ^= node;
        self.labelled.remove(node);
        if self.domains[id].1 == 0 {
            self.ids.remove(&self.domains[id].0);
            self.vacant.push(id);
        }
    }
}
