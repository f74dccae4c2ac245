//! What a question is about.

use std::sync::Arc;

use crate::cluster::{Object, Pod};
use crate::merge::Blueprint;

pub enum Subject {
    /// One of the cluster's pods.
    Pod(Arc<Pod>),
    /// A workload in the cluster.
    Workload(Blueprint),
    /// A Pod or workload in a file.
    Manifest(Blueprint),
}

impl Subject {
    /// For an object of the cluster. `None` for a kind that makes no pods.
    pub fn of(object: &Object) -> Option<Self> {
        match object {
            Object::Pod(pod) => Some(Self::Pod(pod.clone())),
            workload => Blueprint::of(workload).map(Self::Workload),
        }
    }

    pub fn object(&self) -> Object {
        match self {
            Self::Pod(pod) => Object::Pod(pod.clone()),
            Self::Workload(blueprint) | Self::Manifest(blueprint) => blueprint.source().clone(),
        }
    }
}
