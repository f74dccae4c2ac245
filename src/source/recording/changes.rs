//! A cluster as events, and events cut down to what they change.

use foldhash::HashSet;
use jiff::Timestamp;

use crate::cluster::{Cluster, Coverage, Delta, FIELD_SET, Key, Kind, Object, Outage, Str};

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
    let outage = cluster.outage().map(|outage| Delta::Outage(Some(outage.clone())));
    let older = Some(cluster.field_set()).filter(|set| *set < FIELD_SET).map(Delta::FieldSet);
    older
        .into_iter()
        .chain(unknown)
        .chain(cluster.version().cloned().map(Delta::Version))
        .chain(objects)
        .chain(readings)
        .chain(outage)
        .chain(attached(cluster))
}

fn attached(cluster: &Cluster) -> Vec<Delta> {
    cluster.attached().map(|(name, other)| Delta::Attached(name.clone(), baseline(other).collect())).collect()
}

/// What brings the record of an attached cluster from one picture of it to the next.
pub fn attached_changes(
    name: &Str,
    before: Option<&Cluster>,
    now: Result<&Cluster, &Str>,
    at: Timestamp,
) -> Delta {
    let deltas = match (before, now) {
        (None, Ok(now)) => baseline(now).chain([Delta::Outage(None)]).collect(),
        (Some(before), Ok(now)) => {
            let changed = Kind::all().filter(|kind| before.revision_of(*kind) != now.revision_of(*kind));
            let list = |kind| Delta::Replace {
                kind,
                objects: now.objects(kind).cloned().collect(),
                damaged: now.damaged(kind).cloned().collect(),
                coverage: now.coverage(kind).clone(),
            };
            changed.map(list).chain([Delta::Outage(None)]).collect()
        }
        (_, Err(why)) => vec![Delta::Outage(Some(Outage { since: at, why: why.clone() }))],
    };
    Delta::Attached(name.clone(), deltas)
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
            Delta::Attached(name, deltas) => {
                let held =
                    cluster.attached().find(|(known, _)| **known == name).map(|(_, other)| other.clone());
                let deltas = match held {
                    Some(mut other) => apply_changes(&mut other, deltas),
                    None => deltas,
                };
                let change = (!deltas.is_empty()).then_some(Delta::Attached(name, deltas));
                cluster.extend(change.clone());
                changes.extend(change);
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
