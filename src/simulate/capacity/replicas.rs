//! Makes further pods of a workload, or further copies of a pod.

use std::sync::Arc;

use super::placer::Placer;
use crate::cluster::{Cluster, Key, Kind, Object, Pod, owners};
use crate::merge::{AdmissionError, Blueprint};

pub struct Replicas {
    blueprint: Blueprint,
    next: usize,
    /// The names of pods that have no node are taken too.
    skips_waiting: bool,
    /// The first pod, where the others differ from it only by name.
    pattern: Option<Arc<Pod>>,
    /// Why the API server would not create the first pod.
    pub refusals: Vec<AdmissionError>,
}

impl Replicas {
    /// `None` for a kind that makes no pods. A StatefulSet's pod stands for its set, since a copy
    /// would share its claims.
    pub fn of(cluster: &Cluster, source: &Object) -> Option<Self> {
        let (source, next) = match source {
            Object::Pod(pod) => {
                let set = owners(cluster, pod).pop().filter(|(kind, _)| *kind == Kind::StatefulSet);
                match set.and_then(|(kind, key)| cluster.object(kind, &key)) {
                    Some(set) => (set.clone(), 0),
                    None if pod.node.is_some() && cluster.get::<Pod>(&pod.key()).is_some() => {
                        let mut unbound = Pod::clone(pod);
                        (unbound.node, unbound.deleted) = (None, None);
                        (unbound.into(), 1)
                    }
                    None => (source.clone(), 0),
                }
            }
            _ => (source.clone(), 0),
        };
        Some(Self {
            blueprint: Blueprint::of(&source)?,
            next,
            skips_waiting: false,
            pattern: None,
            refusals: Vec::new(),
        })
    }

    pub fn source(&self) -> &Object {
        self.blueprint.source()
    }

    /// Whether each pod takes a whole preparation to make and to place.
    pub fn is_slow(&self) -> bool {
        self.pattern.is_none()
    }

    /// Makes only pods that do not exist, and none in place of one that waits.
    pub fn skip_waiting(&mut self) {
        self.skips_waiting = true;
    }

    /// A StatefulSet fills the gaps that its removed pods have left.
    pub fn rewind(&mut self) {
        if self.source().kind() == Kind::StatefulSet {
            self.next = 0;
        }
    }

    /// The next pod, with whatever comes with it put into the placer's cluster.
    pub fn make(&mut self, placer: &mut Placer) -> Arc<Pod> {
        while self.is_taken(placer.cluster()) {
            self.next += 1;
        }
        self.next += 1;
        if let Some(pattern) = &self.pattern {
            let mut pod = Pod::clone(pattern);
            (pod.name, pod.uid) = (self.key(self.next - 1).name, Default::default());
            return Arc::new(pod);
        }
        let cluster = std::mem::take(placer.cluster_mut());
        let draft = self.blueprint.replica(&cluster, self.next - 1);
        *placer.cluster_mut() = draft.cluster;
        let pod = draft.question.pod;
        if self.refusals.is_empty() {
            self.refusals = draft.refusals;
        }
        let has_claim_templates =
            self.source().workload().is_some_and(|own| !own.spec.volume_claim_templates.is_empty());
        if !has_claim_templates && !pod.has_claims_of_its_own() && pod.nominated_node().is_none() {
            self.pattern = Some(pod.clone());
        }
        pod
    }

    fn key(&self, replica: usize) -> Key {
        let Key { namespace, name } = self.source().key();
        match self.source() {
            Object::StatefulSet(set) => {
                Key::new(namespace, format!("{name}-{}", i64::from(set.spec.ordinals.start) + replica as i64))
            }
            _ => Key::new(namespace, format!("{name}-new-{replica}")),
        }
    }

    fn is_taken(&self, cluster: &Cluster) -> bool {
        cluster.get::<Pod>(&self.key(self.next)).is_some_and(|pod| pod.node.is_some() || self.skips_waiting)
    }
}

/// The order in which a controller gives up pods: a StatefulSet's highest first, and otherwise
/// those without a node, then the newest.
pub fn sort_for_removal(pods: &mut [Arc<Pod>], kind: Kind) {
    pods.sort_by_cached_key(|pod| {
        let ordinal = pod.name.rsplit('-').next().and_then(|last| last.parse::<i64>().ok());
        let ordinal = ordinal.filter(|_| kind == Kind::StatefulSet);
        std::cmp::Reverse((ordinal, pod.node.is_none(), pod.created, pod.name.clone()))
    });
}
