//! The one place where an answer is made.

use std::sync::Arc;

use super::{Answer, Finding, Subject};
use crate::cluster::{Cluster, Pod, Str};
use crate::diagnose::{Checkup, Explanation, Lack, Standing};
use crate::fit::Settings;
use crate::installed;
use crate::merge::{Blueprint, Constraint};
use crate::simulate::{Caveat, Holdup, Outlook};

/// Another cluster that the user has attached, into which a system may follow a pod.
#[derive(Clone, Debug)]
pub struct AttachedCluster {
    pub name: Str,
    /// `None` for one from files.
    pub context: Option<Str>,
    /// Or why there is none to show.
    pub cluster: Result<Cluster, Str>,
}

/// What questions are asked of.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub cluster: &'a Cluster,
    pub settings: &'a Settings,
    /// `None` in a cluster that a pod has been followed into, from which it is followed no further.
    pub attached: Option<&'a [AttachedCluster]>,
}

/// An outside system's part in answers.
pub trait Extension: Sync {
    /// `None`, and cheaply, for a pod that the system has nothing to do with.
    fn finding(&self, inquiry: Inquiry, explanation: &Explanation) -> Option<Arc<dyn Finding>>;

    /// Whether its finding on a pod holds for the replicas that wait with it too.
    fn goes_by_shape(&self) -> bool {
        false
    }

    /// Pods that have a node and may look well, though the system has reason to doubt it. Those
    /// whose answer is stuck count as problems.
    fn suspects(&self, _inquiry: Inquiry) -> Vec<Arc<Pod>> {
        Vec::new()
    }

    /// Whether it speaks only of getting a node, which is beside the point while a queue holds the pod.
    fn is_about_nodes(&self) -> bool {
        false
    }

    /// Objects of its compound kinds that wait, and have no Job or pod in the cluster to show it.
    fn unstarted(&self, _cluster: &Cluster) -> Vec<crate::cluster::Object> {
        Vec::new()
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(cluster: &'a Cluster, settings: &'a Settings, attached: &'a [AttachedCluster]) -> Self {
        Self { cluster, settings, attached: Some(attached) }
    }

    /// With some of the pod's constraints switched. It is then about that pod alone.
    pub fn answer(self, subject: &Subject, switched: &[Constraint]) -> Answer {
        match subject {
            Subject::Pod(pod) => {
                self.complete(Explanation::of_pod(self.cluster, self.settings, pod, switched))
            }
            Subject::Manifest(blueprint) => self.by_next_pod(blueprint, switched),
            Subject::Compound(object, part) => {
                self.by_parts(object, switched).unwrap_or_else(|| self.by_next_pod(part, switched))
            }
            Subject::Workload(blueprint) => {
                let checkup = Checkup::of(self.cluster, blueprint.source().kind(), &blueprint.source().key());
                checkup
                    .and_then(|checkup| self.by_checkup(checkup, switched))
                    .unwrap_or_else(|| self.by_next_pod(blueprint, switched))
            }
        }
    }

    /// With the outlook of each workload. Manifests are played together, as one change.
    pub fn answer_in_full(self, subjects: &[Subject]) -> Vec<Answer> {
        let sources: Vec<_> = subjects.iter().map(Subject::object).collect();
        let outlooks = Outlook::of_all(self.cluster, self.settings, &sources);
        let each = subjects.iter().zip(outlooks).map(|(subject, outlook)| {
            let answer = self.answer(subject, &[]);
            // A CronJob that is judged by its Job has no next run to show.
            let is_of_it = |outlook: &Outlook| {
                answer.checkup.as_ref().is_none_or(|checkup| checkup.kind == outlook.outcome.kind)
            };
            let mut outlook = outlook.filter(is_of_it);
            if let (Subject::Manifest(blueprint), Some(outlook)) = (subject, &mut outlook)
                && outlook
                    .rollout
                    .as_ref()
                    .is_some_and(|rollout| rollout.is_next && !rollout.outcome.is_whole())
            {
                outlook.caveats.push(Caveat::SeemsUnchanged(blueprint.source().key().name));
            }
            let at_the_end = outlook.as_ref().and_then(|outlook| self.at_the_end(subject, &answer, outlook));
            Answer { outlook: outlook.map(Arc::new), at_the_end: at_the_end.map(Arc::new), ..answer }
        });
        each.collect()
    }

    fn at_the_end(self, subject: &Subject, now: &Answer, outlook: &Outlook) -> Option<Answer> {
        let Subject::Manifest(blueprint) = subject else { return None };
        let runs_out = matches!(outlook.outcome.holdup, Some(Holdup::NoNode(_)))
            && (now.explanation.standing() == Standing::Well || !outlook.new_nodes.is_empty());
        let later =
            runs_out.then(|| Inquiry { cluster: &outlook.cluster, ..self }.by_next_pod(blueprint, &[]));
        later.filter(|later| later.explanation.standing() == Standing::Stuck)
    }

    /// `None` for a workload that is not seen and has no pod to tell of it.
    pub(super) fn by_checkup(self, checkup: Checkup, switched: &[Constraint]) -> Option<Answer> {
        let answer = match &checkup.lack {
            Some(Lack::Pod(pod)) => {
                self.complete(Explanation::of_pod(self.cluster, self.settings, pod, switched))
            }
            _ => {
                self.by_next_pod(&Blueprint::of(self.cluster.object(checkup.kind, &checkup.key)?)?, switched)
            }
        };
        Some(Answer { checkup: switched.is_empty().then(|| Arc::new(checkup)), ..answer })
    }

    fn by_next_pod(self, blueprint: &Blueprint, switched: &[Constraint]) -> Answer {
        self.complete(Explanation::of_draft(self.settings, blueprint.next_pod(self.cluster), switched))
    }

    /// Adds what outside systems have to say about one pod.
    pub fn complete(self, explanation: Explanation) -> Answer {
        let mut findings = Vec::<Arc<dyn Finding>>::new();
        for system in installed::answer() {
            if !system.is_about_nodes() || findings.iter().all(|finding| finding.held().is_none()) {
                findings.extend(system.finding(self, &explanation));
            }
        }
        Answer {
            cluster: self.cluster.clone(),
            checkup: None,
            findings,
            outlook: None,
            at_the_end: None,
            explanation,
        }
    }
}
