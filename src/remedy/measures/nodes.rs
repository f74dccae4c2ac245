//! Measures on nodes: as many of them as the workload needs.

use std::cmp::Reverse;

use itertools::{Itertools, chain};

use super::Situation;
use crate::cluster::api::{OUT_OF_SERVICE_TAINT, Taint, TaintEffect};
use crate::cluster::{CPU, Host, Pod, Str, workload_of};
use crate::remedy::action::Action;
use crate::remedy::edit::{Edit, taint_hazard};
use crate::remedy::fix::Fix;
use crate::remedy::measure::Measure;
use crate::simulate::Holdup;

/// A command names no more.
const MOST_NODES: usize = 64;

pub(super) fn measures(situation: &Situation, fixes: &[Fix]) -> Vec<Fix> {
    let alone = fixes.iter().filter_map(|fix| Some((fix.edits.iter().exactly_one().ok()?, fix.cures())));
    let wider = alone.filter_map(|(edit, cures)| match edit {
        Edit::Tolerate { taint, is_meant: false } if taint_hazard(&taint.key).is_none() => {
            remove_taint(situation, taint)
        }
        Edit::Uncordon(_) if !cures => {
            let cordoned = roomiest(situation, |host| {
                host.node.spec.unschedulable && situation.pod().spec().selects(&host.node)
            });
            fewest(&cordoned, |nodes| {
                situation.by_actions(Measure::Uncordon(nodes.into()), [Action::Uncordon(nodes.into())])
            })
        }
        Edit::LabelNode { node, key, value } if !cures => {
            let fit = situation.explanation.fit();
            let failed = fit.failed_on(fit.cluster().nodes().find(node)?.id).collect_vec();
            let alike = roomiest(situation, |host| {
                !host.labels().contains(key) && fit.failed_on(host.id).eq(failed.iter().copied())
            });
            fewest(&alike, |nodes| {
                let (nodes, key, value) = (nodes.to_vec(), key.clone(), value.clone());
                situation.by_actions(
                    Measure::Label { nodes: nodes.clone(), key: key.clone(), value: value.clone() },
                    [Action::Label { nodes, key, value }],
                )
            })
        }
        _ => None,
    });
    chain(wider, out_of_service(situation)).collect()
}

/// Of those that are up.
fn roomiest(situation: &Situation, is_candidate: impl Fn(&Host) -> bool) -> Vec<Str> {
    let hosts = situation.cluster.nodes().iter().filter(|host| !host.node.is_down() && is_candidate(host));
    hosts
        .sorted_by_key(|host| (Reverse(host.free(CPU)), host.name()))
        .map(|host| host.name().clone())
        .collect()
}

/// The cure that takes the fewest of the nodes, if there is one.
fn fewest(nodes: &[Str], fix: impl Fn(&[Str]) -> Fix) -> Option<Fix> {
    let (mut too_few, mut enough) = (0, nodes.len().min(MOST_NODES));
    let mut best = Some(fix(&nodes[..enough])).filter(|fix| enough > 0 && fix.cures())?;
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        match fix(&nodes[..middle]) {
            smaller if smaller.cures() => (best, enough) = (smaller, middle),
            _ => too_few = middle,
        }
    }
    Some(best)
}

fn remove_taint(situation: &Situation, taint: &Taint) -> Option<Fix> {
    let (cluster, pod) = (situation.cluster, situation.pod());
    let has_it = |host: &Host| {
        host.node.spec.taints.iter().any(|other| {
            (&other.key, &other.value, &other.effect) == (&taint.key, &taint.value, &taint.effect)
        })
    };
    let nodes = roomiest(situation, |host| has_it(host) && pod.spec().selects(&host.node));
    let hosts = || nodes.iter().filter_map(|name| cluster.nodes().find(name));
    let is_kept_off = |other: &Pod| !other.is_tied_to_node() && !other.spec().tolerates(taint);
    let predating = || {
        hosts()
            .flat_map(|host| &host.pods)
            .filter(|other| is_kept_off(other))
            .map(|other| workload_of(cluster, other))
    };
    let held = cluster
        .waiting_pods()
        .unique_by(|other| other.template())
        .filter(|other| is_kept_off(other) && hosts().any(|host| other.spec().selects(&host.node)));
    let held = held.map(|other| workload_of(cluster, other)).unique().collect_vec();
    // A pod that runs under a taint which it does not tolerate was there first.
    let is_recent = predating().any(|workload| held.contains(&workload));
    let fix = |nodes: &[Str]| {
        let (nodes, taint) = (nodes.iter().cloned().sorted().collect_vec(), taint.clone());
        let action = Action::Untaint {
            is_everywhere: nodes.len() == cluster.nodes().len(),
            nodes: nodes.clone(),
            taint: taint.clone(),
        };
        situation.by_actions(Measure::RemoveTaint { taint, nodes, is_recent, waiting: held.len() }, [action])
    };
    let is_short_enough = nodes.len() <= MOST_NODES || nodes.len() == cluster.nodes().len();
    if is_recent && is_short_enough && !nodes.is_empty() { Some(fix(&nodes)) } else { fewest(&nodes, fix) }
}

/// One node at a time: each machine has to be known to be off.
fn out_of_service(situation: &Situation) -> Option<Fix> {
    let Some(Holdup::DeadNode(pod)) = &situation.prover.baseline.holdup else { return None };
    let host =
        situation.cluster.nodes().find(pod.node.as_ref()?).filter(|host| host.node.is_unreachable())?;
    let taint = Taint {
        key: OUT_OF_SERVICE_TAINT.into(),
        value: "nodeshutdown".into(),
        effect: TaintEffect::NoExecute,
        time_added: None,
    };
    Some(
        situation.by_actions(
            Measure::OutOfService(host.name().clone()),
            [Action::Taint(host.name().clone(), taint)],
        ),
    )
}
