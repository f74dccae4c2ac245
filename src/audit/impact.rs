//! The pods whose placement a change of labels would change, found on a changed copy of the cluster.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::Relabel;
use super::drift::drifts;
use crate::cluster::api::Node;
use crate::cluster::{Cluster, Gap, Key, Kind, NodeId, Pod, Str};
use crate::fit::{Fit, Settings};
use crate::installed;
use crate::merge::{Constraint, Merged, Question};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Impact {
    /// Running pods that would be displaced come first.
    pub pods: Vec<PodImpact>,
    /// Why there may be more.
    pub gap: Option<Gap>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PodImpact {
    pub shift: Shift,
    pub pod: Key,
    pub nodes: Vec<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shift {
    /// A rule of a running pod would stop holding on its node.
    Displaced,
    /// All its rules would hold again.
    Restored,
    /// A pending pod would no longer fit these nodes.
    Loses,
    Gains,
}

impl Impact {
    pub fn of(before: &Cluster, settings: &Settings, changes: &[Relabel]) -> Self {
        if changes.is_empty() {
            return Self::default();
        }
        let after = relabelled(before, changes);
        let keys: BTreeSet<&Str> =
            changes.iter().flat_map(|change| &change.edits).map(|edit| &edit.key).collect();
        let cares = |pod: &Arc<Pod>| {
            let defaults = &settings.profile(pod.scheduler_name()).defaults;
            let question = Question::new(pod.clone());
            let merged = Merged::new(before, &question, defaults);
            let of_systems = installed::fit()
                .flat_map(|system| system.constraints(before, settings, &question))
                .collect_vec();
            let mut constraints = merged.active().chain(of_systems.iter().map(|sourced| &sourced.constraint));
            constraints.any(|constraint| keys.iter().any(|key| reads(constraint, key)))
        };
        let violations = |cluster: &Cluster| {
            let (drifts, gaps) = drifts(cluster, settings, &cares);
            let of_systems =
                installed::audit().flat_map(|system| system.audit(cluster, settings, &cares).violations);
            let of_systems =
                of_systems.filter_map(|found| Some((found.description.pod()?.clone(), found.node)));
            (chain(drifts.iter().map(|drift| (drift.pod.key(), drift.node)), of_systems).counts(), gaps)
        };
        let ((old, gaps), (new, _)) = (violations(before), violations(&after));
        let name = |node: NodeId| before.nodes()[node].name().clone();
        let running = |shift, (pod, node): &(Key, NodeId)| PodImpact {
            shift,
            pod: pod.clone(),
            nodes: vec![name(*node)],
        };
        let displaced = new.iter().filter(|(place, faults)| old.get(place).is_none_or(|had| had < faults));
        let mut pods = displaced.map(|(place, _)| running(Shift::Displaced, place)).collect_vec();
        pods.extend(
            old.keys().filter(|place| !new.contains_key(place)).map(|place| running(Shift::Restored, place)),
        );

        let replicas: HashMap<_, _> = before.waiting_pods().into_group_map_by(|pod| before.shape_of(pod));
        pods.par_extend(replicas.par_iter().flat_map_iter(|(_, replicas)| {
            let shifts = replicas.first().filter(|pod| cares(pod)).into_iter().flat_map(|pod| {
                let question = Question::new(Arc::clone(pod));
                let [old, new] = [before, &after].map(|cluster| Fit::new(cluster, settings, &question));
                // A node counts as lost or gained even where other checks are unknown.
                let (old, new) = (&old.overall().failed, &new.overall().failed);
                let names = |nodes: &mut dyn Iterator<Item = NodeId>| nodes.map(name).sorted().collect_vec();
                [
                    (Shift::Loses, names(&mut new.difference(old))),
                    (Shift::Gains, names(&mut old.difference(new))),
                ]
            });
            let shifts = shifts.filter(|(_, nodes)| !nodes.is_empty()).collect_vec();
            replicas.iter().cartesian_product(shifts).map(|(pod, (shift, nodes))| PodImpact {
                shift,
                pod: pod.key(),
                nodes,
            })
        }));
        pods.sort_unstable();
        Self { pods, gap: before.gap(Kind::Pod, None).or(gaps.into_iter().next()) }
    }
}

pub fn relabelled(cluster: &Cluster, changes: &[Relabel]) -> Cluster {
    let mut changed = cluster.clone();
    for change in changes {
        let Some(host) = cluster.nodes().find(&change.node) else { continue };
        let mut node = Node::clone(&host.node);
        for edit in &change.edits {
            match &edit.new {
                Some(value) => node.metadata.labels.insert(edit.key.clone(), value.clone()),
                None => drop(node.metadata.labels.remove(&edit.key)),
            }
        }
        changed.put(node);
    }
    changed
}

/// Whether a hard constraint depends on a node label.
fn reads(constraint: &Constraint, label: &Str) -> bool {
    match constraint {
        Constraint::NodeLabel { key, .. } => key == label,
        Constraint::NodeTerms(selector) | Constraint::OwnNodeTerms(selector) => {
            selector.terms.iter().flat_map(|term| &term.match_expressions).any(|rule| rule.key == *label)
        }
        Constraint::Affinity(term) | Constraint::AntiAffinity(term) => term.topology_key == *label,
        Constraint::Spread(spread) => spread.is_hard() && spread.topology_key == *label,
        Constraint::System(of_system) => of_system.kind.reads_node_labels,
        _ => false,
    }
}
