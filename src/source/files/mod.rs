//! Reads snapshots and manifests from files, folders and standard input.

mod document;
mod error;

use std::path::{Path, PathBuf};

pub use document::{Document, Place};
pub use error::Error;
use serde_json::Value;

use super::recording::{Moment, Recording};
use crate::cluster::Cluster;

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub cluster: Cluster,
    pub warnings: Vec<String>,
    /// The whole of it, where the source spans time.
    pub recording: Option<Recording>,
}

/// In bytes as they are stored.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub read: u64,
    pub total: Option<u64>,
}

pub fn open(
    paths: &[PathBuf],
    _at: Option<&Moment>,
    _progress: &(dyn Fn(Progress) + Sync),
) -> Result<Snapshot, Error> {
    let mut snapshot = Snapshot::default();
    for path in paths {
        for document in documents(path)? {
            match document.object() {
                Ok(object) => {
                    object.into_iter().for_each(|it| snapshot.cluster.put(it.or_in_namespace("default")))
                }
                Err(error) => snapshot.warnings.push(error.to_string()),
            }
        }
    }
    Ok(snapshot)
}

/// Every document at a path, with lists flattened.
pub fn documents(path: &Path) -> Result<Vec<Document>, Error> {
    let place = Place::file(&path.to_string_lossy());
    let text = match path == Path::new("-") {
        true => std::io::read_to_string(std::io::stdin()),
        false => std::fs::read_to_string(path),
    };
    let text = text.map_err(|error| Error::at(&place, error))?;
    let values: Vec<Value> = match serde_json::from_str(&text) {
        Ok(value) => vec![value],
        Err(_) => serde_saphyr::from_str_multiple(&text).map_err(|error| Error::at(&place, error))?,
    };
    let items = values.into_iter().flat_map(|mut value| match value.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => vec![value],
    });
    Ok(items.map(|value| Document { value, place: place.clone() }).collect())
}
