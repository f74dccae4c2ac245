//! From what the operator asks for to a plan, and what is left to do once it has run.

use std::sync::Mutex;

use super::{JournalError, Journals, Mode, Past, Writer};
use crate::audit::{NoPlan, Plan};
use crate::cluster::{Cluster, Key, Kind, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Enforce(Key),
    Cleanup(Key),
    Undo,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    pub plan: Plan,
    source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Source {
    Command(Str),
    Journal(Past),
}

#[derive(Debug)]
pub enum NoProposal {
    NothingToUndo,
    NoPlan(NoPlan),
    Journal(JournalError),
}

impl Request {
    pub fn propose(&self, cluster: &Cluster, journals: &Journals) -> Result<Proposal, NoProposal> {
        let (plan, command) = match self {
            Self::Enforce(key) => (Plan::enforce(cluster, key), format!("enforce {key}")),
            Self::Cleanup(key) => (Plan::cleanup(cluster, key), format!("cleanup {key}")),
            Self::Undo => {
                if let Some(gap) = cluster.gap(Kind::Node, None) {
                    return Err(NoProposal::NoPlan(NoPlan::Unseen(gap)));
                }
                let past = journals.last_on(cluster).map_err(NoProposal::Journal)?;
                let past = past.ok_or(NoProposal::NothingToUndo)?;
                return Ok(Proposal { plan: past.plan(cluster), source: Source::Journal(past) });
            }
        };
        Ok(Proposal { plan: plan.map_err(NoProposal::NoPlan)?, source: Source::Command(command.into()) })
    }
}

impl Proposal {
    /// How to write it for real.
    pub fn mode(&self, journals: &Journals, context: &str, server: &str) -> Result<Mode, JournalError> {
        Ok(match &self.source {
            Source::Command(command) => {
                Mode::Recorded(Mutex::new(journals.start(command.clone(), context.into(), server.into())?))
            }
            Source::Journal(_) => Mode::Unrecorded,
        })
    }

    /// After a real run, closes the journal of an undo that is complete. The server is asked,
    /// since the plan may have come from a picture that lagged behind it.
    pub async fn conclude(&self, writer: &Writer) -> Result<(), JournalError> {
        let Source::Journal(past) = &self.source else { return Ok(()) };
        past.close_if_undone(&writer.nodes().await.map_err(JournalError::Unverified)?)
    }
}
