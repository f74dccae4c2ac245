//! The Violations tab: every violation, those of the worst node first.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{PolicyPage, open_plan, warning};
use crate::audit::{Audit, NodeAudit, Violation};
use crate::cluster::{Key, Kind};
use crate::tui::views::{self, side_by_side};
use crate::tui::widgets::{Canvas, Column, Row, Scroll, Sort, Table};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words::policy::{constraint, telemetry, violation as words};

struct ViolationRow {
    node: Arc<NodeAudit>,
    violation: Violation,
}

impl ViolationRow {
    fn policy(&self) -> Option<&Key> {
        match &self.violation {
            Violation::Telemetry(breach) => Some(&breach.policy),
            Violation::Pod(_) => None,
        }
    }

    fn owner(&self) -> Key {
        match &self.violation {
            Violation::Telemetry(breach) => breach.policy.clone(),
            Violation::Pod(drift) => drift.pod.key(),
        }
    }

    /// A telemetry violation goes by its strategy.
    fn kind(&self) -> String {
        match &self.violation {
            Violation::Telemetry(breach) => breach.strategy.to_string(),
            other => words::kind(other).into(),
        }
    }

    fn brief(&self) -> String {
        match &self.violation {
            Violation::Telemetry(breach) => breach.fired.iter().map(telemetry::brief_firing).join("; "),
            Violation::Pod(drift) => words::broken_rule(drift),
        }
    }
}

impl Row for ViolationRow {
    const SORTS: &'static [Sort<Self>] = &[
        ("Node", |a, b| a.node.name.cmp(&b.node.name)),
        ("Kind", |a, b| a.kind().cmp(&b.kind())),
        ("Policy or pod", |a, b| a.owner().cmp(&b.owner())),
    ];

    fn is(&self, other: &Self) -> bool {
        self.node.name == other.node.name
            && self.owner() == other.owner()
            && self.kind() == other.kind()
            && (self.policy().is_some() || self.brief() == other.brief())
    }

    fn write_text(&self, text: &mut String) {
        let parts = [
            &*self.node.name,
            words::kind(&self.violation),
            &self.kind(),
            &self.owner().to_string(),
            &self.brief(),
        ];
        text.push_str(&parts.join(" "));
    }
}

struct Found {
    rows: Arc<[ViolationRow]>,
    headline: String,
    caveats: Vec<String>,
    /// So many of the caveats, the first, concern more than policies.
    gaps: usize,
}

pub struct Violations {
    found: Derived<(), Found>,
    table: Table<ViolationRow>,
    details: Scroll,
    is_reading: bool,
}

impl Violations {
    pub fn new() -> Self {
        Self { found: Derived::default(), table: Table::new(0), details: Scroll::new(1), is_reading: false }
    }
}

fn find(scene: &Scene, (): ()) -> Found {
    let mut audit = Audit::of(&scene.cluster, &scene.settings);
    if let Some(namespace) = &scene.namespace {
        audit.keep_namespace(namespace);
    }
    let caveats = words::caveats(&audit).into_iter().chain(audit.orphans.iter().map(words::orphan)).collect();
    let headline = words::headline(&audit);
    let rows = audit.nodes.into_iter().flat_map(|mut node| {
        let (violations, node) = (std::mem::take(&mut node.violations), Arc::new(node));
        violations.into_iter().map(move |violation| ViolationRow { node: node.clone(), violation })
    });
    Found { rows: rows.collect(), headline, caveats, gaps: audit.gaps.len() }
}

fn details(row: &ViolationRow, scene: &Scene) -> Vec<Line<'static>> {
    let mut lines =
        words::details(&scene.cluster, &row.node, &row.violation).into_iter().map(Line::from).collect_vec();
    if let Violation::Pod(drift) = &row.violation {
        lines.extend(drift.judgement().into_iter().flat_map(constraint::tree).map(|line| {
            let mark = if line.holds { Tone::Good.paint("✓ ") } else { Tone::Bad.paint("✗ ") };
            Line::from(vec!["  ".repeat(line.depth).into(), mark, line.text.into()])
        }));
        lines.push(Tone::Muted.paint(words::consequence(drift)).into());
    } else {
        lines.extend(words::labels(&row.node).into_iter().map(Line::from));
    }
    lines
}

impl Screen for Violations {
    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.found, (), find);
        self.table.show(&scene.workers, self.found.get().map(|found| &found.rows));
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        let selected = self.table.selected();
        if let Some(reply) = open_plan(input, selected.and_then(ViolationRow::policy), scene) {
            return reply;
        }
        match (input, selected) {
            (Input::Action(Action::Open), Some(_)) => {
                self.subject().map_or(Reply::Done, |(kind, key)| views::open(scene, kind, key))
            }
            (Input::Action(Action::ShowNode), Some(row)) => {
                views::open(scene, Kind::Node, Key::global(row.node.name.clone()))
            }
            (Input::Action(Action::ShowPolicy), Some(row)) => Reply::open(PolicyPage::new(row.owner())),
            (Input::Action(Action::NextPane), _) => {
                self.is_reading ^= true;
                Reply::Done
            }
            (Input::Wheel { pane: 1, .. }, _) => self.details.update(input).into(),
            (Input::Action(_), _) if self.is_reading => self.details.update(input).into(),
            _ => self.table.update(input).then(|| self.details.go_to(0)).is_some().into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (list, pane) = side_by_side(canvas, area, 110, self.table.len());
        let list = canvas.panel(list, self.table.title("Violations"), !self.is_reading);
        let Some(found) = self.found.get() else { return canvas.notice(list, ["Checking…".into()]) };
        let caveats = found.caveats.iter().cloned().map(warning);
        if found.rows.is_empty() {
            return canvas
                .notice(list, [found.headline.clone().into(), Line::default()].into_iter().chain(caveats));
        }
        let columns = [
            Column::name("Node"),
            Column::text("Kind"),
            Column::name("Policy or pod"),
            Column::prose("Rule"),
            Column::text("Trend").optional(),
        ];
        let scene = canvas.scene;
        self.table.draw(canvas, list, !self.is_reading, &columns, |row| {
            let (tone, trend) = match &row.violation {
                Violation::Telemetry(breach) => {
                    let metric = breach.fired.first().map(|firing| &firing.rule.metric);
                    (Tone::Bad, metric.map(|metric| telemetry::trend(&scene.cluster, &row.node.name, metric)))
                }
                Violation::Pod(_) => (Tone::Warn, None),
            };
            vec![
                row.node.name.as_str().into(),
                tone.paint(row.kind()).into(),
                row.owner().to_string().into(),
                row.brief().into(),
                Tone::Accent.paint(trend.unwrap_or_default()).into(),
            ]
        });
        let Some(row) = self.table.selected() else { return };
        let title = Tone::Strong.paint(format!("{} · {}", row.node.name, words::subject(&row.violation)));
        let pane = canvas.panel(pane, title, self.is_reading);
        let caveats = caveats.take(if row.policy().is_some() { usize::MAX } else { found.gaps });
        self.details.draw(
            canvas,
            pane,
            details(row, scene).into_iter().chain([Line::default()]).chain(caveats),
        );
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let own = match self.table.selected().map(ViolationRow::policy) {
            Some(Some(_)) => vec![(Action::Enforce, ""), (Action::Open, "node"), (Action::ShowPolicy, "")],
            Some(None) => vec![(Action::Open, "pod"), (Action::ShowNode, "")],
            None => Vec::new(),
        };
        own.into_iter()
            .chain([Action::Undo, Action::Find, Action::NextPane, Action::Sort].map(|action| (action, "")))
            .collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        let row = self.table.selected()?;
        Some(match row.policy() {
            Some(_) => (Kind::Node, Key::global(row.node.name.clone())),
            None => (Kind::Pod, row.owner()),
        })
    }
}
