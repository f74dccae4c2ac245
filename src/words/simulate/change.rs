//! The changes of a what-if.

use crate::cluster::api::TaintEffect;
use crate::simulate::{Change, Departure, Mistake, Pick};
use crate::words::{count, list};

pub fn change(change: &Change) -> String {
    let nodes = |pick: &Pick| match pick {
        Pick::Node(name) => name.to_string(),
        Pick::Labelled(_) => format!("the nodes with {pick}"),
    };
    match change {
        Change::Depart(Departure::Drain, pick) => format!("Drain {}", nodes(pick)),
        Change::Depart(Departure::Outage, pick) => format!("Lose {}", nodes(pick)),
        Change::Depart(Departure::Removal, pick) => format!("Remove {}", nodes(pick)),
        Change::AddNodes { like: Pick::Node(like), count: added } => {
            format!("Add {} like {like}", count(*added, "node"))
        }
        Change::AddNodes { like, count: added } => {
            format!("Add {} like those with {like}", count(*added, "node"))
        }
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
        Change::Roll { nodes: pick, surge } => {
            format!("Replace {} one by one, with a surge of {surge}", nodes(pick))
        }
        Change::DeletePods { kind, workload } => format!("Delete the pods of {kind} {workload}"),
        Change::Restart { kind, workload } => format!("Restart {kind} {workload} in a rolling update"),
        Change::Fix(deed) => deed.summary.to_string(),
        Change::Apply { from, objects, unplayed } => {
            let named = objects.iter().map(|object| format!("{} {}", object.kind(), object.key()));
            format!("Apply {} from {from}", list(named.chain(unplayed.iter().map(ToString::to_string)), 2))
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
