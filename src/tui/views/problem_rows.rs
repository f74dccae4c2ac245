//! The rows of the opening list: a workload that is not whole, or an outage that has hit several.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use ratatui::text::Line;

use super::marks;
use crate::answer::{Incident, Problem};
use crate::cluster::{Key, Kind, Pod, Str};
use crate::diagnose::{Cause, Lack};
use crate::tui::widgets::{Row, Sort};
use crate::tui::{Scene, Tone};
use crate::words::{self, count, status};

/// In words, without the explanation that it would keep alive.
pub struct ProblemRow {
    /// For an outage, its zone or node.
    pub owner: Key,
    pub is_outage: bool,
    pub name: Line<'static>,
    /// What its page is about.
    pub subject: (Kind, Key),
    pub pods: Vec<Arc<Pod>>,
    pub since: Option<Timestamp>,
    pub is_well: Option<bool>,
    pub ready: String,
    pub held_by: &'static str,
    tag: String,
    cause: String,
    pub brief: String,
}

impl Row for ProblemRow {
    const SORTS: &'static [Sort<Self>] = &[
        ("Age", |a, b| b.since.cmp(&a.since)),
        ("Held by", |a, b| (a.held_by, &a.tag).cmp(&(b.held_by, &b.tag))),
        ("Workload", |a, b| a.owner.cmp(&b.owner)),
    ];

    fn is(&self, other: &Self) -> bool {
        self.owner == other.owner
    }

    fn write_text(&self, text: &mut String) {
        let Key { namespace, name } = &self.subject.1;
        text.extend([namespace, "/", name, " ", &self.tag]);
    }

    /// A replica's whole name finds its row, and so does its stage or a word of the cause.
    fn holds(&self, word: &str) -> bool {
        self.held_by == word
            || self.cause.to_ascii_lowercase().contains(word)
            || self.pods.iter().any(|pod| pod.key().to_string().contains(word))
    }
}

/// `unfolded` are the outages whose workloads get rows of their own. With `None`, for a search, there is a row
/// for every workload and none for an outage.
pub fn rows(scene: &Scene, unfolded: Option<Vec<Str>>) -> Arc<[ProblemRow]> {
    let problems = scene.inquiry().problems(|checkup| scene.shows(&checkup.key.namespace));
    let mut rows = Vec::new();
    for Incident { outage, problems } in Incident::group(problems) {
        let (Some(outage), Some(worst), Some(unfolded)) = (outage, problems.first(), &unfolded) else {
            rows.extend(problems.iter().map(|problem| row(problem, "")));
            continue;
        };
        let is_unfolded = unfolded.contains(outage.place());
        let mut each =
            problems.iter().map(|problem| format!("{} {}", problem.checkup.key.name, problem.checkup.health));
        rows.push(ProblemRow {
            owner: Key::global(outage.place().clone()),
            is_outage: true,
            name: Line::from(vec![Tone::Strong.paint(words::node_outage(&outage))]),
            pods: problems
                .iter()
                .filter(|_| !is_unfolded)
                .flat_map(|problem| problem.checkup.troubled.clone())
                .collect(),
            ready: String::new(),
            held_by: "node",
            cause: format!("{}: {}", count(problems.len(), "workload"), each.join(", ")),
            brief: format!("{} short", count(problems.len(), "workload")),
            ..row(worst, "")
        });
        rows.extend(problems.iter().filter(|_| is_unfolded).map(|problem| row(problem, "  ")));
    }
    rows.into()
}

fn row(problem: &Problem, indent: &'static str) -> ProblemRow {
    let Problem { checkup, answer, since, .. } = problem;
    let mut name = marks::name(&checkup.key);
    name.spans.insert(0, indent.into());
    let is_on_its_way = match &answer.explanation.cause {
        _ if checkup.lack == Some(Lack::Rolling) => true,
        _ if let Some(held) = &problem.held => held.waits_its_turn == Some(true),
        Cause::Stalled(stall) => stall.is_passing(),
        _ => {
            matches!(checkup.lack, Some(Lack::Pod(_)))
                && answer.explanation.standing().is_well() != Some(false)
                && answer.findings.is_empty()
        }
    };
    ProblemRow {
        owner: checkup.key.clone(),
        is_outage: false,
        name,
        subject: match &checkup.lack {
            Some(Lack::Pod(pod)) => (Kind::Pod, pod.key()),
            _ => (checkup.kind, checkup.key.clone()),
        },
        pods: checkup.troubled.clone(),
        since: *since,
        is_well: (!is_on_its_way).then_some(false),
        ready: checkup.health.to_string(),
        held_by: status::held_by(problem),
        tag: words::answer::tag(answer).to_owned(),
        cause: words::answer::cause(answer),
        brief: words::answer::brief(answer),
    }
}
