//! The four volume plugins, and the look-up of claims that they share.

pub mod binding;
mod late_binding;
pub mod limits;
pub mod restrictions;
pub mod zone;

pub use late_binding::volumes_for;

use std::sync::Arc;

use crate::cluster::api::{PersistentVolume, PersistentVolumeClaim};
use crate::cluster::{Gap, Key, NodeSet, Nodes, Str};
use crate::fit::rule::Context;
use crate::merge::Constraint;

/// One of the pod's claims.
struct Mounted<'a> {
    /// The place of its constraint.
    place: usize,
    name: &'a Str,
    is_ephemeral: bool,
    claim: Result<Option<&'a Arc<PersistentVolumeClaim>>, Gap>,
}

/// In the order of the pod's volumes.
fn mounted(context: Context<'_>) -> impl Iterator<Item = Mounted<'_>> {
    context.constraints().filter_map(move |(place, constraint)| {
        let Constraint::Claim(name) = constraint else { return None };
        let volume = context.pod.spec().volumes.get(context.sourced(place).index)?;
        let claim = context.cluster.find(&Key::new(context.pod.namespace().clone(), name.clone()));
        Some(Mounted { place, name, is_ephemeral: volume.persistent_volume_claim.is_none(), claim })
    })
}

/// The nodes that a volume's affinity admits. The scheduler ignores `matchFields` here.
fn reach(nodes: &Nodes, volume: &PersistentVolume) -> NodeSet {
    let Some(required) = &volume.spec.node_affinity.required else { return nodes.all().clone() };
    let usable = required.terms.iter().filter(|term| !term.is_empty() && term.is_valid());
    usable.fold(nodes.none(), |set, term| &set | &nodes.meeting_all(term.match_expressions.iter().cloned()))
}
