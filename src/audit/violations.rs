//! Every violation in a cluster, by node, and the labels that no policy accounts for.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::drift::drifts;
use super::plan::{outage, writer_of};
use super::{Drift, DriftCause};
use crate::cluster::{Cluster, Gap, Host, Kind, Labels, Str};
use crate::fit::Settings;
use crate::policy::telemetry::{Breach, Firing, Policy, Strategy, StrategyKind, Warning};

#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// The violating nodes, worst first.
    pub nodes: Vec<NodeAudit>,
    pub orphans: Vec<Orphan>,
    /// About the strategies that label, and their metrics.
    pub warnings: Vec<Warning>,
    /// What could not be read. Nothing that depends on it is reported.
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug)]
pub struct NodeAudit {
    pub name: Str,
    pub violations: Vec<Violation>,
    /// Its labels that come from policies, and what those would be once all are enforced.
    pub has: Labels,
    pub wants: Labels,
}

#[derive(Clone, Debug)]
pub enum Violation {
    Telemetry(Breach),
    Pod(Drift),
}

/// Labels whose policy, or whose strategy in it, is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orphan {
    /// Label keys carry no namespace.
    pub policy: Str,
    /// The nodes that have each key.
    pub labels: BTreeMap<Str, Vec<Str>>,
}

impl Audit {
    pub fn of(cluster: &Cluster, settings: &Settings) -> Self {
        let policies = Policy::all(cluster);
        let strategies = policies.iter().flat_map(Policy::label_strategies).collect_vec();
        let (drifts, pod_gaps) = drifts(cluster, settings, |_| true);
        let mut drifts = drifts.into_iter().into_group_map_by(|drift| drift.node);
        let hosts = cluster.nodes().sorted(cluster.nodes().all());
        let audited = |host: &&Host| NodeAudit::of(cluster, host, &strategies, drifts.remove(&host.id));
        let mut nodes = hosts.iter().filter_map(audited).collect_vec();
        nodes.sort_by_cached_key(|node| std::cmp::Reverse(node.severity()));
        let warnings =
            policies.iter().flat_map(|policy| policy.warnings_of(cluster, StrategyKind::writes_labels));
        let gaps =
            [Kind::Node, Kind::Pod, Kind::TasPolicy].into_iter().filter_map(|kind| cluster.gap(kind, None));
        Self {
            nodes,
            orphans: Orphan::all(cluster),
            warnings: warnings.unique().collect(),
            gaps: gaps.chain(pod_gaps).unique().collect(),
        }
    }

    pub fn violations(&self) -> impl Iterator<Item = (&NodeAudit, &Violation)> {
        self.nodes.iter().flat_map(|node| node.violations.iter().map(move |violation| (node, violation)))
    }

    /// Whether finding nothing would mean that all is well.
    pub fn is_conclusive(&self) -> bool {
        self.gaps.is_empty()
            && !self.warnings.iter().any(|warning| matches!(warning, Warning::MetricAbsent { .. }))
    }

    /// Drops what concerns pods elsewhere. Policies act on nodes whatever their namespace.
    pub fn keep_namespace(&mut self, namespace: &str) {
        for node in &mut self.nodes {
            node.violations.retain(
                |violation| !matches!(violation, Violation::Pod(drift) if drift.pod.namespace() != namespace),
            );
        }
        self.nodes.retain(|node| !node.violations.is_empty());
    }
}

impl NodeAudit {
    fn of(
        cluster: &Cluster,
        host: &Host,
        strategies: &[&Strategy],
        drifts: Option<Vec<Drift>>,
    ) -> Option<Self> {
        let breaches = strategies.iter().filter_map(|strategy| strategy.breach(cluster, host)).collect_vec();
        if breaches.is_empty() && drifts.is_none() {
            return None;
        }
        let mut wants = Labels::default();
        breaches.iter().filter_map(|breach| breach.labels().ok()).for_each(|labels| wants.fill_from(&labels));
        let mut has = Labels::default();
        for (key, value) in host.labels().iter() {
            let writer = writer_of(key, value);
            if writer.is_some() || wants.contains(key) {
                has.insert(key.clone(), value.clone());
            }
            let is_blind = |strategy: &&Strategy| {
                writer == Some(identity(strategy)) && outage(cluster, strategy).is_some()
            };
            let is_unjudged = writer.is_some()
                && (strategies.iter().any(is_blind) || cluster.gap(Kind::TasPolicy, None).is_some());
            if is_unjudged && !wants.contains(key) {
                wants.insert(key.clone(), value.clone());
            }
        }
        let drifts = drifts.into_iter().flatten().sorted_by_cached_key(|drift| drift.pod.key());
        let violations =
            breaches.into_iter().map(Violation::Telemetry).chain(drifts.map(Violation::Pod)).collect();
        Some(Self { name: host.name().clone(), violations, has, wants })
    }

    pub fn breaches(&self) -> impl Iterator<Item = &Breach> {
        self.violations.iter().filter_map(|violation| match violation {
            Violation::Telemetry(breach) => Some(breach),
            Violation::Pod(_) => None,
        })
    }

    /// Pods being evicted, then marked for eviction, then more rules fired, then further past a target, then more pods.
    fn severity(&self) -> impl Ord + use<> {
        let fired = || self.breaches().flat_map(|breach| &breach.fired);
        let overshoot = |firing: &Firing| {
            let target = firing.rule.target as f64;
            // Floats without a sign are ordered as their bits are.
            ((firing.value.as_f64() - target).abs() / target.abs().max(1.0)).to_bits()
        };
        let evicts = self.breaches().any(|breach| breach.strategy == StrategyKind::Deschedule);
        let is_tainted = |violation: &Violation| {
            matches!(violation, Violation::Pod(Drift { cause: DriftCause::Taint(_), .. }))
        };
        (
            self.violations.iter().any(is_tainted),
            evicts,
            fired().count(),
            fired().map(overshoot).max().unwrap_or(0),
            self.violations.len(),
        )
    }
}

fn identity(strategy: &Strategy) -> (&str, StrategyKind) {
    (&strategy.policy.name, strategy.kind)
}

impl Orphan {
    /// None unless every policy is known.
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        if cluster.gap(Kind::TasPolicy, None).is_some() {
            return Vec::new();
        }
        let policies = Policy::all(cluster);
        let writers: HashSet<_> = policies.iter().flat_map(Policy::label_strategies).map(identity).collect();
        let mut found: BTreeMap<&str, BTreeMap<Str, Vec<Str>>> = BTreeMap::new();
        for host in cluster.nodes().sorted(cluster.nodes().all()) {
            for (key, value) in host.labels().iter() {
                if let Some((policy, _)) = writer_of(key, value).filter(|writer| !writers.contains(writer)) {
                    found
                        .entry(policy)
                        .or_default()
                        .entry(key.clone())
                        .or_default()
                        .push(host.name().clone());
                }
            }
        }
        found.into_iter().map(|(policy, labels)| Self { policy: policy.into(), labels }).collect()
    }
}
