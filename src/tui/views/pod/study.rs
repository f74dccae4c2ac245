//! One pod's explanation with its words, worked out off the drawing thread.

use std::sync::Arc;

use crate::advice::{Explanation, Step};
use crate::cluster::{Host, Key, Kind, NodeId, Pod};
use crate::fit::Fit;
use crate::merge::{Blueprint, Constraint};
use crate::runtime::evaluation::Latest;
use crate::tui::Scene;
use crate::tui::views::marks;
use crate::tui::widgets::Row;
use crate::words;

/// A pod, or a workload that cannot create its pods, with the steps that the user has switched.
#[derive(Clone, Debug, PartialEq)]
pub struct PodQuery {
    pub kind: Kind,
    pub key: Key,
    pub switched: Vec<Constraint>,
}

pub struct Study {
    pub query: PodQuery,
    pub revision: u64,
    /// For an Admiralty proxy: the target in which `explanation` places its candidate.
    pub target: Option<Key>,
    pub explanation: Explanation,
    /// Of the pod itself, which differs from `explanation` for a proxy.
    pub whole: Explanation,
    pub is_well: Option<bool>,
    pub cause: String,
    pub warnings: Vec<String>,
    pub steps: Vec<Step>,
}

impl PodQuery {
    pub fn new(kind: Kind, key: Key) -> Self {
        Self { kind, key, switched: Vec::new() }
    }

    /// `None` where the cluster has no such object.
    pub fn explain(&self, scene: &Scene) -> Option<Explanation> {
        let Scene { cluster, settings, .. } = scene;
        let explanation = match self.kind {
            Kind::Pod => {
                Explanation::of_pod(cluster, settings, cluster.get::<Pod>(&self.key)?, &self.switched)
            }
            kind => {
                let draft = Blueprint::of(cluster.object(kind, &self.key)?)?.next_pod(cluster);
                Explanation::of_draft(settings, draft, &self.switched)
            }
        };
        Some(explanation.across(&scene.targets, settings))
    }
}

impl Study {
    pub fn new(scene: &Scene, query: PodQuery) -> Option<Arc<Self>> {
        let whole = query.explain(scene)?;
        let in_target = whole.chain.as_ref().and_then(|chain| chain.in_target());
        let explanation = match in_target {
            Some((_, there)) if query.switched.is_empty() => there.clone(),
            Some((_, there)) => {
                Explanation::of_pod(there.fit().cluster(), &scene.settings, &there.pod, &query.switched)
            }
            None => whole.clone(),
        };
        let told = if query.switched.is_empty() { &whole } else { &explanation };
        Some(Arc::new(Self {
            query,
            revision: scene.revision,
            target: in_target.map(|(leg, _)| leg.target.clone()),
            is_well: marks::outlook(told),
            cause: words::cause(told),
            warnings: explanation
                .warnings_beside_the_cause(&scene.settings)
                .iter()
                .map(words::warning)
                .collect(),
            steps: explanation.placement.steps(),
            explanation,
            whole,
        }))
    }

    pub fn fit(&self) -> &Fit {
        self.explanation.fit()
    }

    pub fn is_proxy(&self) -> bool {
        self.whole.proxy_chain().is_some()
    }

    /// Keeps `latest` at the result of `job` for this study and `question`.
    pub fn derive<Q, T>(
        self: &Arc<Self>,
        scene: &Scene,
        latest: &mut FromStudy<Q, T>,
        question: Q,
        job: impl FnOnce(&Arc<Self>, Q) -> T + Send + 'static,
    ) where
        Q: Clone + PartialEq + Send + 'static,
        T: Send + 'static,
    {
        latest.ask(&scene.workers, (self.revision, self.query.clone(), question.clone()), || {
            let study = self.clone();
            move || job(&study, question)
        });
    }

    pub fn spot(self: &Arc<Self>, node: NodeId) -> Spot {
        Spot { study: self.clone(), node }
    }
}

pub type FromStudy<Q, T> = Latest<(u64, PodQuery, Q), T>;

/// The pod on one node. A node's id means something only with the study that it came from.
#[derive(Clone)]
pub struct Spot {
    pub study: Arc<Study>,
    pub node: NodeId,
}

impl Spot {
    pub fn host(&self) -> &Host {
        &self.study.fit().cluster().nodes()[self.node]
    }

    pub fn name(&self) -> &str {
        self.host().name()
    }
}

impl Row for Spot {
    fn is(&self, other: &Self) -> bool {
        self.name() == other.name()
    }

    fn write_text(&self, text: &mut String) {
        text.push_str(self.name());
    }
}
