//! A node pool's upgrade: each node in turn is drained, deleted and replaced by one like it.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Twin;
use crate::cluster::Str;
use crate::simulate::new_node::NewNode;

#[derive(Clone, Default)]
pub(super) struct Upgrade {
    /// The first is being drained, if `is_draining`.
    old: VecDeque<Str>,
    is_draining: bool,
    /// Those that are still to be made, each with the name of the node that it replaces.
    new: VecDeque<(Str, Arc<NewNode>)>,
}

impl Twin<'_> {
    /// `surge` replacements are there before their nodes are drained.
    pub fn roll(&mut self, names: &[Str], surge: usize) {
        for host in names.iter().filter_map(|name| self.cluster.nodes().find(name)) {
            self.upgrade.old.push_back(host.name().clone());
            self.upgrade.new.push_back((host.name().clone(), Arc::new(NewNode::like(&self.cluster, host))));
        }
        (0..surge.min(names.len())).for_each(|_| self.add_replacement());
    }

    /// Once it has settled: the node on which an upgrade hangs, and those that come after it.
    pub fn not_replaced(&self) -> impl ExactSizeIterator<Item = &Str> {
        self.upgrade.old.iter()
    }

    /// Takes the next step, when all else has come to rest: a machine takes longer to start than a pod.
    pub(super) fn roll_on(&mut self) -> bool {
        let Some(name) = self.upgrade.old.front().cloned() else { return false };
        match (self.upgrade.is_draining, self.is_drained(&name)) {
            (false, _) => self.drain(&[name]),
            (true, false) => return false,
            (true, true) => {
                self.upgrade.old.pop_front();
                self.remove_nodes(&[name]);
                self.add_replacement();
            }
        }
        self.upgrade.is_draining ^= true;
        true
    }

    fn add_replacement(&mut self) {
        if let Some((name, pattern)) = self.upgrade.new.pop_front() {
            self.add_nodes(&pattern, &name, 1);
        }
    }
}
