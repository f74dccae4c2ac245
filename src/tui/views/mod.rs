//! The screens. A tab is one file here, one action in the key table and one line in [`tabs`].

mod labels;
mod node;
mod nodes;
mod reader;
mod reference;
mod sandbox;
mod yaml;

pub use reference::{help, warnings};
pub use yaml::Yaml;

use ratatui::layout::Rect;

use super::widgets::{Canvas, Slices};
use super::{Action, Reply, Screen};
use crate::cluster::{Key, Kind};

/// From this width a list and its details stand side by side; below it, one above the other.
const WIDE: u16 = 130;

pub struct Tab {
    pub action: Action,
    pub screen: Box<dyn Screen>,
}

pub fn tabs() -> Vec<Tab> {
    let tab = |action, screen| Tab { action, screen };
    vec![
        tab(Action::Nodes, Box::new(nodes::Nodes::new())),
        tab(Action::Violations, Box::new(labels::Violations::new())),
        tab(Action::Policies, Box::new(labels::Policies::new())),
        tab(Action::WhatIf, Box::new(sandbox::Sandbox::new())),
    ]
}

/// Opens the page of a pod or a node.
pub fn open(scene: &super::Scene, kind: Kind, key: Key) -> Reply {
    match kind {
        Kind::Node => Reply::open(node::NodePage::new(key.name)),
        _ => Reply::open(Yaml::new(scene, kind, key)),
    }
}

/// Room for a list of so many rows, and for the details of the selected one.
fn side_by_side(canvas: &mut Canvas, mut area: Rect, list_width: u16, rows: usize) -> (Rect, Rect) {
    if area.width >= WIDE {
        return canvas.split(area, list_width.min(area.width / 2));
    }
    let wanted = u16::try_from(rows.max(3) + 2).unwrap_or(u16::MAX);
    (area.take_top(if rows == 0 { area.height } else { wanted.min(area.height / 2) }), area)
}
