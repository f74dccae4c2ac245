//! What would happen to a cluster. Every such claim comes from the [`Twin`].

mod capacity;
mod caveat;
mod change;
mod cron_jobs;
mod forecast;
mod headroom;
mod misplaced;
mod new_node;
mod outlook;
mod progress;
mod queueing;
mod rehoming;
mod risks;
mod shrink;
mod staging;
mod supply;
#[cfg(test)]
mod tests;
mod twin;

pub use capacity::{Capacity, Growth, MOST_REPLICAS, Stop};
pub use caveat::Caveat;
pub use change::{Change, Deed, Departure, Pick, SCALABLE};
pub use forecast::{Chance, Forecast, Upgrade, least};
pub use headroom::{Headroom, largest_pod};
pub use new_node::NewNode;
pub use outlook::{Outlook, Rollout};
pub use progress::Progress;
pub use queueing::{Gang, Move, QueueController, Queueing};
pub use rehoming::Rehoming;
pub use risks::{Peril, Risk, RiskKind, Risks, Scenario, Survey};
pub use shrink::{Comeback, Keep, Reserve, Shrink};
pub use staging::Mistake;
pub use supply::{
    Minimum, NewNodes, NodeSupply, Offer, Order, Supply, is_for_autoscalers, pods_per_node, pool_for,
    pool_of, waiting_shapes,
};
pub use twin::{Affected, Budget, Fate, Hold, Holdup, Outcome, Tally, Together, Twin};
