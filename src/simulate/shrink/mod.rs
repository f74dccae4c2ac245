//! A largest set of nodes that can go together.

mod comeback;
mod keep;
mod proof;
mod search;

pub use comeback::Comeback;
pub use keep::{Keep, Reserve};
pub use search::Shrink;
