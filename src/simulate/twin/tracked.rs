//! A workload as the twin follows it: its pods, what it wants, and how far it has come.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::cluster::api::Workload;
use crate::cluster::{Key, Kind, Map, Object, Pod, Str};
use crate::diagnose::{Health, Stage};
use crate::merge::{AdmissionError, WorkloadRefusal};

pub(super) type TrackedId = usize;

/// Why a workload lacks a ready pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holdup {
    /// This pod fits no node.
    NoNode(Arc<Pod>),
    /// A check has no answer for this pod.
    Unknown(Arc<Pod>),
    Refused(Arc<AdmissionError>),
    /// Its manifest would not be accepted. It is played as if it were.
    NotApplied(WorkloadRefusal),
    /// Its controller says that it cannot create pods, for a reason that podfit cannot work out.
    StillRefused(Str),
    /// A queue or a gang holds it, for this cause.
    Queued(Str),
    /// This pod is on a node that is down, and holds its name or its place.
    DeadNode(Arc<Pod>),
    /// This pod does not finish terminating.
    Terminating(Arc<Pod>),
    /// This pod, or one of the same template, has a node and fails there.
    Failing(Arc<Pod>),
    /// It needs a ReadWriteOnce volume that this pod holds on another node.
    VolumeInUse(Arc<Pod>),
    /// A StatefulSet makes no later pod while this one is not ready.
    EarlierOrdinal(Str),
    /// The pods that it lost use up its `backoffLimit`.
    JobFailed,
    Paused,
    /// Nothing makes it again.
    NoController,
}

impl Holdup {
    pub fn refusal(&self) -> Option<&AdmissionError> {
        if let Self::Refused(refusal) = self { Some(refusal) } else { None }
    }

    pub fn stage(&self) -> Stage {
        match self {
            Self::NoNode(_) | Self::Unknown(_) => Stage::Scheduler,
            Self::Refused(_) | Self::NotApplied(_) | Self::StillRefused(_) => Stage::Admission,
            Self::DeadNode(_) | Self::Terminating(_) => Stage::Node,
            Self::Queued(_) => Stage::Queue,
            Self::Failing(_) => Stage::Container,
            Self::VolumeInUse(_) => Stage::Volume,
            Self::EarlierOrdinal(_) | Self::JobFailed | Self::Paused | Self::NoController => {
                Stage::Controller
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Waiting,
    /// It has a node, and will not turn ready.
    Failing,
    Starting,
    Ready,
    Terminating,
}

#[derive(Clone, Debug)]
pub(super) struct Replica {
    pub pod: Arc<Pod>,
    pub state: State,
    pub revision: Str,
    /// Why it is not ready, once that is known.
    pub holdup: Option<Box<Holdup>>,
    /// The pod as it was at the beginning: itself, or the one that it replaces.
    pub was: Option<Arc<Pod>>,
    pub is_new: bool,
    /// Of a terminating pod: nothing can end it as things are.
    pub is_stuck: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Controller {
    Deployment,
    StatefulSet,
    DaemonSet,
    /// Keeps a number of pods, and updates none: a ReplicaSet, a Job, or a Deployment that is not seen.
    Count,
    /// Makes each pod again under its name: a StatefulSet that is not seen, or an operator.
    Names,
    /// A pod without an owner.
    None,
    /// Pods that belong to their node: static ones, and those of a DaemonSet that is not seen.
    Node,
}

#[derive(Clone, Debug)]
pub(super) struct Tracked {
    pub kind: Kind,
    pub key: Key,
    /// `None` for one that is known only by its pods.
    pub object: Option<Object>,
    pub controller: Controller,
    pub wanted: usize,
    /// Plays share those that they do not change.
    pub replicas: BTreeMap<Str, Arc<Replica>>,
    /// That of its present template.
    pub revision: Str,
    /// A Deployment's ReplicaSets with their sizes, the oldest first.
    pub sets: Vec<(Str, usize)>,
    pub has_resized: bool,
    /// The workload as it was before its template changed.
    pub previous: Option<Object>,
    /// A real pod of each revision, which shows what webhooks add.
    pub samples: Map<Arc<Pod>>,
    /// A new pod of each revision, past admission.
    pub patterns: Map<Result<Arc<Pod>, Box<AdmissionError>>>,
    /// The revisions whose pods do not turn ready, each with one that shows it.
    pub failing: Map<Arc<Pod>>,
    /// Pods that have gone, by name, for a controller that uses names again.
    pub ended: BTreeMap<Str, Arc<Replica>>,
    /// Pods from the beginning that were taken from it, and have no replacement yet.
    pub displaced: VecDeque<Arc<Pod>>,
    /// Pods from the beginning that its own controller has given up.
    pub removed: Vec<Arc<Pod>>,
    /// What its controller has reported, which no change has mended yet.
    pub create_failure: Option<Str>,
    pub refusal: Option<Holdup>,
    pub not_applied: Option<WorkloadRefusal>,
    /// Why its queue lets it make no pods.
    pub queued: Option<Str>,
    /// How many more pods a Job may lose.
    pub retries: Option<i64>,
    pub made: usize,
    pub ready: usize,
    pub lowest: usize,
    /// Strides take down more pods at once than the real update does.
    pub lowest_before_strides: Option<usize>,
    pub before: Health,
    pub is_touched: bool,
    /// A change names it, so it should end up whole whatever it was before.
    pub is_named: bool,
}

impl Replica {
    pub fn hold(&mut self, holdup: Holdup) {
        self.holdup = Some(Box::new(holdup));
    }

    pub fn is_active(&self) -> bool {
        self.state != State::Terminating
    }

    pub fn is_ready(&self) -> bool {
        self.state == State::Ready
    }
}

impl Tracked {
    pub fn new(kind: Kind, key: Key, object: Option<Object>, controller: Controller) -> Self {
        Self {
            kind,
            key,
            object,
            controller,
            wanted: 0,
            replicas: BTreeMap::new(),
            revision: Str::default(),
            sets: Vec::new(),
            has_resized: false,
            previous: None,
            samples: Map::default(),
            patterns: Map::default(),
            failing: Map::default(),
            ended: BTreeMap::new(),
            displaced: VecDeque::new(),
            removed: Vec::new(),
            create_failure: None,
            refusal: None,
            not_applied: None,
            queued: None,
            retries: None,
            made: 0,
            ready: 0,
            lowest: 0,
            lowest_before_strides: None,
            before: Health::default(),
            is_touched: false,
            is_named: false,
        }
    }

    pub fn workload(&self) -> Option<&Workload> {
        self.object.as_ref()?.workload()
    }

    pub fn health(&self) -> Health {
        let set = self.workload().filter(|_| self.controller == Controller::StatefulSet);
        let condemned = set.map_or(0, |set| {
            self.active()
                .filter(|replica| replica.is_ready() && set.condemns(&replica.pod.name, self.wanted))
                .count()
        });
        Health { ready: self.ready.saturating_sub(condemned).min(self.wanted), wanted: self.wanted }
    }

    pub fn begin(&mut self) {
        (self.before, self.lowest) = (self.health(), self.ready);
        (self.is_touched, self.is_named) = (false, false);
        self.lowest_before_strides = None;
        self.displaced.clear();
        self.removed.clear();
        for replica in self.replicas.values_mut().map(Arc::make_mut) {
            (replica.was, replica.is_new) = (Some(replica.pod.clone()), false);
        }
    }

    pub fn active(&self) -> impl Iterator<Item = &Replica> + Clone {
        self.replicas.values().map(Arc::as_ref).filter(|replica| replica.is_active())
    }

    pub fn replica_mut(&mut self, name: &str) -> Option<&mut Replica> {
        self.replicas.get_mut(name).map(Arc::make_mut)
    }

    pub fn set_state(&mut self, name: &str, state: State) -> Option<&mut Replica> {
        let replica = Arc::make_mut(self.replicas.get_mut(name)?);
        self.ready = self.ready + usize::from(state == State::Ready) - usize::from(replica.is_ready());
        self.lowest = self.lowest.min(self.ready);
        (replica.state, replica.holdup) = (state, None);
        Some(replica)
    }

    pub fn has_failed(&self) -> bool {
        self.retries.is_some_and(|left| left < 0)
    }
}
