//! The Nodes tab: every node with its load, and the selected one in brief.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::catalog::{Catalog, Listed};
use super::node_groups::{GroupList, ask_for_label};
use super::object_page::ObjectPage;
use super::{node, sees_all_pods};
use crate::cluster::api::Node;
use crate::cluster::{CPU, Host, Kind, MEMORY, PODS, Str};
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table, load};
use crate::tui::{Action, Input, Reply, Scene, Tone};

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
        self.node.zone().map_or("", Str::as_str)
    }

    fn pool(&self) -> &str {
        self.node.pool().map_or("", Str::as_str)
    }

    fn instance_type(&self) -> &str {
        self.node.instance_type().map_or("", Str::as_str)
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
        ("Pool", |a, b| a.pool().cmp(b.pool())),
        ("Type", |a, b| a.instance_type().cmp(b.instance_type())),
        ("Age", |a, b| b.created().cmp(&a.created())),
        ("Node", |a, b| a.name().cmp(b.name())),
    ];

    fn is(&self, other: &Self) -> bool {
        self.name() == other.name()
    }

    fn write_text(&self, text: &mut String) {
        text.extend([
            self.name(),
            " ",
            self.zone(),
            " ",
            self.pool(),
            " ",
            self.instance_type(),
            " ",
            &state(&self.node).content,
        ]);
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

/// The node's page names its taints.
fn short_state(node: &Node) -> Span<'static> {
    let is_only_tainted =
        node.not_ready().is_none() && !node.spec.unschedulable && !node.spec.taints.is_empty();
    if is_only_tainted { "tainted".into() } else { state(node) }
}

impl Listed for NodeRow {
    const KIND: Kind = Kind::Node;
    const TITLE: &'static str = "Nodes";
    const WIDTH: u16 = 125;
    const ACTIONS: &'static [Action] = &[Action::GroupBy];

    fn update(input: &Input, scene: &Scene) -> Reply {
        match input {
            Input::Action(Action::GroupBy) => ask_for_label(scene),
            Input::Answer(Action::GroupBy, label) => {
                Reply::open(GroupList::new(label.into(), |key, value| {
                    Reply::open(Catalog::<Self>::labelled(key, value))
                }))
            }
            _ => Reply::Ignored,
        }
    }

    /// Those that are out of service first.
    fn all(scene: &Scene, label: Option<(Str, Str)>) -> Arc<[Self]> {
        let nodes = scene.cluster.nodes();
        let has_label = |host: &Host| {
            label.as_ref().is_none_or(|(key, value)| host.labels().get(key).map_or("", Str::as_str) == value)
        };
        let mut hosts = nodes.sorted(&nodes.filter(has_label));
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
            Column::text("State"),
            Column::text("Zone").optional(),
            Column::text("Pool").optional(),
            Column::number("Pods").optional(),
            Column::text("Type").optional(),
            Column::number("Age").optional(),
        ];
        let (scene, bar_width) = (canvas.scene, if area.width < 115 { 3 } else { 8 });
        table.draw(canvas, area, true, &columns, |row| {
            let [cpu, memory, pods] = row.usage;
            let known =
                |line| if sees_all_pods(&scene.cluster) { line } else { Line::from(Tone::Warn.paint("?")) };
            vec![
                Line::from(row.name().as_str()),
                known(load(cpu.0, cpu.1, bar_width)),
                known(load(memory.0, memory.1, bar_width)),
                short_state(&row.node).into(),
                Tone::Muted.paint(row.zone()).into(),
                Tone::Muted.paint(row.pool()).into(),
                known(format!("{}/{}", pods.0, pods.1).into()),
                Tone::Muted.paint(row.instance_type()).into(),
                Tone::Muted.paint(scene.age(row.created())).into(),
            ]
        });
    }
}
