//! The label changes that bring nodes in line with a policy, or rid them of it.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;

use super::api::TasPolicy;
use super::policy::{
    Absence, Breach, Conflict, Policy, Strategy, StrategyKind, VIOLATING, Warning, labeling_owner,
};
use super::wording::firing;
use crate::audit::{Edit, Relabel};
use crate::cluster::{Cluster, Gap, Host, Key, Kind, Labels, Str};
use crate::enforce::Skipped;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub goal: Goal,
    /// By node name.
    pub changes: Vec<Relabel>,
    pub cautions: Vec<Caution>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    Enforce(Key),
    Cleanup(Key),
    /// Takes back a command that ran at this time.
    Undo(Str, Timestamp),
}

/// What the operator should know before saying yes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caution {
    Evictions,
    TasRewrites,
    Policy(Warning),
    NothingToLabel(Key),
    /// Labels that this policy of the same name calls for are kept.
    Namesake(Key),
    Conflict {
        node: Str,
        conflict: Conflict,
    },
    UnreadableNode(Str),
    Skipped(Skipped),
}

/// Why there is no plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoPlan {
    Unseen(Gap),
    NoSuchPolicy {
        wanted: Key,
        known: Vec<Key>,
    },
    /// Acting on it would strip every node's labels.
    Outage {
        metric: Str,
        absence: Absence,
    },
}

impl Plan {
    pub fn enforce(cluster: &Cluster, key: &Key) -> Result<Self, NoPlan> {
        let Some(policy) = cluster.find(key).map_err(NoPlan::Unseen)?.map(Policy::new) else {
            let known = cluster.all::<TasPolicy>().map(|policy| policy.key()).collect();
            return Err(NoPlan::NoSuchPolicy { wanted: key.clone(), known });
        };
        if let Some(outage) = policy.label_strategies().find_map(|strategy| outage(cluster, strategy)) {
            return Err(outage);
        }
        let takes_name = policy.strategy(StrategyKind::Deschedule).is_some();
        let owns = |label: &str, value: &str| {
            labeling_owner(label) == Some(&key.name)
                || (label == key.name && (takes_name || value == VIOLATING))
        };
        let strategies = policy.label_strategies().collect_vec();
        let mut plan = Self::aligning(cluster, Goal::Enforce(key.clone()), key, &strategies, owns)?;
        let warnings = policy.warnings_of(cluster, StrategyKind::writes_labels);
        plan.cautions.extend(warnings.into_iter().map(Caution::Policy));
        plan.cautions.extend(strategies.is_empty().then(|| Caution::NothingToLabel(key.clone())));
        Ok(plan)
    }

    /// The policy need not exist any more.
    pub fn cleanup(cluster: &Cluster, key: &Key) -> Result<Self, NoPlan> {
        let owns =
            |label: &str, value: &str| writer_of(label, value).is_some_and(|(name, _)| name == key.name);
        Self::aligning(cluster, Goal::Cleanup(key.clone()), key, &[], owns)
    }

    /// Adds the cautions that any change of labels calls for.
    pub fn new(goal: Goal, changes: Vec<Relabel>, cautions: Vec<Caution>) -> Self {
        let marks =
            |edit: &Edit| edit.new.as_deref() == Some(VIOLATING) && labeling_owner(&edit.key).is_none();
        let evicts = changes.iter().flat_map(|change| &change.edits).any(marks);
        let standing = [(evicts, Caution::Evictions), (!changes.is_empty(), Caution::TasRewrites)];
        let standing = standing.into_iter().filter(|(applies, _)| *applies).map(|(_, caution)| caution);
        Self { goal, changes, cautions: standing.chain(cautions).collect() }
    }

    pub fn nodes(&self) -> Vec<Str> {
        self.changes.iter().map(|change| change.node.clone()).collect()
    }

    pub fn without(&self, is_left_out: impl Fn(&Str) -> bool) -> Self {
        let changes = self.changes.iter().filter(|change| !is_left_out(&change.node)).cloned().collect();
        Self { goal: self.goal.clone(), changes, cautions: self.cautions.clone() }
    }

    /// Gives each node what `strategies` want, and takes off its other labels that the policy `owns`.
    fn aligning(
        cluster: &Cluster,
        goal: Goal,
        key: &Key,
        strategies: &[&Strategy],
        owns: impl Fn(&str, &str) -> bool,
    ) -> Result<Self, NoPlan> {
        if let Some(gap) = cluster.coverage_gap(Kind::Node, None) {
            return Err(NoPlan::Unseen(gap));
        }
        let mut namesakes = Policy::all(cluster);
        namesakes.retain(|other| other.key.name == key.name && other.key != *key);
        let unreadable = cluster.damaged(Kind::Node).map(|damage| damage.key.name.clone()).collect_vec();
        let (mut changes, mut cautions, mut sparing) = (Vec::new(), Vec::new(), BTreeSet::new());
        for host in cluster.nodes().sorted(cluster.nodes().all()) {
            if unreadable.contains(host.name()) {
                cautions.push(Caution::UnreadableNode(host.name().clone()));
                continue;
            }
            let because =
                strategies.iter().filter_map(|strategy| strategy.breach(cluster, host)).collect_vec();
            let mut wanted = Labels::default();
            for labels in because.iter().map(Breach::labels) {
                match labels {
                    Ok(labels) => wanted.fill_from(&labels),
                    Err(conflict) => cautions.push(Caution::Conflict { node: host.name().clone(), conflict }),
                }
            }
            let held =
                host.labels().iter().filter(|(label, value)| owns(label, value)).map(|(label, _)| label);
            let edit = |label: &Str| Edit {
                key: label.clone(),
                old: host.labels().get(label).cloned(),
                new: wanted.get(label).cloned(),
            };
            let mut edits = held.merge(wanted.keys()).dedup().map(edit).collect_vec();
            edits.retain(|edit| edit.old != edit.new);
            edits.retain(|edit| {
                let namesake = namesakes.iter().find(|other| holds_on_to(cluster, other, host, edit));
                sparing.extend(namesake.map(|other| other.key.clone()));
                namesake.is_none()
            });
            let because = because.iter().flat_map(|breach| &breach.fired).map(firing).unique().join("; ");
            changes.extend(Relabel::of(host, edits).map(|change| Relabel { because, ..change }));
        }
        cautions.extend(sparing.into_iter().map(Caution::Namesake));
        Ok(Self::new(goal, changes, cautions))
    }
}

/// The name of the policy, and the strategy, that a node label would have come from.
pub(super) fn writer_of<'a>(label: &'a str, value: &str) -> Option<(&'a str, StrategyKind)> {
    match (labeling_owner(label), label.contains('/')) {
        (Some(name), true) => Some((name, StrategyKind::Labeling)),
        (None, false) if value == VIOLATING => Some((label, StrategyKind::Deschedule)),
        _ => None,
    }
}

pub(super) fn outage(cluster: &Cluster, strategy: &Strategy) -> Option<NoPlan> {
    strategy.metrics().find_map(|metric| {
        Some(NoPlan::Outage { metric: metric.name.clone(), absence: metric.absence(cluster)? })
    })
}

/// Whether a policy wants the label that `edit` would replace, or may do so for all that is known.
fn holds_on_to(cluster: &Cluster, policy: &Policy, host: &Host, edit: &Edit) -> bool {
    let Some(value) = &edit.old else { return false };
    let Some(strategy) = writer_of(&edit.key, value).and_then(|(_, kind)| policy.strategy(kind)) else {
        return false;
    };
    let wanted = strategy.breach(cluster, host).and_then(|breach| breach.labels().ok());
    outage(cluster, strategy).is_some() || wanted.is_some_and(|labels| labels.has(&edit.key, value))
}
