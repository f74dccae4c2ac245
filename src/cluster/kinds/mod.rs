//! The table of resource kinds. Watching, loading, recording and the roles in `deploy/` all go by it.
//!
//! Stock Kubernetes is a closed enum. An outside system adds its kinds with [`custom_kinds!`].

mod kind;
mod object;

use std::any::Any;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde_json::Value;

use super::api::*;
use super::codec::{Expects, Input, Problem, Slim, Slot};
use super::{Key, KindRow, Pod, Str};

const V1: &[&str] = &["v1"];
const DEVICE_VERSIONS: &[&str] = &["v1", "v1beta2", "v1beta1"];
const ADMISSION: &str = "admissionregistration.k8s.io";
/// Events cannot be asked for by a choice of reasons, so the bulk is ruled out one reason at a time.
const TELLING_EVENTS: &str = "source!=default-scheduler,reason!=Scheduled,reason!=Pulling,reason!=Pulled,\
    reason!=Created,reason!=Started,reason!=Killing,reason!=BackOff,reason!=Failed,\
    reason!=SuccessfulCreate,reason!=SuccessfulDelete,reason!=ScalingReplicaSet,reason!=Completed,\
    reason!=SawCompletedJob,reason!=SuccessfulAttachVolume,reason!=AddedInterface,reason!=Sync,\
    reason!=LeaderElection,reason!=PolicyViolation,reason!=PolicyApplied,reason!=DNSConfigForming";

/// A type that the cluster stores.
pub trait Stored: Into<Object> + Send + Sync + 'static {
    const KIND: Kind;

    fn within(object: &Object) -> Option<&Arc<Self>>;
}

macro_rules! stock_kinds {
    ($($type:ident = $row:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $($type,)*
            Custom(&'static CustomKind),
        }

        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Object {
            $($type(Arc<$type>),)*
            Custom(Arc<CustomObject>),
        }

        enum StockIndex {
            $($type,)*
        }

        impl Kind {
            pub(super) const STOCK: &[Self] = &[$(Self::$type,)*];

            pub fn row(self) -> &'static KindRow {
                match self {
                    $(Self::$type => &const { $row },)*
                    Self::Custom(custom) => &custom.row,
                }
            }

            /// Its place in [`Self::STOCK`].
            pub(super) fn stock_index(self) -> Option<usize> {
                match self {
                    $(Self::$type => Some(StockIndex::$type as usize),)*
                    Self::Custom(_) => None,
                }
            }

            fn decoder(self) -> Decoder {
                match self {
                    $(Self::$type => const { Decoder::of::<$type>() },)*
                    Self::Custom(custom) => custom.decoder,
                }
            }
        }

        impl Object {
            pub fn kind(&self) -> Kind {
                match self {
                    $(Self::$type(_) => Kind::$type,)*
                    Self::Custom(object) => object.kind,
                }
            }

            /// The two parts of its key.
            pub fn names(&self) -> (&Str, &Str) {
                match self {
                    $(Self::$type(object) => object.names(),)*
                    Self::Custom(object) => (&object.key.namespace, &object.key.name),
                }
            }

            /// As the API writes it, but without `apiVersion` and `kind`.
            pub fn fields(&self) -> Value {
                match self {
                    $(Self::$type(object) => object.write(),)*
                    Self::Custom(object) => object.value.fields(),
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

stock_kinds! {
    Node = KindRow::global("", "Node", V1, "nodes").short(&["no"]).dumped();
    Pod = KindRow::namespaced("", "Pod", V1, "pods").short(&["po"]).only("status.phase!=Succeeded").dumped();
    Namespace = KindRow::global("", "Namespace", V1, "namespaces").short(&["ns"]).dumped();
    SchedulingClass = KindRow::global("cozystack.io", "SchedulingClass", &["v1alpha1"], "schedulingclasses");
    PersistentVolumeClaim = KindRow::namespaced("", "PersistentVolumeClaim", V1, "persistentvolumeclaims")
        .short(&["pvc"]).dumped();
    PersistentVolume = KindRow::global("", "PersistentVolume", V1, "persistentvolumes")
        .short(&["pv"]).dumped();
    StorageClass = KindRow::global("storage.k8s.io", "StorageClass", V1, "storageclasses")
        .short(&["sc"]).dumped();
    CsiNode = KindRow::global("storage.k8s.io", "CSINode", V1, "csinodes").dumped();
    CsiDriver = KindRow::global("storage.k8s.io", "CSIDriver", V1, "csidrivers").dumped();
    CsiStorageCapacity = KindRow::namespaced("storage.k8s.io", "CSIStorageCapacity", V1, "csistoragecapacities")
        .dumped();
    VolumeAttachment = KindRow::global("storage.k8s.io", "VolumeAttachment", V1, "volumeattachments")
        .dumped();
    DeviceClass = KindRow::global("resource.k8s.io", "DeviceClass", DEVICE_VERSIONS, "deviceclasses");
    ResourceClaim = KindRow::namespaced("resource.k8s.io", "ResourceClaim", DEVICE_VERSIONS, "resourceclaims")
        ;
    ResourceClaimTemplate = KindRow::namespaced("resource.k8s.io", "ResourceClaimTemplate", DEVICE_VERSIONS, "resourceclaimtemplates")
        ;
    ResourceSlice = KindRow::global("resource.k8s.io", "ResourceSlice", DEVICE_VERSIONS, "resourceslices");
    DeviceTaintRule =
        KindRow::global("resource.k8s.io", "DeviceTaintRule", &["v1", "v1beta2", "v1alpha3"], "devicetaintrules");
    PriorityClass = KindRow::global("scheduling.k8s.io", "PriorityClass", V1, "priorityclasses")
        .short(&["pc"]).dumped();
    RuntimeClass = KindRow::global("node.k8s.io", "RuntimeClass", V1, "runtimeclasses").dumped();
    LimitRange = KindRow::namespaced("", "LimitRange", V1, "limitranges").short(&["limits"]).dumped();
    ResourceQuota = KindRow::namespaced("", "ResourceQuota", V1, "resourcequotas").short(&["quota"]).dumped();
    PodDisruptionBudget = KindRow::namespaced("policy", "PodDisruptionBudget", V1, "poddisruptionbudgets")
        .short(&["pdb"]).dumped();
    Service = KindRow::namespaced("", "Service", V1, "services").short(&["svc"]).dumped();
    ReplicationController = KindRow::namespaced("", "ReplicationController", V1, "replicationcontrollers")
        .short(&["rc"]).dumped();
    Deployment = KindRow::namespaced("apps", "Deployment", V1, "deployments").short(&["deploy"]).dumped();
    ReplicaSet = KindRow::namespaced("apps", "ReplicaSet", V1, "replicasets").short(&["rs"]).dumped();
    StatefulSet = KindRow::namespaced("apps", "StatefulSet", V1, "statefulsets").short(&["sts"]).dumped();
    DaemonSet = KindRow::namespaced("apps", "DaemonSet", V1, "daemonsets").short(&["ds"]).dumped();
    Job = KindRow::namespaced("batch", "Job", V1, "jobs").dumped();
    CronJob = KindRow::namespaced("batch", "CronJob", V1, "cronjobs").short(&["cj"]).dumped();
    Rollout = KindRow::namespaced("argoproj.io", "Rollout", &["v1alpha1"], "rollouts").short(&["ro"]);
    HorizontalPodAutoscaler = KindRow::namespaced("autoscaling", "HorizontalPodAutoscaler", &["v2", "v1"], "horizontalpodautoscalers")
        .short(&["hpa"]).dumped();
    MutatingWebhookConfiguration =
        KindRow::global(ADMISSION, "MutatingWebhookConfiguration", V1, "mutatingwebhookconfigurations").dumped();
    ValidatingWebhookConfiguration =
        KindRow::global(ADMISSION, "ValidatingWebhookConfiguration", V1, "validatingwebhookconfigurations").dumped();
    Event = KindRow::namespaced("", "Event", V1, "events").short(&["ev"]).only(TELLING_EVENTS).dumped();


}

/// Makes kinds of an outside system's `object!` types, and lists them in a constant for its row.
///
/// ```text
/// custom_kinds! {
///     pub const KINDS;
///     Queue = KindRow::global("scheduling.volcano.sh", "Queue", &["v1beta1"], "queues").short(&["q"]);
/// }
/// ```
macro_rules! custom_kinds {
    ($visibility:vis const $list:ident; $($type:ident = $row:expr;)*) => {
        $visibility const $list: &[$crate::cluster::Kind] = &[$($type::KIND,)*];

        $(
            impl $type {
                pub const KIND: $crate::cluster::Kind = {
                    static KIND: $crate::cluster::CustomKind = $crate::cluster::CustomKind::of::<$type>($row);
                    $crate::cluster::Kind::Custom(&KIND)
                };
            }

            impl From<$type> for $crate::cluster::Object {
                fn from(object: $type) -> Self {
                    Self::custom($type::KIND, object.key(), object)
                }
            }

            impl $crate::cluster::Stored for $type {
                const KIND: $crate::cluster::Kind = $type::KIND;

                fn within(object: &$crate::cluster::Object) -> Option<&std::sync::Arc<Self>> {
                    object.downcast()
                }
            }
        )*
    };
}

pub(crate) use custom_kinds;

#[derive(Clone, Copy)]
struct Decoder {
    expects: Expects,
    read: fn(Input<'_>) -> Result<Object, Problem>,
}

impl Decoder {
    const fn of<T: Slim + Into<Object>>() -> Self {
        Self { expects: T::EXPECTS, read: |input| T::read(input).map(T::into) }
    }
}

/// Takes an object of a kind that is known only at run time.
pub struct ObjectSlot {
    decoder: Decoder,
    pub object: Option<Object>,
}

impl Slot for ObjectSlot {
    fn expects(&self) -> Expects {
        self.decoder.expects
    }

    fn fill(&mut self, input: Input<'_>) -> Result<(), Problem> {
        self.object = Some((self.decoder.read)(input)?);
        Ok(())
    }
}

/// An outside system's kind. Its group and name are its identity.
pub struct CustomKind {
    row: KindRow,
    decoder: Decoder,
}

impl CustomKind {
    pub const fn of<T: Slim + Into<Object>>(row: KindRow) -> Self {
        Self { row, decoder: Decoder::of::<T>() }
    }

    fn identity(&self) -> (&str, &str) {
        (self.row.name, self.row.group)
    }
}

impl fmt::Debug for CustomKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.row.name, self.row.group)
    }
}

impl PartialEq for CustomKind {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for CustomKind {}

impl Ord for CustomKind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl PartialOrd for CustomKind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for CustomKind {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}

#[derive(Debug)]
pub struct CustomObject {
    kind: Kind,
    key: Key,
    /// An `Arc` of the kind's slim type.
    value: Box<dyn CustomValue>,
}

pub trait CustomValue: Any + fmt::Debug + Send + Sync {
    fn fields(&self) -> Value;
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Slim + PartialEq + fmt::Debug + Send + Sync + 'static> CustomValue for Arc<T> {
    fn fields(&self) -> Value {
        T::write(self)
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl PartialEq for CustomObject {
    fn eq(&self, other: &Self) -> bool {
        self.value.equals(&*other.value)
    }
}

impl Eq for CustomObject {}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde::Deserialize;

    use std::collections::BTreeSet;

    use serde_json::json;

    use super::*;
    use crate::cluster::Cluster;
    use crate::cluster::api::slim::object;

    object! {
        pub struct VolcanoGroup { pub min_member: i32 }
        pub struct PluginsGroup { pub min_member: i32 }
    }

    custom_kinds! {
        const GROUPS;
        VolcanoGroup = KindRow::namespaced("scheduling.volcano.sh", "PodGroup", &["v1beta1"], "podgroups");
        PluginsGroup = KindRow::namespaced("scheduling.x-k8s.io", "PodGroup", &["v1alpha1"], "podgroups");
    }

    #[test]
    fn kinds_of_one_name_in_different_groups_stay_apart() {
        let group = |kind: Kind, size: i32| {
            let document = json!({"metadata": {"name": "train"}, "minMember": size});
            kind.decode(document).unwrap().or_in_namespace("ml")
        };
        let (mut cluster, key) = (Cluster::default(), Key::new("ml", "train"));
        cluster.put(group(VolcanoGroup::KIND, 8));
        assert_eq!(cluster.find::<PluginsGroup>(&key), Ok(None));
        cluster.put(group(PluginsGroup::KIND, 2));
        assert_eq!(cluster.get::<VolcanoGroup>(&key).unwrap().min_member, 8);
        assert_eq!(cluster.all::<PluginsGroup>().map(|group| group.min_member).collect_vec(), [2]);
        assert_eq!(group(VolcanoGroup::KIND, 8), group(VolcanoGroup::KIND, 8));
        assert_ne!(group(VolcanoGroup::KIND, 8), group(PluginsGroup::KIND, 8));
        assert_eq!(group(PluginsGroup::KIND, 2).to_json()["apiVersion"], "scheduling.x-k8s.io/v1alpha1");

        let find = |group| Kind::find_among(GROUPS.iter().copied(), group, "PodGroup");
        assert_eq!(find(Some("scheduling.x-k8s.io")), Some(PluginsGroup::KIND));
        assert_eq!([find(None), find(Some("scheduling.k8s.io"))], [None, None]);
    }

    #[test]
    fn each_kind_is_found_by_its_qualified_name() {
        for kind in Kind::all() {
            assert_eq!(Kind::from_qualified_name(&kind.qualified_name()), Some(kind));
        }
        assert_eq!(Kind::from_qualified_name("Service.serving.knative.dev"), None);
    }

    #[test]
    fn a_kind_answers_to_the_names_that_kubectl_takes() {
        for name in ["deploy", "Deployment", "deployments", "deployment.apps", "deployments.v1.apps"] {
            assert!(Kind::Deployment.is_called(name), "{name}");
        }
        assert!(!Kind::Job.is_called("jobs.batch.volcano.sh"));
    }

    #[test]
    fn the_viewer_role_grants_every_kind_and_no_other() {
        let role: Value = serde_saphyr::from_str(include_str!("../../../deploy/viewer.yaml")).unwrap();
        let texts = |list: &Value| Vec::<String>::deserialize(list).unwrap();
        let rules = role["rules"].as_array().unwrap().iter();
        let granted: BTreeSet<_> = rules
            .filter(|rule| texts(&rule["verbs"]) == ["get", "list", "watch"])
            .flat_map(|rule| {
                texts(&rule["apiGroups"]).into_iter().cartesian_product(texts(&rule["resources"]))
            })
            .collect();
        let read: BTreeSet<_> = Kind::all().map(|kind| (kind.group().into(), kind.plural().into())).collect();
        let differing = granted.symmetric_difference(&read).collect_vec();
        assert!(differing.is_empty(), "add to deploy/viewer.yaml, or remove from it: {differing:?}");
    }

    #[test]
    fn the_manual_gives_the_dump_command() {
        let command = Kind::dump_command();
        assert!(include_str!("../../../docs/recordings.md").contains(&command), "write there: {command}");
    }
}
