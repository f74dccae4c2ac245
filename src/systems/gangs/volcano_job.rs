//! What Volcano's controller makes of a Job: a PodGroup at once, and pods when that is enqueued.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::api::{GroupSpec, Task, VolcanoGroup, VolcanoJob};
use super::membership::{Members, Membership, VOLCANO_GROUP, VOLCANO_SCHEDULER, VOLCANO_TASK};
use crate::cluster::api::{Meta, PodManifest, PodTemplate};
use crate::cluster::{Cluster, Key, Object, PODS, Pod, Resources, Shared, Str};
use crate::merge::{self, Parts};

const UID_LENGTH: usize = 36;

impl VolcanoJob {
    pub fn group_key(&self) -> Key {
        let Meta { name, namespace, uid, .. } = &self.metadata;
        Key::new(
            namespace.clone(),
            if uid.is_empty() { name.clone() } else { format!("{name}-{uid}").into() },
        )
    }

    pub fn of_group<'a>(cluster: &'a Cluster, group: &Key) -> Option<&'a Arc<Self>> {
        let owner = cluster
            .get::<VolcanoGroup>(group)
            .and_then(|group| group.metadata.controller())
            .map(|owner| owner.name.as_str());
        let without_uid = group.name.len().checked_sub(UID_LENGTH + 1).and_then(|end| group.name.get(..end));
        let mut names = owner.into_iter().chain(without_uid).chain([group.name.as_str()]);
        names.find_map(|name| {
            cluster
                .get::<Self>(&Key::new(group.namespace.clone(), name))
                .filter(|job| job.group_key() == *group)
        })
    }

    pub fn has_ended(&self) -> bool {
        !matches!(self.status.state.phase.as_str(), "" | "Pending" | "Running" | "Restarting")
    }

    fn template(&self, task: &Task) -> Shared<PodTemplate> {
        let mut template = PodTemplate::clone(&task.template);
        template.metadata.annotations.insert(VOLCANO_GROUP, self.group_key().name);
        template.metadata.annotations.insert(VOLCANO_TASK, task.name.clone());
        if template.spec.scheduler_name.is_empty() {
            let own = &self.spec.scheduler_name;
            let name = if own.is_empty() { VOLCANO_SCHEDULER.into() } else { own.clone() };
            template.spec.edit(|spec| spec.scheduler_name = name);
        }
        Shared::new(template)
    }

    pub fn parts(&self, cluster: &Cluster) -> Parts {
        let stand_in = |task: &Task| {
            Parts::stand_in(Self::KIND, &self.metadata, &task.name, task.replicas, self.template(task))
        };
        let jobs: Vec<Object> = self.spec.tasks.iter().map(stand_in).collect();
        Parts {
            jobs,
            pods: Members::of(cluster).get(&Membership::Volcano(self.group_key())).to_vec(),
            has_ended: self.has_ended(),
        }
    }

    /// `minResources` is what its first `minAvailable` pods request.
    pub fn group(&self, cluster: &Cluster) -> VolcanoGroup {
        let least = |task: &Task| task.min_available.unwrap_or(task.replicas).max(0);
        let of_tasks = self.spec.tasks.iter().map(least).fold(0, i32::saturating_add);
        let min_member = self.spec.min_available.filter(|count| *count > 0).unwrap_or(of_tasks);
        let (mut left, mut sums) = (min_member, BTreeMap::<Str, i64>::new());
        for task in &self.spec.tasks {
            let mut pod = PodManifest { spec: task.template.spec.to_value(), ..PodManifest::default() };
            merge::admit(cluster, &mut pod);
            let counted = left.min(if min_member == of_tasks { least(task) } else { task.replicas.max(0) });
            left -= counted;
            for (name, each) in
                Pod::from(pod).demand().requests.iter().filter(|(name, each)| *each > 0 && *name != PODS)
            {
                let sum = sums.entry(name.into()).or_default();
                *sum = sum.saturating_add(each.saturating_mul(counted.into()));
            }
        }
        let spec = GroupSpec {
            min_member,
            min_task_member: self.spec.tasks.iter().map(|task| (task.name.clone(), least(task))).collect(),
            min_resources: sums
                .into_iter()
                .map(|(name, sum)| (name.clone(), Resources::quantity(&name, sum)))
                .collect(),
            queue: self.spec.queue.clone(),
        };
        let Key { namespace, name } = self.group_key();
        VolcanoGroup {
            metadata: Meta { namespace, name, ..Meta::default() },
            spec,
            ..VolcanoGroup::default()
        }
    }
}
