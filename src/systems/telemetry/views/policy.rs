//! One policy: its strategies and warnings, and each of its metrics on each node.

use std::sync::Arc;

use itertools::Itertools;
use jiff::SignedDuration;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::actions;
use super::plan::open_plan;
use crate::cluster::{Cluster, Host, Key, Kind, Quantity, Str};
use crate::systems::telemetry::api::TasPolicy;
use crate::systems::telemetry::policy::{Metric, Policy, StrategyKind, staleness};
use crate::systems::telemetry::wording as words;
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table, warning};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone, views};
use crate::words::count;

struct ValueRow {
    node: Str,
    metric: Metric,
    value: Option<Quantity>,
    stale: Option<SignedDuration>,
    /// The strategies that the node violates through this metric.
    violates: Vec<StrategyKind>,
}

impl Row for ValueRow {
    const LARGEST_FIRST: &'static [&'static str] = &["Value"];
    const SORTS: &'static [Sort<Self>] = &[
        ("Value", |a, b| b.value.cmp(&a.value)),
        ("Node", |a, b| a.node.cmp(&b.node)),
        ("Metric", |a, b| a.metric.cmp(&b.metric)),
    ];

    fn is(&self, other: &Self) -> bool {
        (&self.node, &self.metric) == (&other.node, &other.metric)
    }

    fn write_text(&self, text: &mut String) {
        let value = words::aged_value(self.value, self.stale);
        text.push_str(&format!(
            "{} {} {value} {}",
            self.node,
            self.metric.name,
            self.violates.iter().join(" ")
        ));
    }
}

/// The strategies, each with the number of nodes that violate it, then the warnings.
pub fn overview(policy: &Policy, cluster: &Cluster) -> Vec<Line<'static>> {
    let strategies = policy.strategies.iter().map(|strategy| {
        let nodes = cluster.nodes().iter().filter(|host| strategy.breach(cluster, host).is_some()).count();
        let violators =
            if nodes > 0 { format!(": {}", count(nodes, "violating node")) } else { String::new() };
        let name = Tone::Muted.paint(format!("{:<17}", strategy.kind));
        Line::from(vec![name, format!("{}{violators}", words::strategy(strategy)).into()])
    });
    strategies.chain(policy.warnings(cluster).iter().map(words::warning).map(warning)).collect()
}

/// Violations first, then missing and stale values.
fn values(policy: &Policy, cluster: &Cluster) -> Arc<[ValueRow]> {
    let of_node = |host: &Host| {
        let breaches =
            policy.strategies.iter().filter_map(|strategy| strategy.breach(cluster, host)).collect_vec();
        let row = |metric: &Metric| {
            let sample = metric.sample(cluster, host);
            let through = breaches
                .iter()
                .filter(|breach| breach.fired.iter().any(|firing| firing.rule.metric == *metric));
            ValueRow {
                node: host.name().clone(),
                metric: metric.clone(),
                value: sample.map(|sample| sample.value),
                stale: sample.and_then(|sample| staleness(cluster, &sample)),
                violates: through.map(|breach| breach.strategy).collect(),
            }
        };
        policy.metrics().map(row).collect_vec()
    };
    let rows = cluster.nodes().sorted(cluster.nodes().all()).into_iter().flat_map(of_node);
    rows.sorted_by_key(|row| {
        (std::cmp::Reverse(row.violates.len()), row.value.is_some(), row.stale.is_none())
    })
    .collect()
}

type Content = (Vec<Line<'static>>, Arc<[ValueRow]>);

pub struct PolicyPage {
    key: Key,
    content: Derived<Key, Content>,
    table: Table<ValueRow>,
}

impl PolicyPage {
    pub fn new(key: Key) -> Self {
        Self { key, content: Derived::default(), table: Table::new(0) }
    }
}

impl Screen for PolicyPage {
    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.content, self.key.clone(), |Scene { cluster, .. }, key| {
            match cluster.get(&key).map(Policy::new) {
                Some(policy) => (overview(&policy, cluster), values(&policy, cluster)),
                None => (vec![warning("This policy is gone.".into())], Arc::default()),
            }
        });
        self.table.show(&scene.workers, self.content.get().map(|(_, rows)| rows));
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match (input, self.table.selected()) {
            (Input::Action(Action::Open | Action::ShowNode), Some(row)) => {
                views::open(scene, Kind::Node, Key::global(row.node.clone()))
            }
            _ => open_plan(input, Some(&self.key), scene).unwrap_or_else(|| self.table.update(input).into()),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let mut top = canvas.panel(area, Tone::Strong.paint(format!("Policy {}", self.key)), false);
        let Some((overview, _)) = self.content.get() else { return };
        canvas.text(&mut top, overview.iter().cloned(), area.height.saturating_sub(7));
        let list =
            canvas.panel(Rect { y: top.y, height: top.height, ..area }, self.table.title("Values"), true);
        let columns = [
            Column::name("Node"),
            Column::name("Metric"),
            Column::number("Value"),
            Column::text("Trend"),
            Column::prose("Violates"),
        ];
        let cluster = &canvas.scene.cluster;
        self.table.draw(canvas, list, true, &columns, |row| {
            let tone = if row.value.is_none() || row.stale.is_some() { Tone::Warn } else { Tone::Plain };
            vec![
                row.node.as_str().into(),
                Tone::Muted.paint(row.metric.name.as_str()).into(),
                tone.paint(words::aged_value(row.value, row.stale)).into(),
                Tone::Accent.paint(words::trend(cluster, &row.node, &row.metric)).into(),
                Tone::Bad.paint(row.violates.iter().join(", ")).into(),
            ]
        });
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let rest = [actions::CLEANUP, Action::Find, Action::Sort, Action::Yaml, Action::Back];
        [(actions::ENFORCE, ""), (Action::Open, "node")]
            .into_iter()
            .chain(rest.map(|action| (action, "")))
            .collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((TasPolicy::KIND, self.key.clone()))
    }
}
