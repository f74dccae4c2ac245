//! Walks a Peloton document in any of its spellings, and remembers the path for errors.

use itertools::Itertools;
use serde_json::Value;

use crate::cluster::Str;

/// A field that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{}{problem}", if path.is_empty() { String::new() } else { format!("{path}: ") })]
pub struct Invalid {
    /// Such as `andconstraint.constraints[1].type`. Empty for the whole document.
    pub path: String,
    pub problem: String,
}

#[derive(Clone)]
pub(super) struct Field<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, path: String::new() }
    }

    pub fn is_absent(&self) -> bool {
        self.value.is_null()
    }

    pub fn present(self) -> Option<Self> {
        (!self.is_absent()).then_some(self)
    }

    pub fn invalid(&self, problem: impl Into<String>) -> Invalid {
        Invalid { path: self.path.clone(), problem: problem.into() }
    }

    /// The child whose key is the lower-case `name`, ignoring case and `_`. It may be absent.
    pub fn get(&self, name: &str) -> Result<Self, Invalid> {
        let is_named =
            |key: &str| key.bytes().filter(|c| *c != b'_').map(|c| c.to_ascii_lowercase()).eq(name.bytes());
        let found = self.mapping()?.filter(|(key, value)| is_named(key) && !value.is_null()).collect_vec();
        match found[..] {
            [] => Ok(self.child(name, &Value::Null)),
            [(key, value)] => Ok(self.child(key, value)),
            [(first, _), (second, _), ..] => {
                Err(self.invalid(format!("{first} and {second} are the same field; keep one")))
            }
        }
    }

    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>, Invalid> {
        Ok(self.mapping()?.map(|(key, value)| (key.as_str(), self.child(key, value))).collect())
    }

    pub fn items(&self) -> Result<Vec<Self>, Invalid> {
        let item = |(index, value)| Self { value, path: format!("{}[{index}]", self.path) };
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items.iter().enumerate().map(item).collect()),
            _ => Err(self.invalid("expected a list")),
        }
    }

    pub fn text(&self) -> Result<Str, Invalid> {
        match self.value {
            Value::Null => Ok(Str::default()),
            Value::String(text) => Ok(text.into()),
            Value::Number(number) if !number.is_f64() => Ok(number.to_string().into()),
            // Labels are compared as text, and by now 8.000000 has lost its zeros and yes has become true.
            Value::Number(_) | Value::Bool(_) => {
                Err(self.invalid("put it in quotes, so that its spelling is kept"))
            }
            _ => Err(self.invalid("expected text")),
        }
    }

    /// Protobuf JSON may quote a number.
    pub fn number(&self) -> Result<f64, Invalid> {
        let number = match self.value {
            Value::Null => Some(0.0),
            Value::String(text) => text.parse().ok(),
            other => other.as_f64(),
        };
        let usable = number.filter(|number| number.is_finite() && *number >= 0.0);
        usable.ok_or_else(|| self.invalid("expected a number, 0 or more"))
    }

    pub fn count(&self) -> Result<u32, Invalid> {
        let whole = self.number().ok().filter(|number| number.fract() == 0.0);
        let count = whole.and_then(|number| u32::try_from(number as u64).ok());
        count.ok_or_else(|| self.invalid(format!("expected a whole number from 0 to {}", u32::MAX)))
    }

    /// One of a protobuf enum's values, numbered from 1, each with its v0 and v1alpha names.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(T, [&str; 2])]) -> Result<T, Invalid> {
        let (text, number) = (self.value.as_str().unwrap_or_default(), self.count().ok());
        let numbered = || choices.iter().zip(1..);
        let chosen =
            numbered().find(|((_, names), position)| number == Some(*position) || names.contains(&text));
        chosen.map(|((choice, _), _)| *choice).ok_or_else(|| {
            let known =
                numbered().map(|((_, [name, _]), position)| format!("{position} ({name})")).join(", ");
            self.invalid(format!("unknown enum value for {name}; use one of {known}"))
        })
    }

    fn mapping(&self) -> Result<impl Iterator<Item = (&'a String, &'a Value)> + use<'a>, Invalid> {
        match self.value {
            Value::Null | Value::Object(_) => Ok(self.value.as_object().into_iter().flatten()),
            _ => Err(self.invalid("expected a mapping")),
        }
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { value, path: format!("{}{dot}{key}", self.path) }
    }
}
