//! The Risks tab: what would leave a workload short next.

use std::sync::Arc;

use itertools::chain;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::map::Map;
use super::risk_watch::RiskWatch;
use super::sandbox::Sandbox;
use super::{marks, side_by_side};
use crate::cluster::{Key, Kind};
use crate::document::Document;
use crate::remedy::Precaution;
use crate::runtime::evaluation::Latest;
use crate::simulate::{Peril, Risk, RiskKind, Risks};
use crate::tui::widgets::{Canvas, Column, Row, Scroll, Sort, Table, lines};
use crate::tui::{Action, Input, Reply, Scene, Screen, Tone};
use crate::words::remedy::precaution;
use crate::words::simulate::risks as words;

impl Row for Risk {
    const SORTS: &'static [Sort<Self>] = &[
        ("Kind", |a, b| a.scenario.kind().cmp(&b.scenario.kind())),
        ("Workload", |a, b| a.outcome.key.cmp(&b.outcome.key)),
    ];

    fn is(&self, other: &Self) -> bool {
        identity(self) == identity(other)
    }

    fn write_text(&self, text: &mut String) {
        text.push_str(&format!(
            "{} {} {}",
            words::workload(self),
            <&str>::from(self.scenario.kind()),
            self.places.join(" ")
        ));
    }
}

type Identity = (RiskKind, Key, std::mem::Discriminant<Peril>, Option<crate::diagnose::Stage>);

fn identity(risk: &Risk) -> Identity {
    (
        risk.scenario.kind(),
        risk.outcome.key.clone(),
        std::mem::discriminant(&risk.peril),
        risk.outcome.holdup.as_ref().map(|holdup| holdup.stage()),
    )
}

struct Detail {
    document: Document,
    command: String,
}

pub struct RiskList {
    watch: RiskWatch,
    shown: Option<(Arc<Risks>, Arc<[Risk]>)>,
    /// Counts what has been shown.
    generation: u64,
    table: Table<Risk>,
    detail: Latest<(u64, Identity), Detail>,
    scroll: Scroll,
    is_reading: bool,
}

impl RiskList {
    pub fn new() -> Self {
        let (watch, detail) = Default::default();
        Self {
            watch,
            shown: None,
            generation: 0,
            table: Table::new(0),
            detail,
            scroll: Scroll::new(1),
            is_reading: false,
        }
    }

    fn detail(&self) -> Option<&Detail> {
        let selected = identity(self.table.selected()?);
        self.detail.get_if(|(_, risk)| *risk == selected)
    }
}

impl Screen for RiskList {
    fn refresh(&mut self, scene: &Scene) {
        match self.watch.refresh(scene) {
            Some(risks) if self.shown.as_ref().is_some_and(|(shown, _)| Arc::ptr_eq(shown, &risks)) => {}
            risks => {
                self.shown = risks.map(|risks| (risks.clone(), risks.all.as_slice().into()));
                self.generation += 1;
            }
        }
        self.table.show(&scene.workers, self.shown.as_ref().map(|(_, rows)| rows));
        let Some(((risks, _), risk)) = self.shown.as_ref().zip(self.table.selected()) else { return };
        self.detail.ask(&scene.workers, (self.generation, identity(risk)), || {
            let (risks, risk, scene) = (risks.clone(), risk.clone(), scene.clone());
            move || {
                let first = precaution(
                    &Precaution::against(&risk, &risks, &scene.settings, true),
                    &risk,
                    &scene.shell(),
                );
                let mut document = Document::default();
                document
                    .paragraph(words::cause(&risk, &risks, &scene.settings, true))
                    .list([words::first_item(&first)]);
                document.heading("Also").bullets(words::notes(&risks));
                Detail { document, command: first.command }
            }
        });
    }

    fn update(&mut self, input: &Input, _: &Scene) -> Reply {
        match (input, self.table.selected()) {
            (Input::Action(Action::Open), Some(risk)) => Reply::open(Sandbox::with(vec![risk.change()])),
            (Input::Action(Action::Map), _) => Reply::open(Map::of_risks(self.watch.clone())),
            (Input::Action(Action::Copy), _) if let Some(detail) = self.detail() => {
                Reply::Copy("the command", detail.command.clone())
            }
            (Input::Action(Action::NextPane), _) => {
                self.is_reading ^= true;
                Reply::Done
            }
            (Input::Wheel { pane: 1, .. }, _) => self.scroll.update(input).into(),
            (Input::Action(_), _) if self.is_reading => self.scroll.update(input).into(),
            _ => self.table.update(input).then(|| self.scroll.go_to(0)).is_some().into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (list, pane) = side_by_side(canvas, area, 110, self.table.len());
        let mut title = self.table.title("Risks");
        title.push_span(Tone::Muted.paint(self.watch.progress()));
        let list = canvas.panel(list, title, !self.is_reading);
        let Some(risk) = self.table.selected() else {
            let text: Vec<Line> = match &self.shown {
                _ if self.table.is_searched() => vec!["No risk matches.".into()],
                Some((risks, _)) if risks.is_complete => chain(
                    [marks::marked(risks.standing().is_well(), words::headline(risks))],
                    words::notes(risks).into_iter().map(Line::from),
                )
                .collect(),
                _ => vec![Tone::Muted.paint("Playing the scenarios…").into()],
            };
            return canvas.notice(list, text);
        };
        let columns =
            [Column::name("Workload"), Column::number("Ready"), Column::text("Kind"), Column::name("On")];
        self.table.draw(canvas, list, !self.is_reading, &columns, |risk| {
            let tone = if risk.health().ready == 0 { Tone::Bad } else { Tone::Warn };
            vec![
                marks::name(&risk.outcome.key),
                tone.paint(risk.health().to_string()).into(),
                <&str>::from(risk.scenario.kind()).into(),
                Tone::Muted.paint(words::scenario(risk)).into(),
            ]
        });
        let pane = canvas.panel(pane, Tone::Strong.paint(words::workload(risk)), self.is_reading);
        match self.detail() {
            Some(detail) => self.scroll.draw(canvas, pane, lines(&detail.document)),
            None => canvas.notice(pane, [Tone::Muted.paint("Trying fixes…").into()]),
        }
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let on_risk = [(Action::Open, "in the sandbox"), (Action::Copy, "copy command")]
            .into_iter()
            .filter(|_| !self.table.is_empty());
        on_risk
            .chain([Action::Map, Action::Find, Action::NextPane, Action::Sort].map(|action| (action, "")))
            .collect()
    }

    fn lags_behind_search(&self) -> bool {
        self.table.lags_behind_search()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        self.table.selected().map(|risk| (risk.outcome.kind, risk.outcome.key.clone()))
    }
}
