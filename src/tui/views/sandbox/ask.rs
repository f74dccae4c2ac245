//! Asks for a change: first what it concerns, then the rest.

use std::path::Path;

use itertools::{Itertools, chain};

use crate::cluster::{Cluster, HOSTNAME_LABEL};
use crate::runtime::read_chart;
use crate::simulate::{Change, Departure, SCALABLE};
use crate::tui::{Action, Prompt, Scene};
use crate::words::count;

/// A label with more values than this groups no zone or pool.
const MOST_GROUPS: usize = 200;

pub enum Answer {
    Whole(Result<Change, String>),
    /// The answer names only what the change concerns.
    Partial(Prompt),
}

/// `None` for an action that makes no change. `cluster` is the sandbox's, with the nodes that it has added.
pub fn first(action: Action, cluster: &Cluster, scene: &Scene) -> Option<Prompt> {
    let of_nodes =
        |label: &str| Prompt::new(action, label).with_choices(chain(nodes(cluster), groups(cluster)));
    let of_groups =
        |label: &str| Prompt::new(action, label).with_choices(chain(groups(cluster), nodes(cluster)));
    Some(match action {
        Action::Drain => of_nodes("Drain (node or label)"),
        Action::Lose => of_groups("Lose (label or node)"),
        Action::RemoveNodes => of_groups("Remove (label or node)"),
        Action::Roll => of_groups("Replace one by one (label or node)"),
        Action::Label => of_nodes("Label (node or label)"),
        Action::Taint => of_nodes("Taint (node or label)"),
        Action::AddNodes => Prompt::new(action, "Add nodes like")
            .with_choices(chain(nodes(&scene.cluster), groups(&scene.cluster))),
        Action::Scale => Prompt::new(action, "Scale").with_choices(workloads(scene)),
        Action::Apply => Prompt::new(action, "Apply the file"),
        _ => return None,
    })
}

pub fn answer(action: Action, text: &str, scene: &Scene) -> Option<Answer> {
    let text = text.trim();
    let more = |label: &str, joint: &str| {
        Answer::Partial(Prompt::new(action, label).with_text(format!("{text}{joint}")))
    };
    let departing = |how| text.parse().map(|nodes| Change::Depart(how, nodes));
    Some(Answer::Whole(match action {
        Action::Label if !text.contains([' ', ':']) => return Some(more("Label (key=value, or key-)", " ")),
        Action::Taint if !text.contains([' ', ':']) => {
            return Some(more("Taint (key=value:Effect, or key-)", " "));
        }
        Action::AddNodes
            if text.rsplit_once('=').is_none_or(|(_, count)| count.parse::<usize>().is_err()) =>
        {
            return Some(more("How many", "=1"));
        }
        Action::Scale if !text.contains([' ', '=']) => return Some(more("Replicas", "=")),
        Action::Drain => departing(Departure::Drain),
        Action::Lose => departing(Departure::Outage),
        Action::RemoveNodes => departing(Departure::Removal),
        Action::Roll => text.parse().map(|nodes| Change::Roll { nodes, surge: 1 }),
        Action::Label => Change::labelling(text),
        Action::Taint => Change::tainting(text),
        Action::AddNodes => Change::adding(text),
        Action::Scale => Change::scaling(text)
            .map(|change| change.or_in_namespace(&scene.namespace.clone().unwrap_or_default())),
        Action::Apply => applying(Path::new(text), scene),
        _ => return None,
    }))
}

fn applying(path: &Path, scene: &Scene) -> Result<Change, String> {
    // Standard input is the keyboard here, and a pipe would freeze the screen.
    if !path.is_file() || path == Path::new("-") {
        return Err(format!("there is no file {}", path.display()));
    }
    read_chart(path, &scene.origin.namespace)
}

fn nodes(cluster: &Cluster) -> impl Iterator<Item = (String, String)> {
    let hosts = cluster.nodes().sorted(cluster.nodes().all()).into_iter();
    hosts.map(|host| (host.name().to_string(), count(host.pods.len(), "pod")))
}

/// The labels that some nodes have and others lack, zones and pools first.
fn groups(cluster: &Cluster) -> Vec<(String, String)> {
    let (nodes, mut groups) = (cluster.nodes(), Vec::new());
    let keys = nodes.label_keys().filter(|key| *key != HOSTNAME_LABEL);
    for key in keys.sorted_by_key(|key| (!key.ends_with("zone"), !key.contains("pool"), *key)) {
        let topology = nodes.topology(key);
        if topology.values().count() <= MOST_GROUPS {
            let parts = topology.values().filter(|(_, size)| *size < nodes.len()).sorted();
            groups.extend(parts.map(|(value, size)| (format!("{key}={value}"), count(size, "node"))));
        }
    }
    groups
}

fn workloads(scene: &Scene) -> Vec<(String, String)> {
    let all = SCALABLE.iter().flat_map(|(kind, short)| {
        let workloads = scene.cluster.objects(*kind).filter_map(|object| object.workload());
        workloads.map(move |workload| (short, workload))
    });
    let free = all.filter(|(_, workload)| {
        workload.metadata.controller().is_none_or(|owner| owner.kind != "Deployment")
    });
    let shown = free.filter(|(_, workload)| scene.shows(&workload.metadata.namespace));
    let choices = shown.map(|(short, workload)| {
        (
            format!("{}/{short}/{}", workload.metadata.namespace, workload.metadata.name),
            format!("{} now", workload.replicas()),
        )
    });
    choices.collect()
}
