//! Reads snapshots and manifests from files, folders, archives and standard input.
//!
//! `inputs` unpacks the files, `split` cuts each into pieces of one object, `decode` parses the
//! pieces on all cores, and `assembly` builds the cluster from them in their order.

mod assembly;
mod decode;
mod document;
mod extent;
mod inputs;
mod pattern;
mod piece;
#[cfg(test)]
mod replica_tests;
mod split;
#[cfg(test)]
mod tests;
mod thinning;

use std::path::{Path, PathBuf};

use assembly::Assembly;
pub use document::Document;
use itertools::Itertools;
use split::{Part, Parts};

pub use super::error::{Error, Place};
use super::parallel::{in_order, with_deep_stack};
pub use super::recording::Snapshot;
use super::recording::{self, Moment};

/// In bytes as they are stored.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub read: u64,
    pub total: Option<u64>,
}

/// One cluster from all the paths. Of two objects with one name, the later counts.
pub fn open(
    paths: &[PathBuf],
    at: Option<&Moment>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Snapshot, Error> {
    let source = Place::file(&paths.iter().map(|path| inputs::name_of(path)).join(", "));
    let (mut assembly, mut recorded) = (Assembly::default(), None);
    let produce = |queue: &mut _| {
        let mut parts = Parts::new(queue);
        inputs::visit_all(paths, progress, &mut |input| match recording::is_recording(input.head) {
            true if recorded.is_some() => Err(Error::at(&source, "give one recording at a time")),
            true => recording::read(input.reader, &input.place, at).map(|snapshot| recorded = Some(snapshot)),
            false => parts.split(input, true),
        })
    };
    with_deep_stack(|| in_order(produce, decode::decode, |found| assembly.add(found)))?;
    match recorded {
        Some(recorded) => Ok(recording::overlay(recorded, assembly.finish()?)),
        None if at.is_some() => {
            Err(Error::at(&source, "--at needs a recording, which `podfit record` makes"))
        }
        None => assembly.finish_as_whole(&source),
    }
}

/// Every document at a path, with lists flattened.
pub fn documents(path: &Path) -> Result<Vec<Document>, Error> {
    let produce = |queue: &mut _| {
        let mut parts = Parts::new(queue);
        inputs::visit_all(&[path.to_owned()], &|_| {}, &mut |input| match recording::is_recording(input.head)
        {
            true => Err(Error::at(&input.place, "this is a recording; open it with --snapshot")),
            false => parts.split(input, false),
        })
    };
    let parse = |parts: Vec<Part>| {
        let flattened =
            |part| if let Part::Piece(piece) = part { Some(document::flatten(&piece)) } else { None };
        parts.into_iter().filter_map(flattened).collect()
    };
    let mut documents = Vec::new();
    with_deep_stack(|| in_order(produce, parse, |parsed| parsed.map(|found| documents.extend(found))))?;
    Ok(documents)
}
