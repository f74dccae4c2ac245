//! Makes the pod that a controller asks for, unless the API server would refuse it.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::Twin;
use super::controllers::Slot;
use super::tracked::{Controller, Holdup, Replica, State, Tracked, TrackedId};
use crate::cluster::api::{Affinity, Container, PersistentVolumeClaim, PodManifest, ReplicaSet, Workload};
use crate::cluster::{Cluster, Coverage, Key, Kind, NodeSelector, Object, Pod, Shared, Str};
use crate::diagnose::pod_webhooks;
use crate::merge::{self, AdmissionError, controllers, quota};
use crate::simulate::caveat::Caveat;

impl Twin<'_> {
    pub(super) fn create(&mut self, id: TrackedId, revision: &Str, slot: &Slot) -> Result<(), Holdup> {
        let pod = self.make(id, revision, slot).map_err(|refusal| Holdup::Refused(refusal.into()))?;
        if let Some(refusal) = quota::refusal(&self.cluster, &pod) {
            self.workloads[id].create_failure = None;
            return Err(Holdup::Refused(refusal.into()));
        }
        let tracked = &mut self.workloads[id];
        // podfit counts quotas itself, so a message about one that has room by now is an old one.
        if let Some(message) = tracked.create_failure.clone().filter(|message| !message.contains("quota")) {
            return Err(Holdup::StillRefused(message));
        }
        quota::charge(&mut self.cluster, &pod);
        let same_name = tracked.displaced.iter().position(|old| old.name == pod.name);
        let was =
            same_name.or(matches!(slot, Slot::Any).then_some(0)).and_then(|at| tracked.displaced.remove(at));
        let (state, revision) = (State::Waiting, revision.clone());
        let replica =
            Replica { pod: pod.clone(), state, revision, holdup: None, was, is_new: true, is_stuck: false };
        tracked.replicas.insert(pod.name.clone(), Arc::new(replica));
        self.queue.add(pod, Some(id));
        Ok(())
    }

    /// Why a CronJob cannot make the Job of its run, or a Deployment the ReplicaSet of its template.
    pub(super) fn refusal_of_child(&self, id: TrackedId) -> Option<Holdup> {
        let Tracked { kind, key, controller, revision, samples, wanted, replicas, .. } = &self.workloads[id];
        let lacks_its_set = || {
            let set = Key::new(key.namespace.clone(), revision.clone());
            !samples.contains(revision) && self.cluster.get::<ReplicaSet>(&set).is_none()
        };
        let child = match (kind, controller) {
            (Kind::CronJob, _) if *wanted > 0 && replicas.is_empty() => Kind::Job,
            (_, Controller::Deployment) if lacks_its_set() => Kind::ReplicaSet,
            _ => return None,
        };
        quota::refusal_of_object(&self.cluster, child, &key.namespace)
            .map(|refusal| Holdup::Refused(refusal.into()))
    }

    /// The pod with its claims in the cluster, and not yet counted against a quota.
    pub(super) fn make(
        &mut self,
        id: TrackedId,
        revision: &Str,
        slot: &Slot,
    ) -> Result<Arc<Pod>, AdmissionError> {
        let mut pod = Pod::clone(&*self.pattern(id, revision, slot)?);
        let mut claims = Vec::new();
        match slot {
            Slot::Any => pod.name = self.fresh_name(id),
            Slot::Name(name) => pod.name = name.clone(),
            Slot::Node(node) => {
                pod = pod.edited(|manifest| {
                    let mut affinity = Affinity::clone(&manifest.spec.affinity);
                    affinity.node_affinity.required = Some(NodeSelector::of_name(node));
                    manifest.spec.affinity = Shared::new(affinity);
                });
                pod.name = self.fresh_name(id);
            }
            Slot::Ordinal(replica) => {
                if let Some(set) = self.workloads[id].workload() {
                    pod = pod.edited(|manifest| claims = controllers::give_ordinal(set, *replica, manifest));
                }
            }
        }
        for claim in claims {
            if self.cluster.find::<PersistentVolumeClaim>(&claim.key()) == Ok(None) {
                quota::charge_claim(&mut self.cluster, &claim)?;
                merge::add_claim(&mut self.cluster, claim);
            }
        }
        if pod.has_claims_of_its_own() {
            pod = pod.edited(|manifest| merge::add_claims(&mut self.cluster, manifest));
        }
        Ok(Arc::new(pod))
    }

    fn fresh_name(&mut self, id: TrackedId) -> Str {
        let tracked = &mut self.workloads[id];
        loop {
            tracked.made += 1;
            let name = Str::from(format!("{}-new-{}", tracked.key.name, tracked.made));
            if self.cluster.get::<Pod>(&Key::new(tracked.key.namespace.clone(), name.clone())).is_none() {
                return name;
            }
        }
    }

    /// A pod without a name. A running pod is a better witness than the template, since it holds
    /// what webhooks add. It is admitted again, since the namespace may ask for more by now.
    fn pattern(&mut self, id: TrackedId, revision: &Str, slot: &Slot) -> Result<Arc<Pod>, AdmissionError> {
        let tracked = &self.workloads[id];
        if let Slot::Name(name) = slot
            && let Some(ended) = tracked.ended.get(name)
        {
            return self.admit(copy_of(&ended.pod, None), true);
        }
        if let Some(known) = tracked.patterns.get(revision) {
            return known.clone().map_err(|refusal| *refusal);
        }
        let maker = maker_of(&self.cluster, tracked, revision);
        let sample = tracked
            .samples
            .get(revision)
            .filter(|_| maker.is_none() || !self.readmitted.contains(&tracked.key.namespace));
        let manifest = match (sample, &maker) {
            (Some(sample), maker) => copy_of(sample, maker.as_ref().map(|(_, workload)| workload)),
            (None, Some((kind, workload))) => {
                with_sidecars(&self.cluster, tracked, controllers::from_template(*kind, workload, revision))
            }
            (None, None) => PodManifest::default(),
        };
        let is_copy = sample.is_some();
        if tracked.samples.is_empty() {
            let webhooks = pod_webhooks(&self.cluster, &manifest.metadata);
            webhooks.into_iter().for_each(|found| self.note(Caveat::Webhook(found.webhook.name)));
        }
        let pattern = self.admit(manifest, is_copy);
        // A refusal that podfit can work out is one whose end it can tell.
        self.workloads[id].create_failure.take_if(|_| pattern.is_err());
        self.workloads[id].patterns.insert(revision.clone(), pattern.clone().map_err(Box::new));
        pattern
    }

    pub(super) fn admit(
        &mut self,
        mut manifest: PodManifest,
        is_copy: bool,
    ) -> Result<Arc<Pod>, AdmissionError> {
        let admitted = merge::admit(&self.cluster, &mut manifest);
        let quotas = self.cluster.gap(Kind::ResourceQuota, Some(&manifest.metadata.namespace));
        // What a real pod was given still holds, whatever cannot be seen.
        let unseen = admitted.unseen.into_iter().filter(|_| !is_copy);
        unseen.chain(quotas).for_each(|gap| self.note(Caveat::Unseen(gap)));
        if !self.settings.knows(&manifest.spec.scheduler_name) {
            self.note(Caveat::Scheduler(manifest.spec.scheduler_name.clone()));
        }
        let is_only_left_out = |refusal: &AdmissionError| matches!(refusal, AdmissionError::Missing(kind, _) if is_copy && *self.cluster.coverage(*kind) == Coverage::NotInDump);
        let refusal = admitted.refusals.into_iter().find(|refusal| !is_only_left_out(refusal));
        refusal.map_or_else(|| Ok(Arc::new(manifest.into())), Err)
    }
}

/// The object whose template the pods of a revision are made from.
fn maker_of(cluster: &Cluster, tracked: &Tracked, revision: &Str) -> Option<(Kind, Workload)> {
    let (kind, workload) = match tracked.controller {
        Controller::Deployment => {
            let set = cluster.get::<ReplicaSet>(&Key::new(tracked.key.namespace.clone(), revision.clone()));
            let stored =
                set.map(|set| set.0.clone()).filter(|set| !set.template().spec.containers.is_empty());
            let new = || Some(controllers::replica_set(tracked.kind, tracked.workload()?, revision).0);
            (Kind::ReplicaSet, stored.or_else(|| new().filter(|_| *revision == tracked.revision))?)
        }
        _ if *revision == tracked.revision => (tracked.kind, tracked.workload()?.clone()),
        _ => (tracked.kind, tracked.previous.as_ref().and_then(Object::workload)?.clone()),
    };
    (!workload.template().spec.containers.is_empty()).then_some((kind, workload))
}

fn copy_of(pod: &Pod, maker: Option<&Workload>) -> PodManifest {
    let mut manifest = PodManifest { status: Default::default(), ..pod.manifest() };
    let metadata = &mut manifest.metadata;
    (metadata.name, metadata.uid, metadata.creation_timestamp, metadata.deletion_timestamp) =
        Default::default();
    manifest.spec.node_name = maker.map(|maker| maker.template().spec.node_name.clone()).unwrap_or_default();
    manifest
}

/// Adds the containers that the workload's running pods have beyond their template.
fn with_sidecars(cluster: &Cluster, tracked: &Tracked, mut manifest: PodManifest) -> PodManifest {
    let witness = tracked
        .samples
        .iter()
        .sorted_by_key(|(revision, sample)| Reverse((sample.created, *revision)))
        .find_map(|(revision, sample)| Some((sample, maker_of(cluster, tracked, revision)?.1)));
    let Some((sample, maker)) = witness else { return manifest };
    let written = manifest.spec.all_containers().chain(maker.template().spec.all_containers());
    let written: Vec<_> = written.map(|container| container.name.clone()).collect();
    let injected = |containers: &[Container]| -> Vec<_> {
        containers.iter().filter(|container| !written.contains(&container.name)).cloned().collect()
    };
    manifest.spec.init_containers.edit(|all| all.extend(injected(&sample.spec().init_containers)));
    manifest.spec.containers.edit(|all| all.extend(injected(&sample.spec().containers)));
    manifest
}
