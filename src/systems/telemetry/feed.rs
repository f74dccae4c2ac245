//! What must be polled for the policies, and what a recording must keep of them.

use std::collections::BTreeSet;

use super::api::TasPolicy;
use super::policy::{Metric, Policy};
use crate::cluster::{Cluster, Kind, MetricId};
use crate::runtime::MetricReader;
use crate::source::recording;

pub struct Feed;

impl MetricReader for Feed {
    fn kind(&self) -> Kind {
        TasPolicy::KIND
    }

    fn wanted(&self, cluster: &Cluster) -> BTreeSet<MetricId> {
        Policy::all(cluster).iter().flat_map(Policy::metrics).filter_map(Metric::id).cloned().collect()
    }
}

impl recording::Extension for Feed {
    fn vocabulary(&self) -> &'static str {
        "telemetry-policy telemetry.aware.scheduling violating"
    }
}
