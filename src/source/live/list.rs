//! Lists one kind, by the way that costs the server least.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use futures::future::{self, BoxFuture};
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use kube::core::Request;
use kube::core::params::{ListParams, VersionMatch};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::server::{JSON, Reply, collection};
use super::{RequestError, Server, proto};
use crate::cluster::{Damage, Key, Kind, Object, Str};

const JSON_PAGE: u32 = 1000;
const PROTOBUF_PAGE: u32 = 2500;
/// The server encodes each page on one core.
const PAGES_AT_ONCE: usize = 3;

/// From the cheapest for the server to the one that every server and proxy allows.
#[derive(Clone, Copy, Debug, PartialEq)]
enum ListMethod {
    /// Protobuf pages at an exact version, which the watch cache serves from 1.34 on.
    CachedPages,
    /// Protobuf from the watch cache, in one reply.
    CachedWhole,
    JsonPages,
}

/// One kind, in one namespace or in all.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    pub kind: Kind,
    pub namespace: Option<Str>,
}

#[derive(Debug, Default)]
pub(super) struct Listing {
    pub objects: Vec<Object>,
    pub damaged: Vec<Damage>,
    /// The version that a watch goes on from.
    pub version: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ListMeta {
    pub resource_version: String,
    #[serde(rename = "continue")]
    pub next_page: String,
}

#[derive(Deserialize)]
struct JsonPage<'a> {
    metadata: ListMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

/// Enough of any object to name it and to go on from it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Identity {
    pub metadata: Names,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Names {
    namespace: Str,
    name: Str,
    pub resource_version: String,
}

impl Identity {
    pub fn key(&self) -> Key {
        Key::new(self.metadata.namespace.clone(), self.metadata.name.clone())
    }
}

pub(super) type Item = Result<Object, Damage>;
pub(super) type Progress = Arc<dyn Fn(usize) + Send + Sync>;

impl Extend<Item> for Listing {
    fn extend<I: IntoIterator<Item = Item>>(&mut self, items: I) {
        for item in items {
            match item {
                Ok(object) => self.objects.push(object),
                Err(damage) => self.damaged.push(damage),
            }
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&collection(self.kind, self.namespace.as_deref()))
    }
}

impl Scope {
    pub fn request(&self) -> Request {
        Request::new(self.to_string())
    }

    pub fn field_selector(&self) -> Option<String> {
        self.kind.row().field_selector.map(str::to_owned)
    }

    fn path(&self, params: &ListParams) -> Result<String, RequestError> {
        Ok(self.request().list(params).map_err(RequestError::garbled)?.uri().to_string())
    }

    /// The version that the server's watch cache is at, by a list that selects nothing.
    pub async fn cached_version(&self, server: &Server) -> Result<String, RequestError> {
        let nothing = ListParams::default().fields("metadata.name=-").match_any();
        let bytes = server.get(&self.path(&nothing)?, JSON).await?.bytes().await?;
        let page: JsonPage = serde_json::from_slice(&bytes).map_err(RequestError::garbled)?;
        Ok(page.metadata.resource_version)
    }

    pub async fn list(&self, server: &Server, progress: &Progress) -> Result<Listing, RequestError> {
        let methods: &[ListMethod] = match (proto::KINDS.contains(&self.kind), server.is_at_least(1, 34)) {
            (true, true) => &[ListMethod::CachedPages, ListMethod::CachedWhole],
            (true, false) => &[ListMethod::CachedWhole],
            (false, _) => &[],
        };
        for &method in methods {
            match self.list_by(method, server, progress).await {
                Err(
                    error @ (RequestError::Gone
                    | RequestError::Garbled(_)
                    | RequestError::Refused { code: 400..=428, .. }),
                ) => {
                    tracing::info!(scope = %self, ?method, %error, "trying another way to list");
                }
                listed => return listed,
            }
        }
        self.list_by(ListMethod::JsonPages, server, progress).await
    }

    async fn list_by(
        &self,
        method: ListMethod,
        server: &Server,
        progress: &Progress,
    ) -> Result<Listing, RequestError> {
        let started = Instant::now();
        let (accept, limit) =
            if method == ListMethod::JsonPages { (JSON, JSON_PAGE) } else { (proto::ACCEPT, PROTOBUF_PAGE) };
        let params =
            ListParams { field_selector: self.field_selector(), ..ListParams::default().limit(limit) };
        let first = match method {
            ListMethod::CachedPages => self.path(
                &params.clone().at(&self.cached_version(server).await?).matching(VersionMatch::Exact),
            )?,
            // kube leaves this version out whenever there is a limit, which a server without a cache needs.
            ListMethod::CachedWhole => format!("{}&resourceVersion=0", self.path(&params)?),
            ListMethod::JsonPages => self.path(&params)?,
        };
        let params = &params;
        let open = move |path: Option<String>| async move {
            let Some(path) = path else { return Ok(None) };
            let (metadata, items) =
                self.open_page(method, server.get(&path, accept).await?, progress).await?;
            let token = Some(metadata.next_page).filter(|token| !token.is_empty());
            let next = token.map(|token| self.path(&params.clone().continue_token(&token))).transpose()?;
            Ok(Some((async move { Ok((metadata.resource_version, items.await?)) }, next)))
        };
        let mut pages: BoxStream<Result<_, RequestError>> =
            stream::try_unfold(Some(first), open).try_buffered(PAGES_AT_ONCE).boxed();
        let mut listing = Listing::default();
        while let Some((version, items)) = pages.try_next().await? {
            listing.version = version;
            listing.extend(items);
        }
        tracing::info!(scope = %self, ?method, objects = listing.objects.len(), took = ?started.elapsed(), "listed");
        Ok(listing)
    }

    async fn open_page<'a>(
        &self,
        method: ListMethod,
        reply: Reply,
        progress: &'a Progress,
    ) -> Result<(ListMeta, BoxFuture<'a, Result<Vec<Item>, RequestError>>), RequestError> {
        let kind = self.kind;
        if reply.is_protobuf {
            let (metadata, page) = proto::Page::open(reply).await?;
            return Ok((metadata, page.items(kind, progress).boxed()));
        }
        if method == ListMethod::CachedWhole {
            return Err(RequestError::garbled("JSON is read only in pages"));
        }
        let bytes = reply.bytes().await?;
        let decoded = on_pool(move || {
            let page: JsonPage = serde_json::from_slice(&bytes).map_err(RequestError::garbled)?;
            let items = page.items.unwrap_or_default().into_par_iter().map(|item| decode_json(kind, item));
            Ok::<_, RequestError>((page.metadata, items.collect::<Vec<_>>()))
        });
        let (metadata, items) = decoded.await??;
        progress(items.len());
        Ok((metadata, future::ok(items).boxed()))
    }
}

/// Starts `work` on the pool of all cores at once, and gives its result later.
pub(super) fn on_pool<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = Result<T, RequestError>> {
    let (done, result) = oneshot::channel();
    rayon::spawn(move || drop(done.send(work())));
    async { result.await.map_err(RequestError::garbled) }
}

pub(super) fn decode_json(kind: Kind, item: &RawValue) -> Item {
    kind.decode_json(item.get()).map_err(|error| {
        let whole: serde_json::Value = serde_json::from_str(item.get()).unwrap_or_default();
        let error = error.to_string();
        let problem = error.split(" at line ").next().unwrap_or_default();
        Damage {
            kind,
            key: Identity::deserialize(&whole).unwrap_or_default().key(),
            node: whole["spec"]["nodeName"].as_str().filter(|_| kind == Kind::Pod).map(Str::from),
            problem: problem.into(),
        }
    })
}
