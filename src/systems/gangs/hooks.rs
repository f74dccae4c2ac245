//! What the layers below an answer need to know of gangs.

use std::sync::Arc;

use super::api::{VolcanoGroup, VolcanoJob, VolcanoQueue};
use super::group::Lookup;
use super::membership::{Membership, VOLCANO_SCHEDULER};
use super::obstacle::Obstacle;
use super::words;
use crate::cluster::{Cluster, Kind, Object, Pod, Stored, Str};
use crate::fit::{self, Settings};
use crate::merge::{self, Constraint, Parts, Question, Sourced};
use crate::simulate::{Gang, Queueing};
use crate::source::recording;

pub struct Hooks;

impl merge::Extension for Hooks {
    fn parts(&self, cluster: &Cluster, object: &Object) -> Option<Parts> {
        VolcanoJob::within(object).map(|job: &Arc<VolcanoJob>| job.parts(cluster))
    }
}

impl Queueing for Hooks {
    fn kinds(&self) -> &'static [Kind] {
        super::api::KINDS
    }

    fn names_a_gang(&self, pod: &Pod) -> bool {
        Membership::of(pod.template()).is_some()
    }

    fn gang(&self, cluster: &Cluster, pod: &Pod) -> Option<Gang> {
        match Lookup::of(cluster, Membership::of(pod.template())?) {
            Lookup::Gang(group) => {
                let obstacle = Obstacle::of(cluster, &group);
                let refusal: Option<Str> =
                    obstacle.map(|obstacle| words::obstacle(cluster, &group.gang, &obstacle, false).into());
                let allowance =
                    refusal.is_none().then(|| Obstacle::past_the_minimum(cluster, &group)).flatten();
                let allowance = allowance.map(|(pods, obstacle)| {
                    (pods, words::obstacle(cluster, &group.gang, &obstacle, false).into())
                });
                Some(Gang { refusal, allowance, ..group.gang })
            }
            Lookup::Missing(kind, key) => Some(Gang {
                members: vec![Arc::new(pod.clone())],
                refusal: Some(words::missing(kind, &key).into()),
                ..Gang::default()
            }),
            Lookup::NoGang | Lookup::Unseen(_) => None,
        }
    }
}

impl fit::Extension for Hooks {
    /// Volcano writes on a group before it writes on any pod.
    fn shows_life(&self, cluster: &Cluster, scheduler: &str) -> bool {
        scheduler == VOLCANO_SCHEDULER
            && cluster
                .all::<VolcanoGroup>()
                .any(|group| !group.is_pending() || !group.status.conditions.is_empty())
    }

    /// A node that has room for one pod says nothing, while its group cannot be seen.
    fn constraints(&self, cluster: &Cluster, _: &Settings, question: &Question) -> Vec<Sourced> {
        let lookup = Membership::of(question.pod.template()).filter(|group| !group.is_seen(cluster));
        let unseen = match lookup {
            Some(_) => Some("the pod's scheduling group"),
            None => may_meet_a_limit(cluster, &question.pod)
                .then_some("the Volcano queue of the group that it is yet to get"),
        };
        let unseen = unseen.map(|what| Constraint::Extensions(vec![what.into()]));
        Vec::from_iter(unseen.map(|constraint| Sourced::new(constraint, &question.origin, 0)))
    }
}

/// Volcano's controller makes a group for a pod that names none, once that exists.
fn may_meet_a_limit(cluster: &Cluster, pod: &Pod) -> bool {
    pod.scheduler_name() == VOLCANO_SCHEDULER
        && pod.node.is_none()
        && Membership::of(pod.template()).is_none()
        && cluster.all::<VolcanoQueue>().any(|queue| !queue.is_open() || !queue.spec.capability.is_empty())
}

impl recording::Extension for Hooks {
    fn vocabulary(&self) -> &'static str {
        "scheduling.k8s.io/group-name volcano.sh/task-spec scheduling.x-k8s.io/pod-group batch.volcano.sh v1alpha1 \
         default Open Closed Closing count limits requests"
    }
}
