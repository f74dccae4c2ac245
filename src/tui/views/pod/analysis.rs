//! One pod's explanation with its words, worked out off the drawing thread.

use std::sync::Arc;

use crate::answer::{Answer, Finding, Inquiry, Subject};
use crate::cluster::{Host, Key, Kind, NodeId, Str};
use crate::diagnose::{Explanation, Step};
use crate::fit::Fit;
use crate::merge::Constraint;
use crate::runtime::evaluation::Latest;
use crate::tui::views::marks;
use crate::tui::widgets::Row;
use crate::tui::{Action, Scene};
use crate::words;

/// A pod, or a workload, with the steps that the user has switched.
#[derive(Clone, Debug, PartialEq)]
pub struct PodQuery {
    pub kind: Kind,
    pub key: Key,
    pub switched: Vec<Constraint>,
}

pub struct Analysis {
    pub query: PodQuery,
    pub revision: u64,
    /// For a stand-in: the attached cluster in which `explanation` places the real pod.
    pub target: Option<Str>,
    pub explanation: Explanation,
    /// Of the pod itself, which differs from `explanation` for a stand-in.
    pub whole: Answer,
    /// Those that go with `explanation`.
    pub findings: Vec<Arc<dyn Finding>>,
    pub is_well: Option<bool>,
    /// Each stage, with whether it is passed.
    pub path: Vec<(&'static str, Option<bool>)>,
    pub cause: String,
    pub warnings: Vec<String>,
    pub steps: Vec<Step>,
}

impl PodQuery {
    pub fn new(kind: Kind, key: Key) -> Self {
        Self { kind, key, switched: Vec::new() }
    }

    /// `None` where the cluster has no such object.
    pub fn answer(&self, scene: &Scene) -> Option<Answer> {
        Some(scene.inquiry().answer(&self.subject(scene)?, &self.switched))
    }

    /// With a workload's outlook, unless steps are switched.
    pub fn answer_in_full(&self, scene: &Scene) -> Option<Answer> {
        if self.switched.is_empty() {
            scene.inquiry().answer_in_full(&[self.subject(scene)?]).pop()
        } else {
            self.answer(scene)
        }
    }

    fn subject(&self, scene: &Scene) -> Option<Subject> {
        Subject::of(&scene.cluster, scene.cluster.object(self.kind, &self.key)?)
    }
}

impl Analysis {
    pub fn new(scene: &Scene, query: PodQuery) -> Option<Arc<Self>> {
        let whole = query.answer(scene)?;
        let shown = match whole.elsewhere() {
            Some((_, there)) if query.switched.is_empty() => there.clone(),
            Some((_, Answer { explanation: there, .. })) => {
                let inside =
                    Inquiry { cluster: there.fit().cluster(), settings: &scene.settings, attached: None };
                inside.answer(&Subject::Pod(there.pod.clone()), &query.switched)
            }
            None => whole.clone(),
        };
        let told = if query.switched.is_empty() { &whole } else { &shown };
        Some(Arc::new(Self {
            query,
            revision: scene.revision,
            target: whole.elsewhere().map(|(cluster, _)| cluster.clone()),
            is_well: marks::outlook(told),
            path: words::health::path(told),
            cause: words::answer::cause(told),
            warnings: words::answer::warnings(&whole, &scene.settings),
            steps: shown.explanation.placement.steps(),
            explanation: shown.explanation,
            findings: shown.findings,
            whole,
        }))
    }

    pub fn fit(&self) -> &Fit {
        self.explanation.fit()
    }

    /// The findings that have a section of the page, each with the action that shows it.
    pub fn sections(&self) -> impl Iterator<Item = (Action, &dyn Finding)> {
        self.whole.findings.iter().filter_map(|finding| {
            Some((
                crate::installed::tui().find_map(|system| system.section(finding.system()))?,
                finding.as_ref(),
            ))
        })
    }

    /// For work that a queue holds, the queue tells more than the steps do.
    pub fn opening_section(&self) -> Action {
        self.sections()
            .find(|(_, finding)| finding.held().is_some())
            .map_or(Action::Steps, |(action, _)| action)
    }

    /// Keeps `latest` at the result of `job` for this analysis and `question`.
    pub fn derive<Q, T>(
        self: &Arc<Self>,
        scene: &Scene,
        latest: &mut FromAnalysis<Q, T>,
        question: Q,
        job: impl FnOnce(&Arc<Self>, Q) -> T + Send + 'static,
    ) where
        Q: Clone + PartialEq + Send + 'static,
        T: Send + 'static,
    {
        latest.ask(&scene.workers, (self.revision, self.query.clone(), question.clone()), || {
            let analysis = self.clone();
            move || job(&analysis, question)
        });
    }

    pub fn spot(self: &Arc<Self>, node: NodeId) -> PodOnNode {
        PodOnNode { analysis: self.clone(), node }
    }
}

pub type FromAnalysis<Q, T> = Latest<(u64, PodQuery, Q), T>;

/// The pod on one node. A node's id means something only with the analysis that it came from.
#[derive(Clone)]
pub struct PodOnNode {
    pub analysis: Arc<Analysis>,
    pub node: NodeId,
}

impl PodOnNode {
    pub fn host(&self) -> &Host {
        &self.analysis.fit().cluster().nodes()[self.node]
    }

    pub fn name(&self) -> &str {
        self.host().name()
    }
}

impl Row for PodOnNode {
    fn is(&self, other: &Self) -> bool {
        self.name() == other.name()
    }

    fn write_text(&self, text: &mut String) {
        text.push_str(self.name());
    }
}
