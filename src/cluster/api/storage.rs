use super::slim::{object, open_enum, slim};
use super::{Meta, ObjectReference, Requirements};
use crate::cluster::{LabelSelector, NodeSelector, Quantity, ResourceList, Str};

const BETA_CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
pub const BIND_COMPLETED_ANNOTATION: &str = "pv.kubernetes.io/bind-completed";
pub const SELECTED_NODE_ANNOTATION: &str = "volume.kubernetes.io/selected-node";
/// Marks a claim that exists only in a manifest so far.
pub const PLANNED_ANNOTATION: &str = "podfit/planned";

object! {
    pub struct PersistentVolumeClaim {
        pub spec: ClaimSpec,
        pub status: StoragePhase,
    }

    pub struct PersistentVolume {
        pub spec: VolumeSpec,
        pub status: StoragePhase,
    }

    pub struct StorageClass {
        pub provisioner: Str,
        pub volume_binding_mode: BindingMode,
        pub allowed_topologies: Vec<TopologyTerm>,
    }

    pub struct CsiNode {
        pub spec: CsiNodeSpec,
    }

    pub struct CsiDriver {
        pub spec: CsiDriverSpec,
    }

    pub struct CsiStorageCapacity {
        pub storage_class_name: Str,
        pub node_topology: Option<LabelSelector>,
        pub capacity: Option<Quantity>,
        pub maximum_volume_size: Option<Quantity>,
    }

    pub struct VolumeAttachment {
        pub spec: AttachmentSpec,
    }
}

slim! {
    pub struct ClaimTemplate {
        pub metadata: Meta,
        pub spec: ClaimSpec,
    }

    pub struct ClaimSpec {
        pub access_modes: Vec<Str>,
        pub resources: Requirements,
        pub selector: Option<LabelSelector>,
        /// Absent asks for the default class; empty asks for none.
        pub storage_class_name: Option<Str>,
        pub volume_attributes_class_name: Str,
        pub volume_mode: Str,
        pub volume_name: Str,
    }

    pub struct StoragePhase {
        pub phase: Str,
    }

    pub struct VolumeSpec {
        pub access_modes: Vec<Str>,
        pub capacity: ResourceList,
        pub claim_ref: Option<ObjectReference>,
        pub node_affinity: VolumeNodeAffinity,
        pub storage_class_name: Str,
        pub volume_attributes_class_name: Str,
        pub volume_mode: Str,
        pub csi: Option<CsiSource>,
        pub aws_elastic_block_store: Option<Box<Disk>>,
        pub gce_persistent_disk: Option<Box<Disk>>,
        pub azure_disk: Option<Box<Disk>>,
        pub cinder: Option<Box<Disk>>,
        pub portworx_volume: Option<Box<Disk>>,
    }

    pub struct VolumeNodeAffinity {
        pub required: Option<NodeSelector>,
    }

    pub struct CsiSource {
        pub driver: Str,
        pub volume_handle: Str,
    }

    /// What identifies an in-tree disk. Each kind of disk sets its own few fields.
    pub struct Disk {
        #[serde(rename = "volumeID")]
        pub volume_id: Str,
        pub pd_name: Str,
        #[serde(rename = "diskURI")]
        pub disk_uri: Str,
        pub iqn: Str,
        pub monitors: Vec<Str>,
        pub pool: Str,
        pub image: Str,
        pub read_only: bool,
    }

    pub struct TopologyTerm {
        pub match_label_expressions: Vec<TopologyValues>,
    }

    pub struct TopologyValues {
        pub key: Str,
        pub values: Vec<Str>,
    }

    pub struct CsiNodeSpec {
        pub drivers: Vec<CsiNodeDriver>,
    }

    pub struct CsiNodeDriver {
        pub name: Str,
        pub allocatable: VolumeCount,
        pub topology_keys: Vec<Str>,
    }

    pub struct VolumeCount {
        pub count: Option<i32>,
    }

    pub struct CsiDriverSpec {
        pub storage_capacity: bool,
        pub attach_required: Option<bool>,
        pub prevent_pod_scheduling_if_missing: bool,
    }

    pub struct AttachmentSpec {
        pub attacher: Str,
        pub node_name: Str,
        pub source: AttachmentSource,
    }

    pub struct AttachmentSource {
        pub persistent_volume_name: Str,
    }
}

open_enum! {
    pub enum BindingMode { Immediate, WaitForFirstConsumer }
}

impl PersistentVolumeClaim {
    /// Whether it exists only in a manifest or a template so far.
    pub fn is_planned(&self) -> bool {
        self.metadata.annotations.contains(PLANNED_ANNOTATION)
    }

    pub fn class_name(&self) -> &str {
        let annotated = self.metadata.annotations.get(BETA_CLASS_ANNOTATION);
        annotated.or(self.spec.storage_class_name.as_ref()).map_or("", Str::as_str)
    }

    /// The scheduler goes by the annotation and never by the phase.
    pub fn is_bound(&self) -> bool {
        !self.spec.volume_name.is_empty() && self.metadata.annotations.contains(BIND_COMPLETED_ANNOTATION)
    }

    pub fn size(&self) -> Quantity {
        self.spec.resources.requests.get("storage").copied().unwrap_or_default()
    }
}

impl PersistentVolume {
    pub fn class_name(&self) -> &str {
        self.metadata.annotations.get(BETA_CLASS_ANNOTATION).unwrap_or(&self.spec.storage_class_name)
    }

    pub fn size(&self) -> Quantity {
        self.spec.capacity.get("storage").copied().unwrap_or_default()
    }
}

impl StorageClass {
    pub fn is_default(&self) -> bool {
        ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"]
            .iter()
            .any(|key| self.metadata.annotations.has(key, "true"))
    }

    pub fn binds_late(&self) -> bool {
        self.volume_binding_mode == BindingMode::WaitForFirstConsumer
    }

    pub fn provisions(&self) -> bool {
        !matches!(self.provisioner.as_str(), "" | "kubernetes.io/no-provisioner")
    }
}
