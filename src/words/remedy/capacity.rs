//! How many replicas fit, and how a rolling update would fare.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cluster::{Kind, Str};
use crate::simulate::capacity::{Capacity, Outlook, Rollout, Spent, Stop};
use crate::words::{cause, count, list};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CapacityText {
    pub subject: String,
    pub replicas: usize,
    /// Otherwise `replicas` is a lower bound.
    pub exact: bool,
    pub nodes: BTreeMap<Str, usize>,
    /// The scheduler's words for the next replica.
    pub message: Option<String>,
    /// What stops the next replica.
    pub cause: String,
    pub warnings: Vec<String>,
}

impl CapacityText {
    pub fn new(capacity: &Capacity) -> Self {
        let Capacity { kind, key, stop, .. } = capacity;
        let refused = "The API server would refuse such a pod: `podfit explain` tells why.";
        Self {
            subject: if *kind == Kind::Pod { key.to_string() } else { format!("{kind} {key}") },
            replicas: capacity.replicas(),
            exact: stop.is_final(),
            nodes: capacity.nodes.clone(),
            message: if let Stop::Next(next) = stop { next.fit().message() } else { None },
            cause: why(stop),
            warnings: quota(capacity)
                .into_iter()
                .chain(capacity.is_refused.then(|| refused.into()))
                .collect(),
        }
    }

    pub fn headline(&self) -> String {
        let (replicas, nodes) = (count(self.replicas, "more replica"), count(self.nodes.len(), "node"));
        let fit = if self.replicas == 1 { "fits" } else { "fit" };
        match (self.replicas, self.exact) {
            (0, true) => "No more replicas fit.".into(),
            (0, false) => "No more replicas are known to fit.".into(),
            (_, true) => format!("{replicas} {fit}, on {nodes}."),
            (_, false) => format!("At least {replicas} {fit}, on {nodes}."),
        }
    }
}

fn quota(capacity: &Capacity) -> Option<String> {
    let (name, room) = capacity.quota.as_ref()?;
    Some(format!("The ResourceQuota {name} admits only {}.", count(*room, "more such pod")))
}

fn why(stop: &Stop) -> String {
    match stop {
        Stop::Counted => "podfit counts no further.".into(),
        Stop::Next(next) => cause(next),
        Stop::Spent(what) => spent(what),
        Stop::OnePerNode => "A DaemonSet runs one pod on each node.".into(),
    }
}

pub(super) fn spent(spent: &Spent) -> String {
    match spent {
        Spent::Devices(class) => {
            format!("Unknown: podfit does not count the devices of class {class} that earlier pods take.")
        }
        Spent::Storage(class) => {
            format!(
                "Unknown: podfit cannot tell what room earlier volumes leave in the storage class {class}."
            )
        }
        Spent::Claim(claim) => {
            format!(
                "Unknown: it shares the claim {}, whose volume will be made near the first pod.",
                claim.name
            )
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OutlookText {
    /// These three are `None` for a DaemonSet.
    pub wanted: Option<usize>,
    pub fitting: Option<usize>,
    /// `None` also where it is unknown.
    pub all_fit: Option<bool>,
    /// `None` where it is unknown, or nothing would roll.
    pub rollout_completes: Option<bool>,
    pub sentences: Vec<String>,
}

impl OutlookText {
    pub fn new(outlook: &Outlook) -> Self {
        let (rest, rollout) = (outlook.rest.as_ref(), outlook.rollout.as_ref());
        let unless_unknown = |stop: &Stop| stop.is_final().then_some(false);
        let all_fit = |rest: &Capacity| {
            if outlook.fitting() >= outlook.wanted { Some(true) } else { unless_unknown(&rest.stop) }
        };
        let sentences =
            [rest.and_then(|rest| replicas(outlook, rest)), rest.and_then(quota), rollout.map(update)];
        Self {
            wanted: rest.map(|_| outlook.wanted),
            fitting: rest.map(|_| outlook.fitting().min(outlook.wanted)),
            all_fit: rest.and_then(all_fit),
            rollout_completes: rollout
                .and_then(|rollout| rollout.stop.as_ref().map_or(Some(true), unless_unknown)),
            sentences: sentences.into_iter().flatten().collect(),
        }
    }
}

fn replicas(outlook: &Outlook, rest: &Capacity) -> Option<String> {
    let (wanted, fitting, placed) = (outlook.wanted, outlook.fitting(), outlook.placed);
    let running = if placed > 0 { format!(" ({placed} placed already)") } else { String::new() };
    let replaces = outlook.rollout.as_ref().is_some_and(|rollout| !rollout.is_next);
    let is_short = fitting < wanted;
    let running = if replaces && is_short { format!(" even without the old pods{running}") } else { running };
    Some(match wanted {
        0 => return None,
        1 if placed >= 1 => "Its one replica has a node.".into(),
        1 if fitting >= 1 => "Its one replica fits.".into(),
        _ if placed >= wanted => format!("All {wanted} replicas have a node."),
        _ if fitting >= wanted => format!("All {wanted} replicas fit{running}."),
        1 if rest.stop.is_final() => "Its one replica does not fit.".into(),
        _ if rest.stop.is_final() && fitting == 0 => format!("None of its {wanted} replicas fits."),
        _ if rest.stop.is_final() => {
            format!("Only {fitting} of {wanted} replicas fit{running}. The next: {}", why(&rest.stop))
        }
        _ => format!(
            "{fitting} of {} are known to fit{running}. The next: {}",
            count(wanted, "replica"),
            why(&rest.stop)
        ),
    })
}

fn update(rollout: &Rollout) -> String {
    let Rollout { surge, unavailable, updated, wanted, .. } = rollout;
    let (which, verb) = if rollout.is_next { ("A", "would") } else { ("The", "will") };
    let update = format!("{which} rolling update (surge {surge}, unavailable {unavailable})");
    let Some(stop) = &rollout.stop else { return format!("{update} can complete.") };
    if !rollout.crowded.is_empty() {
        let nodes = list(&rollout.crowded, 3);
        return format!("{update} {verb} stall: a new pod does not fit beside the old one on {nodes}.");
    }
    let outcome = match (stop.is_final(), updated) {
        (true, 0) => "cannot make progress".into(),
        (true, _) => format!("{verb} stall at {updated} of {wanted} new pods"),
        (false, _) => format!("is known to get to {updated} of {wanted} new pods"),
    };
    let cure = if rollout.needs_one_unavailable { " With maxUnavailable: 1 it completes." } else { "" };
    format!("{update} {outcome}. The next new pod: {}{cure}", why(stop))
}
