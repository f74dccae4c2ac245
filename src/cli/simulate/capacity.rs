//! `capacity`.

use std::cmp::Reverse;

use color_eyre::Result;
use itertools::Itertools;

use super::Page;
use crate::answer::Subject;
use crate::cli::subject::Flags;
use crate::cli::{Format, Globals, Outcome, Output};
use crate::cluster::Object;
use crate::simulate::capacity::{Capacity, MOST_REPLICAS};
use crate::words::list;
use crate::words::remedy::CapacityText;

const NODES_NAMED: usize = 4;
const MOST_ROWS: usize = 10;

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let settings = globals.settings()?;
    let (loaded, subjects) = flags.resolve(globals).await?;
    let sources = subjects.into_iter().map(|subject| match subject {
        Subject::Pod(pod) => Object::Pod(pod),
        Subject::Workload(blueprint) | Subject::Manifest(blueprint) => blueprint.source().clone(),
    });
    let capacities =
        sources.filter_map(|source| Capacity::of(&loaded.cluster, &settings, &source, MOST_REPLICAS));
    let (outcomes, texts): (Vec<_>, Vec<_>) =
        capacities.map(|capacity| (Outcome::from(capacity.standing()), CapacityText::new(&capacity))).unzip();
    match (globals.output, &texts[..]) {
        (Format::Json, [one]) => Output::print_json(one)?,
        (Format::Json, several) => Output::print_json(&several)?,
        (format, _) => {
            let mut page = Page::new(format);
            texts.iter().for_each(|text| write(&mut page, text));
            page.out.print()?;
        }
    }
    Ok(Outcome::worst(outcomes))
}

fn write(page: &mut Page, text: &CapacityText) {
    page.list(&text.subject, [text.headline()].into_iter().chain(text.warnings.clone()));
    let by_count = text.nodes.iter().map(|(node, replicas)| (Reverse(*replicas), node)).into_group_map();
    let rows = by_count.into_iter().sorted().map(|(Reverse(replicas), nodes)| {
        let each = if nodes.len() > 1 { "each of " } else { "" };
        format!("{replicas} on {each}{}", list(nodes, NODES_NAMED))
    });
    page.list("Where", super::at_most(MOST_ROWS, rows));
    page.list("What stops the next", [text.cause.clone()].into_iter().chain(text.message.clone()));
}
