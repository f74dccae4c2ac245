//! The spread that the scheduler gives to a pod that asks for none.

use super::{Merged, Note, Origin, own};
use crate::cluster::api::{ReplicationController, Service, Spread, WhenUnsatisfiable};
use crate::cluster::{Cluster, HOSTNAME_LABEL, Key, Kind, LabelSelector, Pod, Str, ZONE_LABEL};

#[derive(Clone, Debug, PartialEq)]
pub enum DefaultSpread {
    System,
    /// From the scheduler's configuration.
    List(Vec<Spread>),
}

pub(super) fn merge(merged: &mut Merged, cluster: &Cluster, defaults: &DefaultSpread) {
    let soft = |key, max_skew| Spread {
        max_skew,
        topology_key: Str::new_static(key),
        when_unsatisfiable: WhenUnsatisfiable::ScheduleAnyway,
        ..Spread::default()
    };
    let (spreads, origin) = match defaults {
        DefaultSpread::System => (vec![soft(HOSTNAME_LABEL, 3), soft(ZONE_LABEL, 5)], Origin::SystemDefault),
        DefaultSpread::List(spreads) => (spreads.clone(), Origin::Profile),
    };
    let pod = &merged.pod;
    let kinds = [Kind::Service].into_iter().chain(owner(pod).map(|(kind, _)| kind));
    let gap = kinds.into_iter().find_map(|kind| cluster.gap(kind, Some(pod.namespace())));
    merged.notes.extend(gap.filter(|_| !spreads.is_empty()).map(Note::DefaultSpreadUnknown));
    let selector = siblings(cluster, pod);
    if !selector.is_empty() {
        let selecting =
            spreads.into_iter().map(|spread| Spread { label_selector: Some(selector.clone()), ..spread });
        merged.constraints.extend(own::spread(selecting, &origin));
    }
}

fn owner(pod: &Pod) -> Option<(Kind, Key)> {
    let owner = pod.controller()?;
    let kind = Kind::find(&owner.api_version, &owner.kind)?;
    matches!(kind, Kind::ReplicaSet | Kind::StatefulSet | Kind::ReplicationController)
        .then(|| (kind, Key::new(pod.namespace().clone(), owner.name.clone())))
}

/// What the pod's Services and its controller select, all at once.
fn siblings(cluster: &Cluster, pod: &Pod) -> LabelSelector {
    let mut selector = LabelSelector::default();
    let services = cluster.selecting::<Service>(pod).map(|service| &service.spec.selector);
    for labels in services.filter(|labels| pod.labels().includes(labels)) {
        selector.match_labels.fill_from(labels);
    }
    match owner(pod) {
        Some((Kind::ReplicationController, key)) => {
            let theirs =
                cluster.get::<ReplicationController>(&key).and_then(|owner| owner.spec.selector.as_ref());
            for (key, value) in theirs.into_iter().flat_map(|theirs| theirs.match_labels.iter()) {
                selector.match_labels.insert(key.clone(), value.clone());
            }
        }
        Some((kind, key)) => {
            let theirs =
                cluster.object(kind, &key).and_then(|owner| owner.workload()?.spec.selector.as_ref());
            let known: Vec<_> = selector.requirements().collect();
            let more = theirs.into_iter().flat_map(LabelSelector::requirements);
            selector.match_expressions.extend(more.filter(|rule| !known.contains(rule)));
        }
        None => {}
    }
    selector
}
