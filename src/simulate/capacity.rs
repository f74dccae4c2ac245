//! How many more replicas fit in the room that is free.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::supply::NewNodes;
use super::twin::{Filled, Holdup, Twin};
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Str, pods_of};
use crate::diagnose::{Explanation, Standing};
use crate::fit::{Fit, Settings};
use crate::merge::{AdmissionError, Blueprint, quota};

/// Counting stops here: Kubernetes is built for no more pods in a cluster.
pub const MOST_REPLICAS: usize = 150_000;

/// Nor does it count on more nodes than this from pools.
const MOST_NEW_NODES: usize = 100;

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
    /// `None` where no pool is known to add anything.
    pub growth: Option<Growth>,
}

/// The further replicas that fit on the nodes that pools would make.
#[derive(Clone)]
pub struct Growth {
    pub replicas: usize,
    pub nodes: NewNodes,
    /// Whether the pools' limits, or a quota, allow no more.
    pub is_final: bool,
    /// Only the cloud knows whether this pool could add to that.
    pub unknown_pool: Option<Str>,
}

impl Growth {
    fn of(twin: &mut Twin, source: &Object, mut next: Arc<Pod>, most: usize) -> Option<Self> {
        let (mut nodes, mut made, mut is_final, mut unknown_pool) = (Vec::new(), 0, false, None);
        while made < MOST_NEW_NODES && nodes.len() < most {
            match twin.grow_for(&next, MOST_NEW_NODES - made) {
                Ok(more) => made += more,
                Err(pool) => {
                    (is_final, unknown_pool) = (pool.is_none(), pool);
                    break;
                }
            }
            let filled = twin.fill(source, most - nodes.len()).ok()?;
            let has_helped = !filled.nodes.is_empty();
            nodes.extend(filled.nodes);
            match filled.next {
                Some(Holdup::NoNode(pod)) if has_helped => next = pod,
                _ => break,
            }
        }
        (!nodes.is_empty() || unknown_pool.is_some()).then(|| Self {
            replicas: nodes.len(),
            nodes: twin.new_among(&nodes),
            is_final,
            unknown_pool,
        })
    }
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
            Some(Self { kind: source.kind(), key: source.key(), nodes, stop, room, growth: None })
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
            (_, Some(Holdup::Refused(refusal))) => {
                found(&nodes, nodes.len(), Stop::Refused(Arc::unwrap_or_clone(refusal)))
            }
            (_, Some(Holdup::NoNode(pod) | Holdup::Unknown(pod))) => {
                let next = Explanation::of_pod(twin.cluster(), settings, &pod, &[]);
                let admitted = quota::room(cluster, &first).map(|(admitted, _)| admitted + counted);
                let left =
                    admitted.unwrap_or(usize::MAX).min(most).min(MOST_REPLICAS).saturating_sub(nodes.len());
                let mut growth = Growth::of(&mut twin, source, pod, left);
                growth
                    .iter_mut()
                    .for_each(|growth| growth.is_final |= admitted == Some(nodes.len() + growth.replicas));
                Some(Self { growth, ..found(&nodes, nodes.len(), Stop::Next(Box::new(next)))? })
            }
            _ => found(&nodes, nodes.len(), Stop::Counted),
        }
    }

    pub fn standing(&self) -> Standing {
        let grown = self.growth.as_ref().map_or(0, |growth| growth.replicas);
        match (self.replicas() + grown, self.stop.is_final() && self.growth.is_none()) {
            (0, true) => Standing::Stuck,
            (0, false) => Standing::Unknown,
            _ => Standing::Well,
        }
    }

    pub fn replicas(&self) -> usize {
        self.nodes.values().sum()
    }
}
