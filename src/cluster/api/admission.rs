//! Objects that change or refuse a pod as it is created.

use super::slim::{object, slim};
use super::{ObjectReference, PreemptionPolicy, Toleration};
use crate::cluster::{LabelSelector, Labels, Operator, ResourceList, Str};

object! {
    pub struct PriorityClass {
        pub value: i32,
        pub global_default: bool,
        pub preemption_policy: PreemptionPolicy,
    }

    pub struct RuntimeClass {
        pub overhead: Overhead,
        pub scheduling: RuntimeScheduling,
    }

    pub struct MutatingWebhookConfiguration {
        pub webhooks: Vec<Webhook>,
    }

    pub struct ValidatingWebhookConfiguration {
        pub webhooks: Vec<Webhook>,
    }

    pub struct LimitRange {
        pub spec: LimitRangeSpec,
    }

    pub struct ResourceQuota {
        pub spec: QuotaSpec,
        pub status: QuotaStatus,
    }
}

slim! {
    pub struct Webhook {
        pub name: Str,
        pub failure_policy: Str,
        pub client_config: WebhookClient,
        pub rules: Vec<WebhookRule>,
        pub namespace_selector: LabelSelector,
        pub object_selector: LabelSelector,
    }

    /// Its URL is left out, since that may hold a token.
    pub struct WebhookClient {
        pub service: Option<ObjectReference>,
    }

    pub struct WebhookRule {
        pub operations: Vec<Str>,
        pub resources: Vec<Str>,
    }

    pub struct Overhead {
        pub pod_fixed: ResourceList,
    }

    pub struct RuntimeScheduling {
        pub node_selector: Labels,
        pub tolerations: Vec<Toleration>,
    }

    pub struct LimitRangeSpec {
        pub limits: Vec<LimitItem>,
    }

    pub struct LimitItem {
        #[serde(rename = "type")]
        pub kind: Str,
        pub min: ResourceList,
        pub max: ResourceList,
        pub default: ResourceList,
        pub default_request: ResourceList,
        pub max_limit_request_ratio: ResourceList,
    }

    pub struct QuotaSpec {
        pub hard: ResourceList,
        pub scopes: Vec<Str>,
        pub scope_selector: ScopeSelector,
    }

    pub struct ScopeSelector {
        pub match_expressions: Vec<ScopeRequirement>,
    }

    pub struct ScopeRequirement {
        pub scope_name: Str,
        pub operator: Operator,
        pub values: Vec<Str>,
    }

    pub struct QuotaStatus {
        pub hard: ResourceList,
        pub used: ResourceList,
    }
}

impl Webhook {
    /// Whether the API server calls it for a new pod with these labels, in a namespace with those.
    pub fn sees_pod(&self, labels: &Labels, namespace_labels: &Labels) -> bool {
        let lists = |names: &[Str], wanted: &str| {
            names.iter().any(|name| [wanted, "*", "*/*"].contains(&name.as_str()))
        };
        self.rules.iter().any(|rule| lists(&rule.operations, "CREATE") && lists(&rule.resources, "pods"))
            && self.namespace_selector.matches(namespace_labels)
            && self.object_selector.matches(labels)
    }

    pub fn fails_open(&self) -> bool {
        self.failure_policy == "Ignore"
    }
}
