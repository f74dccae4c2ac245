//! What is wrong in a cluster: every pod that is not running, and every workload that lacks pods.

use std::cmp::Reverse;
use std::mem::discriminant;
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;

use super::{Answer, Inquiry, Subject};
use crate::cluster::{Key, Kind, Pod, Shared, Str, Template, owner_of};
use crate::diagnose::{Cause, Explanation, Standing, failing_to_create, on_its_node};
use crate::installed;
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
    pub answer: Answer,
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

impl Inquiry<'_> {
    /// In the order of their keys. Each shape of pod is evaluated once, on all cores.
    pub fn answer_all<'a>(self, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> Vec<Answer> {
        let shapes = pods.into_iter().into_group_map_by(|pod| shape(pod)).into_values().collect_vec();
        let answer = |pods: Vec<&Arc<Pod>>| {
            let Some((first, others)) = pods.split_first() else { return Vec::new() };
            let first = Explanation::of_pod(self.cluster, self.settings, first, &[]);
            let others = others
                .iter()
                .map(|pod| Explanation::sharing(first.placement.clone(), self.settings, pod))
                .collect_vec();
            others.into_iter().chain([first]).map(|explanation| self.complete(explanation)).collect()
        };
        let mut all: Vec<_> = shapes.into_par_iter().flat_map_iter(answer).collect();
        all.sort_by_cached_key(|answer| answer.explanation.pod.key());
        all
    }

    /// Waiting pods first, then pods that their node does not start, then workloads without pods.
    pub fn problems(self) -> Vec<Problem> {
        let mut problems = self.waiting_problems(self.cluster.waiting_pods());
        problems.extend(self.other_problems());
        problems
    }

    /// Of pods that have no node.
    pub fn waiting_problems<'a>(self, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> Vec<Problem> {
        let by_cause = self.answer_all(pods).into_iter().into_group_map_by(|answer| {
            let explanation = &answer.explanation;
            let feasibility = &explanation.placement.feasibility;
            let blocker = feasibility
                .blocker()
                .map(|place| explanation.fit().merged().constraints[place].constraint.stage());
            (
                owner_of(self.cluster, &explanation.pod),
                discriminant(&explanation.cause),
                discriminant(feasibility),
                blocker,
                groups(answer),
            )
        });
        let waiting = by_cause.into_iter().filter_map(|((owner, ..), all)| Problem::of_all(owner, all));
        sorted(waiting.collect()).collect()
    }

    /// Those that are not the scheduler's doing.
    pub fn other_problems(self) -> Vec<Problem> {
        let cluster = self.cluster;
        let mut suspects =
            self.answer_all(&installed::answer().flat_map(|system| system.suspects(self)).collect_vec());
        suspects.retain(|answer| answer.standing() == Standing::Stuck);
        let told: HashSet<Key> = suspects.iter().map(|answer| answer.explanation.pod.key()).collect();
        let unstarted = cluster.unstarted_pods().filter(|pod| !told.contains(&pod.key())).filter_map(|pod| {
            let cause = on_its_node(cluster, pod).filter(Cause::is_trouble)?;
            Some(((owner_of(cluster, pod), discriminant(&cause)), pod.clone()))
        });
        let unstarted = unstarted.into_group_map().into_par_iter().filter_map(|((owner, _), pods)| {
            let answer = self.answer(&Subject::Pod(pods.first()?.clone()), &[]);
            Some(Problem::new(owner, pods, answer))
        });
        let podless = failing_to_create(cluster).into_iter().filter_map(|(workload, refusal)| {
            let draft = Blueprint::of(&workload)?.next_pod(cluster);
            let answer = self.complete(Explanation::of_draft(self.settings, draft, &[]));
            Some(Problem {
                owner: (workload.kind(), workload.key()),
                pods: Vec::new(),
                since: refusal.since,
                answer,
            })
        });
        let suspects = suspects
            .into_iter()
            .into_group_map_by(|answer| (owner_of(cluster, &answer.explanation.pod), groups(answer)));
        let suspects = suspects.into_iter().filter_map(|((owner, _), all)| Problem::of_all(owner, all));
        sorted(unstarted.collect())
            .chain(sorted(suspects.collect()))
            .chain(sorted(podless.collect()))
            .collect()
    }
}

fn groups(answer: &Answer) -> Vec<&'static str> {
    answer.findings.iter().filter_map(|finding| finding.group()).collect()
}

/// The largest first.
fn sorted(problems: Vec<Problem>) -> impl Iterator<Item = Problem> {
    problems.into_iter().sorted_by_cached_key(|problem| {
        (Reverse(problem.pods.len()), problem.owner.1.clone(), problem.answer.explanation.pod.key())
    })
}

impl Problem {
    fn of_all(owner: (Kind, Key), all: Vec<Answer>) -> Option<Self> {
        let pods = all.iter().map(|answer| answer.explanation.pod.clone()).collect();
        Some(Self::new(owner, pods, all.into_iter().next()?))
    }

    fn new(owner: (Kind, Key), pods: Vec<Arc<Pod>>, answer: Answer) -> Self {
        Self { owner, since: pods.iter().filter_map(|pod| pod.created).min(), pods, answer }
    }
}
