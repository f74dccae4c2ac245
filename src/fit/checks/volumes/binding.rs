//! VolumeBinding: the state of each claim, and where its volume can be reached.

use super::late_binding::{self, LateClaim};
use super::{Mounted, hostnames_of, mounted, reach};
use crate::cluster::api::{PersistentVolume, PersistentVolumeClaim, StorageClass};
use crate::cluster::{Behaviour, Gap, Host, Key, NodeTerm};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{Doubt, FilterStatus, LabelMiss, PreFilterFailure, Reason, VolumeProblem};

pub fn prepare(context: Context, rules: &mut Rules) {
    let mut late = Vec::new();
    for mount in mounted(context) {
        if let Err(gap) = sort_out(context, rules, &mount, &mut late) {
            rules.add(mount.place, Doubt::Gap(gap));
        }
    }
    late_binding::prepare(context, rules, late);
}

fn sort_out<'a>(
    context: Context<'a>,
    rules: &mut Rules,
    mount: &Mounted<'a>,
    late: &mut Vec<LateClaim<'a>>,
) -> Result<(), Gap> {
    let Some(claim) = mount.claim.clone()? else {
        // VolumeRestrictions comes first, and reports a missing plain claim.
        if mount.is_ephemeral {
            rules.add(mount.place, PreFilterFailure::EphemeralClaimMissing(mount.name.clone()));
        }
        return Ok(());
    };
    if let Some(rejection) = unusable(context, mount, claim) {
        rules.add(mount.place, rejection);
        return Ok(());
    }
    if claim.is_bound() {
        return add_bound(context, rules, mount, claim);
    }
    let class = match claim.class_name() {
        "" => None,
        name => context.cluster.find::<StorageClass>(&Key::global(name))?,
    };
    let is_planned = claim.is_planned();
    match class {
        Some(class) if class.binds_late() && claim.spec.volume_name.is_empty() => {
            late.push(LateClaim { place: mount.place, claim, class });
        }
        _ if is_planned
            && (class.is_some_and(|class| class.provisions())
                || late_binding::has_volume(context, claim)) =>
        {
            rules.add(mount.place, Doubt::VolumeNotYetMade(mount.name.clone()));
        }
        _ => rules.add(mount.place, PreFilterFailure::ClaimUnbound(mount.name.clone())),
    }
    Ok(())
}

fn unusable(context: Context, mount: &Mounted, claim: &PersistentVolumeClaim) -> Option<PreFilterFailure> {
    let is_owned = || claim.metadata.controller().is_some_and(|owner| owner.uid == context.pod.uid);
    if claim.status.phase == "Lost" {
        Some(PreFilterFailure::ClaimLost {
            claim: mount.name.clone(),
            volume: claim.spec.volume_name.clone(),
        })
    } else if claim.metadata.deletion_timestamp.is_some() {
        Some(PreFilterFailure::ClaimDeleted(mount.name.clone()))
    } else if mount.is_ephemeral && !is_owned() {
        Some(PreFilterFailure::ClaimNotOwned { claim: claim.key(), pod: context.pod.key() })
    } else {
        None
    }
}

fn add_bound(
    context: Context,
    rules: &mut Rules,
    mount: &Mounted,
    claim: &PersistentVolumeClaim,
) -> Result<(), Gap> {
    let (nodes, name, volume) = (context.cluster.nodes(), mount.name.clone(), claim.spec.volume_name.clone());
    match context.cluster.find::<PersistentVolume>(&Key::global(volume.clone()))? {
        Some(found) => {
            if let Some(hostnames) =
                context.cluster.release().has(Behaviour::VolumesNarrow).then(|| hostnames_of(found)).flatten()
            {
                let reached = reach(nodes, found);
                let nodes =
                    nodes.filter(|host| hostnames.contains(host.name()) || !reached.contains(host.id));
                let problem = VolumeProblem::NotNamedByVolume { claim: name.clone(), hostnames };
                let reason = move |_: &Host| Reason::Volume(problem.clone());
                rules.add(mount.place, Within { nodes, status: FilterStatus::NotNamed, reason });
            }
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
                mount.place,
                Within { nodes: reach(nodes, found), status: FilterStatus::VolumeAffinity, reason },
            );
        }
        // VolumeZone rejects the pod for a plain claim's missing volume, before any filter runs.
        None if mount.is_ephemeral => {
            let reason = move |_: &Host| {
                Reason::Volume(VolumeProblem::Missing { claim: name.clone(), volume: volume.clone() })
            };
            rules.add(
                mount.place,
                Within { nodes: nodes.none(), status: FilterStatus::VolumeMissing, reason },
            );
        }
        None => {}
    }
    Ok(())
}
