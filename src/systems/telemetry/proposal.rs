//! From what the operator asks for to a plan, and what is left to do once it has run.

use super::plan::{Caution, Goal, NoPlan, Plan};
use crate::cluster::api::Namespace;
use crate::cluster::{Cluster, Key, Kind, Str};
use crate::enforce::{JournalError, Journals, Mode, Past, Reversal, Writer};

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
    /// The UID of kube-system, which is the same under every address of a cluster.
    cluster: Option<Str>,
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
        let system = cluster.get::<Namespace>(&Key::global("kube-system")).map(|it| it.metadata.uid.clone());
        let (plan, command) = match self {
            Self::Enforce(key) => (Plan::enforce(cluster, key), format!("enforce {key}")),
            Self::Cleanup(key) => (Plan::cleanup(cluster, key), format!("cleanup {key}")),
            Self::Undo => {
                if let Some(gap) = cluster.gap(Kind::Node, None) {
                    return Err(NoProposal::NoPlan(NoPlan::Unseen(gap)));
                }
                let past = journals.last_on(cluster).map_err(NoProposal::Journal)?;
                let past = past.ok_or(NoProposal::NothingToUndo)?;
                let Reversal { command, started, changes, skipped } = past.reversal(cluster);
                let plan = Plan::new(
                    Goal::Undo(command, started),
                    changes,
                    skipped.into_iter().map(Caution::Skipped).collect(),
                );
                return Ok(Proposal { plan, source: Source::Journal(past), cluster: system });
            }
        };
        Ok(Proposal {
            plan: plan.map_err(NoProposal::NoPlan)?,
            source: Source::Command(command.into()),
            cluster: system,
        })
    }
}

impl Proposal {
    /// How to write it for real.
    pub fn mode(&self, journals: &Journals, context: &str, server: &str) -> Result<Mode, JournalError> {
        let command = match &self.source {
            Source::Command(command) => command,
            Source::Journal(past) => past.command(),
        };
        // Labels are named after a policy, whatever its namespace.
        let labels = format!("policy {}", command.rsplit(['/', ' ']).next().unwrap_or_default());
        let lease = journals.lease(self.cluster.as_deref().unwrap_or(server), &labels)?;
        match &self.source {
            Source::Command(_) => Mode::recorded(journals, command.clone(), context, server, lease),
            Source::Journal(_) => Ok(Mode::Unrecorded { _lease: lease }),
        }
    }

    /// After a real run, closes the journal of an undo that is complete.
    pub async fn conclude(&self, writer: &Writer) -> Result<(), JournalError> {
        let Source::Journal(past) = &self.source else { return Ok(()) };
        past.conclude(writer).await
    }
}
