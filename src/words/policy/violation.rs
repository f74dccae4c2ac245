//! Violations, and the labels around them.

use itertools::Itertools;

use super::{constraint, telemetry};
use crate::audit::{Audit, Drift, DriftCause, NodeAudit, Orphan, Violation};
use crate::cluster::{Cluster, Labels};
use crate::fit::Reason;
use crate::merge::Constraint;
use crate::policy::constraint::EXCLUSIVE_LABEL;
use crate::words::{self, count, gap, list};

pub fn headline(audit: &Audit) -> String {
    match (audit.violations().count(), audit.is_conclusive()) {
        (0, true) => "No violations.".into(),
        (0, false) => "No violation found, but not everything could be checked.".into(),
        (all, _) => {
            format!("{} on {}, worst first.", count(all, "violation"), count(audit.nodes.len(), "node"))
        }
    }
}

/// What is missing, stale or unreadable, and what is amiss in the policies.
pub fn caveats(audit: &Audit) -> Vec<String> {
    let gaps = audit.gaps.iter().map(|unseen| format!("Not everything is checked: {}.", gap(unseen)));
    gaps.chain(audit.warnings.iter().map(telemetry::warning)).collect()
}

/// As JSON names it.
pub fn kind(violation: &Violation) -> &'static str {
    match violation {
        Violation::Telemetry(_) => "telemetry",
        Violation::Pod(drift) => match &drift.cause {
            DriftCause::Stranger(_) => "exclusive-host",
            DriftCause::Rule(sourced, _) if matches!(sourced.constraint, Constraint::HostTree(_)) => {
                "host-constraint"
            }
            DriftCause::Rule(..) | DriftCause::Taint(_) => "placement",
        },
    }
}

pub fn subject(violation: &Violation) -> String {
    match violation {
        Violation::Telemetry(breach) => format!("policy {}, {}", breach.policy, breach.strategy),
        Violation::Pod(drift) => format!("pod {}", drift.pod.key()),
    }
}

pub fn details(cluster: &Cluster, node: &NodeAudit, violation: &Violation) -> Vec<String> {
    match violation {
        Violation::Pod(drift) if matches!(drift.cause, DriftCause::Rule(..)) => {
            vec![format!("rule: {}", broken_rule(drift)), format!("here: {}", cause(drift))]
        }
        Violation::Pod(drift) => vec![cause(drift)],
        Violation::Telemetry(breach) => {
            let trend = |metric| telemetry::trend(cluster, &node.name, metric);
            let fired = breach
                .fired
                .iter()
                .map(|firing| format!("{}  {}", telemetry::firing(firing), trend(&firing.rule.metric)));
            fired.chain(breach.labels().err().as_ref().map(telemetry::conflict)).collect()
        }
    }
}

pub fn broken_rule(drift: &Drift) -> String {
    match &drift.cause {
        DriftCause::Rule(sourced, _) if sourced.origin.is_class() => {
            format!("{} (from {})", words::constraint(&sourced.constraint), sourced.origin)
        }
        DriftCause::Rule(sourced, _) => words::constraint(&sourced.constraint),
        DriftCause::Taint(taint) => format!("taint {taint}"),
        DriftCause::Stranger(value) => format!("{EXCLUSIVE_LABEL}={value}"),
    }
}

pub fn cause(drift: &Drift) -> String {
    match &drift.cause {
        DriftCause::Taint(taint) => format!("does not tolerate the taint {taint}"),
        DriftCause::Stranger(value) => constraint::exclusive(value),
        DriftCause::Rule(_, reason) => match &**reason {
            Reason::Skew(skew) => {
                let counts = list(skew.counts.iter().map(|(domain, pods)| format!("{domain} has {pods}")), 4);
                let few = skew
                    .min_domains
                    .map(|least| format!("; with fewer than {least} domains the minimum is 0"));
                format!(
                    "skew {} in {} is above {} ({counts}{})",
                    skew.skew,
                    skew.domain.value,
                    skew.max_skew,
                    few.unwrap_or_default()
                )
            }
            other => words::reason(other),
        },
    }
}

/// What Kubernetes does about it.
pub fn consequence(drift: &Drift) -> &'static str {
    match &drift.cause {
        DriftCause::Taint(_) => "The taint manager evicts a pod that does not tolerate a NoExecute taint.",
        DriftCause::Rule(sourced, _) if !matches!(sourced.constraint, Constraint::HostTree(_)) => {
            "Kubernetes checks placement rules only when it places a pod, so such pods keep running."
        }
        _ => "kube-scheduler does not enforce host constraints or exclusive hosts.",
    }
}

/// Empty where policies have nothing to do with the node's labels.
pub fn labels(node: &NodeAudit) -> Vec<String> {
    match (node.has == node.wants, node.has.is_empty()) {
        (true, true) => Vec::new(),
        (true, false) => vec![format!("the node has, as it should: {}", pairs(&node.has))],
        (false, _) => {
            vec![
                format!("the node has:   {}", pairs(&node.has)),
                format!("it should have: {}", pairs(&node.wants)),
            ]
        }
    }
}

pub fn pairs(labels: &Labels) -> String {
    if labels.is_empty() {
        return "no policy label".into();
    }
    labels.pairs().join(", ")
}

pub fn orphan(orphan: &Orphan) -> String {
    let labels = orphan.labels.iter().map(|(key, nodes)| format!("{key} on {}", list(nodes, 3))).join("; ");
    let name = shlex::try_quote(&orphan.policy).unwrap_or_default();
    format!(
        "Left by a policy that is deleted, changed or not loaded: {labels}. To remove: podfit cleanup {name}"
    )
}
