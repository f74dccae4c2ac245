use std::ops::{Deref, DerefMut};

use jiff::Timestamp;
use serde_json::Value;

use super::slim::{object, slim};
use super::{ClaimTemplate, Condition, Meta, ObjectReference, PodSpec, Present};
use crate::cluster::codec::{Expects, Input, Problem, Slim};
use crate::cluster::shared::shareable;
use crate::cluster::{LabelSelector, Labels, Shared, Str};

pub const REVISION_ANNOTATION: &str = "deployment.kubernetes.io/revision";

object! {
    /// Any controller with a pod template. Each kind sets its own few fields.
    pub struct Workload {
        pub spec: WorkloadSpec,
        pub status: WorkloadStatus,
    }

    /// As the API writes it; the cluster keeps it as a [`ReplicationController`].
    pub struct ControllerManifest {
        pub spec: ControllerSpec,
        pub status: WorkloadStatus,
    }

    pub struct HorizontalPodAutoscaler {
        pub spec: AutoscalerSpec,
    }

    pub struct Service {
        pub spec: PlainSelector,
    }
}

slim! {
    pub struct PlainSelector {
        pub selector: Labels,
    }

    pub struct ControllerSpec {
        pub replicas: Option<i32>,
        pub selector: Labels,
        pub template: Shared<PodTemplate>,
    }

    pub struct WorkloadSpec {
        pub replicas: Option<i32>,
        pub selector: Option<LabelSelector>,
        pub template: Shared<PodTemplate>,
        pub strategy: Shared<UpdateStrategy>,
        pub update_strategy: Shared<UpdateStrategy>,
        pub volume_claim_templates: Vec<ClaimTemplate>,
        pub ordinals: Ordinals,
        pub parallelism: Option<i32>,
        pub completions: Option<i32>,
        pub suspend: bool,
        /// Absent from a recording that did not keep it: see [`Workload::is_paused`].
        pub paused: Option<bool>,
        pub pod_management_policy: Str,
        pub backoff_limit: Option<i32>,
        pub pod_failure_policy: Option<Present>,
        pub pod_replacement_policy: Str,
        pub job_template: Option<Box<JobTemplate>>,
    }

    pub struct PodTemplate {
        pub metadata: Meta,
        pub spec: Shared<PodSpec>,
    }

    pub struct JobTemplate {
        pub metadata: Meta,
        pub spec: WorkloadSpec,
    }

    pub struct UpdateStrategy {
        #[serde(rename = "type")]
        pub kind: Str,
        pub rolling_update: RollingUpdate,
    }

    pub struct RollingUpdate {
        pub max_surge: Option<IntOrPercent>,
        pub max_unavailable: Option<IntOrPercent>,
        pub partition: i32,
    }

    pub struct AutoscalerSpec {
        pub scale_target_ref: ObjectReference,
        pub min_replicas: Option<i32>,
        pub max_replicas: i32,
    }

    pub struct Ordinals {
        pub start: i32,
    }

    pub struct WorkloadStatus {
        pub replicas: i32,
        pub active: ActiveJobs,
        pub desired_number_scheduled: i32,
        pub current_number_scheduled: i32,
        pub updated_number_scheduled: i32,
        pub update_revision: Str,
        pub succeeded: i32,
        pub failed: i32,
        pub last_schedule_time: Option<Timestamp>,
        pub last_successful_time: Option<Timestamp>,
        pub conditions: Vec<Condition>,
    }
}

shareable!(PodTemplate, UpdateStrategy);

/// `status.active`: a count in a Job, a list of Jobs in a CronJob.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ActiveJobs {
    Pods(i32),
    Jobs(Vec<ObjectReference>),
}

impl Slim for ActiveJobs {
    const EXPECTS: Expects = Expects::Other("a number or a list");

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        match input {
            Input::List(_) => Vec::read(input).map(Self::Jobs),
            _ => i32::read(input).map(Self::Pods),
        }
    }

    fn write(&self) -> Value {
        match self {
            Self::Pods(count) => count.write(),
            Self::Jobs(jobs) => jobs.write(),
        }
    }
}

impl Default for ActiveJobs {
    fn default() -> Self {
        Self::Pods(0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum IntOrPercent {
    Int(i32),
    Percent(Str),
}

impl Slim for IntOrPercent {
    const EXPECTS: Expects = Expects::Other("a number or a percentage");

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        match input {
            Input::Text(text) => Ok(Self::Percent(text.into())),
            _ => i32::read(input).map(Self::Int),
        }
    }

    fn write(&self) -> Value {
        match self {
            Self::Int(count) => count.write(),
            Self::Percent(text) => text.write(),
        }
    }
}

impl IntOrPercent {
    /// This many of `total`. Text that is no percentage counts as none.
    pub fn of(&self, total: usize, round_up: bool) -> usize {
        match self {
            Self::Int(count) => usize::try_from(*count).unwrap_or(0),
            Self::Percent(text) => {
                let percent = text.strip_suffix('%').and_then(|digits| digits.parse().ok()).unwrap_or(0);
                let hundredths = total.saturating_mul(percent);
                if round_up { hundredths.div_ceil(100) } else { hundredths / 100 }
            }
        }
    }
}

impl Workload {
    /// The part that holds the pod template, which a CronJob keeps one level down.
    pub fn pod_owner_spec(&self) -> &WorkloadSpec {
        self.spec.job_template.as_ref().map_or(&self.spec, |job| &job.spec)
    }

    pub fn pod_owner_spec_mut(&mut self) -> &mut WorkloadSpec {
        match self.spec.job_template {
            Some(ref mut job) => &mut job.spec,
            None => &mut self.spec,
        }
    }

    pub fn template(&self) -> &PodTemplate {
        &self.pod_owner_spec().template
    }

    /// How many pods a Deployment's rolling update may add, and how many it may do without.
    pub fn rolling_limits(&self) -> (usize, usize) {
        self.rolling_limits_for(self.wanted())
    }

    pub fn rolling_limits_for(&self, total: usize) -> (usize, usize) {
        let RollingUpdate { max_surge, max_unavailable, .. } = &self.spec.strategy.rolling_update;
        let quarter = IntOrPercent::Percent("25%".into());
        let surge = max_surge.as_ref().unwrap_or(&quarter).of(total, true);
        (surge, max_unavailable.as_ref().unwrap_or(&quarter).of(total, false).max(usize::from(surge == 0)))
    }

    pub fn is_paused(&self) -> bool {
        let progressing = || Condition::find(&self.status.conditions, "Progressing");
        self.spec
            .paused
            .unwrap_or_else(|| progressing().is_some_and(|found| found.reason == "DeploymentPaused"))
    }

    /// A Deployment's own word that it cannot create the ReplicaSet for its template.
    pub fn set_failure(&self) -> Option<&Condition> {
        Condition::find(&self.status.conditions, "Progressing")
            .filter(|found| found.reason == "ReplicaSetCreateError")
    }

    /// As [`Self::rolling_limits`], for a DaemonSet on so many nodes.
    pub fn daemon_limits(&self, nodes: usize) -> (usize, usize) {
        let RollingUpdate { max_surge, max_unavailable, .. } = &self.spec.update_strategy.rolling_update;
        let surge = max_surge.as_ref().map_or(0, |surge| surge.of(nodes, true));
        let unavailable = max_unavailable.as_ref().map_or(0, |unavailable| unavailable.of(nodes, true));
        (surge, unavailable.max(usize::from(surge == 0)))
    }

    /// How many of a StatefulSet's pods, counted from its first, an update leaves alone.
    pub fn partition(&self) -> usize {
        usize::try_from(self.spec.update_strategy.rolling_update.partition).unwrap_or(0)
    }

    /// The condition with which a Job has ended.
    pub fn ending(&self) -> Option<&Condition> {
        let is_final = |condition: &&Condition| {
            condition.is_true()
                && matches!(
                    condition.kind.as_str(),
                    "Complete" | "SuccessCriteriaMet" | "Failed" | "FailureTarget"
                )
        };
        self.status.conditions.iter().find(is_final)
    }

    /// Whether a Job replaces a pod only once that has ended.
    pub fn awaits_the_end_of_pods(&self) -> bool {
        let spec = self.pod_owner_spec();
        spec.pod_replacement_policy == "Failed" || spec.pod_failure_policy.is_some()
    }

    /// Whether a StatefulSet makes each pod only once those before it are ready.
    pub fn is_ordered(&self) -> bool {
        self.spec.pod_management_policy != "Parallel"
    }

    pub fn updates_on_delete(&self) -> bool {
        self.spec.update_strategy.kind == "OnDelete"
    }

    /// Whether a StatefulSet's or DaemonSet's update leaves the pod of this name as it is.
    pub fn keeps_outdated(&self, pod: &str) -> bool {
        self.updates_on_delete() || self.place_of(pod).is_some_and(|place| place < self.partition())
    }

    /// Whether a StatefulSet of so many replicas is to remove the pod of this name.
    pub fn condemns(&self, pod: &str, replicas: usize) -> bool {
        self.place_of(pod).is_some_and(|place| place >= replicas)
    }

    /// Among a StatefulSet's pods, counted from its first ordinal. One before that comes last.
    fn place_of(&self, pod: &str) -> Option<usize> {
        let ordinal: i64 = pod.strip_prefix(self.metadata.name.as_str())?.strip_prefix('-')?.parse().ok()?;
        Some(usize::try_from(ordinal.saturating_sub(self.spec.ordinals.start.into())).unwrap_or(usize::MAX))
    }

    /// Of a Deployment, an Argo Rollout or one of their ReplicaSets.
    pub fn revision(&self) -> Option<u64> {
        let annotations = &self.metadata.annotations;
        annotations
            .get(REVISION_ANNOTATION)
            .or_else(|| annotations.get("rollout.argoproj.io/revision"))?
            .parse()
            .ok()
    }

    /// How many pods it wants at once. A DaemonSet's number depends on the nodes instead.
    pub fn replicas(&self) -> i32 {
        let spec = self.pod_owner_spec();
        let wanted = spec.replicas.or(spec.parallelism).unwrap_or(1);
        spec.completions.map_or(wanted, |completions| wanted.min(completions))
    }

    /// As [`Self::replicas`], and less what a Job has done or will not do.
    pub fn wanted(&self) -> usize {
        let succeeded = self.status.succeeded;
        let wanted = match self.spec.completions {
            _ if self.spec.suspend || self.ending().is_some() => 0,
            Some(completions) => self.replicas().min(completions.saturating_sub(succeeded)),
            // A work queue starts no pod once one has succeeded.
            None if succeeded > 0 => 0,
            None => self.replicas(),
        };
        usize::try_from(wanted).unwrap_or(0)
    }
}

impl From<ControllerManifest> for Workload {
    fn from(ControllerManifest { metadata, spec, status }: ControllerManifest) -> Self {
        let ControllerSpec { replicas, selector, template } = spec;
        let selector = Some(selector).filter(|labels| !labels.is_empty()).map(LabelSelector::of_labels);
        Self {
            metadata,
            spec: WorkloadSpec { replicas, selector, template, ..WorkloadSpec::default() },
            status,
        }
    }
}

impl From<Workload> for ControllerManifest {
    fn from(Workload { metadata, spec, status }: Workload) -> Self {
        let selector = spec.selector.unwrap_or_default().match_labels;
        Self {
            metadata,
            spec: ControllerSpec { replicas: spec.replicas, selector, template: spec.template },
            status,
        }
    }
}

macro_rules! workload_kinds {
    ($written:ty: $($name:ident),*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub Workload);

        impl Slim for $name {
            const EXPECTS: Expects = <$written>::EXPECTS;

            fn read(input: Input<'_>) -> Result<Self, Problem> {
                <$written>::read(input).map(|written| Self(written.into()))
            }

            fn write(&self) -> Value {
                <$written>::from(self.0.clone()).write()
            }
        }

        impl Deref for $name {
            type Target = Workload;

            fn deref(&self) -> &Workload {
                &self.0
            }
        }

        impl DerefMut for $name {
            fn deref_mut(&mut self) -> &mut Workload {
                &mut self.0
            }
        }
    )*};
}

workload_kinds!(Workload: Deployment, ReplicaSet, StatefulSet, DaemonSet, Job, CronJob, Rollout);
workload_kinds!(ControllerManifest: ReplicationController);
