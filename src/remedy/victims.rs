//! The fewest pods to move out of the way, and what would become of them.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::Edit;
use super::edit::SYSTEM_NAMESPACE;
use crate::cluster::{Cluster, NodeId, Pod, attachments_of, is_superseded};
use crate::fit::{FailedCheck, Fit, Reason, Settings, VolumeProblem};
use crate::merge::{Question, lift};

/// More than this is a drain, and no small change.
const MOST_VICTIMS: usize = 4;

const SYSTEM_PRIORITY: i32 = 2_000_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Its replacement fits on this many nodes.
    Replaced(usize),
    Stranded,
    Unknown,
    /// An old replica of the waiting pod's own Deployment, whose rollout then goes on.
    Superseded,
    /// It has no owner to replace it.
    Lost,
}

fn is_movable(pod: &Pod) -> bool {
    !pod.is_tied_to_node() && !pod.is_terminating() && pod.priority() < SYSTEM_PRIORITY
}

/// The moves that cure a finding, or `None` where few enough cannot.
pub(super) fn moves(fit: &Fit, node: NodeId, failure: &FailedCheck) -> Option<Vec<Edit>> {
    let pods = match &failure.reason {
        Reason::Avoided(_, crowd) | Reason::Repelled(_, crowd) => {
            (crowd.count <= MOST_VICTIMS).then(|| crowd.first.clone())?
        }
        Reason::PortTaken { holder, .. }
        | Reason::Volume(VolumeProblem::InUse { holder, .. } | VolumeProblem::DiskInUse { holder, .. }) => {
            vec![holder.clone()]
        }
        Reason::Short(shortage) => {
            let size = |pod: &Pod| pod.demand().requests.get(&shortage.resource);
            fewest(fit, node, size, |reason| matches!(reason, Reason::Short(_)))?
        }
        Reason::Volume(VolumeProblem::AttachLimit { .. }) => return free_a_slot(fit, node),
        _ => return None,
    };
    let moved = |pod: Arc<Pod>| is_movable(&pod).then(|| Edit::Move { pod, attachments: Vec::new() });
    pods.into_iter().map(moved).collect()
}

/// The cheapest to lose come first.
fn candidates(fit: &Fit, pods: &[Arc<Pod>], size: impl Fn(&Pod) -> i64) -> Vec<Arc<Pod>> {
    let movable = pods.iter().filter(|pod| is_movable(pod)).cloned();
    let cost = |pod: &Arc<Pod>| {
        let outranks = pod.priority() > fit.pod().priority();
        let is_system = pod.namespace() == SYSTEM_NAMESPACE;
        (is_system, pod.controller().is_none(), outranks, Reverse(size(pod)), pod.key())
    };
    movable.sorted_by_cached_key(cost).collect()
}

/// Takes all the node's pods off, and puts back those that can stay, the dearest first.
fn fewest(
    fit: &Fit,
    node: NodeId,
    size: impl Fn(&Pod) -> i64,
    is_problem: impl Fn(&Reason) -> bool,
) -> Option<Vec<Arc<Pod>>> {
    let cures = |removed: &[Arc<Pod>]| {
        !fit.failed_checks_with(node, &[], removed).iter().any(|failure| is_problem(&failure.reason))
    };
    let mut removed = candidates(fit, &fit.cluster().nodes()[node].pods, size);
    if !cures(&removed) {
        return None;
    }
    for index in (0..removed.len()).rev() {
        let pod = removed.remove(index);
        if !cures(&removed) {
            removed.insert(index, pod);
        }
    }
    (removed.len() <= MOST_VICTIMS).then_some(removed)
}

/// A volume's slot is free only once its attachment has followed the pod.
fn free_a_slot(fit: &Fit, node: NodeId) -> Option<Vec<Edit>> {
    let (cluster, host) = (fit.cluster(), &fit.cluster().nodes()[node]);
    let size = |pod: &Pod| pod.claim_names().count() as i64;
    let is_limit = |reason: &Reason| matches!(reason, Reason::Volume(VolumeProblem::AttachLimit { .. }));
    let pods = fewest(fit, node, size, is_limit)
        .or_else(|| Some(vec![candidates(fit, &host.volume_users, size).into_iter().next()?]))?;
    let moved = |pod: Arc<Pod>| Edit::Move { attachments: attachments_of(cluster, &pod), pod };
    Some(pods.into_iter().map(moved).collect())
}

/// What becomes of each moved pod, once the waiting pod has taken its place in `after`.
pub(super) fn fates(after: &Fit, settings: &Settings, moved: &[&Arc<Pod>]) -> Vec<Fate> {
    let mut cluster = after.cluster().clone();
    let settle = |cluster: &mut Cluster, fit: &Fit| {
        if let Some(host) = fit.cluster().nodes().of(fit.fitting()).next() {
            cluster.put(fit.pod().placed_on(host.name().clone()));
        }
    };
    settle(&mut cluster, after);
    let fate = |pod: &&Arc<Pod>| {
        if pod.controller().is_none() {
            return Fate::Lost;
        }
        if is_superseded(after.cluster(), pod, after.pod()) {
            return Fate::Superseded;
        }
        let question = Question::new(lift(&mut cluster, pod));
        let fit = Fit::new(&cluster, settings, &question);
        settle(&mut cluster, &fit);
        match fit.fits_somewhere() {
            Some(true) => Fate::Replaced(fit.fitting().count_ones(..)),
            Some(false) => Fate::Stranded,
            None => Fate::Unknown,
        }
    };
    moved.iter().map(fate).collect()
}
