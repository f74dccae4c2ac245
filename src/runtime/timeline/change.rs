//! One event as a clause: "node arm-a1 was cordoned".

use crate::cluster::api::{Node, Taint};
use crate::cluster::{Cluster, Delta, Key, Kind, Labels, MetricId, Object, Pod};
use crate::words;

const MOST_DETAILS: usize = 3;

pub fn describe(before: &Cluster, delta: &Delta) -> String {
    match delta {
        Delta::Put(new) => {
            let details = match (before.object(new.kind(), &new.key()), new) {
                (Some(Object::Node(old)), Object::Node(new)) => of_node(old, new),
                (Some(Object::Pod(old)), Object::Pod(new)) => of_pod(old, new),
                (Some(_), _) => Vec::new(),
                (None, Object::Node(_)) => vec!["joined".to_owned()],
                (None, Object::Pod(pod)) => vec![pod.node.as_ref().map_or("was created".to_owned(), landed)],
                (None, _) => vec!["was created".to_owned()],
            };
            let details =
                if details.is_empty() { "was edited".to_owned() } else { words::list(details, MOST_DETAILS) };
            format!("{} {details}", subject(new.kind(), &new.key()))
        }
        Delta::Remove(kind, key) => {
            let node =
                before.get::<Pod>(key).filter(|_| *kind == Kind::Pod).and_then(|pod| pod.node.as_ref());
            format!(
                "{} {}",
                subject(*kind, key),
                node.map_or("was deleted".to_owned(), |node| format!("left {node}"))
            )
        }
        Delta::Damaged(damage) => format!("{} became unreadable", subject(damage.kind, &damage.key)),
        Delta::Measured(MetricId::Custom(name), _) => format!("the metric {name} changed"),
        Delta::Measured(..) => "the nodes' usage changed".to_owned(),
        Delta::Replace { kind, .. } | Delta::Covered(kind, _) => {
            format!("the {} were listed anew", kind.plural())
        }
        Delta::Version(version) => format!("the server became {version}"),
        Delta::Outage(Some(_)) => "podfit lost sight of the cluster".to_owned(),
        Delta::Outage(None) => "podfit saw the cluster again".to_owned(),
        Delta::Attached(name, _) => format!("the cluster {name} changed"),
        Delta::AsOf(_) | Delta::FieldSet(_) => "time passed".to_owned(),
    }
}

fn subject(kind: Kind, key: &Key) -> String {
    match kind {
        Kind::Node | Kind::Pod => format!("{} {key}", kind.name().to_lowercase()),
        _ => format!("{kind} {key}"),
    }
}

fn landed(node: &impl std::fmt::Display) -> String {
    format!("landed on {node}")
}

fn of_node(old: &Node, new: &Node) -> Vec<String> {
    let mut details = Vec::new();
    if old.spec.unschedulable != new.spec.unschedulable {
        details.push(if new.spec.unschedulable { "was cordoned" } else { "was uncordoned" }.to_owned());
    }
    if old.not_ready().is_some() != new.not_ready().is_some() {
        details.push(if new.not_ready().is_some() { "became NotReady" } else { "became Ready" }.to_owned());
    }
    let taints = |node: &Node| {
        let taints = node.spec.taints.iter().filter(|taint| taint.key != Taint::cordon().key);
        taints.map(|taint| format!("the taint {taint}")).collect()
    };
    details.extend(gains_and_losses(taints(old), taints(new)));
    details.extend(of_labels(&old.metadata.labels, &new.metadata.labels));
    let offers = |node: &Node| {
        node.allocatable().iter().map(|(name, amount)| format!("{name} {amount}")).collect::<Vec<_>>()
    };
    let (offered, offers) = (offers(old), offers(new));
    details.extend(
        offers.iter().filter(|offer| !offered.contains(offer)).map(|offer| format!("now offers {offer}")),
    );
    let withdrawn = old.allocatable().keys().filter(|name| !new.allocatable().contains(name));
    details.extend(withdrawn.map(|name| format!("no longer offers {name}")));
    details
}

fn of_pod(old: &Pod, new: &Pod) -> Vec<String> {
    let mut details = Vec::from_iter(new.node.as_ref().filter(|_| old.node != new.node).map(landed));
    if let Some(node) = new.node.as_ref().filter(|_| new.is_finished() && !old.is_finished()) {
        details.push(format!("ended on {node}"));
    }
    if let Some(node) = new.nominated_node().filter(|node| old.nominated_node() != Some(node)) {
        details.push(format!("was nominated for {node}"));
    }
    if old.demand() != new.demand() {
        details.push("was resized".to_owned());
    }
    let gates = |pod: &Pod| {
        pod.spec().scheduling_gates.iter().map(|gate| format!("the gate {}", gate.name)).collect()
    };
    details.extend(gains_and_losses(gates(old), gates(new)));
    details.extend(of_labels(old.labels(), new.labels()));
    details
}

fn of_labels(old: &Labels, new: &Labels) -> Vec<String> {
    let labels =
        |labels: &Labels| labels.iter().map(|(key, value)| format!("the label {key}={value}")).collect();
    gains_and_losses(labels(old), labels(new))
}

fn gains_and_losses(old: Vec<String>, new: Vec<String>) -> Vec<String> {
    let gains = new.iter().filter(|item| !old.contains(item)).map(|item| format!("got {item}"));
    gains.chain(old.iter().filter(|item| !new.contains(item)).map(|item| format!("lost {item}"))).collect()
}
