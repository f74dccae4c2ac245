//! What asks for quota: a Workload, and the JobSet from which one is made.

use jiff::Timestamp;

use crate::cluster::api::slim::{object, slim};
use crate::cluster::api::{Condition, JobTemplate, PodTemplate};
use crate::cluster::codec::{Expects, Input, Problem, Slim};
use crate::cluster::{Map, ResourceList, Shared, Str};

object! {
    pub struct Workload {
        pub spec: WorkloadSpec,
        pub status: WorkloadStatus,
    }

    pub struct JobSet {
        pub spec: JobSetSpec,
        pub status: JobSetStatus,
    }
}

slim! {
    pub struct WorkloadSpec {
        pub pod_sets: Vec<PodSetSpec>,
        pub queue_name: Str,
        pub priority: i32,
        pub priority_class_ref: ClassReference,
        /// These two in `v1beta1`.
        pub priority_class_name: Str,
        pub priority_class_source: Str,
        pub active: Option<bool>,
    }

    pub struct ClassReference {
        pub kind: Str,
        pub name: Str,
    }

    pub struct PodSetSpec {
        pub name: Str,
        pub count: Option<i32>,
        pub min_count: Option<i32>,
        pub template: Shared<PodTemplate>,
        pub topology_request: TopologyRequest,
    }

    pub struct TopologyRequest {
        pub required: Str,
        pub preferred: Str,
        pub unconstrained: bool,
        pub pod_set_slice_required_topology: Str,
        pub pod_set_group_name: Str,
    }

    pub struct WorkloadStatus {
        pub conditions: Vec<Condition>,
        pub admission: Option<Admission>,
        pub admission_checks: Vec<CheckState>,
        pub reclaimable_pods: Vec<Reclaimable>,
        pub requeue_state: RequeueState,
        pub resource_requests: Vec<SetRequest>,
    }

    pub struct Admission {
        pub cluster_queue: Str,
        pub pod_set_assignments: Vec<SetAssignment>,
    }

    pub struct SetAssignment {
        pub name: Str,
        pub count: Option<i32>,
        pub flavors: Map<Str>,
        pub resource_usage: ResourceList,
        pub topology_assignment: Option<Domains>,
    }

    pub struct CheckState {
        pub name: Str,
        pub state: Str,
        pub message: Str,
    }

    pub struct Reclaimable {
        pub name: Str,
        pub count: i32,
    }

    pub struct RequeueState {
        pub requeue_at: Option<Timestamp>,
    }

    pub struct SetRequest {
        pub name: Str,
        pub resources: ResourceList,
    }

    pub struct TopologyAssignment {
        pub levels: Vec<Str>,
        pub domains: Vec<Domain>,
        pub slices: Vec<Slice>,
    }

    pub struct Domain {
        pub values: Vec<Str>,
        pub count: i32,
    }

    pub struct Slice {
        pub values_per_level: Vec<LevelValues>,
        pub pod_counts: PodCounts,
    }

    pub struct LevelValues {
        pub universal: Str,
        pub individual: Spelling,
    }

    pub struct Spelling {
        pub prefix: Str,
        pub suffix: Str,
        pub roots: Vec<Str>,
    }

    pub struct PodCounts {
        pub universal: i32,
        pub individual: Vec<i32>,
    }

    pub struct JobSetSpec {
        pub replicated_jobs: Vec<ReplicatedJob>,
        pub suspend: bool,
    }

    pub struct ReplicatedJob {
        pub name: Str,
        pub replicas: Option<i32>,
        pub template: JobTemplate,
    }

    pub struct JobSetStatus {
        pub terminal_state: Str,
    }
}

/// A topology assignment with its slices spelled out as domains, so that a node's name is in one piece.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Domains(pub TopologyAssignment);

impl Slim for Domains {
    const EXPECTS: Expects = TopologyAssignment::EXPECTS;

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        let mut assignment = TopologyAssignment::read(input)?;
        assignment.domains.extend(std::mem::take(&mut assignment.slices).iter().flat_map(Slice::domains));
        Ok(Self(assignment))
    }

    fn write(&self) -> serde_json::Value {
        self.0.write()
    }
}

impl Slice {
    fn domains(&self) -> impl Iterator<Item = Domain> {
        let domains =
            self.values_per_level.iter().map(|level| level.individual.roots.len()).max().unwrap_or(0);
        (0..domains.max(1)).map(|at| {
            let value = |LevelValues { universal, individual }: &LevelValues| match individual.roots.get(at) {
                Some(root) => format!("{}{root}{}", individual.prefix, individual.suffix).into(),
                None => universal.clone(),
            };
            let count = self.pod_counts.individual.get(at).copied().unwrap_or(self.pod_counts.universal);
            Domain { values: self.values_per_level.iter().map(value).collect(), count }
        })
    }
}

impl Workload {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        Condition::find(&self.status.conditions, kind)
    }

    pub fn when(&self, kind: &str) -> Option<&Condition> {
        self.condition(kind).filter(|condition| condition.is_true())
    }

    /// Why Kueue did not admit it at its last try.
    pub fn last_word(&self) -> Option<&Str> {
        let said = self.condition("QuotaReserved").filter(|said| !said.is_true() && !said.message.is_empty());
        said.map(|said| &said.message)
    }

    /// Its WorkloadPriorityClass.
    pub fn class(&self) -> Option<&Str> {
        let spec = &self.spec;
        match spec.priority_class_ref.kind.as_str() {
            "WorkloadPriorityClass" => Some(&spec.priority_class_ref.name),
            _ => spec
                .priority_class_source
                .ends_with("workloadpriorityclass")
                .then_some(&spec.priority_class_name),
        }
    }
}

impl ReplicatedJob {
    pub fn pods(&self) -> i32 {
        let spec = &self.template.spec;
        let at_once = spec.parallelism.unwrap_or(1).min(spec.completions.unwrap_or(i32::MAX));
        at_once.saturating_mul(self.replicas.unwrap_or(1))
    }
}
