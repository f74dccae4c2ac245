//! Causes that only others can tell: kubelets and controllers.

use std::sync::Arc;

use itertools::{Itertools, chain};
use jiff::Timestamp;

use crate::cluster::api::{Condition, Event, Phase, ReplicaSet};
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Str};

/// Waiting reasons of a container that is on its way.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];

/// Whether a failed pod's reason is the kubelet's refusal to admit it.
pub(super) fn is_kubelet_refusal(reason: &str) -> bool {
    const REFUSALS: [&str; 11] = [
        "AppArmor",
        "Evicted",
        "NodeAffinity",
        "NodeName",
        "NodePorts",
        "PodOSNotSupported",
        "PodOSSelectorNodeLabelDoesNotMatch",
        "SMTAlignmentError",
        "SysctlForbidden",
        "TaintToleration",
        "TopologyAffinityError",
    ];
    reason.starts_with("OutOf") || reason.ends_with("AdmissionError") || REFUSALS.contains(&reason)
}

/// The latest of an object's events that `wanted` picks. Those of an earlier object of the same
/// name are left out.
pub fn latest_event<'a>(
    cluster: &'a Cluster,
    kind: Kind,
    key: &Key,
    uid: &str,
    wanted: impl Fn(&Event) -> bool,
) -> Option<&'a Event> {
    let is_about_it =
        |event: &Event| uid.is_empty() || [uid, ""].contains(&event.involved_object.uid.as_str());
    let events = cluster.events_about(kind, key).map(AsRef::as_ref);
    events.filter(|event| is_about_it(event) && wanted(event)).max_by_key(|event| event.time())
}

/// Why a pod that has a node is not running on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stall {
    NodeGone,
    NodeNotReady(Condition),
    Container {
        name: Str,
        image: Str,
        reason: Str,
        message: Str,
    },
    /// A mount, an attachment, the sandbox or a device failed.
    Setup {
        reason: Str,
        message: Str,
    },
    Starting,
}

impl Stall {
    pub(super) fn of(cluster: &Cluster, pod: &Pod) -> Option<Self> {
        let (node, status) = (pod.node.as_ref()?, pod.status());
        let Some(host) = cluster.nodes().find(node) else {
            return cluster.coverage_gap(Kind::Node, None).is_none().then_some(Self::NodeGone);
        };
        if let Some(ready) = host.node.not_ready() {
            return Some(Self::NodeNotReady(ready.clone()));
        }
        let container = status.all_container_statuses().find_map(|status| {
            let waiting = status
                .state
                .waiting
                .as_ref()
                .filter(|waiting| !STARTING.contains(&waiting.reason.as_str()))?;
            let image = pod
                .spec()
                .all_containers()
                .find(|spec| spec.name == status.name)
                .map(|spec| spec.image.clone());
            let (reason, message) = (waiting.reason.clone(), waiting.message.clone());
            Some(Self::Container {
                name: status.name.clone(),
                image: image.unwrap_or_default(),
                reason,
                message,
            })
        });
        let setup = || {
            let is_setup =
                |event: &Event| event.reason.starts_with("Failed") && !event.reason.starts_with("FailedSc");
            let event = latest_event(cluster, Kind::Pod, &pod.key(), &pod.uid, is_setup);
            event.map_or(Self::Starting, |warning| Self::Setup {
                reason: warning.reason.clone(),
                message: warning.message.clone(),
            })
        };
        container.or_else(|| (status.phase == Phase::Pending).then(setup))
    }
}

/// A controller's own word that it cannot create a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CreateFailure {
    pub message: Str,
    pub since: Option<Timestamp>,
}

impl CreateFailure {
    /// Only for the workload as it stands in the cluster: a manifest may be the cure.
    pub(super) fn of(cluster: &Cluster, object: &Object) -> Option<Self> {
        let key = object.key();
        let workload = cluster.object(object.kind(), &key).filter(|stored| *stored == object)?.workload()?;
        let status = &workload.status;
        if let Some(failure) =
            Condition::find(&status.conditions, "ReplicaFailure").filter(|condition| condition.is_true())
        {
            return Some(Self { message: failure.message.clone(), since: failure.last_transition_time });
        }
        // Events outlive their cause, so one counts only while pods are still missing.
        let lacks_pods = match object {
            Object::Deployment(_) => {
                let is_own = |set: &&Arc<ReplicaSet>| {
                    set.metadata.controller().is_some_and(|owner| owner.name == key.name)
                };
                let mut sets = cluster.in_namespace::<ReplicaSet>(&key.namespace).filter(is_own);
                return sets.find_map(|set| Self::of(cluster, &Object::ReplicaSet(set.clone())));
            }
            Object::DaemonSet(_) => status.current_number_scheduled < status.desired_number_scheduled,
            Object::Job(_) => {
                !workload.spec.suspend
                    && status.active == Default::default()
                    && !status.conditions.iter().any(Condition::is_true)
            }
            Object::CronJob(_) => false,
            _ => status.replicas < workload.replicas(),
        };
        let is_failure = |event: &Event| lacks_pods && event.reason == "FailedCreate";
        let event = latest_event(cluster, object.kind(), &key, &workload.metadata.uid, is_failure)?;
        Some(Self { message: event.message.clone(), since: event.metadata.creation_timestamp })
    }
}

/// The workloads whose controllers cannot create their pods. A ReplicaSet gives way to its Deployment.
pub fn failing_to_create(cluster: &Cluster) -> Vec<(Object, CreateFailure)> {
    let reported =
        cluster.all::<Event>().filter(|event| event.reason == "FailedCreate").filter_map(|event| {
            let about = &event.involved_object;
            cluster
                .object(Kind::find("", &about.kind)?, &Key::new(about.namespace.clone(), about.name.clone()))
        });
    let with_condition =
        chain!(cluster.objects(Kind::ReplicaSet), cluster.objects(Kind::Deployment)).filter(|object| {
            object.workload().is_some_and(|workload| {
                Condition::find(&workload.status.conditions, "ReplicaFailure").is_some()
            })
        });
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
