//! What to do when Cluster Autoscaler brings no node. A group is changed in its cloud, not in the cluster.

use std::sync::Arc;

use itertools::Itertools;

use super::flags;
use super::groups::{Group, Groups};
use super::naming::Naming;
use super::scale_up::room_for;
use super::status::{NAME, NAMESPACE};
use super::supply::edited;
use super::trial::{Trial, trials};
use crate::answer::{Hurdle, Prospect};
use crate::cluster::{Cluster, Pod};
use crate::fit::{Reason, Settings};
use crate::remedy::{Action, Edit, Holder, Precedence, Proposal, Suggestions, SystemStep, lower};
use crate::simulate::{Order, pods_per_node, waiting_shapes};
use crate::words::count;

/// Only the groups that come nearest are worth a change.
const MOST_GROUPS: usize = 3;
/// A maximum is raised for no more other shapes of pods than this.
const MOST_SHAPES: usize = 40;

/// With the command that shows the status and its events.
pub fn step(text: impl Into<String>, precedence: Precedence) -> SystemStep {
    SystemStep {
        text: text.into(),
        kubectl: Some((NAMESPACE.into(), ["describe", "configmap", NAME].map(String::from).into())),
        precedence,
    }
}

pub fn suggestions(cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>, pods: usize) -> Suggestions {
    let mut all = Suggestions::default();
    let Some(groups) = Groups::of(cluster) else {
        return Suggestions {
            steps: vec![step(
                "See whether a node is on its way before you change the pod.",
                Precedence::First,
            )],
            ..all
        };
    };
    if pod.priority() < groups.flags.cutoff() {
        let text = format!(
            "If it should get a node, give it a PriorityClass with a value of {} or more.",
            groups.flags.cutoff()
        );
        all.steps.push(SystemStep {
            text,
            kubectl: Some((Default::default(), vec!["get".into(), "priorityclasses".into()])),
            precedence: Precedence::First,
        });
        return all;
    }
    let trials = trials(&groups, Order::of(cluster, settings, pod))
        .into_iter()
        .sorted_by_key(|trial| trial.rank(pod))
        .collect_vec();
    let Some(chosen) = trials.first() else { return all };
    let (name, short) =
        (&chosen.group.short_name, pods.saturating_sub(room_for(&trials, pod).unwrap_or(pods)));
    let precedence = if short == 0 { Precedence::First } else { Precedence::AfterFixes };
    all.steps.extend(match chosen.prospect {
        Prospect::Coming => Some(step("Wait for the node that is on its way.", precedence)),
        Prospect::Possible => Some(step(
            "Wait: the autoscaler asks for a node within a minute. If it does not, read its status.",
            precedence,
        )),
        Prospect::Stalled | Prospect::Unknown if groups.standstill().is_some() => Some(step(
            "Get the autoscaler working again: bring back its pod, or the nodes that are not ready.",
            Precedence::First,
        )),
        Prospect::Stalled => Some(step(for_trouble(chosen.group), Precedence::First)),
        Prospect::Unknown => Some(step(
            format!(
                "Wait a minute for the autoscaler's event on the pod, which tells whether {name} suits it."
            ),
            Precedence::First,
        )),
        Prospect::Never => advice(&groups, chosen),
    });
    all.stand_alone = short == 0;
    for (rank, trial) in trials.iter().filter(|_| short > 0).take(MOST_GROUPS).enumerate() {
        all.proposals.extend(raise(
            &groups,
            trial,
            Order { pods: short, ..Order::of(cluster, settings, pod) },
            rank,
        ));
        all.edits.extend(edits(cluster, trial, pod));
    }
    all.edits.dedup();
    all
}

fn for_trouble(group: &Group) -> String {
    let (name, error) = (&group.short_name, &group.status.scale_up.backoff_info);
    match format!("{} {}", error.error_code, error.error_message).to_lowercase() {
        error if error.contains("quota") => format!(
            "Have the cloud's quota for {name} raised. The autoscaler tries again after 5 to 30 minutes."
        ),
        _ if group.status.scale_up.status == "Backoff" => format!(
            "Find out in the cloud why {name} got no node: most often quota, stock or addresses. The autoscaler tries again after 5 to 30 minutes."
        ),
        _ => format!("Find out why the nodes of {name} do not turn ready."),
    }
}

fn advice(groups: &Groups, trial: &Trial) -> Option<SystemStep> {
    let (name, (hurdle, _)) = (&trial.group.short_name, trial.failures.first()?);
    let text = match (hurdle, &trial.template) {
        (Hurdle::Limits, _) if trial.group.status.left() > 0 && groups.flags.are_seen() => format!(
            "Raise the autoscaler's total: {}, {} or {}.",
            flags::MOST_NODES,
            flags::CORES,
            flags::MEMORY
        ),
        (Hurdle::Limits, _) if trial.group.status.left() > 0 => {
            "Raise the cluster's resource limits, in the cloud's settings for the autoscaler.".into()
        }
        (Hurdle::Limits, None) => format!("If {name} is meant for it, raise that group's maximum."),
        (_, None) if matches!(trial.group.naming, Naming::Eks { .. } | Naming::Other { .. }) => {
            format!(
                "If {name} is meant for it, tag that group with what its nodes will have: k8s.io/cluster-autoscaler/node-template/label/KEY, /taint/KEY and /resources/NAME."
            )
        }
        (_, None) => format!(
            "If {name} is meant for it, set the labels and taints on that pool in the cloud, not on its nodes."
        ),
        (Hurdle::Size, _) => "Add a node group with larger nodes.".into(),
        (Hurdle::Labels, _) => {
            format!("Give {name} the label in its cloud's settings, or add a node group that has it.")
        }
        (Hurdle::Volumes | Hurdle::Topology, _) => {
            "Add a node group in the zone that it needs. A group should lie in one zone.".into()
        }
        _ => return None,
    };
    Some(step(text, Precedence::UnlessCured))
}

/// By just enough for these pods, and for the others that wait for this group and may be served first.
fn raise(groups: &Groups, trial: &Trial, order: Order, rank: usize) -> Option<Proposal> {
    let nodes_for = |trial: &Trial, pod: &Pod, pods: usize| {
        let suits = trial.failures.iter().all(|(hurdle, _)| *hurdle == Hurdle::Limits)
            && trial.prospect != Prospect::Stalled
            && trial.within_totals > 0;
        Some(pods.div_ceil(pods_per_node(&trial.template.as_ref().filter(|_| suits)?.room, pod).max(1)))
    };
    let (group, own) = (trial.group, nodes_for(trial, order.pod, order.pods)?);
    let others = waiting_shapes(order.cluster).into_iter().filter(|(other, _)| {
        other.template() != order.pod.template()
            && other.controller().is_none_or(|owner| Some(owner) != order.pod.controller())
    });
    let for_others = others
        .filter(|(other, _)| other.priority() >= groups.flags.cutoff())
        .take(MOST_SHAPES)
        .filter_map(|(other, alike)| {
            let theirs = trials(groups, Order { pod: other, ..order })
                .into_iter()
                .min_by_key(|trial| trial.rank(other))?;
            nodes_for(&theirs, other, alike).filter(|_| theirs.group.status.name == group.status.name)
        });
    let (for_others, from) = (for_others.sum::<usize>(), group.status.health.max_size);
    let to = from
        .max(group.status.health.cloud_provider_target)
        .saturating_add(i64::try_from(own + for_others).ok()?);
    let effect = edited(groups.map, |status| {
        status.health.max_size = if status.name == group.status.name { to } else { status.health.max_size }
    });
    let (command, blanks) = resize_command(group, to);
    let others = if for_others > 0 {
        format!(", with {} for other pods that wait for it", count(for_others, "node"))
    } else {
        String::new()
    };
    Some(Proposal {
        summary: format!("Raise the maximum of {} from {from} to {to}{others}", group.short_name),
        risk: Some(format!("The new nodes cost money. {blanks}")),
        harm: 8 + rank as u32,
        actions: vec![Action::Outside { command, effect }],
        ..Proposal::default()
    })
}

/// With a sentence on what the cluster does not tell of it.
fn resize_command(group: &Group, most: i64) -> (Vec<String>, &'static str) {
    let (pool, least, most) =
        (group.pool.unwrap_or(&group.short_name), group.status.health.min_size.to_string(), most.to_string());
    let words =
        |start: &str, rest: &[&str]| start.split(' ').chain(rest.iter().copied()).map(String::from).collect();
    match group.naming {
        Naming::Gke { .. } => (
            words(
                "gcloud container clusters update CLUSTER --location LOCATION --enable-autoscaling",
                &[&format!("--node-pool={pool}"), "--min-nodes", &least, "--max-nodes", &most],
            ),
            "Fill in CLUSTER and LOCATION. The maximum holds for each of the pool's zones.",
        ),
        Naming::Aks { .. } => (
            words(
                "az aks nodepool update --resource-group GROUP --cluster-name CLUSTER --update-cluster-autoscaler",
                &[&format!("--name={pool}"), "--min-count", &least, "--max-count", &most],
            ),
            "Fill in GROUP and CLUSTER.",
        ),
        Naming::Eks { .. } => (
            words(
                "aws eks update-nodegroup-config --cluster-name CLUSTER",
                &[&format!("--nodegroup-name={pool}"), "--scaling-config", &format!("maxSize={most}")],
            ),
            "Fill in CLUSTER.",
        ),
        Naming::ClusterApi { namespace, name } => (
            words(
                "kubectl --context MANAGEMENT annotate --overwrite",
                &[
                    &format!("--namespace={namespace}"),
                    &format!("machinedeployment/{name}"),
                    &format!("cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size={most}"),
                ],
            ),
            "Fill in MANAGEMENT, the context of the management cluster.",
        ),
        Naming::Other { .. } => (
            words(
                "aws autoscaling update-auto-scaling-group",
                &[&format!("--auto-scaling-group-name={}", group.status.name), "--max-size", &most],
            ),
            "The command is for AWS, and a --nodes flag of the autoscaler overrides it.",
        ),
    }
}

/// Changes to the pod that would do away with all that one group's template fails.
fn edits(cluster: &Cluster, trial: &Trial, pod: &Pod) -> Option<Vec<Edit>> {
    let each = trial.checks.iter().map(|check| match &check.reason {
        Reason::Taints(taints) => Some(
            taints.iter().map(|taint| Edit::Tolerate { taint: taint.clone(), is_meant: false }).collect_vec(),
        ),
        Reason::Short(short) if short.free > 0 => {
            Some(vec![lower(cluster, pod, &short.resource, short.free)?])
        }
        Reason::Labels(misses) => {
            let dropped = |key| {
                Some(Edit::DropLabel {
                    holder: Holder::Pod,
                    value: pod.spec().node_selector.get(key)?.clone(),
                    key: crate::cluster::Str::from(key),
                })
            };
            misses.iter().map(|miss| dropped(miss.wanted.key.as_str())).collect()
        }
        _ => None,
    });
    Some(each.collect::<Option<Vec<_>>>()?.concat()).filter(|edits| !edits.is_empty())
}
