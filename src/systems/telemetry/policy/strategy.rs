//! Policies, their strategies and rules, and the nodes that break them.

use std::cmp::Ordering;
use std::sync::Arc;

use itertools::Itertools;
use jiff::SignedDuration;
use strum::IntoEnumIterator;

use super::{Metric, staleness};
use crate::cluster::{Cluster, Host, Key, NodeId, NodeSet, Quantity, Str};
use crate::systems::telemetry::api::{TasOperator, TasPolicy, TasRule, TasStrategy};

/// The extender's message for a node that `dontschedule` filters out.
pub const NODE_VIOLATES: &str = "Node violates";
const TOP_SCORE: i64 = 10;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum StrategyKind {
    Deschedule,
    DontSchedule,
    Labeling,
    ScheduleOnMetric,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    pub key: Key,
    pub strategies: Vec<Strategy>,
    pub(super) source: Arc<TasPolicy>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strategy {
    pub policy: Key,
    pub kind: StrategyKind,
    pub all_of: bool,
    pub rules: Vec<Arc<Rule>>,
}

/// It describes the bad state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub metric: Metric,
    pub operator: TasOperator,
    pub target: i64,
    /// As written, valid or not. Empty outside `labeling`.
    pub labels: Vec<Str>,
}

/// A node's violation of one strategy.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Breach {
    pub policy: Key,
    pub strategy: StrategyKind,
    /// In the order of the rules, and never empty.
    pub fired: Vec<Firing>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Firing {
    pub rule: Arc<Rule>,
    pub value: Quantity,
    /// The value's age, if it is stale.
    pub stale: Option<SignedDuration>,
}

/// A node's place under `scheduleonmetric`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranked {
    pub node: NodeId,
    pub value: Option<Quantity>,
    /// 10 for the best and one less for each place after it, down to 0. It is 0 without a value.
    pub score: i64,
}

impl Policy {
    pub fn new(source: &Arc<TasPolicy>) -> Self {
        let key = source.key();
        let strategy = |kind: StrategyKind| {
            source.spec.strategies.get(&kind.to_string()).map(|spec| Strategy::new(key.clone(), kind, spec))
        };
        Self { strategies: StrategyKind::iter().filter_map(strategy).collect(), key, source: source.clone() }
    }

    /// In the order of their keys.
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        cluster.all().map(Self::new).collect()
    }

    pub fn strategy(&self, kind: StrategyKind) -> Option<&Strategy> {
        self.strategies.iter().find(|strategy| strategy.kind == kind)
    }

    /// `deschedule` and `labeling`, which act on every node.
    pub fn label_strategies(&self) -> impl Iterator<Item = &Strategy> {
        self.strategies.iter().filter(|strategy| strategy.kind.writes_labels())
    }

    pub fn metrics(&self) -> impl Iterator<Item = &Metric> {
        self.strategies.iter().flat_map(Strategy::metrics).unique()
    }
}

impl StrategyKind {
    pub fn writes_labels(self) -> bool {
        matches!(self, Self::Deschedule | Self::Labeling)
    }
}

impl Strategy {
    fn new(policy: Key, kind: StrategyKind, spec: &TasStrategy) -> Self {
        let rule = |rule: &TasRule| Rule {
            metric: Metric::named(rule.metricname.clone()),
            operator: rule.operator.clone(),
            target: rule.target,
            labels: if kind == StrategyKind::Labeling { rule.labels.clone() } else { Vec::new() },
        };
        let rules = spec.rules.iter().map(rule).map(Arc::new).collect();
        Self { policy, kind, all_of: spec.logical_operator == "allOf", rules }
    }

    /// The rules that have an effect: `scheduleonmetric` reads only its first.
    pub fn rules_in_use(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.rules.iter().take(if self.kind == StrategyKind::ScheduleOnMetric { 1 } else { usize::MAX })
    }

    pub fn metrics(&self) -> impl Iterator<Item = &Metric> {
        self.rules_in_use().map(|rule| &rule.metric)
    }

    /// TAS's Equals: a strategy without rules equals nothing, not even itself.
    pub fn equals(&self, other: &Self) -> bool {
        self.policy == other.policy && self.has_rules_of(other)
    }

    pub(super) fn has_rules_of(&self, other: &Self) -> bool {
        !self.rules.is_empty()
            && (self.kind, self.all_of, &self.rules) == (other.kind, other.all_of, &other.rules)
    }

    /// A missing metric never fires, so under `allOf` it clears the node.
    pub fn breach(&self, cluster: &Cluster, host: &Host) -> Option<Breach> {
        let firing = |rule: &Arc<Rule>| {
            let sample = rule.metric.sample(cluster, host).filter(|sample| rule.fires(sample.value))?;
            Some(Firing { rule: rule.clone(), value: sample.value, stale: staleness(cluster, &sample) })
        };
        let fired = self.rules.iter().filter_map(firing).collect_vec();
        let needed = if self.all_of { self.rules.len().max(1) } else { 1 };
        (self.kind != StrategyKind::ScheduleOnMetric && fired.len() >= needed).then(|| Breach {
            policy: self.policy.clone(),
            strategy: self.kind,
            fired,
        })
    }

    /// Best first, ties by name, and nodes without the metric last. Empty without a rule.
    pub fn rank(&self, cluster: &Cluster, nodes: &NodeSet) -> Vec<Ranked> {
        let Some(rule) = self.rules.first() else { return Vec::new() };
        let measured = |host: &Host| (host.id, rule.metric.sample(cluster, host).map(|sample| sample.value));
        let by_name = cluster.nodes().sorted(nodes).into_iter().map(measured);
        let best_first = by_name.sorted_by(|(_, a), (_, b)| match (a, b) {
            (Some(a), Some(b)) => rule.furthest_first(*a, *b),
            _ => a.is_none().cmp(&b.is_none()),
        });
        let score = |place: i64| (TOP_SCORE - place).max(0);
        let ranked = |((node, value), place): ((NodeId, Option<Quantity>), i64)| Ranked {
            node,
            value,
            score: value.map_or(0, |_| score(place)),
        };
        best_first.zip(0..).map(ranked).collect()
    }
}

impl Rule {
    pub fn fires(&self, value: Quantity) -> bool {
        let target = Quantity::from_units(self.target);
        match self.operator {
            TasOperator::LessThan => value < target,
            TasOperator::GreaterThan => value > target,
            TasOperator::Equals => value == target,
            TasOperator::Unset | TasOperator::Other(_) => false,
        }
    }

    /// Orders two values by how far they lie in the operator's direction. `Equals` has none.
    pub(super) fn furthest_first(&self, a: Quantity, b: Quantity) -> Ordering {
        match self.operator {
            TasOperator::LessThan => a.cmp(&b),
            TasOperator::GreaterThan => b.cmp(&a),
            _ => Ordering::Equal,
        }
    }
}
