//! What is wrong in one cluster.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::answer::{Held, Incident, Inquiry, Problem};
use crate::cli::{Format, Outcome, Output};
use crate::cluster::{Cluster, Key, Kind, Str};
use crate::diagnose::{Health, Stage, blind_spots};
use crate::document::Document;
use crate::fit::Settings;
use crate::runtime::{Loaded, Options};
use crate::simulate::Twin;
use crate::words::remedy::{FirstText, RemediesText, Shell};
use crate::words::{self, status};

/// Finding and proving a fix may take half a second, so only the worst off get one.
const MOST_FIRSTS: usize = 50;

#[derive(Serialize)]
pub struct Row {
    /// Only where several are looked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    pub subject: String,
    #[serde(flatten)]
    pub health: Health,
    pub stage: Option<Stage>,
    pub cause: String,
    pub first: Option<FirstText>,
    /// The zone or node whose outage is behind it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outage: Option<Str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<Held>,
}

pub struct Lookout {
    pub options: Options,
    pub settings: Settings,
    pub shell: Shell,
    /// Only where several are looked at.
    pub context: Option<String>,
    pub format: Format,
}

/// It has the rows or the document, as the format needs.
pub struct Look {
    pub outcome: Outcome,
    pub rows: Vec<Row>,
    pub document: Document,
}

impl Lookout {
    pub fn problems(&self, inquiry: Inquiry) -> Vec<Problem> {
        inquiry.problems(|checkup| {
            self.options.namespace.as_ref().is_none_or(|name| checkup.key.namespace == *name)
        })
    }

    fn first(&self, problem: &Problem, settled: &Twin) -> Option<FirstText> {
        RemediesText::new(
            &problem.answer.remedies_from(&self.settings, Some(settled)),
            &self.shell.kubectl_flags,
        )
        .first
    }

    pub fn rows(&self, problems: &[&Problem]) -> Vec<Row> {
        let Some(any) = problems.first() else { return Vec::new() };
        let settled = Twin::new(&any.answer.cluster, &self.settings);
        let row = |(place, problem): (usize, &&Problem)| Row {
            context: self.context.clone(),
            subject: status::name(problem),
            health: problem.checkup.health,
            stage: problem.answer.stage(),
            cause: words::answer::cause(&problem.answer),
            first: (place < MOST_FIRSTS).then(|| self.first(problem, &settled)).flatten(),
            queue: problem.held.clone(),
            outage: problem.outage.as_ref().map(|outage| outage.place().clone()),
        };
        problems.par_iter().enumerate().map(row).collect()
    }

    /// Why more may be wrong than is seen.
    pub fn doubts(&self, cluster: &Cluster) -> Vec<String> {
        let gaps = blind_spots(cluster, self.options.namespace.as_deref());
        let gaps = gaps.iter().map(|gap| format!("more may be wrong: {}", words::gap(gap)));
        let empty = self.options.namespace.as_ref().filter(|name| {
            !cluster.has_pods_in(name)
                && cluster.object(Kind::Namespace, &Key::global((*name).clone())).is_none()
        });
        gaps.chain(empty.map(|name| words::no_pods_in(name))).collect()
    }

    pub fn warn(&self, warning: &str) {
        Output::warn(self.context.iter().map(String::as_str).chain([warning]).join(": "));
    }

    pub fn look(&self, Loaded { cluster, targets, .. }: &Loaded) -> Look {
        let (problems, doubts) =
            (self.problems(Inquiry::new(cluster, &self.settings, targets)), self.doubts(cluster));
        doubts.iter().for_each(|doubt| self.warn(doubt));
        let outcome = match (problems.is_empty(), doubts.is_empty()) {
            (false, _) => Outcome::Finding,
            (true, false) => Outcome::NoAnswer,
            (true, true) => Outcome::Well,
        };
        if self.format == Format::Json {
            return Look {
                outcome,
                rows: self.rows(&problems.iter().collect_vec()),
                document: Document::default(),
            };
        }
        let (mut incidents, settled) = (Incident::group(problems), Twin::new(cluster, &self.settings));
        incidents.iter_mut().for_each(|incident| incident.foresee(&settled));
        let first = |problem: &Problem| self.first(problem, &settled);
        Look {
            outcome,
            rows: Vec::new(),
            document: status::document(cluster, &incidents, !doubts.is_empty(), &self.shell, &first),
        }
    }
}
