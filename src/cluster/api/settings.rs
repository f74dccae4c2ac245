//! The few flags and env values of a container that an outside system's row names. All others may
//! hold secrets, and are dropped on arrival.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::cluster::Str;
use crate::cluster::codec::{Expects, Input, Problem, Slim};

static KNOWN: LazyLock<Vec<&str>> = LazyLock::new(|| crate::installed::settings().collect());

/// Each as `--name=value`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KnownFlags(Box<[Str]>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KnownVariables(Box<[(Str, Str)]>);

/// `None` for one that no system reads.
#[derive(Default)]
struct Variable(Option<(Str, Str)>);

/// A variable's name, if it is known.
struct Name(Option<Str>);

fn is_known(name: &str) -> bool {
    KNOWN.contains(&name)
}

fn mentions_one(text: &str) -> bool {
    KNOWN.iter().any(|known| text.contains(known))
}

fn text(value: &Value) -> Str {
    value.as_str().map_or_else(|| value.to_string().into(), Str::from)
}

/// Whatever else stands in the place of a list is passed over, since placement does not depend on it.
fn items<T: Slim + Default + 'static>(input: Input<'_>) -> Result<Vec<T>, Problem> {
    match input {
        Input::List(_) => Vec::read(input),
        other => Value::read(other).map(|_| Vec::new()),
    }
}

impl KnownFlags {
    pub(super) fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(move |flag| flag.strip_prefix(name)?.strip_prefix('='))
    }
}

impl KnownVariables {
    pub(super) fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

impl Slim for KnownFlags {
    const EXPECTS: Expects = Expects::Mentions(mentions_one);

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        let items: Vec<Str> = items::<Value>(input)?.iter().map(text).collect();
        // A shell's `-c` has the whole line in one item.
        let mut words = items.iter().flat_map(|item| item.split_whitespace()).peekable();
        let mut kept = Vec::new();
        while let Some(word) = words.next() {
            let (name, value) =
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            if name.starts_with("--") && is_known(name) {
                let is_value =
                    |next: &&str| !next.starts_with("--") && !next.contains(['\\', '&', ';', '|', '>']);
                let value = value.or_else(|| words.next_if(is_value)).unwrap_or("true");
                kept.push(format!("{name}={}", value.trim_matches(['"', '\''])).into());
            }
        }
        Ok(Self(kept.into()))
    }

    fn write(&self) -> Value {
        json!(self.0)
    }
}

impl Slim for Name {
    const EXPECTS: Expects = Value::EXPECTS;

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        match input {
            Input::Text(name) => Ok(Self(is_known(name).then(|| name.into()))),
            other => Value::read(other).map(|_| Self(None)),
        }
    }

    fn write(&self) -> Value {
        self.0.write()
    }
}

impl Slim for Variable {
    const EXPECTS: Expects = Expects::Other("a name and a value");

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        let Input::Mapping(entries) = input else { return Value::read(input).map(|_| Self(None)) };
        let (mut name, mut value, mut is_name, mut is_value) = (None::<Name>, Value::Null, false, false);
        while entries.key(&mut |key| (is_name, is_value) = (key == "name", key == "value"))? {
            if is_name {
                entries.value("name", &mut name)?;
            } else if is_value && name.as_ref().is_none_or(|name| name.0.is_some()) {
                entries.value("value", &mut value)?;
            } else {
                entries.skip()?;
            }
        }
        let name = name.and_then(|name| name.0).filter(|_| !value.is_null());
        Ok(Self(name.map(|name| (name, text(&value)))))
    }

    fn write(&self) -> Value {
        self.0.as_ref().map_or(Value::Null, |(name, value)| json!({ "name": name, "value": value }))
    }
}

impl Slim for KnownVariables {
    const EXPECTS: Expects = Expects::Mentions(mentions_one);

    fn read(input: Input<'_>) -> Result<Self, Problem> {
        Ok(Self(items::<Variable>(input)?.into_iter().filter_map(|variable| variable.0).collect()))
    }

    fn write(&self) -> Value {
        self.0.iter().map(|pair| Variable(Some(pair.clone())).write()).collect()
    }
}
