//! An outside system's part in whether a pod fits.

use super::Settings;
use super::rule::{Context, Rules};
use crate::cluster::{Cluster, NodeId};
use crate::merge::{Question, Sourced};

pub trait Extension: Sync {
    /// Schedulers of its own that place pods as kube-scheduler does.
    fn schedulers(&self) -> &'static [Scheduler] {
        &[]
    }

    /// Whether its objects show that a scheduler of this name runs.
    fn shows_life(&self, _cluster: &Cluster, _scheduler: &str) -> bool {
        false
    }

    /// The resource by which pods ask for its scheduler extender. No node has any, and the system's
    /// rules stand for the extender.
    fn extender_resource(&self) -> Option<&'static str> {
        None
    }

    /// Its extender's score for each of these nodes, from 0 to 10. `None` where it has no say.
    fn prioritize(&self, _context: Context, _nodes: &[NodeId]) -> Option<Vec<i64>> {
        None
    }

    /// Those that it puts on a pod, each a [`Constraint::System`](crate::merge::Constraint::System).
    fn constraints(&self, _cluster: &Cluster, _settings: &Settings, _question: &Question) -> Vec<Sourced> {
        Vec::new()
    }

    /// Adds a rule for each of them. They run after every scheduler plugin, and preemption ignores them.
    fn prepare(&self, _context: Context, _rules: &mut Rules) {}
}

pub struct Scheduler {
    pub name: &'static str,
    /// Whether what it writes on a pod can be compared with kube-scheduler's message.
    pub writes_stock_messages: bool,
}
