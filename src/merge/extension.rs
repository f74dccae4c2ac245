//! An outside system's part in making pods.

use std::sync::Arc;

use super::{Origin, Part};
use crate::cluster::api::{Job, Meta, OwnerReference, PodManifest, PodTemplate, Workload};
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Shared, Str};
use crate::installed;

pub trait Extension: Sync {
    /// `None` for an object that is not of one of its compound kinds.
    fn parts(&self, _cluster: &Cluster, _object: &Object) -> Option<Parts> {
        None
    }

    /// Changes the pod of a manifest as the system would before the scheduler sees it.
    fn amend(&self, _cluster: &Cluster, _source: &Object, _pod: &mut PodManifest) -> Vec<(Part, Origin)> {
        Vec::new()
    }

    /// What it has put into a pod of the cluster.
    fn origins(&self, _cluster: &Cluster, _pod: &Pod) -> Vec<(Part, Origin)> {
        Vec::new()
    }
}

/// What an object of a compound kind runs, in terms that the engine knows.
#[derive(Clone, Debug, Default)]
pub struct Parts {
    /// Its own, or one that stands in for each of its sets of pods.
    pub jobs: Vec<Object>,
    /// Those that have not ended.
    pub pods: Vec<Arc<Pod>>,
    pub has_ended: bool,
}

impl Parts {
    pub fn of(cluster: &Cluster, object: &Object) -> Option<Self> {
        let mut systems = installed::merge().filter(|_| object.kind().row().is_compound);
        systems.find_map(|system| system.parts(cluster, object))
    }

    /// A Job that exists in no cluster, for `count` pods of a compound object.
    pub fn stand_in(
        kind: Kind,
        owner: &Meta,
        set: &str,
        count: i32,
        template: Shared<PodTemplate>,
    ) -> Object {
        let reference = OwnerReference {
            api_version: kind.api_version().into(),
            kind: kind.name().into(),
            name: owner.name.clone(),
            uid: owner.uid.clone(),
            controller: true,
        };
        let mut job = Workload::default();
        job.metadata.name = Str::from(format!("{}-{set}", owner.name));
        (job.metadata.namespace, job.metadata.owner_references) = (owner.namespace.clone(), vec![reference]);
        (job.spec.parallelism, job.spec.template) = (Some(count), template);
        Job(job).into()
    }
}

/// The compound object that a Job is a part of.
pub fn compound_above<'a>(cluster: &'a Cluster, job: &Object) -> Option<&'a Object> {
    let metadata = &job.workload()?.metadata;
    let owner = metadata.controller()?;
    let kind = Kind::find(&owner.api_version, &owner.kind).filter(|kind| kind.row().is_compound)?;
    cluster.object(kind, &Key::new(metadata.namespace.clone(), owner.name.clone()))
}
