//! VolumeRestrictions: ReadWriteOncePod claims, and disks that two pods may not share.

use std::sync::Arc;

use super::mounted;
use crate::cluster::api::{Disk, Volume};
use crate::cluster::{Gap, Heading, Key, Kind, Pod, Str};
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods};
use crate::fit::{FilterStatus, PreFilterFailure, Reason, Verdict, VolumeProblem};
use crate::merge::Constraint;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        if let Constraint::Disk(volume) = constraint {
            rules.add(place, FreeDisk { volume: volume.clone(), unseen: context.unseen.clone() });
        }
    }
    for mount in mounted(context).filter(|mount| !mount.is_ephemeral) {
        match mount.claim {
            Ok(None) => rules.add(mount.place, PreFilterFailure::ClaimMissing(mount.name.clone())),
            Ok(Some(claim)) if claim.spec.access_modes.iter().any(|mode| mode == "ReadWriteOncePod") => {
                rules.add(mount.place, SoleUser::new(context, mount.name));
            }
            _ => {}
        }
    }
}

struct SoleUser {
    claim: Str,
    holders: Vec<Arc<Pod>>,
    gap: Option<Gap>,
}

fn uses(pod: &Pod, claim: &str) -> usize {
    let sources = pod.spec().volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref());
    sources.filter(|source| source.claim_name == claim).count()
}

impl SoleUser {
    fn new(context: Context, claim: &Str) -> Self {
        let (cluster, namespace) = (context.cluster, context.pod.namespace());
        let is_placed = |pod: &Pod| {
            !pod.is_finished() && pod.node.as_ref().is_some_and(|node| cluster.nodes().find(node).is_some())
        };
        let holders = cluster
            .filed::<Pod>(&Heading::Claim(Key::new(namespace.clone(), claim.clone())))
            .filter(|pod| uses(pod, claim) > 0 && is_placed(pod));
        Self {
            claim: claim.clone(),
            holders: holders.cloned().collect(),
            gap: cluster.gap(Kind::Pod, Some(namespace)),
        }
    }
}

impl Rule for SoleUser {
    fn count_in(&mut self, _: &Site, replica: &Arc<Pod>) {
        self.holders.push(replica.clone());
    }

    /// The scheduler counts a claim in use once however many pods use it, and adjusts by name alone.
    fn check(&self, site: &Site) -> Verdict {
        let in_use = i64::from(!self.holders.is_empty()) + site.change(|pod| uses(pod, &self.claim) as i64);
        Verdict::passing_if(in_use <= 0, FilterStatus::ClaimInUse).unless_unseen(self.gap.as_ref())
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        match site.with_changes(&self.holders).find(|pod| uses(pod, &self.claim) > 0) {
            Some(holder) => Some(Reason::Volume(VolumeProblem::InUse {
                claim: self.claim.clone(),
                holder: holder.clone(),
            })),
            None => self.gap.clone().map(Reason::from),
        }
    }
}

struct FreeDisk {
    volume: Volume,
    unseen: Arc<UnseenPods>,
}

/// The name of the disk that two volumes cannot both have.
fn conflict<'a>(ours: &'a Volume, theirs: &'a Volume) -> Option<&'a Str> {
    let both = |disk: fn(&Volume) -> &Option<Box<Disk>>| disk(ours).as_deref().zip(disk(theirs).as_deref());
    let written = |(a, b): &(&Disk, &Disk)| !(a.read_only && b.read_only);
    let same = |a: &'a Str, b: &Str| (a == b).then_some(a);
    let shares_pool = |(a, b): &(&Disk, &Disk)| {
        a.pool == b.pool && a.monitors.iter().any(|monitor| b.monitors.contains(monitor))
    };
    both(|volume| &volume.aws_elastic_block_store)
        .and_then(|(a, b)| same(&a.volume_id, &b.volume_id))
        .or_else(|| {
            both(|volume| &volume.gce_persistent_disk)
                .filter(written)
                .and_then(|(a, b)| same(&a.pd_name, &b.pd_name))
        })
        .or_else(|| both(|volume| &volume.iscsi).filter(written).and_then(|(a, b)| same(&a.iqn, &b.iqn)))
        .or_else(|| {
            both(|volume| &volume.rbd)
                .filter(written)
                .filter(shares_pool)
                .and_then(|(a, b)| same(&a.image, &b.image))
        })
}

impl FreeDisk {
    fn problem(&self, site: &Site) -> Option<VolumeProblem> {
        site.with_changes(&site.host().volume_users).find_map(|pod| {
            let disk = pod.spec().volumes.iter().find_map(|theirs| conflict(&self.volume, theirs))?;
            Some(VolumeProblem::DiskInUse { disk: disk.clone(), holder: pod.clone() })
        })
    }
}

impl Rule for FreeDisk {
    fn check(&self, site: &Site) -> Verdict {
        Verdict::passing_if(self.problem(site).is_none(), FilterStatus::DiskConflict)
            .unless_unseen(self.unseen.on(site.id))
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        self.problem(site).map(Reason::Volume)
    }
}
