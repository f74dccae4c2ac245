//! What would leave a workload short next.

mod risk;
mod survey;
mod trial;

pub use risk::{Peril, Risk, RiskKind, Scenario};
pub use survey::{Risks, Survey};
