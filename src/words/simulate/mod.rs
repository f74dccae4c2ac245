//! What the twin has found, in words.

mod budget;
mod capacity;
mod caveat;
mod change;
pub mod forecast;
mod holdup;
mod outlook;
pub mod risks;
pub mod shrink;

pub use budget::budget;
pub use capacity::CapacityText;
pub use caveat::caveats;
pub use change::{change, mistake};
pub use holdup::holdup;
pub use outlook::OutlookText;
