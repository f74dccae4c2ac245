//! `whatif`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::eyre;
use itertools::{Itertools, chain};
use serde_json::{Value, json};

use super::{Page, at_most, more};
use crate::cli::{Format, Globals, Outcome, Output};
use crate::cluster::owner_of;
use crate::fit::Settings;
use crate::simulate::whatif::{Affected, Change, Departure, Fate, Forecast, Pick};
use crate::source::files;
use crate::words::remedy::forecast as words;
use crate::words::{cause, list};

const MOST_ROWS: usize = 15;
const NODES_NAMED: usize = 3;

#[derive(Debug, clap::Args)]
#[group(id = "change", required = true, multiple = true)]
pub struct Flags {
    /// Cordon a node and evict its pods
    #[arg(long, value_name = "NODE")]
    drain: Vec<Pick>,

    /// Drain all the nodes with these labels
    #[arg(long, value_name = "KEY=VALUE", value_parser = Pick::labelled)]
    drain_selector: Vec<Pick>,

    /// Lose a node, zone or pool to an outage: the nodes stay listed, as unreachable
    #[arg(long, value_name = "NODES")]
    lose: Vec<Pick>,

    /// Delete a node, zone or pool
    #[arg(long, value_name = "NODES")]
    remove: Vec<Pick>,

    /// Add nodes like this one
    #[arg(long, value_name = "NODE[=COUNT]", value_parser = Change::adding)]
    add_nodes: Vec<Change>,

    /// Set a label, or remove one with NODES:KEY-
    #[arg(long, value_name = "NODES:KEY=VALUE", value_parser = Change::labelling)]
    label: Vec<Change>,

    /// Add a taint, or remove one with NODES:KEY-
    #[arg(long, value_name = "NODES:KEY[=VALUE]:EFFECT", value_parser = Change::tainting)]
    taint: Vec<Change>,

    /// Scale a workload, as in deploy/web=10
    #[arg(long, value_name = "KIND/NAME=REPLICAS", value_parser = Change::scaling)]
    scale: Vec<Change>,

    /// Apply a file, such as an edited SchedulingClass; - reads standard input
    #[arg(long, short = 'f', value_name = "FILE")]
    apply: Vec<PathBuf>,
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let (settings, loaded) = (globals.settings()?, globals.connection.load().await?);
    let applied: Vec<_> =
        flags.apply.iter().map(|path| applying(path, &loaded.origin.namespace)).try_collect()?;
    let departing = |how, picks: Vec<Pick>| picks.into_iter().map(move |pick| Change::Depart(how, pick));
    let namespace = globals.connection.options().namespace.unwrap_or_default();
    let changes = chain!(
        applied,
        flags.scale.into_iter().map(|change| change.or_in_namespace(&namespace)),
        departing(Departure::Drain, [flags.drain, flags.drain_selector].concat()),
        departing(Departure::Outage, flags.lose),
        departing(Departure::Removal, flags.remove),
        // After the departures, so that a drained pool's replacements are not drained with it.
        flags.add_nodes,
        flags.label,
        flags.taint,
    );
    let changes = changes.collect_vec();
    let forecast = Forecast::of(&loaded.cluster, &settings, &changes)
        .map_err(|(_, mistake)| eyre!(words::mistake(&mistake)))?;
    if globals.output == Format::Json {
        Output::print_json(&as_json(&changes, &forecast))?;
    } else {
        let mut page = Page::new(globals.output);
        page.list("What if, on a copy of the cluster", changes.iter().map(words::change));
        write(&mut page, &forecast, &settings);
        page.out.print()?;
    }
    Ok(forecast.standing().into())
}

fn applying(path: &Path, namespace: &str) -> Result<Change> {
    Change::applying(path, files::objects(path)?, namespace).map_err(|problem| eyre!(problem))
}

fn as_json(changes: &[Change], forecast: &Forecast) -> Value {
    let of = |test: fn(&Fate) -> bool| forecast.pods.iter().filter(move |affected| test(&affected.fate));
    let key = |affected: &Affected| affected.pod.key().to_string();
    let names = |test| of(test).map(key).collect_vec();
    let nodes =
        |test| of(test).map(|affected| (key(affected), affected.fate.node())).collect::<BTreeMap<_, _>>();
    let messages = |test| {
        of(test)
            .map(|affected| json!({ "pod": key(affected), "message": words::detail(&affected.fate) }))
            .collect_vec()
    };
    let budgets = forecast.budgets.iter().map(|budget| {
        json!({
            "budget": budget.key.to_string(),
            "allowed": budget.allowed,
            "pods": budget.pods.iter().map(ToString::to_string).collect_vec(),
            "blocks": budget.blocks(),
            "message": words::budget(budget),
        })
    });
    json!({
        "changes": changes.iter().map(words::change).collect_vec(),
        "moved": nodes(|fate| matches!(fate, Fate::Moved(_))),
        "stranded": messages(|fate| matches!(fate, Fate::Stranded(_))),
        "unknown": messages(|fate| matches!(fate, Fate::Unknown(_))),
        "lost": names(|fate| *fate == Fate::Lost),
        "nowPlaced": nodes(|fate| matches!(fate, Fate::Freed(_))),
        "added": nodes(|fate| matches!(fate, Fate::Added(_))),
        "removed": names(|fate| *fate == Fate::Removed),
        "misplaced": names(|fate| *fate == Fate::Misplaced),
        "budgets": budgets.collect_vec(),
        "notes": words::notes(forecast),
    })
}

fn write(page: &mut Page, forecast: &Forecast, settings: &Settings) {
    page.heading(&words::headline(forecast));
    page.list("Disruption budgets", at_most(MOST_ROWS, forecast.budgets.iter().map(words::budget)));
    for pods in forecast.pods.chunk_by(|a, b| a.fate.rank() == b.fate.rank()) {
        let workloads = pods.iter().into_group_map_by(|affected| owner_of(&forecast.cluster, &affected.pod));
        let rest = more(workloads.len(), MOST_ROWS).map(|line| (line, None));
        let largest = workloads
            .into_iter()
            .sorted_by_key(|(owner, pods)| (std::cmp::Reverse(pods.len()), owner.clone()));
        let rows = largest.take(MOST_ROWS).map(|((kind, key), pods)| {
            let name = match &pods[..] {
                [one] => one.pod.key().to_string(),
                _ => format!("{kind} {key} ×{}", pods.len()),
            };
            (format!("{name}{}", route(&pods)), why(forecast, settings, pods[0]))
        });
        page.section(title(&pods[0].fate), rows.chain(rest));
    }
    page.list("Also", words::notes(forecast));
}

fn title(fate: &Fate) -> &'static str {
    match fate {
        Fate::Stranded(_) => "Stranded",
        Fate::Lost => "Lost, since no owner recreates them",
        Fate::Unknown(_) => "Unknown",
        Fate::Misplaced => "Still running, where their rules would no longer put them",
        Fate::Freed(_) => "Waiting pods that now fit",
        Fate::Added(_) => "New replicas",
        Fate::Moved(_) => "Moved",
        Fate::Removed => "Removed",
    }
}

fn route(pods: &[&Affected]) -> String {
    let from =
        list(pods.iter().filter_map(|affected| affected.pod.node.as_ref()).sorted().dedup(), NODES_NAMED);
    let to = list(pods.iter().filter_map(|affected| affected.fate.node()).sorted().dedup(), NODES_NAMED);
    match (from.is_empty(), to.is_empty()) {
        (true, true) => String::new(),
        (true, false) => format!(" → {to}"),
        (false, true) => format!(", now on {from}"),
        (false, false) => format!(": {from} → {to}"),
    }
}

fn why(forecast: &Forecast, settings: &Settings, affected: &Affected) -> Option<String> {
    match affected.fate {
        Fate::Stranded(_) | Fate::Unknown(None) => Some(cause(&forecast.explain(settings, &affected.pod))),
        Fate::Unknown(_) => Some(words::detail(&affected.fate)),
        _ => None,
    }
}
