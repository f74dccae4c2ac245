//! What the owner of a job can change: its queue, a toleration, its size and its priority.

use itertools::{Itertools, chain};

use super::case::{Case, idea, patch};
use crate::cluster::api::Toleration;
use crate::cluster::{Kind, Str, near_miss};
use crate::remedy::{EditedObject, Proposal, child};
use crate::systems::kueue::api::{JobSet, LocalQueue, Workload, WorkloadPriorityClass};
use crate::systems::kueue::faults::Fault;
use crate::systems::kueue::flavors::Why;
use crate::systems::kueue::keys;
use crate::systems::kueue::verdict::{State, Wait};
use crate::systems::kueue::work::Flaw;

const MOST_TRIED: usize = 8;

pub(super) fn ideas(case: Case) -> Vec<Proposal> {
    let State::Waits(wait) = &case.verdict.state else { return Vec::new() };
    match wait {
        Wait::Fault(Fault::Deactivated) => {
            let workload = patch(case.cluster.object(Workload::KIND, &case.verdict.work.key), |draft| {
                draft.set("/spec/active", true)
            });
            let risk = "Mend first what had it deactivated, or that happens again.";
            Vec::from_iter(
                workload.map(|patch| idea("Activate its Workload again".into(), Some(risk), 10, vec![patch])),
            )
        }
        Wait::Fault(Fault::Flaw(Flaw::MissingClass(_))) => Vec::from_iter(priority(case, i32::MIN)),
        Wait::Fault(_) => Vec::from_iter(other_queue(case)),
        _ => chain!(
            other_queue(case),
            toleration(case),
            smaller(case),
            priority(case, case.verdict.work.priority)
        )
        .collect(),
    }
}

/// Only where Kueue reads the label from this very object, and lets it change while the work waits.
fn labelled(case: Case, key: &str, value: &Str) -> Option<EditedObject> {
    let is_stored = case.cluster.object(case.object.kind(), &case.object.key()).is_some();
    let is_the_owner =
        case.verdict.work.owner.as_ref().is_some_and(|(kind, _)| kind == case.object.kind().name());
    let labels = match case.object.kind() {
        Kind::CronJob => "/spec/jobTemplate/metadata/labels",
        Kind::Job => "/metadata/labels",
        kind if kind == JobSet::KIND || !is_stored || (kind == Kind::Pod && key == keys::QUEUE_NAME) => {
            "/metadata/labels"
        }
        _ => return None,
    };
    patch(Some(case.object).filter(|_| is_the_owner), |draft| draft.set(&child(labels, key), value))
}

fn other_queue(case: Case) -> Option<Proposal> {
    let work = &case.verdict.work;
    let others =
        case.cluster.in_namespace::<LocalQueue>(&work.key.namespace).map(|queue| &queue.metadata.name);
    let others = others.filter(|name| **name != work.local_queue).collect_vec();
    let likely = near_miss::misspelt(&work.local_queue, others.iter().copied());
    let is_missing = case.cluster.get::<LocalQueue>(&work.queue_key()).is_none();
    chain(likely, others).take(MOST_TRIED).find_map(|name| {
        let patches = vec![labelled(case, keys::QUEUE_NAME, name)?];
        let risk = (!is_missing).then_some("It then takes that queue's quota.");
        case.gets_quota(&patches).then(|| {
            idea(format!("Put it into the LocalQueue {name}"), risk, if is_missing { 0 } else { 12 }, patches)
        })
    })
}

/// The path of a Job's own spec.
fn spec_of(case: Case) -> Option<&'static str> {
    let is_the_owner =
        case.verdict.work.owner.as_ref().is_some_and(|(kind, _)| kind == case.object.kind().name());
    match case.object.kind() {
        Kind::Job if is_the_owner => Some("/spec"),
        Kind::CronJob => Some("/spec/jobTemplate/spec"),
        _ => None,
    }
}

fn toleration(case: Case) -> Option<Proposal> {
    let (State::Waits(Wait::Short(attempt) | Wait::Never(attempt)), spec) =
        (&case.verdict.state, spec_of(case)?)
    else {
        return None;
    };
    attempt.refusals.iter().find_map(|refusal| {
        let Why::Taint(_) = &refusal.why else { return None };
        let flavor = case.cluster.get::<crate::systems::kueue::api::ResourceFlavor>(
            &crate::cluster::Key::global(refusal.flavor.clone()),
        )?;
        let pod = case.verdict.work.sets.get(refusal.set)?.pod();
        let taints = flavor
            .spec
            .node_taints
            .iter()
            .filter(|taint| taint.blocks_scheduling() && !pod.tolerates(taint))
            .collect_vec();
        let list = format!("{spec}/template/spec/tolerations");
        let patches = vec![patch(Some(case.object), |draft| {
            taints.iter().try_for_each(|taint| draft.push(&list, Toleration::of(taint)))
        })?];
        let summary = format!(
            "Tolerate {}, so that it can take the flavor {}",
            taints.iter().join(" and "),
            refusal.flavor
        );
        case.gets_quota(&patches)
            .then(|| idea(summary, Some("Find out first what the taint warns of."), 9, patches))
    })
}

/// The most pods at a time for which it gets quota without evicting anyone.
fn smaller(case: Case) -> Option<Proposal> {
    let (spec, now) = (spec_of(case)?, case.verdict.work.sets.first()?.count);
    let with = |pods: i32| {
        Some(vec![patch(Some(case.object), |draft| draft.set(&format!("{spec}/parallelism"), pods))?])
    };
    let fits = |pods| {
        with(pods)
            .and_then(|patches| case.after(&patches))
            .is_some_and(|it| matches!(it.state, State::GetsQuota(_)) && it.victims().is_empty())
    };
    let (mut most, mut too_many) = (Some(1).filter(|one| now > *one && fits(*one))?, now);
    while most + 1 < too_many {
        let middle = most + (too_many - most) / 2;
        if fits(middle) { most = middle } else { too_many = middle }
    }
    let risk = "It then takes longer, and hangs if its pods need one another.";
    Some(Proposal {
        gives_less: true,
        ..idea(format!("Set parallelism to {most} in place of {now}"), Some(risk), 25, with(most)?)
    })
}

/// The lowest class above a priority that gets it quota.
fn priority(case: Case, above: i32) -> Option<Proposal> {
    let classes = case.cluster.all::<WorkloadPriorityClass>().filter(|class| class.value > above);
    let names = classes.sorted_by_key(|class| class.value).map(|class| &class.metadata.name).collect_vec();
    let likely = case
        .verdict
        .work
        .class
        .as_ref()
        .filter(|_| above == i32::MIN)
        .and_then(|written| near_miss::misspelt(written, names.iter().copied()));
    chain(likely, names).take(MOST_TRIED).find_map(|name| {
        let patches = vec![labelled(case, keys::PRIORITY_CLASS, name)?];
        let risk = (Some(name) != likely)
            .then_some("It then goes before work of a lower priority, however long that has waited.");
        case.gets_quota(&patches).then(|| {
            idea(
                format!("Give it the WorkloadPriorityClass {name}"),
                risk,
                if risk.is_some() { 14 } else { 2 },
                patches,
            )
        })
    })
}
