//! What holds a pod now: its cause, the steps that leave it no node, and warnings.

mod cause;
mod conflict;
mod conflict_kind;
mod events;
mod explanation;
mod feasibility;
mod placement;
mod slips;
mod steps;
mod warnings;

pub use cause::{Cause, on_its_node};
pub use conflict::Conflict;
pub use conflict_kind::{ConflictKind, Scarcity, Shortfall};
pub use events::{CreateFailure, Stall, failing_to_create, latest_event};
pub use explanation::{Explanation, Standing};
pub use feasibility::{ClaimHint, Feasibility};
pub use placement::Placement;
pub use slips::LikelyMistake;
pub use steps::{Step, nearest_first};
pub use warnings::Warning;
