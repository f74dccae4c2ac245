//! The Pools tab, and the pools' section of a pod's page.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::finding::NAME;
use super::survey::{PoolRow, Waiting, survey};
use crate::answer::PoolStatus;
use crate::cluster::{Key, Kind, Str};
use crate::document;
use crate::tui::views::{self, Reader, Tab, side_by_side};
use crate::tui::widgets::{Canvas, Column, Row, Table, lines, load};
use crate::tui::{
    Action, Binding, Derived, Extension, Input, Reply, Scene, Scope, Screen, SystemAction, Tone,
};

const POOLS: Action = Action::System(&SystemAction {
    name: "pools",
    short_forms: "pool nodepool nodepools",
    binding: Binding {
        scope: Scope::Everywhere,
        keys: "8",
        hint: "Pools",
        help: "Show the node pools of Karpenter and Cluster Autoscaler",
    },
});

const NEW_NODE: Action = Action::System(&SystemAction {
    name: "new-node",
    short_forms: "",
    binding: Binding {
        scope: Scope::Pods,
        keys: "N",
        hint: "new node",
        help: "Walk through the pools: whether a node will come",
    },
});

pub struct Views;

impl Extension for Views {
    fn actions(&self) -> &'static [Action] {
        &[POOLS, NEW_NODE]
    }

    fn tabs(&self) -> Vec<Tab> {
        vec![Tab {
            action: POOLS,
            screen: Box::new(Pools {
                rows: Derived::default(),
                table: Table::new(0),
                details: Derived::default(),
            }),
        }]
    }

    fn section(&self, system: &str) -> Option<Action> {
        (system == NAME).then_some(NEW_NODE)
    }
}

impl Row for PoolRow {
    fn is(&self, other: &Self) -> bool {
        self.status.name == other.status.name
    }

    fn write_text(&self, text: &mut String) {
        text.extend([self.status.short_name.as_str(), " ", &self.status.state.text]);
    }
}

/// Of one pool, under its name.
type Details = (Str, Vec<Line<'static>>);

struct Pools {
    rows: Derived<(), Arc<[PoolRow]>>,
    table: Table<PoolRow>,
    details: Derived<(PoolStatus, Vec<Waiting>), Details>,
}

/// The whole page of one pool.
fn page(scene: &Scene, name: Str) -> Vec<Line<'static>> {
    let rows = survey(&scene.cluster, &scene.settings);
    rows.iter()
        .find(|row| row.status.name == name)
        .map_or_else(|| vec!["It is gone.".into()], |row| lines(&row.details(&scene.cluster)))
}

impl Screen for Pools {
    fn is_offered(&self, scene: &Scene) -> bool {
        crate::installed::autoscalers().any(|found| found.is_present(&scene.cluster))
    }

    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.rows, (), |scene, ()| survey(&scene.cluster, &scene.settings).into());
        self.table.show(&scene.workers, self.rows.get());
        if let Some(row) = self.table.selected().cloned() {
            // A row may be newer than the details that were made of the one before it.
            let question = (row.status.clone(), row.waiting.clone());
            scene.derive(&mut self.details, question, move |scene, _| {
                (row.status.short_name.clone(), lines(&row.details(&scene.cluster)))
            });
        }
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match (input, self.table.selected()) {
            (Input::Action(Action::Open | Action::NextPane), Some(row)) => {
                Reply::open(Reader::following(row.status.short_name.as_str(), row.status.name.clone(), page))
            }
            (Input::Action(Action::Right), Some(row)) if let Some(first) = row.waiting.first() => {
                views::open(scene, Kind::Pod, first.pod.clone())
            }
            _ => self.table.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (list, pane) = side_by_side(canvas, area, 90, self.table.len());
        let list = canvas.panel(list, self.table.title("Pools"), true);
        if self.rows.get().is_some_and(|rows| rows.is_empty()) {
            let lines = [
                "No node pool is seen.",
                "podfit reads Karpenter's NodePools, and the status of Cluster Autoscaler.",
            ];
            return canvas.notice(list, lines.map(Line::from));
        }
        let columns = [
            Column::name("Pool"),
            Column::text("State"),
            Column::number("Nodes"),
            Column::number("Waiting"),
            Column::text("Use").optional(),
            Column::prose("Limit"),
        ];
        self.table.draw(canvas, list, true, &columns, |row| {
            let tone = match row.status.state.tone {
                document::Tone::Bad => Tone::Bad,
                document::Tone::Warning => Tone::Warn,
                document::Tone::Good => Tone::Good,
                _ => Tone::Muted,
            };
            let waiting = if row.waiting.is_empty() { Tone::Muted } else { Tone::Strong }
                .paint(row.waiting_pods().to_string());
            let (bar, limit) = row.tightest_limit().map_or_else(
                || (Line::default(), Tone::Muted.paint("none").into()),
                |(used, most, text)| (load(used, most, 8), text.into()),
            );
            vec![
                row.status.short_name.to_string().into(),
                tone.paint(row.status.state.text.clone()).into(),
                row.status.nodes.len().to_string().into(),
                waiting.into(),
                bar,
                limit,
            ]
        });
        if let Some((name, details)) = self.details.get().filter(|_| self.table.selected().is_some()) {
            let mut pane = canvas.panel(pane, Tone::Strong.paint(name.to_string()), false);
            canvas.text(&mut pane, details.iter().cloned(), u16::MAX);
        }
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let Some(row) = self.table.selected() else { return Vec::new() };
        let pod = (!row.waiting.is_empty()).then_some((Action::Right, "waiting pod"));
        [(Action::Open, "")].into_iter().chain(pod).chain([(Action::Yaml, ""), (Action::Find, "")]).collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        self.table.selected().map(|row| row.status.object.clone())
    }
}
