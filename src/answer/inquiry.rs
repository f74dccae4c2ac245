//! The one place where an answer is made.

use std::sync::Arc;

use super::{Answer, Finding, Scaling, Subject};
use crate::cluster::{Cluster, Pod, Str};
use crate::diagnose::Explanation;
use crate::fit::Settings;
use crate::installed;
use crate::merge::Constraint;
use crate::simulate::Outlook;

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

    /// Pods that have a node and may look well, though the system has reason to doubt it. Those
    /// whose answer is stuck count as problems.
    fn suspects(&self, _inquiry: Inquiry) -> Vec<Arc<Pod>> {
        Vec::new()
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(cluster: &'a Cluster, settings: &'a Settings, attached: &'a [AttachedCluster]) -> Self {
        Self { cluster, settings, attached: Some(attached) }
    }

    /// With some of the pod's constraints switched. The outlook is of the workload as it is, so it
    /// is left out then.
    pub fn answer(self, subject: &Subject, switched: &[Constraint]) -> Answer {
        let workload = subject.blueprint().filter(|_| switched.is_empty());
        let outlook = workload.and_then(|blueprint| {
            Outlook::of_all(self.cluster, self.settings, &[blueprint.source().clone()]).pop()?
        });
        Answer {
            outlook: outlook.map(Arc::new),
            ..self.complete(subject.explain(self.cluster, self.settings, switched))
        }
    }

    /// Adds what autoscalers and outside systems have to say about one pod.
    pub fn complete(self, explanation: Explanation) -> Answer {
        let findings = installed::answer().filter_map(|system| system.finding(self, &explanation)).collect();
        Answer { scaling: Scaling::of(&explanation), findings, outlook: None, explanation }
    }
}
