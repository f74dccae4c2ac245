//! The sections of an answer about a queue: its quota, who is ahead, and who holds it.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::shortage::{Shortage, figure};
use crate::cluster::{Cluster, Key, is_extended_resource};
use crate::document::{Align, Document, Table, Tone};
use crate::systems::kueue::books::{Books, Seat};
use crate::systems::kueue::flavors::Why;
use crate::systems::kueue::pod_set::{Amount, narrowed};
use crate::systems::kueue::tree::SlotId;
use crate::systems::kueue::verdict::{State, Verdict, Wait};
use crate::systems::kueue::work::Work;
use crate::words::{capitalised, count, demand};

const WORK_SHOWN: usize = 5;
const FLAVORS_SHOWN: usize = 12;

/// Devices first.
fn amounts<'a>(each: impl Iterator<Item = (&'a str, Amount)>) -> String {
    let sums = each.into_grouping_map().sum().into_iter().filter(|(_, amount)| *amount > 0);
    sums.sorted_by_key(|(name, _)| (!is_extended_resource(name), *name))
        .map(|(name, amount)| demand(name, narrowed(amount)))
        .join(", ")
}

/// `4 GPUs, 8 CPU, 32Gi memory`
pub fn requests(work: &Work) -> String {
    amounts(
        work.sets.iter().flat_map(|set| {
            set.each.iter().map(|(name, each)| (name.as_str(), each * Amount::from(set.count)))
        }),
    )
}

pub fn charges(work: &Work) -> String {
    amounts(
        work.grant
            .iter()
            .flat_map(|grant| &grant.charges)
            .map(|charge| (charge.resource.as_str(), charge.amount)),
    )
}

pub fn report(cluster: &Cluster, books: &Books, verdict: &Verdict) -> Document {
    let (mut document, work) = (Document::default(), &verdict.work);
    let cohort = verdict
        .seat
        .iter()
        .map(|seat| seat.queue.cohort())
        .filter(|name| !name.is_empty())
        .map(|name| format!(" in the cohort {name}"))
        .join("");
    let queue = verdict.seat.iter().map(|seat| format!(" → ClusterQueue {}{cohort}", seat.name())).join("");
    let place =
        verdict.position.map(|position| format!(", and is number {position} in line")).unwrap_or_default();
    let asks = Some(requests(work)).filter(|all| !all.is_empty()).unwrap_or_else(|| "nothing".into());
    document.heading("Queue").entries([
        format!("LocalQueue {}{queue}", work.queue_key()),
        format!("It asks for {asks} at priority {}{place}.", work.priority),
    ]);
    if let Some(seat) = verdict.seat.as_ref().filter(|_| verdict.position.is_some()) {
        let refusals = match &verdict.state {
            State::Waits(Wait::Short(attempt) | Wait::Never(attempt)) => &attempt.refusals[..],
            State::Waits(Wait::Misgraded(attempt)) => &attempt.overlooked,
            _ => &[],
        };
        let slots = quota(&mut document, seat, work);
        let unsuited = refusals
            .iter()
            .filter(|it| !matches!(it.why, Why::Short { .. } | Why::TooLarge { .. }) && refusals.len() > 1);
        document.bullets(
            unsuited.take(FLAVORS_SHOWN).map(|it| format!("Also, {}.", Shortage { seat, work }.clause(it))),
        );
        let ahead = books.line(cluster, seat).iter().take_while(|other| other.rank() < work.rank());
        listed(
            document.heading("Ahead of it"),
            "Asks for",
            ahead.filter(|other| other.key != work.key).collect(),
            requests,
        );
        listed(document.heading("Evicted for it"), "Holds", verdict.victims(), charges);
        if matches!(verdict.state, State::Waits(_)) {
            let is_short = |slot: &SlotId| {
                refusals.is_empty()
                    || refusals
                        .iter()
                        .any(|it| matches!(it.why, Why::Short { slot: short, .. } if short == *slot))
            };
            listed(
                document.heading("Holders"),
                "Holds",
                holders(seat, &slots.into_iter().filter(is_short).collect_vec()),
                charges,
            );
        }
    }
    let said = work.workload.as_ref().and_then(|workload| workload.last_word());
    document.heading("Kueue wrote at its last try").quote(said.map_or("", |said| said));
    document.details(|more| {
        more.paragraph(
            Tone::Muted
                .line("podfit cannot see the settings of Kueue's manager, and takes them for the defaults."),
        )
    });
    document
}

/// Returns the slots of its rows.
fn quota(document: &mut Document, seat: &Seat, work: &Work) -> Vec<SlotId> {
    let (tree, ledger) = (&seat.tree, seat.tree.ledger());
    let needs = |resource: &str| {
        work.sets
            .iter()
            .map(|set| set.each.get(resource).unwrap_or(&0) * Amount::from(set.count))
            .sum::<Amount>()
    };
    let slots = (0..tree.slots.len())
        .filter(|slot| tree.quota(seat.unit, *slot).is_listed && needs(&tree.slots[*slot].1) > 0);
    let slots = slots.take(FLAVORS_SHOWN).collect_vec();
    let rows = slots.iter().map(|slot| {
        let (flavor, resource) = &tree.slots[*slot];
        let amounts = [
            needs(resource),
            ledger.available(seat.unit, *slot),
            ledger.used(seat.unit, *slot),
            tree.quota(seat.unit, *slot).nominal,
            tree.ceiling(seat.unit, *slot),
        ];
        let [needs, available, used, nominal, ceiling] = amounts.map(|amount| figure(resource, amount));
        [flavor.to_string(), resource.to_string(), needs, available, used, nominal, ceiling]
    });
    let number = |title| (title, Align::Right);
    let columns = [
        ("Flavor", Align::Left),
        ("Resource", Align::Left),
        number("Needs"),
        number("Available"),
        number("Used"),
        number("Nominal"),
        number("At most"),
    ];
    document.table(Table::new(columns, rows));
    slots
}

/// Those of its own queue, and of the queues that borrow, the largest first.
fn holders<'a>(seat: &'a Seat, slots: &[SlotId]) -> Vec<&'a Arc<Work>> {
    let ledger = seat.tree.ledger();
    let held = seat.tree.holders.iter().filter_map(|holder| {
        let matters = |slot: &&SlotId| holder.unit == seat.unit || ledger.borrowed(holder.unit, **slot) > 0;
        Some((holder, slots.iter().filter(matters).map(|slot| holder.holds(*slot)).rfind(|held| *held > 0)?))
    });
    held.sorted_by_key(|(holder, held)| (holder.unit != seat.unit, Reverse(*held)))
        .map(|(holder, _)| &holder.work)
        .collect()
}

fn listed(
    document: &mut Document,
    title: &'static str,
    works: Vec<&Arc<Work>>,
    amounts: fn(&Work) -> String,
) {
    let rows = works.iter().take(WORK_SHOWN).map(|work| {
        let queue = work.grant.as_ref().map_or(&work.local_queue, |grant| &grant.queue);
        [
            Key::new(work.key.namespace.clone(), work.name().clone()).to_string(),
            queue.to_string(),
            work.priority.to_string(),
            amounts(work),
        ]
    });
    document.table(Table::new(
        [("Work", Align::Left), ("Queue", Align::Left), ("Priority", Align::Right), (title, Align::Left)],
        rows,
    ));
    document.paragraphs(
        works
            .len()
            .checked_sub(WORK_SHOWN + 1)
            .map(|more| capitalised(&format!("and {}.", count(more + 1, "other")))),
    );
}
