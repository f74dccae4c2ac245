//! A group of any of the APIs, as one gang.

use std::sync::Arc;

use itertools::Itertools;

use super::api::{
    GroupSpec, NativeGroup, NativeWorkload, PluginGroup, VolcanoGroup, VolcanoJob, VolcanoQueue,
};
use super::membership::{Members, Membership, VOLCANO_TASK};
use crate::cluster::api::Condition;
use crate::cluster::{Cluster, Coverage, Gap, GapCause, Key, Kind, Pod, ResourceList, Stored, Str};
use crate::simulate::Gang;

pub struct Group {
    pub membership: Membership,
    pub gang: Gang,
    pub volcano: Option<Arc<VolcanoGroup>>,
    /// Of a coscheduling group.
    pub min_resources: ResourceList,
    /// What its scheduler last wrote on it.
    pub said: Option<Str>,
}

pub enum Lookup {
    Gang(Box<Group>),
    /// Its policy is `basic`, or the cluster has no such API.
    NoGang,
    Missing(Kind, Key),
    Unseen(Gap),
}

fn find<'a, T: Stored>(cluster: &'a Cluster, key: &Key) -> Result<&'a Arc<T>, Lookup> {
    match (cluster.find::<T>(key), cluster.coverage(T::KIND)) {
        (Ok(Some(found)), _) => Ok(found),
        (Err(gap), _) => Err(Lookup::Unseen(gap)),
        (_, Coverage::NotInDump) => Err(Lookup::Unseen(Gap { kind: T::KIND, cause: GapCause::NotInDump })),
        (_, Coverage::NotServed) => Err(Lookup::NoGang),
        _ => Err(Lookup::Missing(T::KIND, key.clone())),
    }
}

fn size(count: i32) -> usize {
    usize::try_from(count).unwrap_or(0)
}

fn complaint(conditions: &[Condition]) -> Option<Str> {
    let is_complaint = |it: &&Condition| {
        if it.kind == "Unschedulable" { it.is_true() } else { it.reason == "Unschedulable" }
    };
    conditions.iter().rfind(is_complaint).map(|it| it.message.clone())
}

impl Lookup {
    pub fn of(cluster: &Cluster, membership: Membership) -> Self {
        Group::of(cluster, membership).map_or_else(|other| other, |group| Self::Gang(Box::new(group)))
    }
}

impl Group {
    fn of(cluster: &Cluster, membership: Membership) -> Result<Self, Lookup> {
        let members = Members::of(cluster)
            .get(&membership)
            .iter()
            .filter(|pod| !pod.is_terminating())
            .cloned()
            .collect();
        let mut gang = Gang { name: membership.name(), members, role_key: VOLCANO_TASK, ..Gang::default() };
        let (mut volcano, mut min_resources, mut said) = (None, ResourceList::default(), None);
        match &membership {
            Membership::Volcano(key) => {
                let job = VolcanoJob::of_group(cluster, key);
                let group = find::<VolcanoGroup>(cluster, key)
                    .cloned()
                    .or_else(|absent| job.map(|job| Arc::new(job.group(cluster))).ok_or(absent))?;
                (gang.needs, gang.roles, said) =
                    (size(group.spec.min_member), roles(&group.spec), complaint(&group.status.conditions));
                gang.name = job.map_or(gang.name, |job| job.metadata.name.clone());
                volcano = Some(group);
            }
            Membership::Plugin(key) => {
                let spec = &find::<PluginGroup>(cluster, key)?.spec;
                (gang.needs, min_resources) = (size(spec.min_member), spec.min_resources.clone());
            }
            Membership::Native(key) => {
                let NativeGroup { spec, status, .. } = &**find::<NativeGroup>(cluster, key)?;
                gang.needs = size(spec.scheduling_policy.gang.as_ref().ok_or(Lookup::NoGang)?.min_count);
                gang.domain_key = spec.scheduling_constraints.topology.first().map(|it| it.key.clone());
                said = complaint(&status.conditions);
            }
            Membership::OfWorkload { workload, group, .. } => {
                let mut groups = find::<NativeWorkload>(cluster, workload)?.spec.pod_groups.iter();
                let missing = || {
                    Lookup::Missing(
                        NativeWorkload::KIND,
                        Key::new(
                            workload.namespace.clone(),
                            format!("{} with a group {group}", workload.name),
                        ),
                    )
                };
                gang.needs = size(
                    groups
                        .find(|it| it.name == *group)
                        .ok_or_else(missing)?
                        .policy
                        .gang
                        .as_ref()
                        .ok_or(Lookup::NoGang)?
                        .min_count,
                );
            }
        }
        Ok(Self { membership, gang, volcano, min_resources, said })
    }

    pub fn bound(&self) -> Vec<Arc<Pod>> {
        self.gang.members.iter().filter(|pod| pod.node.is_some()).cloned().collect()
    }

    /// As many of its waiting members as its minimum still lacks, and at least one.
    pub fn starting(&self) -> Vec<Arc<Pod>> {
        let lacking = self.gang.needs.saturating_sub(self.bound().len()).max(1);
        self.gang.members.iter().filter(|pod| pod.node.is_none()).take(lacking).cloned().collect_vec()
    }

    /// Why its Volcano queue cannot be judged.
    pub fn queue_gap(&self, cluster: &Cluster) -> Option<Gap> {
        match find::<VolcanoQueue>(cluster, &Key::global(self.volcano.as_ref()?.queue())) {
            Err(Lookup::Unseen(gap)) => Some(gap),
            _ => cluster
                .gap(VolcanoGroup::KIND, None)
                .or_else(|| cluster.coverage_gap(Kind::Pod, None))
                .or_else(|| cluster.coverage_gap(Kind::Node, None)),
        }
    }
}

/// Volcano ignores them where they add up to more than the group's own minimum.
fn roles(spec: &GroupSpec) -> Vec<(Str, usize)> {
    let roles = spec.min_task_member.iter().map(|(task, least)| (task.clone(), size(*least))).collect_vec();
    if roles.iter().map(|(_, least)| least).sum::<usize>() <= size(spec.min_member) {
        roles
    } else {
        Vec::new()
    }
}

impl Membership {
    /// Whether podfit has its group, or knows that there is none. It looks at no pod.
    pub fn is_seen(&self, cluster: &Cluster) -> bool {
        let absence = match self {
            Self::Volcano(key) => find::<VolcanoGroup>(cluster, key)
                .err()
                .filter(|_| VolcanoJob::of_group(cluster, key).is_none()),
            Self::Plugin(key) => find::<PluginGroup>(cluster, key).err(),
            Self::Native(key) => find::<NativeGroup>(cluster, key).err(),
            Self::OfWorkload { workload, .. } => find::<NativeWorkload>(cluster, workload).err(),
        };
        !matches!(absence, Some(Lookup::Unseen(_)))
    }
}
