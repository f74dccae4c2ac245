//! The cause, fixes, what-if and the chain across clusters, all by running `fit` on changed copies.

pub mod capacity;
pub mod cause;
pub mod chain;
mod explanation;
pub mod fixes;
pub mod near_miss;
mod problems;
mod steps;
mod warnings;
pub mod whatif;

pub use explanation::{Explanation, Placement, Standing};
pub use problems::{Problem, admitted_by_class, explain_all, other_problems, problems};
pub use steps::Step;
pub use warnings::{Slip, Warning};
