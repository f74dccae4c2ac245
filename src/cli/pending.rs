//! `pending`: every pod without a node, grouped by cause.

use color_eyre::Result;
use itertools::Itertools;

use super::explain::Printer;
use super::{Format, Globals, Outcome, Output, json};
use crate::answer::Inquiry;
use crate::cluster::{Coverage, Gap, GapCause, Key, Kind};
use crate::diagnose::{Checkup, Lack};
use crate::runtime::Loaded;
use crate::words;

#[derive(Debug, clap::Args)]
#[group(id = "pending")]
pub struct Flags {
    /// Give the whole explanation of each pod
    #[arg(long)]
    full: bool,

    /// With --full, add the time that it takes to merge, check and score each pod on all nodes
    #[arg(long, requires = "full")]
    timings: bool,
}

pub async fn run(flags: Flags, globals: &Globals) -> Result<Outcome> {
    let settings = globals.settings()?;
    let Loaded { cluster, targets, .. } = globals.connection.load().await?;
    let namespace = globals.connection.options().namespace;
    let is_shown = |key: &Key| namespace.as_ref().is_none_or(|name| key.namespace == *name);
    let inquiry = Inquiry::new(&cluster, &settings, &targets);
    let waiting = inquiry.answer_all(cluster.waiting_pods().filter(|pod| is_shown(&pod.key())));
    let unreadable = cluster.damaged(Kind::Pod).find(|damage| damage.node.is_none() && is_shown(&damage.key));
    let gap = cluster.coverage_gap(Kind::Pod, namespace.as_deref()).or(unreadable.map(|damage| damage.gap()));
    let has_no_pods = *cluster.coverage(Kind::Pod) == Coverage::NotInDump;
    let gap = gap.or(has_no_pods.then_some(Gap { kind: Kind::Pod, cause: GapCause::NotInDump }));
    if let Some(gap) = &gap {
        Output::warn(format!("more pods may be waiting: {}", words::gap(gap)));
    }
    if let Some(name) = namespace.as_ref().filter(|name| gap.is_none() && !cluster.has_pods_in(name)) {
        Output::warn(words::no_pods_in(name));
    }
    if globals.output == Format::Json && !flags.full {
        Output::print_json(&waiting.iter().map(json::Brief::new).collect_vec())?;
    } else if flags.full && (globals.output == Format::Json || !waiting.is_empty()) {
        Printer::new(globals, &settings, flags.timings).print_all(&waiting, Default::default())?;
    } else {
        let has_no_waiting_pod =
            |checkup: &Checkup| !matches!(&checkup.lack, Some(Lack::Pod(pod)) if pod.is_waiting());
        let others = inquiry.problems(|checkup| is_shown(&checkup.key) && has_no_waiting_pod(checkup));
        let document = words::pending(&waiting, &others, gap.is_some(), &globals.connection.shell());
        Output::print_document(&document, globals.output)?;
    }
    Ok(Outcome::worst(
        waiting.iter().map(|answer| answer.standing().into()).chain(gap.map(|_| Outcome::NoAnswer)),
    ))
}
