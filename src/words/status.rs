//! The workloads that are not whole, by incident.

use itertools::Itertools;

use super::remedy::{FirstText, Shell};
use super::{answer, count, health, list, node_outage, subject};
use crate::answer::{Held, Incident, Problem};
use crate::cluster::{Cluster, Host};
use crate::document::{Align, Document, Item, Marker, Table, Tone};

const INCIDENTS_SHOWN: usize = 20;
/// Each fix looks at every node, so a very large cluster shows fewer.
const NODES_FOR_ALL_SHOWN: usize = 30_000;
const WORKLOADS_SHOWN: usize = 15;

pub fn name(problem: &Problem) -> String {
    subject(problem.checkup.kind, &problem.checkup.key)
}

pub fn held_by(problem: &Problem) -> &'static str {
    problem.answer.stage().map_or("unknown", health::stage)
}

/// `shop/deploy/web 4/6, held by scheduler`
pub fn heading(problem: &Problem) -> String {
    format!("{} {}, held by {}", name(problem), problem.checkup.health, held_by(problem))
}

/// `is_partial` where more may be wrong than can be seen.
pub fn document(
    cluster: &Cluster,
    incidents: &[Incident],
    is_partial: bool,
    shell: &Shell,
    first: &dyn Fn(&Problem) -> Option<FirstText>,
) -> Document {
    let mut document = Document::default();
    document.paragraph(match incidents.iter().map(|incident| incident.problems.len()).sum() {
        0 if is_partial => {
            Tone::Unknown.line("No workload that podfit can see is short, but it cannot see all.")
        }
        0 => Tone::Good.line("Every workload is whole."),
        1 => Tone::Bad.line("1 workload is not whole."),
        workloads => Tone::Bad.line(format!("{workloads} workloads are not whole.")),
    });
    document.paragraphs(in_queues(incidents));
    let outages = || incidents.iter().flat_map(|incident| &incident.outage);
    let is_told = |host: &Host| {
        outages().any(|outage| [Some(host.name()), host.node.zone()].contains(&Some(outage.place())))
    };
    let down = cluster.nodes().iter().filter(|host| host.node.is_down() && !is_told(host));
    let down = list(down.map(Host::name).sorted(), 3);
    let lead = if outages().next().is_some() {
        "Not ready, besides the nodes below"
    } else {
        "Nodes that are not ready"
    };
    document.paragraphs((!down.is_empty()).then(|| Tone::Warning.line(format!("{lead}: {down}."))));
    let shown =
        (NODES_FOR_ALL_SHOWN / cluster.nodes().len().max(1)).clamp(INCIDENTS_SHOWN / 4, INCIDENTS_SHOWN);
    for Incident { outage: shared, problems } in incidents.iter().take(shown) {
        let Some(worst) = problems.first() else { continue };
        match shared {
            Some(shared) => {
                let rows = problems.iter().take(WORKLOADS_SHOWN).map(|problem| {
                    let later = problem
                        .recovers
                        .map_or("unknown", |recovers| if recovers { "comes back" } else { "stays short" });
                    [name(problem), problem.checkup.health.to_string(), held_by(problem).into(), later.into()]
                });
                let rest = problems
                    .len()
                    .checked_sub(WORKLOADS_SHOWN + 1)
                    .map(|more| format!("and {} more; -o json lists all", more + 1));
                let short = format!("{} are short.", count(problems.len(), "workload"));
                let columns = [
                    ("Workload", Align::Left),
                    ("Ready", Align::Right),
                    ("Held by", Align::Left),
                    ("Left alone", Align::Left),
                ];
                document
                    .heading(node_outage(shared))
                    .paragraph(short)
                    .table(Table::new(columns, rows))
                    .paragraphs(rest);
            }
            None if let Some(held) =
                worst.held.as_ref().filter(|held| problems.len() > 1 || held.waits_its_turn.is_some()) =>
            {
                queued(&mut document, held, problems)
            }
            None => _ = document.heading(heading(worst)).paragraph(answer::cause(&worst.answer)),
        }
        let lead = if problems.len() > 1 {
            format!("First, for {}", worst.checkup.key.name)
        } else {
            "First".into()
        };
        document.list(first(worst).map(|first| {
            Item::new(Marker::None, format!("{lead}: {}", first.headline))
                .above(|below| below.entries(&first.risks).command(&first.command))
        }));
    }
    if let Some(worst) = incidents.first().and_then(|incident| incident.problems.first()) {
        let rest = incidents
            .len()
            .checked_sub(shown + 1)
            .map(|more| format!("{} more are not shown: narrow it with -n, or use -o json.", more + 1));
        document.heading("More").paragraphs(rest).command(shell.podfit(&["explain", &name(worst)]));
    }
    document
}

/// `ClusterQueue research holds 3 workloads, which wait their turn`
pub fn queue_heading(held: &Held, workloads: usize) -> String {
    let hope = match (held.waits_its_turn, workloads) {
        (Some(true), 1) => ", which waits its turn",
        (Some(true), _) => ", which wait their turn",
        (Some(false), _) => ", which cannot start without a change",
        (None, _) => "",
    };
    format!("{} holds {}{hope}", held.queue, count(workloads, "workload"))
}

fn queued(document: &mut Document, held: &Held, problems: &[Problem]) {
    let Some((first, others)) = problems.split_first() else { return };
    document.heading(queue_heading(held, problems.len()));
    document.paragraph(format!("{} {}: {}", name(first), first.checkup.health, answer::cause(&first.answer)));
    document
        .paragraphs((!others.is_empty()).then(|| format!("Likewise {}.", list(others.iter().map(name), 3))));
}

fn in_queues(incidents: &[Incident]) -> Option<String> {
    let held =
        incidents.iter().flat_map(|incident| &incident.problems).filter_map(|problem| problem.held.as_ref());
    let counts = held.counts_by(|held| held.waits_its_turn);
    let hopes = [
        (Some(false), "that cannot start without a change"),
        (Some(true), "in line for a turn"),
        (None, "for which a turn may or may not come"),
    ];
    let each = hopes.iter().filter_map(|(hope, words)| Some(format!("{} {words}", counts.get(hope)?)));
    (counts.values().sum::<usize>() > 1 && counts.keys().any(Option::is_some))
        .then(|| format!("Of those, queues and gangs hold {}.", list(each, usize::MAX)))
}
