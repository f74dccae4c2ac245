//! Which of a workload's pods are of the template that it has now.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::admission::apply_defaults;
use crate::cluster::api::{PodManifest, PodTemplate};
use crate::cluster::{Cluster, Kind, Object, Pod, Str, replica_sets_of};

/// The labels that a Deployment and an Argo Rollout add to the template of each ReplicaSet.
pub const HASH_LABELS: [&str; 2] = ["pod-template-hash", "rollouts-pod-template-hash"];
pub(super) const REVISION_LABEL: &str = "controller-revision-hash";
const GENERATION_LABEL: &str = "pod-template-generation";

/// What tells the pods of one template from those of another: their ReplicaSet's name, or the
/// hash of a StatefulSet or DaemonSet.
pub fn revision_of(pod: &Pod) -> Str {
    let set = pod.controller().filter(|owner| owner.kind == Kind::ReplicaSet.name()).map(|set| &set.name);
    set.or_else(|| pod.labels().get(REVISION_LABEL)).cloned().unwrap_or_default()
}

/// Stands in for the hash that a controller would compute.
pub fn fingerprint(template: &PodTemplate) -> Str {
    let mut hasher = DefaultHasher::new();
    serde_json::json!(template).to_string().hash(&mut hasher);
    format!("new{:06x}", hasher.finish() >> 40).into()
}

/// podfit keeps only some fields, so a change to another one, such as an env value, goes unnoticed.
pub fn same_template(a: &PodTemplate, b: &PodTemplate) -> bool {
    fn labels(template: &PodTemplate) -> impl Iterator<Item = (&Str, &Str)> {
        template.metadata.labels.iter().filter(|(key, _)| !HASH_LABELS.contains(&key.as_str()))
    }
    let comparable = |template: &PodTemplate| {
        let mut pod = PodManifest { spec: template.spec.to_value(), ..PodManifest::default() };
        apply_defaults(&mut pod.spec);
        // An older recording has no empty directories or host paths, and a manifest may have some.
        pod.spec.volumes.edit(|volumes| {
            volumes.iter_mut().for_each(|volume| (volume.empty_dir, volume.host_path) = (None, None))
        });
        Pod::from(pod)
    };
    labels(a).eq(labels(b))
        && a.metadata.annotations == b.metadata.annotations
        && (a.spec == b.spec || comparable(a) == comparable(b))
}

/// The revision of the template that a stored workload has. `None` where no pod has been made of it.
pub fn current_revision(cluster: &Cluster, object: &Object, pods: &[Arc<Pod>]) -> Option<Str> {
    let workload = object.workload()?;
    // A DaemonSet numbers its templates, which is surer than times in whole seconds.
    let generation = |pod: &Pod| pod.labels().get(GENERATION_LABEL)?.parse::<u64>().ok();
    let newest = || pods.iter().max_by_key(|pod| (!pod.is_terminating(), generation(pod), pod.created));
    match object.kind() {
        _ if workload.set_failure().is_some() => None,
        Kind::Deployment | Kind::Rollout => {
            let sets = replica_sets_of(cluster, object.kind(), &object.key());
            let is_current = |template: &PodTemplate| {
                // A Rollout may borrow its template, and a dump may leave a ReplicaSet's out.
                [template, workload.template()].iter().any(|either| either.spec.containers.is_empty())
                    || same_template(template, workload.template())
            };
            match sets.iter().rfind(|set| is_current(set.template())) {
                Some(set) => Some(set.metadata.name.clone()),
                None if sets.is_empty() => newest().map(|pod| revision_of(pod)),
                None => None,
            }
        }
        Kind::StatefulSet if !workload.status.update_revision.is_empty() => {
            Some(workload.status.update_revision.clone())
        }
        Kind::DaemonSet if workload.status.updated_number_scheduled == 0 => {
            newest().filter(|pod| runs_the_images_of(pod, workload.template())).map(|pod| revision_of(pod))
        }
        _ => newest().map(|pod| revision_of(pod)),
    }
}

/// A webhook may have put a mirror's name before an image.
fn runs_the_images_of(pod: &Pod, template: &PodTemplate) -> bool {
    template.spec.containers.iter().all(|written| {
        let name = written.image.rsplit('/').next().unwrap_or_default();
        pod.spec().containers.iter().any(|running| running.image.contains(name))
    })
}
