//! A document as plain data.

use serde_json::Value;

use super::piece::{Header, Piece};
use super::{Error, Place};
use crate::cluster::{Kind, Object};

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
        let header = Header::of(&self.value);
        let Some(kind) = Kind::find(&header.api_version, &header.kind) else { return Ok(None) };
        let named = |field: &str| self.value["metadata"][field].as_str().unwrap_or_default();
        if !kind.row().covers(named("namespace"), named("name")) {
            return Ok(None);
        }
        let object = kind.decode(&self.value);
        object.map(Some).map_err(|error| {
            let name = self.value["metadata"]["name"].as_str().unwrap_or("without a name");
            Error::at(&self.place, format!("{kind} {name}: {error}"))
        })
    }
}

/// The documents in a piece, which may be a list, or lists within a list.
pub fn flatten(piece: &Piece) -> Result<Vec<Document>, Error> {
    let mut documents = Vec::new();
    let mut left = vec![(piece.value()?, piece.implied.as_deref().cloned())];
    while let Some((mut value, implied)) = left.pop() {
        let header = Header::of(&value);
        if let Some(items) = take_items(&mut value) {
            left.extend(items.into_iter().rev().map(|item| (item, header.of_items())));
            continue;
        }
        if let (Some(implied), Value::Object(fields), true) = (implied, &mut value, header.kind.is_empty()) {
            fields.insert("apiVersion".to_owned(), implied.api_version.as_str().into());
            fields.insert("kind".to_owned(), implied.kind.as_str().into());
        }
        documents.push(Document { value, place: piece.place.clone() });
    }
    Ok(documents)
}

/// `None` for what is no list. An empty document is an empty list.
fn take_items(value: &mut Value) -> Option<Vec<Value>> {
    let items = if value.is_object() { value.get_mut("items")? } else { value };
    match items {
        Value::Array(items) => Some(std::mem::take(items)),
        Value::Null => Some(Vec::new()),
        _ => None,
    }
}
