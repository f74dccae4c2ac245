//! A what-if as a document: the workloads, then the head-room, then the pods.

use std::cmp::Reverse;

use itertools::{Itertools, chain};

use super::budget::budget;
use super::caveat::caveats;
use super::change::change;
use super::holdup::{holdup, in_brief};
use crate::cluster::{CPU, Key, Kind, owner_of};
use crate::document::{Document, Item, Marker, Table, Tone};
use crate::fit::Settings;
use crate::simulate::{Affected, Caveat, Chance, Change, Fate, Forecast, Headroom, Holdup, Outcome, Upgrade};
use crate::words::{amount, count, list, scaling, subject};

const MOST_ROWS: usize = 15;
const NAMED: usize = 3;

pub fn document(changes: &[Change], forecast: &Forecast, settings: &Settings) -> Document {
    let mut document = Document::default();
    document.paragraph(Tone::of_verdict(forecast.standing().is_well()).line(headline(forecast)));
    document.heading("Tried on a copy of the cluster").bullets(changes.iter().map(change));
    document.paragraphs(forecast.upgrade.iter().map(surge));
    document.heading("Workloads").list(workloads(forecast, settings));
    document.entries(those_that_recover(forecast).filter(|_| forecast.upgrade.is_none()));
    if forecast.upgrade.is_some() {
        lowest_availability(document.heading("Lowest availability on the way"), forecast);
    }
    let budgets = forecast.budgets.iter().take(MOST_ROWS).map(|found| Item::new(Marker::None, budget(found)));
    document.heading("Disruption budgets").list(budgets.chain(more(forecast.budgets.len())));
    document.heading("Head-room on the nodes in service").entries(headroom(forecast));
    document.heading("Preempted").list(preempted(forecast));
    document.heading("Pods").paragraph(pod_counts(forecast));
    for pods in forecast.pods.chunk_by(|a, b| a.fate.rank() == b.fate.rank()) {
        document.heading(title(&pods[0].fate)).list(by_workload(forecast, pods));
    }
    document.heading("Also").bullets(notes(forecast));
    document
}

/// Those that end up in trouble, each with its cause.
pub fn workloads(forecast: &Forecast, settings: &Settings) -> Vec<Item> {
    let items = findings(forecast).take(MOST_ROWS).map(|outcome| {
        let why = outcome.holdup.iter().map(|found| holdup(found, &forecast.cluster, settings));
        Item::new(Marker::None, workload(outcome)).above(|below| below.paragraphs(why))
    });
    items.chain(more(findings(forecast).count())).collect()
}

fn findings(forecast: &Forecast) -> impl Iterator<Item = &Outcome> {
    forecast.workloads.iter().filter(|outcome| outcome.is_finding())
}

fn more(rows: usize) -> Option<Item> {
    (rows > MOST_ROWS)
        .then(|| Item::new(Marker::None, format!("and {} more; -o json lists all", rows - MOST_ROWS)))
}

/// `Short: prometheus 0/1, vault 2/3 and api 4/6.`
pub fn headline(forecast: &Forecast) -> String {
    let named = |wanted: fn(&Outcome) -> bool| {
        let outcomes = findings(forecast).filter(|outcome| outcome.refusal().is_none() && wanted(outcome));
        Some(list(outcomes.map(|outcome| format!("{} {}", outcome.key.name, outcome.health)), NAMED))
            .filter(|names| !names.is_empty())
    };
    let drain = match forecast.budgets.iter().filter(|budget| budget.blocks()).count() {
        0 => (!forecast.never_drained.is_empty()).then(|| "The drain hangs on pods that never end.".into()),
        1 => Some("A disruption budget blocks the drain.".into()),
        budgets => Some(format!("{budgets} disruption budgets block the drain.")),
    };
    let upgrade = forecast.upgrade.iter().filter_map(|Upgrade { nodes, replaced, hangs_on, .. }| {
        Some(format!(
            "The upgrade hangs on {}, with {replaced} of {} replaced.",
            hangs_on.as_ref()?,
            count(*nodes, "node")
        ))
    });
    let refused = findings(forecast).filter(|outcome| outcome.refusal().is_some());
    let troubles = chain!(
        upgrade,
        Some(list(refused.map(|outcome| &outcome.key.name), NAMED))
            .filter(|names| !names.is_empty())
            .map(|names| format!("Refused by the API server: {names}.")),
        named(|outcome| !outcome.is_unknown() && !outcome.health.is_whole())
            .map(|names| format!("Short: {names}.")),
        named(|outcome| !outcome.is_unknown() && outcome.health.is_whole())
            .map(|names| format!("Stuck in a rollout: {names}.")),
        named(Outcome::is_unknown).map(|names| format!("Not known to be whole: {names}.")),
        drain,
        next_runs(forecast),
    );
    let verdict = match troubles.into_iter().join(" ") {
        troubles if !troubles.is_empty() => troubles,
        _ if forecast.caveats.iter().any(Caveat::leaves_it_open) => {
            "No workload that podfit could check ends up short; some went unchecked.".into()
        }
        _ if let Some(upgrade) = &forecast.upgrade => format!(
            "The upgrade gets through {}, and leaves no workload worse off.",
            count(upgrade.nodes, "node")
        ),
        _ if forecast.workloads.is_empty() => "No workload is affected.".into(),
        _ if forecast.workloads.iter().all(Outcome::is_whole) => {
            "Every workload that it touches ends up whole.".into()
        }
        _ => "No workload ends up worse off than it is.".into(),
    };
    let verdict = match scaling::new_nodes(&forecast.new_nodes) {
        Some(nodes) if verdict.ends_with("ends up whole.") => {
            format!("{}, with {nodes}.", verdict.trim_end_matches('.'))
        }
        Some(nodes) => format!("{verdict} That is with {nodes}."),
        None => verdict,
    };
    // Otherwise it would seem to vouch for a number of replicas that was never tried.
    let overruled = forecast.caveats.iter().filter(|caveat| matches!(caveat, Caveat::Autoscaled { .. }));
    chain([verdict], caveats(&overruled.take(1).cloned().collect_vec())).join(" ")
}

fn next_runs(forecast: &Forecast) -> Option<String> {
    let names = list(forecast.cron_jobs.iter().map(|key| subject(Kind::CronJob, key)), NAMED);
    (!names.is_empty()).then(|| format!("The next run of {names} would not start."))
}

fn surge(upgrade: &Upgrade) -> String {
    match upgrade.least_surge {
        Some(0) => "It gets through even without a surge.".into(),
        Some(least) => format!("The least surge that gets through is {least}."),
        None => "No surge gets it through.".into(),
    }
}

fn lowest_availability(document: &mut Document, forecast: &Forecast) {
    let dipping = forecast
        .workloads
        .iter()
        .filter(|outcome| outcome.lowest < outcome.before.ready && outcome.kind != Kind::DaemonSet);
    let dipping = dipping.sorted_by_key(|outcome| outcome.lowest * 100 / outcome.before.ready).collect_vec();
    let rows = dipping.iter().take(MOST_ROWS).map(|outcome| {
        [subject(outcome.kind, &outcome.key), format!("{}/{}", outcome.lowest, outcome.health.wanted)]
    });
    document.table(Table::plain(["Workload", "Ready"], rows)).list(more(dipping.len()));
}

fn workload(outcome: &Outcome) -> String {
    let Outcome { kind, key, health, before, updated, .. } = outcome;
    if outcome.refusal().is_some() {
        return subject(*kind, key);
    }
    let was = if before.wanted == 0 || before == health { String::new() } else { format!(", was {before}") };
    let rolling = if outcome.is_rolling { format!(", {updated} updated") } else { String::new() };
    format!("{} {health}{rolling}{was}", subject(*kind, key))
}

fn those_that_recover(forecast: &Forecast) -> impl Iterator<Item = String> {
    let others = || {
        forecast.workloads.iter().filter(|outcome| !outcome.is_finding() && outcome.kind != Kind::DaemonSet)
    };
    let named = |wanted: fn(&Outcome) -> bool, text: &str| {
        let names = list(
            others().filter(|outcome| wanted(outcome)).map(|outcome| subject(outcome.kind, &outcome.key)),
            NAMED,
        );
        (!names.is_empty()).then(|| format!("{text}: {names}."))
    };
    chain!(
        named(Outcome::is_interrupted, "Without any ready pod for a moment"),
        named(|outcome| outcome.is_whole() && !outcome.before.is_whole(), "Whole again"),
        named(|outcome| !outcome.is_whole(), "Short as before"),
    )
}

fn headroom(forecast: &Forecast) -> impl Iterator<Item = String> {
    let [before, after] = &forecast.headroom;
    let offered =
        before.iter().zip(after).filter(|(before, after)| before.allocatable > 0 || after.allocatable > 0);
    offered.map(|(before, &Headroom { resource, free, allocatable, largest })| {
        let [was, free, all, largest] =
            [before.free, free, allocatable, largest].map(|value| amount(resource, value));
        format!(
            "{}: {free} of {all} free, was {was}; at most {largest} on one node",
            if resource == CPU { "CPU" } else { "Memory" }
        )
    })
}

fn preempted(forecast: &Forecast) -> impl Iterator<Item = Item> {
    let pairs = forecast
        .preempted
        .iter()
        .counts_by(|found| [&found.victim, &found.preemptor].map(|pod| owner_of(&forecast.cluster, pod)));
    let rest = more(pairs.len());
    let rows =
        pairs.into_iter().sorted_by_key(|(pair, pods)| (Reverse(*pods), pair.clone())).take(MOST_ROWS).map(
            |(pair, pods)| {
                let [victim, preemptor] = pair.map(|(kind, key)| subject(kind, &key));
                Item::new(Marker::None, format!("{} of {victim}, for {preemptor}", count(pods, "pod")))
            },
        );
    rows.chain(rest)
}

/// `2 stranded, 1 lost, 9 moved.`
pub fn pod_counts(forecast: &Forecast) -> String {
    let counts = forecast.pods.iter().map(|affected| label(&affected.fate)).dedup_with_count();
    match counts.map(|(pods, label)| format!("{pods} {label}")).join(", ") {
        counts if counts.is_empty() => "None is affected.".into(),
        counts => format!("{counts}."),
    }
}

fn by_workload(forecast: &Forecast, pods: &[Affected]) -> impl Iterator<Item = Item> {
    let workloads = pods.iter().into_group_map_by(|affected| owner_of(&forecast.cluster, &affected.pod));
    let rest = more(workloads.len());
    let largest = workloads.into_iter().sorted_by_key(|(owner, pods)| (Reverse(pods.len()), owner.clone()));
    let rows = largest.take(MOST_ROWS).map(|((kind, key), pods)| {
        let name = match &pods[..] {
            [one] => one.pod.key().to_string(),
            _ => format!("{} ×{}", subject(kind, &key), pods.len()),
        };
        Item::new(Marker::None, name + &route(&pods))
    });
    rows.chain(rest)
}

fn route(pods: &[&Affected]) -> String {
    let from = list(pods.iter().filter_map(|affected| affected.pod.node.as_ref()).sorted().dedup(), NAMED);
    let to = list(pods.iter().filter_map(|affected| affected.fate.node()).sorted().dedup(), NAMED);
    match (from.is_empty(), to.is_empty()) {
        (true, true) => String::new(),
        (true, false) => format!(" → {to}"),
        (false, true) => format!(", now on {from}"),
        (false, false) => format!(": {from} → {to}"),
    }
}

fn title(fate: &Fate) -> &'static str {
    match fate {
        Fate::Stranded(_) => "Stranded",
        Fate::Lost => "Lost, since no owner recreates them",
        Fate::Held(_) => "Held by a budget",
        Fate::Unknown(_) => "Unknown",
        Fate::Misplaced => "Still running, where their rules would no longer put them",
        Fate::Freed(_) => "Waiting pods that now fit",
        Fate::Added(_) => "New replicas",
        Fate::Moved(_) => "Moved",
        Fate::Removed => "Removed",
    }
}

/// A word or two, for a table's cell or a heading.
pub fn label(fate: &Fate) -> &'static str {
    match fate {
        Fate::Stranded(_) => "stranded",
        Fate::Lost => "lost",
        Fate::Held(_) => "held",
        Fate::Unknown(_) => "unknown",
        Fate::Misplaced => "misplaced",
        Fate::Freed(_) => "now placed",
        Fate::Added(_) => "added",
        Fate::Moved(_) => "moved",
        Fate::Removed => "removed",
    }
}

/// What there is to say of a fate without evaluating the pod again.
pub fn detail(forecast: &Forecast, fate: &Fate) -> String {
    match fate {
        Fate::Stranded(Holdup::NoNode(pod)) if let Some(message) = forecast.message(pod) => message,
        Fate::Stranded(found) => in_brief(found, &forecast.cluster),
        Fate::Lost => in_brief(&Holdup::NoController, &forecast.cluster),
        Fate::Held(budgets) => format!("The budget {} keeps the drain from evicting it.", list(budgets, 2)),
        Fate::Unknown(pod) => in_brief(&Holdup::Unknown(pod.clone()), &forecast.cluster),
        Fate::Misplaced => "It keeps running, but its rules would no longer put it on this node.".into(),
        Fate::Freed(node) => format!("It was waiting, and gets {node}."),
        Fate::Added(node) => format!("A new replica, on {node}."),
        Fate::Moved(node) => format!("Its replacement gets {node}."),
        Fate::Removed => "It ends, and is not replaced.".into(),
    }
}

/// What hangs on chance, if anything is known to.
pub fn chances(forecast: &Forecast) -> Option<String> {
    let each = forecast
        .chances
        .iter()
        .map(|Chance { kind, key, short_in }| format!("{} is short in {short_in}", subject(*kind, key)));
    let each = list(each, NAMED);
    (!each.is_empty()).then(|| {
        format!(
            "The outcome hangs on ties and order: of {} plays, {each}. This is the worst play.",
            forecast.plays
        )
    })
}

pub fn notes(forecast: &Forecast) -> Vec<String> {
    let tally = |pods: usize, text: &str| (pods > 0).then(|| format!("{text}: {pods}."));
    let refused = |pods: &[Key], text: &str| {
        (!pods.is_empty()).then(|| format!("kubectl drain refuses {} {text}.", list(pods, NAMED)))
    };
    let stuck = list(forecast.never_drained.iter().map(|pod| pod.key()), NAMED);
    chain!(
        chances(forecast),
        next_runs(forecast),
        (!stuck.is_empty()).then(|| format!("The drain waits without end for {stuck}: a dead node or a finalizer keeps such a pod Terminating.")),
        refused(&forecast.without_owner, "without --force, since no controller would make such a pod again"),
        refused(&forecast.with_empty_dir, "without --delete-emptydir-data, since the data in an emptyDir is lost"),
        caveats(&forecast.caveats),
        (forecast.plays == 1).then(|| "It was played once, for its size: ties and order may fall otherwise.".into()),
        tally(forecast.staying, "DaemonSet and static pods, which do not move"),
        tally(forecast.still_waiting, "Pods that were waiting, and still are"),
    )
    .collect()
}
