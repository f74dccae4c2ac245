//! Presents protobuf to serde as the API's JSON would look, so that both fill the same slim types.

use jiff::Timestamp;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, IntoDeserializer, Visitor};

use super::schema::{Schema, Shape};
use crate::source::live::wire::{Error, Fields, field, integer};

/// Slim types that stand for several messages, each with only some of the fields.
const UNIONS: [&str; 2] = ["Disk", "PodResourceClaim"];

impl de::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }
}

/// One value. That of a list or a map is the whole run of its repeated fields.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub Shape, pub &'a [u8]);

/// Go writes an unset time as an empty message, and JSON has whole seconds only.
pub(super) fn time(bytes: &[u8]) -> Option<Timestamp> {
    Timestamp::from_second(integer(field(bytes, 1)).ok()?).ok()
}

fn members<'a>(
    schema: Schema,
    message: &'a [u8],
    found: &mut Vec<(&'static str, Reader<'a>)>,
) -> Result<(), Error> {
    let mut fields = Fields(message);
    while let (from_here, Some((number, value))) = (fields.0, fields.next().transpose()?) {
        let Some(known) = schema.iter().find(|known| known.number == number) else { continue };
        match known.shape {
            Shape::Inline(inner) => members(inner, value, found)?,
            Shape::List(_) | Shape::Map(..) => {
                while matches!({ fields }.next(), Some(Ok((next, _))) if next == number) {
                    fields.next();
                }
                found.push((known.name, Reader(known.shape, &from_here[..from_here.len() - fields.0.len()])));
            }
            shape => found.push((known.name, Reader(shape, value))),
        }
    }
    Ok(())
}

fn names(schema: Schema, name: &str) -> bool {
    schema
        .iter()
        .any(|field| field.name == name || matches!(field.shape, Shape::Inline(inner) if names(inner, name)))
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Self(shape, bytes) = self;
        let run = Fields(bytes).flatten().map(|(_, value)| value);
        match shape {
            Shape::Text => visitor.visit_str(&String::from_utf8_lossy(bytes)),
            Shape::Integer => visitor.visit_i64(integer(bytes)?),
            Shape::Flag => visitor.visit_bool(integer(bytes)? != 0),
            Shape::Time => visitor.visit_str(&time(bytes).unwrap_or_default().to_string()),
            Shape::Quantity => Reader(Shape::Text, field(bytes, 1)).deserialize_any(visitor),
            Shape::Message(schema) | Shape::Inline(schema) => {
                let mut found = Vec::with_capacity(schema.len());
                members(schema, bytes, &mut found)?;
                visitor.visit_map(MapDeserializer::new(found.into_iter()))
            }
            Shape::List(item) => {
                visitor.visit_seq(SeqDeserializer::new(run.map(|value| Reader(*item, value))))
            }
            Shape::Map(value, keeps) => {
                let kept = run.filter(|entry| keeps(field(entry, 1)));
                let entries =
                    kept.map(|entry| (Reader(Shape::Text, field(entry, 1)), Reader(*value, field(entry, 2))));
                visitor.visit_map(MapDeserializer::new(entries))
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self(Shape::Time, bytes) if time(bytes).is_none() => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if let Shape::Message(schema) = self.0 {
            debug_assert!(
                UNIONS.contains(&name) || fields.iter().all(|field| names(schema, field)),
                "a field of {name} has no row in proto/schema.rs"
            );
        }
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
