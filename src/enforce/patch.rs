//! A node's change as a JSON Patch that fails unless the labels it touches are as they were seen.

use json_patch::jsonptr::Token;
use serde_json::{Value, json};

use crate::audit::Relabel;

const LABELS: &str = "/metadata/labels";

/// Tests first, then `add` and `replace`, then `remove`. The API server lets a test for null pass
/// where the path is absent. Unlike a resource version, this survives the node's status updates.
pub fn of(change: &Relabel) -> Value {
    let path = |key: &str| format!("{LABELS}/{}", Token::new(key).encoded());
    let mut steps = Vec::new();
    if !change.uid.is_empty() {
        steps.push(json!({"op": "test", "path": "/metadata/uid", "value": change.uid}));
    }
    if change.is_bare {
        steps.push(json!({"op": "test", "path": LABELS, "value": null}));
        steps.push(json!({"op": "add", "path": LABELS, "value": {}}));
    }
    steps.extend(
        change.edits.iter().map(|edit| json!({"op": "test", "path": path(&edit.key), "value": edit.old})),
    );
    for edit in change.edits.iter().filter(|edit| edit.new.is_some()) {
        let op = if edit.old.is_some() { "replace" } else { "add" };
        steps.push(json!({"op": op, "path": path(&edit.key), "value": edit.new}));
    }
    let removed = change.edits.iter().filter(|edit| edit.new.is_none());
    steps.extend(removed.map(|edit| json!({"op": "remove", "path": path(&edit.key)})));
    steps.into()
}
