//! The cause, fixes, what-if and the chain across clusters, all by running `fit` on changed copies.

pub mod capacity;
pub mod chain;
pub mod fixes;
pub mod near_miss;
pub mod whatif;
