//! Admiralty's objects, `multicluster.admiralty.io/v1alpha1`.

use super::slim::{object, slim};
use super::{PodSpec, PodStatus};
use crate::cluster::Str;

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
