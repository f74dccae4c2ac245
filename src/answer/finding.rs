//! The whole answer about a subject, and what an outside system adds to it. The two refer to each
//! other, since a finding may hold the answer from another cluster.

use std::sync::Arc;

use serde_json::Value;

use crate::cluster::{Cluster, NodeId, Str};
use crate::diagnose::{Checkup, Explanation, Lack, Stage, Standing};
use crate::document::Document;
use crate::fit::Settings;
use crate::merge::WorkloadRefusal;
use crate::remedy::{Remedies, Suggestions, Trouble};
use crate::simulate::{Holdup, Outlook, Twin};

#[derive(Clone)]
pub struct Answer {
    /// As it stands, whatever the explanation has taken out of its copy or put into it.
    pub cluster: Cluster,
    /// For a workload in the cluster.
    pub checkup: Option<Arc<Checkup>>,
    /// Of the pod, or of the one that tells most about the workload. That may be its next.
    pub explanation: Explanation,
    pub findings: Vec<Arc<dyn Finding>>,
    /// For a workload, on request: whether it ends up whole, and its update can go on.
    pub outlook: Option<Arc<Outlook>>,
    /// Where its first pod fits and a later one will not: the answer for that one.
    pub at_the_end: Option<Arc<Answer>>,
}

/// What one outside system has to say about a pod, with its own words and JSON. One is made for
/// every pod in a list, so it leaves what is costly to its methods.
pub trait Finding: Send + Sync {
    /// The system's name, by which its views know their own findings.
    fn system(&self) -> &'static str;

    /// In place of the explanation's.
    fn standing(&self) -> Option<Standing> {
        None
    }

    /// In place of the explanation's.
    fn cause(&self) -> Option<String> {
        None
    }

    /// A sentence that goes before the explanation's cause.
    fn lead(&self) -> Option<String> {
        None
    }

    /// One that follows it.
    fn aside(&self) -> Option<String> {
        None
    }

    /// In place of the explanation's.
    fn stage(&self) -> Option<Stage> {
        None
    }

    /// The cause in some 26 letters, for a list.
    fn brief(&self) -> Option<String> {
        None
    }

    /// The cause in a word, in place of the explanation's.
    fn tag(&self) -> Option<&'static str> {
        None
    }

    /// Whether the system resumes the workload if its manifest says that it is suspended.
    fn resumes(&self) -> bool {
        false
    }

    /// The queue in which it waits.
    fn held(&self) -> Option<Held> {
        None
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn suggestions(&self, _settings: &Settings) -> Suggestions {
        Suggestions::default()
    }

    /// Whether the pod only stands in for one in another cluster. Then neither a change to it nor
    /// the scores of its nodes mean anything.
    fn is_stand_in(&self) -> bool {
        false
    }

    /// For a stand-in: what helps the pod that it stands for.
    fn remedies(&self, _settings: &Settings) -> Option<Remedies> {
        None
    }

    /// The attached cluster in which the cause lies, and the answer there.
    fn elsewhere(&self) -> Option<(&Str, &Answer)> {
        None
    }

    /// Sections that follow the cause. `contexts` are the kubeconfig's, to suggest one.
    fn overview(&self, _contexts: &[String]) -> Document {
        Document::default()
    }

    /// Sections that end the report.
    fn particulars(&self) -> Document {
        Document::default()
    }

    /// A section of the page about the pod on one node.
    fn on_node(&self, _node: NodeId) -> Document {
        Document::default()
    }

    fn ranking(&self) -> Option<Ranking> {
        None
    }

    /// Fields of the explanation's JSON.
    fn json(&self, _settings: &Settings) -> Vec<(&'static str, Value)> {
        Vec::new()
    }
}

/// Where work waits, and with what hope.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Held {
    /// Such as `ClusterQueue research`.
    #[serde(rename = "name")]
    pub queue: Str,
    /// Whether it starts by itself once other work has ended. `None` where that is unknown.
    pub waits_its_turn: Option<bool>,
    /// Counted from 1.
    pub position: Option<usize>,
}

/// An outside system's own order of the fitting nodes.
pub struct Ranking {
    /// For a column.
    pub title: &'static str,
    pub sentence: String,
    pub cells: Vec<(NodeId, String)>,
}

impl Answer {
    pub fn standing(&self) -> Standing {
        let found = self.findings.iter().filter_map(|finding| finding.standing()).min();
        let of_pod = found.unwrap_or_else(|| self.explanation.standing());
        match (self.checkup.as_ref().map(|checkup| &checkup.lack), &self.outlook) {
            _ if self.refusal().is_some() => Standing::Stuck,
            (Some(None), _) => found.unwrap_or(Standing::Well),
            (Some(Some(Lack::PodsUnseen(_))), _) => Standing::Unknown,
            (Some(Some(_)), _) => Standing::Stuck,
            // A workload that wants no pod now is still asked about for the sake of its next.
            (None, Some(outlook)) if outlook.outcome.health.wanted > 0 => {
                found.unwrap_or(Standing::Well).min(outlook.standing())
            }
            (None, _) => of_pod,
        }
    }

    /// Why the manifest that it is about would not be accepted.
    pub fn refusal(&self) -> Option<&WorkloadRefusal> {
        self.outlook.as_ref()?.outcome.refusal()
    }

    /// Whether it is about a workload that is whole, or will be once it is applied. The explanation
    /// is then of one more pod, which nobody has asked for.
    pub fn is_whole(&self) -> bool {
        let will_be = || {
            self.outlook
                .as_ref()
                .is_some_and(|outlook| outlook.outcome.health.wanted > 0 && outlook.outcome.is_whole())
        };
        self.checkup.as_ref().map_or_else(will_be, |checkup| checkup.is_whole())
    }

    /// `None` where nothing holds it, or nothing is known.
    pub fn stage(&self) -> Option<Stage> {
        match self.checkup.as_ref().and_then(|checkup| checkup.lack.as_ref()) {
            _ if self.is_whole() && self.standing() == Standing::Well => None,
            _ if self.refusal().is_some() => Some(Stage::Admission),
            Some(Lack::PodsUnseen(_)) => None,
            _ if let Some(stage) = self.findings.iter().find_map(|finding| finding.stage()) => Some(stage),
            Some(Lack::Pod(_) | Lack::NotCreated(_)) => {
                Stage::of(&self.explanation).or(Some(Stage::Scheduler))
            }
            Some(Lack::Unmade) => Stage::of(&self.explanation).or(Some(Stage::Controller)),
            Some(Lack::JobFailed(_) | Lack::BackingOff(_)) => Some(Stage::Container),
            Some(_) => Some(Stage::Controller),
            None => Stage::of(&self.explanation)
                .or_else(|| self.outlook.as_ref()?.outcome.holdup.as_ref().map(Holdup::stage)),
        }
    }

    pub fn remedies(&self, settings: &Settings) -> Remedies {
        self.remedies_from(settings, None)
    }

    /// For one who asks about many subjects, and has had [`Twin::new`] settle their cluster once.
    pub fn remedies_from(&self, settings: &Settings, settled: Option<&Twin>) -> Remedies {
        if let Some(finding) = self.stand_in() {
            return finding.remedies(settings).unwrap_or_default();
        }
        if self.is_whole() || self.refusal().is_some() {
            return Remedies::default();
        }
        if let Some(end) = &self.at_the_end {
            return end.remedies(settings);
        }
        let lack = self.checkup.as_ref().and_then(|checkup| checkup.lack.as_ref());
        let mut suggestions = Suggestions::default();
        for more in self.findings.iter().map(|finding| finding.suggestions(settings)) {
            suggestions.proposals.extend(more.proposals);
            suggestions.edits.extend(more.edits);
            suggestions.steps.extend(more.steps);
            suggestions.stand_alone |= more.stand_alone;
        }
        let is_finding = self.standing() != Standing::Well;
        let trouble =
            Trouble { cluster: &self.cluster, settled, lack, is_finding, suggestions: &suggestions };
        Remedies::of(&self.explanation, settings, trouble)
    }

    pub fn held(&self) -> Option<Held> {
        self.findings.iter().find_map(|finding| finding.held())
    }

    /// The finding by which the pod only stands in for one in another cluster.
    pub fn stand_in(&self) -> Option<&dyn Finding> {
        self.findings.iter().map(AsRef::as_ref).find(|finding| finding.is_stand_in())
    }

    /// See [`Finding::elsewhere`].
    pub fn elsewhere(&self) -> Option<(&Str, &Self)> {
        self.findings.iter().find_map(|finding| finding.elsewhere())
    }
}
