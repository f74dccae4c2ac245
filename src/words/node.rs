//! What one node holds, what it refuses, and what blocks its drain.

use std::cmp::Reverse;

use itertools::{Itertools, chain};

use super::cause::{node_outage, stall};
use super::simulate::{budget, forecast};
use super::text::sentence;
use super::{amount, count, list, reason, scaling, subject};
use crate::answer::NodeAnswer;
use crate::cluster::{CPU, Cluster, MEMORY, PODS};
use crate::diagnose::Standing;
use crate::document::{Align, Document, Table, Tone};
use crate::fit::{FailedCheck, Settings};

const MOST_ROWS: usize = 8;

pub fn cause(answer: &NodeAnswer) -> String {
    let node = &answer.host.node;
    let pressures = node.status.conditions.iter().filter(|found| {
        found.kind != "Ready"
            && found.is_true()
            && (found.kind.ends_with("Pressure") || found.kind.ends_with("Unavailable"))
    });
    let marks = chain(
        node.spec.unschedulable.then(|| "is cordoned".into()),
        pressures.map(|found| format!("has {}", found.kind)),
    )
    .collect_vec();
    let state = match &answer.outage {
        Some(found) if found.why.is_empty() => format!("{}.", node_outage(found)),
        Some(found) => format!("{}: {}", node_outage(found), sentence(&found.why)),
        None if marks.is_empty() => "It is ready.".into(),
        None => format!("It is ready, but {}.", list(marks, usize::MAX)),
    };
    let stalled = if answer.stalled.is_empty() {
        String::new()
    } else {
        format!(", {} of them not ready", answer.stalled.len())
    };
    let drain = match answer.drain.standing() {
        Standing::Well => scaling::new_nodes(&answer.drain.new_nodes)
            .map_or_else(|| "It can be drained.".into(), |nodes| format!("It can be drained, with {nodes}.")),
        _ => format!("If it were drained: {}", forecast::headline(&answer.drain)),
    };
    let removal = answer.scale_down.iter().map(|found| format!(" {}", scaling::scale_down(found))).join("");
    format!("{state} It holds {}{stalled}. {drain}{removal}", count(answer.host.pods.len(), "pod"))
}

/// Why it does not take a pod.
pub fn refusal(failed: &[FailedCheck]) -> String {
    match failed {
        [] => "fits".into(),
        _ => failed
            .iter()
            .sorted_by_key(|failure| failure.constraint)
            .map(|failure| reason(&failure.reason))
            .unique()
            .join("; "),
    }
}

/// `flags` take kubectl to the cluster.
pub fn document(answer: &NodeAnswer, cluster: &Cluster, settings: &Settings, flags: &[String]) -> Document {
    let (host, drain) = (&answer.host, &answer.drain);
    let more = |rows: usize| rows.checked_sub(MOST_ROWS + 1).map(|more| format!("and {} more", more + 1));
    let mut document = Document::default();
    document.title(format!("Node {}", host.name())).paragraph(Tone::Strong.line(cause(answer)));
    let stalled = answer.stalled.iter().filter(|_| answer.outage.is_none()).take(MOST_ROWS);
    document
        .heading("Pods that are not ready")
        .bullets(stalled.map(|(pod, found)| stall(found, pod, &pod.key().to_string())));
    if let Some(found) = &answer.scale_down {
        document.append(scaling::scale_down_in_full(found, cluster, flags));
    }

    let offered = host.allocatable.iter().filter(|(_, all)| *all > 0);
    let room = offered.map(|(resource, all)| {
        [
            resource.to_string(),
            amount(resource, all - host.free(resource)),
            amount(resource, host.free(resource).max(0)),
        ]
    });
    document.heading("Room").table(Table::new(
        [("Resource", Align::Left), ("Requested", Align::Right), ("Free", Align::Right)],
        room,
    ));
    let by_owner = answer.owners.iter().zip(&host.pods).into_group_map();
    let held = by_owner.iter().map(|(owner, pods)| {
        (
            owner,
            [CPU, MEMORY, PODS]
                .map(|resource| pods.iter().map(|pod| pod.demand().requests.get(resource)).sum::<i64>()),
        )
    });
    let held = held.sorted_by_key(|(owner, amounts)| (Reverse(*amounts), *owner)).take(MOST_ROWS);
    let held = held.map(|((kind, key), [cpu, memory, pods])| {
        [subject(*kind, key), pods.to_string(), amount(CPU, cpu), amount(MEMORY, memory)]
    });
    let columns =
        [("Workload", Align::Left), ("Pods", Align::Right), ("CPU", Align::Right), ("Memory", Align::Right)];
    document.heading("What it holds").table(Table::new(columns, held)).paragraphs(more(by_owner.len()));
    let taints = list(host.node.spec.taints.iter().filter(|taint| taint.blocks_scheduling()), usize::MAX);
    document
        .heading("What it refuses")
        .paragraphs((!taints.is_empty()).then(|| format!("Every pod that does not tolerate {taints}.")));
    let waiting = answer.waiting.iter().take(MOST_ROWS).map(|((kind, key), pods, failed)| {
        format!("{} ({} waiting): {}", subject(*kind, key), pods, refusal(failed))
    });
    document.bullets(waiting).paragraphs(more(answer.waiting.len()));
    document.heading("If it were drained").list(forecast::workloads(drain, settings));
    document.entries(chain!(
        drain.budgets.iter().take(MOST_ROWS).map(budget),
        [format!("Pods: {}", forecast::pod_counts(drain))],
        forecast::notes(drain)
    ));
    document
}
