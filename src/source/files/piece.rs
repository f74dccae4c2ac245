//! The text of one object, cut out of a file, and the parsers that read it.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::DeserializeSeed;
use serde_json::Value;
use serde_json::error::Category;
use serde_saphyr::DuplicateKeyPolicy;
use serde_saphyr::budget::BudgetBreach;

use super::pattern::Pattern;
use super::thinning::thinned;
use super::{Error, Place};
use crate::cluster::codec::{Expects, Filling, Input, Problem, Slim, Slot};
use crate::cluster::{Kind, Object, Pod, Role, Str};
use crate::source::limits::{self, NESTING, OBJECT_BYTES, VALUES};
use crate::source::replicas::{Replicas, time_in_text};
use crate::source::text::text_of;

const EXCERPT_BYTES: usize = 16;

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
    /// Its file was in a folder or an archive, so it may be anything.
    pub is_found: bool,
}

/// The pods that came shortly before, of which the next may be a copy.
#[derive(Default)]
pub struct EarlierPods {
    in_json: Pattern,
    in_yaml: Replicas,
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

    /// Whether it is known to be of a kind of which podfit reads nothing, or one object only, or a list of those.
    pub fn is_foreign(&self) -> bool {
        let kind = self.kind.strip_suffix("List").unwrap_or(&self.kind);
        !["", "MetricValue", "NodeMetrics"].contains(&kind)
            && Kind::find(&self.api_version, kind).is_none_or(|kind| kind.row().sole_object.is_some())
    }

    /// For a typed list, what its items are.
    pub fn of_items(&self) -> Option<Self> {
        let kind = self.kind.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some(Self { api_version: self.api_version.clone(), kind: kind.into() })
    }
}

impl Piece {
    pub fn new(bytes: Vec<u8>, syntax: Syntax, place: Place) -> Self {
        Self { text: text_of(bytes), syntax, place, implied: None, is_found: false }
    }

    /// Reads no further than it must.
    pub fn header(&self) -> Header {
        let mut peek = Peek { header: Header::default(), is_implied: self.implied.is_some() };
        // Peeking stops the parser with an error. A real one comes again when the rest is read.
        let peeking = Filling { slot: &mut peek, path: &mut String::new() };
        match self.syntax {
            Syntax::Json => drop(peeking.deserialize(&mut serde_json::Deserializer::from_str(&self.text))),
            Syntax::Yaml => drop(self.parse_yaml(&self.text, peeking)),
        }
        let header = peek.header;
        self.implied.as_deref().filter(|_| header.kind.is_empty()).cloned().unwrap_or(header)
    }

    /// Fails only if the text is not valid JSON or YAML, or too large.
    pub fn value(&self) -> Result<Value, Error> {
        // As a tree, each small value takes many times its text.
        if self.syntax == Syntax::Json
            && memchr::memchr2_iter(b',', b':', self.text.as_bytes()).count() > VALUES
        {
            return Err(Error::at(&self.place, limits::too_many_values()));
        }
        self.parse(PhantomData).map_err(|flaw| Error::at(&flaw.place, flaw.problem))
    }

    pub fn is_well_formed(&self) -> bool {
        self.fill(&mut Skip).is_ok()
    }

    pub fn read<T: Slim + Default>(&self) -> Result<T, Flaw> {
        let mut value = T::default();
        self.fill(&mut value).map(|()| value)
    }

    pub fn object(&self, kind: Kind, earlier: &mut EarlierPods) -> Result<Object, Flaw> {
        if let Some(pod) = (kind == Kind::Pod).then(|| self.pod(earlier)).flatten() {
            return Ok(pod.into());
        }
        let mut slot = kind.slot();
        self.fill(&mut slot)?;
        slot.object.ok_or_else(|| Flaw { place: self.place.clone(), problem: "it is empty".to_owned() })
    }

    fn pod(&self, earlier: &mut EarlierPods) -> Option<Pod> {
        if self.syntax == Syntax::Json {
            return earlier.in_json.decode(&self.text).ok();
        }
        let thinned = thinned(&self.text, Pod::EXPECTS, Role::POD);
        let parse = || {
            let mut pod = None;
            self.parse_yaml(&thinned.text, Filling { slot: &mut pod, path: &mut String::new() })
                .map_err(drop)?;
            pod.ok_or(())
        };
        earlier.in_yaml.decode(&thinned.outline(), time_in_text, parse).ok()
    }

    /// A flaw names its field.
    fn fill(&self, slot: &mut dyn Slot) -> Result<(), Flaw> {
        let mut path = String::new();
        if self.syntax == Syntax::Yaml && matches!(slot.expects(), Expects::Record(..)) {
            // A flaw's line is that of the whole text, so a flawed piece is read again.
            let text = thinned(&self.text, slot.expects(), Role::Common).text;
            if self.parse_yaml(&text, Filling { slot, path: &mut String::new() }).is_ok() {
                return Ok(());
            }
        }
        self.parse(Filling { slot, path: &mut path }).map_err(|flaw| match path.is_empty() {
            true => flaw,
            false => Flaw { problem: format!("{path}: {}", flaw.problem), ..flaw },
        })
    }

    fn parse<'de, S: DeserializeSeed<'de>>(&'de self, seed: S) -> Result<S::Value, Flaw> {
        match self.syntax {
            Syntax::Json => {
                let mut parser = serde_json::Deserializer::from_str(&self.text);
                seed.deserialize(&mut parser).map_err(|error| self.json_flaw(&error))
            }
            Syntax::Yaml => self.parse_yaml(&self.text, seed).map_err(|error| self.yaml_flaw(&error)),
        }
    }

    fn parse_yaml<'de, S: DeserializeSeed<'de>>(
        &self,
        text: &'de str,
        seed: S,
    ) -> Result<S::Value, serde_saphyr::Error> {
        let options = yaml_options(&self.text);
        serde_saphyr::with_deserializer_from_str_with_options(text, options, |parser| {
            seed.deserialize(parser)
        })
    }

    fn json_flaw(&self, error: &serde_json::Error) -> Flaw {
        let ParserMessage { words, line, column } = ParserMessage::new(&error.to_string());
        let rest_of_line = || self.text.lines().nth(line.checked_sub(1)?)?.get(column.saturating_sub(1)..);
        let problem = match error.classify() {
            Category::Eof => CUT_SHORT.to_owned(),
            Category::Syntax => not_json(&words, rest_of_line().unwrap_or_default().as_bytes()),
            Category::Data | Category::Io => words,
        };
        Flaw { place: self.place.further(line as u64, column as u64), problem }
    }

    fn yaml_flaw(&self, error: &serde_saphyr::Error) -> Flaw {
        use serde_saphyr::Error::{
            Budget, DuplicateMappingKey, ExternalMessage, MultipleDocuments, UnknownAnchor,
        };
        let ParserMessage { words, line, column } =
            ParserMessage::new(&error.render_with_formatter(&serde_saphyr::UserMessageFormatter));
        let problem = match error {
            Budget { breach: BudgetBreach::Depth { .. }, .. } => limits::too_deep(),
            Budget { .. } => format!("past the limit on the size and aliases of one YAML object ({words})"),
            UnknownAnchor { .. } => format!("{words}; in a long list an alias must stay within its item"),
            DuplicateMappingKey { .. } => format!("{words}; remove one, or put --- between two documents"),
            MultipleDocuments { .. } => "its lines end in CR alone; save it with LF or CRLF".to_owned(),
            ExternalMessage { .. } if self.text.contains('\u{a0}') => {
                format!("not valid YAML: {words}; it holds no-break spaces, so replace those with plain ones")
            }
            ExternalMessage { .. } => format!("not valid YAML: {words}"),
            _ => words,
        };
        Flaw { place: self.place.further(line as u64, column as u64), problem }
    }
}

pub const CUT_SHORT: &str = "the file ends in the middle of a document; copy or make it again";

/// `rest` starts at the mistake.
pub fn not_json(problem: &str, rest: &[u8]) -> String {
    let word = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    match String::from_utf8_lossy(&word[..word.len().min(EXCERPT_BYTES)]) {
        word if word.starts_with(['/', '#']) => {
            "not valid JSON, which has no comments; remove this one".to_owned()
        }
        word => format!("not valid JSON: {problem}, at {word:?}"),
    }
}

/// A parser's message, taken apart: it counts lines from the start of the piece, not of the file.
struct ParserMessage {
    words: String,
    line: usize,
    column: usize,
}

impl ParserMessage {
    fn new(message: &str) -> Self {
        let (words, place) = message.split_once(" at line ").unwrap_or((message, ""));
        let mut numbers = place.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        Self {
            words: words.to_owned(),
            line: numbers.next().unwrap_or(0),
            column: numbers.next().unwrap_or(0),
        }
    }
}

fn yaml_options(text: &str) -> serde_saphyr::Options {
    let kinds = usize::from(text.starts_with("kind:"))
        + memchr::memmem::find_iter(text.as_bytes(), "\nkind:").count();
    serde_saphyr::options! {
        // kubectl takes the last of a repeated key. A second `kind` is a second document, which would be lost.
        duplicate_keys: if kinds > 1 { DuplicateKeyPolicy::Error } else { DuplicateKeyPolicy::PassThrough },
        budget: serde_saphyr::budget! {
            max_depth: NESTING,
            max_nodes: VALUES,
            max_events: 2 * VALUES,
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

struct Skip;

impl Slot for Skip {
    fn expects(&self) -> Expects {
        Expects::Other("anything")
    }

    fn fill(&mut self, input: Input<'_>) -> Result<(), Problem> {
        match input {
            Input::List(items) => while items.next(self)? {},
            Input::Mapping(entries) => {
                while entries.key(&mut |_| {})? {
                    entries.skip()?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

struct Peek {
    header: Header,
    is_implied: bool,
}

impl Slot for Peek {
    fn expects(&self) -> Expects {
        Expects::Mapping
    }

    fn fill(&mut self, input: Input<'_>) -> Result<(), Problem> {
        let Input::Mapping(entries) = input else { return Err(Problem::Unexpected) };
        let (header, mut key) = (&mut self.header, Str::default());
        while (header.kind.is_empty() || header.api_version.is_empty())
            && entries.key(&mut |next| key = next.into())?
        {
            match key.as_str() {
                "apiVersion" => entries.value(&key, &mut header.api_version)?,
                "kind" => entries.value(&key, &mut header.kind)?,
                "metadata" if self.is_implied => break,
                _ => entries.skip()?,
            }
        }
        Err(Problem::invalid(""))
    }
}
