//! NodeVolumeLimits: how many volumes of one driver a node can attach.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use crate::cluster::api::{
    CsiDriver, CsiNode, Disk, PersistentVolume, PersistentVolumeClaim, StorageClass, Volume,
};
use crate::cluster::{Behaviour, Cluster, Gap, Host, Key, Kind, Pod, Str};
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods, Within};
use crate::fit::{Doubt, FilterStatus, Reason, Verdict, VolumeProblem};
use crate::merge::Constraint;

/// In-tree provisioners, and the CSI drivers that they have been migrated to.
const MIGRATED: [(&str, &str); 5] = [
    ("kubernetes.io/aws-ebs", "ebs.csi.aws.com"),
    ("kubernetes.io/gce-pd", "pd.csi.storage.gke.io"),
    ("kubernetes.io/azure-disk", "disk.csi.azure.com"),
    ("kubernetes.io/cinder", "cinder.csi.openstack.org"),
    ("kubernetes.io/portworx-volume", "pxd.portworx.com"),
];

/// For in-tree disks on a node without a CSINode: the driver, and the allocatable resource that is their limit.
const IN_TREE_LIMITS: [(&str, &str); 3] = [
    (MIGRATED[0].1, "attachable-volumes-aws-ebs"),
    (MIGRATED[1].1, "attachable-volumes-gce-pd"),
    (MIGRATED[2].1, "attachable-volumes-azure-disk"),
];
const CSI_LIMIT: &str = "attachable-volumes-csi-";
/// A resource's name that would be this long keeps so much of the driver's, followed by a hash.
const LONG_LIMIT_NAME: (usize, usize) = (63, 23);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Attachable {
    driver: Str,
    handle: Str,
}

pub fn prepare(context: Context, rules: &mut Rules) {
    let (cluster, pod) = (context.cluster, context.pod);
    let of_pod = context
        .constraints()
        .filter(|(_, constraint)| matches!(constraint, Constraint::Claim(_) | Constraint::Disk(_)))
        .filter_map(|(place, _)| {
            Some((place, attachable(cluster, pod, pod.spec().volumes.get(context.sourced(place).index)?)?))
        })
        .collect_vec();
    if of_pod.is_empty() {
        return;
    }
    let counts_attachments = cluster.release().has(Behaviour::AttachmentsCount);
    let needed =
        [Kind::PersistentVolumeClaim, Kind::PersistentVolume, Kind::StorageClass, Kind::VolumeAttachment];
    let gap = needed
        .into_iter()
        .filter(|kind| counts_attachments || *kind != Kind::VolumeAttachment)
        .find_map(|kind| cluster.gap(kind, None));
    for (place, volume) in &of_pod {
        if cluster.release().has(Behaviour::DriverMustBeInstalled) {
            require_driver(context, rules, *place, &volume.driver);
        }
        let beside = of_pod.iter().filter(|(other, mounted)| {
            mounted.driver == volume.driver && (other == place || context.sourced(*other).on)
        });
        rules.add(
            *place,
            Slot {
                volume: volume.clone(),
                is_in_tree: pod
                    .spec()
                    .volumes
                    .get(context.sourced(*place).index)
                    .is_some_and(|volume| is_in_tree(cluster, pod, volume)),
                all_new: beside.map(|(_, volume)| volume.clone()).collect(),
                counts_attachments,
                gap: gap.clone(),
                unseen: context.unseen.clone(),
            },
        );
    }
}

fn require_driver(context: Context, rules: &mut Rules, place: usize, name: &Str) {
    let cluster = context.cluster;
    let is_required = |driver: Option<&Arc<CsiDriver>>| {
        driver.is_some_and(|driver| driver.spec.prevent_pod_scheduling_if_missing)
    };
    match (cluster.find(&Key::global(name.clone())).map(is_required), cluster.gap(Kind::CsiNode, None)) {
        (Ok(false), _) => {}
        (Err(gap), _) | (_, Some(gap)) => rules.add(place, Doubt::Gap(gap)),
        (Ok(true), None) => {
            let nodes = cluster.nodes().filter(|host| {
                let node = cluster.get::<CsiNode>(&Key::global(host.name().clone()));
                node.is_some_and(|node| node.spec.drivers.iter().any(|driver| driver.name == *name))
            });
            let problem = VolumeProblem::DriverMissing(name.clone());
            let reason = move |_: &Host| Reason::Volume(problem.clone());
            rules.add(place, Within { nodes, status: FilterStatus::DriverMissing, reason });
        }
    }
}

/// Of a volume that is attachable.
fn is_in_tree(cluster: &Cluster, pod: &Pod, volume: &Volume) -> bool {
    let claim = volume
        .claim_name(&pod.name)
        .and_then(|name| cluster.get::<PersistentVolumeClaim>(&Key::new(pod.namespace().clone(), name)));
    claim.is_none_or(|claim| {
        match cluster.get::<PersistentVolume>(&Key::global(claim.spec.volume_name.clone())) {
            Some(bound) => bound.spec.csi.is_none(),
            None => cluster
                .get::<StorageClass>(&Key::global(claim.class_name()))
                .is_some_and(|class| MIGRATED.iter().any(|(old, _)| class.provisioner == *old)),
        }
    })
}

fn in_tree_limit(host: &Host, driver: &str) -> Option<i64> {
    let (_, resource) = IN_TREE_LIMITS.into_iter().find(|(migrated, _)| *migrated == driver)?;
    let machine = ["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"]
        .iter()
        .find_map(|key| host.labels().get(key));
    let is_nitro = machine.is_some_and(|name| {
        ["c5", "m5", "r5"].iter().any(|start| name.starts_with(start))
            || name.contains("t3")
            || name.contains("z1d")
    });
    let of_ebs = if is_nitro { 25 } else { 39 };
    Some(host.allocatable.others.get(resource).copied().unwrap_or(if driver == MIGRATED[0].1 {
        of_ebs
    } else {
        16
    }))
}

fn allocatable_limit(host: &Host, driver: &str) -> Option<i64> {
    let (long, kept) = LONG_LIMIT_NAME;
    let start = driver.get(..kept).filter(|_| CSI_LIMIT.len() + driver.len() >= long);
    let names_it = |name: &str| start.map_or(name == driver, |start| name.starts_with(start));
    host.allocatable
        .others
        .iter()
        .find(|(name, _)| name.strip_prefix(CSI_LIMIT).is_some_and(names_it))
        .map(|(_, limit)| *limit)
}

/// `disks` is in the order of [`MIGRATED`].
fn in_tree(disks: [&Option<Box<Disk>>; 5]) -> Option<Attachable> {
    let (disk, (_, driver)) =
        disks.into_iter().zip(MIGRATED).find_map(|(disk, names)| Some((disk.as_ref()?, names)))?;
    let name = [&disk.volume_id, &disk.pd_name, &disk.disk_uri].into_iter().find(|name| !name.is_empty())?;
    let handle = if name.starts_with("aws://") { name.rsplit('/').next()? } else { name };
    Some(Attachable { driver: Str::new_static(driver), handle: handle.into() })
}

fn attachable(cluster: &Cluster, pod: &Pod, volume: &Volume) -> Option<Attachable> {
    let Some(name) = volume.claim_name(&pod.name) else {
        let Volume {
            aws_elastic_block_store, gce_persistent_disk, azure_disk, cinder, portworx_volume, ..
        } = volume;
        return in_tree([aws_elastic_block_store, gce_persistent_disk, azure_disk, cinder, portworx_volume]);
    };
    let key = Key::new(pod.namespace().clone(), name);
    let claim = cluster.get::<PersistentVolumeClaim>(&key)?;
    let Some(bound) = cluster.get::<PersistentVolume>(&Key::global(claim.spec.volume_name.clone())) else {
        let provisioner = &cluster.get::<StorageClass>(&Key::global(claim.class_name()))?.provisioner;
        let migrated =
            MIGRATED.iter().find(|(old, _)| old == provisioner).map(|(_, driver)| Str::new_static(driver));
        return Some(Attachable {
            driver: migrated.unwrap_or_else(|| provisioner.clone()),
            handle: format!("claim {key}").into(),
        });
    };
    let spec = &bound.spec;
    match &spec.csi {
        Some(csi) => Some(Attachable { driver: csi.driver.clone(), handle: csi.volume_handle.clone() }),
        None => in_tree([
            &spec.aws_elastic_block_store,
            &spec.gce_persistent_disk,
            &spec.azure_disk,
            &spec.cinder,
            &spec.portworx_volume,
        ]),
    }
}

/// For each driver with a limit on a node: how many of its volumes the node's pods use, and the limit.
pub fn attach_slots(cluster: &Cluster, host: &Host) -> Vec<(Str, usize, usize)> {
    let drivers = cluster
        .get::<CsiNode>(&Key::global(host.name().clone()))
        .into_iter()
        .flat_map(|node| &node.spec.drivers);
    let limited = drivers.filter_map(|driver| {
        let limit = usize::try_from(driver.allocatable.count?).unwrap_or(0);
        Some((driver.name.clone(), in_use(cluster, host.volume_users.iter(), &driver.name).len(), limit))
    });
    limited.collect()
}

fn in_use<'a>(
    cluster: &Cluster,
    pods: impl Iterator<Item = &'a Arc<Pod>>,
    driver: &Str,
) -> HashSet<Attachable> {
    let mounted =
        pods.flat_map(|pod| pod.spec().volumes.iter().filter_map(|volume| attachable(cluster, pod, volume)));
    mounted.filter(|volume| volume.driver == *driver).collect()
}

struct Slot {
    volume: Attachable,
    is_in_tree: bool,
    /// All the pod's volumes of the same driver.
    all_new: HashSet<Attachable>,
    counts_attachments: bool,
    gap: Option<Gap>,
    unseen: Arc<UnseenPods>,
}

impl Slot {
    fn limit(&self, site: &Site) -> Result<Option<usize>, Gap> {
        let node = match &site.host().csi_node {
            None => site.cluster.find::<CsiNode>(&Key::global(site.host().name().clone()))?,
            known => known.as_ref(),
        };
        let driver =
            node.and_then(|node| node.spec.drivers.iter().find(|driver| driver.name == self.volume.driver));
        let (release, name) = (site.cluster.release(), &self.volume.driver);
        let older = || match self.is_in_tree && node.is_none() {
            true => release.has(Behaviour::InTreeLimits).then(|| in_tree_limit(site.host(), name))?,
            false => {
                release.has(Behaviour::LimitsInAllocatable).then(|| allocatable_limit(site.host(), name))?
            }
        };
        Ok(driver
            .and_then(|driver| driver.allocatable.count)
            .map(i64::from)
            .or_else(older)
            .map(|count| usize::try_from(count).unwrap_or(0)))
    }

    fn excess(&self, site: &Site, limit: usize) -> Option<VolumeProblem> {
        let (cluster, host, driver) = (site.cluster, site.host(), &self.volume.driver);
        let attachments = if self.counts_attachments { &host.attachments[..] } else { &[] };
        let pods = site.with_changes(&host.volume_users);
        // Most nodes are far from the limit, and need no claim looked up to show it.
        if pods.clone().map(|pod| pod.spec().volumes.len()).sum::<usize>()
            + attachments.len()
            + self.all_new.len()
            <= limit
        {
            return None;
        }
        let mut used = in_use(cluster, pods, driver);
        if used.contains(&self.volume) {
            return None;
        }
        let new = self.all_new.difference(&used).count();
        used.extend(attachments.iter().filter(|attachment| attachment.spec.attacher == *driver).filter_map(
            |attachment| {
                let volume = cluster.get::<PersistentVolume>(&Key::global(
                    attachment.spec.source.persistent_volume_name.clone(),
                ))?;
                Some(Attachable {
                    driver: driver.clone(),
                    handle: volume.spec.csi.as_ref()?.volume_handle.clone(),
                })
            },
        ));
        (used.len() + new > limit).then(|| VolumeProblem::AttachLimit {
            driver: driver.clone(),
            attached: used.len(),
            new,
            limit,
        })
    }
}

impl Rule for Slot {
    fn check(&self, site: &Site) -> Verdict {
        match self.limit(site) {
            Err(_) => Verdict::Unknown,
            Ok(None) => Verdict::NotApplicable,
            Ok(Some(limit)) => {
                Verdict::passing_if(self.excess(site, limit).is_none(), FilterStatus::VolumeCount)
                    .unless_unseen(self.gap.as_ref().or(self.unseen.on(site.id)))
            }
        }
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        match self.limit(site) {
            Err(gap) => Some(gap.into()),
            Ok(limit) => {
                self.excess(site, limit?).map(Reason::Volume).or_else(|| self.gap.clone().map(Reason::from))
            }
        }
    }
}
