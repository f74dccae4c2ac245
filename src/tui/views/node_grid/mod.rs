//! Nodes as cells, grouped by a label: the map, and its small form on a pod's page.

mod grid;
mod groups;

pub use grid::Grid;
pub use groups::{Coloring, NodeGroups, groupings};
