//! One try of Kueue's to find flavors for a piece of work, and victims if it needs them.

mod attempt;
mod search;
mod suitability;

pub use attempt::{Attempt, FlavorMiss, Resume, Why};
pub use search::Search;
