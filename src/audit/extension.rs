//! An outside system's part in the audit.

use std::sync::Arc;

use serde_json::Value;

use crate::cluster::{Cluster, Gap, Key, Kind, NodeId, Pod};
use crate::document::Document;
use crate::fit::Settings;

/// Picks sets of replicas, by one of their pods.
pub type PodFilter<'a> = &'a (dyn Fn(&Arc<Pod>) -> bool + Sync);

pub trait Extension: Sync {
    /// Of the running pods, only the `wanted` need a look.
    fn audit(&self, cluster: &Cluster, settings: &Settings, wanted: PodFilter) -> SystemAudit;
}

#[derive(Default)]
pub struct SystemAudit {
    pub violations: Vec<SystemViolation>,
    /// Shown with a node that has any violation.
    pub node_notes: Vec<(NodeId, String)>,
    /// What is amiss in the system's own objects and data.
    pub caveats: Vec<String>,
    /// What it has left on nodes and no longer accounts for, with how to remove it.
    pub leftovers: Vec<String>,
    pub gaps: Vec<Gap>,
    /// Something other than a gap kept it from checking everything.
    pub is_incomplete: bool,
}

pub struct SystemViolation {
    pub node: NodeId,
    pub urgency: Urgency,
    pub description: Description,
}

/// What orders the nodes, the weightiest field first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Urgency {
    pub sets_off_evictions: bool,
    pub rules_fired: usize,
    /// How far a value is past its target, in millionths of the target.
    pub overshoot: u64,
}

/// A violation in words.
#[derive(Clone, Debug)]
pub struct Description {
    /// As JSON names it.
    pub kind: &'static str,
    /// The kind as a list shows it.
    pub label: String,
    /// The pod or policy whose rule is broken.
    pub object: (Kind, Key),
    /// That object in a few words.
    pub subject: String,
    pub rule: String,
    /// The rule for a narrow column.
    pub brief: String,
    /// What is so on the node, in one line.
    pub detail: String,
    /// The rule and the detail together, in as many lines as they take.
    pub lines: Vec<String>,
    /// A sparkline of what was measured.
    pub trend: String,
    /// More, for a page about this one violation.
    pub evidence: Document,
    /// What Kubernetes does about it.
    pub consequence: Option<&'static str>,
    /// Further fields of its JSON.
    pub json: Vec<(&'static str, Value)>,
}

impl Description {
    /// Of a running pod whose rule does not hold where it runs.
    pub fn of_pod(
        kind: &'static str,
        pod: &Pod,
        rule: String,
        detail: String,
        consequence: &'static str,
    ) -> Self {
        Self {
            kind,
            label: kind.into(),
            object: (Kind::Pod, pod.key()),
            subject: format!("pod {}", pod.key()),
            lines: vec![format!("rule: {rule}"), format!("here: {detail}")],
            brief: rule.clone(),
            rule,
            detail,
            trend: String::new(),
            evidence: Document::default(),
            consequence: Some(consequence),
            json: Vec::new(),
        }
    }

    /// Where the detail names the rule already.
    pub fn in_one_line(self) -> Self {
        Self { lines: vec![self.detail.clone()], ..self }
    }

    pub fn pod(&self) -> Option<&Key> {
        (self.object.0 == Kind::Pod).then_some(&self.object.1)
    }
}
