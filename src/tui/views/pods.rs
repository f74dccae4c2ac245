//! The Pods tab. It opens on what is wrong, with replicas folded; all pods are one key away.

use std::sync::Arc;

use itertools::chain;
use jiff::Timestamp;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::pod::{PodPage, PodQuery};
use super::{all_pods, marks, sees_all_pods, side_by_side};
use crate::answer::Problem;
use crate::cluster::{Key, Kind, Pod};
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words;

/// A [`Problem`] in words, without the explanation that it would keep alive.
struct ProblemRow {
    owner: Key,
    name: Line<'static>,
    subject: (Kind, Key),
    pods: Vec<Arc<Pod>>,
    since: Option<Timestamp>,
    is_well: Option<bool>,
    tag: String,
    cause: String,
}

impl Row for ProblemRow {
    const SORTS: &'static [Sort<Self>] = &[
        ("Age", |a, b| b.since.cmp(&a.since)),
        ("Why", |a, b| a.tag.cmp(&b.tag)),
        ("Pod", |a, b| a.owner.cmp(&b.owner)),
    ];

    fn is(&self, other: &Self) -> bool {
        self.owner == other.owner && (self.subject == other.subject || self.tag == other.tag)
    }

    fn write_text(&self, text: &mut String) {
        let Key { namespace, name } = &self.subject.1;
        text.extend([namespace, "/", name, " ", &self.tag]);
    }

    /// A replica's whole name finds its row, and so does a word of the cause.
    fn holds(&self, word: &str) -> bool {
        self.cause.to_ascii_lowercase().contains(word)
            || self.pods.iter().any(|pod| pod.key().to_string().contains(word))
    }
}

fn problem_rows(scene: &Scene, (): ()) -> Arc<[ProblemRow]> {
    let problems = scene.inquiry().problems();
    let shown = problems.into_iter().filter(|problem| scene.shows(&problem.owner.1.namespace));
    let row = |problem: Problem| ProblemRow {
        name: marks::folded(&problem.owner.1, problem.pods.len()),
        subject: problem.pods.first().map_or(problem.owner.clone(), |pod| (Kind::Pod, pod.key())),
        since: problem.since,
        is_well: marks::outlook(&problem.answer),
        tag: words::answer::tag(&problem.answer).to_owned(),
        cause: words::answer::cause(&problem.answer),
        owner: problem.owner.1,
        pods: problem.pods,
    };
    shown.map(row).collect()
}

pub struct Pods {
    shows_all: bool,
    problem_rows: Derived<(), Arc<[ProblemRow]>>,
    problems: Table<ProblemRow>,
    all_rows: Derived<(), Arc<[Arc<Pod>]>>,
    all: Table<Arc<Pod>>,
    preview: Option<PodPage>,
}

impl Pods {
    pub fn new() -> Self {
        let (problem_rows, all_rows) = Default::default();
        Self {
            shows_all: false,
            problem_rows,
            problems: Table::new(0),
            all_rows,
            all: Table::new(0),
            preview: None,
        }
    }

    fn draw_problems(&self, canvas: &mut Canvas, area: Rect) {
        let scene = canvas.scene;
        let pending = self.problems.iter().flat_map(|row| &row.pods).filter(|pod| pod.is_waiting()).count();
        let mut title = self.problems.title("Problems");
        title.extend(
            (pending > 0).then(|| Tone::Muted.paint(format!(" · {} pending", words::count(pending, "pod")))),
        );
        let area = canvas.panel(area, title, true);
        if self.problem_rows.get().is_none() {
            return canvas.notice(area, [Tone::Muted.paint("Explaining…").into()]);
        }
        if self.problems.is_empty() {
            let place = scene.namespace.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
            let is_known = scene.cluster.gap(Kind::Pod, scene.namespace.as_deref()).is_none()
                && (scene.namespace.is_some() || sees_all_pods(&scene.cluster));
            let (headline, all) = match (self.problems.is_searched(), is_known) {
                (true, _) => ("No problem matches.".into(), "searches all pods, after enter"),
                (false, true)
                    if let Some(name) =
                        scene.namespace.as_ref().filter(|name| !scene.cluster.has_pods_in(name)) =>
                {
                    (marks::marked(None, words::no_pods_in(name)), "shows all pods")
                }
                (false, true) => {
                    (marks::marked(Some(true), format!("No pod is waiting{place}.")), "shows all pods")
                }
                (false, false) => (
                    marks::marked(None, format!("No pod that podfit can see is waiting{place}.")),
                    "shows all pods",
                ),
            };
            let namespace =
                scene.namespace.as_ref().map(|_| canvas.hint(Action::Namespace, "picks another namespace"));
            return canvas.notice(area, chain!([headline, canvas.hint(Action::AllPods, all)], namespace));
        }
        let columns = [
            Column::name("Pod"),
            Column::number("Age"),
            Column::text("Why"),
            Column::prose("Cause").optional(),
        ];
        self.problems.draw(canvas, area, true, &columns, |row| {
            vec![
                row.name.clone(),
                Tone::Muted.paint(scene.age(row.since)).into(),
                marks::marked(row.is_well, marks::tone(row.is_well).paint(&row.tag)),
                Tone::Muted.paint(&row.cause).into(),
            ]
        });
    }
}

impl Screen for Pods {
    fn refresh(&mut self, scene: &Scene) {
        if self.shows_all {
            scene.derive(&mut self.all_rows, (), all_pods::rows);
            self.all.show(&scene.workers, self.all_rows.get());
        } else {
            scene.derive(&mut self.problem_rows, (), problem_rows);
            self.problems.show(&scene.workers, self.problem_rows.get());
        }
        match self.subject() {
            Some((kind, key)) => {
                self.preview.get_or_insert_with(|| PodPage::new(kind, key.clone())).follow(kind, key, scene)
            }
            None => self.preview = None,
        }
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match input {
            Input::Action(Action::AllPods) => {
                let query = self.query().map(std::mem::take).unwrap_or_default();
                self.shows_all ^= true;
                self.query().map(|shown| *shown = query).is_some().into()
            }
            Input::Action(Action::Map) => {
                super::open_map(self.subject().map(|(kind, key)| PodQuery::new(kind, key)))
            }
            Input::Action(Action::Copy) => {
                self.preview.as_mut().map_or(Reply::Ignored, |page| page.update(input, scene))
            }
            Input::Action(Action::Open | Action::Right | Action::NextPane) => {
                self.preview.take().map_or(Reply::Done, Reply::open)
            }
            Input::Action(action) if self.preview.as_ref().is_some_and(|page| page.takes(*action)) => {
                match self.preview.take() {
                    Some(mut page) => match page.update(input, scene) {
                        reply @ Reply::Open(_) => reply,
                        _ => Reply::open(page),
                    },
                    None => Reply::Ignored,
                }
            }
            _ if self.shows_all => self.all.update(input).into(),
            _ => self.problems.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let rows = if self.shows_all { self.all.len() } else { self.problems.len() };
        let (list, details) = side_by_side(
            canvas,
            area,
            if area.width >= 180 { area.width / 2 } else { area.width * 2 / 5 },
            rows,
        );
        if self.shows_all {
            let list = canvas.panel(list, self.all.title("All pods"), true);
            all_pods::draw(canvas, list, &self.all);
        } else {
            self.draw_problems(canvas, list);
        }
        if let Some(preview) = &self.preview {
            preview.draw_preview(canvas, details);
        }
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let on_pod = |action| self.preview.as_ref().map(|_| (action, ""));
        let always = [
            (Action::Find, ""),
            (Action::AllPods, if self.shows_all { "problems" } else { "" }),
            (Action::Namespace, ""),
        ];
        let later = [Action::Matrix, Action::Map, Action::Report, Action::Yaml, Action::Sort]
            .into_iter()
            .filter_map(on_pod);
        chain!(
            on_pod(Action::Open),
            on_pod(Action::Fixes),
            always,
            later,
            [(Action::Context, ""), (Action::Command, "")]
        )
        .collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(if self.shows_all { self.all.query() } else { self.problems.query() })
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        match self.shows_all {
            true => Some((Kind::Pod, self.all.selected()?.key())),
            false => Some(self.problems.selected()?.subject.clone()),
        }
    }
}
