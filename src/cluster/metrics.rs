//! Metrics, with a short history of each.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{LabelSelector, Map, Pod, Quantity, Str};

const READINGS_KEPT: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MetricId {
    /// From `custom.metrics.k8s.io`.
    Custom(Str),
    /// From `metrics.k8s.io`, in cores.
    CpuUsage,
    /// From `metrics.k8s.io`, in bytes.
    MemoryUsage,
    /// From `metrics.k8s.io`, of the pods of a namespace that have a label and its value. Its values are
    /// by resource, not by node: the most that one pod uses.
    PodUsage(Str, Str, Str),
}

impl MetricId {
    /// That of a pod's replicas. `None` for one without a controller or labels.
    pub fn of_replicas(pod: &Pod) -> Option<Self> {
        let (key, value) =
            pod.controller().and(LabelSelector::of_labels(pod.template().labels.clone()).telling_label())?;
        Some(Self::PodUsage(pod.namespace().clone(), key, value))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub value: Quantity,
    pub at: Option<Timestamp>,
}

/// One reply about one metric.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reading {
    /// By node name. It replaces all earlier values, so a node left out has none.
    Values(Map<Sample>),
    /// The request failed, for this reason.
    Failed(Str),
}

impl Reading {
    pub fn sample(&self, node: &str) -> Option<&Sample> {
        match self {
            Self::Values(samples) => samples.get(node),
            Self::Failed(_) => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metrics(BTreeMap<MetricId, VecDeque<Arc<Reading>>>);

impl Metrics {
    pub fn ids(&self) -> impl Iterator<Item = &MetricId> {
        self.0.keys()
    }

    pub fn latest(&self, id: &MetricId) -> Option<&Reading> {
        self.0.get(id)?.back().map(Arc::as_ref)
    }

    /// Oldest first.
    pub fn history(&self, id: &MetricId) -> impl Iterator<Item = &Arc<Reading>> {
        self.0.get(id).into_iter().flatten()
    }

    pub(super) fn push(&mut self, id: MetricId, reading: Arc<Reading>) {
        let history = self.0.entry(id).or_default();
        if history.len() == READINGS_KEPT {
            history.pop_front();
        }
        history.push_back(reading);
    }
}
