//! The fields that an older API server drops from a new pod without a word.

use crate::cluster::api::{Affinity, PodSpec};
use crate::cluster::{Behaviour, Cluster, Shared};

/// A field's name, the behaviour that keeps it, and how to take it out of a spec.
type GatedField = (&'static str, Behaviour, fn(&mut PodSpec));

const FIELDS: [GatedField; 3] = [
    ("matchLabelKeys and mismatchLabelKeys of pod affinity", Behaviour::AffinityLabelKeys, drop_label_keys),
    ("spec.resources", Behaviour::PodLevelResources, |spec| spec.resources = Default::default()),
    ("spec.resourceClaims", Behaviour::ResourceClaims, |spec| spec.resource_claims.clear()),
];

fn drop_label_keys(spec: &mut PodSpec) {
    let mut affinity = Affinity::clone(&spec.affinity);
    for term in affinity.pod_affinity.terms_mut().chain(affinity.pod_anti_affinity.terms_mut()) {
        (term.match_label_keys, term.mismatch_label_keys) = Default::default();
    }
    spec.affinity = Shared::new(affinity);
}

/// Returns the names of those that the spec had.
pub(super) fn drop_from(spec: &mut PodSpec, cluster: &Cluster) -> Vec<&'static str> {
    let mut dropped = Vec::new();
    for (name, behaviour, take_out) in FIELDS.into_iter().filter(|field| !cluster.release().has(field.1)) {
        let is_set_in = |spec: &PodSpec| {
            let mut without = spec.clone();
            take_out(&mut without);
            without != *spec
        };
        // A stored object proves that the gate has been switched on.
        let is_on = || {
            (behaviour == Behaviour::ResourceClaims
                && cluster.objects(crate::cluster::Kind::DeviceClass).len() > 0)
                || cluster.cohorts().any(|cohort| is_set_in(&cohort.template.spec))
                || cluster.waiting_pods().any(|pod| !pod.uid.is_empty() && is_set_in(pod.spec()))
        };
        if is_set_in(spec) && !is_on() {
            take_out(spec);
            dropped.push(name);
        }
    }
    dropped
}
