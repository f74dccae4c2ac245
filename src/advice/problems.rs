//! What is wrong in a cluster: every pod that is not running, and every workload that lacks pods.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;

use super::cause::{self, Cause};
use super::chain::{self, AttachedCluster, Role};
use super::{Explanation, Standing};
use crate::cluster::api::SchedulingClass;
use crate::cluster::{Cluster, Key, Kind, LabelSelector, NodeSet, Pod, Shared, Str, Template, owner_of};
use crate::fit::Settings;
use crate::merge::Blueprint;

/// One row of the opening list: the replicas of one workload that share a cause.
#[derive(Clone)]
pub struct Problem {
    /// The workload, or the pod if it has none.
    pub owner: (Kind, Key),
    /// By name. Empty for a workload that cannot create its pods.
    pub pods: Vec<Arc<Pod>>,
    pub since: Option<Timestamp>,
    /// Of the first pod.
    pub explanation: Explanation,
}

/// Pods of one shape get the same answer on every node.
fn shape(pod: &Pod) -> (Shared<Template>, Option<Str>) {
    let spec = pod.spec();
    let is_its_own = pod.node.is_some()
        || pod.nominated_node().is_some()
        || !spec.resource_claims.is_empty()
        || spec.volumes.iter().any(|volume| volume.ephemeral.is_some());
    (pod.template().clone(), is_its_own.then(|| pod.name.clone()))
}

/// In the order of their keys. Each shape of pod is evaluated once, on all cores.
pub fn explain_all<'a>(
    cluster: &Cluster,
    targets: &[AttachedCluster],
    settings: &Settings,
    pods: impl IntoIterator<Item = &'a Arc<Pod>>,
) -> Vec<Explanation> {
    let shapes = pods.into_iter().into_group_map_by(|pod| shape(pod)).into_values().collect_vec();
    let explain = |pods: Vec<&Arc<Pod>>| {
        let Some((first, others)) = pods.split_first() else { return Vec::new() };
        let first = Explanation::of_pod(cluster, settings, first, &[]);
        let others = others
            .iter()
            .map(|pod| Explanation::sharing(first.placement.clone(), settings, pod))
            .collect_vec();
        others.into_iter().chain([first]).map(|explanation| explanation.across(targets, settings)).collect()
    };
    let mut all: Vec<_> = shapes.into_par_iter().flat_map_iter(explain).collect();
    all.sort_by_cached_key(|explanation| explanation.pod.key());
    all
}

/// Waiting pods first, then pods that their node does not start, then workloads without pods.
pub fn problems(cluster: &Cluster, targets: &[AttachedCluster], settings: &Settings) -> Vec<Problem> {
    let mut problems = waiting_problems(cluster, targets, settings, cluster.waiting_pods());
    problems.extend(other_problems(cluster, targets, settings));
    problems
}

/// Of pods that have no node.
pub fn waiting_problems<'a>(
    cluster: &Cluster,
    targets: &[AttachedCluster],
    settings: &Settings,
    pods: impl IntoIterator<Item = &'a Arc<Pod>>,
) -> Vec<Problem> {
    let waiting = explain_all(cluster, targets, settings, pods);
    let by_cause = waiting.into_iter().into_group_map_by(|explanation| {
        let feasibility = &explanation.placement.feasibility;
        let blocker = feasibility
            .blocker()
            .map(|place| explanation.fit().merged().constraints[place].constraint.stage());
        (
            owner_of(cluster, &explanation.pod),
            std::mem::discriminant(&explanation.cause),
            std::mem::discriminant(feasibility),
            blocker,
            stage_of(explanation),
        )
    });
    let waiting = by_cause.into_iter().filter_map(|((owner, ..), all)| Problem::of_all(owner, all));
    sorted(waiting.collect()).collect()
}

/// Those that are not the scheduler's doing.
pub fn other_problems(cluster: &Cluster, targets: &[AttachedCluster], settings: &Settings) -> Vec<Problem> {
    let elsewhere =
        explain_all(cluster, targets, settings, &chain::without_running_delegate(cluster, targets));
    let elsewhere =
        elsewhere.into_iter().filter(|explanation| explanation.standing() == Standing::Stuck).collect_vec();
    let is_elsewhere = |pod: &Arc<Pod>| {
        Role::of(pod) == Some(Role::Proxy) && elsewhere.iter().any(|explanation| explanation.pod == *pod)
    };
    let unstarted = cluster.unstarted_pods().filter(|pod| !is_elsewhere(pod)).filter_map(|pod| {
        let cause = cause::on_its_node(cluster, pod).filter(Cause::is_trouble)?;
        Some(((owner_of(cluster, pod), std::mem::discriminant(&cause)), pod.clone()))
    });
    let unstarted = unstarted.into_group_map().into_par_iter().filter_map(|((owner, _), pods)| {
        let explanation =
            Explanation::of_pod(cluster, settings, pods.first()?, &[]).across(targets, settings);
        Some(Problem::new(owner, pods, explanation))
    });
    let podless = cause::failing_to_create(cluster).into_iter().filter_map(|(workload, refusal)| {
        let draft = Blueprint::of(&workload)?.next_pod(cluster);
        let explanation = Explanation::of_draft(settings, draft, &[]);
        Some(Problem {
            owner: (workload.kind(), workload.key()),
            pods: Vec::new(),
            since: refusal.since,
            explanation,
        })
    });
    let unstarted = sorted(unstarted.collect());
    let by_stage = elsewhere
        .into_iter()
        .into_group_map_by(|explanation| (owner_of(cluster, &explanation.pod), stage_of(explanation)));
    let elsewhere = by_stage.into_iter().filter_map(|((owner, _), all)| Problem::of_all(owner, all));
    unstarted.chain(sorted(elsewhere.collect())).chain(sorted(podless.collect())).collect()
}

/// Replicas of a proxy may be stuck at different stages.
fn stage_of(explanation: &Explanation) -> Option<std::mem::Discriminant<chain::Stage>> {
    Some(std::mem::discriminant(&explanation.chain.as_ref()?.legs.first()?.stage))
}

/// The largest first.
fn sorted(problems: Vec<Problem>) -> impl Iterator<Item = Problem> {
    problems.into_iter().sorted_by_cached_key(|problem| {
        (Reverse(problem.pods.len()), problem.owner.1.clone(), problem.explanation.pod.key())
    })
}

impl Problem {
    fn of_all(owner: (Kind, Key), all: Vec<Explanation>) -> Option<Self> {
        let pods = all.iter().map(|explanation| explanation.pod.clone()).collect();
        Some(Self::new(owner, pods, all.into_iter().next()?))
    }

    fn new(owner: (Kind, Key), pods: Vec<Arc<Pod>>, explanation: Explanation) -> Self {
        Self { owner, since: pods.iter().filter_map(|pod| pod.created).min(), pods, explanation }
    }
}

/// The nodes that a class's node selector and required node affinity admit.
pub fn admitted_by_class(cluster: &Cluster, class: &SchedulingClass) -> NodeSet {
    let (nodes, spec) = (cluster.nodes(), &class.spec);
    let selected = nodes.matching_labels(&LabelSelector::of_labels(spec.node_selector.clone()));
    spec.node_affinity
        .required
        .iter()
        .fold(selected, |selected, required| &selected & &nodes.matching(required))
}
