//! A pod's tree as a rule.

use std::sync::Arc;

use super::tree::{self, CONSTRAINT_ANNOTATION, Invalid};
use super::words;
use crate::cluster::api::SchedulingClass;
use crate::cluster::{Cluster, Key, Pod};
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods};
use crate::fit::{Extension, FilterStatus, Reason, Settings, Verdict};
use crate::merge::{Constraint, ConstraintKind, Origin, Question, Sourced};

/// Its value is the text of the tree.
pub static HOST_CONSTRAINT: ConstraintKind = ConstraintKind {
    name: "hostConstraint",
    check: "HostConstraint",
    status: "MISMATCH_CONSTRAINTS",
    is_enforced: false,
    reads_node_labels: true,
    noun: "host constraint",
    short_name: "host",
    tag: "host rule",
    describe: |text| match tree::Constraint::parse(text) {
        Ok(Some(tree)) if tree == tree::Constraint::And(Vec::new()) => "no exclusive host".into(),
        Ok(Some(tree)) => words::summary(&tree),
        Ok(None) => "an empty host constraint".into(),
        Err(_) => "an invalid host constraint".into(),
    },
    refer_to: |_| "its host constraint".into(),
    advise: None,
};

/// That of `--constraint`, else the pod's, else its class's. `origin` is that of the pod's spec.
pub fn constraint_of(cluster: &Cluster, settings: &Settings, pod: &Pod, origin: &Origin) -> Option<Sourced> {
    let annotated = || {
        let of_class = || {
            let name = pod.class_name()?;
            let class = cluster.get::<SchedulingClass>(&Key::global(name.clone()))?;
            Some((class.metadata.annotations.get(CONSTRAINT_ANNOTATION)?, Origin::Class(name.clone())))
        };
        let (text, origin) = pod
            .annotations()
            .get(CONSTRAINT_ANNOTATION)
            .map(|text| (text, origin.clone()))
            .or_else(of_class)?;
        Some(Sourced::new(Constraint::of_system(&HOST_CONSTRAINT, text.clone()), &origin, 0))
    };
    settings
        .imposed
        .iter()
        .find(|sourced| is_host_constraint(&sourced.constraint))
        .cloned()
        .or_else(annotated)
}

pub fn is_host_constraint(constraint: &Constraint) -> bool {
    constraint.value_of(&HOST_CONSTRAINT).is_some()
}

/// `None` for another kind of constraint, and for an empty tree.
pub fn tree_of(constraint: &Constraint) -> Option<Result<tree::Constraint, Invalid>> {
    tree::Constraint::parse(constraint.value_of(&HOST_CONSTRAINT)?).transpose()
}

pub struct Check;

impl Extension for Check {
    fn constraints(&self, cluster: &Cluster, settings: &Settings, question: &Question) -> Vec<Sourced> {
        Vec::from_iter(constraint_of(cluster, settings, &question.pod, &question.origin))
    }

    fn prepare(&self, context: Context, rules: &mut Rules) {
        for (place, constraint) in context.constraints() {
            if let Some(tree) = tree_of(constraint) {
                rules.add(place, HostTree { tree, unseen: context.unseen.clone() });
            }
        }
    }
}

struct HostTree {
    /// No host fits an invalid tree.
    tree: Result<tree::Constraint, Invalid>,
    unseen: Arc<UnseenPods>,
}

impl Rule for HostTree {
    fn check(&self, site: &Site) -> Verdict {
        let host = site.host();
        match &self.tree {
            Ok(tree) if self.unseen.on(site.id).is_some() && tree.counts_pods() => Verdict::Unknown,
            Ok(tree) if tree.admits(&host.node, site.with_changes(&host.pods)) => Verdict::Match,
            _ => Verdict::Mismatch(FilterStatus::System),
        }
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        let host = site.host();
        (self.check(site) != Verdict::Unknown).then(|| {
            Reason::System(match &self.tree {
                Ok(tree) => words::refusal(&tree.judge(&host.node, site.with_changes(&host.pods))),
                Err(invalid) => words::invalid(invalid),
            })
        })
    }
}
