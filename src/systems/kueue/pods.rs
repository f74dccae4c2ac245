//! The pods that a Workload or a JobSet stands for, and what admission adds to a pod.

use std::sync::Arc;

use itertools::Itertools;

use super::api::{JobSet, ResourceFlavor, Workload};
use super::applicant::{Desk, Members, may_apply};
use super::books::Books;
use super::keys;
use super::register::Register;
use super::verdict::{State, Verdict};
use super::work::{Grant, Work};
use crate::cluster::api::{PodManifest, PodSpec};
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Shared, Stored, Str, pods_of};
use crate::merge::{Extension, Origin, Part, Parts};

pub struct Pods;

impl Extension for Pods {
    fn parts(&self, cluster: &Cluster, object: &Object) -> Option<Parts> {
        let (kind, namespace) = (object.kind(), object.key().namespace);
        let (stand_ins, jobs, mut pods, has_ended) = if let Some(set) = JobSet::within(object) {
            let stand_in = |job: &super::api::ReplicatedJob| {
                Parts::stand_in(
                    kind,
                    &set.metadata,
                    &job.name,
                    job.pods(),
                    job.template.spec.template.clone(),
                )
            };
            let jobs = jobs_under(cluster, kind.name(), &set.key());
            (
                set.spec.replicated_jobs.iter().map(stand_in).collect(),
                jobs,
                Vec::new(),
                !set.status.terminal_state.is_empty(),
            )
        } else {
            let workload = Workload::within(object)?;
            let stand_in = |set: &super::api::PodSetSpec| {
                Parts::stand_in(kind, &workload.metadata, &set.name, set.size(), set.template.clone())
            };
            let (pods, jobs) = objects_of(cluster, &Work::of(cluster, workload))
                .into_iter()
                .partition::<Vec<_>, _>(|it| it.kind() == Kind::Pod);
            let pods = pods.iter().filter_map(Pod::within).cloned().collect();
            (
                workload.spec.pod_sets.iter().map(stand_in).collect(),
                jobs,
                pods,
                workload.when("Finished").is_some(),
            )
        };
        pods.extend(
            jobs.iter()
                .flat_map(|job| pods_of(cluster, Kind::Job, &Key::new(namespace.clone(), job.key().name))),
        );
        let pods = pods.into_iter().unique_by(|pod| pod.name.clone()).collect();
        Some(Parts { jobs: if jobs.is_empty() { stand_ins } else { jobs }, pods, has_ended })
    }

    fn amend(&self, cluster: &Cluster, source: &Object, pod: &mut PodManifest) -> Vec<(Part, Origin)> {
        if !may_apply(cluster, source) {
            return Vec::new();
        }
        let is_new = cluster.object(source.kind(), &source.key()).is_none();
        let Some(work) = Desk { cluster, register: &Register::of(cluster) }.work_for(source, is_new) else {
            return Vec::new();
        };
        let grant = match (&work.grant, is_new) {
            (Some(grant), _) => grant.clone(),
            (None, true)
                if let State::GetsQuota(attempt) =
                    Verdict::of(cluster, &Books::of(cluster), work.clone()).state =>
            {
                attempt.grant(&Str::default())
            }
            _ => return Vec::new(),
        };
        let set = set_of(&work, source);
        admit(cluster, &work, &grant, set, &mut pod.spec);
        origins(cluster, &work, &grant, set)
    }

    fn origins(&self, cluster: &Cluster, pod: &Pod) -> Vec<(Part, Origin)> {
        if pod.spec().node_selector.is_empty() || cluster.objects(Workload::KIND).len() == 0 {
            return Vec::new();
        }
        let pod = Object::Pod(Arc::new(pod.clone()));
        let work = Desk { cluster, register: &Register::of(cluster) }.work_for(&pod, false);
        work.and_then(|work| Some(origins(cluster, &work, work.grant.as_ref()?, set_of(&work, &pod))))
            .unwrap_or_default()
    }
}

fn jobs_under(cluster: &Cluster, kind: &str, owner: &Key) -> Vec<Object> {
    let is_its = |job: &&Object| {
        job.kind() == Kind::Job
            && job.workload().and_then(|job| job.metadata.controller()).is_some_and(|it| it.kind == kind)
    };
    cluster.controlled_by(owner).filter(is_its).cloned().collect()
}

/// The workloads that Kueue suspends for it. Where there are none, its pods.
pub fn objects_of(cluster: &Cluster, work: &Work) -> Vec<Object> {
    let mut objects = jobs_under(cluster, Workload::KIND.name(), &work.key);
    if let Some((kind, name)) = &work.owner {
        let owner = Key::new(work.key.namespace.clone(), name.clone());
        let stock = [Kind::Job, Kind::CronJob, Kind::StatefulSet, Kind::Pod]
            .into_iter()
            .find(|stock| stock.name() == kind);
        objects.extend(stock.and_then(|kind| cluster.object(kind, &owner)).cloned());
        objects.extend(jobs_under(cluster, kind, &owner).into_iter().filter(|_| stock.is_none()));
    }
    if objects.is_empty() {
        objects.extend(Members::of(cluster, &work.key).into_iter().map(Object::Pod));
    }
    objects
}

/// The place of the pod set that a job or a pod belongs to.
pub fn set_of(work: &Work, object: &Object) -> usize {
    let named = match (object, object.workload()) {
        (Object::Pod(pod), _) => {
            pod.labels().get(keys::POD_SET).or(pod.annotations().get(keys::ROLE_HASH)).map(Str::as_str)
        }
        (_, Some(job)) => {
            let of_stand_in = || {
                job.metadata.name.strip_prefix(job.metadata.controller()?.name.as_str())?.strip_prefix('-')
            };
            job.metadata.labels.get(keys::REPLICATED_JOB).map(Str::as_str).or_else(of_stand_in)
        }
        _ => None,
    };
    work.sets.iter().position(|set| Some(set.spec.name.as_str()) == named).unwrap_or(0)
}

fn flavors<'a>(
    cluster: &'a Cluster,
    grant: &'a Grant,
    set: usize,
) -> impl Iterator<Item = &'a Arc<ResourceFlavor>> {
    let names =
        grant.charges.iter().filter(move |charge| charge.set == set).map(|charge| &charge.flavor).unique();
    names.filter_map(|name| cluster.get(&Key::global(name.clone())))
}

/// The one domain that must hold all the pods of a set.
fn required_domain(work: &Work, grant: &Grant, set: usize) -> Option<(Str, Str)> {
    let (level, assignment) =
        (&work.sets.get(set)?.spec.topology_request.required, grant.domains.get(set)?.as_ref()?);
    let at = assignment.levels.iter().position(|it| it == level)?;
    Some((level.clone(), assignment.domains.first()?.values.get(at)?.clone()))
}

/// Gives a pod its flavors' selectors and tolerations, and takes Kueue's gates off it.
pub fn admit(cluster: &Cluster, work: &Work, grant: &Grant, set: usize, pod: &mut PodSpec) {
    let mut tolerations = Vec::clone(&pod.tolerations);
    for flavor in flavors(cluster, grant, set) {
        flavor
            .spec
            .node_labels
            .iter()
            .for_each(|(key, value)| pod.node_selector.insert(key.clone(), value.clone()));
        tolerations.extend(flavor.spec.tolerations.iter().cloned());
    }
    if let Some((level, domain)) = required_domain(work, grant, set) {
        pod.node_selector.insert(level, domain);
    }
    pod.tolerations = Shared::new(tolerations.into_iter().unique().collect());
    pod.scheduling_gates
        .retain(|gate| ![keys::ADMISSION_GATE, keys::TOPOLOGY_GATE].contains(&gate.name.as_str()));
}

fn origins(cluster: &Cluster, work: &Work, grant: &Grant, set: usize) -> Vec<(Part, Origin)> {
    let is_its_own = |key: &Str| work.sets.get(set).is_some_and(|set| set.pod().node_selector.contains(key));
    let of_flavor = |flavor: &Arc<ResourceFlavor>| {
        let levels = super::topology::of_flavor(cluster, flavor).into_iter().flat_map(|it| &it.spec.levels);
        let keys = flavor
            .spec
            .node_labels
            .keys()
            .chain(levels.map(|level| &level.node_label))
            .filter(|key| !is_its_own(key));
        keys.map(|key| {
            (
                Part::NodeLabel(key.clone()),
                Origin::Admission(ResourceFlavor::KIND, flavor.metadata.name.clone()),
            )
        })
        .collect_vec()
    };
    flavors(cluster, grant, set).flat_map(of_flavor).collect()
}
