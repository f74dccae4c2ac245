//! Why a node must stay.

use std::sync::Arc;

use foldhash::HashMap;

use crate::cluster::api::PersistentVolume;
use crate::cluster::{Cluster, HOSTNAME_LABEL, Host, Key, Operator, Pod, Shape, Str};
use crate::simulate::twin::{Budget, Outcome, Twin};

/// What the nodes that stay must be able to lose as well as the cluster can now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserve {
    Node,
    Zone,
}

#[derive(Clone)]
pub enum Keep {
    ControlPlane,
    /// It is no machine.
    Virtual,
    /// Its pods cannot end, so it cannot be drained.
    Down,
    /// Nothing would make this pod again.
    Ownerless(Key),
    /// This claim's data is on it.
    LocalData(Key),
    Budget(Arc<Budget>),
    /// This pod would never end.
    Hangs(Key),
    /// With the cluster as it would end.
    Short(Arc<(Outcome, Cluster)>),
    /// The next run of this CronJob would not start.
    NextRun(Key),
    /// The scheduler would evict this pod to make room.
    Preempts(Key),
    /// This node or zone could then not be lost without leaving the workload short.
    Reserve(Str, Arc<Outcome>),
    /// It could not be proven to go together with the others.
    Margin,
    /// So many nodes of its pool that were tried before it had to stay.
    Untried(usize),
    /// Too little of the cluster is seen.
    Unknown,
}

/// What holds nodes whichever others go.
pub(super) struct Anchors<'a> {
    twin: Twin<'a>,
    local_data: HashMap<Str, Key>,
    budgets: HashMap<Shape, Option<Arc<Budget>>>,
}

impl<'a> Anchors<'a> {
    pub fn new(twin: Twin<'a>) -> Self {
        let bound = twin.cluster().all::<PersistentVolume>().filter(|volume| volume.status.phase == "Bound");
        let local_data = bound.filter_map(|volume| {
            let claim = volume.spec.claim_ref.as_ref()?;
            Some((only_host(volume)?, Key::new(claim.namespace.clone(), claim.name.clone())))
        });
        Self { local_data: local_data.collect(), budgets: HashMap::default(), twin }
    }

    pub fn of(&mut self, host: &Host) -> Option<Keep> {
        let mut pods = host.pods.iter().filter(|pod| !pod.is_tied_to_node() && !pod.is_terminating());
        let hostname = host.labels().get(HOSTNAME_LABEL).unwrap_or(host.name());
        if host.node.is_control_plane() {
            Some(Keep::ControlPlane)
        } else if host.node.is_virtual() || host.node.is_fargate() {
            Some(Keep::Virtual)
        } else if host.node.is_down() && host.pods.iter().any(|pod| !pod.is_tied_to_node()) {
            Some(Keep::Down)
        } else if let Some(claim) = self.local_data.get(hostname) {
            Some(Keep::LocalData(claim.clone()))
        } else if let Some(pod) = pods.clone().find(|pod| pod.controller().is_none()) {
            Some(Keep::Ownerless(pod.key()))
        } else {
            pods.find_map(|pod| self.budget_against(pod))
        }
    }

    fn budget_against(&mut self, pod: &Pod) -> Option<Keep> {
        let Self { twin, budgets, .. } = self;
        let known = budgets
            .entry(pod.exact_shape())
            .or_insert_with(|| twin.budgets_against(pod).into_iter().next().map(Arc::new));
        let budget = known.as_ref().filter(|_| pod.is_ready())?;
        Some(Keep::Budget(Arc::new(Budget { pods: vec![pod.key()], ..Budget::clone(budget) })))
    }
}

/// Local drivers each have a key of their own, which ends in `hostname`, `node` or `nodename`.
fn only_host(volume: &PersistentVolume) -> Option<Str> {
    let [term] = &volume.spec.node_affinity.required.as_ref()?.terms[..] else { return None };
    let names_a_node = |key: &str| ["hostname", "/node", "nodename"].iter().any(|end| key.ends_with(end));
    let rule = term
        .match_expressions
        .iter()
        .find(|rule| rule.operator == Operator::In && names_a_node(&rule.key))?;
    let [name] = &rule.values[..] else { return None };
    Some(name.clone())
}
