//! Namespaces, disruption budgets and events.

use jiff::Timestamp;

use super::slim::{object, slim};
use super::{IntOrPercent, ObjectReference};
use crate::cluster::{LabelSelector, Labels, Map, Str};

/// The PodNodeSelector admission plugin adds this selector to each pod of the namespace.
pub const NODE_SELECTOR_ANNOTATION: &str = "scheduler.alpha.kubernetes.io/node-selector";

object! {
    pub struct Namespace {}

    pub struct PodDisruptionBudget {
        pub spec: BudgetSpec,
        pub status: BudgetStatus,
    }

    /// A core `Delta`.
    pub struct Event {
        pub involved_object: ObjectReference,
        pub reason: Str,
        pub message: Str,
        pub source: EventSource,
        pub reporting_component: Str,
        pub last_timestamp: Option<Timestamp>,
        pub event_time: Option<Timestamp>,
    }
}

slim! {
    pub struct BudgetSpec {
        pub selector: Option<LabelSelector>,
        pub min_available: Option<IntOrPercent>,
        pub max_unavailable: Option<IntOrPercent>,
        pub unhealthy_pod_eviction_policy: Str,
    }

    pub struct BudgetStatus {
        pub disruptions_allowed: i32,
        pub disrupted_pods: Map<Str>,
        pub current_healthy: i32,
        pub desired_healthy: i32,
        pub expected_pods: i32,
    }

    pub struct EventSource {
        pub component: Str,
    }
}

impl Namespace {
    pub fn node_selector(&self) -> Labels {
        let pairs = self
            .metadata
            .annotations
            .get(NODE_SELECTOR_ANNOTATION)
            .into_iter()
            .flat_map(|text| text.split(','));
        pairs
            .filter_map(|pair| pair.split_once('='))
            .map(|(key, value)| (key.trim(), value.trim().into()))
            .collect()
    }
}

impl Event {
    pub fn reporter(&self) -> &str {
        if self.source.component.is_empty() { &self.reporting_component } else { &self.source.component }
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.last_timestamp.or(self.event_time).or(self.metadata.creation_timestamp)
    }

    /// Whether it tells something that the objects themselves do not. The cluster keeps no others.
    pub fn is_telling(&self) -> bool {
        match self.reason.as_str() {
            "FailedCreate"
            | "FailedMount"
            | "FailedMapVolume"
            | "FailedBinding"
            | "FailedAttachVolume"
            | "FailedCreatePodSandBox"
            | "FailedPrepareDynamicResources"
            | "ProvisioningFailed"
            | "Unhealthy" => true,
            "FailedScheduling" => crate::installed::reporters().any(|name| self.reporter().contains(name)),
            reason => crate::installed::events().any(|kept| kept == reason),
        }
    }
}
