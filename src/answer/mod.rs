//! Puts the engine's parts together for a subject, once for both front ends.

mod finding;
mod inquiry;
mod node;
mod problems;
mod scaling;
mod subject;
mod waiting;

pub use finding::{Answer, Finding, Ranking};
pub use inquiry::{AttachedCluster, Extension, Inquiry};
pub use node::NodeAnswer;
pub use problems::{Incident, Problem};
pub use scaling::Scaling;
pub use subject::Subject;
