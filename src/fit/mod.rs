//! Which nodes a pod fits, why not the others, and how the scheduler would rank them.
//! It mirrors the cluster's release of kube-scheduler, but runs every check on every node.

mod checks;
mod config;
mod device_problem;
mod evaluation;
mod extension;
mod filter_status;
mod label_miss;
mod message;
mod placing;
mod plugin;
mod pod_terms;
mod preemption;
mod prepared;
mod profile;
mod reason;
pub mod rule;
mod scores;
mod spread_domains;
mod verdict;

pub use checks::{NodeDevice, attach_slots, devices_on};
pub use device_problem::*;
pub use evaluation::Fit;
pub use extension::{Extension, Scheduler};
pub use filter_status::FilterStatus;
pub use label_miss::LabelMiss;
pub use message::same_tally;
pub use plugin::Plugin;
pub use pod_terms::TermScope;
pub use preemption::{Eviction, MOST_NODES_COUNTED, Preemption, PreemptionFailure, budget_covers};
pub use prepared::{FailedCheck, Prepared};
pub use profile::{Profile, Settings};
pub use reason::*;
pub use scores::Scores;
pub use verdict::{Sweep, Verdict};
