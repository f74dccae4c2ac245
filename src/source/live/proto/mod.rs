//! Pods and nodes from protobuf lists, decoded on all cores while the rest is still arriving.

mod items;
mod reader;
mod schema;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use serde::Deserialize;

use super::connect::Reply;
use super::error::RequestError;
use super::listing::{Item, ListMeta, Progress, on_pool};
use super::wire::{self, Error, MAGIC};
use crate::cluster::Kind;
use reader::Reader;
use schema::{LIST_META, Shape};

pub(super) const ACCEPT: &str = "application/vnd.kubernetes.protobuf, application/json";
pub(super) const KINDS: [Kind; 2] = [Kind::Node, Kind::Pod];

const ENVELOPE_LIST: u32 = 2;
const LIST_METADATA: u32 = 1;
const LIST_ITEM: u32 = 2;
/// A key and a length, at ten bytes each.
const LONGEST_HEAD: usize = 20;
const RUN_BYTES: usize = 384 << 10;

/// Cuts a reply, as its bytes come, into runs of whole items.
#[derive(Default)]
struct Splitter {
    buffer: Vec<u8>,
    /// The length of the whole items at the start of `buffer`.
    whole: usize,
    place: Place,
    metadata: Option<ListMeta>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Envelope,
    /// With this many bytes of it to go.
    List(usize),
}

impl Splitter {
    fn push(&mut self, chunk: &[u8]) -> Result<(), Error> {
        self.buffer.extend_from_slice(chunk);
        while self.place != Place::List(0) && self.step()? {}
        Ok(())
    }

    /// A run, once there is enough for one.
    fn take_run(&mut self) -> Option<Vec<u8>> {
        (self.whole >= RUN_BYTES).then(|| {
            let mut rest = Vec::with_capacity(RUN_BYTES + RUN_BYTES / 4);
            rest.extend(self.buffer.drain(std::mem::take(&mut self.whole)..));
            std::mem::replace(&mut self.buffer, rest)
        })
    }

    /// The last run.
    fn finish(mut self) -> Result<Vec<u8>, Error> {
        self.buffer.truncate(self.whole);
        match self.place {
            Place::List(0) => Ok(self.buffer),
            _ => Err(Error("the list is cut short".to_owned())),
        }
    }

    /// Passes one field, or tells that it is not all there yet.
    fn step(&mut self) -> Result<bool, Error> {
        let unread = &self.buffer[self.whole..];
        if self.place == Place::Start {
            return match unread.get(..MAGIC.len()) {
                None => Ok(false),
                Some(MAGIC) => Ok(self.skip(MAGIC.len(), Place::Envelope)),
                Some(_) => Err(Error("not Kubernetes protobuf".to_owned())),
            };
        }
        let mut after_head = unread;
        let (number, length) = match wire::head(&mut after_head) {
            Err(_) if unread.len() < LONGEST_HEAD => return Ok(false),
            head => head?,
        };
        let head = unread.len() - after_head.len();
        if self.place == Place::Envelope && number == ENVELOPE_LIST {
            return Ok(self.skip(head, Place::List(length)));
        }
        let Some(value) = after_head.get(..length) else { return Ok(false) };
        let Place::List(left) = self.place else { return Ok(self.skip(head + length, self.place)) };
        let left =
            left.checked_sub(head + length).ok_or_else(|| Error("an item outgrows its list".to_owned()))?;
        if number == LIST_ITEM {
            self.whole += head + length;
            self.place = Place::List(left);
            return Ok(true);
        }
        if number == LIST_METADATA {
            self.metadata = Some(ListMeta::deserialize(Reader(Shape::Message(LIST_META), value))?);
        }
        Ok(self.skip(head + length, Place::List(left)))
    }

    fn skip(&mut self, length: usize, next: Place) -> bool {
        self.buffer.drain(self.whole..self.whole + length);
        self.place = next;
        true
    }
}

/// A reply whose items are still to be read.
pub(super) struct Page {
    reply: Reply,
    splitter: Splitter,
}

impl Page {
    /// Reads no further than the metadata, which tells how to ask for the next page.
    pub async fn open(mut reply: Reply) -> Result<(ListMeta, Self), RequestError> {
        let mut splitter = Splitter::default();
        loop {
            let chunk =
                reply.chunk().await?.ok_or_else(|| RequestError::garbled("the list has no metadata"))?;
            splitter.push(&chunk).map_err(RequestError::garbled)?;
            if let Some(metadata) = splitter.metadata.take() {
                return Ok((metadata, Self { reply, splitter }));
            }
        }
    }

    pub async fn items(mut self, kind: Kind, progress: &Progress) -> Result<Vec<Item>, RequestError> {
        let decode = |run: Vec<u8>| {
            let progress = progress.clone();
            on_pool(move || {
                let items = items::decode(kind, &run);
                progress(items.len());
                items
            })
        };
        let (mut items, mut decoding) = (Vec::new(), VecDeque::new());
        while let Some(chunk) = self.reply.chunk().await? {
            self.splitter.push(&chunk).map_err(RequestError::garbled)?;
            decoding.extend(self.splitter.take_run().map(decode));
            // Reading waits for decoding, so that undecoded bytes never pile up.
            if decoding.len() > rayon::current_num_threads()
                && let Some(oldest) = decoding.pop_front()
            {
                items.extend(oldest.await?);
            }
        }
        decoding.push_back(decode(self.splitter.finish().map_err(RequestError::garbled)?));
        for run in decoding {
            items.extend(run.await?);
        }
        Ok(items)
    }
}
