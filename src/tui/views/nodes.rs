//! The Nodes tab: every node with its load, and the selected one in brief.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::dossier::DossierPage;
use super::{node, sees_all_pods, side_by_side};
use crate::cluster::api::Node;
use crate::cluster::{CPU, Host, Key, Kind, MEMORY, PODS, Str, ZONE_LABEL};
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table, load};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};

const MEASURED: [&str; 3] = [CPU, MEMORY, PODS];

struct NodeRow {
    node: Arc<Node>,
    /// Requested and allocatable, for each of [`MEASURED`].
    usage: [(i64, i64); 3],
}

impl NodeRow {
    fn of(host: &Host) -> Self {
        Self {
            node: host.node.clone(),
            usage: MEASURED.map(|name| (host.demand.requests.get(name), host.allocatable.get(name))),
        }
    }

    fn name(&self) -> &Str {
        &self.node.metadata.name
    }

    fn zone(&self) -> &str {
        self.node.metadata.labels.get(ZONE_LABEL).map_or("", Str::as_str)
    }

    fn created(&self) -> Option<Timestamp> {
        self.node.metadata.creation_timestamp
    }

    fn share(&self, resource: usize) -> f64 {
        self.usage[resource].0 as f64 / self.usage[resource].1.max(1) as f64
    }

    fn state_rank(&self) -> impl Ord {
        (self.node.not_ready().is_some(), self.node.spec.unschedulable, self.node.spec.taints.len())
    }
}

impl Row for NodeRow {
    const SORTS: &'static [Sort<Self>] = &[
        ("CPU", |a, b| b.share(0).total_cmp(&a.share(0))),
        ("Memory", |a, b| b.share(1).total_cmp(&a.share(1))),
        ("Pods", |a, b| b.usage[2].cmp(&a.usage[2])),
        ("State", |a, b| b.state_rank().cmp(&a.state_rank())),
        ("Zone", |a, b| a.zone().cmp(b.zone())),
        ("Age", |a, b| b.created().cmp(&a.created())),
        ("Node", |a, b| a.name().cmp(b.name())),
    ];

    fn is(&self, other: &Self) -> bool {
        self.name() == other.name()
    }

    fn write_text(&self, text: &mut String) {
        text.extend([self.name(), " ", self.zone(), " ", &state(&self.node).content]);
    }
}

/// What keeps pods off a node, in a word or two.
pub fn state(node: &Node) -> Span<'static> {
    let short = |key: &Str| key.rsplit('/').next().unwrap_or_default().to_owned();
    match (node.not_ready(), node.spec.unschedulable, node.spec.taints.as_slice()) {
        (Some(_), ..) => Tone::Bad.paint("not ready"),
        (_, true, _) => Tone::Warn.paint("cordoned"),
        (.., []) => Tone::Muted.paint("ready"),
        (.., taints) => {
            Span::from(format!("taint {}", taints.iter().map(|taint| short(&taint.key)).unique().join(", ")))
        }
    }
}

pub struct Nodes {
    rows: Derived<(), Arc<[NodeRow]>>,
    table: Table<NodeRow>,
    preview: Option<DossierPage>,
}

impl Nodes {
    pub fn new() -> Self {
        Self { rows: Derived::default(), table: Table::new(0), preview: None }
    }
}

impl Screen for Nodes {
    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.rows, (), |scene, ()| {
            let nodes = scene.cluster.nodes();
            nodes.sorted(nodes.all()).into_iter().map(NodeRow::of).collect()
        });
        self.table.show(&scene.workers, self.rows.get());
        match self.table.selected() {
            Some(row) => {
                self.preview.get_or_insert_with(|| node::page(row.name().clone())).follow(row.name(), scene)
            }
            None => self.preview = None,
        }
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
        let (list, details) = side_by_side(canvas, area, 100, self.table.len());
        let list = canvas.panel(list, self.table.title("Nodes"), true);
        if self.rows.get().is_some_and(|rows| rows.is_empty()) {
            return canvas.notice(list, ["No node is known.".into()]);
        }
        let columns = [
            Column::name("Node"),
            Column::text("CPU"),
            Column::text("Memory"),
            Column::number("Pods"),
            Column::prose("State"),
            Column::text("Zone").optional(),
            Column::number("Age").optional(),
        ];
        let (scene, bar_width) = (canvas.scene, if list.width < 95 { 5 } else { 8 });
        self.table.draw(canvas, list, true, &columns, |row| {
            let [cpu, memory, pods] = row.usage;
            let known =
                |line| if sees_all_pods(&scene.cluster) { line } else { Line::from(Tone::Warn.paint("?")) };
            vec![
                Line::from(row.name().as_str()),
                known(load(cpu.0, cpu.1, bar_width)),
                known(load(memory.0, memory.1, bar_width)),
                known(format!("{}/{}", pods.0, pods.1).into()),
                state(&row.node).into(),
                Tone::Muted.paint(row.zone()).into(),
                Tone::Muted.paint(scene.age(row.created())).into(),
            ]
        });
        if let Some(preview) = &self.preview {
            preview.draw_preview(canvas, details);
        }
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        [Action::Open, Action::Find, Action::Sort, Action::Map, Action::Yaml, Action::Command]
            .map(|action| (action, ""))
            .into()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((Kind::Node, Key::global(self.table.selected()?.name().clone())))
    }
}
