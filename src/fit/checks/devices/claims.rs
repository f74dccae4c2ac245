//! The claims that a pod's constraints stand for.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::SignedDuration;

use crate::cluster::api::{Condition, DeviceClass, DeviceRequest, PodResourceClaim, ResourceClaim};
use crate::cluster::{Behaviour, Cluster, Gap, GapCause, Host, Key, Kind, Pod, Str};
use crate::fit::{Doubt, PreFilterFailure};

const MOST_CONSUMERS: usize = 256;
const BINDING_TIMEOUT: SignedDuration = SignedDuration::from_secs(600);
/// Followed by a class's name, it is a resource that the class stands for unasked.
const CLASS_RESOURCE: &str = "deviceclass.resource.kubernetes.io/";

/// Why a claim is settled for all nodes at once.
pub enum Settled {
    Rejected(PreFilterFailure),
    Unknown(Doubt),
}

impl From<Gap> for Settled {
    fn from(gap: Gap) -> Self {
        Self::Unknown(Doubt::Gap(gap))
    }
}

/// The name of the claim behind an entry of the pod: empty where the cluster has decided that it
/// needs none, and `None` while its template has not produced it.
pub fn name_of<'a>(pod: &'a Pod, source: &'a PodResourceClaim) -> Option<&'a Str> {
    let made = || pod.status().resource_claim_statuses.iter().find(|status| status.name == source.name);
    Some(
        &Some(source)
            .filter(|source| !source.resource_claim_name.is_empty())
            .or_else(made)?
            .resource_claim_name,
    )
}

pub fn claim_of<'a>(
    cluster: &'a Cluster,
    pod: &Pod,
    source: &PodResourceClaim,
) -> Result<Option<&'a Arc<ResourceClaim>>, Settled> {
    let rejected = |failure| Err(Settled::Rejected(failure));
    let name = match name_of(pod, source) {
        Some(name) if name.is_empty() => return Ok(None),
        Some(name) => name.clone(),
        None if source.resource_claim_template_name.is_empty() => {
            return Err(Settled::Unknown(Doubt::NotModelled(
                "the resource claims of releases before 1.31".into(),
            )));
        }
        None => {
            return rejected(PreFilterFailure::DeviceClaimMissing {
                claim: source.resource_claim_template_name.clone(),
                made: false,
            });
        }
    };
    let Some(claim) = cluster.find::<ResourceClaim>(&Key::new(pod.namespace().clone(), name.clone()))? else {
        return rejected(PreFilterFailure::DeviceClaimMissing { claim: name, made: true });
    };
    if claim.metadata.deletion_timestamp.is_some() {
        return rejected(PreFilterFailure::DeviceClaimDeleted(name));
    }
    if claim.status.allocation.is_some() {
        let others = claim
            .status
            .reserved_for
            .iter()
            .filter(|consumer| consumer.uid != pod.uid || consumer.name != pod.name);
        return if others.count() >= MOST_CONSUMERS {
            rejected(PreFilterFailure::DeviceClaimFull(name))
        } else {
            Ok(Some(claim))
        };
    }
    for request in &claim.spec.devices.requests {
        for ask in request.asks() {
            let class = ask.device_class_name.clone();
            if cluster.find::<DeviceClass>(&Key::global(class.clone()))?.is_none() {
                return rejected(PreFilterFailure::DeviceClassMissing {
                    claim: name,
                    request: request.name_of(ask),
                    class,
                });
            }
        }
    }
    Ok(Some(claim))
}

/// Why it is not known which devices there are, or which are held.
pub fn stock_gap(cluster: &Cluster) -> Option<Gap> {
    [Kind::ResourceSlice, Kind::ResourceClaim].into_iter().find_map(|kind| cluster.gap(kind, None))
}

/// Why there may be more taints. A recording from before podfit read the rules counts only where they are on by default.
pub fn taints_gap(cluster: &Cluster) -> Option<Gap> {
    cluster.gap(Kind::DeviceTaintRule, None).filter(|gap| {
        gap.cause != GapCause::NotRecorded || cluster.release().has(Behaviour::DeviceTaintRules)
    })
}

/// The class that stands for an extended resource. Of several, the newest does.
pub fn class_for<'a>(cluster: &'a Cluster, resource: &str) -> Option<&'a Arc<DeviceClass>> {
    match resource.strip_prefix(CLASS_RESOURCE) {
        Some(name) => {
            cluster.get(&Key::global(name)).filter(|_| cluster.release().has(Behaviour::ClassesAreResources))
        }
        None => {
            let named =
                cluster.all::<DeviceClass>().filter(|class| class.spec.extended_resource_name == resource);
            named.max_by_key(|class| (class.metadata.creation_timestamp, Reverse(&class.metadata.name)))
        }
    }
}

/// Whether a node meets a request for a class's resource from its devices, having no device plugin for it.
pub fn is_from_devices(cluster: &Cluster, host: &Host, resource: &str) -> bool {
    host.allocatable
        .others
        .get(resource)
        .is_none_or(|amount| *amount == 0 && cluster.release().has(Behaviour::ZeroIsFromDevices))
}

/// The claim that the scheduler makes for a pod's request of such a resource.
pub fn claim_for(pod: &Pod, class: &DeviceClass, amount: i64) -> ResourceClaim {
    let ask = DeviceRequest {
        device_class_name: class.metadata.name.clone(),
        count: amount,
        ..DeviceRequest::default()
    };
    let mut claim = ResourceClaim::default();
    claim.metadata.name = format!("{}-extended-resources-{}", pod.name, class.metadata.name).into();
    claim.metadata.namespace = pod.namespace().clone();
    claim.metadata.owner_references.push(crate::cluster::api::OwnerReference {
        kind: Kind::Pod.name().into(),
        name: pod.name.clone(),
        uid: pod.uid.clone(),
        controller: true,
        ..Default::default()
    });
    claim.spec.devices.requests.push(DeviceRequest {
        name: "devices".into(),
        exactly: Some(Box::new(ask)),
        ..DeviceRequest::default()
    });
    claim
}

/// Whether the scheduler has made this claim for the pod's extended resources.
pub fn is_made_for(claim: &ResourceClaim, pod: &Pod) -> bool {
    claim.metadata.controller().is_some_and(|owner| {
        owner.name == pod.name && owner.uid == pod.uid && claim.metadata.namespace == *pod.namespace()
    }) && !pod.spec().resource_claims.iter().any(|source| name_of(pod, source) == Some(&claim.metadata.name))
}

/// How far the devices of an allocated claim are with what must happen before its pod is bound.
pub enum Binding {
    Ready,
    Awaits(Str),
    /// By this condition, or without one by the timeout.
    Failed(Option<Str>),
}

pub fn binding_of(cluster: &Cluster, claim: &ResourceClaim) -> Binding {
    let mut awaited = None;
    for result in claim.allocated_devices() {
        let status = claim.status.devices.iter().find(|status| {
            (&status.driver, &status.pool, &status.device) == (&result.driver, &result.pool, &result.device)
        });
        let is_true = |name: &&Str| {
            status
                .and_then(|status| Condition::find(&status.conditions, name))
                .is_some_and(Condition::is_true)
        };
        if let Some(failure) = result.binding_failure_conditions.iter().find(is_true) {
            return Binding::Failed(Some(failure.clone()));
        }
        awaited = awaited.or(result.binding_conditions.iter().find(|name| !is_true(name)));
    }
    let since = claim.status.allocation.as_ref().and_then(|allocation| allocation.allocation_timestamp);
    match (awaited, cluster.as_of().zip(since)) {
        (None, _) => Binding::Ready,
        (Some(_), Some((now, since))) if now.duration_since(since) > BINDING_TIMEOUT => Binding::Failed(None),
        (Some(condition), _) => Binding::Awaits(condition.clone()),
    }
}
