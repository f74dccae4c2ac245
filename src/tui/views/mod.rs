//! The screens. A tab is one file here, one action in the key table and one line in [`tabs`].

mod all_pods;
mod catalog;

mod classes;

mod map;
mod marks;
mod node;
mod node_grid;
mod node_groups;
mod nodes;
mod object_page;
mod pod;
mod pods;
mod problem_rows;
mod reader;
mod reference;
mod risk_watch;
mod risks;
mod sandbox;
mod violations;
mod yaml;

pub use reader::Reader;
pub use reference::{help, warnings};
pub use yaml::yaml;

use catalog::Catalog;
use ratatui::layout::Rect;

use super::widgets::{Canvas, Slices};
use super::{Action, Reply, Screen};
use crate::cluster::{Cluster, Key, Kind};

/// From this width a list and its details stand side by side; below it, one above the other.
const WIDE: u16 = 130;

pub struct Tab {
    pub action: Action,
    pub screen: Box<dyn Screen>,
}

pub fn tabs() -> Vec<Tab> {
    let tab = |action, screen| Tab { action, screen };
    let mut tabs = vec![
        tab(Action::Pods, Box::new(pods::Pods::new())),
        tab(Action::Nodes, Box::new(Catalog::<nodes::NodeRow>::new())),
        tab(Action::Violations, Box::new(violations::Violations::new())),
        tab(Action::Classes, Box::new(Catalog::<classes::ClassRow>::new())),
        tab(Action::WhatIf, Box::new(sandbox::Sandbox::with(Vec::new()))),
        tab(Action::Risks, Box::new(risks::RiskList::new())),
    ];
    tabs.extend(crate::installed::tui().flat_map(|system| system.tabs()));
    tabs.sort_by_key(|tab| tab.action.place());
    tabs
}

/// Opens the page of an object, or its YAML if it has none.
pub fn open(scene: &super::Scene, kind: Kind, key: Key) -> Reply {
    match kind {
        Kind::Node => Reply::open(node::page(key.name)),
        Kind::SchedulingClass => Reply::open(classes::page(key.name)),
        Kind::Pod => Reply::open(pod::PodPage::new(kind, key)),
        _ => Reply::open(yaml(scene, kind, key)),
    }
}

/// Opens the explanation of a pod or a workload.
pub fn explain(kind: Kind, key: Key) -> Reply {
    Reply::open(pod::PodPage::new(kind, key))
}

/// Coloured by where this pod fits, if one is given.
pub fn open_map(pod: Option<pod::PodQuery>) -> Reply {
    Reply::open(map::Map::new(pod))
}

/// Room for a list of so many rows, and for the details of the selected one.
pub fn side_by_side(canvas: &mut Canvas, mut area: Rect, list_width: u16, rows: usize) -> (Rect, Rect) {
    if area.width >= WIDE {
        return canvas.split(area, list_width.min(area.width / 2));
    }
    let wanted = u16::try_from(rows.max(3) + 2).unwrap_or(u16::MAX);
    (area.take_top(if rows == 0 { area.height } else { wanted.min(area.height / 2) }), area)
}

/// Without every pod, a node's totals would be too low.
fn sees_all_pods(cluster: &Cluster) -> bool {
    cluster.coverage_gap(Kind::Pod, None).is_none()
}
