//! A value on its way in, whatever its format, and the types that take one.

use serde_json::Value;

/// Anything but null.
pub enum Input<'a> {
    Flag(bool),
    Whole(i128),
    Real(f64),
    Text(&'a str),
    List(&'a mut dyn Items),
    Mapping(&'a mut dyn Entries),
}

pub trait Items {
    /// False at the end.
    fn next(&mut self, into: &mut dyn Slot) -> Result<bool, Problem>;
}

pub trait Entries {
    /// Shows the next key, or is false at the end. [`Self::value`] or [`Self::skip`] must follow.
    fn key(&mut self, see: &mut dyn FnMut(&str)) -> Result<bool, Problem>;
    fn value(&mut self, key: &str, into: &mut dyn Slot) -> Result<(), Problem>;
    fn skip(&mut self) -> Result<(), Problem>;
}

/// YAML needs to be told: `1.10` and `no` are text only where text is expected.
#[derive(Clone, Copy)]
pub enum Expects {
    Text,
    Flag,
    List(&'static Self),
    /// A list that reads as empty unless its text passes this test.
    Mentions(fn(&str) -> bool),
    Mapping,
    /// A mapping of texts, of which only those are read whose key passes this test.
    Sifted(fn(&str) -> bool),
    /// A type's name, those of its fields, and what each expects.
    Record(&'static str, &'static [&'static str], fn() -> &'static [Self]),
    /// A number, or one of several forms, as an error describes it.
    Other(&'static str),
}

impl Expects {
    /// Itself or its items, if they are mappings of which some entries are skipped.
    pub fn with_skipped_entries(self) -> Option<Self> {
        match self {
            Self::Record(..) | Self::Sifted(_) => Some(self),
            Self::List(item) => item.with_skipped_entries(),
            _ => None,
        }
    }

    /// Of an entry of such a mapping. `None` if it is skipped.
    pub fn entry(self, key: &str) -> Option<Self> {
        match self {
            Self::Record(_, names, fields) => {
                fields().get(names.iter().position(|name| *name == key)?).copied()
            }
            Self::Sifted(keeps) => keeps(key).then_some(Self::Text),
            other => Some(other),
        }
    }
}

#[derive(Debug)]
pub enum Problem {
    /// The input is not of the form that was expected.
    Unexpected,
    Invalid(Box<str>),
    /// Something within it failed, and the format holds the error.
    Within,
}

pub trait Slim: Sized {
    const EXPECTS: Expects;

    fn read(input: Input<'_>) -> Result<Self, Problem>;
    fn write(&self) -> Value;
}

/// Where a value goes. A null leaves it as it is.
pub trait Slot {
    fn expects(&self) -> Expects;
    fn fill(&mut self, input: Input<'_>) -> Result<(), Problem>;
}

impl<T: Slim> Slot for T {
    fn expects(&self) -> Expects {
        T::EXPECTS
    }

    fn fill(&mut self, input: Input<'_>) -> Result<(), Problem> {
        *self = T::read(input)?;
        Ok(())
    }
}

impl Problem {
    pub fn invalid(why: impl ToString) -> Self {
        Self::Invalid(why.to_string().into())
    }
}
