//! What kubelets, provisioners and controllers have said about an object.

use crate::cluster::api::Event;
use crate::cluster::{Cluster, Key, Kind};

/// The latest of an object's events that `wanted` picks. Those of an earlier object of the same
/// name are left out.
pub fn latest_event<'a>(
    cluster: &'a Cluster,
    kind: Kind,
    key: &Key,
    uid: &str,
    wanted: impl Fn(&Event) -> bool,
) -> Option<&'a Event> {
    let is_about_it =
        |event: &Event| uid.is_empty() || [uid, ""].contains(&event.involved_object.uid.as_str());
    let events = cluster.events_about(kind, key).map(AsRef::as_ref);
    events.filter(|event| is_about_it(event) && wanted(event)).max_by_key(|event| event.time())
}
