//! What Admiralty's labels and annotations mean.

use crate::systems::admiralty::marks::*;

/// `None` for a key that is not Admiralty's.
pub fn meaning(key: &str, value: &str) -> Option<String> {
    let is_off_in_vain = value == "false"
        && [ELECT, NO_RESERVATION, CONSTRAINTS_FROM_SPEC, IS_RESERVED, IS_ALLOWED, IS_COPY].contains(&key);
    let meaning = match (key, value) {
        (ELECT, _) => "the pod asks to run in a target cluster",
        (NO_RESERVATION, _) => "a target is picked by its totals, with no trial placement there",
        (PROXY_CONSTRAINTS, _) => "constraints that choose the cluster",
        (CONSTRAINTS_FROM_SPEC, _) => "the spec's constraints choose the cluster, not the node",
        (NO_PREFIX_PATTERN, _) => "labels that match this keep their keys in the target",
        (SOURCE_MANIFEST, _) => "the pod as it was written, with its real constraints",
        (IS_RESERVED, _) => "the target has found a node",
        (IS_ALLOWED, _) => "the source has picked this candidate",
        (POD_MISSING_SINCE, _) => "when the chaperon's pod was found gone",
        (PARENT_UID, _) => "its parent's UID in the source cluster",
        (PARENT_CLUSTER, "") => "the source cluster, which has not been given a name",
        (PARENT_CLUSTER, _) => "the name of the source cluster",
        (PARENT_NAME, _) => "its parent's name in the source cluster",
        (PARENT_NAMESPACE, _) => "its parent's namespace in the source cluster",
        (HAS_FINALIZER, _) => "lets an uninstall find Admiralty's finalizers",
        (GLOBAL, _) => "it spans clusters",
        (IS_COPY, _) => "a copy from the source cluster, not copied onward",
        (ORIGINAL_SELECTOR, _) => "the selector before its keys were prefixed",
        (RESTARTED_AT, _) => "Admiralty restarted itself because a target changed",
        (TARGET_NAMESPACE, _) => "the namespace of the Target that this virtual node stands for",
        (TARGET_NAME, _) => "the Target that this virtual node stands for",
        (CLUSTER_TARGET_NAME, _) => "the ClusterTarget that this virtual node stands for",
        (PROVIDER_LABEL, PROVIDER) => "a virtual node: it stands for a whole target cluster",
        (WEBHOOK_LABEL, "enabled") => "elected pods created in this namespace become proxies",
        (CILIUM_GLOBAL, "true") => "Cilium's cluster mesh balances it across clusters",
        _ if key.starts_with(PREFIX) => "a label of the source pod, prefixed for the target",
        _ => return None,
    };
    Some(format!("{meaning}{}", if is_off_in_vain { " (any value switches this on)" } else { "" }))
}
