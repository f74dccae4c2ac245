//! A Deployment sizes its ReplicaSets, and those make and delete the pods.

use super::{Step, replica_set};
use crate::cluster::Str;
use crate::cluster::api::Workload;
use crate::simulate::twin::tracked::Tracked;

type Sets = Vec<(Str, usize)>;

pub(super) fn plan(tracked: &mut Tracked, deployment: &Workload, has_new_set: bool) -> Vec<Step> {
    let mut sets = tracked.sets.clone();
    if deployment.is_paused() {
        scale(&mut sets, tracked, deployment);
    } else if has_new_set {
        if sets.iter().all(|(name, _)| *name != tracked.revision) {
            sets.push((tracked.revision.clone(), 0));
        }
        if deployment.spec.strategy.kind == "Recreate" {
            recreate(&mut sets, tracked)
        } else {
            roll(&mut sets, tracked, deployment)
        }
    }
    tracked.has_resized = sets != tracked.sets;
    tracked.sets = sets;
    let of_set = |(name, size): &(Str, usize)| {
        replica_set::plan(tracked.active().filter(|replica| replica.revision == *name).collect(), *size, name)
    };
    tracked.sets.iter().flat_map(of_set).collect()
}

/// A change of `replicas` is shared among the ReplicaSets that have pods, before anything rolls.
pub(in crate::simulate::twin) fn scale(sets: &mut Sets, tracked: &Tracked, deployment: &Workload) {
    let total: usize = sets.iter().map(|(_, size)| size).sum();
    let allowed = match sets.iter().filter(|(_, size)| *size > 0).count() {
        // With none, a paused Deployment starts its newest ReplicaSet, and makes no first one.
        0 => {
            let has_run = tracked.samples.contains(&tracked.revision) || deployment.revision().is_some();
            *sets = Vec::from_iter(has_run.then(|| (tracked.revision.clone(), tracked.wanted)));
            return;
        }
        1 => tracked.wanted,
        _ if tracked.wanted == 0 => 0,
        _ if (tracked.wanted..=tracked.wanted + limits(tracked, deployment).0).contains(&total) => total,
        _ => tracked.wanted + limits(tracked, deployment).0,
    };
    let mut left = allowed;
    for (_, size) in sets.iter_mut() {
        *size = *size * allowed / total;
        left -= *size;
    }
    if let Some((_, largest)) = sets.iter_mut().filter(|_| left > 0).max_by_key(|(_, size)| *size) {
        *largest += left;
    }
}

/// As its autoscaler has sized it.
fn limits(tracked: &Tracked, deployment: &Workload) -> (usize, usize) {
    deployment.rolling_limits_for(tracked.wanted)
}

fn recreate(sets: &mut Sets, tracked: &Tracked) {
    let has_old_pods = tracked.replicas.values().any(|replica| replica.revision != tracked.revision);
    for (name, size) in sets {
        *size = match *name == tracked.revision {
            true if has_old_pods => *size,
            true => tracked.wanted,
            false => 0,
        };
    }
}

fn roll(sets: &mut Sets, tracked: &Tracked, deployment: &Workload) {
    let ((surge, unavailable), wanted) = (limits(tracked, deployment), tracked.wanted);
    let ready_in =
        |set: &Str| tracked.active().filter(|replica| replica.is_ready() && replica.revision == *set).count();
    let total: usize = sets.iter().map(|(_, size)| size).sum();
    let Some((_, new)) = sets.iter_mut().find(|(name, _)| *name == tracked.revision) else { return };
    let grown = (*new + (wanted + surge).saturating_sub(total)).min(wanted);
    if std::mem::replace(new, grown) != grown {
        return;
    }
    let least_ready = wanted.saturating_sub(unavailable);
    let new_unready = grown.saturating_sub(ready_in(&tracked.revision));
    let mut may_go = total.saturating_sub(least_ready + new_unready);
    let mut spare_ready = if may_go == 0 { 0 } else { tracked.ready.saturating_sub(least_ready) };
    for (name, size) in sets.iter_mut().filter(|(name, _)| *name != tracked.revision) {
        let unready = size.saturating_sub(ready_in(name)).min(may_go);
        let ready = (*size - unready).min(spare_ready);
        (*size, may_go, spare_ready) = (*size - unready - ready, may_go - unready, spare_ready - ready);
    }
}
