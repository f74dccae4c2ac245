//! What a controller makes different in each replica, kept apart so that replicas share their template.

use super::api::PodSpec;
use super::{LabelSelector, Labels};

pub const POD_NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";
pub const POD_INDEX_LABEL: &str = "apps.kubernetes.io/pod-index";
const IDENTITY_LABELS: [&str; 3] =
    [POD_NAME_LABEL, POD_INDEX_LABEL, "batch.kubernetes.io/job-completion-index"];

/// Each part is whole, and is there only where it differs from the template's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Identity {
    pub labels: Option<Labels>,
    pub spec: Option<Box<PodSpec>>,
}

pub fn is_identity_label(key: &str) -> bool {
    IDENTITY_LABELS.contains(&key)
}

impl Identity {
    /// Takes an ordinal's labels, the names of its claims and a daemon's node out of a pod's labels and spec.
    pub fn take(labels: &mut Labels, spec: &mut PodSpec, is_daemon: bool) -> Option<Self> {
        let has_node = is_daemon && spec.affinity.node_affinity.required.is_some();
        let name = labels.get(POD_NAME_LABEL).filter(|name| !name.is_empty());
        let is_its_claim = |claim: &str| name.is_some_and(|name| claim.ends_with(name.as_str()));
        let has_claims = spec
            .volumes
            .iter()
            .flat_map(|volume| &volume.persistent_volume_claim)
            .any(|source| is_its_claim(&source.claim_name));
        let own_spec = (has_node || has_claims).then(|| Box::new(spec.clone()));
        if let Some(name) = name.filter(|_| has_claims) {
            spec.volumes.edit(|volumes| {
                for source in volumes.iter_mut().flat_map(|volume| &mut volume.persistent_volume_claim) {
                    if let Some(stem) = source.claim_name.strip_suffix(name.as_str()) {
                        source.claim_name = stem.into();
                    }
                }
            });
        }
        if has_node {
            spec.affinity.edit(|affinity| affinity.node_affinity.required = None);
        }
        let has_labels = labels.keys().any(|key| is_identity_label(key));
        let own_labels = has_labels.then(|| {
            let shared = labels
                .iter()
                .filter(|(key, _)| !is_identity_label(key))
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect();
            std::mem::replace(labels, shared)
        });
        (own_labels.is_some() || own_spec.is_some()).then_some(Self { labels: own_labels, spec: own_spec })
    }
}

impl LabelSelector {
    /// Whether it can tell replicas of one template apart.
    pub fn names_identity(&self) -> bool {
        self.match_labels
            .keys()
            .chain(self.match_expressions.iter().map(|rule| &rule.key))
            .any(|key| is_identity_label(key))
    }
}

impl PodSpec {
    /// Whether one of its rules on other pods can.
    pub fn names_identity(&self) -> bool {
        let spreads = || self.topology_spread_constraints.iter();
        let selectors = self
            .affinity
            .pod_terms()
            .map(|term| &term.label_selector)
            .chain(spreads().map(|spread| &spread.label_selector));
        let of_terms = self
            .affinity
            .pod_terms()
            .flat_map(|term| term.match_label_keys.iter().chain(&term.mismatch_label_keys));
        let mut keys = of_terms.chain(spreads().flat_map(|spread| &spread.match_label_keys));
        selectors.flatten().any(LabelSelector::names_identity) || keys.any(|key| is_identity_label(key))
    }
}
