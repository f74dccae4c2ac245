//! The nodes that violate a policy, and the labels that no policy accounts for.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde_json::json;

use super::api::TasPolicy;
use super::plan::{outage, writer_of};
use super::policy::{Breach, Firing, Policy, Strategy, StrategyKind, Warning};
use super::wording;
use crate::audit::{Description, Extension, PodFilter, SystemAudit, SystemViolation, Urgency};
use crate::cluster::{Cluster, Host, Labels, Str};
use crate::document::Document;
use crate::fit::Settings;
use crate::words::list;

/// Labels whose policy, or whose strategy in it, is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orphan {
    /// Label keys carry no namespace.
    pub policy: Str,
    /// The nodes that have each key.
    pub labels: BTreeMap<Str, Vec<Str>>,
}

pub struct Auditor;

impl Extension for Auditor {
    fn audit(&self, cluster: &Cluster, _: &Settings, _: PodFilter) -> SystemAudit {
        let policies = Policy::all(cluster);
        let strategies = policies.iter().flat_map(Policy::label_strategies).collect_vec();
        let warnings = policies
            .iter()
            .flat_map(|policy| policy.warnings_of(cluster, StrategyKind::writes_labels))
            .unique()
            .collect_vec();
        let mut audit = SystemAudit {
            caveats: warnings.iter().map(wording::warning).collect(),
            leftovers: Orphan::all(cluster).iter().map(orphan).collect(),
            gaps: Vec::from_iter(cluster.gap(TasPolicy::KIND, None)),
            is_incomplete: warnings.iter().any(|warning| matches!(warning, Warning::MetricAbsent { .. })),
            ..SystemAudit::default()
        };
        for host in cluster.nodes().iter() {
            let breaches =
                strategies.iter().filter_map(|strategy| strategy.breach(cluster, host)).collect_vec();
            let labels = PolicyLabels::of(cluster, host, &strategies, &breaches);
            audit.violations.extend(breaches.iter().map(|breach| violation(cluster, host, breach, &labels)));
            audit.node_notes.extend(labels.notes().into_iter().map(|note| (host.id, note)));
        }
        audit
    }
}

/// A node's labels that come from policies, and what those would be once all are enforced.
struct PolicyLabels {
    has: Labels,
    wants: Labels,
}

impl PolicyLabels {
    fn of(cluster: &Cluster, host: &Host, strategies: &[&Strategy], breaches: &[Breach]) -> Self {
        let (mut has, mut wants) = (Labels::default(), Labels::default());
        breaches.iter().filter_map(|breach| breach.labels().ok()).for_each(|labels| wants.fill_from(&labels));
        for (key, value) in host.labels().iter() {
            let writer = writer_of(key, value);
            if writer.is_some() || wants.contains(key) {
                has.insert(key.clone(), value.clone());
            }
            let is_blind = |strategy: &&Strategy| {
                writer == Some(identity(strategy)) && outage(cluster, strategy).is_some()
            };
            let is_unjudged = writer.is_some()
                && (strategies.iter().any(is_blind) || cluster.gap(TasPolicy::KIND, None).is_some());
            if is_unjudged && !wants.contains(key) {
                wants.insert(key.clone(), value.clone());
            }
        }
        Self { has, wants }
    }

    /// Empty where policies have nothing to do with the node's labels.
    fn notes(&self) -> Vec<String> {
        match (self.has == self.wants, self.has.is_empty()) {
            (true, true) => Vec::new(),
            (true, false) => vec![format!("the node has, as it should: {}", pairs(&self.has))],
            (false, _) => vec![
                format!("the node has:   {}", pairs(&self.has)),
                format!("it should have: {}", pairs(&self.wants)),
            ],
        }
    }
}

fn pairs(labels: &Labels) -> String {
    if labels.is_empty() {
        return "no policy label".into();
    }
    labels.pairs().join(", ")
}

fn violation(cluster: &Cluster, host: &Host, breach: &Breach, labels: &PolicyLabels) -> SystemViolation {
    let trend = |firing: &Firing| wording::trend(cluster, host.name(), &firing.rule.metric);
    let overshoot = |firing: &Firing| {
        let target = firing.rule.target as f64;
        ((firing.value.as_f64() - target).abs() / target.abs().max(1.0) * 1e6) as u64
    };
    let fired = |firing: &Firing| {
        let mut fired = json!({ "metric": firing.rule.metric.name, "operator": firing.rule.operator.as_str(), "target": firing.rule.target, "value": wording::value(Some(firing.value)) });
        firing.stale.into_iter().for_each(|age| fired["staleSeconds"] = age.as_secs().into());
        fired
    };
    let (first, lines) = (
        breach.fired.first(),
        breach.fired.iter().map(|firing| format!("{}  {}", wording::firing(firing), trend(firing))),
    );
    let description = Description {
        kind: "telemetry",
        label: breach.strategy.to_string(),
        object: (TasPolicy::KIND, breach.policy.clone()),
        subject: format!("policy {}, {}", breach.policy, breach.strategy),
        rule: first.map(|firing| wording::rule(&firing.rule)).unwrap_or_default(),
        brief: breach.fired.iter().map(wording::brief_firing).join("; "),
        detail: wording::breach(breach),
        lines: lines.chain(breach.labels().err().as_ref().map(wording::conflict)).collect(),
        trend: first.map(trend).unwrap_or_default(),
        evidence: Document::default(),
        consequence: None,
        json: vec![
            ("policy", breach.policy.to_string().into()),
            ("strategy", breach.strategy.to_string().into()),
            ("value", first.map(|firing| wording::value(Some(firing.value))).into()),
            ("fired", breach.fired.iter().map(fired).collect()),
            ("labels", json!(labels.has)),
            ("wantedLabels", json!(labels.wants)),
        ],
    };
    let urgency = Urgency {
        sets_off_evictions: breach.strategy == StrategyKind::Deschedule,
        rules_fired: breach.fired.len(),
        overshoot: breach.fired.iter().map(overshoot).max().unwrap_or(0),
    };
    SystemViolation { node: host.id, urgency, description }
}

pub fn orphan(orphan: &Orphan) -> String {
    let labels = orphan.labels.iter().map(|(key, nodes)| format!("{key} on {}", list(nodes, 3))).join("; ");
    let name = shlex::try_quote(&orphan.policy).unwrap_or_default();
    format!(
        "Left by a policy that is deleted, changed or not loaded: {labels}. To remove: podfit cleanup {name}"
    )
}

fn identity(strategy: &Strategy) -> (&str, StrategyKind) {
    (&strategy.policy.name, strategy.kind)
}

impl Orphan {
    /// None unless every policy is known.
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        if cluster.gap(TasPolicy::KIND, None).is_some() {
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
