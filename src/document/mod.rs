//! A report as a sequence of blocks, laid out once for every front end. `words/render/` turns it
//! into text and Markdown, and `tui/widgets/` into dashboard lines.

mod block;
mod builder;
mod rewriting;

pub use block::{Align, Block, Branch, Document, Item, Line, Marker, Table, Tone};
