//! The page of one queue: the work that waits, in order, and then the work that holds its quota.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::quota::{Gauge, legend};
use crate::cluster::{Key, Kind, Str};
use crate::systems::kueue::books::Books;
use crate::systems::kueue::verdict::Verdict;
use crate::systems::kueue::{finding, words};
use crate::tui::widgets::{Canvas, Column, Row, Slices, Table};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone, views};

pub struct WorkRow {
    key: Key,
    name: String,
    subject: Option<(Kind, Key)>,
    position: Option<usize>,
    priority: i32,
    since: Option<Timestamp>,
    state: (Tone, &'static str),
    amounts: String,
    cause: String,
}

impl Row for WorkRow {
    fn is(&self, other: &Self) -> bool {
        self.key == other.key
    }

    fn write_text(&self, text: &mut String) {
        text.extend([&self.name, " ", self.state.1]);
    }
}

pub struct Contents {
    gauges: Vec<Gauge>,
    rows: Arc<[WorkRow]>,
}

fn contents(scene: &Scene, queue: Str) -> Contents {
    let (cluster, books) = (&scene.cluster, Books::of(&scene.cluster));
    let all = books
        .waiting(&queue)
        .chain(books.register.holding(&queue))
        .filter(|work| scene.shows(&work.key.namespace));
    let rows = all.map(|work| {
        let verdict = Verdict::of(cluster, &books, work.clone());
        let tone = match verdict.waits_its_turn() {
            _ if work.is_admitted() => Tone::Good,
            Some(false) => Tone::Bad,
            _ => Tone::Warn,
        };
        let row = WorkRow {
            key: work.key.clone(),
            name: Key::new(work.key.namespace.clone(), work.name().clone()).to_string(),
            subject: finding::subject(cluster, work).map(|object| (object.kind(), object.key())),
            position: verdict.position,
            priority: work.priority,
            since: work.grant.as_ref().map_or(work.since, |grant| grant.at),
            state: (tone, words::tag(&verdict)),
            amounts: if work.grant.is_some() { words::charges(work) } else { words::requests(work) },
            cause: words::cause(cluster, &verdict),
        };
        ((work.grant.is_some(), row.position.unwrap_or(usize::MAX)), row)
    });
    let rows = rows.sorted_by_key(|(order, _)| *order).map(|(_, row)| row).collect();
    Contents {
        gauges: books.seat(cluster, &queue).map(|seat| Gauge::all(&seat.tree, seat.unit)).unwrap_or_default(),
        rows,
    }
}

pub struct QueuePage {
    pub queue: Str,
    contents: Derived<Str, Contents>,
    table: Table<WorkRow>,
}

impl QueuePage {
    pub fn new(queue: Str) -> Self {
        Self { queue, contents: Derived::default(), table: Table::new(1) }
    }

    pub fn draw_focused(&self, canvas: &mut Canvas, mut area: Rect, is_focused: bool) {
        let gauges = self.contents.get().map_or(&[][..], |contents| &contents.gauges);
        let shown = gauges.len().min(usize::from(area.height / 3).max(1));
        let mut title = Line::from(Tone::Strong.paint(self.queue.to_string()));
        title.extend(legend());
        let mut top = canvas.panel(area.take_top(shown as u16 + 1), title, false);
        let fullest = gauges
            .iter()
            .enumerate()
            .sorted_by(|(_, a), (_, b)| b.by_load(a))
            .take(shown)
            .sorted_by_key(|(place, _)| *place);
        canvas.text(&mut top, fullest.map(|(_, gauge)| gauge.line()), u16::MAX);
        if let Some(row) = self.table.selected().filter(|_| is_focused && area.height > 8) {
            let mut foot = canvas.panel(area.take_bottom(4), Tone::Strong.paint(row.name.clone()), false);
            canvas.text(&mut foot, [row.cause.as_str().into()], 3);
        }
        let area = canvas.panel(area, self.table.title("Waiting, then holding"), is_focused);
        let columns = [
            Column::number("#"),
            Column::name("Work"),
            Column::text("State"),
            Column::number("Priority").optional(),
            Column::number("Age").optional(),
            Column::prose("Quota"),
        ];
        let scene = canvas.scene;
        self.table.draw(canvas, area, is_focused, &columns, |row| {
            vec![
                row.position.map(|position| position.to_string()).unwrap_or_default().into(),
                row.name.as_str().into(),
                row.state.0.paint(row.state.1).into(),
                row.priority.to_string().into(),
                Tone::Muted.paint(scene.age(row.since)).into(),
                Tone::Muted.paint(&row.amounts).into(),
            ]
        });
    }
}

impl Screen for QueuePage {
    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.contents, self.queue.clone(), contents);
        self.table.show(&scene.workers, self.contents.get().map(|contents| &contents.rows));
    }

    fn update(&mut self, input: &Input, _: &Scene) -> Reply {
        match (input, self.subject()) {
            (Input::Action(Action::Open | Action::Right), Some((kind, key))) => views::explain(kind, key),
            _ => self.table.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.draw_focused(canvas, area, true);
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        vec![(Action::Open, "explain"), (Action::Find, ""), (Action::Yaml, "")]
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        self.table.selected()?.subject.clone()
    }
}
