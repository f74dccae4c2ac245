//! Why the API server would refuse a workload itself, whatever its pods are like.

use super::{AdmissionError, quota};
use crate::cluster::api::{
    ClaimTemplate, IntOrPercent, LimitItem, LimitRange, PersistentVolumeClaim, Workload,
};
use crate::cluster::{Cluster, Field, Key, Kind, Object, Quantity, Str};

const STORAGE: &str = "storage";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WorkloadRefusal {
    /// The workload exists, and this field of it cannot change.
    Immutable(&'static str),
    SelectorMissesTemplate,
    /// `maxSurge` and `maxUnavailable` are both 0.
    CannotRoll,
    /// This quota allows no more objects of its kind.
    TooMany(Str),
    /// The claims that come with it would take more of this than a quota has left.
    ClaimsOverQuota {
        quota: Str,
        resource: Str,
        over: Quantity,
    },
    /// The size of one of them is outside this LimitRange.
    ClaimOutOfRange {
        claim: Str,
        range: Str,
    },
}

impl WorkloadRefusal {
    /// For a manifest that is about to be applied. What a manifest leaves out is not held against it.
    pub fn of(cluster: &Cluster, written: &Object) -> Option<Self> {
        let (kind, new) = (written.kind(), written.workload()?);
        let stored = cluster.object(kind, &written.key());
        if stored == Some(written) {
            return None;
        }
        let beside_the_cluster = match stored.and_then(Object::workload) {
            Some(old) => immutable_change(cluster, kind, old, new).map(Self::Immutable),
            None => match quota::refusal_of_object(cluster, kind, &new.metadata.namespace) {
                Some(AdmissionError::QuotaExceeded { quota, .. }) => Some(Self::TooMany(quota)),
                _ => None,
            },
        };
        Self::invalid(kind, new)
            .or(beside_the_cluster)
            .or_else(|| Self::of_claims(cluster, new, stored.is_none()))
    }

    fn of_claims(cluster: &Cluster, workload: &Workload, is_new: bool) -> Option<Self> {
        let namespace = &workload.metadata.namespace;
        let sources =
            workload.template().spec.volumes.iter().flat_map(|volume| &volume.persistent_volume_claim);
        let claims = sources.filter_map(|source| {
            cluster.get::<PersistentVolumeClaim>(&Key::new(namespace.clone(), source.claim_name.clone()))
        });
        let planned: Vec<_> = claims.filter(|claim| claim.is_planned()).collect();
        let templates = workload.spec.volume_claim_templates.iter().filter(|_| is_new);
        let mut written = templates
            .map(|it| (&it.metadata, &it.spec))
            .chain(planned.iter().map(|it| (&it.metadata, &it.spec)));
        let out_of_range = written.find_map(|(metadata, spec)| {
            let size = spec.resources.requests.get(STORAGE)?;
            let refuses = |item: &LimitItem| {
                item.kind == Kind::PersistentVolumeClaim.name()
                    && (item.min.get(STORAGE).is_some_and(|least| size < least)
                        || item.max.get(STORAGE).is_some_and(|most| size > most))
            };
            let range = cluster
                .in_namespace::<LimitRange>(namespace)
                .find(|range| range.spec.limits.iter().any(refuses))?;
            Some(Self::ClaimOutOfRange { claim: metadata.name.clone(), range: range.metadata.name.clone() })
        });
        let over_quota = || planned.iter().find_map(|claim| quota::excess_of_planned(cluster, claim));
        out_of_range.or_else(|| {
            over_quota().map(|(quota, resource, over)| Self::ClaimsOverQuota { quota, resource, over })
        })
    }

    fn invalid(kind: Kind, workload: &Workload) -> Option<Self> {
        let is_zero =
            |limit: &Option<IntOrPercent>| limit.as_ref().is_some_and(|limit| limit.of(100, true) == 0);
        let strategy = match kind {
            Kind::Deployment => &workload.spec.strategy,
            _ => &workload.spec.update_strategy,
        };
        let limits = &strategy.rolling_update;
        let labels = &workload.template().metadata.labels;
        if has_fixed_selector(kind)
            && workload.spec.selector.as_ref().is_some_and(|selector| !selector.matches(labels))
        {
            Some(Self::SelectorMissesTemplate)
        } else {
            (is_zero(&limits.max_surge) && is_zero(&limits.max_unavailable)).then_some(Self::CannotRoll)
        }
    }
}

fn has_fixed_selector(kind: Kind) -> bool {
    matches!(kind, Kind::Deployment | Kind::ReplicaSet | Kind::StatefulSet | Kind::DaemonSet)
}

fn immutable_change(cluster: &Cluster, kind: Kind, old: &Workload, new: &Workload) -> Option<&'static str> {
    let selectors = old.spec.selector.as_ref().zip(new.spec.selector.as_ref());
    let is_set = kind == Kind::StatefulSet && !old.template().spec.containers.is_empty();
    let claims = |set: &Workload| Vec::from_iter(set.spec.volume_claim_templates.iter().map(as_stored));
    let keeps_policy = new.spec.pod_management_policy.is_empty()
        || cluster.field_gap(Field::PodManagementPolicy).is_some()
        || old.is_ordered() == new.is_ordered();
    [
        ("selector", has_fixed_selector(kind) && selectors.is_some_and(|(old, new)| old != new)),
        ("volumeClaimTemplates", is_set && claims(old) != claims(new)),
        ("podManagementPolicy", is_set && !keeps_policy),
    ]
    .into_iter()
    .find_map(|(field, has_changed)| has_changed.then_some(field))
}

/// The parts of it that no default fills in.
fn as_stored(ClaimTemplate { metadata, spec }: &ClaimTemplate) -> impl PartialEq + use<> {
    (
        metadata.name.clone(),
        spec.resources.requests.clone(),
        spec.storage_class_name.clone(),
        spec.access_modes.clone(),
    )
}
