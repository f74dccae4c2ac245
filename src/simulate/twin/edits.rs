//! Changes to the twin's objects, each with what it sets off.

use std::sync::Arc;

use itertools::Itertools;

use super::Twin;
use super::storage;
use super::tracked::{Controller, Holdup, Replica, State, TrackedId};
use crate::cluster::api::{HorizontalPodAutoscaler, Meta, Node, Workload};
use crate::cluster::{Key, Kind, Object, Pod, Str};
use crate::diagnose::{Configured, failing_to_create, failing_webhook, pod_webhooks};
use crate::merge::{self, WorkloadRefusal, quota};
use crate::simulate::queueing::Gang;

impl Twin<'_> {
    /// Creates or replaces objects as `kubectl apply` does: the workloads last, since they need the rest.
    pub fn apply(&mut self, objects: &[Object]) {
        let (workloads, others): (Vec<_>, Vec<_>) =
            objects.iter().partition(|object| object.workload().is_some() || object.kind() == Kind::Pod);
        let (nodes, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|object| object.kind() == Kind::Node);
        // A workload is measured against what it had before its autoscaler came.
        let scaled = others.iter().filter_map(|object| self.scaled_by(object)).collect_vec();
        let scaled = scaled.into_iter().map(|(kind, key)| self.track(kind, &key)).collect_vec();
        workloads.iter().for_each(|object| _ = self.track(object.kind(), &object.key()));
        merge::join(&mut self.cluster, others.iter().copied());
        others.iter().for_each(|object| self.reconsider(object.kind(), &object.key()));
        self.put_nodes(
            nodes
                .into_iter()
                .filter_map(|object| match object {
                    Object::Node(node) => Some(Node::clone(node)),
                    _ => None,
                })
                .collect(),
        );
        for object in workloads {
            match object {
                Object::Pod(pod) => self.put_pod(pod),
                workload => {
                    let id = self.track(workload.kind(), &workload.key());
                    self.workloads[id].not_applied = WorkloadRefusal::of(&self.cluster, workload);
                    self.put_workload(workload);
                }
            }
        }
        self.missing_parts(objects).iter().for_each(|job| self.put_workload(job));
        for id in scaled {
            let stored = self.workloads[id].object.clone();
            stored.iter().for_each(|workload| self.put_workload(workload));
        }
    }

    fn scaled_by(&self, object: &Object) -> Option<(Kind, Key)> {
        let Object::HorizontalPodAutoscaler(autoscaler) = object else { return None };
        let HorizontalPodAutoscaler { metadata, spec } = &**autoscaler;
        let kind = Kind::WORKLOADS.into_iter().find(|kind| kind.name() == spec.scale_target_ref.kind)?;
        Some((kind, Key::new(metadata.namespace.clone(), spec.scale_target_ref.name.clone())))
    }

    /// Replaces an object whole, status and all, as a patch does.
    pub fn put(&mut self, object: Object) {
        match object {
            Object::Node(node) => self.put_nodes(vec![Node::clone(&node)]),
            Object::Pod(pod) => self.put_pod(&pod),
            Object::PersistentVolume(volume) => {
                storage::bind_if_reserved(&mut self.cluster, &volume);
                self.queue.retry_all();
            }
            workload if workload.workload().is_some() => self.put_workload(&workload),
            other => {
                let (kind, key) = (other.kind(), other.key());
                self.cluster.put(other);
                self.reconsider(kind, &key);
            }
        }
    }

    /// Deletes an object. A pod terminates first, and a Job takes its pods along.
    pub fn remove(&mut self, kind: Kind, key: &Key) {
        match self.cluster.object(kind, key).cloned() {
            Some(Object::Pod(pod)) if !pod.is_finished() => {
                let id = self.evict(&pod);
                self.workloads[id].retries = self.workloads[id].retries.map(|left| left.max(0));
            }
            Some(Object::Node(_)) => self.remove_nodes(std::slice::from_ref(&key.name)),
            Some(job @ Object::Job(_)) => {
                let id = self.track(kind, key);
                let names = self.workloads[id].active().map(|replica| replica.pod.name.clone()).collect_vec();
                names.iter().for_each(|name| self.delete(id, name));
                self.cluster.put(job.with_workload(|job| job.status = Default::default()));
                self.tell_queue_controllers(kind, key);
            }
            _ => {
                self.cluster.remove(kind, key);
                self.reconsider(kind, key);
            }
        }
    }

    /// Ends a pod whatever its kubelet and its finalizers say.
    pub fn force_delete(&mut self, key: &Key) {
        if let Some(pod) = self.cluster.get::<Pod>(key).cloned() {
            let id = self.evict(&pod);
            self.end(id, &pod.name);
        }
    }

    /// Has a workload's controller and the scheduler look at it afresh, and expects it to end up whole.
    pub fn focus(&mut self, kind: Kind, key: &Key) {
        let id = self.track(kind, key);
        self.touch(id);
        self.workloads[id].is_named = true;
        self.enqueue(id, false);
        let waiting = self.workloads[id].replicas.values().filter(|replica| replica.state == State::Waiting);
        for pod in waiting.map(|replica| replica.pod.clone()).collect_vec() {
            // Nothing shows that a scheduler of another name is there to place it.
            if self.settings.knows(pod.scheduler_name()) || Gang::is_named_by(&pod) {
                self.queue.add(pod, Some(id));
            }
        }
    }

    /// Starts a CronJob's next run.
    pub fn run_now(&mut self, key: &Key) {
        let id = self.track(Kind::CronJob, key);
        self.workloads[id].wanted = self.workloads[id].workload().map_or(0, Workload::wanted);
        self.focus(Kind::CronJob, key);
    }

    /// Wakes what may have been waiting for an object that makes no pods and is no node.
    fn reconsider(&mut self, kind: Kind, key: &Key) {
        self.pools.ask_again();
        self.tell_queue_controllers(kind, key);
        let is_webhook =
            matches!(kind, Kind::MutatingWebhookConfiguration | Kind::ValidatingWebhookConfiguration);
        let namespace = if kind == Kind::Namespace { &key.name } else { &key.namespace };
        match kind {
            Kind::PodDisruptionBudget => return self.budgets = Default::default(),
            Kind::Service | Kind::HorizontalPodAutoscaler => return,
            Kind::ResourceQuota | Kind::PriorityClass | Kind::RuntimeClass => {}
            Kind::Namespace | Kind::LimitRange => self.readmitted.push(namespace.clone()),
            _ if is_webhook => {}
            _ if crate::installed::queueing().any(|system| system.kinds().contains(&kind)) => {
                return self.retry_gangs();
            }
            _ => return self.queue.retry_all(),
        }
        let is_concerned = |other: &Key| namespace.is_empty() || other.namespace == *namespace;
        for (refused, _) in
            failing_to_create(&self.cluster).into_iter().filter(|(refused, _)| is_concerned(&refused.key()))
        {
            let id = self.track(refused.kind(), &refused.key());
            self.touch(id);
        }
        let cluster = &self.cluster;
        for (id, tracked) in
            self.workloads.iter_mut().enumerate().filter(|(_, tracked)| is_concerned(&tracked.key))
        {
            tracked.patterns = Default::default();
            let pod = Meta {
                namespace: tracked.key.namespace.clone(),
                ..tracked.workload().map(|workload| workload.template().metadata.clone()).unwrap_or_default()
            };
            let is_called = |found: &Configured| pod_webhooks(cluster, &pod).contains(found);
            tracked.create_failure.take_if(|message| match is_webhook {
                true => failing_webhook(cluster, message)
                    .is_some_and(|found| found.webhook.fails_open() || !is_called(&found)),
                false => kind != Kind::ResourceQuota && message.contains(key.name.as_str()),
            });
            self.dirty.extend(tracked.refusal.is_some().then_some(id));
        }
    }

    /// A pod that exists is changed in place. Any other is created, once.
    fn put_pod(&mut self, pod: &Arc<Pod>) {
        let id = self.track_owner(pod);
        self.touch(id);
        match self.workloads[id].replica_mut(&pod.name).filter(|replica| replica.is_active()) {
            // The API server lets little of a running pod change, so its manifest changes nothing.
            Some(replica) if replica.pod.node.is_some() && pod.node.is_none() => {}
            Some(replica) => {
                replica.pod = pod.clone();
                match replica.state {
                    State::Waiting => self.queue.add(pod.clone(), Some(id)),
                    _ => pod
                        .node
                        .iter()
                        .filter_map(|name| self.cluster.nodes().find(name))
                        .for_each(|host| self.queue.open(host.id)),
                }
                self.cluster.put(Object::Pod(pod.clone()));
            }
            None => self.create_pod(id, pod),
        }
    }

    fn create_pod(&mut self, id: TrackedId, written: &Pod) {
        let mut manifest = written.manifest();
        (manifest.status, manifest.metadata.uid) = Default::default();
        if manifest.metadata.name.is_empty() {
            manifest.metadata.name = manifest.metadata.generate_name.trim_end_matches('-').into();
        }
        self.end(id, &written.name);
        let admitted = self
            .admit(manifest, false)
            .and_then(|pod| quota::refusal(&self.cluster, &pod).map_or(Ok(pod), Err));
        let tracked = &mut self.workloads[id];
        (tracked.wanted, tracked.is_named, tracked.controller) =
            (tracked.wanted.max(1), true, Controller::None);
        match admitted {
            Ok(pod) => {
                let pod = Arc::new(pod.edited(|manifest| merge::add_claims(&mut self.cluster, manifest)));
                quota::charge(&mut self.cluster, &pod);
                let (state, revision, was) = (State::Waiting, Str::default(), tracked.displaced.pop_front());
                let replica = Replica {
                    pod: pod.clone(),
                    state,
                    revision,
                    holdup: None,
                    was,
                    is_new: true,
                    is_stuck: false,
                };
                tracked.replicas.insert(pod.name.clone(), Arc::new(replica));
                self.queue.add(pod, Some(id));
            }
            Err(refusal) => tracked.refusal = Some(Holdup::Refused(refusal.into())),
        }
    }
}
