//! The room that is left on the nodes that take new pods.

use crate::cluster::{CPU, Cluster, Host, MEMORY};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Headroom {
    pub resource: &'static str,
    pub free: i64,
    pub allocatable: i64,
    /// The most that is free on one node.
    pub largest: i64,
}

impl Headroom {
    /// Of CPU and of memory, on the nodes that are neither down nor cordoned.
    pub fn of(cluster: &Cluster) -> [Self; 2] {
        Self::among(&cluster.nodes().iter().collect::<Vec<_>>())
    }

    pub fn among(hosts: &[&Host]) -> [Self; 2] {
        [CPU, MEMORY].map(|resource| {
            let open = hosts.iter().filter(|host| !host.node.is_down() && !host.node.spec.unschedulable);
            open.fold(Self { resource, free: 0, allocatable: 0, largest: 0 }, |sum, host| {
                let free = host.free(resource).max(0);
                Self {
                    resource,
                    free: sum.free.saturating_add(free),
                    allocatable: sum.allocatable.saturating_add(host.allocatable.get(resource)),
                    largest: sum.largest.max(free),
                }
            })
        })
    }
}
