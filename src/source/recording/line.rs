//! The lines of a recording. These names and positions are the stored format: they never change.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::cluster::codec::Filling;
use crate::cluster::{Coverage, FieldSet, Key, Kind, MetricId, Object, Outage, Reading, Str};

pub const FORMAT: &str = "podfit-recording";
pub const VERSION: u32 = 1;
/// A shape's number is below this. The writer then starts again from 0, to bound its memory.
pub const MOST_SHAPES: u32 = 100_000;

#[derive(Serialize, Deserialize)]
pub struct FirstLine {
    pub format: Str,
    pub version: u32,
    #[serde(default)]
    pub fields: FieldSet,
}

/// Objects are written as plain JSON and read straight into their types.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Line<Whole, Shape> {
    At(Timestamp),
    Server(Str),
    Covered(KindName, Coverage),
    Put(Whole),
    /// A pod without what is its own, under a number.
    Shape(u32, Shape),
    Pod(Row),
    Remove(KindName, Str, Str),
    Damaged(Box<Unreadable>),
    Measured(MetricId, Arc<Reading>),
    Outage(Option<Outage>),
    /// The lines that follow are of this attached cluster, or with `None` of the main one again.
    Cluster(Option<Str>),
    /// Of an attached cluster that comes from an older recording.
    Fields(FieldSet),
    End(()),
}

/// Shape, name, uid, node, and the seconds since 1970 at which it was created, started and deleted.
#[derive(Serialize, Deserialize)]
pub struct Row(pub u32, pub Str, pub Str, pub Option<Str>, pub Option<i64>, pub Option<i64>, pub Option<i64>);

/// A kind by its qualified name. A later release may record kinds that this one does not know.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct KindName(pub Str);

impl KindName {
    pub fn known(&self) -> Option<Kind> {
        Kind::from_qualified_name(&self.0)
    }
}

impl From<Kind> for KindName {
    fn from(kind: Kind) -> Self {
        Self(kind.qualified_name().into())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Unreadable {
    pub kind: KindName,
    pub key: Key,
    pub node: Option<Str>,
    pub problem: Str,
}

/// Reads `[KIND, OBJECT]`.
pub struct Typed(pub Result<Object, KindName>);

impl<'de> Deserialize<'de> for Typed {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(KindThenObject)
    }
}

struct KindThenObject;

impl<'de> Visitor<'de> for KindThenObject {
    type Value = Typed;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a kind and an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<Typed, A::Error> {
        let name: KindName = pair.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        let object = match name.known() {
            Some(kind) => {
                let mut slot = kind.slot();
                pair.next_element_seed(Filling { slot: &mut slot, path: &mut String::new() })?;
                slot.object.map(Ok)
            }
            None => pair.next_element::<IgnoredAny>()?.map(|_| Err(name)),
        };
        object.map(Typed).ok_or_else(|| de::Error::invalid_length(1, &self))
    }
}
