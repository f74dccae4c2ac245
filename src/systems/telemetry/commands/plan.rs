//! Prints a label plan and its results.

use std::collections::{BTreeMap, HashMap};
use std::io;

use itertools::Itertools;
use serde::Serialize;

use crate::audit::{Impact, Relabel};
use crate::cli::{Format, Output};
use crate::cluster::Str;
use crate::enforce::NodeResult;
use crate::systems::telemetry::plan::Plan;
use crate::systems::telemetry::plan_words as words;

#[derive(Serialize)]
struct Row<'a> {
    node: &'a Str,
    set: BTreeMap<&'a Str, &'a Str>,
    remove: Vec<&'a Str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'static str>,
    #[serde(skip_serializing_if = "<[Str]>::is_empty")]
    skipped: &'a [Str],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

/// JSON waits for the results, so until then the plan goes to stderr as text.
pub fn show(plan: &Plan, impact: &Impact, format: Format) -> io::Result<()> {
    if format == Format::Json {
        show_aside(plan, impact);
        return Ok(());
    }
    Output::print_document(&words::document(plan, impact), format)
}

pub fn show_aside(plan: &Plan, impact: &Impact) {
    Output::note_document(&words::document(plan, impact));
}

pub fn print_json(changes: &[Relabel], results: &[NodeResult], is_dry_run: bool) -> io::Result<()> {
    let results: HashMap<_, _> = results.iter().map(|result| (&result.node, result)).collect();
    let rows = changes.iter().map(|change| {
        let result = results.get(&change.node);
        Row {
            node: &change.node,
            set: change.edits.iter().filter_map(|edit| Some((&edit.key, edit.new.as_ref()?))).collect(),
            remove: change.edits.iter().filter(|edit| edit.new.is_none()).map(|edit| &edit.key).collect(),
            result: result.map(|result| match result.error {
                Some(_) => "failed",
                None if is_dry_run => "accepted",
                None => "done",
            }),
            skipped: result.map_or(&[], |result| &result.skipped),
            error: result.and_then(|result| result.error.as_deref()),
        }
    });
    Output::print_json(&rows.collect_vec())
}
