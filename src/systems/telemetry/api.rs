//! Intel's Telemetry Aware Scheduling, `telemetry.intel.com/v1alpha1`.

use crate::cluster::api::slim::{object, open_enum, slim};
use crate::cluster::{KindRow, Map, Str, custom_kinds};

custom_kinds! {
    pub const KINDS;
    TasPolicy = KindRow::namespaced("telemetry.intel.com", "TASPolicy", &["v1alpha1"], "taspolicies");
}

object! {
    pub struct TasPolicy {
        pub spec: TasSpec,
    }
}

slim! {
    pub struct TasSpec {
        /// By name, since the CRD admits any.
        pub strategies: Map<TasStrategy>,
    }

    pub struct TasStrategy {
        pub logical_operator: Str,
        pub rules: Vec<TasRule>,
    }

    pub struct TasRule {
        pub metricname: Str,
        pub operator: TasOperator,
        pub target: i64,
        pub labels: Vec<Str>,
    }
}

open_enum! {
    pub enum TasOperator { LessThan, GreaterThan, Equals }
}
