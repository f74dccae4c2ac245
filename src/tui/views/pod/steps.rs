//! The constraints as a funnel, and the nodes that the selected step removes.

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::section::Section;
use super::study::{FromStudy, Spot, Study};
use super::verdict;
use crate::advice::Step;
use crate::merge::{Constraint, Sourced};
use crate::tui::views::marks::{mark, marked};
use crate::tui::widgets::{Canvas, Column, Row, Slices, Table, bar, load, wrap};
use crate::tui::{Action, Input, Reply, Scene, Tone};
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
            Some((own, other)) => (&own.constraint, &own.origin) == (&other.constraint, &other.origin),
            None => self.stage == other.stage,
        }
    }
}

struct Listing {
    title: String,
    /// The step that the nodes are listed for.
    constraint: Option<usize>,
    spots: Arc<[Spot]>,
}

pub struct Steps {
    rows: Option<(Arc<Study>, Arc<[StepRow]>)>,
    steps: Table<StepRow>,
    listing: FromStudy<(Stage, Option<Step>), Listing>,
    nodes: Table<Spot>,
    is_on_nodes: bool,
    /// Until the user moves, the selection stays on the step that stands in the way.
    has_moved: bool,
}

fn rows(study: &Study) -> Arc<[StepRow]> {
    let constraints = &study.fit().merged().constraints;
    let row = |stage: Stage, step: Option<Step>| {
        let plain = if stage == Stage::AllNodes { "all nodes" } else { "nodes that fit" };
        StepRow { text: stage.sourced().map_or(plain.to_owned(), words::sourced), stage, step }
    };
    let fits = !study.fit().fitting().is_clear();
    chain!(
        [row(Stage::AllNodes, None)],
        study
            .steps
            .iter()
            .map(|step| row(Stage::Step(constraints[step.constraint].clone()), Some(step.clone()))),
        fits.then(|| row(Stage::Fitting, None)),
        constraints
            .iter()
            .filter(|own| !own.constraint.is_hard())
            .map(|own| row(Stage::Preference(own.clone()), None)),
    )
    .collect()
}

fn listing(study: &Arc<Study>, (stage, step): (Stage, Option<Step>)) -> Listing {
    let (fit, placement) = (study.fit(), &study.explanation.placement);
    let nodes = fit.cluster().nodes();
    let verb = |number: usize, verb: &str| {
        format!("{} {verb}{}", count(number, "node"), if number == 1 { "s" } else { "" })
    };
    let constraint = step.as_ref().map(|step| step.constraint);
    let (title, ids) = match (stage, step) {
        (Stage::Step(sourced), Some(step)) => {
            let (removed, unknown) = (step.removed.count_ones(..), step.unknown.count_ones(..));
            let earlier = &fit.sweep(step.constraint).failed;
            let (title, shown) = match (removed, unknown) {
                (0, 0) if earlier.is_clear() => ("Every node passes this step".into(), step.removed.clone()),
                (0, 0) => (
                    format!("{} this too, after an earlier step", verb(earlier.count_ones(..), "fail")),
                    earlier.clone(),
                ),
                (0, _) => (format!("Unknown on {}", count(unknown, "node")), step.unknown.clone()),
                _ if !sourced.on => {
                    (format!("{} would fail here", count(removed, "node")), step.removed.clone())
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
    Listing { title, constraint, spots: ids.into_iter().map(|node| study.spot(node)).collect() }
}

impl Steps {
    pub fn new() -> Self {
        let (steps, nodes) = (Table::new(STEPS), Table::new(NODES));
        Self { rows: None, steps, listing: FromStudy::default(), nodes, is_on_nodes: false, has_moved: false }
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

    /// The rows that it takes to show every step, and some nodes.
    pub fn height(&self, most_nodes: usize) -> u16 {
        u16::try_from(self.steps.len() + 3 + self.nodes.len().min(most_nodes)).unwrap_or(u16::MAX)
    }

    pub fn draw_focused(&self, canvas: &mut Canvas, mut area: Rect, study: &Study, is_focused: bool) {
        let (wanted, has_nodes) = (self.steps.len() as u16 + 1, is_focused || area.height >= self.height(1));
        let least_for_nodes =
            if has_nodes { (self.nodes.len().min(4) as u16 + 1).min(area.height / 2) } else { 0 };
        let top = area.take_top(wanted.min(area.height - least_for_nodes));
        let text_width = self.draw_steps(canvas, top.padded(), study, is_focused && !self.is_on_nodes);
        if let Some(listing) = self.listing.get().filter(|_| has_nodes) {
            self.draw_nodes(canvas, area, listing, text_width, is_focused && self.is_on_nodes);
        }
    }

    /// Returns the room that the steps' texts got.
    fn draw_steps(&self, canvas: &mut Canvas, area: Rect, study: &Study, is_focused: bool) -> usize {
        let (total, bar_width) = (study.fit().cluster().nodes().len(), if area.width < 90 { 10 } else { 20 });
        let digits = total.to_string().len();
        let left = |left: usize, tone| {
            let number = if left == 0 { Tone::Bad } else { Tone::Plain }.paint(format!(" {left:digits$}"));
            Line::from_iter(chain!(bar(left as f64, total as f64, bar_width, tone), [number]))
        };
        let columns =
            [Column::prose("Step"), Column::text("From"), Column::text("Nodes left"), Column::text("")];
        let widths = self.steps.draw(canvas, area, is_focused, &columns, |row| {
            let origin = row.stage.sourced().map(|sourced| sourced.origin.to_string()).unwrap_or_default();
            let (text, left, note) = match (&row.stage, &row.step) {
                (Stage::Step(sourced), _) if !sourced.on => (
                    Tone::Muted.paint(&row.text).crossed_out(),
                    Tone::Warn.paint("switched off").into(),
                    Line::default(),
                ),
                (_, Some(step)) => {
                    let note = match (step.removed.count_ones(..), step.unknown.count_ones(..)) {
                        _ if step.stops_pod => Tone::Bad.paint("stops it"),
                        (0, 0) => Tone::Muted.paint(""),
                        (0, unknown) => Tone::Warn.paint(format!("{unknown}?")),
                        (removed, _) => {
                            if step.left == 0 { Tone::Bad } else { Tone::Muted }.paint(format!("−{removed}"))
                        }
                    };
                    let tone = if step.unknown.is_clear() { Tone::Accent } else { Tone::Warn };
                    (row.text.as_str().into(), left(step.left, tone), note.into())
                }
                (Stage::AllNodes, _) => {
                    (Tone::Muted.paint(&row.text), left(total, Tone::Accent), Line::default())
                }
                (Stage::Fitting, _) => (
                    Tone::Good.paint(&row.text),
                    left(study.fit().fitting().count_ones(..), Tone::Good),
                    mark(Some(true)).into(),
                ),
                _ => (Tone::Muted.paint(&row.text), Tone::Muted.paint("only ranks").into(), Line::default()),
            };
            vec![text.into(), Tone::Muted.paint(origin).into(), left, note]
        });
        widths.first().copied().unwrap_or(0)
    }

    fn draw_nodes(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        listing: &Listing,
        text_width: usize,
        is_focused: bool,
    ) {
        let mut title = Line::from(Tone::Strong.paint(&listing.title));
        title.extend(self.nodes.search_label());
        let mut area = canvas.panel(area, title, is_focused);
        if let Some(row) =
            self.steps.selected().filter(|row| row.text.width() > text_width && area.height > 3)
        {
            canvas.text(&mut area, [Line::from(vec!["  ".into(), Tone::Muted.paint(&row.text)])], 2);
        }
        // A narrow row cuts its reason short, so the selected node's are given in full.
        let has_room = usize::from(area.height) >= self.nodes.len() + 2 || (is_focused && area.height >= 5);
        if let Some(spot) = self.nodes.selected().filter(|_| area.width < 100 && has_room) {
            let reasons = wrap(verdict::reasons(spot), area.width);
            let spare =
                usize::from(area.height).saturating_sub(self.nodes.len()).max(usize::from(area.height / 2));
            let mut foot = area.take_bottom(reasons.len().min(spare) as u16);
            canvas.text(&mut foot, reasons, u16::MAX);
        }
        let columns =
            [Column::name(""), Column::prose(""), Column::text("").optional(), Column::text("").optional()];
        self.nodes.draw(canvas, area, is_focused, &columns, |spot| {
            let fit = spot.study.fit();
            let own = listing.constraint.filter(|_| {
                listing.spots.first().is_some_and(|first| Arc::ptr_eq(&first.study, &spot.study))
            });
            let findings = own.map(|constraint| fit.findings_of(constraint, spot.node)).unwrap_or_default();
            let Some(first) = findings.first() else {
                return vec![spot.name().into(), verdict::in_brief(spot), Line::default(), Line::default()];
            };
            let reasons = findings.iter().map(|finding| words::reason(&finding.reason)).unique().join("; ");
            let constraints = &fit.merged().constraints;
            let others = fit.failed_on(spot.node).filter(|other| Some(*other) != own);
            let also = match others
                .map(|other| super::matrix::short_name(&constraints[other].constraint))
                .unique()
                .join(", ")
            {
                none if none.is_empty() && first.fault.is_some() => Tone::Good.paint("only this"),
                none if none.is_empty() => Tone::Muted.paint(none),
                others => Tone::Muted.paint(format!("also {others}")),
            };
            let fullness = match &constraints[first.constraint].constraint {
                Constraint::Request { resource, .. } if first.fault.is_some() && area.width >= 100 => {
                    load(spot.host().demand.requests.get(resource), spot.host().allocatable.get(resource), 8)
                }
                _ => Line::default(),
            };
            vec![spot.name().into(), marked(verdict::passes(first), reasons), also.into(), fullness]
        });
    }
}

impl Section for Steps {
    fn refresh(&mut self, scene: &Scene, study: &Arc<Study>) {
        if self.rows.as_ref().is_none_or(|(shown, _)| !Arc::ptr_eq(shown, study)) {
            self.rows = Some((study.clone(), rows(study)));
        }
        self.steps.show(&scene.workers, self.rows.as_ref().map(|(_, rows)| rows));
        if !self.has_moved {
            let blocker = study.explanation.placement.fitness.blocker();
            let _ = self
                .steps
                .select(|row| row.step.as_ref().is_some_and(|step| Some(step.constraint) == blocker))
                || self.steps.select(|row| row.stage == Stage::Fitting)
                || self.steps.select(|row| row.step.as_ref().is_some_and(|step| !step.unknown.is_clear()));
        }
        if let Some(row) = self.steps.selected() {
            study.derive(scene, &mut self.listing, (row.stage.clone(), row.step.clone()), listing);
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

    fn draw(&self, canvas: &mut Canvas, area: Rect, study: &Study) {
        self.draw_focused(canvas, area, study, true);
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

    fn spot(&self) -> Option<&Spot> {
        self.nodes.selected()
    }
}
