//! Puts the engine's parts together for a subject, once for both front ends.

mod autoscaler;
mod compound;
mod finding;
mod held;
mod inquiry;
mod node;
mod problems;

mod subject;
mod waiting;

pub use autoscaler::{
    Autoscaler, Blocker, Hurdle, PoolStatus, PoolVerdict, Prospect, Removal, ScaleDown, ScaleUp,
};
pub use finding::{Answer, Finding, Held, Ranking};
pub use inquiry::{AttachedCluster, Extension, Inquiry};
pub use node::NodeAnswer;
pub use problems::{Incident, Problem};

pub use subject::Subject;
