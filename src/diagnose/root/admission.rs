//! What lies behind the API server's refusal of a pod.

use super::Root;
use crate::cluster::api::{PriorityClass, RuntimeClass, Service};
use crate::cluster::near_miss::misspelt;
use crate::cluster::{Key, Kind, LabelSelector, Quantity, Str};
use crate::diagnose::checkup::Checkup;
use crate::diagnose::webhooks::failing_webhook;
use crate::merge::{AdmissionError, Draft, quota};

/// `message` is the controller's, if it has tried.
pub(super) fn behind(draft: &Draft, message: &str) -> Option<Root> {
    let (cluster, pod) = (&draft.cluster, &draft.question.pod);
    if let Some(found) = failing_webhook(cluster, message) {
        let service = found.webhook.client_config.service.as_ref();
        let service = service
            .and_then(|named| cluster.get::<Service>(&Key::new(named.namespace.clone(), named.name.clone())));
        let service = service.filter(|service| !service.spec.selector.is_empty());
        let is_its_own = service.is_some_and(|service| {
            service.metadata.namespace == *pod.namespace() && pod.labels().includes(&service.spec.selector)
        });
        let is_served = service.map(|service| {
            let selector =
                LabelSelector { match_labels: service.spec.selector.clone(), ..LabelSelector::default() };
            let mut members = cluster
                .cohorts_matching(Some(&service.metadata.namespace), &selector)
                .flat_map(|cohort| cohort.members);
            members.any(|member| member.pod.is_ready())
        });
        return Some(Root::Webhook { found, is_served, is_its_own });
    }
    if message.contains("insufficient quota to match these scopes") {
        return Some(Root::QuotaMissing(pod.spec().priority_class_name.clone()));
    }
    match draft.refusals.first() {
        Some(AdmissionError::Missing(kind, written)) => {
            let likely = match kind {
                Kind::PriorityClass => {
                    misspelt(written, cluster.all::<PriorityClass>().map(|class| &class.metadata.name))
                }
                _ => misspelt(written, cluster.all::<RuntimeClass>().map(|class| &class.metadata.name)),
            };
            Some(Root::LikelyClass { kind: *kind, written: written.clone(), likely: likely?.clone() })
        }
        Some(AdmissionError::QuotaExceeded { resource, .. }) if quota::counts_workloads(resource) => None,
        Some(AdmissionError::QuotaExceeded { .. }) => Some(shortfall(draft)),
        // A quota on claims, or on something that a webhook adds, may still be spent.
        None if message.contains("exceeded quota")
            && !message.contains("storage")
            && !message.contains("claims") =>
        {
            (draft.unseen.is_empty() && quota::covering(cluster, pod).next().is_some())
                .then_some(Root::QuotaHasRoom)
        }
        _ => None,
    }
}

fn shortfall(draft: &Draft) -> Root {
    let (cluster, pod, source) = (&draft.cluster, &draft.question.pod, &draft.source);
    let pods = match source.workload() {
        Some(set) if source.kind() == Kind::DaemonSet => {
            usize::try_from(set.status.desired_number_scheduled - set.status.current_number_scheduled)
                .unwrap_or(0)
        }
        Some(workload) => {
            let has = Checkup::of(cluster, source.kind(), &source.key())
                .map_or(0, |found| found.health.ready + found.troubled.len());
            workload.wanted().saturating_sub(has)
        }
        None => 1,
    };
    let pods = pods.max(1);
    let limits = quota::covering(cluster, pod)
        .flat_map(|found| found.spec.hard.iter().map(move |limit| (found, limit)));
    let short = limits.filter_map(|(found, (name, &hard)): (_, (&Str, _))| {
        let wanted = Some(quota::usage(pod.spec(), name)).filter(|wanted| !wanted.is_zero())?;
        let needed = quota::used(cluster, found, name) + std::iter::repeat_n(wanted, pods).sum::<Quantity>();
        (needed > hard).then(|| (found.metadata.name.clone(), name.clone(), needed - hard))
    });
    Root::QuotaShort { pods, short: short.collect() }
}
