//! The nodes by the values of one label, with the room that each group has left.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::node_grid::groupings;
use super::sees_all_pods;
use crate::cluster::{Host, Str};
use crate::simulate::{Headroom, largest_pod};
use crate::tui::widgets::{Canvas, Column, Row, Sort, Table, load};
use crate::tui::{Action, Derived, Input, Prompt, Reply, Scene, Screen, Tone};
use crate::words::{amount, count};

struct Group {
    /// Empty for the nodes without the label.
    value: Str,
    nodes: usize,
    out_of_service: usize,
    room: [Headroom; 2],
    largest_pod: Option<[i64; 2]>,
}

impl Row for Group {
    const LARGEST_FIRST: &'static [&'static str] = &["Nodes", "Free CPU", "Free memory"];
    const SORTS: &'static [Sort<Self>] = &[
        ("Nodes", |a, b| b.nodes.cmp(&a.nodes)),
        ("Free CPU", |a, b| b.room[0].free.cmp(&a.room[0].free)),
        ("Free memory", |a, b| b.room[1].free.cmp(&a.room[1].free)),
    ];

    fn is(&self, other: &Self) -> bool {
        self.value == other.value
    }

    fn write_text(&self, text: &mut String) {
        text.push_str(&self.value);
    }
}

pub struct GroupList {
    label: Str,
    groups: Derived<Str, Arc<[Group]>>,
    table: Table<Group>,
    /// Lists the nodes that have a label with a value.
    open: fn(Str, Str) -> Reply,
}

pub fn ask_for_label(scene: &Scene) -> Reply {
    let labels = groupings(&scene.cluster).map(|(label, values)| (label.into(), count(values, "value")));
    Reply::Ask(Prompt::new(Action::GroupBy, "Group by").with_choices(labels))
}

fn groups(scene: &Scene, label: Str) -> Arc<[Group]> {
    let by_value = scene
        .cluster
        .nodes()
        .iter()
        .into_group_map_by(|host| host.labels().get(&label).cloned().unwrap_or_default());
    let group = |(value, hosts): (Str, Vec<&Host>)| Group {
        value,
        nodes: hosts.len(),
        out_of_service: hosts
            .iter()
            .filter(|host| host.node.is_down() || host.node.spec.unschedulable)
            .count(),
        room: Headroom::among(&hosts),
        largest_pod: largest_pod(&hosts),
    };
    by_value.into_iter().map(group).sorted_by(|a, b| a.value.cmp(&b.value)).collect()
}

impl GroupList {
    pub fn new(label: Str, open: fn(Str, Str) -> Reply) -> Self {
        Self { label, groups: Derived::default(), table: Table::new(0), open }
    }
}

impl Screen for GroupList {
    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.groups, self.label.clone(), groups);
        self.table.show(&scene.workers, self.groups.get_if(|(_, label)| *label == self.label));
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        match (input, self.table.selected()) {
            (Input::Action(Action::GroupBy), _) => ask_for_label(scene),
            (Input::Answer(Action::GroupBy, label), _) => {
                self.label = label.into();
                self.table.reset();
                Reply::Done
            }
            (Input::Action(Action::Open), Some(group)) => {
                (self.open)(self.label.clone(), group.value.clone())
            }
            _ => self.table.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (is_known, is_wide) = (sees_all_pods(&canvas.scene.cluster), area.width >= 110);
        let area = canvas.panel(area, self.table.title(format!("Groups by {}", self.label)), true);
        let columns = [
            Column::name("Group"),
            Column::text("Nodes"),
            Column::text("Free CPU"),
            Column::text("Free memory"),
            Column::text("Largest pod"),
        ];
        self.table.draw(canvas, area, true, &columns, |group| {
            let known = |line: Line<'static>| if is_known { line } else { Tone::Warn.paint("?").into() };
            let [cpu, memory] = group.room.map(|Headroom { resource, free, allocatable, .. }| {
                let mut line =
                    if is_wide { load(allocatable - free, allocatable, 8) } else { Line::default() };
                line.push_span(format!(
                    "{}{} of {}",
                    if is_wide { "  " } else { "" },
                    amount(resource, free),
                    amount(resource, allocatable)
                ));
                known(line)
            });
            let largest = group.largest_pod.map_or_else(
                || Tone::Bad.paint("none"),
                |[cpu, memory]| {
                    format!(
                        "{} CPU, {}",
                        amount(group.room[0].resource, cpu),
                        amount(group.room[1].resource, memory)
                    )
                    .into()
                },
            );
            let out = (group.out_of_service > 0)
                .then(|| Tone::Warn.paint(format!(", {} out", group.out_of_service)));
            let name = if group.value.is_empty() {
                Tone::Muted.paint("(none)")
            } else {
                group.value.as_str().into()
            };
            vec![
                name.into(),
                [group.nodes.to_string().into()].into_iter().chain(out).collect::<Vec<_>>().into(),
                cpu,
                memory,
                known(largest.into()),
            ]
        });
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        vec![(Action::Open, "its nodes"), (Action::GroupBy, ""), (Action::Find, ""), (Action::Sort, "")]
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(self.table.query())
    }
}
