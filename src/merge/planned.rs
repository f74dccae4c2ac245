//! Objects that exist only in a manifest so far, as they would be once created.

use std::sync::Arc;

use crate::cluster::api::{
    Meta, OwnerReference, PLANNED_ANNOTATION, PersistentVolume, PersistentVolumeClaim, PodManifest,
    PodResourceClaim, ResourceClaim, ResourceClaimTemplate, ResourceQuota, StorageClass,
};
use crate::cluster::{Behaviour, Cluster, Key, Kind, Object, Str};

/// Puts the objects that accompany a question into the cluster. Workloads and unbound pods are
/// the question itself, and are left out.
pub fn join<'a>(cluster: &mut Cluster, objects: impl IntoIterator<Item = &'a Object>) {
    let mut objects: Vec<_> = objects.into_iter().collect();
    // A claim takes the default class, which may come in the same file.
    objects.sort_by_key(|object| object.kind() == Kind::PersistentVolumeClaim);
    for object in objects {
        let is_new = cluster.object(object.kind(), &object.key()).is_none();
        match object {
            Object::Pod(pod) if pod.node.is_none() => {}
            Object::PersistentVolumeClaim(claim) if !claim.is_bound() => {
                add_claim(cluster, PersistentVolumeClaim::clone(claim))
            }
            Object::PersistentVolume(volume) if volume.status.phase.is_empty() && is_new => {
                let mut volume = PersistentVolume::clone(volume);
                volume.status.phase = "Available".into();
                cluster.put(volume);
            }
            // Applying these again leaves their binding or allocation as it is.
            Object::PersistentVolume(volume) if volume.status.phase.is_empty() => {}
            Object::ResourceClaim(claim) if claim.status.allocation.is_none() && !is_new => {}
            Object::ResourceQuota(quota) if quota.status.used.is_empty() => {
                let mut quota = ResourceQuota::clone(quota);
                quota.status.used = cluster
                    .get::<ResourceQuota>(&quota.key())
                    .map(|old| old.status.used.clone())
                    .unwrap_or_default();
                cluster.put(quota);
            }
            _ if object.workload().is_some() => {}
            _ => cluster.put(object.clone()),
        }
    }
}

/// A claim of that name that exists, or may exist unseen, is used instead.
pub fn add_claim(cluster: &mut Cluster, mut claim: PersistentVolumeClaim) {
    if cluster.find::<PersistentVolumeClaim>(&claim.key()) != Ok(None) {
        return;
    }
    if claim.spec.storage_class_name.is_none() {
        let defaults = cluster.all::<StorageClass>().filter(|class| class.is_default());
        let is_newer = |class: &&Arc<StorageClass>| {
            let created = class.metadata.creation_timestamp;
            (created.is_none(), created, std::cmp::Reverse(class.metadata.name.clone()))
        };
        claim.spec.storage_class_name =
            defaults.max_by_key(is_newer).map(|class| class.metadata.name.clone());
    }
    let has_attributes =
        |volume: &Arc<PersistentVolume>| !volume.spec.volume_attributes_class_name.is_empty();
    if !claim.spec.volume_attributes_class_name.is_empty()
        && !cluster.release().has(Behaviour::VolumeAttributesClasses)
        && !cluster.all().any(has_attributes)
    {
        claim.spec.volume_attributes_class_name = Str::default();
    }
    claim.metadata.annotations.insert(PLANNED_ANNOTATION, "true");
    cluster.put(claim);
}

/// The claims that controllers make for a pod: of its ephemeral volumes, and of its device templates.
pub fn add_claims(cluster: &mut Cluster, pod: &mut PodManifest) {
    let own = &pod.metadata;
    let owned = |name: Str, template: &Meta| Meta {
        name,
        namespace: own.namespace.clone(),
        owner_references: vec![OwnerReference {
            uid: own.uid.clone(),
            controller: true,
            ..OwnerReference::default()
        }],
        ..template.clone()
    };
    for volume in &pod.spec.volumes {
        let (Some(source), Some(name)) = (&volume.ephemeral, volume.claim_name(&own.name)) else { continue };
        let template = &source.volume_claim_template;
        let claim = PersistentVolumeClaim {
            metadata: owned(name, &template.metadata),
            spec: template.spec.clone(),
            ..Default::default()
        };
        // The claim of a pod that this one replaces goes with that pod.
        if own.uid.is_empty() {
            cluster.remove(Kind::PersistentVolumeClaim, &claim.key());
        }
        add_claim(cluster, claim);
    }
    for source in &pod.spec.resource_claims {
        let key = Key::new(own.namespace.clone(), source.resource_claim_template_name.clone());
        let is_made = pod.status.resource_claim_statuses.iter().any(|made| made.name == source.name);
        let Some(template) = cluster.get::<ResourceClaimTemplate>(&key).filter(|_| !is_made) else {
            continue;
        };
        let name = Str::from(format!("{}-{}", own.name, source.name));
        cluster.put(ResourceClaim {
            metadata: owned(name.clone(), &Meta::default()),
            spec: template.spec.spec.clone(),
            ..Default::default()
        });
        pod.status.resource_claim_statuses.push(PodResourceClaim {
            name: source.name.clone(),
            resource_claim_name: name,
            ..Default::default()
        });
    }
}
