//! What the administrator of a queue can change: the one limit or policy that binds.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};
use serde_json::json;

use super::case::{Case, idea, patch};
use crate::cluster::{Key, Kind, Resources, Str};
use crate::remedy::{EditedObject, Proposal, child};
use crate::systems::kueue::api::{ClusterQueue, Cohort, LocalQueue, ResourceFlavor, ResourceGroup};
use crate::systems::kueue::books::Seat;
use crate::systems::kueue::faults::{Fault, Inactivity};
use crate::systems::kueue::flavors::{Attempt, FlavorMiss, Why};
use crate::systems::kueue::limits::Limit;
use crate::systems::kueue::pod_set::{Amount, narrowed};
use crate::systems::kueue::verdict::{State, Verdict, Wait};
use crate::words::list;

/// Each round finds the next limit that is in the way.
const MOST_ROUNDS: usize = 6;
const MOST_FLAVORS_TRIED: usize = 2;
const WHY_STOPPED: &str = "Find out first why it was stopped. All that waits in it may then start.";

pub(super) fn ideas(case: Case) -> Vec<Proposal> {
    let (State::Waits(wait), work) = (&case.verdict.state, &case.verdict.work) else { return Vec::new() };
    if let Wait::Fault(Fault::LocalQueueStopped(_)) = wait {
        let resumed = patch(case.cluster.object(LocalQueue::KIND, &work.queue_key()), |draft| {
            draft.set("/spec/stopPolicy", "None")
        });
        return Vec::from_iter(resumed.map(|patch| {
            idea(
                format!("Set stopPolicy: None on the LocalQueue {}", work.local_queue),
                Some(WHY_STOPPED),
                10,
                vec![patch],
            )
        }));
    }
    let Some(seat) = &case.verdict.seat else { return Vec::new() };
    let on_own = |path: &str, value: &str, risk, harm| setting(case, seat.name(), path, value, risk, harm);
    let any_order = |queue| {
        setting(
            case,
            queue,
            "queueingStrategy",
            "BestEffortFIFO",
            "Small jobs may then keep a large one waiting for good.",
            16,
        )
    };
    match wait {
        Wait::Fault(Fault::Inactive(Inactivity::Stopped(_))) => {
            Vec::from_iter(on_own("stopPolicy", "None", WHY_STOPPED, 10))
        }
        Wait::Fault(Fault::Inactive(Inactivity::Missing(kind, _))) if *kind == ResourceFlavor::KIND => {
            Vec::from_iter(drop_flavors(case, seat))
        }
        Wait::Fault(Fault::Namespace) => Vec::from_iter(admit_namespace(case, seat)),
        Wait::Fault(_) | Wait::Blocked(_) => Vec::new(),
        Wait::Behind(_) => Vec::from_iter(any_order(seat.name())),
        Wait::HeldBack(_, other) => Vec::from_iter(any_order(other)),
        Wait::Misgraded(attempt) => {
            let preference = on_own(
                "flavorFungibility/preference",
                "BorrowingOverPreemption",
                "It holds for all of the queue's work.",
                16,
            );
            chain(preference, raises(case, attempt)).collect()
        }
        Wait::Never(attempt) => chain(cover(case, seat, attempt), raises(case, attempt)).collect(),
        Wait::Short(attempt) => {
            chain!(raises(case, attempt), policy(case, seat), resume_borrower(case, seat)).collect()
        }
    }
}

fn on_queue(
    case: Case,
    name: &Str,
    edit: impl FnOnce(&mut EditedObject) -> Option<()>,
) -> Option<Vec<EditedObject>> {
    Some(vec![patch(case.cluster.object(ClusterQueue::KIND, &Key::global(name.clone())), edit)?])
}

fn setting(case: Case, queue: &Str, path: &str, value: &str, risk: &str, harm: u32) -> Option<Proposal> {
    let patches = on_queue(case, queue, |draft| draft.set(&format!("/spec/{path}"), value))?;
    Some(idea(
        format!("Set {}: {value} on the ClusterQueue {queue}", path.replace('/', ".")),
        Some(risk),
        harm,
        patches,
    ))
}

/// The mildest that works.
fn policy(case: Case, seat: &Seat) -> Option<Proposal> {
    let now = &seat.queue.spec.preemption;
    let policies = [
        (!now.reclaim_within_cohort.is_on(), "preemption/reclaimWithinCohort", "LowerPriority"),
        (now.reclaim_within_cohort.as_str() != "Any", "preemption/reclaimWithinCohort", "Any"),
        (!now.within_cluster_queue.is_on(), "preemption/withinClusterQueue", "LowerPriority"),
        (
            now.reclaim_within_cohort.is_on() && !now.borrow_within_cohort.policy.is_on(),
            "preemption/borrowWithinCohort/policy",
            "LowerPriority",
        ),
    ];
    let open = policies
        .into_iter()
        .filter(|(is_open, path, _)| *is_open && (path.ends_with("Queue") || seat.tree.units.len() > 1));
    let mut tried = open.filter_map(|(_, path, value)| {
        setting(case, seat.name(), path, value, "From then on the queue evicts for its other work too.", 18)
    });
    tried.find(|idea| case.gets_quota(&idea.patches))
}

fn resume_borrower(case: Case, seat: &Seat) -> Option<Proposal> {
    let stopped =
        seat.tree.units.iter().find(|unit| {
            matches!(unit.inactivity, Some(Inactivity::Stopped(_))) && !unit.holders.is_empty()
        })?;
    setting(case, &stopped.name, "stopPolicy", "None", WHY_STOPPED, 18)
}

fn drop_flavors(case: Case, seat: &Seat) -> Option<Proposal> {
    let groups = seat.queue.spec.resource_groups.iter().enumerate();
    let all = groups.flat_map(|(group, found)| {
        found.flavors.iter().enumerate().map(move |(place, flavor)| (group, place, &flavor.name))
    });
    let missing = all
        .filter(|(.., name)| case.cluster.get::<ResourceFlavor>(&Key::global((*name).clone())).is_none())
        .collect_vec();
    let patches = on_queue(case, seat.name(), |draft| {
        missing.iter().rev().try_for_each(|(group, place, _)| {
            draft.remove(&format!("/spec/resourceGroups/{group}/flavors/{place}"))
        })
    })?;
    let summary = format!(
        "Take the flavor {} out of the ClusterQueue {}",
        list(missing.iter().map(|(.., name)| name), 3),
        seat.name()
    );
    Some(idea(
        summary,
        Some("Its quota goes with it. If the flavor is meant to exist, create it instead."),
        10,
        patches,
    ))
}

fn admit_namespace(case: Case, seat: &Seat) -> Option<Proposal> {
    let (namespace, queue) = (&case.verdict.work.key.namespace, seat.name());
    let Some(selector) = &seat.queue.spec.namespace_selector else {
        let patches = on_queue(case, queue, |draft| draft.set("/spec/namespaceSelector", json!({})))?;
        return Some(idea(
            format!("Set namespaceSelector: {{}} on the ClusterQueue {queue}"),
            Some("Any namespace with a LocalQueue for it may then use it."),
            10,
            patches,
        ));
    };
    let labels = Some(&selector.match_labels)
        .filter(|labels| !labels.is_empty() && !labels.contains("kubernetes.io/metadata.name"))?;
    let labelled = patch(case.cluster.object(Kind::Namespace, &Key::global(namespace.clone())), |draft| {
        labels.iter().try_for_each(|(key, value)| draft.set(&child("/metadata/labels", key), value))
    })?;
    let summary = format!("Label the namespace {namespace} {}", labels.pairs().join(" "));
    Some(idea(
        summary,
        Some("The queue was kept for other namespaces, and other policies may go by that label."),
        30,
        vec![labelled],
    ))
}

/// In the queue's first resource group, with just the quota that this work needs.
fn cover(case: Case, seat: &Seat, attempt: &Attempt) -> Option<Proposal> {
    let Why::Uncovered(resource) = &attempt.refusals.last()?.why else { return None };
    let needs = case
        .verdict
        .work
        .sets
        .iter()
        .map(|set| set.each.get(resource).unwrap_or(&0) * Amount::from(set.count))
        .sum();
    let (quota, flavors) = (
        Resources::quantity(resource, narrowed(needs)),
        seat.queue.spec.resource_groups.first()?.flavors.len(),
    );
    let patches = on_queue(case, seat.name(), |draft| {
        draft.push("/spec/resourceGroups/0/coveredResources", resource)?;
        (0..flavors).try_for_each(|flavor| {
            draft.push(
                &format!("/spec/resourceGroups/0/flavors/{flavor}/resources"),
                json!({"name": resource, "nominalQuota": quota}),
            )
        })
    })?;
    let summary = format!("Cover {resource} in the ClusterQueue {}, with a quota of {quota}", seat.name());
    Some(idea(summary, Some("That is enough for this one job at a time."), 15, patches))
}

fn shortages(attempt: &Attempt) -> impl Iterator<Item = (&FlavorMiss, usize, Amount)> {
    attempt.refusals.iter().chain(&attempt.overlooked).filter_map(|refusal| match refusal.why {
        Why::Short { slot, wanted, .. } | Why::TooLarge { slot, wanted, .. } => Some((refusal, slot, wanted)),
        _ => None,
    })
}

fn raises(case: Case, attempt: &Attempt) -> Vec<Proposal> {
    let flavors = shortages(attempt).map(|(refusal, ..)| &refusal.flavor).unique().take(MOST_FLAVORS_TRIED);
    flavors
        .filter_map(|flavor| raise(case, flavor, true).or_else(|| raise(case, flavor, false)))
        .unique_by(|idea| idea.summary.clone())
        .collect()
}

/// The kind and name of a queue or cohort, a field, a flavor and a resource.
type Knob = (Kind, Str, &'static str, Str, Str);

/// Raises by what is missing, in this flavor where there is a choice. Unless `minds_limits`, it is the nominal quota.
fn raise(case: Case, flavor: &Str, minds_limits: bool) -> Option<Proposal> {
    let (mut raised, mut verdict) = (BTreeMap::<Knob, Amount>::new(), case.verdict.clone());
    for _ in 0..MOST_ROUNDS {
        raised.extend(next_raises(&verdict, flavor, minds_limits)?);
        let patches = patches(case, &raised)?;
        verdict = case.after(&patches)?;
        if matches!(verdict.state, State::GetsQuota(_)) {
            let each = raised.iter().map(|((_, name, field, flavor, resource), to)| {
                format!(
                    "{name}'s {field} of {resource} in {flavor} to {}",
                    Resources::quantity(resource, narrowed(*to))
                )
            });
            let risk = "Quota is no hardware: other work may then be admitted, and find no node.";
            return Some(idea(format!("Raise {}", list(each, usize::MAX)), Some(risk), 15, patches));
        }
    }
    None
}

fn next_raises(verdict: &Verdict, flavor: &Str, minds_limits: bool) -> Option<Vec<(Knob, Amount)>> {
    let State::Waits(Wait::Short(attempt) | Wait::Never(attempt) | Wait::Misgraded(attempt)) = &verdict.state
    else {
        return None;
    };
    let (Seat { tree, unit, .. }, mut flavors) =
        (verdict.seat.as_ref()?, shortages(attempt).map(|(refusal, ..)| &refusal.flavor));
    let (ledger, first) = (tree.ledger(), flavors.next()?);
    let flavor = flavors.find(|other| *other == flavor).unwrap_or(first);
    let each =
        shortages(attempt).filter(|(refusal, ..)| refusal.flavor == *flavor).map(|(_, slot, wanted)| {
            let (missing, quota) = (wanted - ledger.balance(*unit, slot), |unit| tree.quota(unit, slot));
            let (owner, field, now) = match ledger.binding_limit(*unit, slot) {
                Limit::Borrowing(capped) if minds_limits => {
                    (capped, "borrowingLimit", quota(capped).borrowing_limit)
                }
                Limit::Lending(lender) if minds_limits && ledger.unused_kept(lender, slot) >= missing => {
                    (lender, "lendingLimit", quota(lender).lending_limit)
                }
                _ => (*unit, "nominalQuota", Some(quota(*unit).nominal)),
            };
            let (owner, (flavor, resource)) = (&tree.units[owner], tree.slots[slot].clone());
            let kind = if owner.queue.is_some() { ClusterQueue::KIND } else { Cohort::KIND };
            ((kind, owner.name.clone(), field, flavor, resource), now.unwrap_or(0) + missing)
        });
    Some(each.collect())
}

fn patches(case: Case, raised: &BTreeMap<Knob, Amount>) -> Option<Vec<EditedObject>> {
    let by_object = raised.iter().chunk_by(|((kind, name, ..), _)| (*kind, Key::global(name.clone())));
    let each = by_object.into_iter().map(|((kind, key), mut knobs)| {
        let groups = match kind == Cohort::KIND {
            true => &case.cluster.get::<Cohort>(&key)?.spec.resource_groups,
            false => &case.cluster.get::<ClusterQueue>(&key)?.spec.resource_groups,
        };
        patch(case.cluster.object(kind, &key), |draft| {
            knobs.try_for_each(|((_, _, field, flavor, resource), to)| {
                draft.set(
                    &format!("{}/{field}", path_of(groups, flavor, resource)?),
                    Resources::quantity(resource, narrowed(*to)),
                )
            })
        })
    });
    each.collect()
}

fn path_of(groups: &[ResourceGroup], flavor: &Str, resource: &Str) -> Option<String> {
    groups.iter().enumerate().find_map(|(group, found)| {
        let (place, quotas) = found.flavors.iter().find_position(|it| it.name == *flavor)?;
        let at = quotas.resources.iter().position(|it| it.name == *resource)?;
        Some(format!("/spec/resourceGroups/{group}/flavors/{place}/resources/{at}"))
    })
}
