//! What can be done with an object of any kind.

use std::any::Any;
use std::sync::Arc;

use super::{CustomObject, CustomValue, Kind, Object};
use crate::cluster::Key;
use crate::cluster::api::{
    CronJob, DaemonSet, Deployment, Job, ReplicaSet, ReplicationController, Rollout, StatefulSet, Workload,
};

impl Object {
    pub fn key(&self) -> Key {
        let (namespace, name) = self.names();
        Key::new(namespace.clone(), name.clone())
    }

    /// For [`custom_kinds!`].
    pub fn custom<T>(kind: Kind, key: Key, value: T) -> Self
    where
        Arc<T>: CustomValue,
    {
        Self::Custom(Arc::new(CustomObject { kind, key, value: Box::new(Arc::new(value)) }))
    }

    /// For [`custom_kinds!`].
    pub fn downcast<T: 'static>(&self) -> Option<&Arc<T>> {
        let Self::Custom(object) = self else { return None };
        (&*object.value as &dyn Any).downcast_ref()
    }

    /// A workload with one change made to it. Any other object stays as it is.
    pub fn with_workload(&self, edit: impl FnOnce(&mut Workload)) -> Self {
        let Some(mut workload) = self.workload().cloned() else { return self.clone() };
        edit(&mut workload);
        match self {
            Self::Deployment(_) => Deployment(workload).into(),
            Self::ReplicaSet(_) => ReplicaSet(workload).into(),
            Self::StatefulSet(_) => StatefulSet(workload).into(),
            Self::DaemonSet(_) => DaemonSet(workload).into(),
            Self::Job(_) => Job(workload).into(),
            Self::CronJob(_) => CronJob(workload).into(),
            Self::Rollout(_) => Rollout(workload).into(),
            Self::ReplicationController(_) => ReplicationController(workload).into(),
            _ => self.clone(),
        }
    }

    pub fn workload(&self) -> Option<&Workload> {
        match self {
            Self::Deployment(workload) => Some(workload),
            Self::ReplicaSet(workload) => Some(workload),
            Self::StatefulSet(workload) => Some(workload),
            Self::DaemonSet(workload) => Some(workload),
            Self::Job(workload) => Some(workload),
            Self::CronJob(workload) => Some(workload),
            Self::Rollout(workload) => Some(workload),
            // An older recording has only its selector.
            Self::ReplicationController(workload) if workload.spec.template != Default::default() => {
                Some(workload)
            }
            _ => None,
        }
    }

    /// The fields that podfit keeps, as a document that [`Kind::decode`] reads back.
    pub fn to_json(&self) -> serde_json::Value {
        let mut document = self.fields();
        document["apiVersion"] = self.kind().api_version().into();
        document["kind"] = self.kind().name().into();
        document
    }

    /// The object, put in `namespace` if it needs one and names none, as `kubectl apply` does.
    /// A namespace on a cluster-scoped object is dropped.
    pub fn or_in_namespace(self, namespace: &str) -> Self {
        let kind = self.kind();
        if kind.is_namespaced() != self.key().namespace.is_empty() {
            return self;
        }
        let mut document = self.to_json();
        document["metadata"]["namespace"] = if kind.is_namespaced() { namespace } else { "" }.into();
        kind.decode(&document).unwrap_or(self)
    }
}
