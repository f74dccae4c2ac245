use jiff::Timestamp;

use super::slim::slim;
use crate::cluster::{Annotations, Key, Labels, Str};

slim! {
    pub struct Meta {
        pub name: Str,
        pub generate_name: Str,
        pub namespace: Str,
        pub uid: Str,
        pub creation_timestamp: Option<Timestamp>,
        pub deletion_timestamp: Option<Timestamp>,
        pub labels: Labels,
        pub annotations: Annotations,
        pub owner_references: Vec<OwnerReference>,
        pub finalizers: Vec<Str>,
    }

    pub struct OwnerReference {
        pub api_version: Str,
        pub kind: Str,
        pub name: Str,
        pub uid: Str,
        pub controller: bool,
    }

    /// A mapping of which it matters only that it is there.
    pub struct Present {}

    pub struct ObjectReference {
        pub kind: Str,
        pub namespace: Str,
        pub name: Str,
        pub uid: Str,
    }

    pub struct Condition {
        #[serde(rename = "type")]
        pub kind: Str,
        pub status: Str,
        pub reason: Str,
        pub message: Str,
        pub last_transition_time: Option<Timestamp>,
    }
}

impl Meta {
    pub fn key(&self) -> Key {
        Key::new(self.namespace.clone(), self.name.clone())
    }

    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }
}

impl Condition {
    pub fn is_true(&self) -> bool {
        self.status == "True"
    }

    pub fn find<'a>(conditions: &'a [Self], kind: &str) -> Option<&'a Self> {
        conditions.iter().find(|condition| condition.kind == kind)
    }
}
