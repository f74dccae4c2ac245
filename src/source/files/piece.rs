//! The text of one object, cut out of a file, and the parsers that read it.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;

use super::limits::{self, NESTING, OBJECT_BYTES, YAML_NODES};
use super::{Error, Place};
use crate::cluster::Str;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml,
}

/// What a document says that it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub api_version: Str,
    pub kind: Str,
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub text: String,
    pub syntax: Syntax,
    pub place: Place,
    /// What it is unless it says otherwise: the items of a `PodList` have no `kind`.
    pub implied: Option<Arc<Header>>,
}

/// Why a piece could not be read as a type.
#[derive(Debug)]
pub struct Flaw {
    pub place: Place,
    pub problem: String,
}

impl Header {
    pub fn of(value: &Value) -> Self {
        let text = |field: &str| value[field].as_str().unwrap_or_default().into();
        Self { api_version: text("apiVersion"), kind: text("kind") }
    }

    pub fn is_list(&self) -> bool {
        self.kind.ends_with("List")
    }

    /// For a typed list, what its items are.
    pub fn of_items(&self) -> Option<Self> {
        let kind = self.kind.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some(Self { api_version: self.api_version.clone(), kind: kind.into() })
    }
}

impl Piece {
    pub fn new(bytes: Vec<u8>, syntax: Syntax, place: Place) -> Self {
        let text =
            String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into());
        Self { text, syntax, place, implied: None }
    }

    /// Reads no further than it must.
    pub fn header(&self) -> Header {
        let mut header = Header::default();
        // The visitor stops the parser with an error. A real one comes again when the rest is read.
        let _ = self.parse(Peek { header: &mut header, is_implied: self.implied.is_some() });
        self.implied.as_deref().filter(|_| header.kind.is_empty()).cloned().unwrap_or(header)
    }

    /// Fails only if the text is not valid JSON or YAML.
    pub fn value(&self) -> Result<Value, Error> {
        self.parse(PhantomData).map_err(|flaw| Error::at(&flaw.place, flaw.problem))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Flaw> {
        self.read_with(PhantomData)
    }

    /// A flaw names its field. Following the path is slow, so only a second attempt does.
    pub fn read_with<S: for<'de> Seed<'de, T> + Clone, T>(&self, seed: S) -> Result<T, Flaw> {
        self.parse(seed.clone()).map_err(|flaw| {
            let mut track = serde_path_to_error::Track::new();
            let _ = self.parse(Tracked(seed, &mut track));
            match track.path() {
                path if path.iter().len() == 0 => flaw,
                path => Flaw { problem: format!("{path}: {}", flaw.problem), ..flaw },
            }
        })
    }

    fn parse<'de, S: DeserializeSeed<'de>>(&'de self, seed: S) -> Result<S::Value, Flaw> {
        match self.syntax {
            Syntax::Json => {
                let mut parser = serde_json::Deserializer::from_str(&self.text);
                seed.deserialize(&mut parser).map_err(|error| self.json_flaw(&error))
            }
            Syntax::Yaml => {
                serde_saphyr::with_deserializer_from_str_with_options(&self.text, yaml_options(), |parser| {
                    seed.deserialize(parser)
                })
                .map_err(|error| self.yaml_flaw(&error))
            }
        }
    }

    fn json_flaw(&self, error: &serde_json::Error) -> Flaw {
        let problem = match error.classify() {
            serde_json::error::Category::Eof => CUT_SHORT.to_owned(),
            serde_json::error::Category::Syntax => format!("not valid JSON: {}", without_place(error)),
            _ => without_place(error),
        };
        Flaw { place: self.place.further(error.line() as u64, error.column() as u64), problem }
    }

    fn yaml_flaw(&self, error: &serde_saphyr::Error) -> Flaw {
        use serde_saphyr::Error::{Budget, DuplicateMappingKey, ExternalMessage, UnknownAnchor};
        let words = without_place(&error.render_with_formatter(&serde_saphyr::UserMessageFormatter));
        let problem = match error {
            Budget { breach: BudgetBreach::Depth { .. }, .. } => limits::too_deep(),
            Budget { .. } => format!("past the limit on the size and aliases of one YAML object ({words})"),
            UnknownAnchor { .. } => format!("{words}; in a long list an alias must stay within its item"),
            DuplicateMappingKey { .. } => format!("{words}; remove one, or put --- between two documents"),
            ExternalMessage { .. } => format!("not valid YAML: {words}"),
            _ => words,
        };
        let place = error.location().map(|at| self.place.further(at.line(), at.column()));
        Flaw { place: place.unwrap_or_else(|| self.place.clone()), problem }
    }
}

pub const CUT_SHORT: &str = "the file ends in the middle of a document; copy or make it again";

/// A parser counts lines from the start of the piece, which would mislead.
fn without_place(error: &impl fmt::Display) -> String {
    let text = error.to_string();
    text.split(" at line ").next().unwrap_or_default().to_owned()
}

fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: NESTING,
            max_nodes: YAML_NODES,
            max_events: 2 * YAML_NODES,
            max_total_scalar_bytes: OBJECT_BYTES,
            // One anchor used by every item is usual, and the other limits bound the work.
            enforce_alias_anchor_ratio: false,
        },
        // As kubectl reads them.
        legacy_octal_numbers: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    }
}

/// A seed whose value does not borrow from the text.
pub trait Seed<'de, T>: DeserializeSeed<'de, Value = T> {}

impl<'de, T, S: DeserializeSeed<'de, Value = T>> Seed<'de, T> for S {}

struct Tracked<'a, S>(S, &'a mut serde_path_to_error::Track);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Tracked<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(serde_path_to_error::Deserializer::new(from, self.1))
    }
}

struct Peek<'a> {
    header: &'a mut Header,
    is_implied: bool,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "camelCase")]
enum Field {
    ApiVersion,
    Kind,
    Metadata,
    #[serde(other)]
    Other,
}

impl<'de> DeserializeSeed<'de> for Peek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Peek<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while self.header.kind.is_empty() || self.header.api_version.is_empty() {
            match fields.next_key()? {
                Some(Field::ApiVersion) => {
                    self.header.api_version = fields.next_value::<Option<Str>>()?.unwrap_or_default()
                }
                Some(Field::Kind) => {
                    self.header.kind = fields.next_value::<Option<Str>>()?.unwrap_or_default()
                }
                Some(Field::Metadata) if self.is_implied => break,
                Some(_) => drop(fields.next_value::<IgnoredAny>()?),
                None => break,
            }
        }
        Err(de::Error::custom(""))
    }
}
