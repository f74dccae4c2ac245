//! The items in the replies of the two metrics APIs.

use jiff::Timestamp;

use crate::cluster::api::slim::slim;
use crate::cluster::api::{Meta, ObjectReference};
use crate::cluster::{CPU, MEMORY, MetricId, Quantity, ResourceList, Sample, Str};

/// The metrics of `metrics.k8s.io`, each with its name in [`NodeMetrics`].
pub const USAGE: [(MetricId, &str); 2] = [(MetricId::CpuUsage, CPU), (MetricId::MemoryUsage, MEMORY)];

slim! {
    pub struct MetricValue {
        pub described_object: ObjectReference,
        /// Its name in `v1beta1`.
        pub metric_name: Option<Str>,
        /// Its name in `v1beta2`.
        pub metric: Option<Meta>,
        pub timestamp: Option<Timestamp>,
        pub value: Option<Quantity>,
    }

    pub struct NodeMetrics {
        pub metadata: Meta,
        pub timestamp: Option<Timestamp>,
        pub usage: ResourceList,
    }

    pub struct PodMetrics {
        pub timestamp: Option<Timestamp>,
        pub containers: Vec<ContainerMetrics>,
    }

    pub struct ContainerMetrics {
        pub usage: ResourceList,
    }
}

impl PodMetrics {
    pub fn sample(&self, resource: &str) -> Sample {
        Sample {
            value: self
                .containers
                .iter()
                .filter_map(|container| container.usage.get(resource))
                .copied()
                .sum(),
            at: self.timestamp,
        }
    }
}

impl MetricValue {
    /// `None` for a metric of something other than a node.
    pub fn id(&self) -> Option<MetricId> {
        let name = self.metric_name.as_ref().or(self.metric.as_ref().map(|metric| &metric.name))?;
        matches!(self.described_object.kind.as_str(), "" | "Node").then(|| MetricId::Custom(name.clone()))
    }

    pub fn sample(self) -> Option<(Str, Sample)> {
        Some((self.described_object.name, Sample { value: self.value?, at: self.timestamp }))
    }
}

impl NodeMetrics {
    pub fn sample(&self, resource: &str) -> Option<(Str, Sample)> {
        Some((self.metadata.name.clone(), Sample { value: *self.usage.get(resource)?, at: self.timestamp }))
    }
}
