//! The What-if tab: a stack of changes, tried on a copy of the cluster that follows the real one.

mod ask;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use itertools::chain;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::reader::Reader;
use crate::cluster::{Key, Kind};
use crate::diagnose::Standing;
use crate::document::Document;
use crate::simulate::{Affected, Change, Fate, Forecast, Holdup, Mistake};
use crate::tui::widgets::{Canvas, Column, Row, Slices, Sort, Table, heading, lines};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words::count;
use crate::words::simulate::{budget, change, forecast as words, holdup, mistake};
use ask::Answer;

const CHANGES_SHOWN: usize = 3;
const BUDGETS_SHOWN: usize = 2;
const DETAIL_ROWS: u16 = 3;
const CHANGES: [Action; 9] = [
    Action::Drain,
    Action::AddNodes,
    Action::Lose,
    Action::RemoveNodes,
    Action::Roll,
    Action::Label,
    Action::Taint,
    Action::Scale,
    Action::Apply,
];

impl Row for Affected {
    const SORTS: &'static [Sort<Self>] = &[
        ("Pod", |a, b| (a.pod.namespace(), &a.pod.name).cmp(&(b.pod.namespace(), &b.pod.name))),
        ("From", |a, b| a.pod.node.cmp(&b.pod.node)),
        ("To", |a, b| a.fate.node().cmp(&b.fate.node())),
        ("Fate", |a, b| a.fate.rank().cmp(&b.fate.rank())),
    ];

    fn is(&self, other: &Self) -> bool {
        (self.pod.namespace(), &self.pod.name) == (other.pod.namespace(), &other.pod.name)
    }

    fn write_text(&self, text: &mut String) {
        text.extend([self.pod.namespace(), "/", &self.pod.name, " ", words::label(&self.fate)]);
    }
}

struct Tried {
    forecast: Arc<Forecast>,
    rows: Arc<[Affected]>,
    document: Document,
}

/// A mistake comes with the place of its change.
type Outcome = Result<Tried, (usize, Mistake)>;

pub struct Sandbox {
    changes: Arc<[Change]>,
    tried: Derived<Arc<[Change]>, Outcome>,
    /// Counts the forecasts, so that the cause is worked out again for each.
    generation: u64,
    cause: Derived<(u64, Key), String>,
    table: Table<Affected>,
}

impl Sandbox {
    pub fn with(changes: Vec<Change>) -> Self {
        let (tried, cause) = Default::default();
        Self { changes: changes.into(), tried, generation: 0, cause, table: Table::new(0) }
    }

    /// Never the result of other changes than those shown.
    fn outcome(&self) -> Option<&Outcome> {
        self.tried.get_if(|(_, changes)| *changes == self.changes).filter(|_| !self.changes.is_empty())
    }

    fn forecast(&self) -> Option<&Arc<Forecast>> {
        self.outcome()?.as_ref().ok().map(|tried| &tried.forecast)
    }

    fn keep(&mut self, changes: usize) -> Reply {
        let Some(last) = self.changes.last() else {
            return Reply::Say(Tone::Muted, "There is no change.".into());
        };
        let undone = if changes + 1 == self.changes.len() { change(last) } else { "every change".into() };
        self.changes = self.changes[..changes].into();
        Reply::Say(Tone::Muted, format!("Took back: {undone}."))
    }

    fn numbered(&self) -> impl Iterator<Item = Line<'static>> {
        self.changes.iter().zip(1..).map(|(made, number)| format!("{number}. {}", change(made)).into())
    }

    fn detail(&self, forecast: &Forecast, affected: &Affected) -> Vec<Line<'static>> {
        let cause = self
            .cause
            .get_if(|(_, (_, pod))| *pod == affected.pod.key())
            .filter(|_| without_node(affected).is_some());
        chain(cause.cloned(), [words::detail(forecast, &affected.fate)]).map(Line::from).collect()
    }

    /// All that the tab has no room for.
    fn page(&self, tried: &Tried) -> Reader {
        let selected = self.table.selected().into_iter().flat_map(|row| {
            chain!([heading(row.pod.key().to_string())], self.detail(&tried.forecast, row), [Line::default()])
        });
        Reader::new("Sandbox", selected.chain(lines(&tried.document)).collect())
    }

    fn draw_forecast(&self, canvas: &mut Canvas, mut area: Rect, forecast: &Forecast) {
        let tone = match forecast.standing() {
            Standing::Stuck => Tone::Bad,
            Standing::Unknown => Tone::Warn,
            Standing::Well => Tone::Good,
        };
        canvas.text(&mut area, [tone.paint(words::headline(forecast)).into()], 2);
        canvas.line(area.take_top(1), format!("Pods: {}", words::pod_counts(forecast)));
        for found in forecast.budgets.iter().take(BUDGETS_SHOWN) {
            canvas.line(
                area.take_top(1),
                if found.blocks() { Tone::Warn } else { Tone::Muted }.paint(budget(found)),
            );
        }
        canvas.text(
            &mut area,
            Some(words::notes(forecast).join(" "))
                .filter(|notes| !notes.is_empty())
                .map(|notes| Tone::Muted.paint(notes).into()),
            1,
        );
        if forecast.pods.is_empty() {
            return;
        }
        let list = area.take_top(area.height.saturating_sub(DETAIL_ROWS + 1));
        let list = canvas.panel(list, self.table.title("Pods"), true);
        let columns =
            [Column::name("Pod"), Column::text("Fate"), Column::text("From").optional(), Column::text("To")];
        self.table.draw(canvas, list, true, &columns, |Affected { pod, fate }| {
            vec![
                pod.key().to_string().into(),
                tone_of(fate).paint(words::label(fate)).into(),
                Tone::Muted.paint(pod.node.as_deref().unwrap_or_default()).into(),
                fate.node().map_or("", |node| node).into(),
            ]
        });
        if let Some(selected) = self.table.selected() {
            let mut area = canvas.panel(area, selected.pod.key().to_string(), false);
            canvas.text(&mut area, self.detail(forecast, selected), DETAIL_ROWS);
        }
    }
}

/// Why it has no node, which takes an evaluation to tell.
fn without_node(affected: &Affected) -> Option<Holdup> {
    match &affected.fate {
        Fate::Stranded(holdup @ Holdup::NoNode(_)) => Some(holdup.clone()),
        Fate::Unknown(pod) => Some(Holdup::Unknown(pod.clone())),
        _ => None,
    }
}

fn tone_of(fate: &Fate) -> Tone {
    match fate {
        Fate::Stranded(_) | Fate::Lost => Tone::Bad,
        Fate::Held(_) | Fate::Unknown(_) | Fate::Misplaced => Tone::Warn,
        Fate::Freed(_) | Fate::Added(_) => Tone::Good,
        Fate::Moved(_) | Fate::Removed => Tone::Plain,
    }
}

impl Screen for Sandbox {
    fn refresh(&mut self, scene: &Scene) {
        if !self.changes.is_empty() {
            let is_new = scene.derive(&mut self.tried, self.changes.clone(), |scene, changes| {
                let forecast = Forecast::of(&scene.cluster, &scene.settings, &changes)?;
                let shown = forecast.pods.iter().filter(|affected| scene.shows(affected.pod.namespace()));
                let document = words::document(&changes, &forecast, &scene.settings);
                Ok(Tried { rows: shown.cloned().collect(), document, forecast: Arc::new(forecast) })
            });
            self.generation += u64::from(is_new);
        }
        let rows = self.outcome().and_then(|outcome| Some(outcome.as_ref().ok()?.rows.clone()));
        self.table.show(&scene.workers, rows.as_ref());
        let selected = self.table.selected().and_then(|row| Some((row.pod.key(), without_node(row)?)));
        if let Some((forecast, (pod, found))) = self.forecast().cloned().zip(selected) {
            scene.derive(&mut self.cause, (self.generation, pod), move |scene, _| {
                holdup(&found, &forecast.cluster, &scene.settings)
            });
        }
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match input {
            Input::Action(action) if *action == Action::TakeBack || action.name() == "undo" => {
                self.keep(self.changes.len().saturating_sub(1))
            }
            Input::Action(Action::StartOver) => self.keep(0),
            Input::Action(Action::Open) => self
                .outcome()
                .and_then(|outcome| outcome.as_ref().ok())
                .map_or(Reply::Done, |tried| Reply::open(self.page(tried))),
            Input::Action(action) if CHANGES.contains(action) => {
                let cluster = self.forecast().map_or(&scene.cluster, |forecast| &forecast.cluster);
                ask::first(*action, cluster, scene).map_or(Reply::Ignored, Reply::Ask)
            }
            Input::Answer(action, text) => match ask::answer(*action, text, scene) {
                Some(Answer::Whole(Ok(change))) => {
                    self.changes = self.changes.iter().cloned().chain([change]).collect();
                    Reply::Done
                }
                Some(Answer::Whole(Err(problem))) => Reply::Say(Tone::Bad, format!("No change: {problem}.")),
                Some(Answer::Partial(prompt)) => Reply::Ask(prompt),
                None => Reply::Ignored,
            },
            _ => self.table.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, mut area: Rect) {
        let busy = if self.tried.is_busy() && !self.changes.is_empty() { " · working…" } else { "" };
        let banner =
            format!(" Nothing here touches the cluster · {}{busy}", count(self.changes.len(), "change"));
        canvas.line(
            area.take_top(1),
            vec![Tone::Warn.paint(" SANDBOX ").reversed().bold(), Tone::Warn.paint(banner)],
        );
        if self.changes.is_empty() {
            let keys = CHANGES.map(|action| canvas.hint(action, action.binding().help));
            let mut area = canvas.panel(area, "Try a change", true);
            return canvas.text(&mut area, keys, u16::MAX);
        }
        let first_shown = self.changes.len().saturating_sub(CHANGES_SHOWN);
        for line in self.numbered().skip(first_shown) {
            canvas.line(area.take_top(1), line);
        }
        match self.outcome() {
            None => canvas.notice(area, ["Placing pods…".into()]),
            Some(Ok(tried)) => self.draw_forecast(canvas, area, &tried.forecast),
            Some(Err((place, found))) => {
                let problem = format!("Change {} cannot be made: {}", place + 1, mistake(found));
                let way_out = canvas.hint(Action::TakeBack, "takes back the last change");
                canvas.text(&mut area, [Tone::Bad.paint(problem).into(), way_out], u16::MAX);
            }
        }
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let of_result = [(Action::TakeBack, ""), (Action::Open, "details")]
            .into_iter()
            .filter(|_| !self.changes.is_empty());
        of_result.chain(CHANGES.map(|action| (action, ""))).collect()
    }

    fn lags_behind_search(&self) -> bool {
        self.table.lags_behind_search()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((Kind::Pod, self.table.selected()?.pod.key()))
    }
}
