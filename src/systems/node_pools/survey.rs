//! Every pool, with the pods that wait for it and the nodes that it cannot shed.

use itertools::Itertools;
use rayon::prelude::*;

use super::finding::{Scaling, awaited};

use crate::answer::{Autoscaler, PoolStatus};
use crate::cluster::{CPU, Cluster, Key, workload_of};
use crate::diagnose::Explanation;
use crate::document::{Document, Item, Marker, Tone};
use crate::fit::Settings;
use crate::simulate::waiting_shapes;
use crate::words::scaling::{as_sentence, measure, scale_up};
use crate::words::{amount, count, list, subject};

/// Only so many nodes of a pool are looked at, the emptiest first.
const MOST_NODES: usize = 100;
const MOST_ROWS: usize = 20;

#[derive(Clone)]
pub struct PoolRow {
    pub autoscaler: &'static dyn Autoscaler,
    pub status: PoolStatus,
    pub waiting: Vec<Waiting>,
}

/// Alike pods.
#[derive(Clone, PartialEq)]
pub struct Waiting {
    pub pod: Key,
    pub pods: usize,
    subject: String,
    why: String,
}

/// Those that pods wait for first, then those in trouble.
pub fn survey(cluster: &Cluster, settings: &Settings) -> Vec<PoolRow> {
    let present = crate::installed::autoscalers().filter(|found| found.is_present(cluster));
    let each = present.flat_map(|autoscaler| {
        autoscaler.pools(cluster).into_iter().map(move |status| PoolRow {
            autoscaler,
            status,
            waiting: Vec::new(),
        })
    });
    let mut rows = each.collect_vec();
    let shapes = if rows.is_empty() { Vec::new() } else { waiting_shapes(cluster) };
    let waiting = shapes.into_par_iter().filter_map(|(pod, pods)| {
        let scaling = Scaling::of(&Explanation::of_pod(cluster, settings, pod, &[]), settings)?;
        let (kind, key) = workload_of(cluster, pod);
        let waiting = Waiting {
            pod: pod.key(),
            pods,
            subject: subject(kind, &key),
            why: scale_up(cluster, scaling.best()),
        };
        Some((awaited(scaling.best())?.name.clone(), waiting))
    });
    for (pool, waiting) in waiting.collect::<Vec<_>>() {
        rows.iter_mut()
            .find(|row| row.status.name == pool)
            .into_iter()
            .for_each(|row| row.waiting.push(waiting.clone()));
    }
    rows.sort_by_cached_key(|row| {
        (row.waiting.is_empty(), row.status.state.tone != Tone::Bad, row.status.short_name.clone())
    });
    rows
}

impl PoolRow {
    pub fn waiting_pods(&self) -> usize {
        self.waiting.iter().map(|waiting| waiting.pods).sum()
    }

    /// The limit of which the largest share is used.
    pub fn tightest_limit(&self) -> Option<(i64, i64, String)> {
        let share = |(_, used, most): &&(_, i64, i64)| {
            i128::from(*used).saturating_mul(1000).checked_div((*most).into()).unwrap_or(i128::MAX)
        };
        self.status
            .limits
            .iter()
            .max_by_key(share)
            .map(|(resource, used, most)| (*used, *most, usage(resource, *used, *most)))
    }

    pub fn details(&self, cluster: &Cluster) -> Document {
        let PoolStatus { nodes, limits, troubles, arriving, .. } = &self.status;
        let used =
            match list(limits.iter().map(|(resource, used, most)| usage(resource, *used, *most)), usize::MAX)
            {
                limits if limits.is_empty() => "no limit".into(),
                limits => format!("at {limits}"),
            };
        let mut document = Document::default();
        document.paragraph(format!("{}: {}, {used}.", self.autoscaler.name(), count(nodes.len(), "node")));
        document.entries(troubles.iter().map(|trouble| Tone::Bad.line(trouble)));
        document
            .heading("On their way")
            .entries(arriving.iter().take(MOST_ROWS))
            .paragraphs(more(arriving.len()));
        let waiting = self
            .waiting
            .iter()
            .take(MOST_ROWS)
            .map(|waiting| format!("{} ×{}: {}", waiting.subject, waiting.pods, waiting.why));
        document.heading("Waiting for it").entries(waiting).paragraphs(more(self.waiting.len()));

        let hosts = nodes.iter().filter_map(|name| cluster.nodes().find(name));
        let emptiest = hosts
            .sorted_by_key(|host| {
                (host.demand.requests.get(CPU) * 100 / host.allocatable.cpu.max(1), host.name())
            })
            .take(MOST_NODES)
            .collect_vec();
        let blockers = self.autoscaler.blockers(cluster, &emptiest);
        let held = emptiest.iter().zip(&blockers).filter(|(_, blockers)| !blockers.is_empty()).collect_vec();
        let items = held.iter().take(MOST_ROWS).map(|(host, blockers)| {
            Item::new(Marker::None, host.name().as_str()).above(|below| {
                below.entries(blockers.iter().take(3).map(|blocker| as_sentence(&blocker.why)))
            })
        });
        let scope =
            if nodes.len() > MOST_NODES { format!(", of its {MOST_NODES} emptiest") } else { String::new() };
        document.heading(format!("Nodes that are held{scope}")).list(items).paragraphs(more(held.len()));
        document
    }
}

/// `16 of 20 CPUs`.
fn usage(resource: &str, used: i64, most: i64) -> String {
    format!("{} of {}", amount(resource, used), measure(resource, most).replace(" of ", " "))
}

fn more(rows: usize) -> Option<String> {
    rows.checked_sub(MOST_ROWS + 1).map(|more| format!("and {} more", more + 1))
}
