//! How many more replicas fit in the room that is free.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::twin::{Filled, Holdup, Twin};
use crate::cluster::{Cluster, Key, Kind, Object, Str, pods_of};
use crate::diagnose::{Explanation, Standing};
use crate::fit::{Fit, Settings};
use crate::merge::{AdmissionError, Blueprint, quota};

/// Counting stops here: Kubernetes is built for no more pods in a cluster.
pub const MOST_REPLICAS: usize = 150_000;

/// Why no further replica was placed.
#[derive(Clone)]
pub enum Stop {
    /// As many fit as were asked for, or as podfit counts.
    Counted,
    /// The next one, which is not known to fit.
    Next(Box<Explanation>),
    Refused(AdmissionError),
    /// A DaemonSet has one pod on a node.
    OnePerNode,
}

#[derive(Clone)]
pub struct Capacity {
    pub kind: Kind,
    pub key: Key,
    pub nodes: BTreeMap<Str, usize>,
    pub stop: Stop,
    /// How many the nodes have room for, whatever a quota admits.
    pub room: usize,
}

impl Stop {
    /// Whether it is certain that no more fit.
    pub fn is_final(&self) -> bool {
        match self {
            Self::Next(next) => next.fit().fits_somewhere().is_some(),
            Self::OnePerNode | Self::Refused(_) => true,
            Self::Counted => false,
        }
    }
}

impl Capacity {
    /// Up to `most` replicas beside those that have a node. `None` for a kind that makes no pods.
    pub fn of(cluster: &Cluster, settings: &Settings, source: &Object, most: usize) -> Option<Self> {
        let blueprint = Blueprint::of(source)?;
        let found = |nodes: &[Str], room, stop| {
            let nodes = nodes.iter().cloned().counts().into_iter().collect();
            Some(Self { kind: source.kind(), key: source.key(), nodes, stop, room })
        };
        if source.kind() == Kind::DaemonSet {
            let draft = blueprint.next_pod(cluster);
            let fit = Fit::new(&draft.cluster, settings, &draft.question);
            let served: foldhash::HashSet<_> = pods_of(cluster, source.kind(), &source.key())
                .iter()
                .filter_map(|pod| pod.node.clone())
                .collect();
            let fitting = fit.cluster().nodes().of(fit.fitting()).map(|host| host.name().clone());
            let open = fitting.filter(|name| !served.contains(name)).collect_vec();
            return found(
                &open,
                open.len(),
                if fit.overall().unknown.is_clear() { Stop::OnePerNode } else { Stop::Counted },
            );
        }
        let mut twin = Twin::as_it_is(cluster, settings);
        let Filled { nodes, first, next } = match twin.fill(source, most.min(MOST_REPLICAS)) {
            Ok(filled) => filled,
            Err(refusal) => return found(&[], 0, Stop::Refused(refusal)),
        };
        // A quota has counted the pods that wait, which are the first to be placed.
        let (kind, key) = (source.kind(), source.key());
        let counted = twin.pods_of(kind, &key).iter().filter(|pod| pod.is_waiting()).count();
        match (quota::room(cluster, &first).filter(|(admitted, _)| admitted + counted < nodes.len()), next) {
            (Some((admitted, refusal)), _) => {
                found(&nodes[..admitted + counted], nodes.len(), Stop::Refused(refusal))
            }
            (_, Some(Holdup::Refused(refusal))) => found(&nodes, nodes.len(), Stop::Refused(refusal)),
            (_, Some(Holdup::NoNode(pod) | Holdup::Unknown(pod))) => found(
                &nodes,
                nodes.len(),
                Stop::Next(Box::new(Explanation::of_pod(twin.cluster(), settings, &pod, &[]))),
            ),
            _ => found(&nodes, nodes.len(), Stop::Counted),
        }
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
