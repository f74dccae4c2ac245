//! One pod: its cause, and below it one section at a time.

mod analysis;
mod details;
mod fixes;
mod layout;
mod matrix;
mod remedy;
mod report;
mod scores;
mod section;
mod steps;
mod summary;
mod verdict;
mod victims;
mod why;

use std::sync::Arc;

use itertools::chain;
use jiff::Timestamp;
use ratatui::layout::Rect;

pub use analysis::{Analysis, PodQuery};
pub use verdict::reasons_on;
pub use why::Why;

use super::node_grid::{Coloring, Grid, NodeGroups};
use crate::cluster::{Key, Kind};
use crate::runtime::evaluation::Latest;
use crate::runtime::timeline::Turn;
use crate::tui::widgets::Canvas;
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use analysis::FromAnalysis;
use section::Section;

/// The sections in the order of their tabs, each by the action that shows it.
const SECTIONS: [Action; 6] =
    [Action::Steps, Action::Fixes, Action::Matrix, Action::Scores, Action::Victims, Action::Details];

pub struct PodPage {
    query: PodQuery,
    analysis: Derived<PodQuery, Option<Arc<Analysis>>>,
    shown: Action,
    steps: steps::Steps,
    fixes: fixes::Fixes,
    /// The section that shows, if it is neither of those two, which the overview always needs.
    other: Option<Box<dyn Section>>,
    groups: FromAnalysis<(), Arc<NodeGroups>>,
    grid: Grid,
    /// When the pod stopped and started fitting, over the whole timeline.
    turns: Latest<(Key, Timestamp), Vec<Turn>>,
}

impl PodPage {
    pub fn new(kind: Kind, key: Key) -> Self {
        Self {
            query: PodQuery::new(kind, key),
            analysis: Derived::default(),
            shown: Action::Steps,
            steps: steps::Steps::new(),
            fixes: fixes::Fixes::new(),
            other: None,
            groups: FromAnalysis::default(),
            grid: Grid::default(),
            turns: Latest::default(),
        }
    }

    /// For a preview. The last pod stays, under its own name, until this one is explained.
    pub fn follow(&mut self, kind: Kind, key: Key, scene: &Scene) {
        self.query = PodQuery::new(kind, key);
        self.refresh(scene);
    }

    /// Whether the list should open the page, and hand it this action.
    pub fn takes(&self, action: Action) -> bool {
        self.sections().contains(&action) || matches!(action, Action::Switch | Action::Report)
    }

    fn sections(&self) -> Vec<Action> {
        chain(SECTIONS, self.sections_of_systems()).collect()
    }

    fn sections_of_systems(&self) -> impl Iterator<Item = Action> {
        self.analysis().into_iter().flat_map(|analysis| analysis.sections()).map(|(action, _)| action)
    }

    fn analysis(&self) -> Option<&Arc<Analysis>> {
        self.analysis.get()?.as_ref()
    }

    fn section(&self) -> &dyn Section {
        match (&self.other, self.shown) {
            (Some(other), _) => other.as_ref(),
            (None, Action::Fixes) => &self.fixes,
            (None, _) => &self.steps,
        }
    }

    fn section_mut(&mut self) -> &mut dyn Section {
        match (&mut self.other, self.shown) {
            (Some(other), _) => other.as_mut(),
            (None, Action::Fixes) => &mut self.fixes,
            (None, _) => &mut self.steps,
        }
    }

    fn show(&mut self, section: Action) {
        self.shown = section;
        self.other = match section {
            Action::Matrix => Some(Box::new(matrix::Matrix::new())),
            Action::Scores => Some(Box::new(scores::Scores::new())),
            Action::Victims => Some(Box::new(victims::Victims::new())),
            Action::Details | Action::System(_) => Some(Box::new(details::Text::new(section))),
            _ => None,
        };
    }

    fn turn(&mut self, by: usize) {
        let sections = self.sections();
        let at = sections.iter().position(|section| *section == self.shown).unwrap_or(0);
        self.show(sections[(at + by) % sections.len()]);
    }

    fn switch(&mut self) -> Reply {
        let Some(constraint) = self.steps.switchable().cloned() else {
            return Reply::Say(Tone::Muted, "Select a step that removes nodes, then switch it.".into());
        };
        let switched = &mut self.query.switched;
        match switched.iter().position(|off| *off == constraint) {
            Some(index) => drop(switched.remove(index)),
            None => switched.push(constraint),
        }
        Reply::Done
    }
}

impl Screen for PodPage {
    fn refresh(&mut self, scene: &Scene) {
        let before = self.analysis().map(|analysis| analysis.query.key.clone());
        let opening = self.analysis().map_or(Action::Steps, |analysis| analysis.opening_section());
        scene.derive(&mut self.analysis, self.query.clone(), Analysis::new);
        let Some(analysis) = self.analysis().cloned() else { return };
        if before.as_ref() != Some(&analysis.query.key) {
            self.steps.start_over();
            if self.shown == opening {
                self.show(analysis.opening_section());
            }
        }
        if let Some((history, end)) = scene.history.clone() {
            self.turns.ask(&scene.workers, (analysis.query.key.clone(), end), || {
                let (key, settings) = (analysis.query.key.clone(), scene.settings.clone());
                move || history.turns(&key, &settings, end)
            });
        }
        self.steps.refresh(scene, &analysis);
        self.fixes.refresh(scene, &analysis);
        if let Some(other) = &mut self.other {
            other.refresh(scene, &analysis);
        }
        analysis.derive(scene, &mut self.groups, (), |analysis, ()| {
            NodeGroups::new(analysis.fit().cluster(), None, &Coloring::Fit(analysis.fit()))
        });
    }

    fn update(&mut self, input: &Input, _: &Scene) -> Reply {
        let action = match (self.section_mut().update(input), input) {
            (Reply::Ignored, Input::Action(action)) => *action,
            (reply, _) => return reply,
        };
        match action {
            section if self.sections().contains(&section) => self.show(section),
            Action::Right => self.turn(1),
            Action::Left => self.turn(self.sections().len() - 1),
            Action::Switch if self.shown == Action::Steps => return self.switch(),
            Action::SwitchAllOn => self.query.switched.clear(),
            Action::Map => return super::open_map(Some(self.query.clone())),
            Action::Report => return Reply::open(report::ReportPage::new(self.query.clone())),
            Action::Copy | Action::TryFix => return self.fixes.update(input),
            Action::Open => {
                let why = |spot: &analysis::PodOnNode| {
                    Reply::open(why::Why::new(self.query.clone(), spot.host().name().clone()))
                };
                return self.section().spot().map_or(Reply::Ignored, why);
            }
            _ => return Reply::Ignored,
        }
        Reply::Done
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.draw_page(canvas, area);
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let others =
            [Action::Fixes, Action::Matrix, Action::Steps, Action::Details, Action::Scores, Action::Victims];
        let others = chain!(self.sections_of_systems(), others)
            .filter(|section| *section != self.shown && self.takes(*section));
        let more = chain!(others, [Action::Map, Action::Report, Action::Yaml]).map(|action| (action, ""));
        chain!(self.section().hints(), more).filter(|_| self.analysis().is_some()).collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        self.section_mut().query()
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((self.query.kind, self.query.key.clone()))
    }
}
