//! How many more replicas fit, and whether a workload can be scaled up and rolled.

mod placer;
mod replicas;
mod rollout;
mod supply;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use placer::{Miss, Placer};
pub use replicas::{Replicas, sort_for_removal};
pub use rollout::{Outlook, Rollout};
pub use supply::Spent;

use crate::cluster::{Cluster, Key, Kind, Object, Pod, Str, pods_of};
use crate::diagnose::{Explanation, Standing};
use crate::fit::{Fit, Settings};
use crate::merge::{self, AdmissionError};

/// Counting stops here: Kubernetes is built for no more pods in a cluster.
pub const MOST_REPLICAS: usize = 150_000;
/// And here for replicas that each have claims of their own.
const MOST_SLOW_REPLICAS: usize = 2_000;

/// Why no further replica was placed.
#[derive(Clone)]
pub enum Stop {
    /// As many fit as were asked for, or as podfit counts.
    Counted,
    /// The next one, which is not known to fit.
    Next(Box<Explanation>),
    Spent(Spent),
    /// A DaemonSet has one pod on a node.
    OnePerNode,
}

#[derive(Clone)]
pub struct Capacity {
    pub kind: Kind,
    pub key: Key,
    pub nodes: BTreeMap<Str, usize>,
    pub stop: Stop,
    /// A quota that admits fewer pods than fit, and how many it admits.
    pub quota: Option<(Str, usize)>,
    /// Whether the API server would refuse such a pod, for another reason than a full quota.
    pub is_refused: bool,
}

impl Stop {
    fn of(miss: Miss, cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>) -> Self {
        match miss {
            Miss::Spent(spent) => Self::Spent(spent),
            Miss::NoRoom | Miss::Unknown => {
                Self::Next(Box::new(Explanation::of_pod(cluster, settings, pod, &[])))
            }
        }
    }

    /// Whether it is certain that no more fit.
    pub fn is_final(&self) -> bool {
        match self {
            Self::Next(next) => next.fit().fits_somewhere() == Some(false),
            Self::OnePerNode => true,
            Self::Counted | Self::Spent(_) => false,
        }
    }
}

impl Capacity {
    /// Up to `most` replicas beside those that have a node. `None` for a kind that makes no pods.
    pub fn of(cluster: &Cluster, settings: &Settings, source: &Object, most: usize) -> Option<Self> {
        let mut replicas = Replicas::of(cluster, source)?;
        let mut placer = Placer::new(cluster.clone(), settings);
        let (mut nodes, mut first) = (BTreeMap::new(), None);
        let mut placed = 0;
        let stop = loop {
            if placed >= most.min(if replicas.is_slow() { MOST_SLOW_REPLICAS } else { MOST_REPLICAS }) {
                break Stop::Counted;
            }
            let pod = replicas.make(&mut placer);
            first.get_or_insert_with(|| pod.clone());
            if source.kind() == Kind::DaemonSet {
                let fit = Fit::new(placer.cluster(), settings, &merge::Question::new(pod));
                nodes = daemon_nodes(cluster, &fit, source);
                break if fit.overall().unknown.is_clear() { Stop::OnePerNode } else { Stop::Counted };
            }
            match placer.place(&pod) {
                Ok(node) => *nodes.entry(placer.cluster().nodes()[node].name().clone()).or_default() += 1,
                Err(miss) => break Stop::of(miss, placer.cluster(), settings, &pod),
            }
            placed += 1;
        };
        let quota = first.and_then(|pod| merge::quota_room(cluster, &pod)).filter(|(_, room)| *room < placed);
        let is_refused =
            replicas.refusals.iter().any(|own| !matches!(own, AdmissionError::QuotaExceeded { .. }));
        Some(Self { kind: source.kind(), key: source.key(), nodes, stop, quota, is_refused })
    }

    pub fn standing(&self) -> Standing {
        match (self.replicas(), self.stop.is_final()) {
            (0, true) => Standing::Stuck,
            (0, false) => Standing::Unknown,
            _ => Standing::Well,
        }
    }

    pub fn replicas(&self) -> usize {
        self.nodes.values().sum()
    }
}

/// The nodes that a DaemonSet's pod fits, and that have none yet.
fn daemon_nodes(cluster: &Cluster, fit: &Fit, set: &Object) -> BTreeMap<Str, usize> {
    let mut nodes: BTreeMap<_, _> =
        fit.cluster().nodes().of(fit.fitting()).map(|host| (host.name().clone(), 1)).collect();
    for node in pods_of(cluster, set.kind(), &set.key()).iter().filter_map(|pod| pod.node.as_ref()) {
        nodes.remove(node);
    }
    nodes
}
