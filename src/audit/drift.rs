//! Running pods whose hard constraints no longer hold where they run.
//!
//! Each pod is tested on its own node, as if it were not there yet. That keeps the scheduler's
//! exception for the first of a set of pods that want each other.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::PodFilter;
use crate::cluster::api::{Taint, TaintEffect};
use crate::cluster::{Cluster, Gap, Member, NodeId, Pod};
use crate::fit::{Doubt, Prepared, Reason, Settings};
use crate::merge::{ClassProblem, Constraint, Origin, Question, Sourced};

#[derive(Clone, Debug)]
pub struct Drift {
    pub pod: Arc<Pod>,
    pub node: NodeId,
    pub cause: DriftCause,
}

#[derive(Clone, Debug)]
pub enum DriftCause {
    Rule(Arc<Sourced>, Box<Reason>),
    /// `NoExecute`, and not tolerated.
    Taint(Taint),
}

/// Those of a set of replicas that are on a known node, and not on their way out.
pub fn running<'a>(cluster: &'a Cluster, members: &'a [Member]) -> impl Iterator<Item = &'a Member> + Clone {
    members
        .iter()
        .filter(|member| cluster.nodes().all().contains(member.node) && !member.pod.is_terminating())
}

/// Of the sets of replicas that are `wanted`. The gaps kept something from being judged.
pub(super) fn drifts(cluster: &Cluster, settings: &Settings, wanted: PodFilter) -> (Vec<Drift>, Vec<Gap>) {
    let of_replicas = |members: &[Member]| {
        let running = running(cluster, members);
        let mut found = Vec::new();
        let Some(first) = running.clone().next().filter(|first| wanted(&first.pod)) else { return found };
        let rules = running
            .clone()
            .any(|member| may_drift(cluster, member))
            .then(|| prepare(cluster, settings, &first.pod));
        // A class can replace the pod's selector.
        let class_gap = rules.as_ref().and_then(|rules| match &rules.merged().class_problem {
            Some(ClassProblem::Unknown(gap)) => Some(gap.clone()),
            _ => None,
        });
        found.extend(class_gap.clone().map(Err));
        let rules = rules.filter(|_| class_gap.is_none());
        for member in running {
            let plain = evicting_taints(cluster, member).map(Ok);
            let faults = plain.chain(rules.iter().flat_map(|rules| broken_rules(rules, member)));
            found.extend(faults.map_ok(|cause| Drift { pod: member.pod.clone(), node: member.node, cause }));
        }
        found
    };
    let cohorts = cluster.cohorts().collect_vec();
    let found: Vec<_> = cohorts
        .par_iter()
        .flat_map_iter(|cohort| {
            let is_unlike = |first: &Member| {
                first.pod.is_tied_to_node()
                    || first.pod.class_name().is_some() && first.pod.has_rules_of_its_own()
                    || first.pod.spec().names_identity()
            };
            let alike =
                if cohort.members.first().is_some_and(is_unlike) { 1 } else { cohort.members.len().max(1) };
            cohort.members.chunks(alike).flat_map(of_replicas)
        })
        .collect();
    let (drifts, gaps): (_, Vec<_>) = found.into_iter().partition_result();
    (drifts, gaps.into_iter().unique().collect())
}

/// Most pods have no rule that can drift, or only node rules that plainly hold. That spares them
/// the cost of preparing, which grows with the cluster.
fn may_drift(cluster: &Cluster, Member { node, pod }: &Member) -> bool {
    let (spec, node) = (pod.spec(), &cluster.nodes()[*node].node);
    pod.class_name().is_some()
        || !spec.affinity.pod_affinity.required.is_empty()
        || !spec.affinity.pod_anti_affinity.required.is_empty()
        || spec.topology_spread_constraints.iter().any(|spread| spread.is_hard())
        || (!spec.node_selector.is_empty() && !node.metadata.labels.includes(&spec.node_selector))
        || spec.affinity.node_affinity.required.as_ref().is_some_and(|required| !required.matches(node))
}

fn prepare(cluster: &Cluster, settings: &Settings, pod: &Pod) -> Prepared {
    let can_drift = |constraint: &Constraint| match constraint {
        Constraint::NodeLabel { .. } | Constraint::NodeTerms(_) => true,
        Constraint::Affinity(_) | Constraint::AntiAffinity(_) => true,
        Constraint::Spread(spread) => spread.is_hard(),
        _ => false,
    };
    Prepared::only(cluster, settings, &Question::new(pod.clone()), can_drift)
}

fn evicting_taints<'a>(cluster: &'a Cluster, member: &'a Member) -> impl Iterator<Item = DriftCause> {
    let nodes = cluster.nodes();
    let taints = nodes.marked().contains(member.node).then(|| &nodes[member.node].node.spec.taints);
    let evicts =
        |taint: &&Taint| taint.effect == TaintEffect::NoExecute && !member.pod.spec().tolerates(taint);
    taints.into_iter().flatten().filter(evicts).cloned().map(DriftCause::Taint)
}

fn broken_rules(rules: &Prepared, member: &Member) -> impl Iterator<Item = Result<DriftCause, Gap>> {
    let failed_checks = rules.failed_checks_with(member.node, &[], std::slice::from_ref(&member.pod));
    failed_checks.into_iter().filter_map(|failure| {
        let sourced = rules.merged().constraints.get(failure.constraint)?;
        match failure.reason {
            // The pod may be older than the scheduler's configuration, or have gone round it.
            _ if sourced.origin == Origin::Profile => None,
            Reason::Unknown(Doubt::Gap(gap)) => Some(Err(gap)),
            Reason::Unknown(_) => None,
            reason => Some(Ok(DriftCause::Rule(Arc::new(sourced.clone()), Box::new(reason)))),
        }
    })
}
