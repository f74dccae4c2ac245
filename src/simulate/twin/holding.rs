//! Work that a queue holds back: a workload before its pods are made, or a pod before the scheduler sees it.

use std::sync::Arc;

use itertools::Itertools;

use super::Twin;
use super::queue::Entry;
use super::tracked::{Holdup, State, TrackedId};
use crate::cluster::{Key, Kind, Object, Pod, Str};
use crate::merge::{Parts, compound_above};
use crate::simulate::caveat::Caveat;
use crate::simulate::queueing::Move;

impl Twin<'_> {
    /// The Jobs that the compound objects among them, or above them, would run too.
    pub(super) fn missing_parts(&self, objects: &[Object]) -> Vec<Object> {
        let compounds = objects.iter().map(|object| compound_above(&self.cluster, object).unwrap_or(object));
        let parts = compounds
            .filter_map(|object| Parts::of(&self.cluster, object))
            .filter(|parts| parts.pods.is_empty());
        let is_missing = |job: &Object| {
            self.cluster.object(job.kind(), &job.key()).is_none()
                && objects.iter().all(|object| (object.kind(), object.key()) != (job.kind(), job.key()))
        };
        parts.flat_map(|parts| parts.jobs).filter(is_missing).unique_by(Object::key).collect()
    }

    /// Its controller makes no pod from now until its queue has spoken.
    pub(super) fn enqueue(&mut self, id: TrackedId, is_new: bool) {
        let Some(object) = self.workloads[id].object.clone() else { return };
        if self.is_taken(&object, is_new) {
            self.want_as_if_resumed(id);
            self.workloads[id].queued.get_or_insert_default();
        } else {
            self.workloads[id].queued = None;
        }
    }

    fn is_taken(&mut self, object: &Object, is_new: bool) -> bool {
        self.queue_controllers
            .iter_mut()
            .any(|queue_controller| queue_controller.takes(&self.cluster, object, is_new))
    }

    /// A Job that its queue has suspended lacks its pods, and did so before the play.
    fn want_as_if_resumed(&mut self, id: TrackedId) {
        let tracked = &mut self.workloads[id];
        if let Some(mut job) =
            tracked.workload().filter(|job| job.spec.suspend && tracked.kind == Kind::Job).cloned()
        {
            job.spec.suspend = false;
            tracked.wanted = job.wanted();
            tracked.before.wanted = tracked.before.wanted.max(tracked.wanted);
        }
    }

    /// Those that the scheduler may look at.
    pub(super) fn past_the_queues(&mut self, mut entries: Vec<Entry>) -> Vec<Entry> {
        entries.retain(|entry| {
            let pod = Object::Pod(entry.pod.clone());
            let is_taken = entry.pod.node.is_none() && self.is_taken(&pod, entry.pod.uid.is_empty());
            if is_taken {
                self.track_owner(&entry.pod);
                self.cluster.put(pod);
            }
            !is_taken
        });
        entries
    }

    pub(super) fn tell_queue_controllers(&mut self, kind: Kind, key: &Key) {
        let has_ended = matches!(kind, Kind::Pod | Kind::Job);
        for queue_controller in &mut self.queue_controllers {
            if has_ended {
                queue_controller.forget(&self.cluster, kind, key)
            } else {
                queue_controller.notice(&self.cluster, kind, key)
            }
        }
    }

    pub(super) fn run_queue_controllers(&mut self) -> bool {
        let moves = self
            .queue_controllers
            .iter_mut()
            .flat_map(|queue_controller| queue_controller.moves(&self.cluster))
            .collect_vec();
        let mut has_moved = false;
        for step in moves {
            has_moved |= matches!(step, Move::Start(_));
            match step {
                Move::Start(Object::Pod(pod)) => self.ungate(pod),
                Move::Start(workload) => self.resume(workload),
                Move::Hold(Kind::Pod, key, why) => has_moved |= self.hold_pod(&key, why),
                Move::Hold(kind, key, why) => has_moved |= self.suspend(kind, &key, why),
                Move::Doubt(why) => self.note(Caveat::Queue(why)),
            }
        }
        has_moved
    }

    fn ungate(&mut self, pod: Arc<Pod>) {
        let id = self.track_owner(&pod);
        if let Some(replica) =
            self.workloads[id].replica_mut(&pod.name).filter(|replica| replica.state == State::Waiting)
        {
            replica.pod = pod.clone();
            self.cluster.put(Object::Pod(pod.clone()));
            self.queue.add(pod, Some(id));
        }
    }

    fn resume(&mut self, workload: Object) {
        let id = self.track(workload.kind(), &workload.key());
        self.want_as_if_resumed(id);
        self.cluster.put(workload.clone());
        let tracked = &mut self.workloads[id];
        // Its queue may have admitted fewer pods than it asked for.
        tracked.wanted = tracked.wanted.min(workload.workload().map_or(0, |workload| workload.wanted()));
        (tracked.object, tracked.queued) = (Some(workload), None);
        (tracked.patterns, tracked.samples) = Default::default();
        self.touch(id);
    }

    /// Returns whether it was running.
    fn hold_pod(&mut self, key: &Key, why: Str) -> bool {
        let Some(pod) = self.cluster.get::<Pod>(key).cloned() else { return false };
        if pod.node.is_some() {
            self.evict(&pod);
            return true;
        }
        let id = self.track_owner(&pod);
        self.queue.remove(key);
        if let Some(replica) = self.workloads[id].replica_mut(&pod.name) {
            replica.hold(Holdup::Queued(why));
        }
        false
    }

    /// Returns whether it had pods. Those that it loses so are no failures of its own.
    fn suspend(&mut self, kind: Kind, key: &Key, why: Str) -> bool {
        let id = self.track(kind, key);
        self.want_as_if_resumed(id);
        let (pods, retries) = (self.pods_of(kind, key), self.workloads[id].retries);
        pods.iter().for_each(|pod| _ = self.evict(pod));
        (self.workloads[id].queued, self.workloads[id].retries) = (Some(why), retries);
        self.touch(id);
        !pods.is_empty()
    }
}
