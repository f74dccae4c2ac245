//! Why the API server refuses a pod.

use crate::merge::{AdmissionError, OutOfRange};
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
