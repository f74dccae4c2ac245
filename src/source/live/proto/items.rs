//! Decodes a run of list items, and replicas only once.

use serde::Deserialize;

use super::reader::{Reader, time};
use super::schema::{NODE, POD, Schema, Shape};
use crate::cluster::api::Node;
use crate::cluster::{Damage, Key, Kind, Object, Pod, Role, Str};
use crate::source::live::listing::Item;
use crate::source::live::wire::{Error, Fields, field};
use crate::source::replicas::{Outline, Replicas};

const METADATA: u32 = 1;
const SPEC: u32 = 2;
const NAME: u32 = 1;
const NAMESPACE: u32 = 3;
const NODE_NAME: u32 = 10;

pub(super) fn decode(kind: Kind, run: &[u8]) -> Vec<Item> {
    let (mut replicas, mut outline) = (Replicas::default(), Outline::default());
    let decode_one = |(_, item)| {
        let object = match kind {
            Kind::Pod => {
                outline.common.clear();
                outline.varying.clear();
                let parse = || Pod::deserialize(Reader(Shape::Message(POD), item));
                trace(POD, Role::POD, item, &mut outline)
                    .and_then(|()| replicas.decode(&outline, time, parse))
                    .map(Object::from)
            }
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

/// Copies the fields that are kept, so that no two sets of them give the same bytes.
fn trace<'a>(schema: Schema, role: Role, message: &'a [u8], outline: &mut Outline<'a>) -> Result<(), Error> {
    for next in Fields(message) {
        let (number, value) = next?;
        let Some(known) = schema.iter().find(|known| known.number == number) else { continue };
        if matches!(known.shape, Shape::Map(_, keeps) if !keeps(field(value, 1))) {
            continue;
        }
        outline.common.extend(number.to_le_bytes());
        match (role.of(known.name), known.shape) {
            (role, _) if role.may_vary() && !value.is_empty() => {
                outline.varying.push((role, value));
                // No value has this length.
                outline.common.extend(usize::MAX.to_le_bytes());
            }
            (role, Shape::Message(inner) | Shape::Inline(inner) | Shape::List(&Shape::Message(inner))) => {
                trace(inner, role, value, outline)?;
                // No field has this number.
                outline.common.extend(0_u32.to_le_bytes());
            }
            _ => {
                outline.common.extend(value.len().to_le_bytes());
                outline.common.extend_from_slice(value);
            }
        }
    }
    Ok(())
}
