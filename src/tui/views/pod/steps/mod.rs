//! The constraints as a funnel, and the nodes that the selected step removes.

mod drawing;

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;

use super::analysis::{Analysis, FromAnalysis, PodOnNode};
use super::section::Section;
use crate::diagnose::Step;
use crate::merge::{Constraint, Sourced};
use crate::tui::widgets::{Canvas, Row, Table};
use crate::tui::{Action, Input, Reply, Scene};
use crate::words::{self, count};

const STEPS: u8 = 0;
const NODES: u8 = 1;

#[derive(Clone, Debug, PartialEq)]
enum Stage {
    AllNodes,
    Step(Sourced),
    /// It only ranks the nodes.
    Preference(Sourced),
    Fitting,
}

struct StepRow {
    stage: Stage,
    step: Option<Step>,
    text: String,
}

impl Stage {
    fn sourced(&self) -> Option<&Sourced> {
        match self {
            Self::Step(sourced) | Self::Preference(sourced) => Some(sourced),
            Self::AllNodes | Self::Fitting => None,
        }
    }
}

impl Row for StepRow {
    fn is(&self, other: &Self) -> bool {
        match self.stage.sourced().zip(other.stage.sourced()) {
            Some((ours, other)) => (&ours.constraint, &ours.origin) == (&other.constraint, &other.origin),
            None => self.stage == other.stage,
        }
    }
}

struct Listing {
    title: String,
    /// The step that the nodes are listed for.
    constraint: Option<usize>,
    spots: Arc<[PodOnNode]>,
}

pub struct Steps {
    rows: Option<(Arc<Analysis>, Arc<[StepRow]>)>,
    steps: Table<StepRow>,
    listing: FromAnalysis<(Stage, Option<Step>), Listing>,
    nodes: Table<PodOnNode>,
    is_on_nodes: bool,
    /// Until the user moves, the selection stays on the step that stands in the way.
    has_moved: bool,
}

fn rows(analysis: &Analysis) -> Arc<[StepRow]> {
    let constraints = &analysis.fit().merged().constraints;
    let row = |stage: Stage, step: Option<Step>| {
        let plain = if stage == Stage::AllNodes { "all nodes" } else { "nodes that fit" };
        StepRow { text: stage.sourced().map_or(plain.to_owned(), words::sourced), stage, step }
    };
    let fits = !analysis.fit().fitting().is_clear();
    chain!(
        [row(Stage::AllNodes, None)],
        analysis
            .steps
            .iter()
            .map(|step| row(Stage::Step(constraints[step.constraint].clone()), Some(step.clone()))),
        fits.then(|| row(Stage::Fitting, None)),
        constraints
            .iter()
            .filter(|sourced| fits && !sourced.constraint.is_hard())
            .map(|sourced| row(Stage::Preference(sourced.clone()), None)),
    )
    .collect()
}

fn listing(analysis: &Arc<Analysis>, (stage, step): (Stage, Option<Step>)) -> Listing {
    let (fit, placement) = (analysis.fit(), &analysis.explanation.placement);
    let nodes = fit.cluster().nodes();
    let verb = |number: usize, verb: &str| {
        format!("{} {verb}{}", count(number, "node"), if number == 1 { "s" } else { "" })
    };
    let constraint = step.as_ref().map(|step| step.constraint);
    let (title, ids) = match (stage, step) {
        (Stage::Step(sourced), Some(step)) => {
            let (removed, unknown) = (step.removed.count_ones(..), step.unknown.count_ones(..));
            let earlier = &step.on_the_last.as_ref().unwrap_or(fit.sweep(step.constraint)).failed;
            let (title, shown) = match (removed, unknown) {
                _ if step.stops_pod => ("It stops the pod before any node is looked at".into(), nodes.none()),
                (0, 0) if earlier.is_clear() && step.on_the_last.is_some() => {
                    ("The nodes that got furthest would pass this step".into(), nodes.none())
                }
                (0, 0) if earlier.is_clear() => ("Every node passes this step".into(), step.removed.clone()),
                (0, 0) => (
                    format!("{} this too, after an earlier step", verb(earlier.count_ones(..), "fail")),
                    earlier.clone(),
                ),
                (0, _) => (format!("Unknown on {}", count(unknown, "node")), step.unknown.clone()),
                _ if !sourced.on => {
                    (format!("Switching it off lets {} past", count(removed, "node")), step.removed.clone())
                }
                _ => (format!("{} here", verb(removed, "fail")), &step.removed | &step.unknown),
            };
            (title, placement.removed_by(&Step { removed: shown, ..step }))
        }
        (Stage::AllNodes, _) => {
            ("All nodes, the nearest to fitting first".into(), super::matrix::nearest_first(fit))
        }
        _ => {
            let ranking = placement.scores().ranking(nodes).into_iter().map(|(node, _)| node).collect_vec();
            (format!("{}, the best first", verb(ranking.len(), "fit")), ranking)
        }
    };
    Listing { title, constraint, spots: ids.into_iter().map(|node| analysis.spot(node)).collect() }
}

impl Steps {
    pub fn new() -> Self {
        let (steps, nodes) = (Table::new(STEPS), Table::new(NODES));
        Self {
            rows: None,
            steps,
            listing: FromAnalysis::default(),
            nodes,
            is_on_nodes: false,
            has_moved: false,
        }
    }

    pub fn start_over(&mut self) {
        self.has_moved = false;
        self.steps.start_over();
        self.nodes.start_over();
    }

    /// The constraint that the switch key would turn off or on.
    pub fn switchable(&mut self) -> Option<&Constraint> {
        self.has_moved = true;
        self.steps
            .selected()
            .filter(|row| row.step.is_some())?
            .stage
            .sourced()
            .map(|sourced| &sourced.constraint)
    }
}

impl Section for Steps {
    fn refresh(&mut self, scene: &Scene, analysis: &Arc<Analysis>) {
        if self.rows.as_ref().is_none_or(|(shown, _)| !Arc::ptr_eq(shown, analysis)) {
            self.rows = Some((analysis.clone(), rows(analysis)));
        }
        self.steps.show(&scene.workers, self.rows.as_ref().map(|(_, rows)| rows));
        if !self.has_moved {
            let blocker = analysis.explanation.placement.feasibility.blocker();
            let _ = self
                .steps
                .select(|row| row.step.as_ref().is_some_and(|step| Some(step.constraint) == blocker))
                || self.steps.select(|row| row.stage == Stage::Fitting)
                || self.steps.select(|row| row.step.as_ref().is_some_and(|step| !step.unknown.is_clear()));
        }
        if let Some(row) = self.steps.selected() {
            analysis.derive(scene, &mut self.listing, (row.stage.clone(), row.step.clone()), listing);
        }
        self.nodes.show(&scene.workers, self.listing.get().map(|listing| &listing.spots));
        if self.nodes.is_searched() {
            self.is_on_nodes = true;
        } else if self.nodes.is_empty() {
            self.is_on_nodes = false;
        }
    }

    fn update(&mut self, input: &Input) -> Reply {
        self.is_on_nodes = input.pane().map_or(self.is_on_nodes, |pane| pane == NODES);
        match (input, self.is_on_nodes) {
            (Input::Action(Action::NextPane | Action::Open), false) => self.is_on_nodes = true,
            (Input::Action(Action::NextPane | Action::Back), true) => self.is_on_nodes = false,
            (_, true) => return self.nodes.update(input).into(),
            (_, false) if self.steps.update(input) => {
                self.has_moved = true;
                self.nodes.start_over();
            }
            _ => return Reply::Ignored,
        }
        Reply::Done
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, analysis: &Analysis) {
        self.draw_focused(canvas, area, analysis, true);
    }

    fn hints(&self) -> Vec<(Action, &'static str)> {
        let switch =
            self.steps.selected().filter(|row| row.step.is_some()).and_then(|row| row.stage.sourced());
        let switch =
            switch.map(|sourced| (Action::Switch, if sourced.on { "switch off" } else { "switch on" }));
        let open = (!self.nodes.is_empty())
            .then_some((Action::Open, if self.is_on_nodes { "why" } else { "nodes" }));
        chain!(switch, open).collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.nodes.query())
    }

    fn spot(&self) -> Option<&PodOnNode> {
        self.nodes.selected()
    }
}
