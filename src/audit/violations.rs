//! Every violation in a cluster, by node.

use std::cmp::Reverse;

use itertools::{Itertools, chain};

use super::drift::drifts;
use super::{Description, Drift, DriftCause, Urgency};
use crate::cluster::{Cluster, Gap, Key, Kind, Str};
use crate::fit::Settings;
use crate::installed;

#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// The violating nodes, worst first.
    pub nodes: Vec<NodeAudit>,
    /// From the outside systems: see [`SystemAudit`](super::SystemAudit).
    pub caveats: Vec<String>,
    pub leftovers: Vec<String>,
    /// What could not be read. Nothing that depends on it is reported.
    pub gaps: Vec<Gap>,
    is_incomplete: bool,
}

#[derive(Clone, Debug)]
pub struct NodeAudit {
    pub name: Str,
    /// Those of the node itself, then by pod.
    pub violations: Vec<Violation>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Violation {
    Drift(Drift),
    System(Urgency, Box<Description>),
}

impl Audit {
    pub fn of(cluster: &Cluster, settings: &Settings) -> Self {
        let (drifts, pod_gaps) = drifts(cluster, settings, &|_| true);
        let mut found = drifts.into_iter().map(|drift| (drift.node, Violation::Drift(drift))).collect_vec();
        let gaps = [Kind::Node, Kind::Pod].into_iter().filter_map(|kind| cluster.gap(kind, None)).collect();
        let (mut audit, mut notes) = (Self { gaps, ..Self::default() }, Vec::new());
        for of_system in installed::audit().map(|system| system.audit(cluster, settings, &|_| true)) {
            let violations = of_system.violations.into_iter();
            found.extend(
                violations
                    .map(|found| (found.node, Violation::System(found.urgency, found.description.into()))),
            );
            notes.extend(of_system.node_notes);
            audit.caveats.extend(of_system.caveats);
            audit.leftovers.extend(of_system.leftovers);
            audit.gaps.extend(of_system.gaps);
            audit.is_incomplete |= of_system.is_incomplete;
        }
        let mut notes = notes.into_iter().into_group_map();
        for (node, mut violations) in found.into_iter().into_group_map() {
            violations.sort_by_cached_key(Violation::pod);
            let name = cluster.nodes()[node].name().clone();
            audit.nodes.push(NodeAudit { name, violations, notes: notes.remove(&node).unwrap_or_default() });
        }
        audit.nodes.sort_by_cached_key(|node| (Reverse(node.severity()), node.name.clone()));
        Self { gaps: chain(audit.gaps, pod_gaps).unique().collect(), ..audit }
    }

    pub fn violations(&self) -> impl Iterator<Item = (&NodeAudit, &Violation)> {
        self.nodes.iter().flat_map(|node| node.violations.iter().map(move |violation| (node, violation)))
    }

    /// Whether finding nothing would mean that all is well.
    pub fn is_conclusive(&self) -> bool {
        self.gaps.is_empty() && !self.is_incomplete
    }

    /// Drops what concerns pods elsewhere. Policies act on nodes whatever their namespace.
    pub fn keep_namespace(&mut self, namespace: &str) {
        for node in &mut self.nodes {
            node.violations.retain(|violation| violation.pod().is_none_or(|pod| pod.namespace == namespace));
        }
        self.nodes.retain(|node| !node.violations.is_empty());
    }
}

impl Violation {
    fn pod(&self) -> Option<Key> {
        match self {
            Self::Drift(drift) => Some(drift.pod.key()),
            Self::System(_, description) => description.pod().cloned(),
        }
    }
}

impl NodeAudit {
    /// Pods being evicted, then the systems' urgency taken together, then more pods.
    fn severity(&self) -> (bool, Urgency, usize) {
        let (mut evicts, mut all) = (false, Urgency::default());
        for violation in &self.violations {
            match violation {
                Violation::Drift(drift) => evicts |= matches!(drift.cause, DriftCause::Taint(_)),
                Violation::System(urgency, _) => {
                    all.sets_off_evictions |= urgency.sets_off_evictions;
                    all.rules_fired += urgency.rules_fired;
                    all.overshoot = all.overshoot.max(urgency.overshoot);
                }
            }
        }
        (evicts, all, self.violations.len())
    }
}
