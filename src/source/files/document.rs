//! A document as plain data, and where it was read.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Error;
use crate::cluster::{Kind, Object};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    file: Arc<str>,
    line: Option<u64>,
}

impl Place {
    pub(in crate::source) fn file(name: &str) -> Self {
        Self { file: name.into(), line: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

#[derive(Clone, Debug)]
pub struct Document {
    pub value: Value,
    pub place: Place,
}

impl Document {
    pub fn kind(&self) -> &str {
        self.value["kind"].as_str().unwrap_or_default()
    }

    /// `None` for a kind that podfit does not read.
    pub fn object(&self) -> Result<Option<Object>, Error> {
        let kind = Kind::find(self.value["apiVersion"].as_str().unwrap_or_default(), self.kind());
        kind.map(|kind| kind.decode(&self.value)).transpose().map_err(|error| Error::at(&self.place, error))
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_path_to_error::deserialize(&self.value).map_err(|error| Error::at(&self.place, error))
    }
}
