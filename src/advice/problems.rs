//! What is wrong in a cluster: every pod that is not running, and every workload that lacks pods.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;

use super::Explanation;
use super::cause::{self, Cause};
use crate::cluster::api::SchedulingClass;
use crate::cluster::{Cluster, Key, Kind, LabelSelector, NodeSet, Pod, Shared, Str, Template};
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
        others.into_iter().chain([first]).collect()
    };
    let mut all: Vec<_> = shapes.into_par_iter().flat_map_iter(explain).collect();
    all.sort_by_cached_key(|explanation| explanation.pod.key());
    all
}

/// Waiting pods first, then pods that their node does not start, then workloads without pods.
pub fn problems(cluster: &Cluster, settings: &Settings) -> Vec<Problem> {
    let waiting = explain_all(cluster, settings, cluster.waiting_pods());
    let by_cause = waiting.into_iter().into_group_map_by(|own| {
        let fitness = &own.placement.fitness;
        let blocker = fitness.blocker().map(|place| own.fit().merged().constraints[place].constraint.stage());
        (
            cause::owner_of(cluster, &own.pod),
            std::mem::discriminant(&own.cause),
            std::mem::discriminant(fitness),
            blocker,
        )
    });
    let waiting = by_cause.into_iter().filter_map(|((owner, ..), all)| {
        let pods = all.iter().map(|own| own.pod.clone()).collect();
        Some(Problem::new(owner, pods, all.into_iter().next()?))
    });
    sorted(waiting.collect()).chain(other_problems(cluster, settings)).collect()
}

/// Those that are not the scheduler's doing.
pub fn other_problems(cluster: &Cluster, settings: &Settings) -> Vec<Problem> {
    let unstarted = cluster.unstarted_pods().filter_map(|pod| {
        let cause = cause::on_its_node(cluster, pod).filter(Cause::is_trouble)?;
        Some(((cause::owner_of(cluster, pod), std::mem::discriminant(&cause)), pod.clone()))
    });
    let unstarted = unstarted.into_group_map().into_par_iter().filter_map(|((owner, _), pods)| {
        let explanation = Explanation::of_pod(cluster, settings, pods.first()?, &[]);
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
    sorted(unstarted.collect()).chain(sorted(podless.collect())).collect()
}

fn sorted(problems: Vec<Problem>) -> impl Iterator<Item = Problem> {
    problems.into_iter().sorted_by_cached_key(|own| (own.owner.1.clone(), own.explanation.pod.key()))
}

impl Problem {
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
