//! From a job or a pod to its work: the Workload that it has, or the one that it would get.

use std::sync::Arc;

use itertools::Itertools;

use super::api::{JobSet, LocalQueue, PodSetSpec, Workload, WorkloadPriorityClass};
use super::keys;
use super::pod_set::PodSet;
use super::register::Register;
use super::work::{Flaw, Work};
use crate::cluster::api::{Meta, OwnerReference, PodTemplate, PriorityClass};
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Shared, Stored, Str, Template};

const MAIN: &str = "main";
const DEFAULT_QUEUE: &str = "default";
/// Kueue leaves these alone unless it is set up otherwise.
const UNMANAGED_NAMESPACES: [&str; 2] = ["kube-system", "kueue-system"];
/// Owner references may form a circle.
const MOST_OWNERS: usize = 4;

#[derive(Clone, Copy)]
pub struct Desk<'a> {
    pub cluster: &'a Cluster,
    pub register: &'a Register,
}

/// The pods that name a Workload, or a group that has or will have one of its name.
pub struct Members(foldhash::HashMap<Key, Vec<Arc<Pod>>>);

impl Members {
    pub fn of(cluster: &Cluster, workload: &Key) -> Vec<Arc<Pod>> {
        let named = |template: &Template| {
            let name = group_of(template).or(template.annotations.get(keys::WORKLOAD))?;
            Some(Key::new(template.namespace.clone(), name.clone()))
        };
        cluster
            .derived(&[Kind::Pod], || Self(cluster.pods_by(named)))
            .0
            .get(workload)
            .cloned()
            .unwrap_or_default()
    }
}

fn group_of(template: &Template) -> Option<&Str> {
    template.labels.get(keys::GROUP_NAME).or(template.annotations.get(keys::GROUP_NAME))
}

pub fn is_gated(pod: &Pod) -> bool {
    pod.spec().scheduling_gates.iter().any(|gate| gate.name == keys::ADMISSION_GATE)
}

/// False for most objects of a cluster without Kueue, at the cost of a look at their labels.
pub fn may_apply(cluster: &Cluster, object: &Object) -> bool {
    let is_labelled = match object {
        Object::Pod(pod) => pod.labels().contains(keys::QUEUE_NAME) || is_gated(pod),
        Object::Custom(_) => return [JobSet::KIND, Workload::KIND].contains(&object.kind()),
        _ => job_metadata(object).is_some_and(|job| {
            job.labels.contains(keys::QUEUE_NAME)
                || job.controller().is_some_and(|owner| owner.kind == JobSet::KIND.name())
        }),
    };
    is_labelled || cluster.objects(LocalQueue::KIND).len() > 0 || cluster.objects(Workload::KIND).len() > 0
}

/// That which bears the queue's name.
pub fn job_metadata(object: &Object) -> Option<&Meta> {
    let workload = object.workload()?;
    Some(workload.spec.job_template.as_ref().map_or(&workload.metadata, |job| &job.metadata))
}

impl Desk<'_> {
    /// `None` where Kueue has nothing to do with it. `is_new` where Kueue's webhook is yet to see it.
    pub fn work_for(self, object: &Object, is_new: bool) -> Option<Arc<Work>> {
        self.within(object, is_new, MOST_OWNERS)
    }

    fn within(self, object: &Object, is_new: bool, depth: usize) -> Option<Arc<Work>> {
        if let Object::Pod(pod) = object {
            return self.for_pod(pod, is_new, depth);
        }
        if let Some(set) = JobSet::within(object) {
            let sets = set
                .spec
                .replicated_jobs
                .iter()
                .map(|job| PodSetSpec::new(&job.name, job.pods(), &job.template.spec.template));
            let is_new = set.metadata.creation_timestamp.is_none() && set.metadata.uid.is_empty();
            return self.for_job(JobSet::KIND, &set.metadata, sets.collect(), is_new, set.spec.suspend);
        }
        let Some(workload) = object.workload() else {
            return self.register.get(&object.key()).filter(|_| object.kind() == Workload::KIND).cloned();
        };
        let (kind, key) = (object.kind(), object.key());
        if let Some(work) = workload
            .metadata
            .controller()
            .filter(|owner| owner.kind != Kind::CronJob.name())
            .and_then(|owner| self.above(&key.namespace, owner, depth))
        {
            return Some(work);
        }
        let count = match kind {
            Kind::Job | Kind::CronJob => workload.replicas(),
            Kind::StatefulSet if is_new => workload.replicas(),
            // Each of its pods applies by itself.
            Kind::Deployment if is_new => workload.replicas().min(1),
            _ => return self.register.owned_by(kind.name(), &key).cloned(),
        };
        let metadata = Meta { name: key.name, namespace: key.namespace, ..job_metadata(object)?.clone() };
        let min_count = metadata.annotations.get(keys::MIN_PARALLELISM).and_then(|text| text.parse().ok());
        let set =
            PodSetSpec { min_count, ..PodSetSpec::new(MAIN, count, &workload.pod_owner_spec().template) };
        self.for_job(kind, &metadata, vec![set], is_new || kind == Kind::CronJob, workload.spec.suspend)
    }

    fn above(self, namespace: &Str, owner: &OwnerReference, depth: usize) -> Option<Arc<Work>> {
        let key = Key::new(namespace.clone(), owner.name.clone());
        match Kind::find(&owner.api_version, &owner.kind).and_then(|kind| self.cluster.object(kind, &key)) {
            Some(object) if let Some(work) = self.within(object, false, depth.checked_sub(1)?) => Some(work),
            _ => self.register.owned_by(&owner.kind, &key).cloned(),
        }
    }

    fn for_pod(self, pod: &Arc<Pod>, is_new: bool, depth: usize) -> Option<Arc<Work>> {
        let in_namespace = |name: &Str| Key::new(pod.namespace().clone(), name.clone());
        if let Some(group) = group_of(pod.template()).map(in_namespace) {
            return self.register.get(&group).cloned().or_else(|| self.for_group(pod, group, is_new));
        }
        if !pod.labels().contains(keys::MANAGED) {
            let above = pod.controller().filter(|owner| owner.kind != Kind::ReplicaSet.name());
            let named = || self.register.get(&in_namespace(pod.annotations().get(keys::WORKLOAD)?)).cloned();
            if let Some(work) =
                above.and_then(|owner| self.above(pod.namespace(), owner, depth)).or_else(named)
            {
                return Some(work);
            }
        }
        // The default queue is given to the owner, and not to the pods that it makes later.
        let is_new = is_new && (pod.controller().is_none() || pod.labels().contains(keys::QUEUE_NAME));
        if !is_new && !is_gated(pod) {
            return self.register.owned_by(Kind::Pod.name(), &pod.key()).cloned();
        }
        let set = PodSetSpec::new(MAIN, 1, &template_of(pod));
        self.for_job(Kind::Pod, &pod.manifest().metadata, vec![set], is_new, true)
    }

    /// The pod of a manifest stands for the members that do not exist.
    fn for_group(self, pod: &Arc<Pod>, key: Key, is_new: bool) -> Option<Arc<Work>> {
        let mut pods = Members::of(self.cluster, &key);
        pods.retain(|other| !other.is_terminating());
        let is_manifest = is_new && pods.iter().all(|other| other.name != pod.name);
        let needs = pod
            .annotations()
            .get(keys::GROUP_SIZE)
            .and_then(|text| text.parse::<i32>().ok())
            .and_then(|size| usize::try_from(size).ok());
        pods.truncate(needs.unwrap_or(usize::MAX));
        let unmade = needs.filter(|_| is_manifest).map(|needs| (pod, needs - pods.len()));
        let role = |pod: &Pod| {
            pod.annotations()
                .get(keys::ROLE_HASH)
                .cloned()
                .unwrap_or_else(|| format!("{:?}", pod.demand().requests).into())
        };
        let roles = pods.iter().map(|pod| (pod, 1)).chain(unmade).into_group_map_by(|(pod, _)| role(pod));
        let sets = roles.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).filter_map(|(_, pods)| {
            let (first, count) = (pods.first()?.0, pods.iter().map(|(_, count)| count).sum::<usize>());
            let name = first.annotations().get(keys::ROLE_HASH).map_or(MAIN, |hash| hash);
            Some(PodSetSpec::new(name, i32::try_from(count).ok()?, &template_of(first)))
        });
        let metadata = pod.manifest().metadata;
        let queue = self.queue_of(&metadata, is_new).filter(|_| is_new || is_gated(pod))?;
        let work = self.made(&metadata, queue, sets.collect());
        let flaw = match needs {
            None => Some(Flaw::NoGroupSize),
            Some(needs) if pods.len() < needs && !is_manifest => {
                Some(Flaw::FewPods { has: pods.len(), needs })
            }
            Some(_) => work.flaw.clone(),
        };
        Some(Arc::new(Work { key, flaw, ..work }))
    }

    /// Kueue keeps a waiting Workload in step with its job, so where they differ the job counts.
    fn for_job(
        self,
        kind: Kind,
        job: &Meta,
        sets: Vec<PodSetSpec>,
        is_new: bool,
        is_held: bool,
    ) -> Option<Arc<Work>> {
        let known =
            self.register.owned_by(kind.name(), &job.key()).filter(|work| !(is_new && work.is_finished()));
        let Some(queue) = self.queue_of(job, is_new) else { return known.cloned() };
        let Some(known) = known else {
            let key = Key::new(job.namespace.clone(), format!("{}-{}", kind.name().to_lowercase(), job.name));
            let owner = Some((Str::new_static(kind.name()), job.name.clone()));
            return (is_new || is_held).then(|| Arc::new(Work { key, owner, ..self.made(job, queue, sets) }));
        };
        if kind == Kind::Job && !known.is_finished() && is_resized(known, job, &sets) {
            let (key, owner) = (known.key.clone(), known.owner.clone());
            return Some(Arc::new(Work { key, owner, since: None, ..self.made(job, queue, sets) }));
        }
        let has_its_sets = known.sets.len() == sets.len()
            && known.sets.iter().zip(&sets).all(|(set, spec)| set.spec.asks_as(spec));
        let has_its_class = known.class.as_ref() == job.labels.get(keys::PRIORITY_CLASS);
        if known.grant.is_some()
            || known.is_finished()
            || (has_its_sets && has_its_class && known.local_queue == queue)
        {
            return Some(known.clone());
        }
        let (made, mut work) = (self.made(job, queue, sets), Work::clone(known));
        work.local_queue = made.local_queue;
        if !has_its_sets {
            work.sets = made.sets;
        }
        if !has_its_class {
            (work.class, work.priority, work.flaw) = (made.class, made.priority, made.flaw);
        }
        Some(Arc::new(work))
    }

    fn queue_of(self, job: &Meta, is_new: bool) -> Option<Str> {
        let default = || {
            let is_given = is_new && !UNMANAGED_NAMESPACES.contains(&job.namespace.as_str());
            self.cluster
                .get::<LocalQueue>(&Key::new(job.namespace.clone(), DEFAULT_QUEUE))
                .filter(|_| is_given)
                .map(|_| DEFAULT_QUEUE.into())
        };
        job.labels.get(keys::QUEUE_NAME).filter(|name| !name.is_empty()).cloned().or_else(default)
    }

    fn made(self, job: &Meta, local_queue: Str, sets: Vec<PodSetSpec>) -> Work {
        let class = job.labels.get(keys::PRIORITY_CLASS).cloned();
        let priority = match &class {
            Some(name) => self
                .cluster
                .get::<WorkloadPriorityClass>(&Key::global(name.clone()))
                .map(|class| class.value)
                .ok_or(name.clone()),
            None => self.pod_priority(&sets),
        };
        Work {
            local_queue,
            class,
            since: job.creation_timestamp,
            sets: sets.into_iter().map(|spec| PodSet::new(self.cluster, &job.namespace, spec)).collect(),
            gated_by: job.annotations.get(keys::GATED_BY).filter(|names| !names.is_empty()).cloned(),
            priority: priority.clone().unwrap_or(0),
            flaw: priority.err().map(Flaw::MissingClass),
            ..Work::default()
        }
    }

    /// The error is the name of a class that does not exist.
    fn pod_priority(self, sets: &[PodSetSpec]) -> Result<i32, Str> {
        let mut pods = sets.iter().map(|set| &set.template.spec);
        let Some(pod) = pods.find(|pod| !pod.priority_class_name.is_empty()) else {
            let defaults = self.cluster.all::<PriorityClass>().filter(|class| class.global_default);
            return Ok(defaults.map(|class| class.value).min().unwrap_or(0));
        };
        let class = self.cluster.get::<PriorityClass>(&Key::global(pod.priority_class_name.clone()));
        class.map(|class| class.value).or(pod.priority).ok_or_else(|| pod.priority_class_name.clone())
    }
}

/// Kueue stops an admitted Job whose parallelism has changed, and queues it anew. An elastic one gets a further Workload.
fn is_resized(known: &Work, job: &Meta, sets: &[PodSetSpec]) -> bool {
    let (Some(grant), [old], [new]) = (&known.grant, &known.sets[..], sets) else { return false };
    old.spec.count != new.count
        && grant.counts.first() != Some(&new.count.unwrap_or(1))
        && !job.annotations.contains(keys::ELASTIC)
}

fn template_of(pod: &Pod) -> Shared<PodTemplate> {
    let metadata = Meta { annotations: pod.annotations().clone(), ..Meta::default() };
    Shared::new(PodTemplate { metadata, spec: pod.spec().clone().into() })
}
