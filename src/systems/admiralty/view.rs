//! In the dashboard: one pod's way across clusters, and the survey of all of them.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::chain::Chain;
use super::finding::NAME;
use super::survey::Survey;
use super::words;
use crate::cluster::{Key, Kind};
use crate::tui::views::{self, Reader};
use crate::tui::widgets::{Canvas, Column, Row, Slices, Table, lines};
use crate::tui::{Action, Binding, Derived, Extension, Input, Reply, Scene, Scope, Screen, SystemAction};

const PODS: u8 = 1;
const CHAIN: Action = Action::System(&SystemAction {
    name: "chain",
    short_forms: "chains",
    binding: Binding {
        scope: Scope::Pods,
        keys: "A",
        hint: "chain",
        help: "Follow an Admiralty pod across clusters, or survey them all",
    },
});

pub struct Views;

impl Extension for Views {
    fn actions(&self) -> &'static [Action] {
        &[CHAIN]
    }

    fn act(&self, action: Action) -> Option<Reply> {
        let reader = Reader::new(NAME, Vec::new()).toggled_by(CHAIN);
        let screen =
            SurveyScreen { found: Derived::default(), pods: Table::new(PODS), reader, is_on_text: false };
        (action == CHAIN).then(|| Reply::open(screen))
    }

    fn section(&self, system: &str) -> Option<Action> {
        (system == NAME).then_some(CHAIN)
    }

    fn meaning(&self, key: &str, value: &str) -> Option<String> {
        words::meaning(key, value)
    }
}

struct PodRow {
    key: Key,
    stage: &'static str,
}

impl Row for PodRow {
    fn is(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

/// The survey, under a list of its pods to open.
struct SurveyScreen {
    found: Derived<(), (Arc<[PodRow]>, Vec<Line<'static>>)>,
    pods: Table<PodRow>,
    reader: Reader,
    is_on_text: bool,
}

fn survey(scene: &Scene, (): ()) -> (Arc<[PodRow]>, Vec<Line<'static>>) {
    let mut survey = Survey::of(&scene.cluster, &scene.targets, &scene.settings);
    scene.namespace.iter().for_each(|namespace| survey.keep_only(namespace));
    let row = |chain: &Chain| PodRow {
        key: chain.pod.key(),
        stage: chain.legs.first().map_or("no target", |leg| words::stage_name(&leg.stage)),
    };
    let worst_first = survey.chains.iter().sorted_by_key(|chain| chain.standing);
    (worst_first.map(row).collect(), lines(&words::overview(&survey, &scene.contexts)))
}

impl SurveyScreen {
    fn selected(&self) -> Option<&Key> {
        self.pods.selected().filter(|_| !self.is_on_text).map(|row| &row.key)
    }
}

impl Screen for SurveyScreen {
    fn refresh(&mut self, scene: &Scene) {
        if scene.derive(&mut self.found, (), survey) {
            self.reader.lines = self.found.get().map(|(_, lines)| lines.clone()).unwrap_or_default();
        }
        self.pods.show(&scene.workers, self.found.get().map(|(pods, _)| pods));
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match (input, self.selected().cloned()) {
            (Input::Action(Action::Open), Some(pod)) => return views::open(scene, Kind::Pod, pod),
            (Input::Action(Action::NextPane), _) => self.is_on_text = !self.is_on_text,
            (Input::Action(Action::Find), _) => {
                self.is_on_text = true;
                return self.reader.update(input, scene);
            }
            (_, Some(_)) if self.pods.update(input) => {}
            _ => return self.reader.update(input, scene),
        }
        Reply::Done
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        if !self.pods.is_empty() {
            let height = u16::try_from(self.pods.len() + 2).unwrap_or(u16::MAX).min(area.height / 3);
            let list = canvas.panel(area.take_top(height), self.pods.title("Pods"), !self.is_on_text);
            let columns = [Column::text("Pod"), Column::text("Stage")];
            self.pods.draw(canvas, list, !self.is_on_text, &columns, |row| {
                vec![row.key.to_string().into(), row.stage.into()]
            });
        }
        self.reader.draw(canvas, area);
    }

    fn hints(&self, scene: &Scene) -> Vec<(Action, &'static str)> {
        let open = self.selected().map(|_| (Action::Open, ""));
        let switch = (!self.pods.is_empty()).then_some((Action::NextPane, ""));
        open.into_iter().chain(switch).chain(self.reader.hints(scene)).collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        self.reader.query()
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((Kind::Pod, self.selected()?.clone()))
    }
}
