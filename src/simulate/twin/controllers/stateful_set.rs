//! A StatefulSet keeps one pod for each ordinal, and makes none while another has its name.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Slot, Step};
use crate::cluster::api::Workload;
use crate::merge::controllers::pod_of_set;
use crate::simulate::twin::tracked::Tracked;

pub(super) fn plan(tracked: &Tracked, set: &Workload) -> Vec<Step> {
    let names = (0..tracked.wanted).map(|replica| pod_of_set(set, replica).1.name).collect_vec();
    let mut steps = Vec::new();
    for (replica, name) in names.iter().enumerate() {
        let found = tracked.replicas.get(name);
        if found.is_none() {
            let kept = tracked.ended.get(name).map(|ended| &ended.revision).or_else(|| old_revision(tracked));
            let revision = kept.filter(|_| replica < set.partition()).unwrap_or(&tracked.revision);
            steps.push(Step::Create(revision.clone(), Slot::Ordinal(replica)));
        }
        if set.is_ordered() && !found.is_some_and(|found| found.is_ready()) {
            return steps;
        }
    }
    let range = i64::from(set.spec.ordinals.start)..pod_of_set(set, tracked.wanted).0;
    let ordinal = |name: &str| name.rsplit('-').next()?.parse::<i64>().ok();
    let condemned =
        tracked.replicas.iter().filter(|(name, _)| ordinal(name).is_some_and(|at| !range.contains(&at)));
    for (name, replica) in condemned.sorted_by_key(|(name, _)| Reverse(ordinal(name))) {
        steps.extend(replica.is_active().then(|| Step::Delete(name.clone())));
        if set.is_ordered() {
            return steps;
        }
    }
    for name in names.iter().skip(set.partition()).rev().take_while(|_| !set.updates_on_delete()) {
        match tracked.replicas.get(name) {
            Some(old) if old.is_active() && old.revision != tracked.revision => {
                steps.push(Step::Delete(name.clone()))
            }
            Some(updated) if updated.is_ready() => continue,
            _ => {}
        }
        break;
    }
    steps
}

fn old_revision(tracked: &Tracked) -> Option<&crate::cluster::Str> {
    tracked.samples.keys().filter(|revision| **revision != tracked.revision).min()
}
