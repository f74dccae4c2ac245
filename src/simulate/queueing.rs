//! How an outside system holds work back in the twin, and lets it go.

use std::sync::Arc;

use crate::cluster::{Cluster, Key, Kind, Object, Pod, Str};
use crate::installed;

pub trait Queueing: Sync {
    /// Those whose changes concern only the work that it holds.
    fn kinds(&self) -> &'static [Kind];

    /// Its controller, for one twin.
    fn queue_controller(&self) -> Option<Box<dyn QueueController>> {
        None
    }

    /// Asked of every pod, so it looks at nothing else.
    fn names_a_gang(&self, _pod: &Pod) -> bool {
        false
    }

    fn gang(&self, _cluster: &Cluster, _pod: &Pod) -> Option<Gang> {
        None
    }
}

/// Decides which work may start. What it has decided in a twin, only it remembers.
pub trait QueueController: Send + Sync {
    fn copy(&self) -> Box<dyn QueueController>;

    /// Whether a workload, or a pod without a node, has to wait for a [`Move`] about it.
    fn takes(&mut self, cluster: &Cluster, object: &Object, is_new: bool) -> bool;

    /// An object that is neither has changed or gone.
    fn notice(&mut self, cluster: &Cluster, kind: Kind, key: &Key);

    /// A pod has ended, or a Job was deleted.
    fn forget(&mut self, cluster: &Cluster, kind: Kind, key: &Key);

    /// Empty, and cheaply, unless something has happened since the last time.
    fn moves(&mut self, cluster: &Cluster) -> Vec<Move>;
}

impl Clone for Box<dyn QueueController> {
    fn clone(&self) -> Self {
        self.copy()
    }
}

#[derive(Clone, Debug)]
pub enum Move {
    /// A workload or a pod, as it is once it may run.
    Start(Object),
    /// With the cause. What runs is stopped.
    Hold(Kind, Key, Str),
    /// Work was started, although this may hold it.
    Doubt(Str),
}

/// Pods that get nodes only if enough of them do at once.
#[derive(Clone, Debug, Default)]
pub struct Gang {
    pub name: Str,
    pub needs: usize,
    /// Those that have not ended, with a node or without.
    pub members: Vec<Arc<Pod>>,
    /// How many it needs of the members that have each value of `role_key`, as a label or an annotation.
    pub roles: Vec<(Str, usize)>,
    pub role_key: &'static str,
    /// The node label in which all members must agree.
    pub domain_key: Option<Str>,
    /// Why no member is tried.
    pub refusal: Option<Str>,
    /// How many of its waiting members may get nodes, and why no more, where that is not all of them.
    pub allowance: Option<(usize, Str)>,
}

impl Gang {
    pub(super) fn is_named_by(pod: &Pod) -> bool {
        installed::queueing().any(|system| system.names_a_gang(pod))
    }

    pub fn plays(&self, pod: &Pod, role: &str) -> bool {
        pod.annotations().has(self.role_key, role) || pod.labels().has(self.role_key, role)
    }

    /// The first role of which these are too few, with how many it needs and has.
    pub fn short_role(&self, pods: &[Arc<Pod>]) -> Option<(&Str, usize, usize)> {
        let counted = self
            .roles
            .iter()
            .map(|(role, needs)| (role, *needs, pods.iter().filter(|pod| self.plays(pod, role)).count()));
        counted.into_iter().find(|(_, needs, has)| has < needs)
    }

    pub fn is_met_by(&self, pods: &[Arc<Pod>]) -> bool {
        pods.len() >= self.needs && self.short_role(pods).is_none()
    }
}
