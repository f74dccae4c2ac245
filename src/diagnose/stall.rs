//! Why a pod that has a node is not ready on it.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{latest_event, volume_holder};
use crate::cluster::api::{
    Condition, Container, ContainerStatus, Event, PersistentVolumeClaim, Phase, PodSpec, RestartPolicy,
    Terminated,
};
use crate::cluster::{Cluster, Key, Kind, MEMORY, Object, Pod, Str, owner_of, pods_of, workload_of};

/// Waiting reasons of a container that is on its way.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];
/// Parts of the names of containers that serve another, and never end by themselves.
const ENDLESS_SIDECARS: [&str; 10] = [
    "sidecar",
    "proxy",
    "envoy",
    "vault-agent",
    "fluent",
    "filebeat",
    "promtail",
    "pgbouncer",
    "otel-collector",
    "otc-container",
];
/// A pod that starts, or ends, takes no longer than this unless something is wrong.
const PATIENCE: SignedDuration = SignedDuration::from_mins(10);
/// A live kubelet reports the end of a pod this soon after its grace period.
const OVERDUE_AFTER: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stall {
    NodeGone,
    /// With the node's Ready condition, unless only a taint tells.
    NodeDown(Option<Condition>),
    /// It has outlived its grace period.
    Terminating,
    Container {
        name: Str,
        image: Str,
        reason: Str,
        message: Str,
        /// How it ended the last time.
        last: Option<Terminated>,
    },
    /// It names its node, so no scheduler tells the provisioner where to make this claim's volume.
    ClaimUnbound(Str),
    /// A pod on another node holds the ReadWriteOnce volume of this claim.
    VolumeInUse {
        claim: Str,
        holder: Arc<Pod>,
    },
    /// A mount, an attachment, the sandbox or a device failed.
    Setup {
        reason: Str,
        message: Str,
    },
    /// Its containers run. With the kubelet's last word on a probe.
    NotReady {
        probe: Option<Str>,
        is_lasting: bool,
    },
    /// A Job's own containers have ended well, and this one keeps the pod from ending.
    SidecarRuns(Str),
    /// Nothing reports an error.
    Starting {
        is_lasting: bool,
    },
}

impl Stall {
    /// `None` for a pod that is ready, has no node, or is ending in good time.
    pub fn of(cluster: &Cluster, pod: &Pod) -> Option<Self> {
        let Some(host) = cluster.nodes().find(pod.node.as_ref()?) else {
            let is_gone = cluster.coverage_gap(Kind::Node, None).is_none();
            return if is_gone { Some(Self::NodeGone) } else { on_a_live_node(cluster, pod) };
        };
        let down = || Self::NodeDown(host.node.not_ready().cloned());
        // A kubelet that is not ready still runs pods, and tells the truth about them.
        let says_ready = pod.status().condition("Ready").is_some_and(Condition::is_true);
        match on_a_live_node(cluster, pod) {
            _ if host.node.is_unreachable() => Some(down()),
            found @ Some(Self::Container { .. }) => found,
            _ if host.node.is_down() && !says_ready => Some(down()),
            found => found,
        }
    }

    /// Whether waiting is all that it needs, for all that is known.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Starting { is_lasting: false } | Self::NotReady { is_lasting: false, .. })
    }

    /// Whether another pod of the same template would fail in the same way on any node.
    pub fn follows_the_template(&self) -> bool {
        match self {
            Self::Container { .. } | Self::NotReady { is_lasting: true, .. } | Self::SidecarRuns(_) => true,
            _ => self.lacks_configuration(),
        }
    }

    pub fn is_a_crash(&self) -> bool {
        matches!(self, Self::Container { reason, .. } if ["", "CrashLoopBackOff"].contains(&reason.as_str()))
    }

    /// Whether a Secret or a ConfigMap, or a key of one, is missing. Pods that started before it went run on.
    pub fn lacks_configuration(&self) -> bool {
        match self {
            Self::Container { reason, message, .. } | Self::Setup { reason, message } => {
                matches!(reason.as_str(), "CreateContainerConfigError" | "FailedMount")
                    && (message.contains("not found") || message.contains("couldn't find key"))
            }
            _ => false,
        }
    }

    /// Whether a pod that runs is known to fail in the same way if it is made again.
    pub fn would_befall(&self, cluster: &Cluster, running: &Pod) -> bool {
        match self {
            Self::Container { image, reason, .. } => {
                reason.contains("Image")
                    && running.spec().all_containers().any(|container| container.image == *image)
            }
            // Its kubelet mounts a Secret or a ConfigMap anew from time to time.
            Self::Setup { message, .. } => {
                latest_event(cluster, Kind::Pod, &running.key(), &running.uid, |event| {
                    event.message == *message
                })
                .is_some()
            }
            _ => false,
        }
    }

    /// Whether this spec differs from the pod's in the very thing that fails.
    pub fn is_addressed_by(&self, spec: &PodSpec, pod: &Pod) -> bool {
        let Self::Container { name, image, reason, last, .. } = self else { return false };
        let [new, old] = [spec, pod.spec()].map(|spec| spec.all_containers().find(|it| it.name == *name));
        let limit = |container: &Container| container.resources.limits.get(MEMORY).copied();
        new.zip(old).is_some_and(|(new, old)| match last {
            _ if reason.contains("Image") => new.image != *image,
            Some(end) if end.reason == "OOMKilled" => limit(new).is_none_or(|new| Some(new) > limit(old)),
            _ => false,
        })
    }
}

/// Whether its kubelet has refused or evicted it. A pod whose containers have failed has no reason of its own.
pub(super) fn is_turned_out(pod: &Pod) -> bool {
    pod.status().phase == Phase::Failed && !matches!(pod.status().reason.as_str(), "" | "DeadlineExceeded")
}

/// Whether a pod is still there well after its grace period.
pub fn is_overdue(cluster: &Cluster, pod: &Pod) -> bool {
    has_lasted(cluster, pod.deleted.get(), OVERDUE_AFTER)
}

fn has_lasted(cluster: &Cluster, since: Option<Timestamp>, long: SignedDuration) -> bool {
    cluster.as_of().zip(since).is_some_and(|(now, since)| now.duration_since(since) > long)
}

fn on_a_live_node(cluster: &Cluster, pod: &Pod) -> Option<Stall> {
    let status = pod.status();
    if pod.is_terminating() {
        return is_overdue(cluster, pod).then_some(Stall::Terminating);
    }
    if let Some(failing) = status.all_container_statuses().find_map(|status| failing_container(pod, status)) {
        return Some(failing);
    }
    if pod.is_ready() {
        return None;
    }
    if status.phase == Phase::Pending {
        let is_lasting = has_lasted(cluster, pod.started.get().or(pod.created.get()), PATIENCE);
        return Some(before_its_start(cluster, pod).unwrap_or(Stall::Starting { is_lasting }));
    }
    let since = status.condition("Ready").and_then(|ready| ready.last_transition_time);
    // One of a Job's containers may finish long before the others.
    let unready = || status.container_statuses.iter().filter(|container| !container.ready);
    let is_done = |container: &ContainerStatus| {
        container.state.terminated.as_ref().is_some_and(|end| end.exit_code == 0)
    };
    if pod.spec().restart_policy != RestartPolicy::Always
        && unready().next().is_some()
        && unready().all(is_done)
    {
        let sidecar = has_lasted(cluster, since, PATIENCE).then(|| lone_sidecar(cluster, pod));
        return sidecar.flatten().map(Stall::SidecarRuns);
    }
    let probe = latest_event(cluster, Kind::Pod, &pod.key(), &pod.uid, |event| event.reason == "Unhealthy");
    let is_lasting = has_lasted(cluster, since.or(pod.started.get()), PATIENCE);
    Some(Stall::NotReady { probe: probe.map(|event| event.message.clone()), is_lasting })
}

/// One of the containers that still run, if a webhook has added each, or it is known never to end by itself.
fn lone_sidecar(cluster: &Cluster, pod: &Pod) -> Option<Str> {
    let (kind, key) = workload_of(cluster, pod);
    let written =
        cluster.object(kind, &key).and_then(Object::workload).map(|job| &job.template().spec.containers);
    let is_sidecar = |name: &Str| {
        ENDLESS_SIDECARS.iter().any(|part| name.contains(part))
            || written.is_some_and(|own| !own.is_empty() && own.iter().all(|own| own.name != *name))
    };
    let has_ended =
        |name: &Str| pod.status().container_statuses.iter().any(|it| it.name == *name && !it.ready);
    let mut running =
        pod.spec().containers.iter().map(|container| &container.name).filter(|name| !has_ended(name));
    running.clone().all(is_sidecar).then(|| running.next().cloned())?
}

/// A crash loop shows as one only between restarts. In the moments around them, the last end tells.
fn failing_container(pod: &Pod, status: &ContainerStatus) -> Option<Stall> {
    let last = status.state.terminated.as_ref().or(status.last_state.terminated.as_ref());
    let waiting =
        status.state.waiting.as_ref().filter(|waiting| !STARTING.contains(&waiting.reason.as_str()));
    let (reason, message) = match (waiting, last) {
        (Some(waiting), _) => (waiting.reason.clone(), waiting.message.clone()),
        (None, Some(end)) if end.exit_code != 0 && !status.ready => (Str::default(), Str::default()),
        _ => return None,
    };
    let written = pod.spec().all_containers().find(|container| container.name == status.name);
    let image = written.map(|container| container.image.clone()).unwrap_or_default();
    Some(Stall::Container { name: status.name.clone(), image, reason, message, last: last.cloned() })
}

fn before_its_start(cluster: &Cluster, pod: &Pod) -> Option<Stall> {
    let mut claims = pod
        .claim_names()
        .filter_map(|name| cluster.get::<PersistentVolumeClaim>(&Key::new(pod.namespace().clone(), name)));
    if let Some(unbound) = claims.find(|claim| claim.spec.volume_name.is_empty()) {
        return Some(Stall::ClaimUnbound(unbound.metadata.name.clone()));
    }
    let is_failure =
        |event: &Event| event.reason.starts_with("Failed") && !event.reason.starts_with("FailedSc");
    let failure =
        |wanted: &dyn Fn(&Event) -> bool| latest_event(cluster, Kind::Pod, &pod.key(), &pod.uid, wanted);
    // The kubelet's time-out only repeats that an attachment failed.
    let event = failure(&|event| is_failure(event) && !event.message.contains("timed out waiting"))
        .or_else(|| failure(&is_failure));
    let others = match event.filter(|event| event.message.contains("Multi-Attach")) {
        _ if pod.claim_names().next().is_none() => Vec::new(),
        Some(_) => pod
            .claim_names()
            .flat_map(|name| {
                cluster.filed::<Pod>(&crate::cluster::Heading::Claim(Key::new(pod.namespace().clone(), name)))
            })
            .cloned()
            .collect(),
        None => {
            let (kind, key) = owner_of(cluster, pod);
            pods_of(cluster, kind, &key)
        }
    };
    let started =
        others.iter().filter(|other| other.status().phase != Phase::Pending && !other.is_finished());
    let in_use = volume_holder(cluster, pod, started)
        .map(|(claim, holder)| Stall::VolumeInUse { claim, holder: holder.clone() });
    in_use.or_else(|| {
        event.map(|event| Stall::Setup { reason: event.reason.clone(), message: event.message.clone() })
    })
}
