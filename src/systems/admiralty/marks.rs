//! The labels, annotations and names by which Admiralty 0.17 marks its objects.

use super::api::PodChaperon;
use crate::cluster::api::Node;
use crate::cluster::{Key, Pod, Str};
use crate::merge::Origin;

macro_rules! keys {
    ($($name:ident = $key:literal;)*) => {
        $(pub const $name: &str = concat!("multicluster.admiralty.io/", $key);)*
    };
}

keys! {
    PREFIX = "";
    ELECT = "elect";
    NO_RESERVATION = "no-reservation";
    PROXY_CONSTRAINTS = "proxy-pod-scheduling-constraints";
    CONSTRAINTS_FROM_SPEC = "use-constraints-from-spec-for-proxy-pod-scheduling";
    NO_PREFIX_PATTERN = "no-prefix-label-regexp";
    SOURCE_MANIFEST = "sourcepod-manifest";
    IS_RESERVED = "is-reserved";
    IS_ALLOWED = "is-allowed";
    POD_MISSING_SINCE = "pod-missing-since";
    PARENT_UID = "parent-uid";
    PARENT_CLUSTER = "parent-cluster-name";
    PARENT_NAME = "parent-name";
    PARENT_NAMESPACE = "parent-namespace";
    HAS_FINALIZER = "has-finalizer";
    GLOBAL = "global";
    IS_COPY = "is-delegate";
    ORIGINAL_SELECTOR = "original-selector";
    RESTARTED_AT = "restartedAt";
    TARGET_NAMESPACE = "target-namespace";
    TARGET_NAME = "target-name";
    CLUSTER_TARGET_NAME = "cluster-target-name";
}

/// The origin of what the pod inside a proxy's annotation asks for.
pub const SOURCE_POD: Origin = Origin::System("source pod");

pub const PROXY_SCHEDULER: &str = "admiralty-proxy";
pub const CANDIDATE_SCHEDULER: &str = "admiralty-candidate";
pub const PROVIDER_LABEL: &str = "virtual-kubelet.io/provider";
pub const PROVIDER: &str = "admiralty";
pub const WEBHOOK_LABEL: &str = "multicluster-scheduler";
pub const CILIUM_GLOBAL: &str = "io.cilium/global-service";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It asked to run in another cluster, and was never turned into a proxy.
    Elected,
    Proxy,
    Candidate,
    Delegate,
}

impl Role {
    pub fn of(pod: &Pod) -> Option<Self> {
        if pod.scheduler_name() == PROXY_SCHEDULER {
            Some(Self::Proxy)
        } else if pod.scheduler_name() == CANDIDATE_SCHEDULER || has_chaperon(pod) {
            Some(if pod.node.is_some() { Self::Delegate } else { Self::Candidate })
        } else {
            pod.annotations().contains(ELECT).then_some(Self::Elected)
        }
    }
}

/// The only sign of a pod that keeps its own scheduler, under `no-reservation`.
pub(super) fn has_chaperon(pod: &Pod) -> bool {
    pod.controller().is_some_and(|owner| owner.kind == PodChaperon::KIND.name())
}

/// For a virtual node, its Target, or with no namespace its ClusterTarget.
pub fn target_of(node: &Node) -> Option<Key> {
    let labels = &node.metadata.labels;
    labels.has(PROVIDER_LABEL, PROVIDER).then(|| match labels.get(TARGET_NAME) {
        Some(name) => Key::new(labels.get(TARGET_NAMESPACE).cloned().unwrap_or_default(), name.clone()),
        None => Key::global(labels.get(CLUSTER_TARGET_NAME).unwrap_or(&node.metadata.name).clone()),
    })
}

/// The key that a label gets on a delegate.
pub(super) fn prefixed(key: &str) -> Str {
    format!("{PREFIX}{}", key.rsplit('/').next().unwrap_or(key)).into()
}
