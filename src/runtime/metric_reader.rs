//! An outside system that has node metrics polled.

use std::collections::BTreeSet;

use crate::cluster::{Cluster, Kind, MetricId};

pub trait MetricReader: Sync {
    /// The kind whose objects name the metrics.
    fn kind(&self) -> Kind;

    fn wanted(&self, cluster: &Cluster) -> BTreeSet<MetricId>;
}
