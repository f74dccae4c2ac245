//! Applies and undoes a finished plan: the only code that writes to a cluster.

mod journal;
mod patch;

#[cfg(test)]
mod tests;
mod undo;
mod writer;

pub use journal::{Journal, JournalError, Journals, Lease, Past};
pub use undo::{Reversal, Skipped};
pub use writer::{Mode, NodeResult, RightsError, Writer};
