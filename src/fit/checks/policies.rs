//! Checks that no stock plugin makes: a telemetry policy's `dontschedule`, and host constraints.

use std::sync::Arc;

use itertools::chain;

use crate::cluster::api::SchedulingClass;
use crate::cluster::{Cluster, Key, Str};
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods};
use crate::fit::{Doubt, FilterStatus, Profile, Reason, Settings, Verdict};
use crate::merge::{Constraint, Origin, Question, Sourced};
use crate::policy::constraint::{self, CONSTRAINT_ANNOTATION, Invalid};
use crate::policy::telemetry::{self, POLICY_LABEL, Strategy, StrategyKind};

/// The constraints that come from labels, annotations and settings.
pub fn beyond_the_spec(
    cluster: &Cluster,
    settings: &Settings,
    profile: &Profile,
    question: &Question,
) -> Vec<Sourced> {
    let pod = &question.pod;
    let is_filtered = telemetry::select(cluster, pod).map_or(true, |selection| {
        selection.policy.is_some_and(|policy| policy.strategy(StrategyKind::DontSchedule).is_some())
    });
    let policy = pod.labels().get(POLICY_LABEL).filter(|_| is_filtered);
    let of_class = || {
        let name = pod.class_name()?;
        let class = cluster.get::<SchedulingClass>(&Key::global(name.clone()))?;
        Some((class.metadata.annotations.get(CONSTRAINT_ANNOTATION)?, Origin::Class(name.clone())))
    };
    let of_pod = pod.annotations().get(CONSTRAINT_ANNOTATION).map(|tree| (tree, question.origin.clone()));
    let tree =
        settings.host_tree.as_ref().map(|tree| (tree, Origin::CommandLine)).or(of_pod).or_else(of_class);
    let extensions = Some(profile.unmodelled_filters(pod)).filter(|names| !names.is_empty());
    chain!(
        policy.map(|name| Sourced::new(Constraint::Telemetry(name.clone()), &question.origin, 0)),
        tree.map(|(tree, origin)| Sourced::new(Constraint::HostTree(tree.clone()), &origin, 0)),
        extensions.map(|names| Sourced::new(Constraint::Extensions(names), &Origin::Profile, 0)),
    )
    .collect()
}

pub fn telemetry(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        let Constraint::Telemetry(name) = constraint else { continue };
        match telemetry::select(context.cluster, context.pod) {
            Err(gap) => rules.add(place, Doubt::Gap(gap)),
            Ok(selection) => {
                if let Some(strategy) =
                    selection.policy.as_ref().and_then(|policy| policy.strategy(StrategyKind::DontSchedule))
                {
                    rules.add(place, Healthy { policy: name.clone(), strategy: strategy.clone() });
                }
            }
        }
    }
}

struct Healthy {
    policy: Str,
    strategy: Strategy,
}

impl Rule for Healthy {
    fn check(&self, site: &Site) -> Verdict {
        Verdict::passing_if(
            self.strategy.breach(site.cluster, site.host()).is_none(),
            FilterStatus::Telemetry,
        )
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        Some(Reason::Telemetry {
            policy: self.policy.clone(),
            breach: self.strategy.breach(site.cluster, site.host())?,
        })
    }
}

pub fn host_tree(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        if let Constraint::HostTree(text) = constraint
            && let Some(tree) = constraint::Constraint::parse(text).transpose()
        {
            rules.add(place, HostTree { tree, unseen: context.unseen.clone() });
        }
    }
}

struct HostTree {
    /// No host fits an invalid tree.
    tree: Result<constraint::Constraint, Invalid>,
    unseen: Arc<UnseenPods>,
}

impl Rule for HostTree {
    fn check(&self, site: &Site) -> Verdict {
        let host = site.host();
        match &self.tree {
            Ok(tree) if self.unseen.on(site.id).is_some() && tree.counts_pods() => Verdict::Unknown,
            Ok(tree) if tree.admits(&host.node, site.with_changes(&host.pods)) => Verdict::Match,
            _ => Verdict::Mismatch(FilterStatus::HostConstraint),
        }
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        let host = site.host();
        let judged = self.tree.as_ref().map(|tree| tree.judge(&host.node, site.with_changes(&host.pods)));
        (self.check(site) != Verdict::Unknown).then(|| Reason::HostTree(judged.map_err(Clone::clone)))
    }
}
