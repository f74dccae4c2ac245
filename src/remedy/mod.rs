//! The smallest changes that let a pod fit or make a workload whole, each tried on a copy of the cluster.

mod action;
mod advice;
mod apply;
mod delivery;
mod devices;
mod edit;
mod edited;
mod fix;
mod lower;
mod making;
mod measure;
mod measures;
mod new_node;
mod next_steps;
mod options;
mod owner;
mod precaution;
mod prover;
mod remedies;
mod search;
mod side_effects;
mod sizing;
mod slips;
mod suggestions;
#[cfg(test)]
mod tests;
mod trial;
mod victims;

pub use advice::{Advice, Holding};

pub use action::Action;
pub use edit::{Edit, Hazard, Holder, Loosening, RequestChange, Side};
pub use edited::{EditedObject, ObjectChange, ObjectRef, child};
pub use fix::{Fix, Proof};
pub use lower::lower;
pub use measure::Measure;
pub use next_steps::NextStep;
pub use owner::Manager;
pub use precaution::Precaution;
pub use remedies::{Remedies, Trouble};
pub use side_effects::{Guarantee, SideEffect};
pub use suggestions::{Precedence, Proposal, Suggestions, SystemStep};
pub use victims::Fate;
