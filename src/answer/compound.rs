//! An outside system's object that runs pods, judged as a workload is.

use std::sync::Arc;

use itertools::Itertools;

use super::{Answer, Inquiry};
use crate::cluster::Object;
use crate::diagnose::{Checkup, Explanation, Health, Lack, Stall};
use crate::merge::{Blueprint, Constraint, Parts};

impl Inquiry<'_> {
    /// `None` for one that has no set of pods.
    pub(super) fn by_parts(self, object: &Object, switched: &[Constraint]) -> Option<Answer> {
        let (checkup, part) = self.check_parts(object)?;
        let explanation = match &part {
            Object::Pod(pod) => Explanation::of_pod(self.cluster, self.settings, pod, switched),
            job => Explanation::of_draft(self.settings, Blueprint::of(job)?.next_pod(self.cluster), switched),
        };
        Some(Answer { checkup: switched.is_empty().then(|| Arc::new(checkup)), ..self.complete(explanation) })
    }

    /// With the part that tells most: a pod in trouble, or else the largest Job.
    pub(super) fn check_parts(self, object: &Object) -> Option<(Checkup, Object)> {
        let Parts { jobs, mut pods, has_ended } = Parts::of(self.cluster, object)?;
        pods.retain(|pod| !pod.is_terminating());
        let size =
            |job: &Object| job.workload().and_then(|job| usize::try_from(job.replicas()).ok()).unwrap_or(0);
        let troubled = pods.iter().filter(|pod| pod.node.is_none() || Stall::of(self.cluster, pod).is_some());
        let troubled = troubled.cloned().collect_vec();
        // Once it has pods, those that it lacks may have done their work.
        let wanted = if has_ended || !pods.is_empty() { pods.len() } else { jobs.iter().map(size).sum() };
        let health = Health { ready: pods.len() - troubled.len(), wanted };
        let lack = troubled.first().cloned().map(Lack::Pod).or((!health.is_whole()).then_some(Lack::Unmade));
        let part =
            troubled.first().cloned().map(Object::Pod).or_else(|| jobs.into_iter().rev().max_by_key(size))?;
        let (kind, key) = (object.kind(), object.key());
        Some((Checkup { kind, key, health, outdated: 0, kept_outdated: 0, troubled, lack }, part))
    }
}
