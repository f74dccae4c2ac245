//! Results as sentences, shared by both front ends.

mod cause;
pub mod chain;
mod constraints;
pub mod markdown;
pub mod policy;
mod preemption;
mod reasons;
pub mod remedy;
mod report;
mod text;
mod warnings;

pub use cause::{cause, tag};
pub use constraints::{constraint, constraint_kind, request, sourced};
pub use preemption::{eviction, futility};
pub use reasons::{doubt, gap, reason};
pub use report::{Report, score_name, title};
pub use text::{age, amount, count, list, printable};
pub use warnings::warning;
