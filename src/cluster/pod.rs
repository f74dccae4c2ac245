//! A pod as the cluster keeps it: the little that is its own, and what its replicas share.

use std::sync::Arc;

use super::api::slim::{serde_as_slim, slim};
use super::api::{
    CLASS_ANNOTATION, Condition, Meta, OwnerReference, Phase, PodManifest, PodSpec, PodStatus, Volume,
};
use super::codec::{Expects, Input, Problem, Slim};
use super::identity::Identity;
use super::shared::shareable;
use super::{Annotations, Demand, Key, Labels, Shared, Str, Time};

pub const DEFAULT_SCHEDULER: &str = "default-scheduler";
const KEPT_CONDITIONS: [&str; 4] = ["PodScheduled", "Ready", "DisruptionTarget", "PodResizePending"];

slim! {
    /// Everything that replicas have in common. A pod's own labels and spec may hold more.
    pub struct Template {
        pub namespace: Str,
        pub generate_name: Str,
        pub labels: Labels,
        pub annotations: Annotations,
        pub owners: Vec<OwnerReference>,
        pub finalizers: Vec<Str>,
        /// Its `node_name` is empty: see [`Pod::node`].
        pub spec: PodSpec,
    }
}

shareable!(Template);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pod {
    pub name: Str,
    pub uid: Str,
    pub node: Option<Str>,
    pub created: Time,
    pub started: Time,
    pub deleted: Time,
    template: Shared<Template>,
    identity: Option<Arc<Identity>>,
    status: Shared<PodStatus>,
    demand: Shared<Demand>,
}

/// Equal for pods that can stand in for each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape(Shared<Template>, Option<Str>);

impl Template {
    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owners.iter().find(|owner| owner.controller)
    }

    /// That of its controller, and that of the Deployment which this is named after.
    pub(super) fn owner_names(&self) -> impl Iterator<Item = Key> {
        let names =
            self.controller().map(|owner| owner.name.as_str()).into_iter().chain(self.deployment_name());
        names.map(|name| Key::new(self.namespace.clone(), name))
    }

    /// A ReplicaSet that is named after its pods' template hash has a Deployment, seen or not.
    pub fn deployment_name(&self) -> Option<&str> {
        let set = self.controller().filter(|owner| owner.kind == "ReplicaSet")?;
        set.name.strip_suffix(self.labels.get("pod-template-hash")?.as_str())?.strip_suffix('-')
    }
}

impl Pod {
    /// A pod with no name, node or times yet.
    pub fn new(template: Shared<Template>, status: Shared<PodStatus>) -> Self {
        Self {
            name: Str::default(),
            uid: Str::default(),
            node: None,
            created: Time::UNSET,
            started: Time::UNSET,
            deleted: Time::UNSET,
            demand: Shared::new(Demand::of(&template.spec, &status)),
            template,
            identity: None,
            status,
        }
    }

    pub fn key(&self) -> Key {
        Key::new(self.namespace().clone(), self.name.clone())
    }

    pub fn names(&self) -> (&Str, &Str) {
        (self.namespace(), &self.name)
    }

    pub fn template(&self) -> &Shared<Template> {
        &self.template
    }

    /// Its `start_time` is empty: see [`Pod::started`].
    pub fn status(&self) -> &Shared<PodStatus> {
        &self.status
    }

    pub fn demand(&self) -> &Demand {
        &self.demand
    }

    pub fn namespace(&self) -> &Str {
        &self.template.namespace
    }

    pub fn labels(&self) -> &Labels {
        self.identity.as_ref().and_then(|identity| identity.labels.as_ref()).unwrap_or(&self.template.labels)
    }

    pub fn annotations(&self) -> &Annotations {
        &self.template.annotations
    }

    pub fn spec(&self) -> &PodSpec {
        self.own_spec().unwrap_or(&self.template.spec)
    }

    fn own_spec(&self) -> Option<&PodSpec> {
        self.identity.as_ref()?.spec.as_deref()
    }

    /// Equal only for pods with the very same labels and spec.
    pub fn exact_shape(&self) -> Shape {
        self.shape(self.identity.is_some())
    }

    /// Whether its own rules may differ from those of another replica.
    pub fn has_rules_of_its_own(&self) -> bool {
        self.identity.is_some()
            && (self.own_spec().is_some() || self.class_name().is_some() || self.spec().names_identity())
    }

    /// Whether its controller has made it differ from every other replica.
    pub fn has_identity(&self) -> bool {
        self.identity.is_some()
    }

    pub(super) fn shape(&self, is_apart: bool) -> Shape {
        Shape(self.template.clone(), is_apart.then(|| self.name.clone()))
    }

    /// Without its name, its node and its times.
    pub fn blank(&self) -> Self {
        Self { identity: self.identity.clone(), ..Self::new(self.template.clone(), self.status.clone()) }
    }

    /// Whether the two differ only in what [`Self::blank`] leaves out.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        (&self.template, &self.status, &self.identity) == (&other.template, &other.status, &other.identity)
    }

    pub fn controller(&self) -> Option<&OwnerReference> {
        self.template.controller()
    }

    pub fn priority(&self) -> i32 {
        self.spec().priority.unwrap_or(0)
    }

    pub fn scheduler_name(&self) -> &str {
        let name = &self.spec().scheduler_name;
        if name.is_empty() { DEFAULT_SCHEDULER } else { name }
    }

    pub fn class_name(&self) -> Option<&Str> {
        self.annotations().get(CLASS_ANNOTATION).filter(|name| !name.is_empty())
    }

    pub fn nominated_node(&self) -> Option<&Str> {
        Some(&self.status.nominated_node_name).filter(|name| !name.is_empty() && self.node.is_none())
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.status.phase, Phase::Succeeded | Phase::Failed)
    }

    pub fn is_waiting(&self) -> bool {
        self.node.is_none() && !self.is_finished()
    }

    pub fn is_terminating(&self) -> bool {
        self.deleted.is_set()
    }

    /// As its own status says. A pod that was written by hand, with a node and no status, counts as ready.
    pub fn is_ready(&self) -> bool {
        let is_running = || {
            matches!(self.status.phase, Phase::Running | Phase::Unset)
                && self.status.all_container_statuses().all(|container| container.state.waiting.is_none())
        };
        self.node.is_some()
            && !self.is_terminating()
            && self.status.condition("Ready").map_or_else(is_running, Condition::is_true)
    }

    /// A DaemonSet's pod or a static one: it runs on its own node or nowhere.
    pub fn is_tied_to_node(&self) -> bool {
        self.annotations().contains("kubernetes.io/config.mirror")
            || self.controller().is_some_and(|owner| matches!(owner.kind.as_str(), "DaemonSet" | "Node"))
    }

    /// The volume claims that it mounts, ephemeral ones too.
    pub fn claim_names(&self) -> impl Iterator<Item = Str> {
        self.spec().volumes.iter().filter_map(|volume| volume.claim_name(&self.name))
    }

    /// Claims that are made for the pod and named after it.
    pub fn has_claims_of_its_own(&self) -> bool {
        self.spec().volumes.iter().any(|volume| volume.ephemeral.is_some())
            || self.spec().resource_claims.iter().any(|claim| !claim.resource_claim_template_name.is_empty())
    }

    pub fn placed_on(&self, node: Str) -> Self {
        Self { node: Some(node), ..self.clone() }
    }

    pub fn manifest(&self) -> PodManifest {
        let template = &self.template;
        PodManifest {
            metadata: Meta {
                name: self.name.clone(),
                generate_name: template.generate_name.clone(),
                namespace: template.namespace.clone(),
                uid: self.uid.clone(),
                creation_timestamp: self.created.get(),
                deletion_timestamp: self.deleted.get(),
                labels: self.labels().clone(),
                annotations: template.annotations.clone(),
                owner_references: template.owners.clone(),
                finalizers: template.finalizers.clone(),
            },
            spec: PodSpec { node_name: self.node.clone().unwrap_or_default(), ..self.spec().clone() },
            status: PodStatus { start_time: self.started.get(), ..PodStatus::clone(&self.status) },
        }
    }

    /// A copy with one change made to its manifest.
    pub fn edited(&self, edit: impl FnOnce(&mut PodManifest)) -> Self {
        let mut manifest = self.manifest();
        edit(&mut manifest);
        manifest.into()
    }
}

/// Drops from a status what differs between healthy replicas, so that they share it.
fn without_history(mut status: PodStatus) -> PodStatus {
    status.conditions.retain(|condition| KEPT_CONDITIONS.contains(&condition.kind.as_str()));
    for condition in status.conditions.iter_mut().filter(|condition| condition.is_true()) {
        condition.last_transition_time = None;
    }
    for list in [&mut status.container_statuses, &mut status.init_container_statuses] {
        for container in list.iter_mut().filter(|container| container.ready) {
            (container.last_state, container.state.terminated) = Default::default();
        }
        list.retain(|container| {
            container.resources.is_some() || container.state.waiting.is_some() || !container.ready
        });
    }
    status
}

impl From<PodManifest> for Pod {
    fn from(PodManifest { mut metadata, mut spec, mut status }: PodManifest) -> Self {
        let node = Some(std::mem::take(&mut spec.node_name)).filter(|name| !name.is_empty());
        let started = status.start_time.take().into();
        // The token volume has a random name in each pod. Positions stay, for the sake of patches.
        let is_kept = |volume: &Volume| {
            volume.affects_placement()
                || volume.empty_dir.is_some()
                || volume.host_path.is_some()
                || volume.image.is_some()
        };
        let count = spec.volumes.iter().rposition(is_kept).map_or(0, |last| last + 1);
        let kept = |volume: &Volume| if is_kept(volume) { volume.clone() } else { Volume::default() };
        spec.volumes = Shared::new(spec.volumes[..count].iter().map(kept).collect());
        let is_daemon = metadata.controller().is_some_and(|owner| owner.kind == "DaemonSet");
        let identity = Identity::take(&mut metadata.labels, &mut spec, is_daemon).map(Arc::new);
        let template = Template {
            namespace: metadata.namespace,
            generate_name: metadata.generate_name,
            labels: metadata.labels,
            annotations: metadata.annotations,
            owners: metadata.owner_references,
            finalizers: metadata.finalizers,
            spec,
        };
        Self {
            name: metadata.name,
            uid: metadata.uid,
            node,
            created: metadata.creation_timestamp.into(),
            started,
            deleted: metadata.deletion_timestamp.into(),
            identity,
            ..Self::new(Shared::new(template), Shared::new(without_history(status)))
        }
    }
}

impl From<Pod> for PodManifest {
    fn from(pod: Pod) -> Self {
        pod.manifest()
    }
}

impl Slim for Pod {
    const EXPECTS: Expects = PodManifest::EXPECTS;

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        PodManifest::read(input).map(Self::from)
    }

    fn write(&self) -> serde_json::Value {
        self.manifest().write()
    }
}

serde_as_slim!(Pod);
