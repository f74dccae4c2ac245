//! Measures against the API server's refusal of a pod.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};
use serde_json::json;

use super::Situation;
use crate::cluster::{CPU, Key, Kind, MEMORY, Quantity, Str};
use crate::diagnose::{Configured, Root};
use crate::merge::{AdmissionError, quota};
use crate::remedy::delivery::Delivery;
use crate::remedy::edited::{EditedObject, child};
use crate::remedy::fix::Fix;
use crate::remedy::measure::Measure;
use crate::simulate::Outcome;

/// Each round finds the next limit that is in the way.
const MOST_ROUNDS: usize = 8;
const GUESSED_MILLICORES: i64 = 500;
const GUESSED_MEMORY_BYTES: i64 = 512 << 20;

pub(super) fn measures(situation: &Situation) -> Vec<Fix> {
    let of_roots = situation.roots.iter().filter_map(|root| match root {
        Root::LikelyClass { kind, written, likely } => {
            let field = if *kind == Kind::PriorityClass { "priorityClassName" } else { "runtimeClassName" };
            let measure =
                Measure::CorrectClass { kind: *kind, written: written.clone(), likely: likely.clone() };
            situation.by_template(measure, |draft| draft.set(&draft.spec(field), likely))
        }
        Root::Webhook { found, is_its_own, .. } => get_past(situation, found, *is_its_own),
        _ => None,
    });
    chain!(raise_quota(situation), state_resources(situation), of_roots).collect()
}

fn raise_quota(situation: &Situation) -> Option<Fix> {
    let needed = |outcome: &Outcome| match outcome.holdup.as_ref()?.refusal()? {
        AdmissionError::QuotaExceeded { quota, resource, wanted, used, .. } => {
            let times = if quota::counts_workloads(resource) { 1 } else { outcome.health.missing().max(1) };
            let more = std::iter::repeat_n(*wanted, times).sum();
            Some(((quota.clone(), resource.clone()), *used + more))
        }
        _ => None,
    };
    let (mut limits, mut last) = (BTreeMap::from([needed(&situation.prover.baseline)?]), None);
    for _ in 0..MOST_ROUNDS {
        let fix = last.insert(with_limits(situation, &limits)?);
        match fix.proof.as_ref().and_then(|proof| needed(&proof.outcome)) {
            Some((limit, amount)) => limits.insert(limit, amount),
            None => break,
        };
    }
    last
}

fn with_limits(situation: &Situation, limits: &BTreeMap<(Str, Str), Quantity>) -> Option<Fix> {
    let mut delivery = Delivery::default();
    for (name, raised) in &limits.iter().chunk_by(|((name, _), _)| name) {
        let key = Key::new(situation.pod().namespace().clone(), name.clone());
        let mut draft = EditedObject::new(situation.cluster.object(Kind::ResourceQuota, &key)?);
        raised
            .into_iter()
            .try_for_each(|((_, resource), amount)| draft.set(&child("/spec/hard", resource), amount))?;
        delivery.patch(draft);
    }
    let raised = limits.iter().map(|((name, resource), amount)| (name.clone(), resource.clone(), *amount));
    Some(situation.proven(Measure::RaiseQuota(raised.collect()), delivery))
}

/// What a container states of a resource serves as both its request and its limit.
fn state_resources(situation: &Situation) -> Option<Fix> {
    let AdmissionError::QuotaNeeds { .. } = situation.prover.baseline.holdup.as_ref()?.refusal()? else {
        return None;
    };
    let names = quota::covering(situation.cluster, situation.pod())
        .flat_map(|found| found.spec.hard.keys())
        .collect_vec();
    let guesses = [
        (CPU, Quantity::from_millis(GUESSED_MILLICORES)),
        (MEMORY, Quantity::from_bytes(GUESSED_MEMORY_BYTES)),
    ];
    let guesses = guesses
        .into_iter()
        .filter(|(resource, _)| names.iter().any(|name| name.ends_with(resource)))
        .collect_vec();
    let is_guessed = |resource: &str| {
        situation.pod().spec().all_containers().any(|found| !found.resources.requests.contains(resource))
    };
    let told = guesses
        .iter()
        .filter(|(resource, _)| is_guessed(resource))
        .map(|(resource, amount)| (Str::from(*resource), *amount));
    situation.by_template(Measure::StateResources(told.collect()), |draft| {
        for ((path, container), (resource, guess)) in draft.containers().cartesian_product(&guesses) {
            let (requests, limits) = (&container.resources.requests, &container.resources.limits);
            let is_limited = names.iter().any(|name| name.strip_prefix("limits.") == Some(resource));
            let list = if is_limited { "limits" } else { "requests" };
            if !limits.contains(resource) && (is_limited || !requests.contains(resource)) {
                draft.set(
                    &child(&format!("{path}/resources/{list}"), resource),
                    requests.get(resource).unwrap_or(guess),
                )?;
            }
        }
        Some(())
    })
}

fn get_past(situation: &Situation, found: &Configured, is_its_own: bool) -> Option<Fix> {
    let object = situation.cluster.object(found.kind, &Key::global(found.configuration.clone()))?;
    let (path, webhook, namespace) = (
        format!("/webhooks/{}", found.index),
        found.webhook.name.clone(),
        situation.pod().namespace().clone(),
    );
    if !is_its_own {
        return situation.by_patch(
            Measure::IgnoreWebhook(webhook),
            object,
            |draft| draft.set(&format!("{path}/failurePolicy"), "Ignore"),
            None,
        );
    }
    let rule = json!({ "key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": [namespace] });
    let exempt =
        |draft: &mut EditedObject| draft.push(&format!("{path}/namespaceSelector/matchExpressions"), rule);
    situation.by_patch(Measure::ExemptNamespace { webhook, namespace }, object, exempt, None)
}
