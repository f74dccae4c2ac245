//! The extender: a policy's `dontschedule` filters, and its `scheduleonmetric` scores.

use itertools::Itertools;

use super::policy::{NODE_VIOLATES, POLICY_LABEL, SCHEDULING_RESOURCE, Strategy, StrategyKind, select};
use super::wording;
use crate::cluster::{Cluster, Gap, NodeId, Pod};
use crate::fit::rule::{Context, Rule, Rules, Site};
use crate::fit::{Doubt, Extension, FilterStatus, Reason, Settings, Verdict};
use crate::merge::{Constraint, ConstraintKind, Question, Sourced};

static DONT_SCHEDULE: ConstraintKind = ConstraintKind {
    name: "telemetryPolicy",
    check: "TelemetryAwareScheduling",
    status: NODE_VIOLATES,
    is_enforced: true,
    reads_node_labels: false,
    noun: "telemetry policy",
    short_name: "telemetry",
    tag: "telemetry",
    describe: named,
    refer_to: named,
    advise: Some(|policy| {
        format!("Wait until the metric is back within policy {policy}, or find out why it is not.")
    }),
};

fn named(policy: &str) -> String {
    format!("telemetry policy {policy}")
}

pub struct Check;

impl Extension for Check {
    fn extender_resource(&self) -> Option<&'static str> {
        Some(SCHEDULING_RESOURCE)
    }

    fn prioritize(&self, context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
        let policy = select(context.cluster, context.pod).ok()?.policy?;
        let ranking = policy
            .strategy(StrategyKind::ScheduleOnMetric)?
            .rank(context.cluster, &nodes.iter().copied().collect());
        let by_node = ranking.into_iter().sorted_by_key(|ranked| ranked.node);
        Some(by_node.map(|ranked| ranked.score).collect_vec()).filter(|scores| !scores.is_empty())
    }

    fn constraints(&self, cluster: &Cluster, _: &Settings, question: &Question) -> Vec<Sourced> {
        let name =
            question.pod.labels().get(POLICY_LABEL).filter(|_| filter_of(cluster, &question.pod) != Ok(None));
        let constraint = name.map(|name| Constraint::of_system(&DONT_SCHEDULE, name.clone()));
        Vec::from_iter(constraint.map(|constraint| Sourced::new(constraint, &question.origin, 0)))
    }

    fn prepare(&self, context: Context, rules: &mut Rules) {
        for (place, _) in
            context.constraints().filter(|(_, constraint)| constraint.value_of(&DONT_SCHEDULE).is_some())
        {
            match filter_of(context.cluster, context.pod) {
                Err(gap) => rules.add(place, Doubt::Gap(gap)),
                Ok(Some(strategy)) => rules.add(place, DontSchedule { strategy }),
                Ok(None) => {}
            }
        }
    }
}

fn filter_of(cluster: &Cluster, pod: &Pod) -> Result<Option<Strategy>, Gap> {
    Ok(select(cluster, pod)?.policy.and_then(|policy| policy.strategy(StrategyKind::DontSchedule).cloned()))
}

struct DontSchedule {
    strategy: Strategy,
}

impl Rule for DontSchedule {
    fn check(&self, site: &Site) -> Verdict {
        Verdict::passing_if(self.strategy.breach(site.cluster, site.host()).is_none(), FilterStatus::System)
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        Some(Reason::System(wording::breach(&self.strategy.breach(site.cluster, site.host())?)))
    }
}
