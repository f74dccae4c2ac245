//! Words that all node autoscalers share, whether a node will come, and why one does not go away.

use std::sync::Arc;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::remedy::system_step;
use super::text::{age, amount, capitalised, count, list, sentence};
use crate::answer::{Prospect, Removal, ScaleDown, ScaleUp};
use crate::cluster::api::Event;
use crate::cluster::{CPU, Cluster, PODS, Pod, Resources};
use crate::document::{Document, Item, Marker};
use crate::fit::Settings;
use crate::simulate::{NewNodes, Rehoming, is_for_autoscalers};

const MOST_BLOCKERS: usize = 12;
const MOST_EVENTS: usize = 4;
/// An autoscaler repeats a refusal about this often while it holds.
const REFUSAL_LASTS: SignedDuration = SignedDuration::from_mins(10);

/// `4 CPUs`, `14Gi of memory`, `1 nvidia.com/gpu`.
pub fn measure(resource: &str, value: i64) -> String {
    let shown = amount(resource, value);
    match resource {
        CPU if (1..=1000).contains(&value) => format!("{shown} CPU"),
        CPU => format!("{shown} CPUs"),
        PODS | "nodes" => count(usize::try_from(value).unwrap_or(0), resource.trim_end_matches('s')),
        _ if Resources::is_bytes(resource) => format!("{shown} of {resource}"),
        _ => format!("{shown} {resource}"),
    }
}

/// ` 3m ago`, or nothing where the time is not known.
pub fn ago(cluster: &Cluster, time: Option<Timestamp>) -> String {
    cluster
        .as_of()
        .zip(time)
        .map(|(now, time)| format!(" {} ago", age(now.duration_since(time))))
        .unwrap_or_default()
}

/// `3 new nodes of general and 1 of gpu`. `None` for none.
pub fn new_nodes(nodes: &NewNodes) -> Option<String> {
    let each = nodes.iter().enumerate().map(|(place, (pool, made))| match place {
        0 => format!("{} of {pool}", count(*made, "new node")),
        _ => format!("{made} of {pool}"),
    });
    (!nodes.is_empty()).then(|| list(each, 4))
}

/// `the 2 pods that must move fit on node-1`.
pub fn rehomed(rehoming: &Rehoming) -> String {
    let nodes = list(rehoming.moved.iter().map(|(_, node)| node).sorted().dedup(), 3);
    match rehoming.moved.len() {
        0 => "it has no pod to move".into(),
        1 => format!("the one pod that must move fits on {nodes}"),
        pods => format!("the {pods} pods that must move fit on {nodes}"),
    }
}

/// The latest, each with its age.
pub fn evidence(cluster: &Cluster, events: &[Arc<Event>]) -> Vec<String> {
    let latest = events.iter().sorted_by_key(|event| event.time()).rev().take(MOST_EVENTS);
    let line = |event: &Arc<Event>| {
        format!(
            "{}{}, on {}: {}",
            event.reason,
            ago(cluster, event.time()),
            event.involved_object.name,
            sentence(&event.message)
        )
    };
    latest.map(line).collect()
}

/// Whether a node will come.
pub fn scale_up(cluster: &Cluster, answer: &ScaleUp) -> String {
    let lead = match answer.prospect {
        Prospect::Coming => "A node is on its way",
        Prospect::Possible => "A node can come",
        Prospect::Stalled => "Scale-up is stalled",
        Prospect::Unknown => "Cannot tell whether a node will come",
        Prospect::Never => "No node is coming",
    };
    let objection = objection(cluster, answer).filter(|_| answer.prospect == Prospect::Possible);
    format!("{lead}: {}{}.", answer.reason, objection.unwrap_or_default())
}

/// Where the autoscaler's last word on the pod is a recent refusal.
pub fn objection(cluster: &Cluster, answer: &ScaleUp) -> Option<String> {
    let latest = answer
        .evidence
        .iter()
        .filter(|event| event.involved_object.kind == "Pod")
        .max_by_key(|event| event.time())?;
    let is_recent =
        cluster.as_of().zip(latest.time()).is_none_or(|(now, time)| now.duration_since(time) < REFUSAL_LASTS);
    let is_refusal = latest.reason.starts_with("Failed") || latest.reason.starts_with("Not");
    (is_recent && is_refusal)
        .then(|| format!(", though the autoscaler said otherwise{}", ago(cluster, latest.time())))
}

/// For a pod that a forecast leaves without a node: why no pool makes one. `None` without an autoscaler.
pub fn why_no_new_node(cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>) -> Option<String> {
    let asked = crate::installed::autoscalers().filter(|_| settings.makes_nodes && is_for_autoscalers(pod));
    let best = asked
        .filter_map(|found| found.scale_up(cluster, settings, pod))
        .min_by_key(|answer| answer.prospect)?;
    (best.prospect > Prospect::Possible).then(|| scale_up(cluster, &best))
}

pub fn scale_down(answer: &ScaleDown) -> String {
    match (answer.state, &answer.blockers[..]) {
        (_, [only]) => format!("It will not be scaled down: {}", sentence(&only.why)),
        (_, [first, more @ ..]) => {
            format!("It will not be scaled down: {} ({} more below).", first.why, more.len())
        }
        (Removal::Removable, _) => format!("It can be scaled down: {}", sentence(&answer.reason)),
        _ => format!("podfit cannot tell whether it will be scaled down: {}", sentence(&answer.reason)),
    }
}

/// `flags` take kubectl to the cluster.
pub fn scale_down_in_full(answer: &ScaleDown, cluster: &Cluster, flags: &[String]) -> Document {
    let blockers = answer.blockers.iter().take(MOST_BLOCKERS).map(|blocker| {
        let fix = system_step(&blocker.fix, flags);
        Item::new(Marker::Bullet, as_sentence(&blocker.why))
            .above(|below| below.paragraph(fix.text).command(fix.command.unwrap_or_default()))
    });
    let more = answer
        .blockers
        .len()
        .checked_sub(MOST_BLOCKERS + 1)
        .map(|more| format!("and {} more; -o json lists all", more + 1));
    let mut document = Document::default();
    document.heading(
        answer.pool.as_ref().map_or_else(|| "Scale-down".into(), |pool| format!("Scale-down, in {pool}")),
    );
    document
        .list(blockers)
        .paragraphs(more)
        .paragraphs(&answer.notes)
        .entries(evidence(cluster, &answer.evidence));
    document
}

/// A clause that starts with the name of a pool or a pod keeps that name's spelling.
pub fn as_sentence(clause: &str) -> String {
    let first = clause.split(' ').next().unwrap_or_default();
    if ["it", "its", "the", "a", "no", "only", "with", "other", "each"].contains(&first) {
        sentence(&capitalised(clause))
    } else {
        sentence(clause)
    }
}
