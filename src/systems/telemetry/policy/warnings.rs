//! What is wrong with a policy, with its metrics, or with the way a pod names it.

use itertools::Itertools;
use jiff::SignedDuration;

use super::labels::label_of;
use super::{Absence, Metric, Policy, Strategy, StrategyKind, VIOLATING, staleness};
use crate::cluster::{Cluster, Key, Str, is_label_key};
use crate::systems::telemetry::api::TasOperator;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Warning {
    LabelWithoutResource(Key),
    ResourceWithoutLabel,
    NoSuchPolicy(Key),
    UnknownStrategy {
        policy: Key,
        name: Str,
    },
    UnknownLogic {
        policy: Key,
        strategy: StrategyKind,
        name: Str,
    },
    UnknownOperator {
        policy: Key,
        metric: Str,
        operator: TasOperator,
    },
    /// `scheduleonmetric` with `Equals`.
    NoPreference(Key),
    /// `scheduleonmetric` with more than one rule.
    UnusedRules(Key),
    /// A placement strategy reads a metric that only podfit knows.
    UnknownToScheduler {
        policy: Key,
        metric: Str,
    },
    InvalidLabel {
        policy: Key,
        entry: Str,
    },
    /// `deschedule`'s key is in use on nodes, with other values.
    TakesOverLabel {
        policy: Key,
        nodes: usize,
    },
    /// Label keys carry no namespace.
    SharesLabels {
        policy: Key,
        strategy: StrategyKind,
        other: Key,
    },
    SameRules {
        policy: Key,
        strategy: StrategyKind,
        other: Key,
    },
    MetricAbsent {
        metric: Str,
        absence: Absence,
    },
    MetricMissingOn {
        metric: Str,
        nodes: Vec<Str>,
    },
    MetricStale {
        metric: Str,
        nodes: Vec<Str>,
        oldest: SignedDuration,
    },
}

impl Policy {
    pub fn warnings(&self, cluster: &Cluster) -> Vec<Warning> {
        self.warnings_of(cluster, |_| true)
    }

    /// Those about the whole policy, and about some of its strategies.
    pub fn warnings_of(&self, cluster: &Cluster, wanted: impl Fn(StrategyKind) -> bool) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for (name, spec) in self.source.spec.strategies.iter() {
            let (policy, logic) = (self.key.clone(), &spec.logical_operator);
            match name.parse() {
                Err(_) => warnings.push(Warning::UnknownStrategy { policy, name: name.clone() }),
                Ok(strategy) if wanted(strategy) && !matches!(logic.as_str(), "" | "anyOf" | "allOf") => {
                    warnings.push(Warning::UnknownLogic { policy, strategy, name: logic.clone() });
                }
                Ok(_) => {}
            }
        }
        let strategies = self.strategies.iter().filter(|strategy| wanted(strategy.kind)).collect_vec();
        let others = Policy::all(cluster).into_iter().filter(|other| other.key != self.key).collect_vec();
        for strategy in &strategies {
            strategy.check_rules(&mut warnings);
            strategy.check_surroundings(cluster, &others, &mut warnings);
        }
        let metrics = strategies.iter().flat_map(|strategy| strategy.metrics()).unique();
        warnings.extend(metrics.flat_map(|metric| metric.warnings(cluster)));
        warnings.into_iter().unique().collect()
    }
}

impl Strategy {
    fn check_rules(&self, warnings: &mut Vec<Warning>) {
        let policy = || self.policy.clone();
        let ranks = self.kind == StrategyKind::ScheduleOnMetric;
        if ranks && self.rules.len() > 1 {
            warnings.push(Warning::UnusedRules(policy()));
        }
        if self.kind == StrategyKind::Deschedule && !is_label_key(&self.policy.name) {
            let entry = format!("{}={VIOLATING}", self.policy.name).into();
            warnings.push(Warning::InvalidLabel { policy: policy(), entry });
        }
        for rule in self.rules_in_use() {
            let metric = || rule.metric.name.clone();
            match &rule.operator {
                TasOperator::Equals if ranks => warnings.push(Warning::NoPreference(policy())),
                operator @ (TasOperator::Unset | TasOperator::Other(_)) => {
                    let operator = operator.clone();
                    warnings.push(Warning::UnknownOperator { policy: policy(), metric: metric(), operator });
                }
                _ => {}
            }
            if rule.metric.is_built_in() && !self.kind.writes_labels() {
                warnings.push(Warning::UnknownToScheduler { policy: policy(), metric: metric() });
            }
            let invalid = rule.labels.iter().filter(|entry| label_of(&self.policy.name, entry).is_none());
            warnings.extend(
                invalid.map(|entry| Warning::InvalidLabel { policy: policy(), entry: entry.clone() }),
            );
        }
    }

    fn check_surroundings(&self, cluster: &Cluster, others: &[Policy], warnings: &mut Vec<Warning>) {
        if !self.kind.writes_labels() {
            return;
        }
        if self.kind == StrategyKind::Deschedule {
            let values = cluster.nodes().iter().filter_map(|host| host.labels().get(&self.policy.name));
            let nodes = values.filter(|value| *value != VIOLATING).count();
            if nodes > 0 {
                warnings.push(Warning::TakesOverLabel { policy: self.policy.clone(), nodes });
            }
        }
        for twin in others.iter().filter_map(|other| other.strategy(self.kind)) {
            let names = || (self.policy.clone(), self.kind, twin.policy.clone());
            if twin.policy.name == self.policy.name {
                let (policy, strategy, other) = names();
                warnings.push(Warning::SharesLabels { policy, strategy, other });
            }
            if self.has_rules_of(twin) {
                let (policy, strategy, other) = names();
                warnings.push(Warning::SameRules { policy, strategy, other });
            }
        }
    }
}

impl Metric {
    fn warnings(&self, cluster: &Cluster) -> Vec<Warning> {
        let metric = || self.name.clone();
        if let Some(absence) = self.absence(cluster) {
            return vec![Warning::MetricAbsent { metric: metric(), absence }];
        }
        let (mut missing, mut stale, mut oldest) = (Vec::new(), Vec::new(), None);
        for host in cluster.nodes().iter() {
            match self.sample(cluster, host).map(|sample| staleness(cluster, &sample)) {
                None => missing.push(host.name().clone()),
                Some(None) => {}
                Some(age) => {
                    stale.push(host.name().clone());
                    oldest = oldest.max(age);
                }
            }
        }
        missing.sort_unstable();
        stale.sort_unstable();
        let missing =
            (!missing.is_empty()).then(|| Warning::MetricMissingOn { metric: metric(), nodes: missing });
        let stale = oldest.map(|oldest| Warning::MetricStale { metric: metric(), nodes: stale, oldest });
        missing.into_iter().chain(stale).collect()
    }
}
