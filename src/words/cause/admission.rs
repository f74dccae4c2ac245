//! Why the API server refuses a pod or a workload.

use crate::merge::quota::counts_workloads;
use crate::merge::{AdmissionError, OutOfRange, WorkloadRefusal};
use crate::words::list;

/// A clause.
pub fn refusal(refusal: &AdmissionError) -> String {
    match refusal {
        AdmissionError::NoContainers => "it has no containers".into(),
        AdmissionError::Missing(kind, name) => format!("the {kind} {name} does not exist"),
        AdmissionError::RuntimeSelectorConflict { class, key } => {
            format!("its nodeSelector and RuntimeClass {class} differ on {key}")
        }
        AdmissionError::NamespaceSelectorConflict { key } => {
            format!("its nodeSelector and the node-selector annotation of its namespace differ on {key}")
        }
        AdmissionError::RequestAboveLimit { container, resource, request, limit } => {
            format!("container {container} requests {request} {resource}, above its limit of {limit}")
        }
        AdmissionError::OutOfRange(broken) => {
            let OutOfRange { range, container, resource, bound, allowed, actual } = &**broken;
            let who = container.as_ref().map_or_else(|| "the pod".into(), |name| format!("container {name}"));
            let has = actual.map_or_else(|| "none".into(), |actual| actual.to_string());
            format!("LimitRange {range} asks for {bound} {allowed} for {resource}, and {who} has {has}")
        }
        AdmissionError::QuotaExceeded { quota, resource, used, hard, .. } if counts_workloads(resource) => {
            format!("ResourceQuota {quota} allows {hard} of {resource}, {used} exist, and it needs one more")
        }
        AdmissionError::QuotaExceeded { quota, resource, wanted, used, hard } => {
            format!(
                "ResourceQuota {quota} allows {hard} of {resource}, {used} is used, and the pod needs {wanted}"
            )
        }
        AdmissionError::QuotaNeeds { quota, resources, container } => {
            format!(
                "ResourceQuota {quota} limits {}, which container {container} does not state",
                list(resources, usize::MAX)
            )
        }
    }
}

/// With the way out.
pub fn workload_refusal(refusal: &WorkloadRefusal) -> String {
    let why = match refusal {
        WorkloadRefusal::Immutable(field) => format!(
            "spec.{field} cannot change. Keep it as it is, or first delete the workload with --cascade=orphan"
        ),
        WorkloadRefusal::SelectorMissesTemplate => {
            "its selector does not match the labels of its template. Give the template those labels".into()
        }
        WorkloadRefusal::CannotRoll => "maxSurge and maxUnavailable are both 0. Set one of them to 1".into(),
        WorkloadRefusal::ClaimsOverQuota { quota, resource, over } => format!(
            "the new claims exceed ResourceQuota {quota} by {over} of {resource}. Raise that, or ask for less"
        ),
        WorkloadRefusal::ClaimOutOfRange { claim, range } => {
            format!("the size of its claim {claim} is outside LimitRange {range}. Change one of the two")
        }
        WorkloadRefusal::TooMany(quota) => {
            format!(
                "ResourceQuota {quota} allows no more workloads of its kind. Raise that count, or delete one"
            )
        }
    };
    format!("The API server would refuse this manifest: {why}.")
}
