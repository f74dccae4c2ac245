//! The Pods tab. It opens on the workloads that are not whole; all pods are one key away.

use std::sync::Arc;

use itertools::chain;
use ratatui::layout::Rect;

use super::pod::{PodPage, PodQuery};
use super::problem_rows::{self, ProblemRow};
use super::{all_pods, marks, side_by_side};
use crate::cluster::{Key, Kind, Pod, Str};
use crate::diagnose::blind_spots;
use crate::tui::widgets::{Canvas, Column, Table};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words;

pub struct Pods {
    shows_all: bool,
    /// The outages whose workloads are listed.
    unfolded: Vec<Str>,
    problem_rows: Derived<Option<Vec<Str>>, Arc<[ProblemRow]>>,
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
            unfolded: Vec::new(),
            problem_rows,
            problems: Table::new(0),
            all_rows,
            all: Table::new(0),
            preview: None,
        }
    }

    fn selected_outage(&self) -> Option<&Str> {
        self.problems.selected().filter(|row| row.is_outage && !self.shows_all).map(|row| &row.owner.name)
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
            let is_known = blind_spots(&scene.cluster, scene.namespace.as_deref()).is_empty();
            let (headline, all) = match (self.problems.is_searched(), is_known) {
                (true, _) => ("No problem matches.".into(), "searches all pods, after enter"),
                (false, true)
                    if let Some(name) =
                        scene.namespace.as_ref().filter(|name| !scene.cluster.has_pods_in(name)) =>
                {
                    (marks::marked(None, words::no_pods_in(name)), "shows all pods")
                }
                (false, true) => {
                    (marks::marked(Some(true), format!("Every workload{place} is whole.")), "shows all pods")
                }
                (false, false) => (
                    marks::marked(None, format!("No workload that podfit can see{place} is short.")),
                    "shows all pods",
                ),
            };
            let namespace =
                scene.namespace.as_ref().map(|_| canvas.hint(Action::Namespace, "picks another namespace"));
            return canvas.notice(area, chain!([headline, canvas.hint(Action::AllPods, all)], namespace));
        }
        let columns = [
            Column::name("Workload"),
            Column::number("Ready"),
            Column::text("Held by"),
            Column::prose("Cause"),
            Column::number("Age").optional(),
        ];
        self.problems.draw(canvas, area, true, &columns, |row| {
            vec![
                row.name.clone(),
                row.ready.as_str().into(),
                marks::marked(row.is_well, marks::tone(row.is_well).paint(row.held_by)),
                row.brief.as_str().into(),
                Tone::Muted.paint(scene.age(row.since)).into(),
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
            let unfolded = (!self.problems.is_searched()).then(|| self.unfolded.clone());
            scene.derive(&mut self.problem_rows, unfolded, problem_rows::rows);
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
            Input::Action(Action::Copy | Action::TryFix) => {
                self.preview.as_mut().map_or(Reply::Ignored, |page| page.update(input, scene))
            }
            Input::Action(Action::Open) if let Some(place) = self.selected_outage().cloned() => {
                match self.unfolded.iter().position(|unfolded| *unfolded == place) {
                    Some(at) => drop(self.unfolded.remove(at)),
                    None => self.unfolded.push(place),
                }
                Reply::Done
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
        let (list, details) = side_by_side(canvas, area, area.width / 2, rows);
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
            self.selected_outage().map(|_| (Action::Open, "its workloads")).or(on_pod(Action::Open)),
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

    fn lags_behind_search(&self) -> bool {
        let lacks_rows = || self.problem_rows.get_if(|(_, unfolded)| unfolded.is_none()).is_none();
        match self.shows_all {
            true => self.all.lags_behind_search(),
            false => self.problems.lags_behind_search() || (self.problems.is_searched() && lacks_rows()),
        }
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        match self.shows_all {
            true => Some((Kind::Pod, self.all.selected()?.key())),
            false => Some(self.problems.selected()?.subject.clone()),
        }
    }
}
