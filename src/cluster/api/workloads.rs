use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::slim::{object, slim};
use super::{ClaimTemplate, Condition, Meta, PodSpec};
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
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ActiveJobs {
    Pods(i32),
    Jobs(Vec<super::ObjectReference>),
}

impl Default for ActiveJobs {
    fn default() -> Self {
        Self::Pods(0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number or a percentage")]
pub enum IntOrPercent {
    Int(i32),
    Percent(Str),
}

impl IntOrPercent {
    /// This many of `total`. `None` for text that is no percentage.
    pub fn of(&self, total: i64, round_up: bool) -> Option<i64> {
        match self {
            Self::Int(count) => Some(i64::from(*count)),
            Self::Percent(text) => {
                let percent: i64 = text.strip_suffix('%')?.parse().ok()?;
                Some(percent.checked_mul(total)?.checked_add(if round_up { 99 } else { 0 })? / 100)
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

    /// How many pods it wants at once. A DaemonSet's number depends on the nodes instead.
    pub fn replicas(&self) -> i32 {
        let spec = self.pod_owner_spec();
        let wanted = spec.replicas.or(spec.parallelism).unwrap_or(1);
        spec.completions.map_or(wanted, |completions| wanted.min(completions))
    }
}

macro_rules! workload_kinds {
    ($($name:ident),*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub Workload);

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
