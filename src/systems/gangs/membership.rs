//! Which group a pod names, and which pods name a group.

use std::sync::Arc;

use foldhash::HashMap;

use crate::cluster::{Cluster, Key, Kind, Pod, Str, Template};

pub const VOLCANO_SCHEDULER: &str = "volcano";
pub const VOLCANO_GROUP: &str = "scheduling.k8s.io/group-name";
pub const VOLCANO_TASK: &str = "volcano.sh/task-spec";
pub const PLUGIN_GROUP: &str = "scheduling.x-k8s.io/pod-group";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Membership {
    Volcano(Key),
    Plugin(Key),
    Native(Key),
    /// In Kubernetes 1.35: each replica key of a Workload's group is a gang of its own.
    OfWorkload {
        workload: Key,
        group: Str,
        replica: Str,
    },
}

impl Membership {
    pub fn of(pod: &Template) -> Option<Self> {
        let key = |name: &Str| Key::new(pod.namespace.clone(), name.clone());
        // Other schedulers write this annotation too, for groups of their own.
        let volcano = || {
            pod.annotations.get(VOLCANO_GROUP).filter(|_| pod.spec.scheduler_name.contains(VOLCANO_SCHEDULER))
        };
        match (&pod.spec.scheduling_group, &pod.spec.workload_ref) {
            _ if let Some(name) = volcano() => Some(Self::Volcano(key(name))),
            (Some(group), _) => Some(Self::Native(key(&group.pod_group_name))),
            (_, Some(it)) => Some(Self::OfWorkload {
                workload: key(&it.name),
                group: it.pod_group.clone(),
                replica: it.pod_group_replica_key.clone(),
            }),
            _ => pod
                .labels
                .get(PLUGIN_GROUP)
                .filter(|name| !name.is_empty())
                .map(|name| Self::Plugin(key(name))),
        }
    }

    pub fn name(&self) -> Str {
        match self {
            Self::Volcano(key) | Self::Plugin(key) | Self::Native(key) => key.name.clone(),
            Self::OfWorkload { group, replica, .. } if replica.is_empty() => group.clone(),
            Self::OfWorkload { group, replica, .. } => format!("{group}/{replica}").into(),
        }
    }
}

/// The pods of each group that have not ended.
pub struct Members(HashMap<Membership, Vec<Arc<Pod>>>);

impl Members {
    pub fn of(cluster: &Cluster) -> Arc<Self> {
        cluster.derived(&[Kind::Pod], || Self(cluster.pods_by(Membership::of)))
    }

    pub fn get(&self, group: &Membership) -> &[Arc<Pod>] {
        self.0.get(group).map_or(&[], Vec::as_slice)
    }
}
