//! What each controller does next, given the pods that its workload has.

mod daemon_set;
pub(super) mod deployment;
mod replica_set;
mod stateful_set;

use super::tracked::{Controller, Tracked};
use crate::cluster::{Nodes, Str};

/// What marks out a new pod among its replicas.
#[derive(Clone, Debug)]
pub(super) enum Slot {
    Any,
    /// Counted from the StatefulSet's first.
    Ordinal(usize),
    /// That of a pod that has ended.
    Name(Str),
    Node(Str),
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    /// A pod of this revision.
    Create(Str, Slot),
    /// The pod of this name.
    Delete(Str),
}

/// `has_child` unless the Job or the ReplicaSet that would make its pods is refused.
pub(super) fn plan(tracked: &mut Tracked, nodes: &Nodes, has_child: bool) -> Vec<Step> {
    let object = tracked.object.clone();
    match (tracked.controller, object.as_ref().and_then(|object| object.workload())) {
        (Controller::Deployment, Some(workload)) => deployment::plan(tracked, workload, has_child),
        (Controller::StatefulSet, Some(workload)) => stateful_set::plan(tracked, workload),
        (Controller::DaemonSet, Some(workload)) => daemon_set::plan(tracked, workload, nodes),
        (Controller::Count, workload) => {
            let size = if tracked.has_failed() || !has_child { 0 } else { tracked.wanted };
            let active: Vec<_> = tracked.active().collect();
            let awaits = workload.is_some_and(|job| job.awaits_the_end_of_pods());
            let ending = if awaits { tracked.replicas.len() - active.len() } else { 0 };
            let size = size.saturating_sub(ending).max(size.min(active.len()));
            replica_set::plan(active, size, &tracked.revision)
        }
        (Controller::Names, _) => {
            let again = tracked.ended.iter().filter(|(name, _)| !tracked.replicas.contains_key(*name));
            again
                .map(|(name, ended)| Step::Create(ended.revision.clone(), Slot::Name(name.clone())))
                .collect()
        }
        _ => Vec::new(),
    }
}
