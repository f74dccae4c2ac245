//! What a question is about.

use std::sync::Arc;

use crate::cluster::{Cluster, Object, Pod, owner_of};
use crate::diagnose::Explanation;
use crate::fit::Settings;
use crate::merge::{Blueprint, Constraint};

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

    pub(super) fn blueprint(&self) -> Option<&Blueprint> {
        match self {
            Self::Pod(_) => None,
            Self::Workload(blueprint) | Self::Manifest(blueprint) => Some(blueprint),
        }
    }

    /// A workload with a pod that waits is explained by that pod, and any other by its next.
    pub(super) fn explain(
        &self,
        cluster: &Cluster,
        settings: &Settings,
        switched: &[Constraint],
    ) -> Explanation {
        let by_pod = |pod| Explanation::of_pod(cluster, settings, pod, switched);
        let by_next =
            |blueprint: &Blueprint| Explanation::of_draft(settings, blueprint.next_pod(cluster), switched);
        match self {
            Self::Pod(pod) => by_pod(pod),
            Self::Manifest(blueprint) => by_next(blueprint),
            Self::Workload(blueprint) => {
                let owner = (blueprint.source().kind(), blueprint.source().key());
                let waiting = cluster
                    .waiting_pods()
                    .find(|pod| !pod.is_terminating() && owner_of(cluster, pod) == owner);
                waiting.map_or_else(|| by_next(blueprint), by_pod)
            }
        }
    }
}
