//! Puts the engine's parts together for a subject, once for both front ends.

mod finding;
mod inquiry;
mod problems;
mod scaling;
mod subject;

pub use finding::{Answer, Finding, Ranking};
pub use inquiry::{AttachedCluster, Extension, Inquiry};
pub use problems::Problem;
pub use scaling::Scaling;
pub use subject::Subject;
