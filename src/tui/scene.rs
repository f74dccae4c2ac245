//! What every screen looks at.

use std::sync::Arc;

use jiff::Timestamp;

use super::keys::Keymap;
use crate::answer::Inquiry;
use crate::cluster::{Cluster, Kind, ShortNames, Str};
use crate::fit::Settings;
use crate::runtime::evaluation::{Latest, Workers};
use crate::runtime::timeline::History;
use crate::runtime::{AttachedCluster, Health, Origin, Picture, Server, State};
use crate::words;
use crate::words::remedy::Shell;

/// Cheap to clone, so that background work can take it along.
#[derive(Clone)]
pub struct Scene {
    pub cluster: Cluster,
    pub node_names: ShortNames,
    pub targets: Vec<AttachedCluster>,
    pub health: Health,
    pub origin: Arc<Origin>,
    pub settings: Arc<Settings>,
    /// Those of the kubeconfig.
    pub contexts: Arc<[String]>,
    /// The one namespace that lists show.
    pub namespace: Option<Str>,
    /// A live cluster is shown as it was earlier.
    pub is_rewound: bool,
    /// The stretch of time around a replay or a rewound cluster, and its end.
    pub history: Option<(History, Timestamp)>,
    /// Grows whenever the cluster, a target or the namespace changes.
    pub revision: u64,
    pub clock: Timestamp,
    pub workers: Workers,
    pub keymap: Arc<Keymap>,
    pub has_color: bool,
}

impl Scene {
    pub(super) fn show(&mut self, Picture { cluster, health, targets }: Picture) {
        if !cluster.mark(Kind::Node).names_as(&self.cluster.mark(Kind::Node)) {
            self.node_names = ShortNames::of(cluster.nodes());
        }
        (self.cluster, self.health, self.targets) = (cluster, health, targets);
        self.cluster.assume_release(self.settings.release);
        self.revision += 1;
    }

    pub fn inquiry(&self) -> Inquiry<'_> {
        Inquiry::new(&self.cluster, &self.settings, &self.targets)
    }

    /// For the commands that a screen prints.
    pub fn shell(&self) -> Shell {
        let kubectl_flags = self.origin.server.as_ref().map(Server::kubectl_flags).unwrap_or_default();
        Shell {
            podfit: [&["podfit".into()], &kubectl_flags[..], &self.origin.source_flags[..]].concat(),
            kubectl_flags,
        }
    }

    pub fn is_loading(&self) -> bool {
        matches!(self.health.state, State::Loading { .. })
    }

    pub fn shows(&self, namespace: &str) -> bool {
        self.namespace.as_ref().is_none_or(|shown| shown == namespace)
    }

    /// The moment that ages count up to. A dump may not tell.
    pub fn now(&self) -> Option<Timestamp> {
        if self.is_rewound || self.health.state == State::Fixed {
            self.cluster.as_of()
        } else {
            Some(self.clock)
        }
    }

    pub fn age(&self, since: Option<Timestamp>) -> String {
        since
            .map(|since| words::age(self.now().unwrap_or(self.clock).duration_since(since)))
            .unwrap_or_default()
    }

    /// Keeps `latest` at the result of `job` for this scene and `question`, off the drawing thread.
    /// Returns whether a new result has come in.
    pub fn derive<Q, T>(
        &self,
        latest: &mut Derived<Q, T>,
        question: Q,
        job: impl FnOnce(&Self, Q) -> T + Send + 'static,
    ) -> bool
    where
        Q: Clone + PartialEq + Send + 'static,
        T: Send + 'static,
    {
        latest.ask(&self.workers, (self.revision, question.clone()), || {
            let scene = self.clone();
            move || job(&scene, question)
        })
    }
}

/// A result that follows the scene: see [`Scene::derive`].
pub type Derived<Q, T> = Latest<(u64, Q), T>;
