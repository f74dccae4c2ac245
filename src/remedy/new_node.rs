//! Describes a node on which the pod would fit, by adding one to a copy of the cluster.

use itertools::Itertools;

use super::trial::Case;
use crate::cluster::{HOSTNAME_LABEL, Labels, Operator, Requirement, Str};
use crate::fit::{FailedCheck, Fit, Prepared, Reason, VolumeProblem};
use crate::merge::{Constraint, Question};
use crate::simulate::NewNode;

const NAME: &str = "podfit-new-node";
const MOST_TRIALS: usize = 24;

/// The labels that a new, empty node as large as the pod needs. `None` where none would do.
pub(super) fn labels(case: &Case) -> Option<Labels> {
    if daemons_hold_a_port(case.fit) {
        return None;
    }
    // A gate holds the pod back from old and new nodes alike.
    let gates = case.pod().spec().scheduling_gates.iter().map(|gate| Constraint::Gate(gate.name.clone()));
    let mut question = case.question.clone();
    question.switched = question.switched.into_iter().chain(gates).unique().collect();
    let mut untried = vec![Labels::default()];
    for _ in 0..MOST_TRIALS {
        let labels = untried.pop()?;
        let Some(failure) = failed_checks(case, &question, &labels)?.into_iter().next() else {
            return Some(labels);
        };
        untried.extend(cures(case, &labels, &failure.reason).into_iter().rev());
    }
    None
}

/// A DaemonSet that holds the port on every node meant for the pod would hold it on a new one.
fn daemons_hold_a_port(fit: &Fit) -> bool {
    let is_taken = |failure: &FailedCheck| {
        matches!(&failure.reason, Reason::PortTaken { holder, .. } if holder.is_tied_to_node())
            || fit.merged().constraints[failure.constraint].constraint.selects_nodes()
            || matches!(failure.reason, Reason::Taints(_))
    };
    let (nodes, ports) = (
        fit.cluster().nodes(),
        fit.merged()
            .constraints
            .iter()
            .positions(|sourced| matches!(sourced.constraint, Constraint::Port(_))),
    );
    ports.into_iter().any(|place| !fit.sweep(place).failed.is_clear())
        && nodes.iter().all(|host| fit.failed_checks(host.id).iter().any(is_taken))
}

fn failed_checks(case: &Case, question: &Question, labels: &Labels) -> Option<Vec<FailedCheck>> {
    let (node, _) = NewNode::for_pod(case.cluster(), case.pod(), labels).named(&NAME.into());
    let mut cluster = case.cluster().clone();
    cluster.put(node);
    let mut failed_checks =
        Prepared::new(&cluster, case.settings, question).failed_checks(cluster.nodes().find(NAME)?.id);
    // A node without a topology key escapes the rules on it, but a real one would have it.
    failed_checks.extend(escaped_key(case, labels).map(|key| FailedCheck {
        plugin: crate::fit::Plugin::InterPodAffinity,
        constraint: 0,
        status: None,
        reason: Reason::MissingTopologyKey(key),
    }));
    Some(failed_checks)
}

/// A key that the nodes have, that could keep the pod off a node, and that `labels` lacks.
fn escaped_key(case: &Case, labels: &Labels) -> Option<Str> {
    let nodes = case.cluster().nodes();
    let reasons = nodes.iter().take(MOST_TRIALS).flat_map(|host| case.fit.failed_checks(host.id));
    let keys = reasons.flat_map(|failure| match failure.reason {
        Reason::Avoided(domain, _) | Reason::Repelled(domain, _) => vec![domain.key],
        Reason::Volume(VolumeProblem::Elsewhere { misses, .. }) => {
            misses.into_iter().map(|miss| miss.wanted.key).take(1).collect()
        }
        _ => Vec::new(),
    });
    keys.into_iter()
        .find(|key| key != HOSTNAME_LABEL && !labels.contains(key) && !nodes.topology(key).is_empty())
}

/// The labellings to try next. A label that is set stays, so that the search ends.
fn cures(case: &Case, labels: &Labels, reason: &Reason) -> Vec<Labels> {
    let wanted = match reason {
        Reason::Labels(misses)
        | Reason::Volume(
            VolumeProblem::Elsewhere { misses, .. } | VolumeProblem::OutsideTopology { misses, .. },
        ) => misses.first().map(|miss| miss.wanted.clone()),
        Reason::MissingTopologyKey(key) => Some(Requirement::new(key.clone(), Operator::Exists, [])),
        _ => None,
    };
    let is_free = |key: &Str| key != HOSTNAME_LABEL && key != "metadata.name" && !labels.contains(key);
    let Some(wanted) = wanted.filter(|wanted| is_free(&wanted.key)) else { return Vec::new() };
    let topology = case.cluster().nodes().topology(&wanted.key);
    let in_use = topology.values().map(|(value, _)| value).sorted().take(MOST_TRIALS);
    let of_volumes = volume_values(case, &wanted.key);
    let values = of_volumes.iter().chain(&wanted.values).chain(in_use).unique();
    let with = |value: &Str| {
        let mut labels = labels.clone();
        labels.insert(wanted.key.clone(), value.clone());
        labels
    };
    values.filter(|value| wanted.admits(Some(value))).map(with).collect()
}

/// The values of a key that the pod's volumes ask for, which no node need have.
fn volume_values(case: &Case, key: &Str) -> Vec<Str> {
    let failed_checks =
        case.cluster().nodes().iter().take(1).flat_map(|host| case.fit.failed_checks(host.id));
    let misses = failed_checks.flat_map(|failure| match failure.reason {
        Reason::Volume(VolumeProblem::Elsewhere { misses, .. }) => misses,
        _ => Vec::new(),
    });
    misses.filter(|miss| miss.wanted.key == *key).flat_map(|miss| miss.wanted.values).collect()
}
