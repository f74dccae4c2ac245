use std::ops::{Deref, DerefMut};

use serde_json::Value;

use super::slim::{object, slim};
use super::{ClaimTemplate, Condition, Meta, PodSpec};
use crate::cluster::codec::{Expects, Input, Problem, Slim};
use crate::cluster::{LabelSelector, Labels, Shared, Str};

object! {
    /// Any controller with a pod template. Each kind sets its own few fields.
    pub struct Workload {
        pub spec: WorkloadSpec,
        pub status: WorkloadStatus,
    }

    pub struct ReplicationController {
        pub spec: PlainSelector,
    }

    pub struct Service {
        pub spec: PlainSelector,
    }
}

slim! {
    pub struct PlainSelector {
        pub selector: Labels,
    }

    pub struct WorkloadSpec {
        pub replicas: Option<i32>,
        pub selector: Option<LabelSelector>,
        pub template: Shared<PodTemplate>,
        pub strategy: UpdateStrategy,
        pub update_strategy: UpdateStrategy,
        pub volume_claim_templates: Vec<ClaimTemplate>,
        pub ordinals: Ordinals,
        pub parallelism: Option<i32>,
        pub completions: Option<i32>,
        pub suspend: bool,
        pub job_template: Option<Box<JobTemplate>>,
    }

    pub struct PodTemplate {
        pub metadata: Meta,
        pub spec: PodSpec,
    }

    pub struct JobTemplate {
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
    }

    pub struct Ordinals {
        pub start: i32,
    }

    pub struct WorkloadStatus {
        pub replicas: i32,
        pub active: ActiveJobs,
        pub desired_number_scheduled: i32,
        pub current_number_scheduled: i32,
        pub update_revision: Str,
        pub conditions: Vec<Condition>,
    }
}

/// `status.active`: a count in a Job, a list of Jobs in a CronJob.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ActiveJobs {
    Pods(i32),
    Jobs(Vec<super::ObjectReference>),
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

    pub fn template(&self) -> &PodTemplate {
        &self.pod_owner_spec().template
    }

    /// How many pods a Deployment's rolling update may add, and how many it may do without.
    pub fn rolling_limits(&self) -> (usize, usize) {
        let RollingUpdate { max_surge, max_unavailable } = &self.spec.strategy.rolling_update;
        let (quarter, total) =
            (IntOrPercent::Percent("25%".into()), usize::try_from(self.replicas()).unwrap_or(0));
        let surge = max_surge.as_ref().unwrap_or(&quarter).of(total, true);
        (surge, max_unavailable.as_ref().unwrap_or(&quarter).of(total, false).max(usize::from(surge == 0)))
    }

    /// Of a Deployment or one of its ReplicaSets.
    pub fn revision(&self) -> Option<u64> {
        self.metadata.annotations.get("deployment.kubernetes.io/revision")?.parse().ok()
    }

    /// How many pods it wants at once. A DaemonSet's number depends on the nodes instead.
    pub fn replicas(&self) -> i32 {
        let spec = self.pod_owner_spec();
        let wanted = spec.replicas.or(spec.parallelism).unwrap_or(1);
        spec.completions.map_or(wanted, |completions| wanted.min(completions))
    }
}

macro_rules! workload_kinds {
    ($($name:ident),*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub Workload);

        impl Slim for $name {
            const EXPECTS: Expects = Workload::EXPECTS;

            fn read(input: Input<'_>) -> Result<Self, Problem> {
                Workload::read(input).map(Self)
            }

            fn write(&self) -> Value {
                self.0.write()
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

workload_kinds!(Deployment, ReplicaSet, StatefulSet, DaemonSet, Job, CronJob);
