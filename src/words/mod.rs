//! Results as sentences, shared by both front ends.

pub mod answer;
mod cause;
mod constraints;
mod devices;
pub mod health;
pub mod node;
mod pending;
mod release;
pub mod status;

mod preemption;
mod reasons;
pub mod remedy;
pub mod render;
mod report;
pub mod scaling;
pub mod simulate;
mod text;
pub mod violation;
mod warnings;

pub use cause::{cause, node_outage, refusal, tag};
pub use constraints::{constraint, constraint_kind, demand, one_domain, request, short_name, sourced};
pub use devices::{device_capacity, device_state};
pub use pending::pending;
pub use preemption::{eviction, preemption_failure};
pub use reasons::{doubt, gap, outage, reason};
pub use release::{release, release_source};
pub use report::{Report, chart_summary, in_place_of_a_count, score_name};
pub use text::{
    age, alternatives, amount, capitalised, clock, count, list, printable, sentence, sparkline, subject,
};
pub use warnings::{no_pods_in, warning};
