//! The Nodes tab: every node with its load, and the selected one in brief.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::catalog::Listed;
use super::object_page::ObjectPage;
use super::{node, sees_all_pods};
use crate::cluster::api::Node;
use crate::cluster::{CPU, Host, Kind, MEMORY, PODS, Str, ZONE_LABEL};
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table, load};
use crate::tui::{Scene, Tone};

const MEASURED: [&str; 3] = [CPU, MEMORY, PODS];

pub struct NodeRow {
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
    const LARGEST_FIRST: &'static [&'static str] = &["CPU", "Memory", "Pods", "State"];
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

impl Listed for NodeRow {
    const KIND: Kind = Kind::Node;
    const TITLE: &'static str = "Nodes";
    const WIDTH: u16 = 100;

    /// Those that are out of service first.
    fn all(scene: &Scene) -> Arc<[Self]> {
        let nodes = scene.cluster.nodes();
        let mut hosts = nodes.sorted(nodes.all());
        hosts.sort_by_cached_key(|host| (host.node.not_ready().is_none(), !host.node.spec.unschedulable));
        hosts.into_iter().map(Self::of).collect()
    }

    fn name(&self) -> &Str {
        &self.node.metadata.name
    }

    fn page(name: Str) -> ObjectPage {
        node::page(name)
    }

    fn absence(_: &Scene) -> &'static str {
        "No node is known."
    }

    fn draw(table: &Table<Self>, canvas: &mut Canvas, area: Rect) {
        let columns = [
            Column::name("Node"),
            Column::text("CPU"),
            Column::text("Memory"),
            Column::number("Pods"),
            Column::prose("State"),
            Column::text("Zone").optional(),
            Column::number("Age").optional(),
        ];
        let (scene, bar_width) = (canvas.scene, if area.width < 115 { 5 } else { 8 });
        table.draw(canvas, area, true, &columns, |row| {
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
    }
}
