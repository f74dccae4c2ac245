//! Sends node patches, a few at a time, and reports on each.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use http::Method;
use serde_json::{Value, json};

use super::{Journal, JournalError, Journals, Lease, patch};
use crate::audit::{Edit, Relabel};
use crate::cluster::{Cluster, Kind, Str, api};
use crate::source::live::{RequestError, Server};

const AT_ONCE: usize = 8;
const ATTEMPTS: u32 = 4;
const PAUSE_WHEN_THROTTLED: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Writer {
    server: Server,
}

pub enum Mode {
    /// The server checks each patch and stores nothing.
    DryRun,
    Recorded {
        journal: Mutex<Journal>,
        _lease: Lease,
    },
    /// For undo, which can be repeated from the journal that it reads.
    Unrecorded {
        _lease: Lease,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeResult {
    pub node: Str,
    /// Labels that someone else changed after the plan was made. They are left alone.
    pub skipped: Vec<Str>,
    pub error: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum RightsError {
    #[error("you may not patch nodes ({0} for one); ask for the verb patch on nodes. Nothing was written")]
    Denied(Str),
    #[error("cannot check the right to patch nodes: {0}. Nothing was written")]
    Unchecked(String),
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("it was deleted and created again since the plan was made")]
    Replaced,
    #[error(transparent)]
    Journal(#[from] JournalError),
}

impl Writer {
    pub fn new(server: Server) -> Self {
        Self { server }
    }

    /// A role may name single nodes, so each is asked about unless all may be patched.
    pub async fn check_rights(&self, nodes: Vec<Str>) -> Result<(), RightsError> {
        if self.may_patch(None).await? {
            return Ok(());
        }
        for node in nodes {
            if !self.may_patch(Some(&node)).await? {
                return Err(RightsError::Denied(node));
            }
        }
        Ok(())
    }

    /// One result for each change, as they finish.
    pub fn apply<'a>(&'a self, changes: Vec<Relabel>, mode: &'a Mode) -> impl Stream<Item = NodeResult> + 'a {
        let one = move |change: Relabel| async move {
            let (node, mut skipped) = (change.node.clone(), Vec::new());
            let error =
                self.change(change, mode, &mut skipped).await.err().map(|failure| failure.to_string());
            NodeResult { node, skipped, error }
        };
        stream::iter(changes).map(one).buffer_unordered(AT_ONCE)
    }

    /// The names, UIDs and labels of the nodes, by a consistent read.
    pub(super) async fn nodes(&self) -> Result<Cluster, String> {
        let mut cluster = Cluster::default();
        for metadata in
            self.server.metadata(Kind::Node, None, &[]).await.map_err(|error| error.to_string())?
        {
            cluster.put(api::Node { metadata, ..api::Node::default() });
        }
        Ok(cluster)
    }

    async fn change(&self, mut change: Relabel, mode: &Mode, skipped: &mut Vec<Str>) -> Result<(), Failure> {
        let mut attempt = 1;
        while !change.edits.is_empty() {
            mode.note(|journal| journal.sending(&change))?;
            let Err(failure) = self.patch(&change, mode).await else { break };
            // After any other failure the patch may have been applied, so it stays on record.
            let Some(code @ 400..500) = failure.code() else { return Err(failure.into()) };
            mode.note(|journal| journal.refused(&change.node))?;
            match code {
                _ if attempt == ATTEMPTS => return Err(failure.into()),
                429 => tokio::time::sleep(PAUSE_WHEN_THROTTLED * attempt).await,
                409 => {}
                422 if self.catch_up(&mut change, skipped).await? => {}
                _ => return Err(failure.into()),
            }
            attempt += 1;
        }
        Ok(())
    }

    /// Drops the edits that others have overtaken. False if the node is as the plan saw it.
    async fn catch_up(&self, change: &mut Relabel, skipped: &mut Vec<Str>) -> Result<bool, Failure> {
        let named = format!("metadata.name={}", change.node);
        let node = self.server.metadata(Kind::Node, None, &[("fieldSelector", &named)]).await?.pop();
        let labels = node.filter(|node| node.uid == change.uid).ok_or(Failure::Replaced)?.labels;
        let (now, seen) = (|edit: &Edit| labels.get(&edit.key).cloned(), change.clone());
        let overtaken = change.edits.extract_if(.., |edit| now(edit) != edit.old);
        skipped.extend(overtaken.filter(|edit| now(edit) != edit.new).map(|edit| edit.key));
        change.is_bare = labels.is_empty();
        Ok(*change != seen)
    }

    async fn patch(&self, change: &Relabel, mode: &Mode) -> Result<(), RequestError> {
        let dry_run = if matches!(mode, Mode::DryRun) { "&dryRun=All" } else { "" };
        let path = format!("/api/v1/nodes/{}?fieldManager=podfit{dry_run}", change.node);
        self.server
            .submit(Method::PATCH, &path, "application/json-patch+json", &patch::of(change))
            .await
            .map(drop)
    }

    async fn may_patch(&self, node: Option<&Str>) -> Result<bool, RightsError> {
        let question = json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
            "spec": { "resourceAttributes": { "verb": "patch", "resource": "nodes", "name": node } },
        });
        let path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
        let answer = self.server.submit(Method::POST, path, "application/json", &question).await;
        let answer = answer.map_err(|error| RightsError::Unchecked(error.to_string()))?;
        let answer: Value =
            serde_json::from_slice(&answer).map_err(|error| RightsError::Unchecked(error.to_string()))?;
        Ok(answer["status"]["allowed"] == true)
    }
}

impl Mode {
    /// For a real run of `command`, which undo can take back.
    pub fn recorded(
        journals: &Journals,
        command: Str,
        context: &str,
        server: &str,
        lease: Lease,
    ) -> Result<Self, JournalError> {
        let journal = Mutex::new(journals.start(command, context.into(), server.into())?);
        Ok(Self::Recorded { journal, _lease: lease })
    }

    fn note(&self, write: impl FnOnce(&mut Journal) -> Result<(), JournalError>) -> Result<(), JournalError> {
        let Self::Recorded { journal, .. } = self else { return Ok(()) };
        write(&mut journal.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
