//! The four volume plugins, and the look-up of claims that they share.

pub mod binding;
mod late_binding;
pub mod limits;
pub mod restrictions;
pub mod zone;

pub use late_binding::{storage_taken, volumes_for};

use std::sync::Arc;

use itertools::Itertools;

use crate::cluster::api::{PersistentVolume, PersistentVolumeClaim};
use crate::cluster::{Behaviour, Gap, HOSTNAME_LABEL, Key, NodeId, NodeSet, NodeTerm, Nodes, Operator, Str};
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

/// Where its affinity plainly names one node.
fn only_node(nodes: &Nodes, volume: &PersistentVolume) -> Option<NodeId> {
    let [term] = &volume.spec.node_affinity.required.as_ref()?.terms[..] else { return None };
    let [rule] = &term.match_expressions[..] else { return None };
    nodes.only_one_meeting(rule)
}

/// For each bound volume that narrows the search, the place of its claim and the names that it allows.
pub fn hostnames(context: Context<'_>) -> impl Iterator<Item = (usize, Vec<Str>)> {
    let narrows = context.cluster.release().has(Behaviour::VolumesNarrow);
    narrows.then(|| mounted(context)).into_iter().flatten().filter_map(move |mount| {
        let claim = mount.claim.ok()?.filter(|claim| claim.is_bound())?;
        let volume = context.cluster.get(&Key::global(claim.spec.volume_name.clone()))?;
        Some((mount.place, hostnames_of(volume)?))
    })
}

fn hostnames_of(volume: &Arc<PersistentVolume>) -> Option<Vec<Str>> {
    let of_term = |term: &NodeTerm| {
        let rules = term
            .match_expressions
            .iter()
            .filter(|rule| rule.key == HOSTNAME_LABEL && rule.operator == Operator::In);
        let lists = rules.map(|rule| rule.values.to_vec());
        lists
            .reduce(|all, more| all.into_iter().filter(|name| more.contains(name)).collect())
            .unwrap_or_default()
    };
    let names = volume.spec.node_affinity.required.as_ref()?.terms.iter().flat_map(of_term);
    Some(names.unique().collect_vec()).filter(|names| !names.is_empty())
}
