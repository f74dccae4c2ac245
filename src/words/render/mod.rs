//! A document as text and as Markdown. A cluster's text stays text in both.

mod markdown;
mod rows;
#[cfg(test)]
mod tests;
mod text;

pub use markdown::markdown;
pub use rows::{Role, Row, rows};
pub use text::text;
