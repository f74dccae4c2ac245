//! Sends node patches, a few at a time, and reports on each.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use http::header::CONTENT_TYPE;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use k8s_openapi::api::core::v1::Node;
use kube::api::{ListParams, ObjectMeta, PostParams};
use kube::core::Status;
use kube::{Api, Client};

use super::{Journal, JournalError, Journals, patch};
use crate::audit::{Edit, Relabel};
use crate::cluster::{Cluster, Str, api};

const AT_ONCE: usize = 8;
const ATTEMPTS: u32 = 4;
const PAUSE_WHEN_THROTTLED: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Writer {
    client: Client,
    timeout: Duration,
}

pub enum Mode {
    /// The server checks each patch and stores nothing.
    DryRun,
    Recorded(Mutex<Journal>),
    /// For undo, which can be repeated from the journal that it reads.
    Unrecorded,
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
    #[error("{message}")]
    Refused { code: u16, message: String },
    #[error("{0}")]
    NoAnswer(String),
    #[error("it was deleted and created again since the plan was made")]
    Replaced,
    #[error(transparent)]
    Journal(#[from] JournalError),
}

impl Writer {
    pub fn new(client: Client, timeout: Duration) -> Self {
        Self { client, timeout }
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
        let listed =
            self.call(Api::<Node>::all(self.client.clone()).list_metadata(&ListParams::default())).await;
        let mut cluster = Cluster::default();
        for ObjectMeta { name, uid, labels, .. } in
            listed.map_err(|failure| failure.to_string())?.into_iter().map(|node| node.metadata)
        {
            let mut node = api::Node::default();
            node.metadata.name = name.unwrap_or_default().into();
            node.metadata.uid = uid.unwrap_or_default().into();
            node.metadata.labels =
                labels.into_iter().flatten().map(|(key, value)| (key, value.into())).collect();
            cluster.put(node);
        }
        Ok(cluster)
    }

    async fn change(&self, mut change: Relabel, mode: &Mode, skipped: &mut Vec<Str>) -> Result<(), Failure> {
        let mut attempt = 1;
        while !change.edits.is_empty() {
            mode.note(|journal| journal.sending(&change))?;
            let Err(failure) = self.patch(&change, mode).await else { break };
            // After any other failure the patch may have been applied, so it stays on record.
            let Failure::Refused { code: code @ 400..500, .. } = failure else { return Err(failure) };
            mode.note(|journal| journal.refused(&change.node))?;
            match code {
                _ if attempt == ATTEMPTS => return Err(failure),
                429 => tokio::time::sleep(PAUSE_WHEN_THROTTLED * attempt).await,
                409 => {}
                422 if self.catch_up(&mut change, skipped).await? => {}
                _ => return Err(failure),
            }
            attempt += 1;
        }
        Ok(())
    }

    /// Drops the edits that others have overtaken. False if the node is as the plan saw it.
    async fn catch_up(&self, change: &mut Relabel, skipped: &mut Vec<Str>) -> Result<bool, Failure> {
        let node =
            self.call(Api::<Node>::all(self.client.clone()).get_metadata(&change.node)).await?.metadata;
        if node.uid.unwrap_or_default() != change.uid {
            return Err(Failure::Replaced);
        }
        let (labels, seen) = (node.labels.unwrap_or_default(), change.clone());
        let now = |edit: &Edit| labels.get(edit.key.as_str()).map(Str::from);
        let overtaken = change.edits.extract_if(.., |edit| now(edit) != edit.old);
        skipped.extend(overtaken.filter(|edit| now(edit) != edit.new).map(|edit| edit.key));
        change.is_bare = labels.is_empty();
        Ok(*change != seen)
    }

    async fn patch(&self, change: &Relabel, mode: &Mode) -> Result<(), Failure> {
        let dry_run = if matches!(mode, Mode::DryRun) { "&dryRun=All" } else { "" };
        let path = format!("/api/v1/nodes/{}?fieldManager=podfit{dry_run}", change.node);
        let request = http::Request::patch(path).header(CONTENT_TYPE, "application/json-patch+json");
        let request = request.body(patch::of(change).to_string().into_bytes().into());
        let exchange = async {
            let response = self.client.send(request.map_err(kube::Error::HttpError)?).await?;
            Ok((response.status(), response.into_body().collect_bytes().await?))
        };
        // The HTTP status decides, since a proxy's refusal need not be a Status object.
        let (status, body) = self.call(exchange).await?;
        if status.is_success() {
            return Ok(());
        }
        let message =
            serde_json::from_slice::<Status>(&body).map(|status| status.message).unwrap_or_default();
        let message = if message.is_empty() { status.to_string() } else { message };
        Err(Failure::Refused { code: status.as_u16(), message })
    }

    async fn may_patch(&self, node: Option<&Str>) -> Result<bool, RightsError> {
        let attributes = ResourceAttributes {
            verb: Some("patch".into()),
            resource: Some("nodes".into()),
            name: node.map(Str::to_string),
            ..ResourceAttributes::default()
        };
        let spec =
            SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let question = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
        let answer = self.call(Api::all(self.client.clone()).create(&PostParams::default(), &question)).await;
        let answer = answer.map_err(|failure| RightsError::Unchecked(failure.to_string()))?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }

    async fn call<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
        match tokio::time::timeout(self.timeout, request).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(kube::Error::Api(status))) => {
                Err(Failure::Refused { code: status.code, message: status.message })
            }
            Ok(Err(error)) => Err(Failure::NoAnswer(error.to_string())),
            Err(_) => Err(Failure::NoAnswer(format!("no answer within {:?}", self.timeout))),
        }
    }
}

impl Mode {
    /// For a real run of `command`, which undo can take back.
    pub fn recorded(
        journals: &Journals,
        command: Str,
        context: &str,
        server: &str,
    ) -> Result<Self, JournalError> {
        Ok(Self::Recorded(Mutex::new(journals.start(command, context.into(), server.into())?)))
    }

    fn note(&self, write: impl FnOnce(&mut Journal) -> Result<(), JournalError>) -> Result<(), JournalError> {
        let Self::Recorded(journal) = self else { return Ok(()) };
        write(&mut journal.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
