//! What ResourceQuotas refuse, and what they count.

use std::sync::Arc;

use super::{AdmissionError, admission};
use crate::cluster::api::{PersistentVolumeClaim, PodSpec, ResourceQuota, ScopeRequirement};
use crate::cluster::{CPU, Cluster, Kind, MEMORY, Operator, PODS, Pod, Quantity, Requirement, Str};

pub fn refusal(cluster: &Cluster, pod: &Pod) -> Option<AdmissionError> {
    covering(cluster, pod).find_map(|quota| {
        unstated(quota, pod.spec()).or_else(|| exceeded(cluster, quota, |name| usage(pod.spec(), name)))
    })
}

/// Whether a quota's name counts limits, and the resource that it counts.
fn counted(name: &str) -> (bool, &str) {
    name.strip_prefix("limits.")
        .map_or((false, name.strip_prefix("requests.").unwrap_or(name)), |resource| (true, resource))
}

/// What a pod counts for under one of a quota's names.
pub fn usage(spec: &PodSpec, name: &str) -> Quantity {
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
    spec.all_containers().filter(|_| !has_pod_level).find_map(|container| {
        let is_unstated = |name: &&Str| {
            let (of_limits, resource) = counted(name);
            let stated = if of_limits { &container.resources.limits } else { &container.resources.requests };
            matches!(resource, CPU | MEMORY) && !stated.contains(resource)
        };
        let resources: Vec<_> = quota.spec.hard.keys().filter(is_unstated).cloned().collect();
        let (quota, container) = (quota.metadata.name.clone(), container.name.clone());
        (!resources.is_empty()).then_some(AdmissionError::QuotaNeeds { quota, resources, container })
    })
}

/// A quota that no controller has seen yet has no usage of its own.
pub fn used(cluster: &Cluster, quota: &ResourceQuota, name: &str) -> Quantity {
    quota.status.used.get(name).copied().unwrap_or_else(|| {
        let pods = cluster.in_namespace::<Pod>(&quota.metadata.namespace);
        let counted = pods.filter(|pod| !pod.is_finished() && covers(quota, pod.spec()));
        let claims = cluster.in_namespace::<PersistentVolumeClaim>(&quota.metadata.namespace);
        counted.map(|pod| usage(pod.spec(), name)).chain(claims.map(|claim| claim_usage(claim, name))).sum()
    })
}

fn exceeded(
    cluster: &Cluster,
    quota: &ResourceQuota,
    wants: impl Fn(&str) -> Quantity,
) -> Option<AdmissionError> {
    quota.spec.hard.iter().find_map(|(name, &hard)| {
        let wanted = Some(wants(name)).filter(|wanted| !wanted.is_zero())?;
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

/// The quotas that count a pod.
pub fn covering<'a>(cluster: &'a Cluster, pod: &'a Pod) -> impl Iterator<Item = &'a Arc<ResourceQuota>> {
    cluster.in_namespace::<ResourceQuota>(pod.namespace()).filter(|quota| covers(quota, pod.spec()))
}

/// Counts a pod that is about to be made.
pub fn charge(cluster: &mut Cluster, pod: &Pod) {
    let quotas = covering(cluster, pod).cloned().collect();
    recount(cluster, quotas, |name, used| used + usage(pod.spec(), name));
}

/// Stops counting a pod that is about to go.
pub fn release(cluster: &mut Cluster, pod: &Pod) {
    let quotas = covering(cluster, pod).cloned().collect();
    recount(cluster, quotas, |name, used| (used - usage(pod.spec(), name)).max(Quantity::default()));
}

/// Counts a claim that is about to be made, unless a quota refuses it.
pub fn charge_claim(cluster: &mut Cluster, claim: &PersistentVolumeClaim) -> Result<(), AdmissionError> {
    let quotas: Vec<_> =
        cluster.in_namespace(&claim.metadata.namespace).filter(is_unscoped).cloned().collect();
    let wants = |name: &str| claim_usage(claim, name);
    quotas.iter().find_map(|quota| exceeded(cluster, quota, wants)).map_or(Ok(()), Err)?;
    recount(cluster, quotas, |name, used| used + wants(name));
    Ok(())
}

/// For a claim from a manifest: a quota that counts it, and by how much of what all such claims exceed that.
pub(super) fn excess_of_planned(
    cluster: &Cluster,
    claim: &PersistentVolumeClaim,
) -> Option<(Str, Str, Quantity)> {
    let namespace = &claim.metadata.namespace;
    cluster.in_namespace(namespace).filter(is_unscoped).find_map(|quota| {
        quota.spec.hard.iter().filter(|(name, _)| !claim_usage(claim, name).is_zero()).find_map(
            |(name, &hard)| {
                let planned = cluster
                    .in_namespace::<PersistentVolumeClaim>(namespace)
                    .filter(|claim| claim.is_planned());
                let uncounted = planned
                    .filter(|_| quota.status.used.contains(name))
                    .map(|claim| claim_usage(claim, name));
                let needed = used(cluster, quota, name) + uncounted.sum::<Quantity>();
                (needed > hard).then(|| (quota.metadata.name.clone(), name.clone(), needed - hard))
            },
        )
    })
}

fn is_unscoped(quota: &&Arc<ResourceQuota>) -> bool {
    quota.spec.scopes.is_empty() && quota.spec.scope_selector.match_expressions.is_empty()
}

/// By a quota that allows no further object of a kind.
pub fn refusal_of_object(cluster: &Cluster, kind: Kind, namespace: &Str) -> Option<AdmissionError> {
    cluster.in_namespace(namespace).filter(is_unscoped).find_map(|quota| {
        let resource = Str::from(format!("count/{}.{}", kind.plural(), kind.group()));
        let hard = *quota.spec.hard.get(&resource)?;
        // The status does not count what the same file has made so far.
        let seen = cluster.objects_in(kind, namespace).count();
        let used = quota
            .status
            .used
            .get(&resource)
            .copied()
            .unwrap_or_default()
            .max(Quantity::from_units(seen as i64));
        let (quota, wanted) = (quota.metadata.name.clone(), Quantity::from_units(1));
        (used >= hard).then_some(AdmissionError::QuotaExceeded { quota, resource, wanted, used, hard })
    })
}

/// Whether a quota's name counts workloads, of which one serves any number of pods.
pub fn counts_workloads(name: &str) -> bool {
    name.starts_with("count/") && (name.ends_with(".apps") || name.ends_with(".batch"))
}

fn claim_usage(claim: &PersistentVolumeClaim, name: &str) -> Quantity {
    let of_class =
        name.split_once(".storageclass.storage.k8s.io/").filter(|(class, _)| *class == claim.class_name());
    match of_class.map_or(name, |(_, counted)| counted) {
        "persistentvolumeclaims" | "count/persistentvolumeclaims" => Quantity::from_units(1),
        "requests.storage" => claim.size(),
        _ => Quantity::default(),
    }
}

fn recount(
    cluster: &mut Cluster,
    quotas: Vec<Arc<ResourceQuota>>,
    count: impl Fn(&str, Quantity) -> Quantity,
) {
    for quota in quotas {
        let mut counted = ResourceQuota::clone(&quota);
        let names = quota.spec.hard.keys();
        counted.status.used =
            names.map(|name| (name.clone(), count(name, used(cluster, &quota, name)))).collect();
        cluster.put(counted);
    }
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

/// How many more such pods the tightest quota admits, and how it refuses the one after those.
pub fn room(cluster: &Cluster, pod: &Pod) -> Option<(usize, AdmissionError)> {
    let limits =
        covering(cluster, pod).flat_map(|quota| quota.spec.hard.iter().map(move |limit| (quota, limit)));
    let rooms = limits.filter_map(|(quota, (name, &hard))| {
        if let Some(refusal) = unstated(quota, pod.spec()) {
            return Some((0, refusal));
        }
        let wanted = Some(usage(pod.spec(), name)).filter(|wanted| !wanted.is_zero())?;
        let used = used(cluster, quota, name);
        let pods = ((hard - used).millis() / wanted.millis().max(1)).max(0);
        let used = used + Quantity::from_millis(wanted.millis().saturating_mul(pods));
        let (quota, resource) = (quota.metadata.name.clone(), name.clone());
        Some((
            usize::try_from(pods).ok()?,
            AdmissionError::QuotaExceeded { quota, resource, wanted, used, hard },
        ))
    });
    rooms.min_by_key(|(pods, _)| *pods)
}
