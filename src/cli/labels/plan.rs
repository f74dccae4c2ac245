//! Prints a label plan and its results.

use std::collections::{BTreeMap, HashMap};
use std::io;

use itertools::Itertools;
use serde::Serialize;

use crate::audit::{Impact, Plan, Relabel};
use crate::cli::{Format, Output};
use crate::cluster::Str;
use crate::enforce::NodeResult;
use crate::words::markdown;
use crate::words::policy::plan as words;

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
    let lines = match format {
        Format::Json => {
            show_aside(plan, impact);
            return Ok(());
        }
        Format::Text => text(plan, impact),
        Format::Markdown => as_markdown(plan, impact),
    };
    let mut out = Output::default();
    lines.iter().for_each(|line| out.line(line));
    out.print()
}

pub fn show_aside(plan: &Plan, impact: &Impact) {
    text(plan, impact).iter().for_each(Output::note);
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

fn title(plan: &Plan) -> String {
    format!("{}: {}.", words::goal(&plan.goal), words::summary(plan.changes.iter()))
}

fn text(plan: &Plan, impact: &Impact) -> Vec<String> {
    let mut changes = Vec::new();
    for change in &plan.changes {
        changes.push(format!("{}  {}", change.node, words::because(change)));
        changes.extend(change.edits.iter().map(|edit| format!("  {}", words::edit(edit))));
    }
    let heading = (!plan.changes.is_empty()).then(|| words::impact_heading(impact));
    let pods = impact.pods.iter().map(|effect| format!("  {} {}", effect.pod, words::effect(effect)));
    let cautions = plan.cautions.iter().map(|caution| format!("warning: {}", words::caution(caution)));
    sections([vec![title(plan)], changes, heading.into_iter().chain(pods).collect(), cautions.collect()])
}

fn as_markdown(plan: &Plan, impact: &Impact) -> Vec<String> {
    let rows = plan.changes.iter().flat_map(|change| {
        change.edits.iter().map(|edit| [change.node.to_string(), words::edit(edit), words::because(change)])
    });
    let pods = impact.pods.iter().map(|effect| [effect.pod.to_string(), words::effect(effect)]);
    let heading = (!plan.changes.is_empty()).then(|| markdown::escape(&words::impact_heading(impact)));
    sections([
        vec![format!("## {}", markdown::escape(&title(plan)))],
        table_if_any(["Node", "Label", "Because"], rows),
        Vec::from_iter(heading),
        table_if_any(["Pod", "Change"], pods),
        plan.cautions
            .iter()
            .map(|caution| format!("- {}", markdown::escape(&words::caution(caution))))
            .collect(),
    ])
}

pub fn table_if_any<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Vec<String> {
    let mut rows = rows.peekable();
    if rows.peek().is_some() { markdown::table(header, rows) } else { Vec::new() }
}

/// Those that are not empty, with a blank line between them.
pub fn sections(sections: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let filled = sections.into_iter().filter(|lines| !lines.is_empty());
    Itertools::intersperse(filled, vec![String::new()]).flatten().collect()
}
