//! What would happen to a cluster, played on a copy of it.

pub mod capacity;
pub mod whatif;
