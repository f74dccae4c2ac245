//! Those that have metrics polled.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::cluster::{Cluster, Kind, MetricId};

pub trait MetricReader: Sync {
    /// The kind whose objects name the metrics.
    fn kind(&self) -> Kind;

    fn wanted(&self, cluster: &Cluster) -> BTreeSet<MetricId>;
}

/// So many workloads with waiting pods have their usage read.
const MOST_WORKLOADS: usize = 10;

/// What the running replicas of waiting pods use, to show beside advice to cut a request.
struct ReplicaUsage;

impl MetricReader for ReplicaUsage {
    fn kind(&self) -> Kind {
        Kind::Pod
    }

    fn wanted(&self, cluster: &Cluster) -> BTreeSet<MetricId> {
        let workloads = cluster.waiting_pods().dedup_by(|a, b| a.template() == b.template());
        workloads.filter_map(|pod| MetricId::of_replicas(pod)).take(MOST_WORKLOADS).collect()
    }
}

pub(super) fn readers() -> impl Iterator<Item = &'static dyn MetricReader> {
    crate::installed::metrics().chain([&ReplicaUsage as &dyn MetricReader])
}
