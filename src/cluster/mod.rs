//! A compact, indexed picture of a cluster, changed by [`Delta`]s. Cloning one is cheap.

pub mod api;
pub mod codec;
mod cohorts;
mod coverage;
mod delta;
mod demand;
mod fields;
mod host;
mod hosts;
mod identity;
mod key;
mod kind_row;
mod kinds;
mod map;
mod metrics;
pub mod near_miss;
mod node_id;
mod nodes;
mod owners;
mod picture;
mod pod;
mod programs;
mod quantity;
mod release;
mod release_signs;
mod replica;
mod shared;
mod short_names;
mod small_set;
mod time;
mod topology;

pub use api::selector::{
    LabelSelector, NodeSelector, NodeTerm, Operator, Requirement, is_label_key, is_label_value,
};
pub use cohorts::{Cohort, Member};
pub use coverage::{Coverage, Damage, Gap, GapCause, Outage};
pub use delta::Delta;
pub use demand::{CPU, Demand, EPHEMERAL_STORAGE, MEMORY, PODS, Resources, is_extended_resource};
pub use fields::{FIELD_SET, Field, FieldSet};
pub use host::{Host, Level};
pub use hosts::Levels;
pub use identity::{POD_INDEX_LABEL, POD_NAME_LABEL, is_identity_label};
pub use key::Key;
pub use kind_row::KindRow;
pub(crate) use kinds::{CustomKind, custom_kinds};
pub use kinds::{Kind, Object, Stored};
pub use map::{Annotations, Labels, Map, ResourceList};
pub use metrics::{MetricId, Metrics, Reading, Sample};
pub use node_id::{NodeId, NodeSet};
pub use nodes::Nodes;
pub use owners::{attachments_of, is_superseded, owner_of, owners, pods_of, replica_sets_of, workload_of};
pub use picture::{Cluster, Heading, Mark};
pub use pod::{DEFAULT_SCHEDULER, Pod, Shape, Template};
pub use programs::container_running;
pub use quantity::Quantity;
pub use release::{Behaviour, Release};
pub use release_signs::ReleaseSource;
pub use replica::Role;
pub use shared::Shared;
pub use short_names::ShortNames;
pub use time::Time;
pub use topology::{DomainId, Topology};

/// Text from a cluster: inline when short, shared when long.
pub type Str = smol_str::SmolStr;

type FastMap<K, V> =
    imbl::GenericHashMap<K, V, foldhash::fast::RandomState, imbl::shared_ptr::DefaultSharedPtr>;

pub const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
pub const REGION_LABEL: &str = "topology.kubernetes.io/region";
pub const DEFAULT_NAMESPACE: &str = "default";
