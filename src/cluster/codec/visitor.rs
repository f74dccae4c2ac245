//! Turns what any serde format reads into an [`Input`].

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor};

use super::input::{Entries, Expects, Input, Items, Problem, Slim, Slot};

/// A format's error, with the field in which it arose.
#[derive(Debug)]
pub struct Misread<E> {
    /// Such as `spec.containers[0].name`; empty for the value as a whole.
    pub path: String,
    pub error: E,
}

impl<E: de::Error> Misread<E> {
    /// For a null in the place of a whole value.
    pub fn empty() -> Self {
        Self { path: String::new(), error: E::custom("it is empty") }
    }
}

impl<E: fmt::Display> fmt::Display for Misread<E> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.path.is_empty() { "" } else { ": " };
        write!(out, "{}{colon}{}", self.path, self.error)
    }
}

impl<E: std::error::Error> std::error::Error for Misread<E> {}

pub fn fill<'de, D: Deserializer<'de>>(slot: &mut dyn Slot, from: D) -> Result<(), Misread<D::Error>> {
    let mut path = String::new();
    Filling { slot, path: &mut path }.deserialize(from).map_err(|error| Misread { path, error })
}

pub fn read<'de, T: Slim + 'static, D: Deserializer<'de>>(from: D) -> Result<T, Misread<D::Error>> {
    let mut value = None::<T>;
    fill(&mut value, from)?;
    value.ok_or_else(Misread::empty)
}

pub struct Filling<'a> {
    pub slot: &'a mut dyn Slot,
    /// Built from its end, as an error passes outwards.
    pub path: &'a mut String,
}

impl<'de> DeserializeSeed<'de> for Filling<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_option(self)
    }
}

impl Filling<'_> {
    fn scalar<E: de::Error>(self, input: Input<'_>, found: Unexpected<'_>) -> Result<(), E> {
        self.slot.fill(input).map_err(|problem| self.error(problem, found))
    }

    #[cold]
    fn error<E: de::Error>(&self, problem: Problem, found: Unexpected<'_>) -> E {
        match problem {
            Problem::Invalid(why) => E::custom(why),
            Problem::Unexpected | Problem::Within => E::invalid_type(found, self),
        }
    }
}

impl<'de> Visitor<'de> for Filling<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.slot.expects() {
            Expects::Text => "a string",
            Expects::Flag => "true or false",
            Expects::List(_) | Expects::Mentions(_) => "a list",
            Expects::Mapping | Expects::Sifted(_) | Expects::Record(..) => "a mapping",
            Expects::Other(description) => description,
        })
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        match self.slot.expects() {
            Expects::Text => from.deserialize_str(self),
            Expects::Flag => from.deserialize_bool(self),
            Expects::List(_) => from.deserialize_seq(self),
            Expects::Mapping | Expects::Sifted(_) => from.deserialize_map(self),
            Expects::Record(name, fields, _) => from.deserialize_struct(name, fields, self),
            Expects::Mentions(_) | Expects::Other(_) => from.deserialize_any(self),
        }
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<(), E> {
        self.scalar(Input::Flag(flag), Unexpected::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        self.scalar(Input::Whole(number.into()), Unexpected::Signed(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.scalar(Input::Whole(number.into()), Unexpected::Unsigned(number))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        self.scalar(Input::Real(number), Unexpected::Float(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.scalar(Input::Text(text), Unexpected::Str(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<(), A::Error> {
        let mut items = Access { access, path: &mut *self.path, index: 0, error: None };
        let filled = self.slot.fill(Input::List(&mut items));
        let within = items.error;
        filled.map_err(|problem| within.unwrap_or_else(|| self.error(problem, Unexpected::Seq)))
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<(), A::Error> {
        let mut entries = Access { access, path: &mut *self.path, index: 0, error: None };
        let filled = self.slot.fill(Input::Mapping(&mut entries));
        let within = entries.error;
        filled.map_err(|problem| within.unwrap_or_else(|| self.error(problem, Unexpected::Map)))
    }
}

/// A list or a mapping, which keeps the format's error from the slim type that reads it.
struct Access<'a, A, E> {
    access: A,
    path: &'a mut String,
    index: usize,
    error: Option<E>,
}

impl<A, E> Access<'_, A, E> {
    #[cold]
    fn failed(&mut self, step: &str, error: E) -> Problem {
        let dot =
            if step.is_empty() || self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path.insert_str(0, &format!("{step}{dot}"));
        self.error = Some(error);
        Problem::Within
    }
}

impl<'de, A: SeqAccess<'de>> Items for Access<'_, A, A::Error> {
    fn next(&mut self, slot: &mut dyn Slot) -> Result<bool, Problem> {
        let item = self.access.next_element_seed(Filling { slot, path: self.path });
        let item = item.map_err(|error| self.failed(&format!("[{}]", self.index), error))?;
        self.index += 1;
        Ok(item.is_some())
    }
}

impl<'de, A: MapAccess<'de>> Entries for Access<'_, A, A::Error> {
    fn key(&mut self, see: &mut dyn FnMut(&str)) -> Result<bool, Problem> {
        self.access.next_key_seed(Key(see)).map(|key| key.is_some()).map_err(|error| self.failed("", error))
    }

    fn value(&mut self, key: &str, slot: &mut dyn Slot) -> Result<(), Problem> {
        self.access
            .next_value_seed(Filling { slot, path: self.path })
            .map_err(|error| self.failed(key, error))
    }

    fn skip(&mut self) -> Result<(), Problem> {
        self.access.next_value().map(|IgnoredAny| ()).map_err(|error| self.failed("", error))
    }
}

struct Key<'a>(&'a mut dyn FnMut(&str));

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<(), E> {
        self.0(key);
        Ok(())
    }
}
