//! The cause, fixes, what-if and the chain across clusters, all by running `fit` on changed copies.

pub mod cause;
pub mod chain;
mod explanation;
pub mod fixes;
mod next_steps;
mod problems;
mod steps;
mod warnings;

pub use explanation::{Explanation, Placement, Standing};
pub use next_steps::NextStep;
pub use problems::{Problem, admitted_by_class, explain_all, other_problems, problems, waiting_problems};
pub use steps::{Step, nearest_first};
pub use warnings::{Slip, Warning};
