//! What holds a pod now: its cause, the steps that leave it no node, and warnings.

mod cause;
mod conflict;
mod conflict_kind;
mod creation;
mod events;
mod explanation;
mod feasibility;
mod health;
mod placement;
mod slips;
mod stall;
mod steps;
mod volumes;
mod warnings;
mod webhooks;

pub use cause::{Cause, on_its_node, scheduler_refusal};
pub use conflict::Conflict;
pub use conflict_kind::{ConflictKind, Scarcity, Shortfall};
pub use creation::{CreateFailure, failing_to_create};
pub use events::latest_event;
pub use explanation::{Explanation, Standing};
pub use feasibility::{ClaimHint, Feasibility};
pub use health::{Health, daemon_nodes};
pub use placement::Placement;
pub use slips::LikelyMistake;
pub use stall::{Stall, is_overdue};
pub use steps::{Step, nearest_first};
pub use volumes::{provisioning_error, volume_holder};
pub use warnings::Warning;
pub use webhooks::{failing_webhook, pod_webhooks};
