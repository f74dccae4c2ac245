//! How each workload and each pod has come out of a play.

use std::cmp::Ordering;
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::Twin;
use super::tracked::{Controller, Holdup, Replica, Tracked};
use crate::cluster::api::OwnerReference;
use crate::cluster::{Cluster, Key, Kind, Pod, Shared, Str, Template};
use crate::diagnose::{Health, daemon_nodes};
use crate::merge::WorkloadRefusal;
use crate::merge::controllers::pod_of_set;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub kind: Kind,
    pub key: Key,
    pub health: Health,
    pub before: Health,
    /// The fewest pods that were ready on the way.
    pub lowest: usize,
    /// The ready pods of its present template.
    pub updated: usize,
    /// Whether pods of an older template are left that its controller means to replace.
    pub is_rolling: bool,
    /// What holds the first pod that it lacks.
    pub holdup: Option<Holdup>,
    /// A change names it, so it should be whole whatever it was before.
    pub is_named: bool,
}

impl Outcome {
    pub fn is_whole(&self) -> bool {
        self.health.is_whole() && !self.is_rolling && self.refusal().is_none()
    }

    /// Why its manifest would not be accepted.
    pub fn refusal(&self) -> Option<&WorkloadRefusal> {
        if let Some(Holdup::NotApplied(refusal)) = &self.holdup { Some(refusal) } else { None }
    }

    pub fn is_worse(&self) -> bool {
        self.health.missing() > self.before.missing()
    }

    /// Whether the changes leave it in trouble.
    pub fn is_finding(&self) -> bool {
        self.is_worse() || (self.is_named && !self.is_whole())
    }

    /// Whether it comes back after a moment without any ready pod.
    pub fn is_interrupted(&self) -> bool {
        self.lowest == 0 && self.before.ready > 0 && self.health.ready > 0 && self.kind != Kind::DaemonSet
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.holdup, Some(Holdup::Unknown(_)))
    }
}

/// In the order in which an operator wants to read them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Its workload ends up without it.
    Stranded(Holdup),
    /// It has no owner to replace it.
    Lost,
    /// These budgets keep a drain from evicting it.
    Held(Vec<Key>),
    /// This pod, which would take its place, may or may not find a node.
    Unknown(Arc<Pod>),
    /// It keeps running, where its class or selector would no longer put it.
    Misplaced,
    /// It was waiting, and now has this node.
    Freed(Str),
    Added(Str),
    Moved(Str),
    /// Its controller no longer wants it.
    Removed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affected {
    /// With the node that it had at the beginning.
    pub pod: Arc<Pod>,
    pub fate: Fate,
}

impl Affected {
    /// By fate, then by name.
    pub fn reading_order(&self, other: &Self) -> Ordering {
        let [ours, theirs] = [self, other].map(|one| (one.fate.rank(), one.pod.namespace(), &one.pod.name));
        ours.cmp(&theirs)
    }
}

impl Fate {
    pub fn rank(&self) -> u8 {
        match self {
            Self::Stranded(_) => 0,
            Self::Lost => 1,
            Self::Held(_) => 2,
            Self::Unknown(_) => 3,
            Self::Misplaced => 4,
            Self::Freed(_) => 5,
            Self::Added(_) => 6,
            Self::Moved(_) => 7,
            Self::Removed => 8,
        }
    }

    pub fn node(&self) -> Option<&Str> {
        match self {
            Self::Freed(node) | Self::Added(node) | Self::Moved(node) => Some(node),
            _ => None,
        }
    }

    fn short_of(holdup: Holdup) -> Self {
        match holdup {
            Holdup::NoController => Self::Lost,
            Holdup::Unknown(pod) => Self::Unknown(pod),
            holdup => Self::Stranded(holdup),
        }
    }
}

impl Twin<'_> {
    fn touched(&self) -> impl Iterator<Item = &Tracked> {
        self.workloads.iter().filter(|tracked| tracked.is_touched)
    }

    /// Of the workloads that the play has touched.
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        self.touched().map(|tracked| self.outcome_of(tracked))
    }

    pub fn outcome(&self, kind: Kind, key: &Key) -> Option<Outcome> {
        Some(self.outcome_of(&self.workloads[*self.ids.get(&(kind, key.clone()))?]))
    }

    /// The pods that a workload has now, with those that have no node.
    pub fn pods_of(&self, kind: Kind, key: &Key) -> Vec<Arc<Pod>> {
        let tracked = self.ids.get(&(kind, key.clone())).map(|id| &self.workloads[*id]);
        tracked.into_iter().flat_map(Tracked::active).map(|replica| replica.pod.clone()).collect()
    }

    /// The pods that were waiting at the beginning, and still are.
    pub fn still_waiting(&self, original: &Cluster) -> usize {
        original
            .waiting_pods()
            .filter(|pod| self.cluster.get::<Pod>(&pod.key()).is_some_and(|now| now.is_waiting()))
            .count()
    }

    fn outcome_of(&self, tracked: &Tracked) -> Outcome {
        let is_current = |replica: &&Replica| replica.revision == tracked.revision;
        let mut health = tracked.health();
        if tracked.controller == Controller::DaemonSet {
            // During a surge a node has two pods, and a node that it only stays on is not counted.
            let serving = tracked
                .active()
                .filter(|replica| replica.is_ready())
                .filter_map(|replica| replica.pod.node.as_ref());
            let meant = tracked.workload().map(|set| daemon_nodes(&self.cluster, set)).unwrap_or_default();
            let is_meant =
                |name: &&Str| self.cluster.nodes().find(name).is_some_and(|host| meant.contains(host.id));
            health =
                Health { ready: serving.unique().filter(is_meant).count(), wanted: meant.count_ones(..) };
        }
        let is_rolling = is_rolling(tracked);
        Outcome {
            kind: tracked.kind,
            key: tracked.key.clone(),
            health,
            before: tracked.before,
            lowest: tracked.lowest_before_strides.unwrap_or(tracked.lowest).min(health.ready),
            updated: tracked.active().filter(is_current).filter(|replica| replica.is_ready()).count(),
            is_rolling,
            holdup: match &tracked.not_applied {
                Some(refusal) => Some(Holdup::NotApplied(refusal.clone())),
                None => (is_rolling || !health.is_whole()).then(|| self.holdup_of(tracked)).flatten(),
            },
            is_named: tracked.is_named,
        }
    }

    fn holdup_of(&self, tracked: &Tracked) -> Option<Holdup> {
        let is_outdated = |replica: &&Replica| replica.revision != tracked.revision;
        let unready = tracked.active().filter(|replica| !replica.is_ready()).min_by_key(is_outdated);
        unready
            .and_then(|replica| replica.holdup.as_deref().cloned())
            .or_else(|| self.why_not_made(tracked, None))
    }

    /// Why a pod does not exist, with its name if its controller goes by names.
    fn why_not_made(&self, tracked: &Tracked, name: Option<&Str>) -> Option<Holdup> {
        let terminating = |replica: &Replica| {
            let host = replica.pod.node.as_ref().and_then(|node| self.cluster.nodes().find(node));
            let pod = replica.pod.clone();
            if host.is_some_and(|host| host.node.is_down()) {
                Holdup::DeadNode(pod)
            } else {
                Holdup::Terminating(pod)
            }
        };
        let mut stuck = tracked.replicas.values().filter(|replica| !replica.is_active());
        let first_unready = || tracked.replicas.values().find(|replica| !replica.is_ready());
        Some(match (tracked.controller, name) {
            _ if tracked.has_failed() => Holdup::JobFailed,
            _ if let Some(why) = &tracked.queued => Holdup::Queued(why.clone()),
            (_, Some(name)) if let Some(replica) = tracked.replicas.get(name) => terminating(replica),
            _ if let Some(refusal) = &tracked.refusal => refusal.clone(),
            (Controller::None, _) => Holdup::NoController,
            (Controller::StatefulSet, Some(_)) => Holdup::EarlierOrdinal(first_unready()?.pod.name.clone()),
            _ if tracked.workload().is_some_and(|workload| workload.is_paused()) => Holdup::Paused,
            _ => terminating(stuck.next()?),
        })
    }

    /// By fate, then by name.
    pub fn fates(&self) -> Vec<Affected> {
        let held = self
            .held_by_budgets()
            .map(|(pod, budgets)| Affected { pod: pod.clone(), fate: Fate::Held(budgets.to_vec()) });
        let mut all = held.collect_vec();
        for tracked in self.touched() {
            all.extend(tracked.active().filter(|replica| replica.is_ready()).filter_map(placed));
            let outcome = self.outcome_of(tracked);
            let missing = if outcome.is_finding() { outcome.health.missing() } else { 0 };
            let short = self.short(tracked).take(missing).collect_vec();
            let is_told: HashSet<_> = short.iter().map(|affected| affected.pod.name.clone()).collect();
            let gone =
                tracked.removed.iter().chain(tracked.displaced.iter().filter(|_| outcome.health.is_whole()));
            let gone = gone.filter(|pod| !is_told.contains(&pod.name));
            all.extend(gone.map(|pod| Affected { pod: pod.clone(), fate: Fate::Removed }));
            all.extend(short);
        }
        all.sort_by(Affected::reading_order);
        all
    }

    /// The pods that are not ready, then those that were never made, without end.
    fn short<'a>(&'a self, tracked: &'a Tracked) -> impl Iterator<Item = Affected> {
        let unready = tracked.active().filter(|replica| !replica.is_ready());
        let unready =
            unready.sorted_by_key(|replica| (replica.revision != tracked.revision, replica.was.is_none()));
        let unready = unready.map(|replica| Affected {
            pod: replica.was.clone().unwrap_or_else(|| replica.pod.clone()),
            fate: Fate::short_of(
                replica.holdup.as_deref().cloned().unwrap_or_else(|| Holdup::NoNode(replica.pod.clone())),
            ),
        });
        let set = tracked.workload().filter(|_| tracked.controller == Controller::StatefulSet);
        let ordinals = set
            .into_iter()
            .flat_map(|set| (0..tracked.wanted).map(|replica| pod_of_set(set, replica).1.name));
        let ordinals =
            ordinals.filter(|name| tracked.replicas.get(name).is_none_or(|replica| !replica.is_active()));
        let displaced = tracked.displaced.iter().filter(move |_| set.is_none()).map(|pod| pod.name.clone());
        let numbered =
            (1..).map(|number| Str::from(format!("{}-new-{}", tracked.key.name, tracked.made + number)));
        let only =
            (tracked.kind == Kind::Pod && tracked.displaced.is_empty()).then(|| tracked.key.name.clone());
        let goes_by_names = matches!(tracked.controller, Controller::StatefulSet | Controller::Names);
        let unmade = ordinals.chain(displaced).chain(only).chain(numbered).map(move |name| {
            let holdup = self.why_not_made(tracked, Some(&name).filter(|_| goes_by_names));
            let was = tracked.displaced.iter().find(|pod| pod.name == name).cloned();
            Affected {
                pod: was.unwrap_or_else(|| stand_in(tracked, name)),
                fate: Fate::short_of(holdup.unwrap_or(Holdup::NoController)),
            }
        });
        unready.chain(unmade)
    }
}

fn is_rolling(tracked: &Tracked) -> bool {
    let Some(workload) = tracked.workload().filter(|_| tracked.controller != Controller::Count) else {
        return false;
    };
    let is_due = |replica: &Replica| {
        let is_passed_over = tracked.controller == Controller::DaemonSet
            && matches!(replica.holdup.as_deref(), Some(Holdup::DeadNode(_)));
        replica.revision != tracked.revision && !workload.keeps_outdated(&replica.pod.name) && !is_passed_over
    };
    tracked.active().any(is_due)
}

fn placed(replica: &Replica) -> Option<Affected> {
    let node = replica.pod.node.clone()?;
    let (pod, fate) = match &replica.was {
        None => {
            let mut unplaced = Pod::clone(&replica.pod);
            unplaced.node = None;
            (Arc::new(unplaced), Fate::Added(node))
        }
        Some(was) if was.node.is_none() => (was.clone(), Fate::Freed(node)),
        Some(was) if replica.is_new => (was.clone(), Fate::Moved(node)),
        Some(_) => return None,
    };
    Some(Affected { pod, fate })
}

/// A pod that was never made.
fn stand_in(tracked: &Tracked, name: Str) -> Arc<Pod> {
    let owner = OwnerReference {
        kind: tracked.kind.name().into(),
        name: tracked.key.name.clone(),
        controller: true,
        ..Default::default()
    };
    let owners = Vec::from_iter((tracked.kind != Kind::Pod).then_some(owner));
    let template = Template { namespace: tracked.key.namespace.clone(), owners, ..Template::default() };
    let mut pod = Pod::new(Shared::new(template), Shared::default());
    pod.name = name;
    Arc::new(pod)
}
