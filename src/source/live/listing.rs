//! The objects of a list or a watch, as they are decoded.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::error::RequestError;
use crate::cluster::{Damage, Key, Kind, Object, Str};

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
pub(super) struct JsonPage<'a> {
    pub metadata: ListMeta,
    #[serde(borrow)]
    pub items: Option<Vec<&'a RawValue>>,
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
