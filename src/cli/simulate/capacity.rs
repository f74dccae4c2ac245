//! `capacity`.

use std::cmp::Reverse;

use color_eyre::Result;
use itertools::Itertools;

use crate::answer::Subject;
use crate::cli::subject::{Flags, Resolved};
use crate::cli::{Format, Globals, Outcome, Output};
use crate::document::Document;
use crate::simulate::{Capacity, MOST_REPLICAS};
use crate::words::list;
use crate::words::simulate::CapacityText;

const NODES_NAMED: usize = 4;
const MOST_ROWS: usize = 10;

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let settings = globals.settings()?;
    let Resolved { loaded, subjects, .. } = flags.resolve(globals).await?;
    let sources = subjects.iter().map(Subject::object);
    let capacities =
        sources.filter_map(|source| Capacity::of(&loaded.cluster, &settings, &source, MOST_REPLICAS));
    let (outcomes, texts): (Vec<_>, Vec<_>) = capacities
        .map(|capacity| (Outcome::from(capacity.standing()), CapacityText::new(&capacity, &settings)))
        .unzip();
    match (globals.output, &texts[..]) {
        (Format::Json, [one]) => Output::print_json(one)?,
        (Format::Json, several) => Output::print_json(&several)?,
        (format, _) => {
            let mut document = Document::default();
            texts.iter().for_each(|text| write(&mut document, text));
            Output::print_document(&document, format)?;
        }
    }
    Ok(Outcome::worst(outcomes))
}

fn write(document: &mut Document, text: &CapacityText) {
    document.title(&text.subject).paragraph(text.headline()).paragraphs(&text.warnings);
    let by_count = text.nodes.iter().map(|(node, replicas)| (Reverse(*replicas), node)).into_group_map();
    let rows = by_count.into_iter().sorted().map(|(Reverse(replicas), nodes)| {
        let each = if nodes.len() > 1 { "each of " } else { "" };
        format!("{replicas} on {each}{}", list(nodes, NODES_NAMED))
    });
    let rest =
        rows.len().checked_sub(MOST_ROWS + 1).map(|more| format!("and {} more; -o json lists all", more + 1));
    document.heading("Where").entries(rows.take(MOST_ROWS).chain(rest));
    document
        .heading("What stops the next")
        .entries([text.cause.clone()].into_iter().chain(text.message.clone()));
}
