//! Finds the last run on a cluster, and plans the way back from it.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::journal::Entry;
use super::{JournalError, Journals, Past, Writer};
use crate::audit::{Edit, Relabel};
use crate::cluster::{Cluster, Host, Str};

/// The way back from a run.
pub struct Reversal {
    pub command: Str,
    pub started: Timestamp,
    pub changes: Vec<Relabel>,
    pub skipped: Vec<Skipped>,
}

/// What undo leaves alone, since it is no longer as the run left it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skipped {
    ChangedSince { node: Str, key: Str },
    NodeGone(Str),
}

impl Journals {
    /// A cluster is known by its nodes' UIDs: context names and addresses are reused.
    /// It is an error if all the runs on record were on other clusters.
    pub fn last_on(&self, cluster: &Cluster) -> Result<Option<Past>, JournalError> {
        let mut elsewhere = None;
        for past in self.open()? {
            let past = past?;
            if past.entries.iter().any(|entry| entry.host(cluster).is_some()) {
                return if past.is_in_use {
                    Err(JournalError::Busy(past.header.command))
                } else {
                    Ok(Some(past))
                };
            }
            elsewhere.get_or_insert(past.header);
        }
        elsewhere.map_or(Ok(None), |header| Err(JournalError::OtherCluster(Box::new(header))))
    }
}

impl Entry {
    fn host<'a>(&self, cluster: &'a Cluster) -> Option<&'a Host> {
        cluster.nodes().find(&self.node).filter(|host| host.node.metadata.uid == self.uid)
    }
}

impl Past {
    pub fn command(&self) -> &Str {
        &self.header.command
    }

    /// After an undo, closes the journal if it is complete. The server is asked, since the plan may
    /// have come from a picture that lagged behind it.
    pub async fn conclude(&self, writer: &Writer) -> Result<(), JournalError> {
        self.close_if_undone(&writer.nodes().await.map_err(JournalError::Unverified)?)
    }

    /// One that missed a node stays open, so that undo can be repeated.
    pub(super) fn close_if_undone(&self, cluster: &Cluster) -> Result<(), JournalError> {
        let is_undone = |now: Self| !now.is_in_use && now.reversal(cluster).changes.is_empty();
        if self.reread()?.is_some_and(is_undone) { self.mark_undone() } else { Ok(()) }
    }

    pub fn reversal(&self, cluster: &Cluster) -> Reversal {
        let mut skipped = Vec::new();
        let mut touched: BTreeMap<&Str, (&Host, BTreeMap<&Str, Vec<&Edit>>)> = BTreeMap::new();
        for entry in &self.entries {
            let Some(host) = entry.host(cluster) else {
                skipped.push(Skipped::NodeGone(entry.node.clone()));
                continue;
            };
            let (_, labels) = touched.entry(&entry.node).or_insert_with(|| (host, BTreeMap::new()));
            entry.edits.iter().for_each(|edit| labels.entry(&edit.key).or_default().push(edit));
        }
        let mut changes = Vec::new();
        for (node, (host, labels)) in touched {
            let mut edits = Vec::new();
            for (key, history) in labels {
                let now = host.labels().get(key);
                match before(&history, now) {
                    Some(old) if old == now => {}
                    Some(old) => edits.push(Edit { key: key.clone(), old: now.cloned(), new: old.cloned() }),
                    None => skipped.push(Skipped::ChangedSince { node: node.clone(), key: key.clone() }),
                }
            }
            changes.extend(Relabel::of(host, edits));
        }
        Reversal { command: self.header.command.clone(), started: self.header.started, changes, skipped }
    }
}

/// What a label was before these edits, or `None` if someone else has changed it since.
/// The last edit may never have reached the server.
fn before<'a>(history: &[&'a Edit], now: Option<&Str>) -> Option<Option<&'a Str>> {
    let (first, last) = (history.first()?, history.last()?);
    let is_ours = [&first.old, &last.old, &last.new].into_iter().any(|value| value.as_ref() == now);
    is_ours.then_some(first.old.as_ref())
}
