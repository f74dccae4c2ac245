//! Where the replicas of one template differ. Each format's reader goes by this to parse them only once.

use jiff::Timestamp;

use super::api::Condition;
use super::{Pod, Str, Time};

/// What a field of a pod's manifest is to its replicas. A list has the role of its items.
#[derive(Clone, Copy)]
pub enum Role {
    /// Pods that differ here are no copies of each other.
    Common,
    /// The fields that are not named are common.
    Within(&'static [(&'static str, Self)]),
    OwnText(fn(&mut Pod, Str)),
    OwnTime(fn(&mut Pod) -> &mut Time),
    /// Common unless this holds of a pod and of the value that it came with: then no copy keeps it.
    DroppedIf(fn(&Pod, &[u8]) -> bool),
}

use Role::{Common, DroppedIf, OwnText, OwnTime, Within};

const METADATA: Role = Within(&[
    ("name", OwnText(|pod, name| pod.name = name)),
    ("uid", OwnText(|pod, uid| pod.uid = uid)),
    ("creationTimestamp", OwnTime(|pod| &mut pod.created)),
    ("deletionTimestamp", OwnTime(|pod| &mut pod.deleted)),
]);
const SPEC: Role = Within(&[
    ("nodeName", OwnText(|pod, node| pod.node = Some(node))),
    ("volumes", Within(&[("name", DroppedIf(keeps_no_volume_named))])),
]);
const STATUS: Role = Within(&[
    ("startTime", OwnTime(|pod| &mut pod.started)),
    ("conditions", Within(&[("lastTransitionTime", DroppedIf(meets_every_condition))])),
    ("containerStatuses", CONTAINER_STATUS),
    ("initContainerStatuses", CONTAINER_STATUS),
]);
const CONTAINER_STATUS: Role = Within(&[("lastState", DroppedIf(has_every_container_ready))]);

fn keeps_no_volume_named(pod: &Pod, name: &[u8]) -> bool {
    pod.spec().volumes.iter().all(|volume| volume.name.as_bytes() != name)
}

fn meets_every_condition(pod: &Pod, _: &[u8]) -> bool {
    pod.status().conditions.iter().all(Condition::is_true)
}

fn has_every_container_ready(pod: &Pod, _: &[u8]) -> bool {
    pod.status().all_container_statuses().all(|container| container.ready)
}

impl Role {
    pub const POD: Self = Within(&[("metadata", METADATA), ("spec", SPEC), ("status", STATUS)]);

    pub fn of(self, field: &str) -> Self {
        let Within(fields) = self else { return Common };
        fields.iter().find(|(name, _)| *name == field).map_or(Common, |(_, role)| *role)
    }

    pub fn may_vary(self) -> bool {
        !matches!(self, Common | Within(_))
    }

    /// Whether the copies of `first`, which came with `value` here, may have any other.
    pub fn is_free(self, first: &Pod, value: &[u8]) -> bool {
        if let DroppedIf(applies) = self { applies(first, value) } else { self.may_vary() }
    }

    /// Gives a copy its own value, which is not empty. `None` if that cannot be read.
    pub fn set(self, copy: &mut Pod, value: &[u8], time: fn(&[u8]) -> Option<Timestamp>) -> Option<()> {
        match self {
            OwnText(set) => set(copy, str::from_utf8(value).ok()?.into()),
            OwnTime(field) => *field(copy) = Some(time(value)?).into(),
            Common | Within(_) | DroppedIf(_) => {}
        }
        Some(())
    }
}
