//! How full each node is, in one array for each common resource. Checking a pod on every node
//! then reads memory in order, which keeps its cost linear once the nodes outgrow the cache.

use std::sync::Arc;

use super::{CPU, EPHEMERAL_STORAGE, Host, Level, MEMORY, NodeId, PODS};

const COMMON: [&str; 4] = [CPU, MEMORY, EPHEMERAL_STORAGE, PODS];

/// One resource on every node.
#[derive(Clone, Copy)]
pub enum Levels<'a> {
    Common(&'a [Level]),
    Other(&'a [Arc<Host>], &'a str),
}

impl Levels<'_> {
    #[inline]
    pub fn on(self, node: NodeId) -> Level {
        match self {
            Self::Common(levels) => levels[node],
            Self::Other(hosts, resource) => hosts[node].level(resource),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Ledger([Vec<Level>; COMMON.len()]);

impl Ledger {
    pub fn note(&mut self, host: &Host) {
        for (levels, resource) in self.0.iter_mut().zip(COMMON) {
            if levels.len() <= host.id {
                levels.resize(host.id + 1, Level::default());
            }
            levels[host.id] = host.level(resource);
        }
    }

    pub fn levels<'a>(&'a self, hosts: &'a [Arc<Host>], resource: &'a str) -> Levels<'a> {
        match COMMON.iter().position(|common| *common == resource) {
            Some(column) => Levels::Common(&self.0[column]),
            None => Levels::Other(hosts, resource),
        }
    }
}
