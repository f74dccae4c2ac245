//! A gang's trouble in one sentence.

use super::api::VolcanoJob;
use super::obstacle::Obstacle;
use super::volcano_queue::{Amount, Bound, Excess, QueueBlock};
use crate::cluster::{Cluster, Key, Kind};
use crate::diagnose::Explanation;
use crate::simulate::{Gang, Together};
use crate::words::{amount, cause, count, demand, list, one_domain};

pub fn narrowed(amount: Amount) -> i64 {
    i64::try_from(amount.max(0)).unwrap_or(i64::MAX)
}

pub fn missing(kind: Kind, key: &Key) -> String {
    format!("It names the {kind} {}, which does not exist, so its scheduler does not try it.", key.name)
}

/// A Volcano Job's group goes by the Job's name.
pub fn group_name(cluster: &Cluster, group: &Key) -> Key {
    VolcanoJob::of_group(cluster, group).map_or_else(|| group.clone(), |job| job.key())
}

/// `holder_cannot_run` where the group that holds the queue is known to find no nodes.
pub fn obstacle(cluster: &Cluster, gang: &Gang, obstacle: &Obstacle, holder_cannot_run: bool) -> String {
    let (name, needs) = (&gang.name, count(gang.needs, "pod"));
    match obstacle {
        Obstacle::Queue(queue, QueueBlock::Missing) => {
            format!("The gang {name} is in the Volcano queue {queue}, which does not exist.")
        }
        Obstacle::Queue(queue, QueueBlock::NotOpen(state)) => {
            format!("The gang {name} is in the Volcano queue {queue}, which is {state}.")
        }
        Obstacle::Queue(queue, QueueBlock::Full(excess)) => {
            format!("The gang {name} needs {}.", full(cluster, queue, excess, holder_cannot_run))
        }
        Obstacle::FewPods => format!("The gang {name} needs {needs}, and has {}.", gang.members.len()),
        Obstacle::FewOfRole { role, needs, has } => {
            format!("The gang {name} needs {} of the task {role}, and has {has}.", count(*needs, "pod"))
        }
        Obstacle::Gated(ungated) => {
            format!("The gang {name} needs {needs} without a scheduling gate, and has {ungated}.")
        }
        Obstacle::Schedulers(names) => {
            format!("The pods of the gang {name} must share one scheduler, and name {}.", list(names, 3))
        }
        Obstacle::Resources { resource, wanted, free } => format!(
            "The minResources of the gang {name} ask for {}, and all nodes together have {} free.",
            demand(resource, narrowed(*wanted)),
            amount(resource, narrowed(*free))
        ),
    }
}

fn full(cluster: &Cluster, queue: &str, excess: &Excess, holder_cannot_run: bool) -> String {
    let Excess { bound, resource, wanted, taken, most, holder } = excess;
    let (wanted_shown, shown) =
        (demand(resource, narrowed(*wanted)), |of: Amount| amount(resource, narrowed(of)));
    let limit = match bound {
        Bound::Capability => format!("the capability of the queue {queue}"),
        Bound::Cluster => format!("what the cluster has for the queue {queue}"),
        Bound::Overcommit => "what Volcano lets into its queues".into(),
        Bound::Share => format!("the share of the queue {queue}"),
    };
    match holder
        .as_ref()
        .map(|(group, held, is_idle)| (group_name(cluster, group).name, shown(*held), *is_idle))
    {
        _ if wanted > most => format!("{wanted_shown}, and {limit} is {}", shown(*most)),
        Some((holder, held, true)) => {
            let state = if holder_cannot_run { "cannot run" } else { "has no pod on a node" };
            format!(
                "{wanted_shown}; {holder} is enqueued, {state}, and holds {held}; {limit} is {}",
                shown(*most)
            )
        }
        Some((holder, held, false)) => format!(
            "{wanted_shown}; {limit} is {}, with {} left, and {holder} holds {held}",
            shown(*most),
            shown(most - taken)
        ),
        None => format!("{wanted_shown}; {limit} is {}, with {} left", shown(*most), shown(most - taken)),
    }
}

/// `next` explains the first member that finds no node.
pub fn apart(gang: &Gang, together: &Together, next: Option<&Explanation>) -> String {
    let (name, fitting) = (&gang.name, together.placed.len());
    let place = gang.domain_key.as_ref().map(|key| format!(" in {}", one_domain(key))).unwrap_or_default();
    let best = together.domain.as_ref().map(|domain| format!(", in {domain}")).unwrap_or_default();
    let fit = match (fitting, together.is_unknown) {
        (_, true) => format!("{fitting} are known to fit together"),
        (0, _) => "none fits".into(),
        (1, _) => format!("only 1 fits{best}"),
        _ => format!("only {fitting} fit together{best}"),
    };
    let lead = match (gang.short_role(&together.placed), &gang.domain_key) {
        (Some((role, needs, has)), _) if fitting >= gang.needs => {
            format!("The gang {name} needs {} of the task {role}, and only {has} fit.", count(needs, "pod"))
        }
        (_, Some(key)) if together.domain.is_none() => {
            format!("The gang {name} must share a value of the label {key}, which no node has.")
        }
        _ => format!("The gang {name} needs {}{place}, and {fit}.", count(gang.needs, "pod")),
    };
    lead + &next.map(|next| format!(" As for the next: {}", cause(next))).unwrap_or_default()
}
