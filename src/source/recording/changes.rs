//! A cluster as events, and events cut down to what they change.

use foldhash::HashSet;

use crate::cluster::{Cluster, Coverage, Delta, FIELD_SET, Key, Kind, Object};

/// The events that build a cluster from nothing. A kind counts as unknown until all of it has
/// come, so that no part of them shows half a cluster as the truth.
pub fn baseline(cluster: &Cluster) -> impl Iterator<Item = Delta> {
    let unknown = Kind::all().map(|kind| Delta::Covered(kind, Coverage::Failed));
    let kinds = Kind::all().filter(|kind| *kind != Kind::Pod).chain([Kind::Pod]);
    let objects = kinds.flat_map(|kind| {
        let damaged = cluster.damaged(kind).cloned().map(Delta::Damaged);
        let objects = cluster.objects(kind).cloned().map(Delta::Put);
        objects.chain(damaged).chain([Delta::Covered(kind, cluster.coverage(kind).clone())])
    });
    let metrics = cluster.metrics();
    let readings =
        metrics.ids().flat_map(|id| metrics.history(id).map(|it| Delta::Measured(id.clone(), it.clone())));
    let older = Some(cluster.field_set()).filter(|set| *set < FIELD_SET).map(Delta::FieldSet);
    older
        .into_iter()
        .chain(unknown)
        .chain(cluster.version().cloned().map(Delta::Version))
        .chain(objects)
        .chain(readings)
}

/// Applies events and returns those that changed something, with each fresh list taken apart.
pub fn apply_changes(cluster: &mut Cluster, deltas: Vec<Delta>) -> Vec<Delta> {
    let mut changes = Vec::new();
    for delta in deltas {
        match delta {
            Delta::Replace { kind, objects, damaged, coverage } => {
                let listed: HashSet<Key> =
                    objects.iter().map(Object::key).chain(damaged.iter().map(|it| it.key.clone())).collect();
                let held = cluster
                    .objects(kind)
                    .map(Object::key)
                    .chain(cluster.damaged(kind).map(|it| it.key.clone()));
                let mut steps: Vec<_> =
                    held.filter(|key| !listed.contains(key)).map(|key| Delta::Remove(kind, key)).collect();
                steps.extend(
                    objects.into_iter().map(Delta::Put).chain(damaged.into_iter().map(Delta::Damaged)),
                );
                steps.push(Delta::Covered(kind, coverage));
                changes.extend(apply_changes(cluster, steps));
            }
            delta => {
                let before = (cluster.revision(), cluster.version().cloned());
                cluster.apply(delta.clone());
                if before != (cluster.revision(), cluster.version().cloned()) {
                    changes.push(delta);
                }
            }
        }
    }
    changes
}
