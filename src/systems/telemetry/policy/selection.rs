//! Which policy a pod is scheduled under.

use super::{Policy, StrategyKind, Warning};
use crate::cluster::api::Container;
use crate::cluster::{Cluster, Gap, Key, Pod};

pub const POLICY_LABEL: &str = "telemetry-policy";
/// The scheduler calls TAS only for pods that ask for this. Resource fit ignores it.
pub const SCHEDULING_RESOURCE: &str = "telemetry/scheduling";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The policy whose `dontschedule` and `scheduleonmetric` apply.
    pub policy: Option<Policy>,
    pub warnings: Vec<Warning>,
}

/// Fails where the pod uses a policy that cannot be read.
pub fn select(cluster: &Cluster, pod: &Pod) -> Result<Selection, Gap> {
    let asks = |container: &Container| {
        let resources = &container.resources;
        resources.limits.contains(SCHEDULING_RESOURCE) || resources.requests.contains(SCHEDULING_RESOURCE)
    };
    let unrestricted = |warning| Selection { policy: None, warnings: vec![warning] };
    let key = pod.labels().get(POLICY_LABEL).map(|name| Key::new(pod.namespace().clone(), name.clone()));
    Ok(match (key, pod.spec().all_containers().any(asks)) {
        (None, false) => Selection::default(),
        (None, true) => unrestricted(Warning::ResourceWithoutLabel),
        (Some(key), false) => unrestricted(Warning::LabelWithoutResource(key)),
        (Some(key), true) => match cluster.find(&key)?.map(Policy::new) {
            None => unrestricted(Warning::NoSuchPolicy(key)),
            Some(policy) => {
                let warnings = policy.warnings_of(cluster, |kind: StrategyKind| !kind.writes_labels());
                Selection { policy: Some(policy), warnings }
            }
        },
    })
}
