//! `whatif`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::eyre;
use itertools::{Itertools, chain};
use serde_json::{Value, json};

use crate::cli::{Format, Globals, Outcome, Output};
use crate::runtime::read_chart;
use crate::simulate::{Affected, Change, Departure, Fate, Forecast, Pick};
use crate::words::simulate::{self as words, forecast};
use crate::words::subject;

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

    /// Replace nodes one by one, as an upgrade of their pool does
    #[arg(long, value_name = "NODES")]
    roll: Vec<Pick>,

    /// With --roll, how many new nodes are made ahead of the drains [default: 1]
    #[arg(long, value_name = "COUNT", requires = "roll")]
    surge: Option<usize>,

    /// Add nodes like this one, or like those with a label, as in pool=general=3
    #[arg(long, value_name = "NODES[=COUNT]", value_parser = Change::adding)]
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

    /// Play a workload's next rolling update, as in deploy/web
    #[arg(long, value_name = "KIND/NAME", value_parser = Change::restarting)]
    restart: Vec<Change>,

    /// Delete all of a workload's pods at once, as in sts/db
    #[arg(long, value_name = "KIND/NAME", value_parser = Change::deleting_pods)]
    delete_pods: Vec<Change>,

    /// Apply a file: workloads, a rendered chart or an edited class; - reads standard input
    #[arg(long, short = 'f', value_name = "FILE")]
    apply: Vec<PathBuf>,
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let (settings, loaded) = (globals.settings()?, globals.connection.load().await?);
    let applied: Vec<_> = flags
        .apply
        .iter()
        .map(|path| read_chart(path, &loaded.origin.namespace).map_err(|problem| eyre!(problem)))
        .try_collect()?;
    let departing = |how, picks: Vec<Pick>| picks.into_iter().map(move |pick| Change::Depart(how, pick));
    let namespace = globals.connection.options().namespace.unwrap_or_default();
    let changes = chain!(
        applied,
        chain!(flags.scale, flags.restart, flags.delete_pods)
            .map(|change| change.or_in_namespace(&namespace)),
        departing(Departure::Drain, [flags.drain, flags.drain_selector].concat()),
        departing(Departure::Outage, flags.lose),
        departing(Departure::Removal, flags.remove),
        flags.roll.into_iter().map(|nodes| Change::Roll { nodes, surge: flags.surge.unwrap_or(1) }),
        // After the departures, so that a drained pool's replacements are not drained with it.
        flags.add_nodes,
        flags.label,
        flags.taint,
    );
    let changes = changes.collect_vec();
    let forecast = Forecast::of(&loaded.cluster, &settings, &changes)
        .map_err(|(_, mistake)| eyre!(words::mistake(&mistake)))?;
    if globals.output == Format::Json {
        // The fields that scripts read count the nodes that exist.
        let without = forecast
            .has_grown
            .then(|| Forecast::of(&loaded.cluster, &settings.without_new_nodes(), &changes));
        let without = without.and_then(Result::ok);
        let mut document = as_json(&changes, without.as_ref().unwrap_or(&forecast));
        if without.is_some() {
            document["withNewNodes"] = as_json(&changes, &forecast);
            document["withNewNodes"]["newNodes"] = json!(forecast.new_nodes);
        }
        Output::print_json(&document)?;
    } else {
        Output::print_document(&forecast::document(&changes, &forecast, &settings), globals.output)?;
    }
    Ok(forecast.standing().into())
}

fn as_json(changes: &[Change], forecast: &Forecast) -> Value {
    let of = |test: fn(&Fate) -> bool| forecast.pods.iter().filter(move |affected| test(&affected.fate));
    let key = |affected: &Affected| affected.pod.key().to_string();
    let names = |test| of(test).map(key).collect_vec();
    let nodes =
        |test| of(test).map(|affected| (key(affected), affected.fate.node())).collect::<BTreeMap<_, _>>();
    let messages = |test| {
        of(test)
            .map(|affected| json!({ "pod": key(affected), "message": forecast::detail(forecast, &affected.fate) }))
            .collect_vec()
    };
    let budgets = forecast.budgets.iter().map(|budget| {
        json!({
            "budget": budget.key.to_string(),
            "allowed": budget.tally.allowed(),
            "pods": budget.pods.iter().map(ToString::to_string).collect_vec(),
            "blocks": budget.blocks(),
            "message": words::budget(budget),
        })
    });
    let workloads = forecast.workloads.iter().map(|outcome| {
        json!({
            "subject": subject(outcome.kind, &outcome.key),
            "ready": outcome.health.ready,
            "wanted": outcome.health.wanted,
            "lowest": outcome.lowest,
            "whole": outcome.is_whole(),
        })
    });
    let preempted = forecast.preempted.iter().map(|found| json!({ "pod": found.victim.key().to_string(), "preemptor": found.preemptor.key().to_string() }));
    let chances = forecast.chances.iter().map(|chance| (subject(chance.kind, &chance.key), chance.short_in));
    let headroom = forecast.headroom[1].iter().map(|room| {
        (
            room.resource,
            json!({ "free": room.free, "allocatable": room.allocatable, "largest": room.largest }),
        )
    });
    let upgrade = forecast.upgrade.as_ref().map(|upgrade| json!({ "nodes": upgrade.nodes, "replaced": upgrade.replaced, "hangsOn": upgrade.hangs_on, "leastSurge": upgrade.least_surge }));
    json!({
        "upgrade": upgrade,
        "workloads": workloads.collect_vec(),
        "preempted": preempted.collect_vec(),
        "held": names(|fate| matches!(fate, Fate::Held(_))),
        "headroom": headroom.collect::<BTreeMap<_, _>>(),
        "plays": forecast.plays.max(1),
        "shortInPlays": chances.collect::<BTreeMap<_, _>>(),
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
        "notes": forecast::notes(forecast),
    })
}
