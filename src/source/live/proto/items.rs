//! Decodes a run of list items, and replicas only once.

use foldhash::HashMap;
use serde::Deserialize;

use super::reader::{Reader, time};
use super::schema::{NODE, POD, Schema, Shape};
use crate::cluster::api::Node;
use crate::cluster::{Damage, Key, Kind, Object, Pod, Str};
use crate::source::live::listing::Item;
use crate::source::live::wire::{Error, Fields, field};

const METADATA: u32 = 1;
const SPEC: u32 = 2;
const STATUS: u32 = 3;
const NAME: u32 = 1;
const NAMESPACE: u32 = 3;
const UID: u32 = 5;
const CREATED: u32 = 8;
const DELETED: u32 = 9;
const NODE_NAME: u32 = 10;
const START_TIME: u32 = 7;

pub(super) fn decode(kind: Kind, run: &[u8]) -> Vec<Item> {
    let mut replicas = Replicas::default();
    let decode_one = |(_, item): (u32, &[u8])| {
        let object = match kind {
            Kind::Pod => replicas.decode(item).map(Object::from),
            _ => Node::deserialize(Reader(Shape::Message(NODE), item)).map(Object::from),
        };
        object.map_err(|error| {
            let metadata = field(item, METADATA);
            Damage {
                kind,
                key: Key::new(text(metadata, NAMESPACE), text(metadata, NAME)),
                node: node_of(item).filter(|_| kind == Kind::Pod),
                problem: error.0.into(),
            }
        })
    };
    Fields(run).flatten().map(decode_one).collect()
}

fn text(message: &[u8], number: u32) -> Str {
    String::from_utf8_lossy(field(message, number)).into()
}

fn node_of(pod: &[u8]) -> Option<Str> {
    Some(text(field(pod, SPEC), NODE_NAME)).filter(|name| !name.is_empty())
}

/// A list is in the order of names, so replicas come close together.
#[derive(Default)]
struct Replicas {
    first: HashMap<Box<[u8]>, Pod>,
    shared: Vec<u8>,
}

impl Replicas {
    fn decode(&mut self, item: &[u8]) -> Result<Pod, Error> {
        self.shared.clear();
        write_shared(POD, item, &mut self.shared)?;
        let Some(mut pod) = self.first.get(self.shared.as_slice()).cloned() else {
            let pod = Pod::deserialize(Reader(Shape::Message(POD), item))?;
            self.first.insert(self.shared.as_slice().into(), pod.clone());
            return Ok(pod);
        };
        let metadata = field(item, METADATA);
        pod.name = text(metadata, NAME);
        pod.uid = text(metadata, UID);
        pod.created = time(field(metadata, CREATED)).into();
        pod.deleted = time(field(metadata, DELETED)).into();
        pod.node = node_of(item);
        pod.started = time(field(field(item, STATUS), START_TIME)).into();
        Ok(pod)
    }
}

/// Copies the fields that are kept and that replicas have in common, so that no two sets of them
/// give the same bytes.
fn write_shared(schema: Schema, message: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    for next in Fields(message) {
        let (number, value) = next?;
        let Some(known) = schema.iter().find(|known| known.number == number) else { continue };
        if known.is_own.is_some_and(|is_own| is_own(message))
            || matches!(known.shape, Shape::Map(_, keeps) if !keeps(field(value, 1)))
        {
            continue;
        }
        out.extend(number.to_le_bytes());
        match known.shape {
            Shape::Message(inner) | Shape::Inline(inner) | Shape::List(&Shape::Message(inner)) => {
                write_shared(inner, value, out)?;
                // No field has this number.
                out.extend(0_u32.to_le_bytes());
            }
            _ => {
                out.extend(value.len().to_le_bytes());
                out.extend_from_slice(value);
            }
        }
    }
    Ok(())
}
