//! Controllers that cannot create their pods.

use itertools::{Itertools, chain};
use jiff::Timestamp;

use super::latest_event;
use crate::cluster::api::{Condition, Event, Workload};
use crate::cluster::{Cluster, Key, Kind, Object, Str, pods_of, replica_sets_of};

/// A controller's own word that it cannot create a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CreateFailure {
    pub message: Str,
    pub since: Option<Timestamp>,
}

impl CreateFailure {
    /// Only for the workload as it stands in the cluster: a manifest may be the cure.
    pub fn of(cluster: &Cluster, object: &Object) -> Option<Self> {
        let key = object.key();
        let workload = cluster.object(object.kind(), &key).filter(|stored| *stored == object)?.workload()?;
        let status = &workload.status;
        if let Some(failure) = failure_in_status(workload) {
            return Some(Self { message: failure.message.clone(), since: failure.last_transition_time });
        }
        if matches!(object, Object::Deployment(_) | Object::Rollout(_)) {
            let mut sets = replica_sets_of(cluster, object.kind(), &key).into_iter().rev();
            return sets.find_map(|set| Self::of(cluster, &Object::ReplicaSet(set.clone())));
        }
        let is_refusal = |event: &Event| event.reason == "FailedCreate";
        let event = latest_event(cluster, object.kind(), &key, &workload.metadata.uid, is_refusal)?;
        // Events outlive their cause, so one counts only while pods are still missing.
        let lacks_pods = match object {
            Object::DaemonSet(_) => status.current_number_scheduled < status.desired_number_scheduled,
            Object::Job(_) => {
                !workload.spec.suspend
                    && status.active == Default::default()
                    && !status.conditions.iter().any(Condition::is_true)
            }
            Object::CronJob(_) => {
                let jobs = cluster.controlled_by(&key).filter_map(Object::workload);
                let runs = jobs.map(|job| job.metadata.creation_timestamp);
                let last_run =
                    runs.chain([status.last_schedule_time, status.last_successful_time]).max().flatten();
                !workload.spec.suspend && last_run.is_none_or(|run| event.time() > Some(run))
            }
            Object::StatefulSet(set) => {
                let pods = pods_of(cluster, Kind::StatefulSet, &key);
                let surplus = pods.iter().filter(|pod| set.condemns(&pod.name, set.wanted())).count();
                usize::try_from(status.replicas).unwrap_or(0) < set.wanted() + surplus
            }
            _ => status.replicas < workload.replicas(),
        };
        lacks_pods.then(|| Self { message: event.message.clone(), since: event.metadata.creation_timestamp })
    }
}

fn failure_in_status(workload: &Workload) -> Option<&Condition> {
    let of_pods =
        Condition::find(&workload.status.conditions, "ReplicaFailure").filter(|found| found.is_true());
    workload.set_failure().or(of_pods)
}

/// The workloads whose controllers cannot create their pods. A ReplicaSet gives way to its Deployment.
pub fn failing_to_create(cluster: &Cluster) -> Vec<(Object, CreateFailure)> {
    let reported =
        cluster.all::<Event>().filter(|event| event.reason == "FailedCreate").filter_map(|event| {
            let about = &event.involved_object;
            cluster
                .object(Kind::find("", &about.kind)?, &Key::new(about.namespace.clone(), about.name.clone()))
        });
    let with_condition = [Kind::ReplicaSet, Kind::Deployment, Kind::ReplicationController]
        .into_iter()
        .flat_map(|kind| cluster.objects(kind))
        .filter(|object| object.workload().and_then(failure_in_status).is_some());
    let top = |object: &'_ Object| {
        let owner = object.workload()?.metadata.controller().filter(|owner| owner.kind == "Deployment")?;
        cluster.object(Kind::Deployment, &Key::new(object.key().namespace, owner.name.clone()))
    };
    chain!(with_condition, reported)
        .map(|object| top(object).unwrap_or(object))
        .unique_by(|object| (object.kind(), object.key()))
        .filter_map(|object| Some((object.clone(), CreateFailure::of(cluster, object)?)))
        .collect()
}
