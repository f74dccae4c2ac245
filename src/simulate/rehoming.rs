//! Where a node's pods would go, as an autoscaler asks before it removes the node: all at once,
//! whoever owns them, and without preemption.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use crate::cluster::{CPU, Cluster, Host, Key, Kind, Pod, Str};
use crate::fit::{Fit, Settings};
use crate::merge::{Question, lift};

pub struct Rehoming {
    pub moved: Vec<(Arc<Pod>, Str)>,
    /// They fit no other node. Each is without its node.
    pub stranded: Vec<Arc<Pod>>,
    /// A check has no answer for them.
    pub unknown: Vec<Arc<Pod>>,
    /// Without the node, and with the pods that have moved.
    pub cluster: Cluster,
}

impl Rehoming {
    /// The largest pod goes first, and to the fullest node that `may_use` allows.
    pub fn of(
        cluster: &Cluster,
        settings: &Settings,
        host: &Host,
        pods: &[Arc<Pod>],
        may_use: impl Fn(&Host) -> bool,
    ) -> Self {
        let mut cluster = cluster.clone();
        let lifted = pods.iter().map(|pod| lift(&mut cluster, pod)).collect_vec();
        host.pods.iter().for_each(|pod| cluster.remove(Kind::Pod, &pod.key()));
        cluster.remove(Kind::Node, &Key::global(host.name().clone()));
        let usable = cluster.nodes().filter(may_use);
        let (mut moved, mut stranded, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
        let size =
            |pod: &Arc<Pod>| (Reverse((pod.demand().requests.cpu, pod.demand().requests.memory)), pod.key());
        for pod in lifted.into_iter().sorted_by_cached_key(size) {
            let fit = Fit::new(&cluster, settings, &Question::new(pod.clone()));
            let open = fit.fitting() & &usable;
            let fullest = cluster.nodes().of(&open).min_by_key(|host| (host.free(CPU), host.name()));
            let (node, is_sure) =
                (fullest.map(|host| host.name().clone()), fit.overall().unknown.is_disjoint(&usable));
            drop(fit);
            match node {
                Some(node) => {
                    cluster.put(pod.placed_on(node.clone()));
                    moved.push((pod, node));
                }
                None if is_sure => stranded.push(pod),
                None => unknown.push(pod),
            }
        }
        Self { moved, stranded, unknown, cluster }
    }
}
