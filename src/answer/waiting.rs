//! The pods that have no node.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Answer, Inquiry};
use crate::cluster::{Cluster, Pod, Shape, Str, owner_of};
use crate::diagnose::Explanation;

/// Pods of one shape get the same answer on every node.
fn shape(cluster: &Cluster, pod: &Pod) -> (Shape, Option<Str>) {
    let spec = pod.spec();
    let is_its_own = pod.node.is_some()
        || pod.nominated_node().is_some()
        || !spec.resource_claims.is_empty()
        || spec.volumes.iter().any(|volume| volume.ephemeral.is_some());
    (cluster.shape_of(pod), is_its_own.then(|| pod.name.clone()))
}

impl Inquiry<'_> {
    /// In the order of their keys. Each shape of pod is evaluated once, on all cores.
    pub fn answer_all<'a>(self, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> Vec<Answer> {
        let shapes =
            pods.into_iter().into_group_map_by(|pod| shape(self.cluster, pod)).into_values().collect_vec();
        let answer = |pods: Vec<&Arc<Pod>>| {
            let Some((first, others)) = pods.split_first() else { return Vec::new() };
            let first = Explanation::of_pod(self.cluster, self.settings, first, &[]);
            let others = others
                .iter()
                .map(|pod| Explanation::sharing(first.placement.clone(), self.settings, pod))
                .collect_vec();
            let systems = || crate::installed::answer();
            let found = systems().map(|system| system.finding(self, &first)).collect_vec();
            let answer = |explanation, findings| Answer {
                cluster: self.cluster.clone(),
                checkup: None,
                findings,
                outlook: None,
                at_the_end: None,
                explanation,
            };
            let like_the_first = |other: Explanation| {
                let findings = systems().zip(&found).filter_map(|(system, found)| {
                    if system.goes_by_shape() && other.cause == first.cause {
                        found.clone()
                    } else {
                        system.finding(self, &other)
                    }
                });
                let findings = findings.collect();
                answer(other, findings)
            };
            let mut answers = others.into_iter().map(like_the_first).collect_vec();
            answers.push(answer(first, found.into_iter().flatten().collect()));
            answers
        };
        let mut all: Vec<_> = shapes.into_par_iter().flat_map_iter(answer).collect();
        all.sort_by_cached_key(|answer| answer.explanation.pod.key());
        all
    }

    /// One for each workload, with the number of its pods among these. The largest first.
    pub fn answer_by_workload<'a>(
        self,
        pods: impl IntoIterator<Item = &'a Arc<Pod>>,
    ) -> Vec<(Answer, usize)> {
        let workloads = pods.into_iter().into_group_map_by(|pod| owner_of(self.cluster, pod));
        let largest = workloads.into_iter().sorted_by(|(a, ours), (b, theirs)| {
            (Reverse(ours.len()), &a.1).cmp(&(Reverse(theirs.len()), &b.1))
        });
        let answer = |pods: Vec<&Arc<Pod>>| {
            Some((
                self.complete(Explanation::of_pod(self.cluster, self.settings, pods.first()?, &[])),
                pods.len(),
            ))
        };
        largest.map(|(_, pods)| pods).collect_vec().into_par_iter().filter_map(answer).collect()
    }
}
