//! A proxy's annotations quote its pod, env values and all.

use super::marks::{PROXY_CONSTRAINTS, SOURCE_MANIFEST};
use crate::cluster::api::{PodManifest, PodSpec};
use crate::source::recording::{Extension, slimmed};

pub struct Anonymizing;

impl Extension for Anonymizing {
    fn vocabulary(&self) -> &'static str {
        "multicluster.admiralty.io multicluster-scheduler enabled virtual-kubelet.io/provider admiralty-proxy \
         admiralty-candidate elect no-reservation proxy-pod-scheduling-constraints \
         use-constraints-from-spec-for-proxy no-prefix-label-regexp sourcepod-manifest is-reserved is-allowed \
         pod-missing-since parent-uid has-finalizer global is-delegate original-selector restartedAt \
         target-namespace io.cilium/global-service"
    }

    fn holds_document(&self, annotation: &str) -> bool {
        [SOURCE_MANIFEST, PROXY_CONSTRAINTS].contains(&annotation)
    }

    fn without_secrets(&self, annotation: &str, text: &str) -> Option<String> {
        match annotation {
            SOURCE_MANIFEST => Some(slimmed::<PodManifest>(text)),
            PROXY_CONSTRAINTS => Some(slimmed::<PodSpec>(text)),
            _ => None,
        }
    }
}
