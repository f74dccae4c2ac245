//! Places further replicas in the room that is free, past their controller, quotas and preemption.

use std::sync::Arc;

use super::Twin;
use super::controllers::Slot;
use super::tracked::{Controller, Holdup, TrackedId};
use crate::cluster::{Kind, Object, Pod, Str, workload_of};
use crate::merge::AdmissionError;
use crate::merge::controllers::pod_of_set;

/// Pods that are made together are placed under one preparation of the rules.
const BATCH: usize = 512;
/// Counting stops here for replicas that each take a preparation of their own.
const MOST_SLOW_REPLICAS: usize = 2_000;

pub struct Filled {
    /// The node of each replica, in the order of placing.
    pub nodes: Vec<Str>,
    pub first: Arc<Pod>,
    /// What stops the next. `None` where the counting stopped first.
    pub next: Option<Holdup>,
}

impl Twin<'_> {
    /// Up to `most` further pods of a workload, or copies of a pod. Not for a DaemonSet.
    pub fn fill(&mut self, source: &Object, most: usize) -> Result<Filled, AdmissionError> {
        let id = self.prepare_to_fill(source)?;
        let (revision, mut ordinal) = (self.workloads[id].revision.clone(), 0);
        let mut make = |twin: &mut Self| {
            let slot = twin.next_slot(id, &mut ordinal);
            twin.make(id, &revision, &slot)
        };
        let first = make(self)?;
        let is_slow =
            self.workloads[id].controller == Controller::StatefulSet || first.has_claims_of_its_own();
        let (batch, most) = if is_slow { (1, most.min(MOST_SLOW_REPLICAS)) } else { (BATCH, most) };
        let (mut pods, mut nodes) = (vec![first.clone()], Vec::new());
        while nodes.len() < most {
            while pods.len() < batch.min(most - nodes.len()) {
                match make(self) {
                    Ok(pod) => pods.push(pod),
                    Err(refusal) => {
                        return Ok(Filled { nodes, first, next: Some(Holdup::Refused(refusal.into())) });
                    }
                }
            }
            let (bound, miss) = self.place(&pods);
            nodes.extend(bound.iter().filter_map(|pod| pod.node.clone()));
            pods.drain(..bound.len());
            if let Some(miss) = miss {
                return Ok(Filled { nodes, first, next: pods.first().map(|pod| miss.holding(pod)) });
            }
        }
        Ok(Filled { nodes, first, next: None })
    }

    /// A StatefulSet's pod stands for its set, since a copy would share its claims.
    fn prepare_to_fill(&mut self, source: &Object) -> Result<TrackedId, AdmissionError> {
        let Object::Pod(pod) = source else {
            if self.cluster.object(source.kind(), &source.key()) != Some(source) {
                self.put(source.clone());
            }
            return Ok(self.track(source.kind(), &source.key()));
        };
        let (kind, key) = workload_of(&self.cluster, pod);
        let id = self.track(kind, &key);
        if kind != Kind::StatefulSet || self.workloads[id].object.is_none() {
            let is_stored = self.cluster.get::<Pod>(&pod.key()).is_some();
            let mut manifest = pod.manifest();
            (manifest.status, manifest.metadata.uid, manifest.metadata.deletion_timestamp) =
                Default::default();
            manifest.spec.node_name = if is_stored { Str::default() } else { manifest.spec.node_name };
            let pattern = self.admit(manifest, is_stored)?;
            let tracked = &mut self.workloads[id];
            tracked.controller = Controller::Count;
            tracked.patterns.insert(tracked.revision.clone(), Ok(pattern));
        }
        Ok(id)
    }

    /// A StatefulSet's next ordinal that has no node.
    fn next_slot(&self, id: TrackedId, ordinal: &mut usize) -> Slot {
        let tracked = &self.workloads[id];
        let Some(set) = tracked.workload().filter(|_| tracked.controller == Controller::StatefulSet) else {
            return Slot::Any;
        };
        while self.cluster.get::<Pod>(&pod_of_set(set, *ordinal).1).is_some_and(|pod| pod.node.is_some()) {
            *ordinal += 1;
        }
        *ordinal += 1;
        Slot::Ordinal(*ordinal - 1)
    }
}
