//! A change of one node's labels.

use serde::{Deserialize, Serialize};

use crate::cluster::{Host, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relabel {
    pub node: Str,
    pub uid: Str,
    /// The node has no labels at all, so a patch has to create their map.
    pub is_bare: bool,
    pub edits: Vec<Edit>,
    /// Why, in words, if there is more to it than the plan's goal.
    pub because: String,
}

/// `None` stands for no such label. Journals store this type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub key: Str,
    pub old: Option<Str>,
    pub new: Option<Str>,
}

impl Relabel {
    /// `None` without edits.
    pub fn of(host: &Host, edits: Vec<Edit>) -> Option<Self> {
        (!edits.is_empty()).then(|| Self {
            node: host.name().clone(),
            uid: host.node.metadata.uid.clone(),
            is_bare: host.labels().is_empty(),
            edits,
            because: String::new(),
        })
    }
}
