//! How pods start and end on their nodes. Nothing does either on a node whose kubelet is gone.

use std::sync::Arc;

use itertools::Itertools;

use super::Twin;
use super::queue::Entry;
use super::tracked::{Controller, Holdup, State, TrackedId};
use crate::cluster::api::{OUT_OF_SERVICE_TAINT, Phase, VIRTUAL_KUBELET};
use crate::cluster::{Field, Heading, Host, Key, Kind, Object, Pod, Str, workload_of};
use crate::diagnose::{Stall, attaches_to_one_node, is_overdue, scheduler_refusal, volume_holder};
use crate::merge::{quota, revision_of};
use crate::simulate::caveat::Caveat;
use crate::simulate::queueing::Gang;

/// The twin has no clock, so the grace period of a pod that it deletes does not run out.
const NEVER_OVERDUE: jiff::Timestamp = jiff::Timestamp::MAX;

impl Twin<'_> {
    /// Queues the waiting pods, ends those that are terminating, and evicts those that taints will.
    pub(super) fn take_up_what_is_under_way(&mut self) {
        let cluster = self.cluster.clone();
        let lowest_priority = cluster.nodes().iter().filter_map(|host| host.lowest_priority).min();
        let is_played = |pod: &&Arc<Pod>| {
            !pod.is_terminating()
                && self.settings.knows(pod.scheduler_name())
                && !pod.spec().node_selector.contains(VIRTUAL_KUBELET)
        };
        for pod in cluster.waiting_pods().filter(is_played) {
            // A refusal that does not rule out preemption may be the step before it. No change is to blame for that.
            let may_preempt = |said: &str| {
                lowest_priority.is_some_and(|lowest| lowest < pod.priority()) && !said.contains("preemption:")
            };
            // The scheduler's own refusal stands until something changes, which spares a look at every node.
            match scheduler_refusal(pod)
                .filter(|said| pod.nominated_node().is_none() && !may_preempt(&said.message))
            {
                Some(_) => self.queue.park(Entry { pod: pod.clone(), workload: None }),
                None => self.queue.add(pod.clone(), None),
            }
        }
        // A gang that its own scheduler has left waiting stays so until something changes.
        for pod in cluster.waiting_pods().filter(|pod| {
            !pod.is_terminating() && !self.settings.knows(pod.scheduler_name()) && Gang::is_named_by(pod)
        }) {
            self.queue.park(Entry { pod: pod.clone(), workload: None });
        }
        let members = cluster.cohorts().flat_map(|cohort| cohort.members).map(|member| &member.pod);
        let ending = members.filter(|pod| pod.is_terminating() && !is_overdue(&cluster, pod));
        for pod in ending.sorted_by_cached_key(|pod| pod.key()) {
            let id = self.track_owner(pod);
            self.touch(id);
        }
        cluster.nodes().of(cluster.nodes().marked()).for_each(|host| self.evict_by_taints(host));
    }

    pub(super) fn evict_by_taints(&mut self, host: &Host) {
        for pod in &host.pods {
            let is_static = pod.is_tied_to_node()
                && pod.controller().is_none_or(|owner| owner.kind != Kind::DaemonSet.name());
            if !is_static
                && !pod.is_terminating()
                && host.node.spec.taints.iter().any(|taint| pod.spec().is_evicted_by(taint))
            {
                self.evict(pod);
            }
        }
    }

    /// Deletes a pod against its controller's will.
    pub(super) fn evict(&mut self, pod: &Pod) -> TrackedId {
        let id = self.track_owner(pod);
        let tracked = &mut self.workloads[id];
        if let Some(replica) = tracked.replica_mut(&pod.name).filter(|replica| replica.is_active()) {
            let was = replica.was.take();
            match tracked.controller {
                Controller::Node => {
                    tracked.removed.extend(was);
                    tracked.wanted = tracked.wanted.saturating_sub(1);
                }
                _ => tracked.displaced.extend(was),
            }
            tracked.retries = tracked.retries.map(|left| left - 1);
            if let (Controller::Names, Kind::Pod, Some(owner)) =
                (tracked.controller, tracked.kind, pod.controller())
            {
                self.note(Caveat::Operator(owner.kind.clone()));
            }
            let limit =
                self.cluster.field_gap(Field::BackoffLimit).filter(|_| self.workloads[id].kind == Kind::Job);
            limit.into_iter().for_each(|gap| self.note(Caveat::Unseen(gap)));
            self.terminate(id, &pod.name);
        }
        self.touch(id);
        id
    }

    /// Deletes a pod that its controller no longer wants.
    pub(super) fn delete(&mut self, id: TrackedId, name: &Str) {
        let tracked = &mut self.workloads[id];
        let was = tracked.replica_mut(name).and_then(|replica| replica.was.take());
        match tracked.controller {
            // An update makes it again under its name.
            Controller::StatefulSet => tracked.displaced.extend(was),
            _ => tracked.removed.extend(was),
        }
        self.terminate(id, name);
    }

    fn terminate(&mut self, id: TrackedId, name: &Str) {
        let was_waiting =
            self.workloads[id].replicas.get(name).is_some_and(|replica| replica.state == State::Waiting);
        let Some(replica) = self.workloads[id].set_state(name, State::Terminating) else { return };
        if was_waiting {
            return self.end(id, name);
        }
        let mut terminating = Pod::clone(&replica.pod);
        terminating.deleted = Some(NEVER_OVERDUE).into();
        let pod = Arc::new(terminating);
        replica.pod = pod.clone();
        // A quota stops counting a pod once its grace period is over, even if it never ends.
        if self.host_of(&pod).is_some_and(|host| host.node.is_unreachable()) {
            self.release_quota(&pod);
            self.workloads[id].replica_mut(name).into_iter().for_each(|replica| replica.is_stuck = true);
        }
        self.queue.stir(&pod);
        self.cluster.put(Object::Pod(pod));
        self.dirty.insert(id);
        self.in_motion.insert(id);
    }

    fn host_of(&self, pod: &Pod) -> Option<&Host> {
        self.cluster.nodes().find(pod.node.as_ref()?)
    }

    pub(super) fn end_if_it_can(&mut self, id: TrackedId, name: &Str) -> bool {
        let Some(replica) = self.workloads[id].replicas.get(name) else { return true };
        let can_end = match self.host_of(&replica.pod) {
            // The garbage collector deletes the pods of a node that is gone, or down and out of service.
            None => true,
            Some(host) if host.node.is_down() && host.node.has_taint(OUT_OF_SERVICE_TAINT) => true,
            Some(host) => !host.node.is_unreachable() && !replica.is_stuck,
        };
        if can_end {
            self.end(id, name);
        }
        can_end
    }

    pub(super) fn end(&mut self, id: TrackedId, name: &Str) {
        self.workloads[id].set_state(name, State::Terminating);
        let Some(replica) = self.workloads[id].replicas.remove(name) else { return };
        let pod = replica.pod.clone();
        if !replica.is_stuck {
            self.release_quota(&pod);
        }
        if let Some(node) = self.host_of(&pod).map(|host| host.id) {
            self.queue.open(node);
            self.queue.stir(&pod);
        }
        let waiting = self
            .sharing_a_claim_with(&pod)
            .filter_map(|other| self.ids.get(&workload_of(&self.cluster, other)));
        let waiting = waiting.copied().collect_vec();
        self.in_motion.extend(waiting);
        self.queue.remove(&pod.key());
        self.cluster.remove(Kind::Pod, &pod.key());
        self.storage.release(&mut self.cluster, &pod);
        self.tell_queue_controllers(Kind::Pod, &pod.key());
        if matches!(self.workloads[id].controller, Controller::StatefulSet | Controller::Names) {
            self.workloads[id].ended.insert(name.clone(), replica);
        }
        self.dirty.insert(id);
        self.in_motion.insert(id);
    }

    fn release_quota(&mut self, pod: &Pod) {
        if quota::covering(&self.cluster, pod).next().is_some() {
            quota::release(&mut self.cluster, pod);
            self.wake_refused_in(pod.namespace());
        }
    }

    /// Has the controllers that could not create a pod try again.
    pub(super) fn wake_refused_in(&mut self, namespace: &Str) {
        let refused = self
            .workloads
            .iter()
            .positions(|tracked| tracked.refusal.is_some() && tracked.key.namespace == *namespace);
        self.dirty.extend(refused);
    }

    pub(super) fn run_kubelets(&mut self) -> bool {
        let mut has_moved = false;
        for id in std::mem::take(&mut self.in_motion) {
            let named_in = |twin: &Self, state| {
                let replicas =
                    twin.workloads[id].replicas.iter().filter(|(_, replica)| replica.state == state);
                replicas.map(|(name, _)| name.clone()).collect_vec()
            };
            for name in named_in(self, State::Terminating) {
                has_moved |= self.end_if_it_can(id, &name);
            }
            for name in named_in(self, State::Starting) {
                has_moved |= self.start(id, &name);
            }
        }
        has_moved
    }

    /// The pods of any workload that have a node, and use one of its ReadWriteOnce volumes.
    fn sharing_a_claim_with<'t>(&'t self, pod: &'t Pod) -> impl Iterator<Item = &'t Arc<Pod>> {
        let claims =
            pod.claim_names().filter(|name| attaches_to_one_node(&self.cluster, pod.namespace(), name));
        let headings = claims.map(|name| Heading::Claim(Key::new(pod.namespace().clone(), name)));
        let users = headings.flat_map(|heading| self.cluster.filed::<Pod>(&heading));
        users.filter(|other| other.node.is_some() && other.names() != pod.names())
    }

    fn is_starting(&self, pod: &Pod) -> bool {
        let tracked = self.ids.get(&workload_of(&self.cluster, pod)).map(|id| &self.workloads[*id]);
        let replica = tracked.and_then(|tracked| tracked.replicas.get(&pod.name));
        replica.map_or(pod.status().phase == Phase::Pending, |replica| replica.state == State::Starting)
    }

    fn start(&mut self, id: TrackedId, name: &Str) -> bool {
        let tracked = &self.workloads[id];
        let Some(replica) = tracked.replicas.get(name) else { return false };
        let pod = &replica.pod;
        // A StatefulSet's pod takes its data along, and with that whatever made it crash.
        let crashed = replica.was.as_ref().filter(|old| {
            replica.is_new
                && old.name == pod.name
                && revision_of(old) == replica.revision
                && old.claim_names().next().is_some()
                && Stall::of(&self.cluster, old).is_some_and(|stall| stall.is_a_crash())
        });
        let witness = tracked.failing.get(&replica.revision).or(crashed);
        // Of two new pods, the one that starts first gets the volume.
        let others = self.sharing_a_claim_with(pod).filter(|other| !self.is_starting(other)).collect_vec();
        let (state, holdup) = match (self.host_of(pod), witness) {
            // A node is most often not ready for want of its network, which a pod on the host's network does without.
            (Some(host), _)
                if host.node.is_unreachable() || (host.node.is_down() && !pod.spec().host_network) =>
            {
                (State::Failing, Some(Holdup::DeadNode(pod.clone())))
            }
            // A class has sent it to a node that its own selector rules out, and the kubelet refuses it.
            (Some(host), _) if !pod.spec().selects(&host.node) => {
                (State::Failing, Some(Holdup::Failing(pod.clone())))
            }
            (_, Some(witness)) => (State::Failing, Some(Holdup::Failing(witness.clone()))),
            _ => match volume_holder(&self.cluster, pod, others.into_iter()) {
                Some((_, holder)) => (State::Starting, Some(Holdup::VolumeInUse(holder.clone()))),
                None => (State::Ready, None),
            },
        };
        if let Some(replica) = self.workloads[id].set_state(name, state) {
            replica.holdup = holdup.map(Box::new);
        }
        if state != State::Starting {
            self.dirty.insert(id);
        }
        state != State::Starting
    }
}
