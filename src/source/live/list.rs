//! Lists one kind, by the way that costs the server least.

use std::sync::Arc;

use kube::core::Request;
use kube::core::params::{ListParams, VersionMatch};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::server::{JSON, Reply, collection};
use super::{Fault, Server};
use crate::cluster::{Damage, Key, Kind, Object, Str};

const JSON_PAGE: u32 = 1000;

/// Events cannot be asked for by a choice of reasons, so the bulk is ruled out one reason at a time.
const TELLING_EVENTS: &str = "source!=default-scheduler,reason!=Scheduled,reason!=Pulling,reason!=Pulled,\
    reason!=Created,reason!=Started,reason!=Killing,reason!=BackOff,reason!=Unhealthy,reason!=Failed,\
    reason!=SuccessfulCreate,reason!=SuccessfulDelete,reason!=ScalingReplicaSet,reason!=Completed,\
    reason!=SawCompletedJob,reason!=SuccessfulAttachVolume,reason!=AddedInterface,reason!=Sync,\
    reason!=LeaderElection,reason!=PolicyViolation,reason!=PolicyApplied,reason!=DNSConfigForming";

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

impl Scope {
    pub fn request(&self) -> Request {
        Request::new(collection(self.kind, self.namespace.as_deref()))
    }

    pub fn field_selector(&self) -> Option<String> {
        match self.kind {
            Kind::Pod => Some("status.phase!=Succeeded".to_owned()),
            Kind::Report => Some(TELLING_EVENTS.to_owned()),
            _ => None,
        }
    }

    fn path(&self, params: &ListParams) -> Result<String, Fault> {
        Ok(self.request().list(params).map_err(Fault::garbled)?.uri().to_string())
    }

    /// The version that the server's watch cache is at, by a list that selects nothing.
    pub async fn cached_version(&self, server: &Server) -> Result<String, Fault> {
        let nothing = ListParams::default().fields("metadata.name=-").match_any();
        let bytes = server.get(&self.path(&nothing)?, JSON).await?.bytes().await?;
        let page: JsonPage = serde_json::from_slice(&bytes).map_err(Fault::garbled)?;
        Ok(page.metadata.resource_version)
    }

    pub async fn list(&self, server: &Server, progress: &Progress) -> Result<Listing, Fault> {
        let _ = VersionMatch::Exact;
        self.pages(server, ListParams::default().limit(JSON_PAGE), JSON, progress).await
    }

    async fn pages(
        &self,
        server: &Server,
        mut params: ListParams,
        accept: &str,
        progress: &Progress,
    ) -> Result<Listing, Fault> {
        params.field_selector = self.field_selector();
        let mut listing = Listing::default();
        loop {
            let reply = server.get(&self.path(&params)?, accept).await?;
            let page = read_json(self.kind, reply, &mut listing, progress).await?;
            if page.next_page.is_empty() {
                return Ok(Listing { version: page.resource_version, ..listing });
            }
            (params.resource_version, params.version_match) = (None, None);
            params.continue_token = Some(page.next_page);
        }
    }
}

/// Starts `work` on the pool of all cores at once, and gives its result later.
pub(super) fn on_pool<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = Result<T, Fault>> {
    let (done, result) = oneshot::channel();
    rayon::spawn(move || drop(done.send(work())));
    async { result.await.map_err(Fault::garbled) }
}

async fn read_json(
    kind: Kind,
    reply: Reply,
    listing: &mut Listing,
    progress: &Progress,
) -> Result<ListMeta, Fault> {
    let bytes = reply.bytes().await?;
    let decoded = on_pool(move || {
        let page: JsonPage = serde_json::from_slice(&bytes).map_err(Fault::garbled)?;
        let items = page.items.unwrap_or_default().into_par_iter().map(|item| decode_json(kind, item));
        Ok::<_, Fault>((page.metadata, items.collect::<Vec<_>>()))
    });
    let (page, items) = decoded.await??;
    progress(items.len());
    listing.extend(items);
    Ok(page)
}

pub(super) fn decode_json(kind: Kind, item: &RawValue) -> Item {
    let reader = || serde_json::Deserializer::from_str(item.get());
    kind.decode(&mut reader()).map_err(|error| {
        let mut track = serde_path_to_error::Track::new();
        let _ = kind.decode(serde_path_to_error::Deserializer::new(&mut reader(), &mut track));
        let whole: serde_json::Value = serde_json::from_str(item.get()).unwrap_or_default();
        let error = error.to_string();
        let problem = error.split(" at line ").next().unwrap_or_default();
        Damage {
            kind,
            key: Identity::deserialize(&whole).unwrap_or_default().key(),
            node: whole["spec"]["nodeName"].as_str().filter(|_| kind == Kind::Pod).map(Str::from),
            problem: format!("{}: {problem}", track.path()).into(),
        }
    })
}
