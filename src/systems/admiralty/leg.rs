//! How far a proxy pod has come in one target cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::api::{ClusterTarget, PodChaperon, Target};
use super::marks::*;
use super::note::Note;
use super::original::{DelegateLabel, Original, split_labels};
use crate::answer::{Answer, AttachedCluster, Inquiry};
use crate::cluster::api::{Condition, Meta, Phase, PodManifest, PriorityClass};
use crate::cluster::{Cluster, Coverage, Gap, Key, Kind, NodeId, Pod, Str};
use crate::diagnose::{Cause, Explanation, Placement, Standing};
use crate::fit::{FailedCheck, Fit, Settings};
use crate::merge::{Question, lift};

/// In the order of a pod's life.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The Target has no virtual node, so it is not valid.
    NoVirtualNode,
    /// The proxy's own constraints, or the target's totals, rule its virtual node out.
    NoVirtualNodeFits,
    /// The proxy is bound to another target.
    NotChosen,
    NotAttached,
    Unreachable(Str),
    Unseen(Gap),
    NoChaperon,
    /// The target refused the chaperon's pod, or has no controller.
    NoCandidate,
    Unschedulable,
    /// The candidate has not been turned down, nor has it reserved a node.
    Waiting,
    Reserved,
    Allowed,
    /// On this node.
    Delegate(Str),
    Finished,
    PodMissing(Option<Timestamp>),
    /// The proxy is bound to this target, which holds nothing of it.
    ChaperonGone,
    /// The chaperon holds up the proxy's deletion.
    Deleting,
}

#[derive(Clone)]
pub struct Leg {
    /// Without a namespace for a ClusterTarget.
    pub target: Key,
    /// Why the proxy does not fit the virtual node.
    pub objections: Vec<FailedCheck>,
    pub stage: Stage,
    /// What commands for the target say after `--context`. `None` where it is the source itself.
    pub context: Option<Str>,
    pub chaperon: Option<Arc<PodChaperon>>,
    /// The candidate or delegate.
    pub pod: Option<Arc<Pod>>,
    pub labels: Vec<DelegateLabel>,
    /// Against the target's own nodes: of `pod`, or else of the pod that would be made there.
    pub answer: Option<Answer>,
}

/// A target that a source cluster knows of.
#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    pub virtual_node: Option<NodeId>,
    pub is_self: bool,
}

/// By Target, or by ClusterTarget under an empty namespace. A virtual node outlives its target.
pub(super) fn routes(source: &Cluster) -> BTreeMap<Key, Route> {
    let namespaced = source.all::<Target>().map(|target| (target.key(), target.spec.is_self));
    let global = source.all::<ClusterTarget>().map(|target| (target.key(), target.spec.is_self));
    let mut routes: BTreeMap<_, _> =
        namespaced.chain(global).map(|(key, is_self)| (key, Route { virtual_node: None, is_self })).collect();
    for (key, id) in source.nodes().iter().filter_map(|host| Some((target_of(&host.node)?, host.id))) {
        routes.entry(key).or_default().virtual_node = Some(id);
    }
    routes
}

impl Route {
    /// `None` while the target is not attached.
    pub(super) fn cluster<'a>(
        &self,
        key: &Key,
        source: &'a Cluster,
        attached: &'a [AttachedCluster],
    ) -> Option<Result<&'a Cluster, &'a Str>> {
        let target = attached_as(key, attached);
        target.map(|target| target.cluster.as_ref()).or(self.is_self.then_some(Ok(source)))
    }
}

pub(super) fn attached_as<'a>(key: &Key, attached: &'a [AttachedCluster]) -> Option<&'a AttachedCluster> {
    let named = |name: &str| attached.iter().find(|target| target.name == name);
    named(&key.to_string()).or_else(|| named(&key.name))
}

/// The same name with another UID is left over from an earlier pod.
pub(super) fn is_child_of(child: &Meta, proxy: &Pod) -> bool {
    match child.labels.get(PARENT_UID).filter(|uid| !uid.is_empty() && !proxy.uid.is_empty()) {
        Some(uid) => *uid == proxy.uid,
        None => child.annotations.get(PARENT_NAME) == Some(&proxy.name),
    }
}

pub(super) struct Walk<'a> {
    pub proxy: &'a Pod,
    /// Of the proxy, on the source's nodes.
    pub fit: &'a Fit,
    pub original: &'a Original,
    pub settings: &'a Settings,
    pub notes: Vec<Note>,
}

impl Walk<'_> {
    pub fn leg(&mut self, target: Key, route: &Route, cluster: Option<Result<&Cluster, &Str>>) -> Leg {
        let stage = match cluster {
            None => Stage::NotAttached,
            Some(Err(why)) => Stage::Unreachable(why.clone()),
            Some(Ok(_)) => Stage::NoChaperon,
        };
        let virtual_node = route.virtual_node;
        let refused = virtual_node.filter(|id| self.fit.fits(*id) == Some(false));
        let objections = refused.map(|id| self.fit.failed_checks(id)).unwrap_or_default();
        let mut leg = Leg {
            target,
            objections,
            stage,
            context: None,
            chaperon: None,
            pod: None,
            labels: Vec::new(),
            answer: None,
        };
        if let Some(Ok(cluster)) = cluster {
            self.look_inside(&mut leg, cluster);
        }
        let is_deleting = self.proxy.is_terminating();
        leg.stage = match (virtual_node, &self.proxy.node) {
            _ if is_deleting && leg.chaperon.is_some() => Stage::Deleting,
            _ if is_deleting && leg.stage == Stage::NoChaperon => Stage::Finished,
            (None, _) if let Some(gap) = self.fit.cluster().gap(Kind::Node, None) => Stage::Unseen(gap),
            (None, None) => Stage::NoVirtualNode,
            (_, None) if refused.is_some() => Stage::NoVirtualNodeFits,
            (_, None) => leg.stage,
            (id, Some(bound)) if id.is_none_or(|id| self.fit.cluster().nodes()[id].name() != bound) => {
                Stage::NotChosen
            }
            _ if leg.stage == Stage::NoChaperon && self.proxy.is_finished() => Stage::Finished,
            _ if leg.stage == Stage::NoChaperon => Stage::ChaperonGone,
            _ => leg.stage,
        };
        leg
    }

    fn look_inside(&mut self, leg: &mut Leg, cluster: &Cluster) {
        let namespace = self.proxy.namespace();
        let mut chaperons = cluster
            .in_namespace::<PodChaperon>(namespace)
            .filter(|chaperon| is_child_of(&chaperon.metadata, self.proxy));
        leg.chaperon = chaperons.next().cloned();
        if chaperons.next().is_some() {
            self.notes.push(Note::SeveralChaperons(leg.target.name.clone()));
        }
        leg.pod = leg.chaperon.as_ref().and_then(|chaperon| cluster.get::<Pod>(&chaperon.key())).cloned();

        let planned = || match &leg.chaperon {
            Some(chaperon) => Some(Pod::from(PodManifest {
                metadata: chaperon.metadata.clone(),
                spec: chaperon.spec.clone(),
                ..PodManifest::default()
            })),
            None => self.original.candidate(),
        };
        if let Some(pod) =
            leg.pod.clone().or_else(|| planned().map(|pod| Arc::new(with_priority_in(cluster, &pod))))
        {
            leg.labels = split_labels(pod.labels(), self.original.pod.as_ref());
            let mut without = cluster.clone();
            let lifted = if leg.pod.is_some() { lift(&mut without, &pod) } else { pod.clone() };
            let question = Question { origin: SOURCE_POD, ..Question::new(lifted) };
            let placement = Arc::new(Placement::new(&without, self.settings, question));
            let explanation = Explanation::sharing(placement, self.settings, &pod);
            let cause = if leg.pod.is_some() { explanation.cause.clone() } else { Cause::Placement };
            let inside = Inquiry { cluster, settings: self.settings, attached: None };
            leg.answer = Some(inside.complete(Explanation { cause, ..explanation }));
        }
        let unseen = |kind| cluster.gap(kind, Some(namespace)).map(Stage::Unseen);
        leg.stage = match &leg.chaperon {
            None => unseen(PodChaperon::KIND).unwrap_or(Stage::NoChaperon),
            Some(chaperon) => self.stage_of(chaperon, leg).or_else(|| unseen(Kind::Pod)).unwrap_or(
                match chaperon.status.phase {
                    Phase::Unset => Stage::NoCandidate,
                    _ => Stage::PodMissing(None),
                },
            ),
        };
    }

    /// `None` where the chaperon's pod is absent, and nothing says why.
    fn stage_of(&mut self, chaperon: &PodChaperon, leg: &Leg) -> Option<Stage> {
        let flags = &chaperon.metadata.annotations;
        if chaperon.status.phase == Phase::Succeeded {
            return Some(Stage::Finished);
        }
        let Some(pod) = &leg.pod else {
            let since = flags.get(POD_MISSING_SINCE)?.parse().ok();
            if since.is_none() {
                self.notes.push(Note::Malformed {
                    key: POD_MISSING_SINCE,
                    problem: "it is no RFC 3339 time".into(),
                });
            }
            return Some(Stage::PodMissing(since));
        };
        let is_stuck = leg.answer.as_ref().map(Answer::standing);
        let was_refused = pod.status().condition("PodScheduled").is_some_and(is_refusal);
        Some(match &pod.node {
            _ if pod.status().phase == Phase::Succeeded => Stage::Finished,
            Some(node) => Stage::Delegate(node.clone()),
            None if flags.contains(IS_RESERVED) && flags.contains(IS_ALLOWED) => Stage::Allowed,
            None if flags.contains(IS_RESERVED) => Stage::Reserved,
            None if is_stuck == Some(Standing::Stuck) => Stage::Unschedulable,
            None if is_stuck == Some(Standing::Unknown) && was_refused => Stage::Unschedulable,
            None => Stage::Waiting,
        })
    }
}

/// Admiralty clears `priority`, so the target's own PriorityClass of that name decides.
fn with_priority_in(target: &Cluster, pod: &Pod) -> Pod {
    let name = &pod.spec().priority_class_name;
    let is_meant = |class: &&Arc<PriorityClass>| {
        if name.is_empty() { class.global_default } else { class.metadata.name == *name }
    };
    let class = target.all::<PriorityClass>().filter(is_meant).min_by_key(|class| class.value);
    pod.edited(|pod| pod.spec.priority = class.map(|class| class.value))
}

fn is_refusal(scheduled: &Condition) -> bool {
    !scheduled.is_true() && scheduled.reason != "SchedulerError"
}

impl Leg {
    pub fn standing(&self) -> Standing {
        let inside = || self.answer.as_ref().map_or(Standing::Unknown, Answer::standing);
        match self.stage {
            Stage::NotAttached | Stage::Unreachable(_) | Stage::Unseen(_) => Standing::Unknown,
            Stage::Finished => Standing::Well,
            Stage::Waiting => inside(),
            // One that could not be placed again runs all the same.
            Stage::Delegate(_)
                if self.pod.as_ref().is_some_and(|pod| pod.status().phase == Phase::Running) =>
            {
                Standing::Well
            }
            Stage::Delegate(_) => inside(),
            _ => Standing::Stuck,
        }
    }

    /// Of a proxy's legs, the one that ranks highest tells its story.
    pub(super) fn rank(&self) -> u8 {
        match self.stage {
            Stage::NotChosen => 0,
            Stage::Finished => 1,
            Stage::NoVirtualNode => 2,
            Stage::NoVirtualNodeFits => 3,
            Stage::NotAttached => 4,
            Stage::Unreachable(_) | Stage::Unseen(_) => 5,
            Stage::NoChaperon => 6,
            Stage::NoCandidate => 7,
            Stage::Unschedulable => 8,
            Stage::Waiting => 9,
            Stage::Reserved => 10,
            Stage::Allowed => 11,
            Stage::PodMissing(_) | Stage::ChaperonGone | Stage::Deleting => 12,
            Stage::Delegate(_) => 13,
        }
    }
}

pub(super) fn has_lost_chaperon(cluster: &Cluster, pod: &Pod) -> bool {
    // A dump without any chaperon most likely was not asked for them.
    has_chaperon(pod)
        && *cluster.coverage(PodChaperon::KIND) != Coverage::NotInDump
        && matches!(cluster.find::<PodChaperon>(&pod.key()), Ok(None))
}
