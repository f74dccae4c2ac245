//! An object's JSON under change, with the JSON Patch that makes the change.
//!
//! The JSON holds only the fields that podfit keeps, and leaves out empty ones. So an operation
//! reaches as deep as it can, and never replaces a parent that may hold more.

use json_patch::jsonptr::{PointerBuf, Token};
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::cluster::{Key, Kind, Object, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectRef {
    pub kind: Kind,
    pub key: Key,
}

impl From<&Object> for ObjectRef {
    fn from(object: &Object) -> Self {
        Self { kind: object.kind(), key: object.key() }
    }
}

/// A patch on one object as it stands, or its deletion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ObjectChange {
    pub kind: Kind,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub namespace: Str,
    pub name: Str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patch: Vec<PatchOperation>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub delete: bool,
}

impl ObjectChange {
    pub(super) fn deletion(kind: Kind, Key { namespace, name }: Key) -> Self {
        Self { kind, namespace, name, patch: Vec::new(), delete: true }
    }

    pub fn key(&self) -> Key {
        Key::new(self.namespace.clone(), self.name.clone())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditedObject {
    pub target: ObjectRef,
    pub before: Value,
    pub after: Value,
    pub patch: Vec<PatchOperation>,
}

/// `path` with one more step, which may hold a slash.
pub fn child(path: &str, step: &str) -> String {
    format!("{path}/{}", Token::new(step).encoded())
}

pub(super) fn removal(path: &str) -> Option<PatchOperation> {
    Some(PatchOperation::Remove(RemoveOperation { path: PointerBuf::parse(path).ok()? }))
}

impl EditedObject {
    pub fn new(object: &Object) -> Self {
        Self::of_json(object.into(), object.to_json())
    }

    pub(super) fn of_json(target: ObjectRef, before: Value) -> Self {
        Self { target, after: before.clone(), before, patch: Vec::new() }
    }

    pub(super) fn change(&self) -> ObjectChange {
        let deletion = ObjectChange::deletion(self.target.kind, self.target.key.clone());
        ObjectChange { patch: self.patch.clone(), delete: false, ..deletion }
    }

    pub fn object(&self) -> Option<Object> {
        self.target.kind.decode(&self.after).ok()
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.after.pointer(path).is_some()
    }

    /// The zero value where there is none.
    pub(super) fn read<T: DeserializeOwned + Default>(&self, path: &str) -> T {
        self.after.pointer(path).and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
    }

    /// Makes the mappings on the way where they are missing.
    pub fn set(&mut self, path: &str, value: impl Serialize) -> Option<()> {
        let (mut path, mut value) = (PointerBuf::parse(path).ok()?, json!(value));
        if self.has(path.as_str()) {
            self.patch.retain(
                |earlier| !matches!(earlier, PatchOperation::Replace(earlier) if earlier.path == path),
            );
            return self.run(PatchOperation::Replace(ReplaceOperation { path, value }));
        }
        while !self.has(path.parent()?.as_str()) {
            value = json!({ path.pop_back()?.decoded(): value });
        }
        self.run(PatchOperation::Add(AddOperation { path, value }))
    }

    pub fn push(&mut self, list: &str, value: impl Serialize) -> Option<()> {
        if self.has(list) { self.set(&format!("{list}/-"), value) } else { self.set(list, [value]) }
    }

    pub fn remove(&mut self, path: &str) -> Option<()> {
        self.run(removal(path)?)
    }

    fn run(&mut self, operation: PatchOperation) -> Option<()> {
        json_patch::patch(&mut self.after, std::slice::from_ref(&operation)).ok()?;
        self.patch.push(operation);
        Some(())
    }
}
