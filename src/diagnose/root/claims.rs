//! Claims that can never get a usable volume as things are.

use super::Root;
use crate::cluster::api::{PersistentVolume, PersistentVolumeClaim, SELECTED_NODE_ANNOTATION};
use crate::cluster::{Cluster, HOSTNAME_LABEL, Key, Kind, Operator};

pub(super) fn behind(cluster: &Cluster, key: Key) -> Option<Root> {
    let claim = cluster.get::<PersistentVolumeClaim>(&key)?;
    let named = cluster.get::<PersistentVolume>(&Key::global(claim.spec.volume_name.clone()));
    let sees_nodes = cluster.coverage_gap(Kind::Node, None).is_none();
    if claim.is_bound() {
        let place = named?
            .spec
            .node_affinity
            .required
            .as_ref()
            .filter(|place| sees_nodes && cluster.nodes().matching(place).is_clear())?;
        let mut rules = place.terms.iter().flat_map(|term| &term.match_expressions);
        let host = rules.find(|rule| {
            rule.operator == Operator::In && (rule.key == HOSTNAME_LABEL || rule.key.ends_with("node"))
        })?;
        return Some(Root::NodeOfClaimGone {
            claim: key,
            node: host.values.first()?.clone(),
            is_bound: true,
        });
    }
    let chosen = claim.metadata.annotations.get(SELECTED_NODE_ANNOTATION);
    if let Some(node) = chosen.filter(|node| sees_nodes && cluster.nodes().find(node).is_none()) {
        return Some(Root::NodeOfClaimGone { claim: key, node: node.clone(), is_bound: false });
    }
    let had_its_name = |volume: &PersistentVolume| {
        volume
            .spec
            .claim_ref
            .as_ref()
            .is_some_and(|old| (&old.namespace, &old.name) == (&key.namespace, &key.name))
    };
    let former = || {
        cluster
            .filed::<PersistentVolume>(&crate::cluster::Heading::Claim(key.clone()))
            .find(|volume| had_its_name(volume) && volume.class_name() == claim.class_name())
    };
    let volume =
        named.or_else(former).filter(|volume| volume.status.phase == "Released")?.metadata.name.clone();
    Some(Root::ReleasedVolume { claim: key, volume })
}
