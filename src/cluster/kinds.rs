//! The table of resource kinds. Watching, loading and recording all go by it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::api::*;
use super::{Pod, Str};

/// An object's namespace, empty for a cluster-scoped one, and its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub namespace: Str,
    pub name: Str,
}

impl Key {
    pub fn new(namespace: impl Into<Str>, name: impl Into<Str>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub fn global(name: impl Into<Str>) -> Self {
        Self::new("", name)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(out, "{}{slash}{}", self.namespace, self.name)
    }
}

/// A type that the cluster stores.
pub trait Stored: Into<Object> + Send + Sync + 'static {
    const KIND: Kind;

    fn within(object: &Object) -> Option<&Arc<Self>>;
}

#[derive(PartialEq)]
enum Scope {
    Global,
    Namespaced,
}

struct Row {
    name: &'static str,
    api_version: &'static str,
    plural: &'static str,
    scope: Scope,
}

macro_rules! kinds {
    ($($type:ident: $name:literal, $api_version:literal, $plural:literal, $scope:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $(#[serde(rename = $name)] $type,)*
        }

        /// Serializes as the API does, but without `apiVersion` and `kind`.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Object {
            $($type(Arc<$type>),)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$type,)*];

            fn row(self) -> Row {
                match self {
                    $(Self::$type => Row {
                        name: $name,
                        api_version: $api_version,
                        plural: $plural,
                        scope: Scope::$scope,
                    },)*
                }
            }

            fn decode_erased(self, from: &mut dyn erased_serde::Deserializer) -> erased_serde::Result<Object> {
                match self {
                    $(Self::$type => $type::deserialize(from).map(Object::from),)*
                }
            }
        }

        impl Object {
            pub fn kind(&self) -> Kind {
                match self {
                    $(Self::$type(_) => Kind::$type,)*
                }
            }

            pub fn key(&self) -> Key {
                match self {
                    $(Self::$type(object) => object.key(),)*
                }
            }
        }

        impl Serialize for Object {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$type(object) => object.serialize(to),)*
                }
            }
        }

        $(
            impl From<$type> for Object {
                fn from(object: $type) -> Self {
                    Self::$type(Arc::new(object))
                }
            }

            impl Stored for $type {
                const KIND: Kind = Kind::$type;

                fn within(object: &Object) -> Option<&Arc<Self>> {
                    match object {
                        Object::$type(object) => Some(object),
                        _ => None,
                    }
                }
            }
        )*
    };
}

kinds! {
    Node: "Node", "v1", "nodes", Global;
    Pod: "Pod", "v1", "pods", Namespaced;
    Namespace: "Namespace", "v1", "namespaces", Global;
    SchedulingClass: "SchedulingClass", "cozystack.io/v1alpha1", "schedulingclasses", Global;
    PersistentVolumeClaim: "PersistentVolumeClaim", "v1", "persistentvolumeclaims", Namespaced;
    PersistentVolume: "PersistentVolume", "v1", "persistentvolumes", Global;
    StorageClass: "StorageClass", "storage.k8s.io/v1", "storageclasses", Global;
    CsiNode: "CSINode", "storage.k8s.io/v1", "csinodes", Global;
    CsiDriver: "CSIDriver", "storage.k8s.io/v1", "csidrivers", Global;
    CsiStorageCapacity: "CSIStorageCapacity", "storage.k8s.io/v1", "csistoragecapacities", Namespaced;
    VolumeAttachment: "VolumeAttachment", "storage.k8s.io/v1", "volumeattachments", Global;
    DeviceClass: "DeviceClass", "resource.k8s.io/v1", "deviceclasses", Global;
    ResourceClaim: "ResourceClaim", "resource.k8s.io/v1", "resourceclaims", Namespaced;
    ResourceClaimTemplate: "ResourceClaimTemplate", "resource.k8s.io/v1", "resourceclaimtemplates", Namespaced;
    ResourceSlice: "ResourceSlice", "resource.k8s.io/v1", "resourceslices", Global;
    PriorityClass: "PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", Global;
    RuntimeClass: "RuntimeClass", "node.k8s.io/v1", "runtimeclasses", Global;
    LimitRange: "LimitRange", "v1", "limitranges", Namespaced;
    ResourceQuota: "ResourceQuota", "v1", "resourcequotas", Namespaced;
    PodDisruptionBudget: "PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", Namespaced;
    Service: "Service", "v1", "services", Namespaced;
    ReplicationController: "ReplicationController", "v1", "replicationcontrollers", Namespaced;
    Deployment: "Deployment", "apps/v1", "deployments", Namespaced;
    ReplicaSet: "ReplicaSet", "apps/v1", "replicasets", Namespaced;
    StatefulSet: "StatefulSet", "apps/v1", "statefulsets", Namespaced;
    DaemonSet: "DaemonSet", "apps/v1", "daemonsets", Namespaced;
    Job: "Job", "batch/v1", "jobs", Namespaced;
    CronJob: "CronJob", "batch/v1", "cronjobs", Namespaced;
    Event: "Event", "v1", "events", Namespaced;
    TasPolicy: "TASPolicy", "telemetry.intel.com/v1alpha1", "taspolicies", Namespaced;
    Target: "Target", "multicluster.admiralty.io/v1alpha1", "targets", Namespaced;
    ClusterTarget: "ClusterTarget", "multicluster.admiralty.io/v1alpha1", "clustertargets", Global;
    PodChaperon: "PodChaperon", "multicluster.admiralty.io/v1alpha1", "podchaperons", Namespaced;
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl Kind {
    pub const WORKLOADS: [Self; 6] =
        [Self::Deployment, Self::ReplicaSet, Self::StatefulSet, Self::DaemonSet, Self::Job, Self::CronJob];

    /// The kind that a document names. Another group's kind of the same name, such as Knative's
    /// `Service`, is not ours. Without an `apiVersion` the name alone decides.
    pub fn find(api_version: &str, name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| {
            kind.name() == name && (api_version.is_empty() || group_of(api_version) == kind.group())
        })
    }

    /// Reads one object of this kind, skipping the fields that placement does not need.
    /// The format is erased so that each type's reader is compiled once, not once for each format.
    pub fn decode<'de, D: Deserializer<'de>>(self, from: D) -> Result<Object, D::Error> {
        self.decode_erased(&mut <dyn erased_serde::Deserializer>::erase(from))
            .map_err(serde::de::Error::custom)
    }

    /// As [`Self::decode`], at full speed for the kinds that make up the bulk of a cluster.
    pub fn decode_json(self, text: &str) -> serde_json::Result<Object> {
        match self {
            Self::Pod => serde_json::from_str::<Pod>(text).map(Object::from),
            Self::Node => serde_json::from_str::<Node>(text).map(Object::from),
            _ => self.decode(&mut serde_json::Deserializer::from_str(text)),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn api_version(self) -> &'static str {
        self.row().api_version
    }

    pub fn group(self) -> &'static str {
        group_of(self.api_version())
    }

    pub fn plural(self) -> &'static str {
        self.row().plural
    }

    pub fn makes_pods(self) -> bool {
        Self::WORKLOADS.contains(&self) || self == Self::ReplicationController
    }

    pub fn is_namespaced(self) -> bool {
        self.row().scope == Scope::Namespaced
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl Object {
    pub fn workload(&self) -> Option<&Workload> {
        match self {
            Self::Deployment(workload) => Some(workload),
            Self::ReplicaSet(workload) => Some(workload),
            Self::StatefulSet(workload) => Some(workload),
            Self::DaemonSet(workload) => Some(workload),
            Self::Job(workload) => Some(workload),
            Self::CronJob(workload) => Some(workload),
            _ => None,
        }
    }

    /// The fields that podfit keeps, as a document that [`Kind::decode`] reads back.
    pub fn to_json(&self) -> serde_json::Value {
        let mut document = serde_json::json!(self);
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
        kind.decode(document).unwrap_or(self)
    }
}
