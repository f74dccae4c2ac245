//! A workload that is created, scaled or given another template.

use itertools::Itertools;

use super::Twin;
use super::controllers::deployment;
use super::tracked::{Controller, TrackedId};
use super::tracking::{autoscaler_of, controller_of, retries, wanted};
use crate::cluster::api::{PodTemplate, REVISION_ANNOTATION, ReplicaSet, Workload};
use crate::cluster::{Field, Key, Kind, Object, Pod, replica_sets_of};
use crate::diagnose::CreateFailure;
use crate::merge::{controllers, quota, revision_of, same_template};
use crate::simulate::caveat::Caveat;

impl Twin<'_> {
    pub(super) fn put_workload(&mut self, written: &Object) {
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
            if let Some(witness) = failing.filter(|_| !tracked.samples.contains(&tracked.revision)).cloned() {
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
        let has_room =
            || quota::refusal_of_object(&self.cluster, Kind::ReplicaSet, &tracked.key.namespace).is_none();
        if tracked.controller == Controller::Deployment && known.is_none() && has_room() {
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
        let refused = CreateFailure::of(&self.cluster, &to.clone().into()).map(|failure| failure.message);
        self.workloads[id].create_failure = refused.or(self.workloads[id].create_failure.take());
    }

    /// The same for a StatefulSet or DaemonSet. Its earlier template is not kept, so new pods are copies of this one.
    pub fn roll_back_to_pod(&mut self, kind: Kind, key: &Key, pod: &Pod) {
        let id = self.track(kind, key);
        let tracked = &mut self.workloads[id];
        (tracked.revision, tracked.previous) = (revision_of(pod), tracked.object.clone());
        self.focus(kind, key);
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
