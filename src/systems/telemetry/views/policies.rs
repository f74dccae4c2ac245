//! The Policies tab: each telemetry policy, and the labels that deleted ones left behind.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::actions;
use super::plan::open_plan;
use super::policy::{PolicyPage, overview};
use crate::cluster::{Key, Kind};
use crate::systems::telemetry::api::TasPolicy;
use crate::systems::telemetry::audit::{self, Orphan};
use crate::systems::telemetry::plan::Plan;
use crate::systems::telemetry::policy::Policy;
use crate::tui::views::side_by_side;
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table, warning};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words::{count, gap};

struct PolicyRow {
    /// Without a namespace for labels that were left behind.
    key: Key,
    strategies: String,
    /// `None` where none is known to, and a metric is missing.
    violating: Option<usize>,
    labels: (Tone, String),
    details: Vec<Line<'static>>,
}

impl PolicyRow {
    fn of(policy: &Policy, scene: &Scene) -> Self {
        let cluster = &scene.cluster;
        let violates =
            |host: &_| policy.label_strategies().any(|strategy| strategy.breach(cluster, host).is_some());
        let violating = cluster.nodes().filter(violates).count_ones(..);
        let to_change = Plan::enforce(cluster, &policy.key).map(|plan| plan.changes.len());
        let labels = match to_change {
            Err(_) => (Tone::Warn, "unknown".into()),
            Ok(0) if policy.label_strategies().next().is_none() => (Tone::Muted, "none".into()),
            Ok(0) => (Tone::Good, "in step".into()),
            Ok(nodes) => (Tone::Warn, format!("{} to change", count(nodes, "node"))),
        };
        Self {
            key: policy.key.clone(),
            strategies: policy.strategies.iter().map(|strategy| strategy.kind).join(", "),
            violating: (violating > 0 || to_change.is_ok()).then_some(violating),
            labels,
            details: overview(policy, cluster),
        }
    }

    fn left_behind(orphan: &Orphan) -> Self {
        let nodes = orphan.labels.values().flatten().unique().count();
        Self {
            key: Key::global(orphan.policy.clone()),
            strategies: "(deleted or not loaded)".into(),
            violating: Some(0),
            labels: (Tone::Warn, format!("left on {}", count(nodes, "node"))),
            details: vec![warning(audit::orphan(orphan))],
        }
    }

    fn exists(&self) -> bool {
        !self.key.namespace.is_empty()
    }
}

impl Row for PolicyRow {
    const LARGEST_FIRST: &'static [&'static str] = &["Violating"];
    const SORTS: &'static [Sort<Self>] =
        &[("Violating", |a, b| b.violating.cmp(&a.violating)), ("Policy", |a, b| a.key.cmp(&b.key))];

    fn is(&self, other: &Self) -> bool {
        self.key == other.key
    }

    fn write_text(&self, text: &mut String) {
        text.extend([&self.key.to_string(), " ", &self.strategies]);
    }
}

pub struct Policies {
    rows: Derived<(), Arc<[PolicyRow]>>,
    table: Table<PolicyRow>,
}

impl Policies {
    pub fn new() -> Self {
        Self { rows: Derived::default(), table: Table::new(0) }
    }
}

impl Screen for Policies {
    fn is_offered(&self, scene: &Scene) -> bool {
        scene.cluster.all::<TasPolicy>().next().is_some()
    }

    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.rows, (), |scene, ()| {
            let (policies, orphans) = (Policy::all(&scene.cluster), Orphan::all(&scene.cluster));
            let shown = policies.iter().filter(|policy| scene.shows(&policy.key.namespace));
            shown
                .map(|policy| PolicyRow::of(policy, scene))
                .chain(orphans.iter().map(PolicyRow::left_behind))
                .collect()
        });
        self.table.show(&scene.workers, self.rows.get());
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        let selected = self.table.selected();
        match (input, selected) {
            (Input::Action(Action::Open | actions::ENFORCE), Some(row)) if !row.exists() => {
                let key = scene.keymap.label(actions::CLEANUP);
                Reply::Say(
                    Tone::Warn,
                    format!("No such policy is loaded; {key} removes the labels that it left."),
                )
            }
            (
                Input::Action(Action::Open | Action::Right | Action::NextPane | actions::SHOW_POLICY),
                Some(row),
            ) if row.exists() => Reply::open(PolicyPage::new(row.key.clone())),
            _ => open_plan(input, selected.map(|row| &row.key), scene)
                .unwrap_or_else(|| self.table.update(input).into()),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (list, pane) = side_by_side(canvas, area, 100, self.table.len());
        let list = canvas.panel(list, self.table.title("Policies"), true);
        if self.rows.get().is_some_and(|rows| rows.is_empty()) {
            let unseen = canvas.scene.cluster.gap(TasPolicy::KIND, None);
            let why = unseen.map_or("There is no TASPolicy.".into(), |unseen| {
                format!("No policy is known: {}.", gap(&unseen))
            });
            return canvas.notice(
                list,
                [why.into(), "Start podfit with --policy FILE to load one without the CRD.".into()],
            );
        }
        let columns = [
            Column::name("Policy"),
            Column::number("Violating"),
            Column::text("Labels"),
            Column::prose("Strategies"),
        ];
        self.table.draw(canvas, list, true, &columns, |row| {
            let violating = match row.violating {
                None => Tone::Warn.paint("?"),
                Some(0) => Tone::Muted.paint("0"),
                Some(nodes) => Tone::Bad.paint(nodes.to_string()),
            };
            let labels = row.labels.0.paint(row.labels.1.as_str());
            vec![row.key.to_string().into(), violating.into(), labels.into(), row.strategies.as_str().into()]
        });
        if let Some(row) = self.table.selected() {
            let mut pane = canvas.panel(pane, Tone::Strong.paint(row.key.to_string()), false);
            canvas.text(&mut pane, row.details.iter().cloned(), u16::MAX);
        }
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let offered: &[Action] = match self.table.selected().map(PolicyRow::exists) {
            Some(true) => {
                &[actions::ENFORCE, actions::CLEANUP, actions::UNDO, Action::Open, Action::Yaml, Action::Find]
            }
            Some(false) => &[actions::CLEANUP, actions::UNDO, Action::Find],
            None => &[actions::UNDO],
        };
        offered.iter().map(|action| (*action, "")).collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        self.table.selected().filter(|row| row.exists()).map(|row| (TasPolicy::KIND, row.key.clone()))
    }
}
