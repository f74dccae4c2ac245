//! The terse description in `assets/demo`. Wherever it lists nodes, each entry is the start of a name.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::cluster::api::Taint;
use crate::cluster::{Kind, Quantity};

type Fields = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub start: Timestamp,
    pub region: String,
    pub version: String,
    pub steps: Vec<Step>,
    #[serde(default)]
    pub metrics: Vec<Metric>,
}

/// Its parts take effect in the order of these fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    pub at: SignedDuration,
    pub pools: Vec<Pool>,
    pub patches: Vec<Patch>,
    pub apps: Vec<App>,
    /// Plain API objects.
    pub objects: Vec<Value>,
    pub evict: Vec<Eviction>,
    pub bind: Vec<Binding>,
}

/// Nodes named `NAME-a1`, `NAME-b1` and so on, after their zone.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Pool {
    pub name: String,
    pub per_zone: usize,
    /// Endings such as `a1`, in place of `per_zone`.
    pub only: Vec<String>,
    pub cpu: Quantity,
    pub memory: Quantity,
    pub labels: Fields,
    pub taint: Option<Taint>,
}

/// A JSON merge patch, but for taints, which are added.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub nodes: Vec<String>,
    pub with: Value,
}

/// A workload and its pods. A Deployment that is named again gets a new revision.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    /// `NAMESPACE/NAME`.
    pub name: String,
    /// Deployment unless given.
    pub kind: Option<Kind>,
    pub running: usize,
    pub pending: usize,
    pub replicas: Option<usize>,
    pub surge: Option<String>,
    /// Pending pods are new and running ones days old, unless given.
    pub age: Option<SignedDuration>,
    /// The pool that it selects, and whose taint it tolerates.
    pub pool: Option<String>,
    /// Where the running pods are, if not anywhere in the pool.
    pub nodes: Vec<String>,
    pub cpu: Quantity,
    pub memory: Quantity,
    /// The size of a zonal volume for each pod.
    pub disk: Option<Quantity>,
    pub class: Option<String>,
    pub uid: Option<String>,
    pub labels: Fields,
    pub annotations: Fields,
    /// Merge patches on each pod's container, spec and status.
    pub container: Fields,
    pub spec: Fields,
    pub status: Fields,
    /// The scheduler's message, where a plugin that podfit does not word has a part in it.
    pub says: Option<String>,
    /// No scheduler has looked at the pending pods.
    pub unseen: bool,
    /// Why the API server refuses its pods.
    pub refused: Option<String>,
    /// An Event about each pending pod.
    pub report: Option<Value>,
}

/// Replaces the pods on some nodes. With nowhere to go `to`, the new ones are pending.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Eviction {
    pub nodes: Vec<String>,
    #[serde(default)]
    pub to: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub app: String,
    pub to: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Metric {
    pub name: String,
    pub usual: f64,
    pub trends: Vec<Trend>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trend {
    pub nodes: Vec<String>,
    pub from: f64,
    pub to: f64,
    /// From then on the nodes have no value.
    pub until: Option<SignedDuration>,
    /// From then on the same sample is served again and again.
    pub frozen: Option<SignedDuration>,
}

impl App {
    pub fn kind(&self) -> Kind {
        self.kind.unwrap_or(Kind::Deployment)
    }

    pub fn namespace_and_name(&self) -> (&str, &str) {
        self.name.split_once('/').unwrap_or(("default", &self.name))
    }
}

pub fn is_among(node: &str, starts: &[String]) -> bool {
    starts.iter().any(|start| node.starts_with(start))
}
