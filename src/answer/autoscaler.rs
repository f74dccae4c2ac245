//! What a node autoscaler tells: whether a node will come, why one stays, and how its pools stand.

use std::sync::Arc;

use serde::Serialize;

use crate::cluster::api::Event;
use crate::cluster::{Cluster, Host, Key, Kind, Pod, Str};
use crate::document::Line;
use crate::fit::Settings;
use crate::remedy::{Suggestions, SystemStep};
use crate::simulate::NodeSupply;

pub trait Autoscaler: NodeSupply {
    fn name(&self) -> &'static str;

    /// For a pod that fits no node. `None`, and cheaply, where the cluster shows no sign of the autoscaler.
    fn scale_up(&self, cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>) -> Option<ScaleUp>;

    /// What would get nodes for so many of these pods, beside those of other shapes that wait.
    fn suggestions(&self, cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>, pods: usize)
    -> Suggestions;

    /// `None` for a node that is known not to be its own.
    fn scale_down(&self, cluster: &Cluster, settings: &Settings, host: &Host) -> Option<ScaleDown>;

    fn pools(&self, cluster: &Cluster) -> Vec<PoolStatus>;

    /// What keeps each of these nodes of one pool, short of asking where its pods would go.
    fn blockers(&self, cluster: &Cluster, hosts: &[&Host]) -> Vec<Vec<Blocker>>;
}

/// The most hopeful first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Prospect {
    /// A node is on its way.
    Coming,
    /// A pool can make one.
    Possible,
    /// A launch fails, hangs or backs off.
    Stalled,
    /// Only the cloud knows.
    Unknown,
    /// None can until something is changed.
    Never,
}

/// What a pool has to pass, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum Hurdle {
    Labels,
    Taints,
    Volumes,
    Topology,
    Size,
    Limits,
    Health,
}

#[derive(Clone, Debug)]
pub struct PoolVerdict {
    pub name: Str,
    pub short_name: Str,
    pub prospect: Prospect,
    /// Each is a clause that names the pool.
    pub failures: Vec<(Hurdle, String)>,
    /// A clause on a pool without failures.
    pub remark: String,
}

#[derive(Clone, Debug)]
pub struct ScaleUp {
    pub prospect: Prospect,
    /// A clause that follows the prospect's own words.
    pub reason: String,
    /// The place among `pools` of the one that the pod waits for, or that comes nearest to serving it.
    pub nearest: Option<usize>,
    /// In the order in which they are tried.
    pub pools: Vec<PoolVerdict>,
    /// Sentences on what had to be assumed.
    pub assumptions: Vec<String>,
    pub evidence: Vec<Arc<Event>>,
}

impl ScaleUp {
    /// Without a look at any pool.
    pub fn outright(prospect: Prospect, reason: String) -> Self {
        Self {
            prospect,
            reason,
            nearest: None,
            pools: Vec::new(),
            assumptions: Vec::new(),
            evidence: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Removal {
    Removable,
    Unknown,
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocker {
    /// A clause.
    pub why: String,
    pub fix: SystemStep,
}

impl Blocker {
    pub fn new(why: String, fix: impl Into<String>) -> Self {
        Self { why, fix: fix.into().into() }
    }

    /// With kubectl's arguments for the fix. The namespace is empty for none.
    pub fn by(mut self, namespace: &str, kubectl: &[&str]) -> Self {
        self.fix.kubectl = Some((namespace.into(), kubectl.iter().map(ToString::to_string).collect()));
        self
    }
}

#[derive(Clone, Debug)]
pub struct ScaleDown {
    pub pool: Option<Str>,
    pub state: Removal,
    /// A clause on a node without blockers: why it can go, or why that is not known.
    pub reason: String,
    pub blockers: Vec<Blocker>,
    /// Sentences.
    pub notes: Vec<String>,
    pub evidence: Vec<Arc<Event>>,
}

impl ScaleDown {
    /// Blocked if there are blockers, and else as `otherwise` says.
    pub fn new(pool: Option<Str>, blockers: Vec<Blocker>, (otherwise, reason): (Removal, String)) -> Self {
        let state = if blockers.is_empty() { otherwise } else { Removal::Blocked };
        Self { pool, state, reason, blockers, notes: Vec::new(), evidence: Vec::new() }
    }

    /// `None` in a cluster without an autoscaler.
    pub(super) fn of(cluster: &Cluster, settings: &Settings, host: &Host) -> Option<Self> {
        let present: Vec<_> =
            crate::installed::autoscalers().filter(|found| found.is_present(cluster)).collect();
        let answers = present.iter().filter_map(|found| found.scale_down(cluster, settings, host));
        let foreign = || {
            let why = format!("it is in none of the pools of {}", present.first()?.name());
            Some(Self::new(
                None,
                vec![Blocker::new(why, "Drain it, and remove it where it was made.")],
                (Removal::Blocked, String::new()),
            ))
        };
        answers.min_by_key(|answer| answer.pool.is_none()).or_else(foreign)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolStatus {
    pub name: Str,
    pub short_name: Str,
    /// The object that describes it.
    pub object: (Kind, Key),
    pub nodes: Vec<Str>,
    /// Each limited resource, `nodes` among them, with how much is used and how much may be.
    pub limits: Vec<(Str, i64, i64)>,
    /// In a word or two.
    pub state: Line,
    /// Sentences.
    pub troubles: Vec<String>,
    /// A line for each node that is on its way, with its stage and age.
    pub arriving: Vec<String>,
}
