use jiff::Timestamp;

use super::slim::{object, open_enum, slim};
use super::{
    Affinity, ClaimTemplate, Condition, Disk, KnownFlags, KnownVariables, Node, Present, Requirements,
    Spread, Taint, TaintEffect,
};
use crate::cluster::shared::shareable;
use crate::cluster::{Behaviour, Labels, Release, ResourceList, Shared, Str};

object! {
    /// A pod as the API writes it; the cluster keeps it as a [`Pod`](crate::cluster::Pod).
    pub struct PodManifest {
        pub spec: PodSpec,
        pub status: PodStatus,
    }
}

slim! {
    pub struct PodSpec {
        pub node_name: Str,
        pub scheduler_name: Str,
        pub scheduling_gates: Vec<Gate>,
        pub containers: Shared<Vec<Container>>,
        pub init_containers: Shared<Vec<Container>>,
        pub resources: Requirements,
        pub overhead: ResourceList,
        pub node_selector: Labels,
        pub affinity: Shared<Affinity>,
        pub tolerations: Shared<Vec<Toleration>>,
        pub topology_spread_constraints: Vec<Spread>,
        pub priority: Option<i32>,
        pub priority_class_name: Str,
        pub preemption_policy: PreemptionPolicy,
        pub runtime_class_name: Str,
        pub restart_policy: RestartPolicy,
        pub active_deadline_seconds: Option<i64>,
        pub host_network: bool,
        pub host_users: Option<bool>,
        pub volumes: Shared<Vec<Volume>>,
        pub resource_claims: Vec<PodResourceClaim>,
        pub workload_ref: Option<Box<WorkloadReference>>,
        pub scheduling_group: Option<Box<SchedulingGroup>>,
    }

    pub struct WorkloadReference {
        pub name: Str,
        pub pod_group: Str,
        pub pod_group_replica_key: Str,
    }

    pub struct SchedulingGroup {
        pub pod_group_name: Str,
    }

    pub struct Gate {
        pub name: Str,
    }

    pub struct Container {
        pub name: Str,
        pub image: Str,
        pub resources: Requirements,
        pub ports: Vec<Port>,
        pub restart_policy: RestartPolicy,
        pub restart_policy_rules: Vec<RestartRule>,
        pub command: KnownFlags,
        pub args: KnownFlags,
        pub env: KnownVariables,
    }

    pub struct RestartRule {
        pub action: Str,
    }

    pub struct Port {
        pub container_port: i32,
        pub host_port: i32,
        #[serde(rename = "hostIP")]
        pub host_ip: Str,
        pub protocol: Str,
    }

    pub struct Toleration {
        pub key: Str,
        pub operator: TolerationOperator,
        pub value: Str,
        pub effect: TaintEffect,
        pub toleration_seconds: Option<i64>,
    }

    pub struct Volume {
        pub name: Str,
        pub persistent_volume_claim: Option<ClaimSource>,
        pub ephemeral: Option<Box<EphemeralSource>>,
        pub aws_elastic_block_store: Option<Box<Disk>>,
        pub gce_persistent_disk: Option<Box<Disk>>,
        pub azure_disk: Option<Box<Disk>>,
        pub cinder: Option<Box<Disk>>,
        pub portworx_volume: Option<Box<Disk>>,
        pub iscsi: Option<Box<Disk>>,
        pub rbd: Option<Box<Disk>>,
        pub empty_dir: Option<Box<EmptyDir>>,
        pub host_path: Option<Present>,
        pub image: Option<Box<ImageSource>>,
    }

    pub struct EmptyDir {
        pub medium: Str,
    }

    pub struct ImageSource {
        pub reference: Str,
    }

    pub struct ClaimSource {
        pub claim_name: Str,
    }

    pub struct EphemeralSource {
        pub volume_claim_template: ClaimTemplate,
    }

    pub struct PodResourceClaim {
        pub name: Str,
        pub resource_claim_name: Str,
        pub resource_claim_template_name: Str,
    }

    pub struct PodStatus {
        pub phase: Phase,
        pub reason: Str,
        pub message: Str,
        pub nominated_node_name: Str,
        pub start_time: Option<Timestamp>,
        pub conditions: Vec<Condition>,
        pub container_statuses: Vec<ContainerStatus>,
        pub init_container_statuses: Vec<ContainerStatus>,
        pub resource_claim_statuses: Vec<PodResourceClaim>,
        pub resources: Option<Requirements>,
        pub allocated_resources: ResourceList,
    }

    pub struct ContainerStatus {
        pub name: Str,
        pub ready: bool,
        pub state: ContainerState,
        /// Kept only while it is not ready.
        pub last_state: ContainerState,
        pub resources: Option<Requirements>,
        pub allocated_resources: ResourceList,
    }

    pub struct ContainerState {
        pub waiting: Option<Waiting>,
        pub terminated: Option<Terminated>,
    }

    pub struct Terminated {
        pub reason: Str,
        pub exit_code: i32,
    }

    pub struct Waiting {
        pub reason: Str,
        pub message: Str,
    }
}

shareable!(Affinity, PodSpec, PodStatus, Vec<Container>, Vec<Toleration>, Vec<Volume>);

open_enum! {
    pub enum Phase { Pending, Running, Succeeded, Failed, Unknown }
    pub enum PreemptionPolicy { PreemptLowerPriority, Never }
    pub enum RestartPolicy { Always, OnFailure, Never }
    pub enum TolerationOperator { Equal, Exists, Lt, Gt }
}

impl PodSpec {
    pub fn sidecars(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().filter(|container| container.is_sidecar())
    }

    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(&self.init_containers)
    }

    pub fn edit_containers(&mut self, mut edit: impl FnMut(&mut Container)) {
        for containers in [&mut self.containers, &mut self.init_containers] {
            containers.edit(|containers| containers.iter_mut().for_each(&mut edit));
        }
    }

    /// Those that the scheduler minds. Plain init containers have ended by the time the pod runs.
    pub fn host_ports(&self, release: Release) -> impl Iterator<Item = &Port> {
        self.containers
            .iter()
            .chain(self.sidecars().filter(move |_| release.has(Behaviour::SidecarPorts)))
            .flat_map(|container| &container.ports)
            .filter(|port| port.host_port > 0)
    }

    /// What a node must declare of its kubelet to run it.
    pub fn node_features(&self) -> impl Iterator<Item = &'static str> {
        let mut rules = self.all_containers().flat_map(|container| &container.restart_policy_rules);
        let features = [
            ("RestartAllContainersOnContainerExits", rules.any(|rule| rule.action == "RestartAllContainers")),
            ("UserNamespacesHostNetworkSupport", self.host_network && self.host_users == Some(false)),
        ];
        features.into_iter().filter_map(|(feature, is_needed)| is_needed.then_some(feature))
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.covers(taint))
    }

    /// Whether a `NoExecute` taint evicts it, at once or after its `tolerationSeconds`.
    pub fn is_evicted_by(&self, taint: &Taint) -> bool {
        let covering = || self.tolerations.iter().find(|toleration| toleration.covers(taint));
        taint.effect == TaintEffect::NoExecute
            && covering().is_none_or(|first| first.toleration_seconds.is_some())
    }

    /// Whether a node has the labels that its selector and its required affinity ask for.
    pub fn selects(&self, node: &Node) -> bool {
        node.metadata.labels.includes(&self.node_selector)
            && self.affinity.node_affinity.required.as_ref().is_none_or(|required| required.matches(node))
    }

    /// The taints that keep it from being placed on a node.
    pub fn untolerated<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Taint> {
        node.spec.taints.iter().filter(|taint| taint.blocks_scheduling() && !self.tolerates(taint))
    }
}

impl Container {
    /// The values of one of the flags or variables that a system's row names. A bare flag is `true`.
    pub fn setting<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.command.values(name).chain(self.args.values(name)).chain(self.env.values(name))
    }

    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == RestartPolicy::Always
    }
}

impl Port {
    pub fn protocol(&self) -> &str {
        if self.protocol.is_empty() { "TCP" } else { &self.protocol }
    }

    pub fn binds_every_address(&self) -> bool {
        self.host_ip.is_empty() || self.host_ip == "0.0.0.0"
    }

    pub fn clashes_with(&self, other: &Self) -> bool {
        self.host_port == other.host_port
            && self.protocol() == other.protocol()
            && (self.binds_every_address() || other.binds_every_address() || self.host_ip == other.host_ip)
    }
}

impl Toleration {
    /// For this taint and no other.
    pub fn of(taint: &Taint) -> Self {
        let operator =
            if taint.value.is_empty() { TolerationOperator::Exists } else { TolerationOperator::Equal };
        let Taint { key, value, effect, .. } = taint.clone();
        Self { key, operator, value, effect, toleration_seconds: None }
    }

    pub fn covers(&self, taint: &Taint) -> bool {
        let plain = |text: &str| text.parse::<i64>().ok().filter(|number| number.to_string() == text);
        let numbers = || plain(&taint.value).zip(plain(&self.value));
        (self.effect == TaintEffect::Unset || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && match self.operator {
                TolerationOperator::Unset | TolerationOperator::Equal => self.value == taint.value,
                TolerationOperator::Exists => true,
                TolerationOperator::Lt => numbers().is_some_and(|(taint, bound)| taint < bound),
                TolerationOperator::Gt => numbers().is_some_and(|(taint, bound)| taint > bound),
                TolerationOperator::Other(_) => false,
            }
    }
}

impl Volume {
    /// False for config maps, secrets and the like, which are there on every node.
    pub fn affects_placement(&self) -> bool {
        self.persistent_volume_claim.is_some()
            || self.ephemeral.is_some()
            || self.aws_elastic_block_store.is_some()
            || self.gce_persistent_disk.is_some()
            || self.azure_disk.is_some()
            || self.cinder.is_some()
            || self.portworx_volume.is_some()
            || self.iscsi.is_some()
            || self.rbd.is_some()
    }

    /// The claim behind this volume, in the pod of that name.
    pub fn claim_name(&self, pod: &str) -> Option<Str> {
        match &self.persistent_volume_claim {
            Some(source) => Some(source.claim_name.clone()),
            None => self.ephemeral.as_ref().map(|_| format!("{pod}-{}", self.name).into()),
        }
    }
}

impl PodStatus {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        Condition::find(&self.conditions, kind)
    }

    pub fn all_container_statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.init_container_statuses.iter().chain(&self.container_statuses)
    }
}
