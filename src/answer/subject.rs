//! What a question is about.

use std::sync::Arc;

use crate::cluster::{Cluster, Object, Pod};
use crate::merge::{Blueprint, Parts};

pub enum Subject {
    /// One of the cluster's pods.
    Pod(Arc<Pod>),
    /// A workload in the cluster.
    Workload(Blueprint),
    /// A Pod or workload in a file.
    Manifest(Blueprint),
    /// An object of a compound kind in the cluster, with one of its parts.
    Compound(Object, Blueprint),
}

impl Subject {
    /// For an object of the cluster. `None` for a kind that makes no pods.
    pub fn of(cluster: &Cluster, object: &Object) -> Option<Self> {
        match object {
            Object::Custom(_) => Some(Self::Compound(
                object.clone(),
                Blueprint::of(Parts::of(cluster, object)?.jobs.first()?)?,
            )),
            Object::Pod(pod) => Some(Self::Pod(pod.clone())),
            workload => Blueprint::of(workload).map(Self::Workload),
        }
    }

    pub fn object(&self) -> Object {
        match self {
            Self::Pod(pod) => Object::Pod(pod.clone()),
            Self::Compound(object, _) => object.clone(),
            Self::Workload(blueprint) | Self::Manifest(blueprint) => blueprint.source().clone(),
        }
    }
}
