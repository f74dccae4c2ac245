//! One watch request, read as events.

use std::time::Duration;

use bytes::BytesMut;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::connect::{Reply, Request};
use super::error::RequestError;
use super::list::Scope;
use super::listing::{Identity, decode_json};
use super::server::Server;
use crate::cluster::{Delta, Key, Kind};

/// Load balancers cut a connection that is idle for five minutes.
const LONGEST_SECONDS: u64 = 290;

pub(super) struct Watch {
    kind: Kind,
    reply: Reply,
    unread: BytesMut,
    /// How much of `unread` is known to hold no line break.
    searched: usize,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    change: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Watch {
    /// The server is asked to end the watch soon: a hung connection shows only by outlasting that.
    pub async fn open(server: &Server, scope: &Scope, version: &str) -> Result<Self, RequestError> {
        let times = if matches!(scope.kind, Kind::Pod | Kind::Node) { 1 } else { 6 };
        let least = (server.timeout().as_secs().max(1) * times).min(LONGEST_SECONDS * 2 / 3);
        let seconds = fastrand::u64(least..=least * 3 / 2);
        tracing::info!(%scope, version, "watching");
        Self::start(server, scope, &scope.field_selector(), version, seconds).await
    }

    /// Its first line is the object as it is now.
    pub async fn of_object(server: &Server, scope: &Scope, key: &Key) -> Result<Self, RequestError> {
        let namespace = Some(key.namespace.clone()).filter(|_| scope.kind.is_namespaced());
        let (scope, selector) = (Scope { namespace, ..scope.clone() }, format!("metadata.name={}", key.name));
        Self::start(server, &scope, &selector, "0", LONGEST_SECONDS).await
    }

    async fn start(
        server: &Server,
        scope: &Scope,
        selector: &str,
        version: &str,
        seconds: u64,
    ) -> Result<Self, RequestError> {
        let path = scope.path(&[
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("fieldSelector", selector),
            ("resourceVersion", version),
            ("timeoutSeconds", &seconds.to_string()),
        ]);
        let mut reply = server.send(Request::get(&path)).await?;
        reply.wait = Duration::from_secs(seconds + 5);
        Ok(Self { kind: scope.kind, reply, unread: BytesMut::new(), searched: 0 })
    }

    /// The version after the next line, and its change unless it is a bookmark. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<(String, Option<Delta>)>, RequestError> {
        loop {
            if let Some(end) = memchr::memchr(b'\n', &self.unread[self.searched..]) {
                let line = self.unread.split_to(std::mem::take(&mut self.searched) + end + 1);
                return parse(self.kind, &line).map(Some);
            }
            self.searched = self.unread.len();
            match self.reply.chunk().await? {
                Some(chunk) => self.unread.extend_from_slice(&chunk),
                None => return Ok(None),
            }
        }
    }
}

fn parse(kind: Kind, line: &[u8]) -> Result<(String, Option<Delta>), RequestError> {
    let Line { change, object } = serde_json::from_slice(line).map_err(RequestError::garbled)?;
    if change == "ERROR" {
        return Err(RequestError::from_status(
            serde_json::from_str(object.get()).map_err(RequestError::garbled)?,
            None,
        ));
    }
    let identity: Identity = serde_json::from_str(object.get()).map_err(RequestError::garbled)?;
    let delta = match change {
        "ADDED" | "MODIFIED" => Some(decode_json(kind, object).map_or_else(Delta::Damaged, Delta::Put)),
        "DELETED" => Some(Delta::Remove(kind, identity.key())),
        _ => None,
    };
    Ok((identity.metadata.resource_version, delta))
}
