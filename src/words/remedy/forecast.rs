//! A what-if in words.

use itertools::Itertools;

use super::capacity::spent;
use super::capitalised;
use crate::cluster::api::TaintEffect;
use crate::simulate::whatif::{Budget, Change, Departure, Fate, Forecast, Hold, Mistake, Pick};
use crate::words::{count, gap, list};

pub fn change(change: &Change) -> String {
    let nodes = |pick: &Pick| match pick {
        Pick::Node(name) => name.to_string(),
        Pick::Labelled(_) => format!("the nodes with {pick}"),
    };
    match change {
        Change::Depart(Departure::Drain, pick) => format!("Drain {}", nodes(pick)),
        Change::Depart(Departure::Outage, pick) => format!("Lose {}", nodes(pick)),
        Change::Depart(Departure::Removal, pick) => format!("Remove {}", nodes(pick)),
        Change::AddNodes { like, count: added } => format!("Add {} like {like}", count(*added, "node")),
        Change::Label { nodes: pick, key, value: Some(value) } => {
            format!("Set {key}={value} on {}", nodes(pick))
        }
        Change::Label { nodes: pick, key, .. } => format!("Remove the label {key} from {}", nodes(pick)),
        Change::Taint { nodes: pick, taint } => format!("Taint {} with {taint}", nodes(pick)),
        Change::Untaint { nodes: pick, key, effect } => {
            let colon = if *effect == TaintEffect::Unset { "" } else { ":" };
            format!("Remove the taint {key}{colon}{effect} from {}", nodes(pick))
        }
        Change::Scale { kind, workload, replicas } => format!("Scale {kind} {workload} to {replicas}"),
        Change::Apply { from, objects } => {
            let named = objects.iter().map(|object| format!("{} {}", object.kind(), object.key()));
            format!("Apply {} from {from}", list(named, 2))
        }
    }
}

pub fn mistake(mistake: &Mistake) -> String {
    match mistake {
        Mistake::Nodes(pick, likely) => {
            let lack = match pick {
                Pick::Node(name) => format!("there is no node {name}"),
                Pick::Labelled(_) => format!("no node has {pick}"),
            };
            match likely {
                Some(likely) => format!("{lack}; did you mean {likely}?"),
                None => format!("{lack}; `kubectl get nodes --show-labels` lists them"),
            }
        }
        Mistake::Taint(pick, key) => format!("there is no taint {key} on {pick}"),
        Mistake::Workload(kind, key, namespaces) if namespaces.is_empty() => {
            format!("there is no {kind} {key} among the {} that podfit has seen", kind.plural())
        }
        Mistake::Workload(kind, key, namespaces) => {
            format!("a {kind} {} is in {}; write NAMESPACE/KIND/NAME", key.name, list(namespaces, 5))
        }
    }
}

/// A word or two, for a table's cell or a heading.
pub fn label(fate: &Fate) -> &'static str {
    match fate {
        Fate::Stranded(_) => "stranded",
        Fate::Lost => "lost",
        Fate::Unknown(_) => "unknown",
        Fate::Misplaced => "misplaced",
        Fate::Freed(_) => "now placed",
        Fate::Added(_) => "added",
        Fate::Moved(_) => "moved",
        Fate::Removed => "removed",
    }
}

/// What there is to say of a fate without evaluating the pod again.
pub fn detail(fate: &Fate) -> String {
    match fate {
        Fate::Stranded(message) => message.as_deref().unwrap_or("No node fits.").into(),
        Fate::Lost => "It has no owner, so nothing recreates it.".into(),
        Fate::Unknown(None) => "No node is known to fit, and a check has no answer.".into(),
        Fate::Unknown(Some(what)) => spent(what),
        Fate::Misplaced => "It keeps running, but its rules would no longer put it on this node.".into(),
        Fate::Freed(node) => format!("It was waiting, and gets {node}."),
        Fate::Added(node) => format!("A new replica, on {node}."),
        Fate::Moved(node) => format!("Its replacement gets {node}."),
        Fate::Removed => "It ends, and is not replaced.".into(),
    }
}

/// `Pods: 2 stranded, 1 lost, 9 moved.`
pub fn headline(forecast: &Forecast) -> String {
    let counts = forecast.pods.iter().map(|affected| label(&affected.fate)).dedup_with_count();
    let counts = counts.map(|(pods, label)| format!("{pods} {label}")).join(", ");
    let pods = if counts.is_empty() { "No pod is affected.".into() } else { format!("Pods: {counts}.") };
    match forecast.budgets.iter().filter(|budget| budget.blocks()).count() {
        0 => pods,
        1 => format!("{pods} A disruption budget blocks the drain."),
        budgets => format!("{pods} {budgets} disruption budgets block the drain."),
    }
}

pub fn budget(Budget { key, allowed, pods, hold }: &Budget) -> String {
    let (pods, allowed) = (list(pods.iter().map(|pod| &pod.name), 2), count(*allowed, "disruption"));
    match hold {
        Hold::Shut => format!("{key} blocks the drain: it allows no disruption, and covers {pods}."),
        Hold::RunsOut => {
            format!(
                "{key} blocks the drain: it allows {allowed}, which pods that do not come back use up ({pods})."
            )
        }
        Hold::Overlaps => {
            format!(
                "{key} blocks the drain: a pod under two budgets cannot be evicted, and it covers {pods}."
            )
        }
        Hold::Slows => format!("{key} slows the drain: it allows {allowed} at a time, and covers {pods}."),
    }
}

pub fn notes(forecast: &Forecast) -> Vec<String> {
    let tally = |pods: usize, text: &str| (pods > 0).then(|| format!("{text}: {pods}."));
    let tallies = [
        tally(forecast.staying, "DaemonSet and static pods, which do not move"),
        tally(
            forecast.held,
            "StatefulSet pods that move only once their node is deleted or marked out of service",
        ),
        tally(forecast.still_waiting, "Pods that were waiting, and still are"),
    ];
    let gaps = forecast
        .gaps
        .iter()
        .map(|unseen| capitalised(&format!("{}, so this is not the whole picture.", gap(unseen))));
    gaps.chain(tallies.into_iter().flatten()).collect()
}
