//! Work that a queue holds, in a list. It may be thousands of jobs, and no node has a part in their causes.

use std::sync::Arc;

use super::{Answer, Inquiry};
use crate::cluster::api::{Meta, PodManifest};
use crate::cluster::{Cluster, Object, Pod};
use crate::diagnose::{Cause, Checkup, Explanation, Lack, Placement};
use crate::installed;
use crate::merge::{Draft, Question};

/// Stands in for the placement of every such pod.
pub(super) struct Unplaced(Arc<Placement>);

impl Inquiry<'_> {
    pub(super) fn unplaced(self) -> Unplaced {
        let question = Question::new(Pod::from(PodManifest::default()));
        Unplaced(Arc::new(Placement::new(&Cluster::default(), self.settings, question)))
    }

    /// For a suspended Job or a gated pod. `None` unless a queue holds it.
    pub(super) fn if_queued(self, checkup: &Checkup, unplaced: &Unplaced) -> Option<Answer> {
        match &checkup.lack {
            Some(Lack::Suspended) => {
                self.if_held(checkup, self.cluster.object(checkup.kind, &checkup.key)?, unplaced)
            }
            Some(Lack::Pod(pod)) if !pod.spec().scheduling_gates.is_empty() => {
                self.if_held(checkup, &Object::Pod(pod.clone()), unplaced)
            }
            _ => None,
        }
    }

    /// `source` is a pod of the cluster, or a Job.
    pub(super) fn if_held(
        self,
        checkup: &Checkup,
        source: &Object,
        Unplaced(placement): &Unplaced,
    ) -> Option<Answer> {
        let (pod, draft) = match source {
            Object::Pod(pod) => (pod.clone(), None),
            job => {
                let (key, template) = (job.key(), job.workload()?.template());
                let metadata = Meta { name: key.name, namespace: key.namespace, ..template.metadata.clone() };
                let pod = Arc::new(Pod::from(PodManifest {
                    metadata,
                    spec: template.spec.to_value(),
                    status: Default::default(),
                }));
                let (question, cluster) = (Question::new(pod.clone()), self.cluster.clone());
                let (refusals, unseen, dropped) = Default::default();
                (
                    pod,
                    Some(Arc::new(Draft {
                        source: job.clone(),
                        question,
                        cluster,
                        refusals,
                        unseen,
                        dropped,
                        lacks_namespace: false,
                    })),
                )
            }
        };
        let explanation = Explanation { pod, draft, placement: placement.clone(), cause: Cause::Placement };
        let systems = installed::answer().filter(|system| !system.is_about_nodes());
        let finding = systems
            .filter_map(|system| system.finding(self, &explanation))
            .find(|finding| finding.held().is_some())?;
        let (cluster, checkup) = (self.cluster.clone(), Some(Arc::new(checkup.clone())));
        Some(Answer {
            cluster,
            checkup,
            explanation,
            findings: vec![finding],
            outlook: None,
            at_the_end: None,
        })
    }
}
