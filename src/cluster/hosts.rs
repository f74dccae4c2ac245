//! The hosts by number, in blocks, so that a copy of the cluster that changes one node copies little.
//! Each block holds how full its nodes are in one array for each common resource: checking a pod on
//! every node then reads memory in order.

use std::ops::Index;
use std::sync::Arc;

use super::{CPU, EPHEMERAL_STORAGE, Host, Level, MEMORY, NodeId, PODS};

const COMMON: [&str; 4] = [CPU, MEMORY, EPHEMERAL_STORAGE, PODS];
const BLOCK: usize = 64;

#[derive(Clone, Debug, Default)]
pub(super) struct Hosts {
    blocks: Vec<Arc<Block>>,
    len: usize,
}

#[derive(Clone, Debug)]
struct Block {
    hosts: [Arc<Host>; BLOCK],
    levels: [[Level; BLOCK]; COMMON.len()],
}

/// One resource on every node.
#[derive(Clone, Copy)]
pub struct Levels<'a> {
    hosts: &'a Hosts,
    resource: &'a str,
    column: Option<usize>,
}

impl Levels<'_> {
    #[inline]
    pub fn on(self, node: NodeId) -> Level {
        match self.column {
            Some(column) => self.hosts.blocks[node / BLOCK].levels[column][node % BLOCK],
            None => self.hosts[node].level(self.resource),
        }
    }
}

impl Index<NodeId> for Hosts {
    type Output = Host;

    #[inline]
    fn index(&self, id: NodeId) -> &Host {
        &self.blocks[id / BLOCK].hosts[id % BLOCK]
    }
}

impl Hosts {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the number of the new slot.
    pub fn grow(&mut self) -> NodeId {
        if self.len == self.blocks.len() * BLOCK {
            let empty = Arc::<Host>::default();
            self.blocks.push(Arc::new(Block {
                hosts: std::array::from_fn(|_| empty.clone()),
                levels: [[Level::default(); BLOCK]; COMMON.len()],
            }));
        }
        self.len += 1;
        self.len - 1
    }

    pub fn change(&mut self, id: NodeId, change: impl FnOnce(&mut Host)) {
        let block = Arc::make_mut(&mut self.blocks[id / BLOCK]);
        let host = Arc::make_mut(&mut block.hosts[id % BLOCK]);
        change(host);
        for (levels, resource) in block.levels.iter_mut().zip(COMMON) {
            levels[id % BLOCK] = host.level(resource);
        }
    }

    pub fn levels<'a>(&'a self, resource: &'a str) -> Levels<'a> {
        Levels { hosts: self, resource, column: COMMON.iter().position(|common| *common == resource) }
    }
}
