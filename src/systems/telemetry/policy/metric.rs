//! A rule's metric, and its value on a node.

use jiff::SignedDuration;

use crate::cluster::{
    CPU, Cluster, Host, Kind, MEMORY, MetricId, PODS, Quantity, Reading, Resources, Sample, Str,
};

/// Twice the slowest usual scrape interval.
const FRESH_FOR: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Metric {
    pub name: Str,
    source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Source {
    Polled(MetricId, Scale),
    /// The percentage of a resource's allocatable amount that pods request.
    Requested(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Scale {
    AsRead,
    Millis,
    PercentOf(&'static str),
}

/// Why no node has a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Absence {
    /// No reply has come yet, or the snapshot holds none.
    NotRead,
    Failed(Str),
    Empty,
    /// A sum of requests needs every pod.
    PodsUnknown,
}

impl Metric {
    pub fn named(name: Str) -> Self {
        let source = match name.as_str() {
            "podfit_cpu_usage_millicores" => Source::Polled(MetricId::CpuUsage, Scale::Millis),
            "podfit_cpu_usage_percent" => Source::Polled(MetricId::CpuUsage, Scale::PercentOf(CPU)),
            "podfit_memory_usage_bytes" => Source::Polled(MetricId::MemoryUsage, Scale::AsRead),
            "podfit_memory_usage_percent" => Source::Polled(MetricId::MemoryUsage, Scale::PercentOf(MEMORY)),
            "podfit_cpu_requested_percent" => Source::Requested(CPU),
            "podfit_memory_requested_percent" => Source::Requested(MEMORY),
            "podfit_pods_requested_percent" => Source::Requested(PODS),
            _ => Source::Polled(MetricId::Custom(name.clone()), Scale::AsRead),
        };
        Self { name, source }
    }

    /// What has to be polled for it.
    pub fn id(&self) -> Option<&MetricId> {
        match &self.source {
            Source::Polled(id, _) => Some(id),
            Source::Requested(_) => None,
        }
    }

    pub fn is_built_in(&self) -> bool {
        !matches!(self.id(), Some(MetricId::Custom(_)))
    }

    pub fn sample(&self, cluster: &Cluster, host: &Host) -> Option<Sample> {
        match &self.source {
            Source::Polled(id, scale) => scale.applied(cluster.metrics().latest(id)?, host),
            Source::Requested(_) if self.absence(cluster).is_some() => None,
            Source::Requested(resource) => {
                let value = percent(host.demand.requests.get(resource), host.allocatable.get(resource))?;
                Some(Sample { value, at: None })
            }
        }
    }

    /// Oldest first, with `None` for a reply that had no value for the node.
    pub fn history(&self, cluster: &Cluster, host: &Host) -> Vec<Option<Quantity>> {
        let value = |sample: Option<Sample>| sample.map(|sample| sample.value);
        match &self.source {
            Source::Polled(id, scale) => {
                cluster.metrics().history(id).map(|reading| value(scale.applied(reading, host))).collect()
            }
            Source::Requested(_) => vec![value(self.sample(cluster, host))],
        }
    }

    pub fn absence(&self, cluster: &Cluster) -> Option<Absence> {
        let Some(id) = self.id() else {
            return cluster.gap(Kind::Pod, None).map(|_| Absence::PodsUnknown);
        };
        match cluster.metrics().latest(id) {
            None => Some(Absence::NotRead),
            Some(Reading::Failed(reason)) => Some(Absence::Failed(reason.clone())),
            Some(Reading::Values(samples)) => samples.is_empty().then_some(Absence::Empty),
        }
    }
}

impl Scale {
    fn applied(self, reading: &Reading, host: &Host) -> Option<Sample> {
        let sample = reading.sample(host.name())?;
        let value = match self {
            Self::AsRead => sample.value,
            Self::Millis => Quantity::from_units(sample.value.millis()),
            Self::PercentOf(resource) => {
                percent(Resources::amount(resource, sample.value), host.allocatable.get(resource))?
            }
        };
        Some(Sample { value, ..*sample })
    }
}

/// To three decimals, and a whole number only when exact, so that comparing it with a target is exact.
fn percent(part: i64, whole: i64) -> Option<Quantity> {
    let (scaled, whole) = (i128::from(part) * 100_000, i128::from(whole));
    let millis = scaled.checked_div(whole)?;
    let only_looks_whole = millis % 1000 == 0 && scaled % whole != 0;
    Some(Quantity::from_millis(i64::try_from(millis + i128::from(only_looks_whole)).unwrap_or(i64::MAX)))
}

/// A sample's age, if that is enough to mention. A stale sample still counts, as it does in TAS.
pub fn staleness(cluster: &Cluster, sample: &Sample) -> Option<SignedDuration> {
    Some(cluster.as_of()?.duration_since(sample.at?)).filter(|age| *age > FRESH_FOR)
}
