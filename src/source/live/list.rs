//! Lists one kind, by the way that costs the server least.

use std::fmt;
use std::time::Instant;

use futures::future::{self, BoxFuture};
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use rayon::prelude::*;

use super::connect::{JSON, Reply};
use super::error::RequestError;
use super::listing::{Identity, Item, JsonPage, ListMeta, Listing, Progress, decode_json, on_pool};
use super::proto;
use super::server::{Server, collection, with_query};
use crate::cluster::{Key, Kind, Str};

const JSON_PAGE: &str = "1000";
const PROTOBUF_PAGE: &str = "2500";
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
    pub api_version: String,
    pub namespace: Option<Str>,
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&collection(self.kind, &self.api_version, self.namespace.as_deref()))
    }
}

impl Scope {
    pub fn of_core(kind: Kind, namespace: Option<Str>) -> Self {
        Self { kind, api_version: kind.api_version(), namespace }
    }

    /// RBAC takes a selector on the name for a request for that one object.
    pub fn field_selector(&self) -> String {
        let row = self.kind.row();
        row.sole_object.map_or_else(
            || row.field_selector.unwrap_or_default().into(),
            |(_, name)| format!("metadata.name={name}"),
        )
    }

    pub fn path(&self, query: &[(&str, &str)]) -> String {
        with_query(&self.to_string(), query)
    }

    /// The version that the server's watch cache is at, by a list that selects nothing.
    pub async fn cached_version(&self, server: &Server) -> Result<String, RequestError> {
        let nothing = self.path(&[("fieldSelector", "metadata.name=-"), ("resourceVersion", "0")]);
        let bytes = server.get(&nothing, JSON).await?.bytes().await?;
        let page: JsonPage = serde_json::from_slice(&bytes).map_err(RequestError::garbled)?;
        Ok(page.metadata.resource_version)
    }

    /// Any one object, by a consistent read. It fails if the server is behind a version that it has
    /// given out, as after etcd was restored: a watch from there would open, and miss what changes.
    pub async fn sample(&self, server: &Server, seen: &str) -> Result<Option<Key>, RequestError> {
        let selector = self.field_selector();
        let query = [("limit", "1"), ("fieldSelector", &selector)];
        let query = if self.kind.row().sole_object.is_some() { &query } else { &query[..1] };
        let bytes = server.get(&self.path(query), JSON).await?.bytes().await?;
        let page: JsonPage = serde_json::from_slice(&bytes).map_err(RequestError::garbled)?;
        if let (Ok(now), Ok(seen)) = (page.metadata.resource_version.parse::<u128>(), seen.parse())
            && now < seen
        {
            return Err(RequestError::Gone);
        }
        let first = page.items.iter().flatten().next();
        Ok(first.and_then(|item| serde_json::from_str::<Identity>(item.get()).ok()).map(|item| item.key()))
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
        let selector = self.field_selector();
        let selector = selector.as_str();
        let page = move |from: &[(&str, &str)]| {
            self.path(&[&[("fieldSelector", selector), ("limit", limit)], from].concat())
        };
        let first = match method {
            ListMethod::CachedPages => page(&[
                ("resourceVersion", &self.cached_version(server).await?),
                ("resourceVersionMatch", "Exact"),
            ]),
            // A server without a cache still pages it.
            ListMethod::CachedWhole => page(&[("resourceVersion", "0")]),
            ListMethod::JsonPages => page(&[]),
        };
        let open = move |path: Option<String>| async move {
            let Some(path) = path else { return Ok(None) };
            let (metadata, items) =
                self.open_page(method, server.get(&path, accept).await?, progress).await?;
            let token = Some(metadata.next_page).filter(|token| !token.is_empty());
            let next = token.map(|token| page(&[("continue", &token)]));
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
