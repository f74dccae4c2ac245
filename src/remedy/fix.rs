//! A proven fix, and what an operator does to make it.

use json_patch::PatchOperation;

use super::{Edit, EditedObject, ObjectChange, ObjectRef, SideEffect, edit};
use crate::cluster::{Key, Str};

/// Changes that together open some nodes, and of which none can be left out.
#[derive(Clone, Debug)]
pub struct Fix {
    pub edits: Vec<Edit>,
    /// Exactly the nodes that fit after `changes`, sorted.
    pub opens: Vec<Str>,
    pub changes: Vec<ObjectChange>,
    /// What an operator does, in order.
    pub actions: Vec<Action>,
    /// The objects that `actions` change, before and after.
    pub drafts: Vec<EditedObject>,
    pub effects: Vec<SideEffect>,
    pub(super) harm: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Patch(ObjectRef, Vec<PatchOperation>),
    /// Deletes the object and creates it again with the patch applied.
    Recreate(ObjectRef, Vec<PatchOperation>),
    DeletePod(Key),
    Uncordon(Str),
    Label {
        node: Str,
        key: Str,
        value: Str,
    },
}

impl Fix {
    pub fn is_drastic(&self) -> bool {
        self.harm >= edit::DRASTIC
    }
}
