//! Whether a ResourceQuota would refuse a pod.

use super::{AdmissionError, admission};
use crate::cluster::api::{PodSpec, ResourceQuota, ScopeRequirement};
use crate::cluster::{CPU, Cluster, MEMORY, Operator, PODS, Pod, Quantity, Requirement, Str};

pub(super) fn refusal(cluster: &Cluster, pod: &Pod) -> Option<AdmissionError> {
    let mut quotas =
        cluster.in_namespace::<ResourceQuota>(pod.namespace()).filter(|quota| covers(quota, pod.spec()));
    quotas.find_map(|quota| unstated(quota, pod.spec()).or_else(|| exceeded(cluster, quota, pod)))
}

/// Whether a quota's name counts limits, and the resource that it counts.
fn counted(name: &str) -> (bool, &str) {
    name.strip_prefix("limits.")
        .map_or((false, name.strip_prefix("requests.").unwrap_or(name)), |resource| (true, resource))
}

fn usage(spec: &PodSpec, name: &str) -> Quantity {
    if matches!(name, PODS | "count/pods") {
        return Quantity::from_units(1);
    }
    let ((of_limits, resource), totals) = (counted(name), admission::totals(spec));
    let own = if of_limits { totals.limits.get(resource) } else { totals.requests.get(resource) };
    let overhead = spec.overhead.get(resource).filter(|_| !of_limits || own.is_some());
    own.into_iter().chain(overhead).copied().sum()
}

fn unstated(quota: &ResourceQuota, spec: &PodSpec) -> Option<AdmissionError> {
    let has_pod_level = spec.resources != Default::default();
    quota.spec.hard.keys().filter(|_| !has_pod_level).find_map(|name| {
        let (of_limits, resource) =
            Some(counted(name)).filter(|(_, resource)| matches!(*resource, CPU | MEMORY))?;
        let container = spec.all_containers().find(|container| {
            !if of_limits {
                container.resources.limits.contains(resource)
            } else {
                container.resources.requests.contains(resource)
            }
        })?;
        Some(AdmissionError::QuotaNeeds {
            quota: quota.metadata.name.clone(),
            resource: name.clone(),
            container: container.name.clone(),
        })
    })
}

/// A quota that no controller has seen yet has no usage of its own.
fn used(cluster: &Cluster, quota: &ResourceQuota, name: &str) -> Quantity {
    quota.status.used.get(name).copied().unwrap_or_else(|| {
        let pods = cluster.in_namespace::<Pod>(&quota.metadata.namespace);
        let counted = pods.filter(|pod| !pod.is_finished() && covers(quota, pod.spec()));
        counted.map(|pod| usage(pod.spec(), name)).sum()
    })
}

/// The tightest quota on a pod, and how many more such pods it admits.
pub fn quota_room(cluster: &Cluster, pod: &Pod) -> Option<(Str, usize)> {
    let quotas =
        cluster.in_namespace::<ResourceQuota>(pod.namespace()).filter(|quota| covers(quota, pod.spec()));
    let bounds = quotas.flat_map(|quota| quota.spec.hard.iter().map(move |bound| (quota, bound)));
    let rooms = bounds.filter_map(|(quota, (name, &hard))| {
        let room =
            (hard - used(cluster, quota, name)).millis().checked_div(usage(pod.spec(), name).millis())?;
        Some((quota.metadata.name.clone(), usize::try_from(room).unwrap_or(0)))
    });
    rooms.min_by_key(|(_, room)| *room)
}

fn exceeded(cluster: &Cluster, quota: &ResourceQuota, pod: &Pod) -> Option<AdmissionError> {
    quota.spec.hard.iter().find_map(|(name, &hard)| {
        let wanted = Some(usage(pod.spec(), name)).filter(|wanted| !wanted.is_zero())?;
        let used = used(cluster, quota, name);
        (used + wanted > hard).then(|| AdmissionError::QuotaExceeded {
            quota: quota.metadata.name.clone(),
            resource: name.clone(),
            wanted,
            used,
            hard,
        })
    })
}

fn covers(quota: &ResourceQuota, spec: &PodSpec) -> bool {
    let plain = |name: &Str| ScopeRequirement {
        scope_name: name.clone(),
        operator: Operator::Exists,
        values: Vec::new(),
    };
    let mut scopes = quota
        .spec
        .scopes
        .iter()
        .map(plain)
        .chain(quota.spec.scope_selector.match_expressions.iter().cloned());
    scopes.all(|scope| in_scope(scope, spec))
}

fn in_scope(scope: ScopeRequirement, spec: &PodSpec) -> bool {
    let is_best_effort =
        || ["cpu", "memory", "limits.cpu", "limits.memory"].iter().all(|name| usage(spec, name).is_zero());
    match scope.scope_name.as_str() {
        "Terminating" => spec.active_deadline_seconds.is_some(),
        "NotTerminating" => spec.active_deadline_seconds.is_none(),
        "BestEffort" => is_best_effort(),
        "NotBestEffort" => !is_best_effort(),
        "PriorityClass" => Requirement::new("", scope.operator, scope.values)
            .admits(Some(&spec.priority_class_name).filter(|name| !name.is_empty())),
        "CrossNamespacePodAffinity" => spec.affinity.pod_terms().any(|term| !term.stays_home()),
        _ => false,
    }
}
