//! Applies and undoes a finished plan: the only code that writes to a cluster.

mod journal;
mod patch;
mod proposal;
#[cfg(test)]
mod tests;
mod undo;
mod writer;

pub use journal::{Journal, JournalError, Journals, Past};
pub use proposal::{NoProposal, Proposal, Request};
pub use writer::{Mode, NodeResult, RightsError, Writer};
