//! What an operator does to make a fix.

use std::sync::Arc;

use json_patch::PatchOperation;

use super::edited::ObjectRef;
use crate::cluster::api::{ReplicaSet, Taint};
use crate::cluster::{Key, Object, Pod, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Patch(ObjectRef, Vec<PatchOperation>),
    /// Deletes the object and creates it again with the patch applied. A StatefulSet's pods stay.
    Recreate(ObjectRef, Vec<PatchOperation>),
    Resize(Key, Vec<PatchOperation>),
    /// All in one namespace.
    DeletePods(Vec<Key>),
    /// Another program's command, word by word, and the object that then shows its effect.
    Outside {
        command: Vec<String>,
        effect: Object,
    },
    DeleteClaim(Key),
    DropFinalizers(Key),
    RollBack(Key, Arc<ReplicaSet>),
    /// A StatefulSet or DaemonSet, to the revision of one of its pods.
    RollBackToPod(ObjectRef, Arc<Pod>),
    Uncordon(Vec<Str>),
    Label {
        nodes: Vec<Str>,
        key: Str,
        value: Str,
    },
    Taint(Str, Taint),
    /// `is_everywhere` where these are all the cluster's nodes.
    Untaint {
        nodes: Vec<Str>,
        taint: Taint,
        is_everywhere: bool,
    },
}
