//! `violations`.

use color_eyre::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Format, Globals, Outcome, Output};
use crate::audit::{Audit, NodeAudit, Violation};
use crate::words::violation as words;

pub async fn run(globals: &Globals) -> Result<Outcome> {
    let cluster = globals.connection.load().await?.cluster;
    let mut audit = Audit::of(&cluster, &globals.settings()?);
    if let Some(namespace) = globals.connection.options().namespace {
        audit.keep_namespace(&namespace);
    }
    words::caveats(&audit).iter().for_each(Output::warn);
    if globals.output == Format::Json {
        audit.leftovers.iter().for_each(Output::warn);
        Output::print_json(&audit.violations().map(row).collect_vec())?;
    } else {
        Output::print_document(&words::document(&audit), globals.output)?;
    }
    Ok(match (audit.nodes.is_empty(), audit.is_conclusive()) {
        (false, _) => Outcome::Finding,
        (true, true) => Outcome::Well,
        (true, false) => Outcome::NoAnswer,
    })
}

fn row((node, violation): (&NodeAudit, &Violation)) -> Value {
    let described = words::describe(violation);
    let mut row = json!({ "node": node.name, "kind": described.kind, "rule": described.rule, "detail": described.detail });
    let pod = described.pod().map(|pod| ("pod", pod.to_string().into()));
    described.json.iter().cloned().chain(pod).for_each(|(field, value)| row[field] = value);
    row
}
