//! Objects that change or refuse a pod as it is created.

use super::slim::{object, slim};
use super::{PreemptionPolicy, Toleration};
use crate::cluster::{Labels, Operator, ResourceList, Str};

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

    pub struct LimitRange {
        pub spec: LimitRangeSpec,
    }

    pub struct ResourceQuota {
        pub spec: QuotaSpec,
        pub status: QuotaStatus,
    }
}

slim! {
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
