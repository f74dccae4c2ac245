//! The Queues tab: each tree of cohorts, and the queue under the cursor.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::quota::{Gauge, legend};
use super::works::QueuePage;
use crate::cluster::{Key, Kind, Str};
use crate::systems::kueue::api::{ClusterQueue, Cohort, Workload};
use crate::systems::kueue::books::Books;
use crate::systems::kueue::tree::{Tree, UnitId};
use crate::systems::kueue::words;
use crate::tui::views::side_by_side;
use crate::tui::widgets::{Canvas, Column, Row, Table};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words::gap;

struct UnitRow {
    kind: Kind,
    name: Str,
    /// The lines of the tree before its name.
    lead: String,
    waiting: usize,
    holding: usize,
    trouble: Option<String>,
    gauges: Vec<Gauge>,
}

impl Row for UnitRow {
    fn is(&self, other: &Self) -> bool {
        (self.kind, &self.name) == (other.kind, &other.name)
    }

    fn write_text(&self, text: &mut String) {
        text.push_str(&self.name);
    }
}

/// `indent` goes before the lines of its children.
fn add_rows(books: &Books, tree: &Tree, unit: UnitId, lead: String, indent: &str, rows: &mut Vec<UnitRow>) {
    let (found, place) = (&tree.units[unit], rows.len());
    rows.push(UnitRow {
        kind: if found.queue.is_some() { ClusterQueue::KIND } else { Cohort::KIND },
        name: found.name.clone(),
        lead,
        waiting: found.queue.as_ref().map_or(0, |_| books.waiting(&found.name).count()),
        holding: found.holders.len(),
        trouble: found.inactivity.as_ref().map(words::inactivity),
        gauges: Gauge::all(tree, unit),
    });
    for (number, child) in found.children.iter().sorted_by_key(|child| &tree.units[**child].name).enumerate()
    {
        let (fork, stem) = if number + 1 == found.children.len() { ("└ ", "  ") } else { ("├ ", "│ ") };
        let first = rows.len();
        add_rows(books, tree, *child, format!("{indent}{fork}"), &format!("{indent}{stem}"), rows);
        rows[place].waiting += rows[first].waiting;
        rows[place].holding += rows[first].holding;
    }
}

fn rows(scene: &Scene, (): ()) -> Arc<[UnitRow]> {
    let (books, mut rows) = (Books::of(&scene.cluster), Vec::new());
    books.trees(&scene.cluster).for_each(|tree| add_rows(&books, tree, 0, String::new(), "", &mut rows));
    rows.into()
}

pub struct Queues {
    rows: Derived<(), Arc<[UnitRow]>>,
    table: Table<UnitRow>,
    preview: Option<QueuePage>,
}

impl Queues {
    pub fn new() -> Self {
        Self { rows: Derived::default(), table: Table::new(0), preview: None }
    }
}

impl Screen for Queues {
    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.rows, (), rows);
        self.table.show(&scene.workers, self.rows.get());
        let queue = self.table.selected().filter(|row| row.kind == ClusterQueue::KIND).map(|row| &row.name);
        if self.preview.as_ref().map(|page| &page.queue) != queue {
            self.preview = queue.cloned().map(QueuePage::new);
        }
        self.preview.iter_mut().for_each(|page| page.refresh(scene));
    }

    fn update(&mut self, input: &Input, _: &Scene) -> Reply {
        match input {
            Input::Action(Action::Open | Action::Right | Action::NextPane) => {
                self.preview.take().map_or(Reply::Done, Reply::open)
            }
            _ => self.table.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (list, pane) = side_by_side(canvas, area, 100, self.table.len());
        let (cluster, mut title) = (&canvas.scene.cluster, self.table.title("Queues"));
        let unseen = [ClusterQueue::KIND, Workload::KIND, Cohort::KIND]
            .into_iter()
            .find_map(|kind| cluster.gap(kind, None));
        title
            .extend(unseen.as_ref().map(|unseen| Tone::Warn.paint(format!(" · not whole: {}", gap(unseen)))));
        let list = canvas.panel(list, title, true);
        if self.rows.get().is_some_and(|rows| rows.is_empty()) {
            return canvas.notice(
                list,
                [if unseen.is_some() { "No ClusterQueue is known." } else { "There is no ClusterQueue." }
                    .into()],
            );
        }
        let columns = [
            Column::name("Queue"),
            Column::number("Wait"),
            Column::number("Hold"),
            Column::prose("Fullest quota"),
        ];
        self.table.draw(canvas, list, true, &columns, |row| {
            let name =
                if row.kind == Cohort::KIND { Tone::Strong } else { Tone::Plain }.paint(row.name.as_str());
            let fullest =
                || row.gauges.iter().max_by(|a, b| a.by_load(b)).map(Gauge::line).unwrap_or_default();
            vec![
                Line::from(vec![Tone::Rule.paint(&row.lead), name]),
                if row.waiting > 0 { Tone::Warn } else { Tone::Muted }.paint(row.waiting.to_string()).into(),
                row.holding.to_string().into(),
                row.trouble.as_ref().map_or_else(fullest, |why| Tone::Bad.paint(format!("✗ {why}")).into()),
            ]
        });
        match (&self.preview, self.table.selected()) {
            (Some(page), _) => page.draw_focused(canvas, pane, false),
            (None, Some(row)) => {
                let mut title = Line::from(Tone::Strong.paint(format!("Cohort {}", row.name)));
                title.extend(legend());
                let mut pane = canvas.panel(pane, title, false);
                canvas.text(&mut pane, row.gauges.iter().map(Gauge::line), u16::MAX);
            }
            (None, None) => {}
        }
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        self.preview
            .iter()
            .map(|_| (Action::Open, "its work"))
            .chain([(Action::Find, ""), (Action::Yaml, "")])
            .collect()
    }

    fn is_offered(&self, scene: &Scene) -> bool {
        scene.cluster.objects(ClusterQueue::KIND).len() > 0
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        self.table.selected().map(|row| (row.kind, Key::global(row.name.clone())))
    }
}
