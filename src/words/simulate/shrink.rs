//! Which nodes can go, and why the others stay.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, chain};

use super::budget::budget;
use super::caveat::caveats;
use super::holdup::holdup;
use crate::cluster::{Kind, Str};
use crate::document::{Align, Document, Item, Marker, Table, Tone};
use crate::fit::Settings;
use crate::simulate::{Comeback, Keep, Shrink};
use crate::words::remedy::{kubectl, operand};
use crate::words::{amount, count, list, subject};

const NAMED: usize = 3;
const MOST_REASONS: usize = 15;

/// Each node that stays, with why.
pub fn reasons<'a>(shrink: &'a Shrink, settings: &Settings) -> Vec<(&'a Str, String)> {
    let mut known = HashMap::default();
    let worded = shrink.keep.iter().map(|(node, keep)| match keep {
        // Its words take an evaluation on every node.
        Keep::Short(play) => {
            (node, known.entry(Arc::as_ptr(play)).or_insert_with(|| reason(keep, settings)).clone())
        }
        _ => (node, reason(keep, settings)),
    });
    worded.collect()
}

fn reason(keep: &Keep, settings: &Settings) -> String {
    match keep {
        Keep::ControlPlane => "It is a control-plane node.".into(),
        Keep::Virtual => "It is a virtual node, with no machine of the cluster to save.".into(),
        Keep::Down => "It is down, so its pods cannot end and a drain would hang.".into(),
        Keep::Ownerless(pod) => format!("{pod} has no owner, so nothing would make it again."),
        Keep::LocalData(claim) => format!("The data of the claim {claim} is on it."),
        Keep::Budget(found) => format!("The budget {}", budget(found)),
        Keep::Hangs(pod) => format!("A drain would wait without end for {pod}, which stays Terminating."),
        Keep::Short(play) => {
            let (outcome, end) = &**play;
            let lead = format!(
                "If it went too, {} would be at {}.",
                subject(outcome.kind, &outcome.key),
                outcome.health
            );
            chain([lead], outcome.holdup.iter().map(|found| holdup(found, end, settings))).join(" ")
        }
        Keep::NextRun(key) => {
            format!("If it went too, the next run of {} would not start.", subject(Kind::CronJob, key))
        }
        Keep::Preempts(pod) => format!("If it went too, the scheduler would evict {pod} to make room."),
        Keep::Reserve(place, outcome) => format!(
            "If it went too, losing {place} would leave {} at {}.",
            subject(outcome.kind, &outcome.key),
            outcome.health
        ),
        Keep::Margin => "It is kept as a margin: a larger set that held it could not be proven.".into(),
        Keep::Untried(misses) => {
            format!("It was not tried: {} of its pool in a row could not go.", count(*misses, "node"))
        }
        Keep::Unknown => "podfit cannot see all that it would take to tell.".into(),
    }
}

/// The drain cordons them all before it evicts, so that no pod moves twice.
pub fn commands(shrink: &Shrink, flags: &[String]) -> Vec<String> {
    let names = shrink.remove.iter().map(|name| operand(name)).collect_vec();
    let on = |before: &[&str], after: &[&str]| {
        kubectl(flags, "", &[before, &names.iter().map(String::as_str).collect_vec(), after].concat())
    };
    let options = ["--ignore-daemonsets", "--delete-emptydir-data"];
    let options = &options[..1 + usize::from(!shrink.with_empty_dir.is_empty())];
    if names.is_empty() { Vec::new() } else { vec![on(&["drain"], options), on(&["delete", "node"], &[])] }
}

fn comeback(comeback: &Comeback) -> String {
    match comeback {
        Comeback::Minimum { pool, least, staying } => format!(
            "{pool} has a minimum of {}, and {staying} would stay. Lower it first, or nodes come back.",
            count(*least, "node")
        ),
        Comeback::Waiting { pool, pod } => format!("{pool} would bring a node back for {pod}, which waits."),
    }
}

pub fn notes(shrink: &Shrink) -> Vec<String> {
    let goes = !shrink.remove.is_empty();
    let interrupted = list(shrink.interrupted.iter().map(|(kind, key)| subject(*kind, key)), NAMED);
    chain!(
        (!interrupted.is_empty())
            .then(|| format!("Without any ready pod for a moment during the drain: {interrupted}.")),
        (!shrink.with_host_path.is_empty()).then(|| format!(
            "Any data in the hostPath of {} goes with its node.",
            list(&shrink.with_host_path, NAMED)
        )),
        shrink.comebacks.iter().map(comeback),
        (goes && shrink.plays == 1)
            .then(|| "It was played once, for its size: ties and order may fall otherwise.".into()),
        (!shrink.with_empty_dir.is_empty())
            .then(|| format!("The data in the emptyDir of {} is lost.", list(&shrink.with_empty_dir, NAMED))),
        (goes && shrink.waiting > 0)
            .then(|| format!("No room is kept for the pods that wait now: {}.", shrink.waiting)),
        (goes && shrink.reserve.is_none())
            .then(|| "No room is kept for an outage: --survive node or --survive zone keeps that.".into()),
        caveats(&shrink.caveats),
    )
    .collect()
}

pub fn document(shrink: &Shrink, settings: &Settings, flags: &[String]) -> Document {
    let (mut document, all) = (Document::default(), shrink.remove.len() + shrink.keep.len());
    let plays = if shrink.plays > 1 {
        format!(" That held in all of {} plays, which differ in ties and order.", shrink.plays)
    } else {
        String::new()
    };
    document.paragraph(match (shrink.remove.len(), shrink.standing().is_well()) {
        (0, None) => Tone::Unknown.line("podfit cannot tell which nodes can go."),
        (0, _) => Tone::Strong.line(format!("None of the {all} nodes can go.")),
        (going, verdict) => {
            Tone::of_verdict(verdict).line(format!("{going} of {all} nodes can go together.{plays}"))
        }
    });
    if let [drain, delete] = &commands(shrink, flags)[..] {
        document
            .heading("Drain them")
            .command(drain)
            .heading("Then stop the machines, and delete the nodes")
            .command(delete);
    }
    let rows = shrink.pools.iter().map(|pool| {
        let [cpu, memory] = pool.headroom.map(|room| {
            format!("{} of {}", amount(room.resource, room.free), amount(room.resource, room.allocatable))
        });
        [
            if pool.name.is_empty() { "(none)".into() } else { pool.name.to_string() },
            format!("{} of {}", pool.staying, pool.nodes),
            cpu,
            memory,
        ]
    });
    let columns = [
        ("Pool", Align::Left),
        ("Nodes", Align::Right),
        ("Free CPU", Align::Right),
        ("Free memory", Align::Right),
    ];
    document.heading("What is left").table(Table::new(columns, rows));
    let alike = reasons(shrink, settings).into_iter().map(|(node, why)| (why, node)).into_group_map();
    let rest = alike
        .len()
        .checked_sub(MOST_REASONS + 1)
        .map(|more| format!("and {} more reasons; -o json lists all", more + 1));
    let alike = alike
        .into_iter()
        .sorted_by_key(|(_, nodes)| (Reverse(nodes.len()), nodes.first().copied()))
        .take(MOST_REASONS);
    let items = alike
        .map(|(why, nodes)| Item::new(Marker::None, list(nodes, NAMED)).above(|below| below.paragraph(why)));
    document.heading("Why the others stay").list(items).paragraphs(rest);
    document.heading("Also").bullets(notes(shrink));
    document
}
