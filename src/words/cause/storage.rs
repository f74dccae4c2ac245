//! Conflicts over volumes and devices.

use super::conflict::ConflictWording;
use crate::cluster::NodeId;
use crate::fit::{DeviceProblem, Reason, VolumeProblem};
use crate::words::devices;
use crate::words::reasons::whereabouts;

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
                let subject = short
                    .claim
                    .as_ref()
                    .map_or_else(|| "It".into(), |claim| format!("Its device claim {}", claim.name));
                let there = match (short.of_class, pool.size) {
                    (0, _) => pool.all_of_which("has", "have"),
                    (_, 1) => format!("{name} has"),
                    _ => format!("{name} comes nearest, and has"),
                };
                format!("{subject} needs {}; {there} {}", devices::wanted(short), devices::found(short))
            }
            _ => return None,
        })
    }
}
