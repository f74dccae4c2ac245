//! What would happen to the pods after a stack of changes.
//!
//! All the changes are made first, and only then are pods placed: the displaced ones by priority,
//! then those that were already waiting, then new replicas.

mod budgets;
mod change;
mod sandbox;
mod settle;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use budgets::{Budget, Hold};
pub use change::{Change, Departure, Pick, SCALABLE};

use super::capacity::Spent;
use crate::cluster::{Cluster, Gap, Key, Kind, Pod, Str};
use crate::diagnose::{Explanation, Standing};
use crate::fit::Settings;
use sandbox::Sandbox;

/// What a change names, and this cluster lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mistake {
    /// With what may have been meant.
    Nodes(Pick, Option<String>),
    Taint(Pick, Str),
    /// With the namespaces that have one of that name.
    Workload(Kind, Key, Vec<Str>),
}

/// In the order in which an operator wants to read them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// With the scheduler's message, where it has one.
    Stranded(Option<Arc<str>>),
    /// It has no owner to replace it.
    Lost,
    /// It may or may not find a node.
    Unknown(Option<Spent>),
    /// It keeps running, where its class or selector would no longer put it.
    Misplaced,
    /// It was waiting, and now has this node.
    Freed(Str),
    Added(Str),
    Moved(Str),
    /// Scaled away, or a DaemonSet's pod that a taint evicts.
    Removed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affected {
    /// With the node that it has now.
    pub pod: Arc<Pod>,
    pub fate: Fate,
}

#[derive(Clone)]
pub struct Forecast {
    /// By fate, then by name.
    pub pods: Vec<Affected>,
    pub budgets: Vec<Budget>,
    /// DaemonSet and static pods on departed nodes.
    pub staying: usize,
    /// StatefulSet pods that are replaced only once their unreachable node is known to be gone.
    pub held: usize,
    /// The pods that were waiting, and still are.
    pub still_waiting: usize,
    /// What could not be seen, and may hold more pods or budgets.
    pub gaps: Vec<Gap>,
    /// As it would be in the end.
    pub cluster: Cluster,
}

impl Fate {
    pub fn rank(&self) -> u8 {
        match self {
            Self::Stranded(_) => 0,
            Self::Lost => 1,
            Self::Unknown(_) => 2,
            Self::Misplaced => 3,
            Self::Freed(_) => 4,
            Self::Added(_) => 5,
            Self::Moved(_) => 6,
            Self::Removed => 7,
        }
    }

    pub fn node(&self) -> Option<&Str> {
        match self {
            Self::Freed(node) | Self::Added(node) | Self::Moved(node) => Some(node),
            _ => None,
        }
    }
}

impl Forecast {
    /// A mistake comes with the place of its change.
    pub fn of(cluster: &Cluster, settings: &Settings, changes: &[Change]) -> Result<Self, (usize, Mistake)> {
        let mut sandbox = Sandbox::new(cluster);
        for (place, change) in changes.iter().enumerate() {
            sandbox.apply(change, cluster).map_err(|mistake| (place, mistake))?;
        }
        Ok(settle::forecast(sandbox, cluster, settings))
    }

    /// Why a stranded pod finds no node, once all the others have theirs.
    pub fn explain(&self, settings: &Settings, pod: &Arc<Pod>) -> Explanation {
        let mut cluster = self.cluster.clone();
        let replacement = settle::replacement(&mut cluster, pod);
        Explanation::of_pod(&cluster, settings, &replacement, &[])
    }

    pub fn standing(&self) -> Standing {
        let any = |test: fn(&Fate) -> bool| self.pods.iter().any(|affected| test(&affected.fate));
        if any(|fate| matches!(fate, Fate::Stranded(_) | Fate::Lost))
            || self.budgets.iter().any(Budget::blocks)
        {
            Standing::Stuck
        } else if any(|fate| matches!(fate, Fate::Unknown(_))) || !self.gaps.is_empty() {
            Standing::Unknown
        } else {
            Standing::Well
        }
    }
}
