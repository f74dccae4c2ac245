//! What each workload controller adds to its pod template.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::planned;
use crate::cluster::api::{
    ClaimSource, Meta, OwnerReference, PersistentVolumeClaim, PodManifest, PodTemplate, ReplicaSet,
    StatefulSet, TaintEffect, Toleration, TolerationOperator, Volume, Workload,
};
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Shared, Str};

const HASH_LABEL: &str = "pod-template-hash";

/// Also puts into the cluster what the controller would make beside the pod.
pub(super) fn make_pod(cluster: &mut Cluster, source: &Object, replica: usize) -> PodManifest {
    let Some(workload) = source.workload() else { return copy_of_pod(source, replica) };
    let (owner, template) = (&workload.metadata, workload.template());
    let mut pod = PodManifest {
        metadata: Meta {
            name: numbered(&owner.name, replica),
            namespace: owner.namespace.clone(),
            labels: template.metadata.labels.clone(),
            annotations: template.metadata.annotations.clone(),
            owner_references: vec![reference(source.kind(), owner)],
            ..Meta::default()
        },
        spec: template.spec.clone(),
        ..PodManifest::default()
    };
    // The name is only a stand-in, and must not displace a pod that happens to have it.
    while source.kind() != Kind::StatefulSet && cluster.get::<Pod>(&pod.key()).is_some() {
        pod.metadata.name = format!("{}-new", pod.metadata.name).into();
    }
    match source.kind() {
        Kind::Deployment => from_deployment(cluster, source, workload, &mut pod),
        Kind::StatefulSet => from_stateful_set(cluster, source, workload, replica, &mut pod),
        Kind::DaemonSet => from_daemon_set(cluster, &mut pod),
        Kind::Job | Kind::CronJob => {
            for key in ["job-name", "batch.kubernetes.io/job-name"]
                .into_iter()
                .filter(|key| !template.metadata.labels.contains(key))
            {
                let run = if source.kind() == Kind::CronJob { "-next" } else { "" };
                pod.metadata.labels.insert(key, format!("{}{run}", owner.name).into());
            }
            for key in ["controller-uid", "batch.kubernetes.io/controller-uid"]
                .into_iter()
                .filter(|key| !template.metadata.labels.contains(key))
            {
                pod.metadata.labels.insert(key, fingerprint(template));
            }
        }
        _ => cluster.put(source.clone()),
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

/// Stands in for the hash that the controller would compute.
fn fingerprint(template: &PodTemplate) -> Str {
    let mut hasher = DefaultHasher::new();
    serde_json::json!(template).to_string().hash(&mut hasher);
    format!("new{:06x}", hasher.finish() >> 40).into()
}

/// Whether the cluster runs this very template. podfit keeps only the fields that placement needs,
/// so a change to another field goes unnoticed.
fn is_unchanged(cluster: &Cluster, source: &Object, workload: &Workload) -> bool {
    let comparable = |template: &PodTemplate| {
        let mut pod = PodManifest { spec: template.spec.clone(), ..PodManifest::default() };
        super::admission::apply_defaults(&mut pod.spec);
        (template.metadata.labels.clone(), template.metadata.annotations.clone(), Pod::from(pod))
    };
    let stored = cluster.object(source.kind(), &source.key()).and_then(Object::workload);
    stored.is_some_and(|stored| comparable(stored.template()) == comparable(workload.template()))
}

fn from_deployment(cluster: &mut Cluster, source: &Object, deployment: &Workload, pod: &mut PodManifest) {
    let name = &deployment.metadata.name;
    let sets = cluster.in_namespace::<ReplicaSet>(&deployment.metadata.namespace);
    let sets = sets.filter(|set| {
        set.metadata.controller().is_some_and(|owner| owner.kind == "Deployment" && owner.name == *name)
    });
    let current = sets.max_by_key(|set| (set.revision(), set.metadata.creation_timestamp));
    let set = current.filter(|_| is_unchanged(cluster, source, deployment)).cloned().unwrap_or_else(|| {
        let (mut set, hash) = (deployment.clone(), fingerprint(deployment.template()));
        set.metadata.name = format!("{name}-{hash}").into();
        set.metadata.owner_references = vec![reference(Kind::Deployment, &deployment.metadata)];
        set.status = Default::default();
        set.spec.selector.get_or_insert_default().match_labels.insert(HASH_LABEL, hash);
        Arc::new(ReplicaSet(set))
    });
    if let Some(hash) = set.spec.selector.as_ref().and_then(|selector| selector.match_labels.get(HASH_LABEL))
    {
        pod.metadata.labels.insert(HASH_LABEL, hash.clone());
    }
    pod.metadata.owner_references = vec![reference(Kind::ReplicaSet, &set.metadata)];
    cluster.put(Object::ReplicaSet(set));
}

fn pod_of_set(set: &Workload, replica: usize) -> (i64, Key) {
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

fn from_stateful_set(
    cluster: &mut Cluster,
    source: &Object,
    set: &Workload,
    replica: usize,
    pod: &mut PodManifest,
) {
    let (ordinal, key) = pod_of_set(set, replica);
    let stored = cluster.get::<StatefulSet>(&set.key()).filter(|_| is_unchanged(cluster, source, set));
    let revision =
        stored.map(|stored| stored.status.update_revision.clone()).filter(|revision| !revision.is_empty());
    let labels = &mut pod.metadata.labels;
    labels.insert("statefulset.kubernetes.io/pod-name", key.name.clone());
    labels.insert("apps.kubernetes.io/pod-index", ordinal.to_string().into());
    labels.insert("controller-revision-hash", revision.unwrap_or_else(|| fingerprint(set.template())));
    let templates = &set.spec.volume_claim_templates;
    pod.spec.volumes.retain(|volume| templates.iter().all(|template| template.metadata.name != volume.name));
    for (index, template) in templates.iter().enumerate() {
        let claim_name = Str::from(format!("{}-{}", template.metadata.name, key.name));
        let metadata =
            Meta { name: claim_name.clone(), namespace: key.namespace.clone(), ..template.metadata.clone() };
        planned::add_claim(
            cluster,
            PersistentVolumeClaim { metadata, spec: template.spec.clone(), ..Default::default() },
        );
        let persistent_volume_claim = Some(ClaimSource { claim_name });
        pod.spec.volumes.insert(
            index,
            Volume { name: template.metadata.name.clone(), persistent_volume_claim, ..Volume::default() },
        );
    }
    pod.metadata.name = key.name;
    if cluster.get::<StatefulSet>(&set.key()).is_none() {
        cluster.put(source.clone());
    }
}

/// Its present pods make way, since an update replaces them.
fn from_daemon_set(cluster: &mut Cluster, pod: &mut PodManifest) {
    let is_own = |other: &&Arc<Pod>| {
        let theirs = other.controller().map(|owner| (&owner.kind, &owner.name));
        theirs == pod.metadata.controller().map(|owner| (&owner.kind, &owner.name))
    };
    let present: Vec<_> =
        cluster.in_namespace::<Pod>(&pod.metadata.namespace).filter(is_own).map(|pod| pod.key()).collect();
    present.iter().for_each(|key| cluster.remove(Kind::Pod, key));
    let troubles = [
        ("not-ready", TaintEffect::NoExecute),
        ("unreachable", TaintEffect::NoExecute),
        ("disk-pressure", TaintEffect::NoSchedule),
        ("memory-pressure", TaintEffect::NoSchedule),
        ("pid-pressure", TaintEffect::NoSchedule),
        ("unschedulable", TaintEffect::NoSchedule),
    ];
    let network = pod.spec.host_network.then_some(("network-unavailable", TaintEffect::NoSchedule));
    let added = troubles.into_iter().chain(network).map(|(trouble, effect)| Toleration {
        key: format!("node.kubernetes.io/{trouble}").into(),
        operator: TolerationOperator::Exists,
        effect,
        ..Toleration::default()
    });
    pod.spec.tolerations = Shared::new(pod.spec.tolerations.iter().cloned().chain(added).collect());
}
