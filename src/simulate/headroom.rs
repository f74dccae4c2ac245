//! The room that is left on the nodes that take new pods.

use crate::cluster::{CPU, Cluster, Host, MEMORY, PODS};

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

/// The CPU and memory that are free on the node in service where the scarcer of the two is most plentiful.
pub fn largest_pod(hosts: &[&Host]) -> Option<[i64; 2]> {
    let open = hosts
        .iter()
        .filter(|host| !host.node.is_down() && !host.node.spec.unschedulable && host.free(PODS) > 0);
    let rooms: Vec<_> = open.map(|host| [CPU, MEMORY].map(|resource| host.free(resource).max(0))).collect();
    let most =
        [0, 1].map(|resource| rooms.iter().map(|room| room[resource]).max().unwrap_or(0).max(1) as f64);
    let share = |room: &[i64; 2]| (room[0] as f64 / most[0]).min(room[1] as f64 / most[1]);
    rooms.into_iter().max_by(|a, b| share(a).total_cmp(&share(b)).then(a.cmp(b)))
}
