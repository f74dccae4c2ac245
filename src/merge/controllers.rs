//! What each workload controller adds to its pod template.

use std::sync::Arc;

use super::daemons::tolerate_node_troubles;
use super::revisions::{HASH_LABELS, REVISION_LABEL, current_revision, fingerprint, same_template};
use super::{AdmissionError, planned, quota};
use crate::cluster::api::{
    ClaimSource, Meta, OwnerReference, PersistentVolumeClaim, PodManifest, PodTemplate, ReplicaSet,
    StatefulSet, Volume, Workload,
};
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Shared, Str, pods_of, replica_sets_of};

/// Also puts into the cluster what the controller would make beside the pod.
pub(super) fn make_pod(cluster: &mut Cluster, source: &Object, replica: usize) -> PodManifest {
    let Some(workload) = source.workload() else { return copy_of_pod(source, replica) };
    let (kind, key) = (source.kind(), source.key());
    let revision = stored_revision(cluster, source).unwrap_or_else(|| new_revision(kind, workload));
    let mut pod = match kind {
        Kind::Deployment | Kind::Rollout => {
            let stored =
                replica_sets_of(cluster, kind, &key).into_iter().find(|set| set.metadata.name == revision);
            let set = stored.cloned().unwrap_or_else(|| Arc::new(replica_set(kind, workload, &revision)));
            cluster.put(Object::ReplicaSet(set.clone()));
            let mut pod = from_template(Kind::ReplicaSet, &set, &revision);
            if pod.spec.containers.is_empty() {
                pod.spec = workload.template().spec.to_value();
            }
            pod
        }
        _ => from_template(kind, workload, &revision),
    };
    pod.metadata.name = numbered(&key.name, replica);
    // The name is only a stand-in, and must not displace a pod that happens to have it.
    while kind != Kind::StatefulSet && cluster.get::<Pod>(&pod.key()).is_some() {
        pod.metadata.name = format!("{}-new", pod.metadata.name).into();
    }
    match kind {
        Kind::StatefulSet => {
            give_ordinal(workload, replica, &mut pod)
                .into_iter()
                .for_each(|claim| planned::add_claim(cluster, claim));
            if cluster.get::<StatefulSet>(&key).is_none() {
                cluster.put(source.clone());
            }
        }
        // Its present pods make way, since an update replaces them.
        Kind::DaemonSet => {
            pods_of(cluster, kind, &key).iter().for_each(|old| cluster.remove(Kind::Pod, &old.key()))
        }
        Kind::ReplicaSet | Kind::ReplicationController => cluster.put(source.clone()),
        _ => {}
    }
    pod
}

/// Why the Job of a CronJob's next run, or the ReplicaSet for a new template, cannot be made.
pub(super) fn refusal_of_child(cluster: &Cluster, source: &Object) -> Option<AdmissionError> {
    let child = match source.kind() {
        Kind::CronJob => Kind::Job,
        Kind::Deployment | Kind::Rollout => Kind::ReplicaSet,
        _ => return None,
    };
    quota::refusal_of_object(cluster, child, source.names().0)
        .filter(|_| child == Kind::Job || stored_revision(cluster, source).is_none())
}

/// `None` unless the cluster runs this very template.
fn stored_revision(cluster: &Cluster, source: &Object) -> Option<Str> {
    let stored = cluster.object(source.kind(), &source.key())?;
    same_template(stored.workload()?.template(), source.workload()?.template())
        .then(|| current_revision(cluster, stored, &pods_of(cluster, source.kind(), &source.key())))?
}

/// The revision that a controller would give a template that is new to it.
pub fn new_revision(kind: Kind, workload: &Workload) -> Str {
    let hash = fingerprint(workload.template());
    if matches!(kind, Kind::Deployment | Kind::Rollout) {
        format!("{}-{hash}", workload.metadata.name).into()
    } else {
        hash
    }
}

/// The ReplicaSet that a Deployment or an Argo Rollout makes for its template.
pub fn replica_set(kind: Kind, deployment: &Workload, name: &Str) -> ReplicaSet {
    let (mut set, mut template) = (deployment.clone(), deployment.template().clone());
    let label = HASH_LABELS[usize::from(kind == Kind::Rollout)];
    let hash = Str::from(name.rsplit('-').next().unwrap_or_default());
    template.metadata.labels.insert(label, hash.clone());
    set.spec.selector.get_or_insert_default().match_labels.insert(label, hash);
    set.spec.template = Shared::new(template);
    set.metadata.name = name.clone();
    set.metadata.owner_references = vec![reference(kind, &deployment.metadata)];
    set.status = Default::default();
    ReplicaSet(set)
}

/// A pod without a name, as a controller of this kind sends it to the API server.
pub fn from_template(kind: Kind, workload: &Workload, revision: &Str) -> PodManifest {
    let (owner, PodTemplate { metadata, spec }) = (&workload.metadata, workload.template());
    let mut pod = PodManifest {
        metadata: Meta {
            namespace: owner.namespace.clone(),
            labels: metadata.labels.clone(),
            annotations: metadata.annotations.clone(),
            owner_references: vec![reference(kind, owner)],
            ..Meta::default()
        },
        spec: spec.to_value(),
        ..PodManifest::default()
    };
    let labels = &mut pod.metadata.labels;
    match kind {
        Kind::ReplicaSet => {
            labels.fill_from(&workload.spec.selector.clone().unwrap_or_default().match_labels);
        }
        Kind::StatefulSet => labels.insert(REVISION_LABEL, revision.clone()),
        Kind::DaemonSet => {
            labels.insert(REVISION_LABEL, revision.clone());
            tolerate_node_troubles(&mut pod.spec);
        }
        Kind::Job | Kind::CronJob => {
            let job =
                Str::from(format!("{}{}", owner.name, if kind == Kind::CronJob { "-next" } else { "" }));
            let uid = fingerprint(workload.template());
            let added = [
                ("job-name", job.clone()),
                ("batch.kubernetes.io/job-name", job),
                ("controller-uid", uid.clone()),
                ("batch.kubernetes.io/controller-uid", uid),
            ];
            labels.fill_from(&added.into_iter().collect());
        }
        _ => {}
    }
    pod
}

fn numbered(name: &str, replica: usize) -> Str {
    if replica == 0 { name.into() } else { format!("{name}-new-{replica}").into() }
}

fn copy_of_pod(source: &Object, replica: usize) -> PodManifest {
    let Object::Pod(pod) = source else { return PodManifest::default() };
    let mut pod = pod.manifest();
    let name = if pod.metadata.name.is_empty() {
        pod.metadata.generate_name.trim_end_matches('-')
    } else {
        &pod.metadata.name
    };
    pod.metadata.name = numbered(name, replica);
    if replica > 0 {
        (pod.metadata.uid, pod.status) = Default::default();
    }
    pod
}

fn reference(kind: Kind, owner: &Meta) -> OwnerReference {
    let (api_version, kind) = (kind.api_version().into(), kind.name().into());
    OwnerReference { api_version, kind, name: owner.name.clone(), uid: owner.uid.clone(), controller: true }
}

/// The ordinal and the name of its pod number `replica`, counted from 0.
pub fn pod_of_set(set: &Workload, replica: usize) -> (i64, Key) {
    let ordinal =
        i64::from(set.spec.ordinals.start).saturating_add(i64::try_from(replica).unwrap_or(i64::MAX));
    (ordinal, Key::new(set.metadata.namespace.clone(), format!("{}-{ordinal}", set.metadata.name)))
}

/// Counted from the set's first ordinal.
pub(super) fn next_ordinal(cluster: &Cluster, set: &StatefulSet) -> usize {
    let replicas = usize::try_from(set.replicas()).unwrap_or(0);
    let is_placed = |replica: &usize| {
        cluster.get::<Pod>(&pod_of_set(set, *replica).1).is_some_and(|pod| pod.node.is_some())
    };
    (0..replicas).find(|replica| !is_placed(replica)).unwrap_or(replicas.saturating_sub(1))
}

/// Names and labels a StatefulSet's pod, and returns the claims that it mounts.
pub fn give_ordinal(set: &Workload, replica: usize, pod: &mut PodManifest) -> Vec<PersistentVolumeClaim> {
    let (ordinal, key) = pod_of_set(set, replica);
    pod.metadata.labels.insert(crate::cluster::POD_NAME_LABEL, key.name.clone());
    pod.metadata.labels.insert(crate::cluster::POD_INDEX_LABEL, ordinal.to_string().into());
    let templates = &set.spec.volume_claim_templates;
    let mut volumes = pod.spec.volumes.to_value();
    volumes.retain(|volume| templates.iter().all(|template| template.metadata.name != volume.name));
    let mut claims = Vec::new();
    for (index, template) in templates.iter().enumerate() {
        let claim_name = Str::from(format!("{}-{}", template.metadata.name, key.name));
        let metadata =
            Meta { name: claim_name.clone(), namespace: key.namespace.clone(), ..template.metadata.clone() };
        claims.push(PersistentVolumeClaim { metadata, spec: template.spec.clone(), ..Default::default() });
        let persistent_volume_claim = Some(ClaimSource { claim_name });
        let volume =
            Volume { name: template.metadata.name.clone(), persistent_volume_claim, ..Volume::default() };
        volumes.insert(index, volume);
    }
    (pod.metadata.name, pod.spec.volumes) = (key.name, volumes.into());
    claims
}

/// With a template that is new, and otherwise the same.
pub fn restarted(workload: &Object) -> Object {
    workload.with_workload(|workload| {
        let mut template = workload.template().clone();
        let earlier = template.metadata.annotations.get(RESTART_MARK).cloned().unwrap_or_default();
        template.metadata.annotations.insert(RESTART_MARK, format!("{earlier}+"));
        workload.spec.template = crate::cluster::Shared::new(template);
    })
}

const RESTART_MARK: &str = "podfit/restarted";
