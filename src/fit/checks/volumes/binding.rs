//! VolumeBinding: the state of each claim, and where its volume can be reached.

use super::late_binding::{self, Late};
use super::{Mounted, mounted};
use crate::cluster::api::{PLANNED_ANNOTATION, PersistentVolume, PersistentVolumeClaim, StorageClass};
use crate::cluster::{Gap, Host, Key, NodeSet, NodeTerm, Nodes};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{Doubt, FilterStatus, LabelMiss, PreFilterFailure, Reason, VolumeProblem};

pub fn prepare(context: Context, rules: &mut Rules) {
    let mut late = Vec::new();
    for own in mounted(context) {
        if let Err(gap) = sort_out(context, rules, &own, &mut late) {
            rules.add(own.place, Doubt::Gap(gap));
        }
    }
    late_binding::prepare(context, rules, late);
}

fn sort_out<'a>(
    context: Context<'a>,
    rules: &mut Rules,
    own: &Mounted<'a>,
    late: &mut Vec<Late<'a>>,
) -> Result<(), Gap> {
    let Some(claim) = own.claim.clone()? else {
        // VolumeRestrictions comes first, and reports a missing plain claim.
        if own.is_ephemeral {
            rules.add(own.place, PreFilterFailure::EphemeralClaimMissing(own.name.clone()));
        }
        return Ok(());
    };
    if let Some(rejection) = unusable(context, own, claim) {
        rules.add(own.place, rejection);
        return Ok(());
    }
    if claim.is_bound() {
        return add_bound(context, rules, own, claim);
    }
    let class = match claim.class_name() {
        "" => None,
        name => context.cluster.find::<StorageClass>(&Key::global(name))?,
    };
    let is_planned = claim.metadata.annotations.contains(PLANNED_ANNOTATION);
    match class {
        Some(class) if class.binds_late() && claim.spec.volume_name.is_empty() => {
            late.push(Late { place: own.place, claim, class });
        }
        _ if is_planned
            && (class.is_some_and(|class| class.provisions())
                || late_binding::has_volume(context, claim)) =>
        {
            rules.add(own.place, Doubt::VolumeNotYetMade(own.name.clone()));
        }
        _ => rules.add(own.place, PreFilterFailure::ClaimUnbound(own.name.clone())),
    }
    Ok(())
}

fn unusable(context: Context, own: &Mounted, claim: &PersistentVolumeClaim) -> Option<PreFilterFailure> {
    let is_owned = || claim.metadata.controller().is_some_and(|owner| owner.uid == context.pod.uid);
    if claim.status.phase == "Lost" {
        Some(PreFilterFailure::ClaimLost { claim: own.name.clone(), volume: claim.spec.volume_name.clone() })
    } else if claim.metadata.deletion_timestamp.is_some() {
        Some(PreFilterFailure::ClaimDeleted(own.name.clone()))
    } else if own.is_ephemeral && !is_owned() {
        Some(PreFilterFailure::ClaimNotOwned { claim: claim.key(), pod: context.pod.key() })
    } else {
        None
    }
}

fn add_bound(
    context: Context,
    rules: &mut Rules,
    own: &Mounted,
    claim: &PersistentVolumeClaim,
) -> Result<(), Gap> {
    let (nodes, name, volume) = (context.cluster.nodes(), own.name.clone(), claim.spec.volume_name.clone());
    match context.cluster.find::<PersistentVolume>(&Key::global(volume.clone()))? {
        Some(found) => {
            let required = found.spec.node_affinity.required.iter().flat_map(|selector| &selector.terms);
            let terms: Vec<_> =
                required.map(|term| NodeTerm { match_fields: Vec::new(), ..term.clone() }).collect();
            let reason = move |host: &Host| {
                let misses = LabelMiss::nearest(&terms, &host.node);
                Reason::Volume(VolumeProblem::Elsewhere {
                    claim: name.clone(),
                    volume: volume.clone(),
                    misses,
                })
            };
            rules.add(
                own.place,
                Within { nodes: reach(nodes, found), status: FilterStatus::VolumeAffinity, reason },
            );
        }
        // VolumeZone rejects the pod for a plain claim's missing volume, before any filter runs.
        None if own.is_ephemeral => {
            let reason = move |_: &Host| {
                Reason::Volume(VolumeProblem::Missing { claim: name.clone(), volume: volume.clone() })
            };
            rules.add(own.place, Within { nodes: nodes.none(), status: FilterStatus::VolumeMissing, reason });
        }
        None => {}
    }
    Ok(())
}

/// The nodes that a volume's affinity admits. The scheduler ignores `matchFields` here.
pub(super) fn reach(nodes: &Nodes, volume: &PersistentVolume) -> NodeSet {
    let Some(required) = &volume.spec.node_affinity.required else { return nodes.all().clone() };
    let usable = required.terms.iter().filter(|term| !term.is_empty() && term.is_valid());
    usable.fold(nodes.none(), |set, term| &set | &nodes.meeting_all(term.match_expressions.iter().cloned()))
}
