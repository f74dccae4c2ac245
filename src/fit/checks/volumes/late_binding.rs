//! VolumeBinding for claims that wait for their first consumer: a free volume, or a new one.

use std::sync::Arc;

use itertools::Itertools;

use super::{mounted, only_node, reach};
use crate::cluster::api::{
    CsiDriver, CsiStorageCapacity, PersistentVolume, PersistentVolumeClaim, SELECTED_NODE_ANNOTATION,
    StorageClass,
};
use crate::cluster::{
    Gap, Heading, Host, Key, Kind, NodeId, NodeSelector, NodeSet, NodeTerm, Operator, Quantity, Requirement,
    Str,
};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{Doubt, FilterStatus, LabelMiss, Reason, VolumeProblem};

pub(super) struct LateClaim<'a> {
    pub place: usize,
    pub claim: &'a PersistentVolumeClaim,
    pub class: &'a StorageClass,
}

impl LateClaim<'_> {
    fn promised_node(&self) -> Option<&Str> {
        self.claim.metadata.annotations.get(SELECTED_NODE_ANNOTATION)
    }
}

pub(super) fn prepare(context: Context, rules: &mut Rules, mut claims: Vec<LateClaim>) {
    let nodes = context.cluster.nodes();
    claims.sort_by_key(|late| (late.promised_node().is_none(), late.claim.size()));
    for late in &claims {
        let Some(node) = late.promised_node().cloned() else { break };
        let (only, claim) =
            (nodes.set_of(nodes.find(&node).map(|host| host.id)), late.claim.metadata.name.clone());
        let reason = move |_: &Host| {
            Reason::Volume(VolumeProblem::Promised { claim: claim.clone(), node: node.clone() })
        };
        rules.add(late.place, Within { nodes: only, status: FilterStatus::NoVolumeToBind, reason });
    }
    // For each volume, the nodes on which an earlier claim has taken it.
    let mut taken = foldhash::HashMap::default();
    for late in &claims {
        let mut served = nodes.none();
        for volume in candidates(context, late.claim).into_iter().filter(|_| late.promised_node().is_none()) {
            // Local volumes come by the thousand, and one claim has nothing to share them with.
            if let Some(node) = only_node(nodes, volume).filter(|_| claims.len() == 1) {
                served.insert(node);
                continue;
            }
            let mut here = reach(nodes, volume);
            here.difference_with(&served);
            let taken = taken.entry(&volume.metadata.name).or_insert_with(|| nodes.none());
            here.difference_with(taken);
            if context.sourced(late.place).on {
                *taken |= &here;
            }
            served |= here;
        }
        let added = match context.cluster.gap(Kind::PersistentVolume, None) {
            Some(gap) if late.promised_node().is_none() => Err(gap),
            _ => add_provisioning(context, rules, late, &served),
        };
        if let Err(gap) = added {
            rules.add(late.place, Doubt::Gap(gap));
        }
    }
}

/// Whether a volume that exists suits the claim.
pub(super) fn has_volume(context: Context, claim: &PersistentVolumeClaim) -> bool {
    !candidates(context, claim).is_empty()
}

/// The existing volumes that a claim could take on a node, the one that it would take first.
pub fn volumes_for<'a>(
    context: Context<'a>,
    claim: &PersistentVolumeClaim,
    node: NodeId,
) -> impl Iterator<Item = &'a Arc<PersistentVolume>> + use<'a> {
    let host = &context.cluster.nodes()[node];
    candidates(context, claim).into_iter().filter(|volume| is_at(volume, host))
}

/// For each node and storage class, what the pod's waiting claims ask for and what they would take
/// it from: of the existing volumes that they get there, or else of the room for new ones.
pub fn storage_taken(context: Context, nodes: &[NodeId]) -> Option<Vec<Vec<(Quantity, Quantity)>>> {
    let cluster = context.cluster;
    let late = mounted(context).filter_map(|mount| {
        let claim = mount.claim.ok()?.filter(|claim| claim.spec.volume_name.is_empty())?;
        let class = cluster
            .get::<StorageClass>(&Key::global(claim.class_name()))
            .filter(|class| class.binds_late())?;
        let late = LateClaim { place: mount.place, claim, class };
        Some((if late.promised_node().is_none() { candidates(context, claim) } else { Vec::new() }, late))
    });
    let late = late.sorted_by_key(|(_, late)| late.claim.size()).collect_vec();
    let on = |node: &NodeId| {
        let (host, mut matched) =
            (&cluster.nodes()[*node], Vec::<(&LateClaim, &Arc<PersistentVolume>)>::new());
        for (volumes, late) in &late {
            let is_free = |volume: &&&Arc<PersistentVolume>| {
                is_at(volume, host) && matched.iter().all(|(_, taken)| taken != *volume)
            };
            matched.extend(volumes.iter().find(is_free).map(|volume| (late, *volume)));
        }
        let admitting = |late: &LateClaim| {
            let driver = cluster.get::<CsiDriver>(&Key::global(late.class.provisioner.clone()));
            let mut offers = cluster
                .all::<CsiStorageCapacity>()
                .filter(|_| driver.is_some_and(|driver| driver.spec.storage_capacity));
            offers
                .find(|offer| {
                    offer.storage_class_name == late.class.metadata.name
                        && offer.maximum_volume_size.or(offer.capacity) >= Some(late.claim.size())
                        && offer.node_topology.as_ref().is_some_and(|place| place.matches(host.labels()))
                })?
                .capacity
        };
        let mut by_class = std::collections::BTreeMap::<&str, (Quantity, Quantity)>::new();
        for (late, volume) in &matched {
            let (asked, room) = by_class.entry(late.claim.class_name()).or_default();
            (*asked, *room) = (*asked + late.claim.size(), *room + volume.size());
        }
        for (late, capacity) in
            late.iter().filter(|_| matched.is_empty()).filter_map(|(_, late)| Some((late, admitting(late)?)))
        {
            let (asked, room) = by_class.entry(late.claim.class_name()).or_default();
            (*asked, *room) = (*asked + late.claim.size(), capacity);
        }
        by_class.into_values().collect()
    };
    (!late.is_empty()).then(|| nodes.iter().map(on).collect())
}

fn is_at(volume: &PersistentVolume, host: &Host) -> bool {
    volume.spec.node_affinity.required.as_ref().is_none_or(|selector| selector.matches(&host.node))
}

/// The volumes that suit a claim, smallest first. One reserved for it is the only choice.
fn candidates<'a>(context: Context<'a>, claim: &PersistentVolumeClaim) -> Vec<&'a Arc<PersistentVolume>> {
    let is_block = |mode: &Str| mode == "Block";
    let headings = [Heading::Claim(claim.key()), Heading::Unclaimed(claim.class_name().into())];
    let possible = headings
        .iter()
        .flat_map(|heading| context.cluster.filed::<PersistentVolume>(heading))
        .filter(|volume| {
            volume.class_name() == claim.class_name()
                && volume.size() >= claim.size()
                && is_block(&volume.spec.volume_mode) == is_block(&claim.spec.volume_mode)
                && volume.spec.volume_attributes_class_name == claim.spec.volume_attributes_class_name
                && volume.metadata.deletion_timestamp.is_none()
        });
    let (reserved, free): (Vec<_>, Vec<_>) = possible.partition(|volume| volume.spec.claim_ref.is_some());
    let is_ours = |volume: &&Arc<PersistentVolume>| {
        volume.spec.claim_ref.as_ref().is_some_and(|owner| {
            (&owner.namespace, &owner.name) == (&claim.metadata.namespace, &claim.metadata.name)
                && (owner.uid.is_empty() || owner.uid == claim.metadata.uid)
        })
    };
    if let Some(ours) = reserved.into_iter().find(is_ours) {
        return vec![ours];
    }
    let suits = |volume: &&Arc<PersistentVolume>| {
        volume.status.phase == "Available"
            && claim.spec.selector.as_ref().is_none_or(|selector| selector.matches(&volume.metadata.labels))
            && claim.spec.access_modes.iter().all(|mode| volume.spec.access_modes.contains(mode))
    };
    free.into_iter().filter(suits).sorted_by_key(|volume| volume.size()).collect()
}

/// The rules for the nodes that no existing volume serves.
fn add_provisioning(
    context: Context,
    rules: &mut Rules,
    late: &LateClaim,
    served: &NodeSet,
) -> Result<(), Gap> {
    let nodes = context.cluster.nodes();
    let (claim, class, size) =
        (late.claim.metadata.name.clone(), late.class.metadata.name.clone(), late.claim.size());
    if !late.class.provisions() {
        let problem = VolumeProblem::NoneToBind { claim, class, size };
        let reason = move |_: &Host| Reason::Volume(problem.clone());
        rules.add(late.place, Within { nodes: served.clone(), status: FilterStatus::NoVolumeToBind, reason });
        return Ok(());
    }
    if !late.class.allowed_topologies.is_empty() {
        let (allowed, claim, class) = (allowed_topologies(late.class), claim.clone(), class.clone());
        let passing = served | &nodes.matching(&allowed);
        let reason = move |host: &Host| {
            let misses = LabelMiss::nearest(&allowed.terms, &host.node);
            Reason::Volume(VolumeProblem::OutsideTopology {
                claim: claim.clone(),
                class: class.clone(),
                misses,
            })
        };
        rules.add(late.place, Within { nodes: passing, status: FilterStatus::NoVolumeToBind, reason });
    }
    if let Some(room) = room_by_node(context, late)? {
        let passing = served | &nodes.filter(|host| room[host.id].is_some_and(|most| most >= size));
        let reason = move |host: &Host| {
            Reason::Volume(VolumeProblem::NoCapacity {
                claim: claim.clone(),
                class: class.clone(),
                size,
                most: room[host.id],
            })
        };
        rules.add(late.place, Within { nodes: passing, status: FilterStatus::NoStorage, reason });
    }
    Ok(())
}

fn allowed_topologies(class: &StorageClass) -> NodeSelector {
    let terms = class.allowed_topologies.iter().map(|term| {
        let rules = term.match_label_expressions.iter();
        let match_expressions =
            rules.map(|rule| Requirement::new(rule.key.clone(), Operator::In, rule.values.clone())).collect();
        NodeTerm { match_expressions, ..NodeTerm::default() }
    });
    NodeSelector { terms: terms.collect() }
}

/// The largest volume that the class can make at each node, if its driver reports that.
fn room_by_node(context: Context, late: &LateClaim) -> Result<Option<Vec<Option<Quantity>>>, Gap> {
    let cluster = context.cluster;
    let driver = cluster.find::<CsiDriver>(&Key::global(late.class.provisioner.clone()))?;
    if !driver.is_some_and(|driver| driver.spec.storage_capacity)
        || !late.claim.spec.resources.requests.contains("storage")
    {
        return Ok(None);
    }
    cluster.gap(Kind::CsiStorageCapacity, None).map_or(Ok(()), Err)?;
    let mut room = vec![None; cluster.nodes().id_limit()];
    for offer in cluster
        .all::<CsiStorageCapacity>()
        .filter(|offer| offer.storage_class_name == late.class.metadata.name)
    {
        let Some(topology) = &offer.node_topology else { continue };
        for node in cluster.nodes().matching_labels(topology).ones() {
            room[node] = room[node].max(offer.maximum_volume_size.or(offer.capacity));
        }
    }
    Ok(Some(room))
}
