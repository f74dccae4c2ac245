//! What screens are built from. Nothing here knows a pod from a node.

mod canvas;
mod columns;
mod document;
mod fuzzy;
mod meter;
mod scroll;
mod table;
mod text;

pub use canvas::{Canvas, Hit, Slices};
pub use columns::Column;
pub use document::lines;
pub use meter::{bar, load};
pub use scroll::{Scroll, motion, scrollbar};
pub use table::{Row, Sort, Table};
pub use text::{field, heading, warning, wrap};
