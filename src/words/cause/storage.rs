//! Conflicts over volumes and devices.

use super::conflict::ConflictWording;
use crate::cluster::NodeId;
use crate::fit::{DeviceProblem, DeviceShortage, Reason, VolumeProblem};
use crate::words::list;
use crate::words::reasons::{devices_wanted, whereabouts};

impl ConflictWording<'_> {
    /// For a problem that the whole pool has, as `node` has it.
    pub(super) fn on_storage(&self, node: NodeId, example: &Reason) -> Option<String> {
        let (pool, name) = (&self.pool, self.name(node));
        Some(match example {
            Reason::Volume(VolumeProblem::Elsewhere { claim, misses, .. }) => {
                let rest = match pool.is_whole_cluster() {
                    true => {
                        "no node is left there, so it waits until one is added or the data is moved".into()
                    }
                    false => pool.all_of_which("is elsewhere", "are elsewhere"),
                };
                format!("Its volume claim {claim} is bound to a volume {}, and {rest}", whereabouts(misses))
            }
            Reason::Volume(VolumeProblem::AttachLimit { driver, attached, limit, .. }) => format!(
                "Its volume needs an attach slot, but {} the limit of driver {driver} ({attached} of {limit} volumes on {name}), whatever CPU and memory is free",
                pool.all_of_which("is at", "are at")
            ),
            Reason::Volume(VolumeProblem::InUse { claim, holder }) => {
                let there = holder.node.as_deref().unwrap_or("its nominated node");
                format!(
                    "Its volume claim {claim} is ReadWriteOncePod, and {} on {there} already uses it",
                    holder.key()
                )
            }
            Reason::Volume(VolumeProblem::NoneToBind { claim, class, size }) => format!(
                "Its volume claim {claim} needs a free {size} volume of class {class}, which makes none itself, and {} none",
                pool.all_of_which("has", "have")
            ),
            Reason::Device(DeviceProblem::TooFew(short)) => {
                format!(
                    "Its device claim {} needs {}; {}",
                    short.claim,
                    devices_wanted(short),
                    self.devices_on(name, short)
                )
            }
            _ => return None,
        })
    }

    /// `name` is the node of the pool with the most matching devices.
    fn devices_on(&self, name: &str, short: &DeviceShortage) -> String {
        let DeviceShortage { of_class, selected, free, holders, .. } = short;
        let others = if self.pool.size > 1 {
            ", and the devices on other nodes are too few or do not match"
        } else {
            ""
        };
        match (of_class, selected, free) {
            (0, ..) => format!("{} no device of that class", self.pool.all_of_which("has", "have")),
            (_, 0, _) => format!("no device on {} passes that selector", self.pool.any()),
            _ if holders.is_empty() => format!("the most on {} is {selected} ({name})", self.pool.any()),
            (.., 0) => {
                format!("the {selected} such on {name} are held by the claims {}{others}", list(holders, 2))
            }
            _ => format!(
                "of the {selected} such on {name}, all but {free} are held by the claims {}{others}",
                list(holders, 2)
            ),
        }
    }
}
