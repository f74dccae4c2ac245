//! A pod's rules, ready to be tested on any node.

use std::sync::Arc;

use foldhash::HashMap;

use super::rule::{Bound, Context, Site, UnseenPods};
use super::{FilterStatus, Plugin, PreFilterFailure, Profile, Reason, Settings, Sweep, Verdict, checks};
use crate::cluster::{Behaviour, Cluster, Gap, Kind, NodeId, NodeSet, Pod, Str};
use crate::merge::{Constraint, Merged, Origin, Question, Sourced, SystemConstraint};

/// One check that a node does not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedCheck {
    pub plugin: Plugin,
    /// The place of its constraint in [`Merged::constraints`].
    pub constraint: usize,
    /// `None` where the answer is unknown.
    pub status: Option<FilterStatus>,
    pub reason: Reason,
}

pub struct Prepared {
    pub(super) cluster: Cluster,
    pub(super) profile: Arc<Profile>,
    pub(super) merged: Merged,
    /// In the scheduler's order.
    pub(super) rules: Vec<Bound>,
    /// The only nodes that the scheduler would look at, if the pod's affinity names some.
    pub(super) named: Option<NodeSet>,
    /// The pods that preemption has promised a node, and that this pod must leave room for.
    pub(super) nominated: HashMap<NodeId, Vec<Arc<Pod>>>,
    pub(super) unreadable_nodes: HashMap<NodeId, Gap>,
    pub(super) unseen: Arc<UnseenPods>,
}

impl Prepared {
    /// The pod must not be among those on the cluster's nodes, or it counts against itself: see [`lift`](crate::merge::lift).
    pub fn new(cluster: &Cluster, settings: &Settings, question: &Question) -> Self {
        Self {
            nominated: nominated(cluster, settings, &question.pod),
            ..Self::only(cluster, settings, question, |_| true)
        }
    }

    /// With just some of the pod's constraints, and with no room held for nominated pods.
    pub fn only(
        cluster: &Cluster,
        settings: &Settings,
        question: &Question,
        keep: fn(&Constraint) -> bool,
    ) -> Self {
        let profile = settings.profile(question.pod.scheduler_name()).clone();
        let mut merged = Merged::new(cluster, question, &profile.defaults);
        merged.constraints.retain(
            |sourced| !matches!(&sourced.constraint, Constraint::Request { resource, .. } if profile.ignores(resource)),
        );
        let of_systems =
            crate::installed::fit().flat_map(|system| system.constraints(cluster, settings, question));
        let unmodelled = Some(profile.unmodelled_filters(&question.pod)).filter(|names| !names.is_empty());
        let unmodelled =
            unmodelled.map(|names| Sourced::new(Constraint::Extensions(names), &Origin::Profile, 0));
        for mut sourced in of_systems.chain(unmodelled) {
            sourced.on = !question.switched.contains(&sourced.constraint);
            merged.constraints.push(sourced);
        }
        merged.constraints.retain(|sourced| keep(&sourced.constraint));
        merged.constraints.sort_by_key(|sourced| sourced.constraint.stage());
        let unseen = Arc::new(UnseenPods::of(cluster));
        let context =
            Context { cluster, merged: &merged, pod: &merged.pod, profile: &profile, unseen: &unseen };
        let (rules, named) = (checks::prepare(context), checks::named_nodes(context));
        let unreadable = cluster
            .damaged(Kind::Node)
            .filter_map(|damage| Some((cluster.nodes().find(&damage.key.name)?.id, damage.gap())));
        Self {
            nominated: HashMap::default(),
            unreadable_nodes: unreadable.collect(),
            cluster: cluster.clone(),
            profile,
            merged,
            rules,
            named,
            unseen,
        }
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn merged(&self) -> &Merged {
        &self.merged
    }

    pub fn pod(&self) -> &Arc<Pod> {
        &self.merged.pod
    }

    /// What stops the pod before any node is looked at, with the place of its constraint,
    /// in the order in which the scheduler would come upon them.
    pub fn pre_filter_failures(&self) -> Vec<(usize, &PreFilterFailure)> {
        let all = self.active_rules().filter_map(|bound| Some((bound.constraint, bound.rule.rejection()?)));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(_, rejection)| rejection.rank());
        all
    }

    /// Whether the pod fits a node, supposing pods added to that node and pods taken off it.
    /// `removed` must be the cluster's own `Arc`s.
    pub fn fits_with(&self, node: NodeId, added: &[Arc<Pod>], removed: &[Arc<Pod>]) -> Option<bool> {
        let mut known = true;
        for bound in self.active_rules() {
            match self.judge(bound, node, added, removed, |verdict, _| verdict) {
                Verdict::Mismatch(_) => return Some(false),
                Verdict::Unknown => known = false,
                Verdict::Match | Verdict::NotApplicable => {}
            }
        }
        known.then_some(true)
    }

    /// Every check in force that a node does not pass, in the scheduler's order.
    pub fn failed_checks(&self, node: NodeId) -> Vec<FailedCheck> {
        self.failed_checks_with(node, &[], &[])
    }

    /// As [`Self::failed_checks`], under the suppositions of [`Self::fits_with`].
    pub fn failed_checks_with(
        &self,
        node: NodeId,
        added: &[Arc<Pod>],
        removed: &[Arc<Pod>],
    ) -> Vec<FailedCheck> {
        let mut failed_checks: Vec<_> =
            self.active_rules().filter_map(|bound| self.failure(bound, node, added, removed)).collect();
        failed_checks.dedup_by(|a, b| a.reason == b.reason && (a.status.is_none() || a.plugin == b.plugin));
        failed_checks
    }

    /// What one constraint finds on a node, whether or not it is switched on.
    pub fn failed_checks_of(&self, constraint: usize, node: NodeId) -> Vec<FailedCheck> {
        let rules = self.rules.iter().filter(|bound| bound.constraint == constraint);
        rules.filter_map(|bound| self.failure(bound, node, &[], &[])).collect()
    }

    /// A claim whose devices are allocated but not ready, and the condition that the pod waits for.
    pub fn awaited_binding(&self) -> Option<(Str, Str)> {
        checks::awaited_binding(self.context())
    }

    /// The name of the plugin, or of the outside system's check, that a node has not passed.
    pub fn check_name(&self, failure: &FailedCheck) -> &'static str {
        self.of_system(failure.constraint).map_or(failure.plugin.name(), |constraint| constraint.kind.check)
    }

    pub(super) fn of_system(&self, place: usize) -> Option<&SystemConstraint> {
        match &self.merged.constraints.get(place)?.constraint {
            Constraint::System(constraint) => Some(constraint),
            _ => None,
        }
    }

    pub(super) fn active_rules(&self) -> impl Iterator<Item = &Bound> + Clone {
        self.rules.iter().filter(|bound| self.merged.constraints[bound.constraint].on)
    }

    pub(super) fn context(&self) -> Context<'_> {
        let Self { cluster, merged, profile, unseen, .. } = self;
        Context { cluster, merged, pod: &merged.pod, profile, unseen }
    }

    pub(super) fn sweep_of(&self, bound: &Bound) -> Sweep {
        let mut sweep = bound.rule.sweep(&self.cluster);
        for &id in self.nominated.keys().chain(self.unreadable_nodes.keys()) {
            sweep.failed.remove(id);
            sweep.unknown.remove(id);
            sweep.record(id, self.judge(bound, id, &[], &[], |verdict, _| verdict));
        }
        sweep
    }

    /// Of some nodes that a constraint rules out, the one that misses it by least, if its rule knows that without their reasons.
    pub fn nearest_miss(&self, constraint: usize, among: &NodeSet) -> Option<NodeId> {
        self.rules
            .iter()
            .filter(|bound| bound.constraint == constraint)
            .find_map(|bound| bound.rule.nearest_miss(&self.cluster, among))
    }

    /// A rule must pass with the nominated pods there, and without them. `then` gets the verdict
    /// and the site that gave it.
    pub(super) fn judge<T>(
        &self,
        bound: &Bound,
        id: NodeId,
        added: &[Arc<Pod>],
        removed: &[Arc<Pod>],
        then: impl FnOnce(Verdict, &Site) -> T,
    ) -> T {
        let site = Site { cluster: &self.cluster, id, added, removed };
        if self.unreadable_nodes.contains_key(&id) && bound.rule.rejection().is_none() {
            return then(Verdict::Unknown, &site);
        }
        if let Some(nominated) = self.nominated.get(&id) {
            let crowded = Site { added: &[added, nominated].concat(), ..site };
            if let verdict @ Verdict::Mismatch(_) = bound.rule.check(&crowded) {
                return then(verdict, &crowded);
            }
        }
        then(bound.rule.check(&site), &site)
    }

    fn failure(
        &self,
        bound: &Bound,
        id: NodeId,
        added: &[Arc<Pod>],
        removed: &[Arc<Pod>],
    ) -> Option<FailedCheck> {
        self.judge(bound, id, added, removed, |verdict, site| {
            let (status, reason) = match (verdict, self.unreadable_nodes.get(&id)) {
                (Verdict::Match | Verdict::NotApplicable, _) => return None,
                (Verdict::Mismatch(status), _) => (Some(status), bound.rule.reason(site)?),
                (Verdict::Unknown, Some(gap)) => (None, gap.clone().into()),
                (Verdict::Unknown, None) => {
                    (None, bound.rule.reason(site).or_else(|| self.unseen.on(id).cloned().map(Reason::from))?)
                }
            };
            Some(FailedCheck { plugin: bound.plugin, constraint: bound.constraint, status, reason })
        })
    }
}

fn nominated(cluster: &Cluster, settings: &Settings, pod: &Pod) -> HashMap<NodeId, Vec<Arc<Pod>>> {
    let siblings = &settings.profile(pod.scheduler_name()).siblings;
    let mut by_node: HashMap<NodeId, Vec<Arc<Pod>>> = HashMap::default();
    for other in cluster.nominated_pods() {
        let holds_room = other.priority() >= pod.priority()
            && (other.scheduler_name() == pod.scheduler_name()
                || siblings.iter().any(|name| name == other.scheduler_name()))
            && (other.spec().scheduling_gates.is_empty()
                || cluster.release().has(Behaviour::GatedNomineesHoldRoom))
            && (&other.name, other.namespace()) != (&pod.name, pod.namespace());
        if let Some(host) =
            other.nominated_node().and_then(|name| cluster.nodes().find(name)).filter(|_| holds_room)
        {
            by_node.entry(host.id).or_default().push(other.clone());
        }
    }
    by_node
}
