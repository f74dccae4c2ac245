use std::fs;

use itertools::Itertools;
use serde_json::json;

use super::*;
use crate::audit::{Edit, Relabel};
use crate::cluster::Cluster;
use crate::testing::cluster;

/// Node a went from no `heat` to `high` to `critical`, b lost `p`, and c's change was refused.
/// The run was killed while it wrote the last line.
const VERSION_1: &str = include_str!("../../tests/fixtures/journal-v1.jsonl");

fn nodes(uid: &str, [a, b, c]: [&str; 3]) -> Cluster {
    let node = |(name, labels)| {
        format!("{{kind: Node, metadata: {{name: {name}, uid: {uid}-{name}, labels: {{{labels}}}}}}}")
    };
    cluster(&[("a", a), ("b", b), ("c", c)].map(node).join("\n---\n"))
}

fn folder_with(journal: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("1.jsonl"), journal).unwrap();
    folder
}

fn undo(folder: &tempfile::TempDir, cluster: &Cluster) -> Result<Option<Reversal>, String> {
    let past = Journals::in_folder(folder.path()).last_on(cluster).map_err(|error| error.to_string())?;
    Ok(past.map(|past| past.reversal(cluster)))
}

#[test]
fn a_patch_tests_each_label_that_it_touches_and_no_other() {
    let edit = |key: &str, old: Option<&str>, new: Option<&str>| Edit {
        key: key.into(),
        old: old.map(Into::into),
        new: new.map(Into::into),
    };
    let edits =
        vec![edit("a", Some("1"), None), edit("p/b", None, Some("")), edit("c", Some("1"), Some("2"))];
    let change =
        Relabel::of(nodes("u", ["a: '1', c: '1', os: linux", "", ""]).nodes().find("a").unwrap(), edits);
    assert_eq!(
        patch::of(&change.unwrap()),
        json!([
            {"op": "test", "path": "/metadata/uid", "value": "u-a"},
            {"op": "test", "path": "/metadata/labels/a", "value": "1"},
            {"op": "test", "path": "/metadata/labels/p~1b", "value": null},
            {"op": "test", "path": "/metadata/labels/c", "value": "1"},
            {"op": "add", "path": "/metadata/labels/p~1b", "value": ""},
            {"op": "replace", "path": "/metadata/labels/c", "value": "2"},
            {"op": "remove", "path": "/metadata/labels/a"},
        ])
    );
}

#[test]
fn undo_restores_what_was_written_and_skips_what_others_changed() {
    let folder = folder_with(VERSION_1);
    for (labels, edits, skipped) in [
        (["heat: critical", "", "heat: high"], "a heat=; b p=mine", 0),
        (["heat: high", "p: mine", ""], "a heat=", 0),
        (["heat: theirs", "p: theirs", ""], "", 2),
        (["", "p: mine", ""], "", 0),
    ] {
        let plan = undo(&folder, &nodes("u", labels)).unwrap().unwrap();
        let edit = |edit: &Edit| format!("{}={}", edit.key, edit.new.as_deref().unwrap_or_default());
        let shown = |change: &Relabel| format!("{} {}", change.node, change.edits.iter().map(edit).join(" "));
        assert_eq!(plan.changes.iter().map(shown).join("; "), edits);
        assert_eq!(
            plan.skipped.iter().filter(|skipped| matches!(skipped, Skipped::ChangedSince { .. })).count(),
            skipped
        );
    }
}

#[test]
fn an_undo_stays_open_until_every_node_is_restored() {
    let (folder, cluster) = (folder_with(VERSION_1), nodes("u", ["", "p: mine", ""]));
    for now in [&nodes("u", ["", "", ""]), &cluster] {
        Journals::in_folder(folder.path()).last_on(now).unwrap().unwrap().close_if_undone(now).unwrap();
    }
    assert!(undo(&folder, &cluster).unwrap().is_none());
}

#[test]
fn undo_refuses_what_it_cannot_trust() {
    for (journal, uid, expected) in [
        (VERSION_1.to_owned(), "other", "made on another cluster, in context prod-eu"),
        (VERSION_1.replace("\"version\":1", "\"version\":2"), "u", "written by a later podfit"),
        (VERSION_1.replacen("sending", "?", 1), "u", "1.jsonl:2: not a journal entry"),
    ] {
        let error = undo(&folder_with(&journal), &nodes(uid, ["heat: high", "", ""])).err().unwrap();
        assert!(error.contains(expected), "{error}");
    }
}
