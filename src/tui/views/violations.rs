//! The Violations tab: every violation, those of the worst node first.

use std::sync::Arc;

use itertools::{Itertools, chain};
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::audit::{Audit, Description};
use crate::cluster::{Key, Kind, Str};
use crate::installed;
use crate::tui::views::{self, side_by_side};
use crate::tui::widgets::{Canvas, Column, Row, Scroll, Sort, Table, lines, warning};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};
use crate::words::violation as words;

struct ViolationRow {
    node: Str,
    node_notes: Arc<[String]>,
    violation: Description,
}

impl Row for ViolationRow {
    const SORTS: &'static [Sort<Self>] = &[
        ("Node", |a, b| a.node.cmp(&b.node)),
        ("Kind", |a, b| a.violation.label.cmp(&b.violation.label)),
        ("Policy or pod", |a, b| a.violation.object.1.cmp(&b.violation.object.1)),
    ];

    /// A policy's brief holds the latest value, and so is no part of its identity.
    fn is(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.violation, &other.violation);
        (&self.node, &ours.object, &ours.label) == (&other.node, &theirs.object, &theirs.label)
            && (ours.pod().is_none() || ours.brief == theirs.brief)
    }

    fn write_text(&self, text: &mut String) {
        let Description { kind, label, object, brief, .. } = &self.violation;
        text.push_str(&format!("{} {kind} {label} {} {brief}", self.node, object.1));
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
    let caveats = words::caveats(&audit).into_iter().chain(audit.leftovers.iter().cloned()).collect();
    let headline = words::headline(&audit);
    let rows = audit.nodes.iter().flat_map(|node| {
        let notes: Arc<[String]> = node.notes.as_slice().into();
        node.violations.iter().map(move |violation| ViolationRow {
            node: node.name.clone(),
            node_notes: notes.clone(),
            violation: words::describe(violation).into_owned(),
        })
    });
    Found { rows: rows.collect(), headline, caveats, gaps: audit.gaps.len() }
}

fn details(ViolationRow { violation, node_notes, .. }: &ViolationRow) -> impl Iterator<Item = Line<'_>> {
    chain!(
        violation.lines.iter().map(|line| line.as_str().into()),
        lines(&violation.evidence),
        violation.consequence.map(|text| Tone::Muted.paint(text).into()),
        node_notes.iter().filter(|_| violation.pod().is_none()).map(|note| note.as_str().into())
    )
}

impl Screen for Violations {
    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.found, (), find);
        self.table.show(&scene.workers, self.found.get().map(|found| &found.rows));
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        let selected = self.table.selected();
        let object = selected.map(|row| &row.violation.object);
        if let Some(reply) = installed::tui().find_map(|system| system.on_violation(input, object, scene)) {
            return reply;
        }
        match (input, selected) {
            (Input::Action(Action::Open), Some(_)) => {
                self.subject().map_or(Reply::Done, |(kind, key)| views::open(scene, kind, key))
            }
            (Input::Action(Action::ShowNode), Some(row)) => {
                views::open(scene, Kind::Node, Key::global(row.node.clone()))
            }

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
        self.table.draw(
            canvas,
            list,
            !self.is_reading,
            &columns,
            |ViolationRow { node, violation, .. }| {
                let tone = if violation.pod().is_some() { Tone::Warn } else { Tone::Bad };
                vec![
                    node.as_str().into(),
                    tone.paint(&violation.label).into(),
                    violation.object.1.to_string().into(),
                    violation.brief.as_str().into(),
                    Tone::Accent.paint(&violation.trend).into(),
                ]
            },
        );
        let Some(row) = self.table.selected() else { return };
        let title = Tone::Strong.paint(format!("{} · {}", row.node, row.violation.subject));
        let pane = canvas.panel(pane, title, self.is_reading);
        let caveats = caveats.take(if row.violation.pod().is_none() { usize::MAX } else { found.gaps });
        self.details.draw(canvas, pane, details(row).chain([Line::default()]).chain(caveats.collect_vec()));
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let selected = self.table.selected().map(|row| &row.violation);
        let to_open: &[_] = match selected.map(Description::pod) {
            Some(Some(_)) => &[(Action::Open, "pod"), (Action::ShowNode, "")],
            Some(None) => &[(Action::Open, "node")],
            None => &[],
        };
        let of_systems = installed::tui()
            .flat_map(|system| system.violation_actions(selected.map(|violation| &violation.object)));
        let others = of_systems.chain(&[Action::Find, Action::NextPane, Action::Sort]);
        to_open.iter().copied().chain(others.map(|action| (*action, ""))).collect()
    }

    fn lags_behind_search(&self) -> bool {
        self.table.lags_behind_search()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        let row = self.table.selected()?;
        Some(match row.violation.pod() {
            Some(pod) => (Kind::Pod, pod.clone()),
            None => (Kind::Node, Key::global(row.node.clone())),
        })
    }
}
