//! Admiralty's objects, `multicluster.admiralty.io/v1alpha1`.

use crate::cluster::api::slim::{object, slim};
use crate::cluster::api::{PodSpec, PodStatus};
use crate::cluster::{KindRow, Str, custom_kinds};

const GROUP: &str = "multicluster.admiralty.io";

custom_kinds! {
    pub const KINDS;
    Target = KindRow::namespaced(GROUP, "Target", &["v1alpha1"], "targets");
    ClusterTarget = KindRow::global(GROUP, "ClusterTarget", &["v1alpha1"], "clustertargets");
    PodChaperon = KindRow::namespaced(GROUP, "PodChaperon", &["v1alpha1"], "podchaperons");
}

object! {
    pub struct Target {
        pub spec: TargetSpec,
    }

    pub struct ClusterTarget {
        pub spec: TargetSpec,
    }

    pub struct PodChaperon {
        pub spec: PodSpec,
        pub status: PodStatus,
    }
}

slim! {
    pub struct TargetSpec {
        #[serde(rename = "self")]
        pub is_self: bool,
        pub kubeconfig_secret: Option<SecretName>,
    }

    /// Only ever shown: podfit never reads the Secret.
    pub struct SecretName {
        pub name: Str,
        pub context: Str,
    }
}
