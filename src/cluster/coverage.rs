//! How much of each kind the picture holds, so that nothing is concluded from what it lacks.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Field, Key, Kind, Str};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Coverage {
    /// A plain dump that holds none of the kind. It counts as empty.
    #[default]
    NotInDump,
    /// The server has no such API, so there are none.
    NotServed,
    Complete,
    /// Complete in these namespaces, and forbidden elsewhere.
    Namespaces(Vec<Str>),
    Forbidden,
    Loading,
    /// Listing it failed for another reason than rights.
    Failed,
    /// The release that made the recording did not read the kind.
    NotRecorded,
    /// A dump that proves to be partial, and holds all of the kind only in these namespaces.
    DumpedIn(Vec<Str>),
    /// A dump that looks partial, without proof. It counts as complete.
    SeemsPartial,
}

/// A stretch of time in which changes to the cluster were not seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outage {
    pub since: Timestamp,
    pub why: Str,
}

/// An object that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Damage {
    pub kind: Kind,
    pub key: Key,
    /// For a pod, the node on which it holds room.
    pub node: Option<Str>,
    /// What is wrong and where, without the name of the object.
    pub problem: Str,
}

/// Why something of a kind cannot be known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    pub kind: Kind,
    pub cause: GapCause,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GapCause {
    /// Absent from a dump, though other objects prove that it exists.
    NotInDump,
    Forbidden,
    OnlyNamespaces(Vec<Str>),
    OnlyDumpedIn(Vec<Str>),
    Loading,
    Failed,
    NotRecorded,
    FieldNotRecorded(Field),
    Unreadable(Key),
}

impl Coverage {
    /// What stands in the way of knowing one namespace, or all of them.
    pub(super) fn gap(&self, namespace: Option<&str>) -> Option<GapCause> {
        match self {
            Self::NotInDump | Self::NotServed | Self::Complete | Self::SeemsPartial => None,
            Self::Namespaces(covered) | Self::DumpedIn(covered)
                if covered.iter().any(|name| Some(name.as_str()) == namespace) =>
            {
                None
            }
            Self::Namespaces(covered) => Some(GapCause::OnlyNamespaces(covered.clone())),
            Self::DumpedIn(covered) => Some(GapCause::OnlyDumpedIn(covered.clone())),
            Self::Forbidden => Some(GapCause::Forbidden),
            Self::Loading => Some(GapCause::Loading),
            Self::Failed => Some(GapCause::Failed),
            Self::NotRecorded => Some(GapCause::NotRecorded),
        }
    }
}

impl Damage {
    pub fn gap(&self) -> Gap {
        Gap { kind: self.kind, cause: GapCause::Unreadable(self.key.clone()) }
    }
}

impl std::fmt::Display for Damage {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "cannot read {} {}: {}", self.kind, self.key, self.problem)
    }
}
