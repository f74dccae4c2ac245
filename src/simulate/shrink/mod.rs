//! A largest set of nodes that can go together.

mod keep;
mod proof;
mod search;

pub use keep::{Keep, Reserve};
pub use search::Shrink;
