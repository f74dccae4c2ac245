//! Three APIs have a `PodGroup`, and only the group tells them apart.

use crate::cluster::api::slim::{object, slim};
use crate::cluster::api::{Condition, PodTemplate};
use crate::cluster::{KindRow, Map, ResourceList, Shared, Str, custom_kinds};

const VOLCANO: &str = "scheduling.volcano.sh";
const NATIVE: &str = "scheduling.k8s.io";

custom_kinds! {
    pub const KINDS;
    VolcanoGroup = KindRow::namespaced(VOLCANO, "PodGroup", &["v1beta1"], "podgroups");
    VolcanoQueue = KindRow::global(VOLCANO, "Queue", &["v1beta1"], "queues");
    VolcanoJob = KindRow::namespaced("batch.volcano.sh", "Job", &["v1alpha1"], "jobs").short(&["vcjob", "vj"]).compound();
    PluginGroup = KindRow::namespaced("scheduling.x-k8s.io", "PodGroup", &["v1alpha1"], "podgroups");
    NativeGroup = KindRow::namespaced(NATIVE, "PodGroup", &["v1beta1", "v1alpha3", "v1alpha2"], "podgroups");
    NativeWorkload = KindRow::namespaced(NATIVE, "Workload", &["v1beta1", "v1alpha3", "v1alpha2", "v1alpha1"], "workloads");
}

object! {
    pub struct VolcanoGroup {
        pub spec: GroupSpec,
        pub status: GroupStatus,
    }

    pub struct VolcanoQueue {
        pub spec: QueueSpec,
        pub status: QueueStatus,
    }

    pub struct VolcanoJob {
        pub spec: JobSpec,
        pub status: JobStatus,
    }

    /// That of the coscheduling plugin.
    pub struct PluginGroup {
        pub spec: GroupSpec,
    }

    pub struct NativeGroup {
        pub spec: NativeGroupSpec,
        pub status: GroupStatus,
    }

    /// From 1.36 it holds only templates, which no pod depends on.
    pub struct NativeWorkload {
        pub spec: NativeWorkloadSpec,
    }
}

slim! {
    pub struct GroupSpec {
        pub min_member: i32,
        pub min_task_member: Map<i32>,
        pub min_resources: ResourceList,
        pub queue: Str,
    }

    pub struct GroupStatus {
        pub phase: Str,
        pub conditions: Vec<Condition>,
    }

    pub struct QueueSpec {
        pub weight: Option<i32>,
        pub capability: ResourceList,
        pub guarantee: Guarantee,
        /// Only the `capacity` plugin reads it.
        pub deserved: ResourceList,
    }

    pub struct Guarantee {
        pub resource: ResourceList,
    }

    pub struct QueueStatus {
        pub state: Str,
    }

    pub struct JobSpec {
        pub scheduler_name: Str,
        pub min_available: Option<i32>,
        pub queue: Str,
        pub tasks: Vec<Task>,
    }

    pub struct Task {
        pub name: Str,
        pub replicas: i32,
        pub min_available: Option<i32>,
        pub template: Shared<PodTemplate>,
    }

    pub struct JobStatus {
        pub state: GroupStatus,
    }

    pub struct NativeGroupSpec {
        pub scheduling_policy: Policy,
        pub scheduling_constraints: Constraints,
    }

    pub struct Policy {
        pub gang: Option<GangPolicy>,
    }

    pub struct GangPolicy {
        pub min_count: i32,
    }

    pub struct Constraints {
        pub topology: Vec<TopologyKey>,
    }

    pub struct TopologyKey {
        pub key: Str,
    }

    pub struct NativeWorkloadSpec {
        pub pod_groups: Vec<NamedPolicy>,
    }

    pub struct NamedPolicy {
        pub name: Str,
        pub policy: Policy,
    }
}

impl VolcanoGroup {
    pub fn queue(&self) -> Str {
        if self.spec.queue.is_empty() { "default".into() } else { self.spec.queue.clone() }
    }

    /// Whether it is yet to be let into its queue.
    pub fn is_pending(&self) -> bool {
        matches!(self.status.phase.as_str(), "" | "Pending")
    }
}
