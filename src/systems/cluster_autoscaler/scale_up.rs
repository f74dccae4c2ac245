//! Whether Cluster Autoscaler will bring a node for a pod.

use std::sync::Arc;

use itertools::{Itertools, chain};
use jiff::SignedDuration;

use super::flags;
use super::groups::{Groups, is_older, is_present};
use super::status::{self, StatusMap};
use super::trial::{Trial, is_of_the_autoscaler, trials};
use crate::answer::{Hurdle, PoolVerdict, Prospect, ScaleUp};
use crate::cluster::api::Event;
use crate::cluster::{Cluster, Kind, Pod};
use crate::fit::Settings;
use crate::simulate::{Order, pods_per_node};
use crate::words::scaling::ago;
use crate::words::{gap, list};

const DELAY: &str = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay";

pub fn scale_up(cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>) -> Option<ScaleUp> {
    let is_its = |event: &&Arc<Event>| {
        is_of_the_autoscaler(event)
            && (pod.uid.is_empty() || [pod.uid.as_str(), ""].contains(&event.involved_object.uid.as_str()))
    };
    let mut evidence = cluster.events_about(Kind::Pod, &pod.key()).filter(is_its).cloned().collect_vec();
    let Some(groups) = Groups::of(cluster).filter(|groups| !groups.all.is_empty()) else {
        let answer = without_status(cluster, &evidence)?;
        return Some(ScaleUp { evidence, ..answer });
    };
    let cutoff = groups.flags.cutoff();
    let by_default = (!groups.flags.are_seen()).then(|| format!("The autoscaler's flags are not seen, so its defaults are assumed: no cluster totals, and a priority cutoff of {cutoff}."));
    if pod.priority() < cutoff {
        let reason = format!(
            "its priority of {} is below the autoscaler's cutoff of {cutoff}, so it is expendable",
            pod.priority()
        );
        return Some(ScaleUp {
            assumptions: Vec::from_iter(by_default),
            ..ScaleUp::outright(Prospect::Never, reason)
        });
    }
    let trials = trials(&groups, Order::of(cluster, settings, pod));
    let nearest = trials.iter().position_min_by_key(|trial| trial.rank(pod))?;
    let chosen = &trials[nearest];
    let (mut prospect, mut reason) = (chosen.prospect, reason(&groups, &trials, chosen, pod));
    if let (Prospect::Unknown, Some(standstill)) = (prospect, groups.standstill()) {
        (prospect, reason) = (Prospect::Stalled, standstill);
    }
    let invents_groups =
        groups.is_gke() && groups.all.iter().any(|group| group.status.name.contains("-nap-"));
    if prospect == Prospect::Never
        && invents_groups
        && evidence.iter().all(|event| event.reason != "NotTriggerScaleUp")
    {
        (prospect, reason) =
            (Prospect::Unknown, format!("{reason}, but GKE's auto-provisioning may make a new pool"));
    }
    let is_on_it = |event: &&Arc<Event>| {
        prospect == Prospect::Stalled && event.message.contains(chosen.group.status.name.as_str())
    };
    evidence.extend(cluster.events_about(StatusMap::KIND, &status::key()).filter(is_on_it).cloned());
    let expander = groups
        .flags
        .all(flags::EXPANDER)
        .last()
        .map_or("The autoscaler's expander".into(), |name| format!("The expander {name}"));
    let assumptions = chain!(
        chosen.template.as_ref().map(|template| format!(
            "A new node of {} is taken to be like {}.",
            chosen.group.short_name,
            template.sample.name()
        )),
        (trials.iter().filter(|trial| trial.prospect == Prospect::Possible).count() > 1).then(|| format!(
            "{expander} picks among the groups that suit; podfit takes the one that wastes least."
        )),
        by_default,
        (prospect == Prospect::Never && groups.is_gke())
            .then(|| "GKE's auto-provisioning, which could make a new pool, is taken to be off.".into()),
    );
    let assumptions = assumptions.collect();
    let pools = trials.into_iter().map(|Trial { group, prospect, failures, remark, .. }| PoolVerdict {
        name: group.status.name.clone(),
        short_name: group.short_name.clone(),
        prospect,
        failures,
        remark,
    });
    Some(ScaleUp { prospect, reason, nearest: Some(nearest), pools: pools.collect(), assumptions, evidence })
}

/// Why no group is known.
pub fn lack_of_status(cluster: &Cluster) -> String {
    let key = status::key();
    match cluster.find::<StatusMap>(&key) {
        Ok(Some(map)) if map.data.status.0.is_some() => "its status lists no node group".into(),
        Ok(Some(_)) => format!("podfit cannot read its status, in the ConfigMap {key}"),
        Ok(None) => format!("its status, the ConfigMap {key}, is not seen"),
        Err(unseen) => format!("its status is in the ConfigMap {key}, and {}", gap(&unseen)),
    }
}

/// `None` where nothing shows that the autoscaler runs.
fn without_status(cluster: &Cluster, events: &[Arc<Event>]) -> Option<ScaleUp> {
    let latest = events.iter().max_by_key(|event| event.time());
    let lack = (latest.is_some() || is_present(cluster)).then(|| lack_of_status(cluster))?;
    let reason = match latest {
        Some(event) => {
            let did = match event.reason.as_str() {
                "TriggeredScaleUp" => "asked for a node",
                "FailedScaleUp" => "failed to get a node",
                _ => "found no group for it",
            };
            let said = event
                .message
                .split_once("scale-up: ")
                .map_or(event.message.as_str(), |(_, rest)| rest)
                .trim_end_matches('.');
            format!("the autoscaler {did}{} ({said}), but {lack}", ago(cluster, event.time()))
        }
        None => format!("Cluster Autoscaler runs here, but {lack}"),
    };
    Some(ScaleUp::outright(Prospect::Unknown, reason))
}

fn reason(groups: &Groups, trials: &[Trial], chosen: &Trial, pod: &Pod) -> String {
    let suits = |trial: &&Trial| {
        trial.template.is_some() && trial.failures.iter().all(|(hurdle, _)| *hurdle >= Hurdle::Limits)
    };
    let (name, health) = (&chosen.group.short_name, &chosen.group.status.health);
    let suiting = trials.iter().filter(suits).collect_vec();
    let delay = pod.annotations().get(DELAY).filter(|delay| {
        delay.parse::<SignedDuration>().is_ok_and(|delay| !is_older(groups.cluster, pod.created.get(), delay))
    });
    match (chosen.prospect, &chosen.failures[..]) {
        (Prospect::Never, _)
            if suits(&chosen) && suiting.iter().all(|trial| trial.group.status.left() == 0) =>
        {
            match suiting.len() {
                1 => format!(
                    "only {name} suits it, and that is at its maximum, {} of {} nodes",
                    health.cloud_provider_target, health.max_size
                ),
                _ => format!(
                    "only {} suit it, and each is at its maximum",
                    list(suiting.iter().map(|trial| &trial.group.short_name), 3)
                ),
            }
        }
        (Prospect::Never, [(_, first), ..])
            if suiting.is_empty() && trials.len() > 1 && chosen.template.is_some() =>
        {
            format!("no node group suits it; at best, {first}")
        }
        (Prospect::Never, [(_, first), ..]) => first.clone(),
        (Prospect::Possible, _) if let Some(delay) = delay => {
            format!("{}, once the pod is as old as its scale-up delay of {delay}", chosen.remark)
        }
        (Prospect::Coming, _) => {
            let waiting = groups
                .cluster
                .waiting_pods_in(pod.namespace())
                .filter(|other| other.template() == pod.template())
                .count();
            match room_for(trials, pod) {
                Some(room) if room < waiting => format!(
                    "{}; but the groups' maximums leave room for only {room} of the {waiting} pods that wait",
                    chosen.remark
                ),
                _ => chosen.remark.clone(),
            }
        }
        _ => chosen.remark.clone(),
    }
}

/// How many of these pods the nodes that are owed, and those that may yet be asked for, hold. `None` where a template is not known.
pub fn room_for(trials: &[Trial], pod: &Pod) -> Option<usize> {
    let open = trials.iter().filter(|trial| trial.prospect <= Prospect::Possible);
    open.map(|trial| {
        let nodes =
            trial.group.status.owed().saturating_add(trial.group.status.left().min(trial.within_totals));
        Some(nodes.saturating_mul(pods_per_node(&trial.template.as_ref()?.room, pod)))
    })
    .try_fold(0, |sum: usize, room| Some(sum.saturating_add(room?)))
}
