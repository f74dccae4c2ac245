//! Changes to the twin's objects, each with what it sets off.

use std::sync::Arc;

use itertools::Itertools;

use super::Twin;
use super::controllers::deployment;
use super::storage;
use super::tracked::{Controller, Holdup, Replica, State, TrackedId};
use super::tracking::{autoscaler_of, controller_of, retries, wanted};
use crate::cluster::api::{
    Condition, DaemonSet, HorizontalPodAutoscaler, Meta, Node, PodTemplate, REVISION_ANNOTATION, ReplicaSet,
    Taint, TaintEffect, UNREACHABLE_TAINT, Workload,
};
use crate::cluster::{Field, Key, Kind, Object, Pod, Str, replica_sets_of, workload_of};
use crate::diagnose::{Configured, failing_to_create, failing_webhook, pod_webhooks};
use crate::merge::{self, DaemonRules, controllers, quota, same_template};
use crate::simulate::caveat::Caveat;
use crate::simulate::new_node::NewNode;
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
                workload => self.put_workload(workload),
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
            tracked.patterns.clear();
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

    pub fn put_nodes(&mut self, nodes: Vec<Node>) {
        let rules = self
            .cluster
            .all::<DaemonSet>()
            .filter(|_| !nodes.is_empty())
            .map(|set| (set.key(), DaemonRules::of(set)));
        let mut rules = rules.collect_vec();
        for node in nodes {
            let old = self.cluster.nodes().find(&node.metadata.name).cloned();
            let differs = |(_, rules): &mut (Key, DaemonRules)| match &old {
                Some(old) if old.node.is_down() == node.is_down() || old.node.is_down() => {
                    (rules.runs_on(&node) && !rules.runs_on(&old.node))
                        || (!rules.stays_on(&node) && rules.stays_on(&old.node))
                }
                // A DaemonSet's pod on a node that goes down is no loss to any other node.
                Some(_) => false,
                None => rules.runs_on(&node),
            };
            for (key, _) in rules.extract_if(.., differs).collect_vec() {
                let id = self.track(Kind::DaemonSet, &key);
                self.touch(id);
            }
            let pods = old.iter().flat_map(|host| &host.pods).filter(|pod| !pod.is_tied_to_node());
            for pod in pods.filter(|pod| node.is_down() || pod.is_terminating()) {
                let id = self.track_owner(pod);
                self.touch(id);
                self.in_motion.insert(id);
                if let Some(replica) = self.workloads[id].set_state(
                    &pod.name,
                    if pod.is_terminating() { State::Terminating } else { State::Failing },
                ) {
                    replica.hold(Holdup::DeadNode(pod.clone()));
                }
            }
            let (name, goes_down) = (node.metadata.name.clone(), node.is_down());
            if old.is_none() {
                self.chooser.forget_nodes();
            }
            self.cluster.put(node);
            if let Some(mut host) = self.cluster.nodes().find(&name).cloned() {
                host.pods.retain(|pod| !(goes_down && pod.is_tied_to_node()));
                self.evict_by_taints(&host);
            }
            self.queue.retry_all();
        }
    }

    /// An outage: the nodes stay listed, as unreachable.
    pub fn lose(&mut self, names: &[Str]) {
        let hosts = names.iter().filter_map(|name| self.cluster.nodes().find(name));
        let mut nodes = hosts.map(|host| Node::clone(&host.node)).collect_vec();
        for node in &mut nodes {
            node.status.conditions =
                vec![Condition { kind: "Ready".into(), status: "Unknown".into(), ..Condition::default() }];
            for effect in [TaintEffect::NoSchedule, TaintEffect::NoExecute] {
                node.set_taint(Taint { key: UNREACHABLE_TAINT.into(), effect, ..Taint::default() });
            }
        }
        self.put_nodes(nodes);
    }

    /// Named `PREFIX-new-1` and so on.
    pub fn add_nodes(&mut self, pattern: &NewNode, prefix: &str, count: usize) {
        let names = (1..).map(|number| Str::from(format!("{prefix}-new-{number}")));
        let names = names.filter(|name| self.cluster.nodes().find(name).is_none()).take(count);
        let (nodes, parts): (Vec<_>, Vec<_>) = names.map(|name| pattern.named(&name)).unzip();
        self.put_nodes(nodes);
        parts.into_iter().flatten().for_each(|part| self.cluster.put(part));
    }

    pub fn remove_nodes(&mut self, names: &[Str]) {
        self.return_to_pools(names);
        for name in names {
            for pod in self.cluster.nodes().find(name).map(|host| host.pods.clone()).unwrap_or_default() {
                if pod.is_tied_to_node() && !self.ids.contains_key(&workload_of(&self.cluster, &pod)) {
                    quota::release(&mut self.cluster, &pod);
                    self.cluster.remove(Kind::Pod, &pod.key());
                } else {
                    let id = self.evict(&pod);
                    self.end(id, &pod.name);
                }
            }
            self.cluster.remove(Kind::Node, &Key::global(name.clone()));
        }
        self.queue.retry_all();
        self.chooser.forget_nodes();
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
            Err(refusal) => tracked.refusal = Some(Holdup::Refused(refusal)),
        }
    }

    fn put_workload(&mut self, written: &Object) {
        let (kind, key) = (written.kind(), written.key());
        let id = self.track(kind, &key);
        let stored = self.cluster.object(kind, &key).cloned();
        let old = stored.as_ref().and_then(Object::workload);
        // `kubectl apply` keeps what the manifest does not mention.
        let object = written.with_workload(|new| {
            let Some(old) = old else { return };
            new.spec.replicas = new.spec.replicas.or(old.spec.replicas);
            new.spec.paused = new.spec.paused.or(old.spec.paused);
            (new.status, new.metadata.uid) = (old.status.clone(), old.metadata.uid.clone());
        });
        let Some(workload) = object.workload() else { return };
        self.cluster.put(object.clone());
        let is_changed = old.is_none_or(|old| !same_template(old.template(), workload.template()));
        let tracked = &mut self.workloads[id];
        let (was_wanted, was_revision) = (tracked.wanted, tracked.revision.clone());
        (tracked.object, tracked.controller) = (Some(object.clone()), controller_of(kind, true, None));
        tracked.retries = retries(kind, workload);
        // A CronJob that stays as it is starts nothing now.
        if kind != Kind::CronJob || is_changed {
            tracked.wanted = wanted(&self.cluster, &object, workload);
        }
        if tracked.controller == Controller::Deployment && old.is_none() {
            tracked.sets =
                tracked.active().counts_by(|replica| replica.revision.clone()).into_iter().sorted().collect();
        }
        if tracked.controller == Controller::Deployment
            && tracked.wanted != was_wanted
            && tracked.active().next().is_some()
        {
            let mut sets = std::mem::take(&mut tracked.sets);
            deployment::scale(&mut sets, tracked, workload);
            tracked.sets = sets;
        }
        if is_changed {
            tracked.previous = tracked.previous.take().or(stored.clone());
            tracked.create_failure.take_if(|message| !message.contains("webhook"));
            self.change_revision(id, workload);
            let tracked = &mut self.workloads[id];
            // The same images with other requests or rules fail as they did.
            let failing = tracked
                .failing
                .get(&was_revision)
                .filter(|witness| has_images_of(workload.template(), witness));
            if let Some(witness) =
                failing.filter(|_| !tracked.samples.contains_key(&tracked.revision)).cloned()
            {
                tracked.failing.insert(tracked.revision.clone(), witness);
            }
        }
        self.note_limits(id, &object, is_changed && old.is_some());
        self.enqueue(id, old.is_none());
        self.focus(kind, &key);
    }

    /// A template that an old ReplicaSet has brings that one back.
    fn change_revision(&mut self, id: TrackedId, workload: &Workload) {
        let tracked = &mut self.workloads[id];
        let sets = replica_sets_of(&self.cluster, tracked.kind, &tracked.key);
        let known = sets.iter().rfind(|set| same_template(set.template(), workload.template()));
        tracked.revision = known.map_or_else(
            || controllers::new_revision(tracked.kind, workload),
            |set| set.metadata.name.clone(),
        );
        if tracked.controller == Controller::Deployment && known.is_none() {
            let next = sets.last().and_then(|set| set.revision()).unwrap_or(0) + 1;
            let mut set = controllers::replica_set(tracked.kind, workload, &tracked.revision);
            set.metadata.annotations.insert(REVISION_ANNOTATION, next.to_string());
            self.cluster.put(set);
        }
    }

    /// `kubectl rollout restart`.
    pub fn restart(&mut self, workload: &Object) {
        self.put_workload(&controllers::restarted(workload));
    }

    /// `kubectl rollout undo`, to the revision of this ReplicaSet.
    pub fn roll_back(&mut self, deployment: &Key, to: &ReplicaSet) {
        let Some(object) = self.cluster.object(Kind::Deployment, deployment) else { return };
        self.put_workload(
            &object.with_workload(|workload| workload.spec.template = to.spec.template.clone()),
        );
        // Two revisions may differ only in what podfit does not keep.
        let id = self.track(Kind::Deployment, deployment);
        self.workloads[id].revision = to.metadata.name.clone();
    }

    fn note_limits(&mut self, id: TrackedId, object: &Object, rolls: bool) {
        let (kind, key, wanted) = (object.kind(), object.key(), self.workloads[id].wanted);
        if let Some(autoscaler) = autoscaler_of(&self.cluster, object)
            .filter(|_| object.workload().is_some_and(|workload| workload.wanted() != wanted))
        {
            self.note(Caveat::Autoscaled { autoscaler: autoscaler.key(), replicas: wanted });
        }
        let gap = match kind {
            Kind::Rollout if rolls => return self.note(Caveat::RolloutSteps(key)),
            Kind::StatefulSet => {
                self.cluster.field_gap(if rolls { Field::Partition } else { Field::PodManagementPolicy })
            }
            Kind::Job => self.cluster.field_gap(Field::JobProgress),
            _ => None,
        };
        let autoscalers = self.cluster.gap(Kind::HorizontalPodAutoscaler, Some(&key.namespace));
        let is_scalable = matches!(kind, Kind::Deployment | Kind::StatefulSet | Kind::Rollout);
        gap.into_iter()
            .chain(autoscalers.filter(|_| is_scalable))
            .for_each(|gap| self.note(Caveat::Unseen(gap)));
    }
}

fn has_images_of(template: &PodTemplate, pod: &Pod) -> bool {
    template.spec.all_containers().all(|written| {
        pod.spec().all_containers().any(|running| running.image.ends_with(written.image.as_str()))
    })
}
