//! Telemetry rules, values and warnings.

use itertools::Itertools;
use jiff::SignedDuration;

use super::api::TasOperator;
use super::policy::{
    Absence, Breach, Conflict, Firing, Metric, POLICY_LABEL, Rule, SCHEDULING_RESOURCE, Strategy,
    StrategyKind, Warning,
};
use crate::cluster::{Cluster, Quantity};
use crate::words::{age, count, list, sparkline};

/// `temp > 70`.
pub fn rule(rule: &Rule) -> String {
    format!("{} {}", rule.metric.name, threshold(rule))
}

/// `temp 71.5 > 70`, for a narrow column.
pub fn brief_firing(firing: &Firing) -> String {
    let (rule, value) = (&firing.rule, aged_value(Some(firing.value), firing.stale));
    format!("{} {value} {}", rule.metric.name, threshold(rule))
}

fn threshold(rule: &Rule) -> String {
    let operator = match &rule.operator {
        TasOperator::LessThan => "<",
        TasOperator::GreaterThan => ">",
        TasOperator::Equals => "==",
        other => other.as_str(),
    };
    format!("{operator} {}", rule.target)
}

/// `temp > 70 or fan < 500`, or `lowest load first`.
pub fn strategy(strategy: &Strategy) -> String {
    let Some(first) = strategy.rules.first() else { return "no rules".into() };
    let name = &first.metric.name;
    match (strategy.kind, &first.operator) {
        (StrategyKind::ScheduleOnMetric, TasOperator::LessThan) => format!("lowest {name} first"),
        (StrategyKind::ScheduleOnMetric, TasOperator::GreaterThan) => format!("highest {name} first"),
        (StrategyKind::ScheduleOnMetric, _) => format!("no preference by {name}"),
        _ => strategy.rules.iter().map(|listed| rule(listed)).join(if strategy.all_of {
            " and "
        } else {
            " or "
        }),
    }
}

/// A plain decimal, as targets are written, or `missing`.
pub fn value(value: Option<Quantity>) -> String {
    match value {
        None => "missing".into(),
        Some(value) if value.is_whole() => value.units().to_string(),
        Some(value) => value.as_f64().to_string(),
    }
}

/// `71.5`, or `71.5 (12m old)`.
pub fn aged_value(measured: Option<Quantity>, stale: Option<SignedDuration>) -> String {
    let note = stale.map(|elapsed| format!(" ({} old)", age(elapsed))).unwrap_or_default();
    format!("{}{note}", value(measured))
}

/// A sparkline of the metric on a node, from its lowest value to its highest. A reply without a
/// value leaves a gap.
pub fn trend(cluster: &Cluster, node: &str, metric: &Metric) -> String {
    const LONGEST: usize = 12;
    let history = cluster.nodes().find(node).map(|host| metric.history(cluster, host)).unwrap_or_default();
    let recent = &history[history.len().saturating_sub(LONGEST)..];
    let Some((low, high)) = recent.iter().flatten().minmax().into_option() else { return String::new() };
    sparkline(recent.iter().map(|value| value.map(Quantity::as_f64)), low.as_f64(), high.as_f64())
}

/// `temp is 71.5, which is > 70`.
pub fn firing(firing: &Firing) -> String {
    let (rule, value) = (&firing.rule, aged_value(Some(firing.value), firing.stale));
    format!("{} is {value}, which is {}", rule.metric.name, threshold(rule))
}

/// `policy ops/heat, temp is 71.5, which is > 70`.
pub fn breach(breach: &Breach) -> String {
    format!("policy {}, {}", breach.policy, breach.fired.iter().map(firing).join("; "))
}

pub fn conflict(conflict: &Conflict) -> String {
    format!(
        "rules with different operators both give {}, which voids all of the policy's labels",
        conflict.key
    )
}

pub fn absence(metric: &str, absence: &Absence) -> String {
    let reason = match absence {
        Absence::NotRead => "there is no reading of it",
        Absence::Failed(reason) => reason,
        Absence::Empty => "the reply was empty",
        Absence::PodsUnknown => "not every pod can be read",
    };
    format!("Metric {metric} is missing on every node ({reason})")
}

pub fn warning(warning: &Warning) -> String {
    const UNRESTRICTED: &str = "so it is placed with no telemetry restriction";
    match warning {
        Warning::LabelWithoutResource(policy) => format!(
            "The pod names policy {policy} but does not request {SCHEDULING_RESOURCE}, {UNRESTRICTED}."
        ),
        Warning::ResourceWithoutLabel => {
            format!("The pod requests {SCHEDULING_RESOURCE} but has no {POLICY_LABEL} label, {UNRESTRICTED}.")
        }
        Warning::NoSuchPolicy(policy) => {
            format!("The pod names policy {policy}, which does not exist, {UNRESTRICTED}.")
        }
        Warning::UnknownStrategy { policy, name } => {
            format!("Policy {policy} has the unknown strategy {name}, which is skipped.")
        }
        Warning::UnknownLogic { policy, strategy, name } => {
            format!("Policy {policy} has the unknown logicalOperator {name} in {strategy}; anyOf is used.")
        }
        Warning::UnknownOperator { policy, metric, operator } => {
            format!(
                "Policy {policy} has the unknown operator \"{operator}\" on {metric}; that rule never fires."
            )
        }
        Warning::NoPreference(policy) => {
            format!(
                "Policy {policy} ranks with Equals, which expresses no preference; nodes are in name order."
            )
        }
        Warning::UnusedRules(policy) => {
            format!("Policy {policy} ranks by its first scheduleonmetric rule alone.")
        }
        Warning::UnknownToScheduler { policy, metric } => {
            format!(
                "Policy {policy} places pods by {metric}, which is built into podfit; TAS cannot read it."
            )
        }
        Warning::InvalidLabel { policy, entry } => {
            format!("Policy {policy} has the invalid label \"{entry}\", which is left out.")
        }
        Warning::TakesOverLabel { policy, nodes } => format!(
            "The label {} is in use on {}; deschedule in policy {policy} overwrites or removes it.",
            policy.name,
            count(*nodes, "node")
        ),
        Warning::SharesLabels { policy, strategy, other } => {
            format!(
                "Policies {policy} and {other} share their {strategy} labels, since keys carry no namespace."
            )
        }
        Warning::SameRules { policy, strategy, other } if policy.name == other.name => {
            format!(
                "The {strategy} strategy of {policy} is a duplicate of that of {other}; TAS registers only one."
            )
        }
        Warning::SameRules { policy, strategy, other } => {
            format!("The {strategy} strategy of {policy} duplicates the rules of {other}.")
        }
        Warning::MetricAbsent { metric, absence: why } => {
            format!("{}, so its rules do not fire.", absence(metric, why))
        }
        Warning::MetricMissingOn { metric, nodes } => {
            format!("Metric {metric} is missing on {}, so its rules do not fire there.", list(nodes, 3))
        }
        Warning::MetricStale { metric, nodes, oldest } => {
            format!("Metric {metric} is stale on {}: up to {} old.", list(nodes, 3), age(*oldest))
        }
    }
}
