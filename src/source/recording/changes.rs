//! A cluster as events, and events cut down to what they change.

use foldhash::HashSet;

use crate::cluster::{Cluster, Coverage, Event, Key, Kind, Object};

/// The events that build a cluster from nothing. A kind counts as unknown until all of it has
/// come, so that no part of them shows half a cluster as the truth.
pub fn baseline(cluster: &Cluster) -> impl Iterator<Item = Event> {
    let unknown = Kind::ALL.iter().map(|kind| Event::Covered(*kind, Coverage::Failed));
    let kinds = Kind::ALL.iter().copied().filter(|kind| *kind != Kind::Pod).chain([Kind::Pod]);
    let objects = kinds.flat_map(|kind| {
        let damaged = cluster.damaged(kind).cloned().map(Event::Damaged);
        let objects = cluster.objects(kind).cloned().map(Event::Put);
        objects.chain(damaged).chain([Event::Covered(kind, cluster.coverage(kind).clone())])
    });
    let metrics = cluster.metrics();
    let readings =
        metrics.ids().flat_map(|id| metrics.history(id).map(|it| Event::Measured(id.clone(), it.clone())));
    unknown.chain(cluster.version().cloned().map(Event::Version)).chain(objects).chain(readings)
}

/// Applies events and returns those that changed something, with each fresh list taken apart.
pub fn apply_changes(cluster: &mut Cluster, events: Vec<Event>) -> Vec<Event> {
    let mut changes = Vec::new();
    for event in events {
        match event {
            Event::Replace { kind, objects, damaged, coverage } => {
                let listed: HashSet<Key> =
                    objects.iter().map(Object::key).chain(damaged.iter().map(|it| it.key.clone())).collect();
                let held = cluster
                    .objects(kind)
                    .map(Object::key)
                    .chain(cluster.damaged(kind).map(|it| it.key.clone()));
                let mut steps: Vec<_> =
                    held.filter(|key| !listed.contains(key)).map(|key| Event::Remove(kind, key)).collect();
                steps.extend(
                    objects.into_iter().map(Event::Put).chain(damaged.into_iter().map(Event::Damaged)),
                );
                steps.push(Event::Covered(kind, coverage));
                changes.extend(apply_changes(cluster, steps));
            }
            event => {
                let before = (cluster.revision(), cluster.version().cloned());
                cluster.apply(event.clone());
                if before != (cluster.revision(), cluster.version().cloned()) {
                    changes.push(event);
                }
            }
        }
    }
    changes
}
