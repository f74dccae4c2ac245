//! What a play could not check, or did only roughly.

use crate::cluster::{Gap, GapCause, Key, Kind, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// The cluster was still changing when the play gave up.
    Unfinished,
    /// The change is so large that not every pod got the scheduler's best node, or not every node its own turn.
    Approximated,
    /// So many pods were waiting already that not all of them were tried again.
    Backlog,
    Unseen(Gap),
    /// An object in a file, as `Kind name`, which may make pods in a way that podfit does not know.
    Unplayed(Str),
    /// It may change or refuse the pods of a workload that has none yet.
    Webhook(Str),
    /// Its pods were placed as kube-scheduler would place them.
    Scheduler(Str),
    /// Work was let past its queue, which may hold it for this reason.
    Queue(Str),
    /// A controller of this kind was taken to make its pods again.
    Operator(Str),
    /// An autoscaler overrides the number of replicas that was asked for.
    Autoscaled {
        autoscaler: Key,
        replicas: usize,
    },
    /// Only the cloud knows whether this pool has a node for a pod that waits.
    Pool(Str),
    /// The manifest of this workload differs in no field that podfit keeps, so no update was played.
    SeemsUnchanged(Str),
    /// This Argo Rollout was rolled as a Deployment is.
    RolloutSteps(Key),
}

impl Caveat {
    /// Whether "all is well" would be a guess because of it.
    pub fn leaves_it_open(&self) -> bool {
        match self {
            Self::Unfinished | Self::Unplayed(_) | Self::Queue(_) => true,
            Self::Unseen(gap) => {
                gap.kind != Kind::HorizontalPodAutoscaler
                    && !matches!(gap.cause, GapCause::FieldNotRecorded(_))
            }
            _ => false,
        }
    }
}
