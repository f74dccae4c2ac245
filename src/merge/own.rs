//! The constraints that a pod's own spec makes.

use itertools::chain;

use super::{Constraint, Defaults, Origin, Part, Question, Sourced};
use crate::cluster::api::{NodeAffinity, PodAffinity, Spread, WhenUnsatisfiable};
use crate::cluster::{Behaviour, Operator, Pod, Release};

pub fn constraints(question: &Question, defaults: &Defaults, release: Release) -> Vec<Sourced> {
    let (pod, origin) = (&question.pod, &question.origin);
    let spec = pod.spec();
    let labels = spec.node_selector.iter().map(|(key, value)| {
        let constraint = Constraint::NodeLabel { key: key.clone(), value: value.clone() };
        Sourced::new(constraint, &question.origin_of(&Part::NodeLabel(key.clone())), 0)
    });
    let requests =
        pod.demand().requests.iter().filter(|(_, amount)| *amount > 0).map(|(resource, amount)| {
            let constraint = Constraint::Request { resource: resource.into(), amount };
            Sourced::new(constraint, &question.origin_of(&Part::Request(resource.into())), 0)
        });
    let volumes = spec.volumes.iter().enumerate().filter(|(_, volume)| volume.affects_placement()).map(
        |(index, volume)| {
            let constraint = volume
                .claim_name(&pod.name)
                .map_or_else(|| Constraint::Disk(volume.clone()), Constraint::Claim);
            Sourced::new(constraint, origin, index)
        },
    );
    let spreads =
        spec.topology_spread_constraints.iter().map(|spread| with_label_keys(spread, pod, defaults));
    let features = spec.node_features().filter(|_| release.has(Behaviour::DeclaredFeatures));
    let of_cluster = [Constraint::Tolerations, Constraint::Uncordoned, Constraint::ExistingAntiAffinity];
    chain!(
        listed(spec.scheduling_gates.iter().map(|gate| Constraint::Gate(gate.name.clone())), origin),
        listed(pod.node.clone().map(Constraint::NodeName), origin),
        labels,
        node_affinity(&spec.affinity.node_affinity, origin),
        volumes,
        listed(of_cluster, &Origin::Cluster),
        listed(spec.host_ports(release).cloned().map(Constraint::Port), origin),
        requests,
        listed(spec.resource_claims.iter().cloned().map(Constraint::Devices), origin),
        pod_affinity(&spec.affinity.pod_affinity, &spec.affinity.pod_anti_affinity, origin),
        spread(spreads, origin),
        listed(features.map(Constraint::NodeFeature), origin),
    )
    .collect()
}

/// The scheduler folds `matchLabelKeys` in itself, for API servers that do not. Cozystack's does not.
fn with_label_keys(spread: &Spread, pod: &Pod, defaults: &Defaults) -> Spread {
    let mut spread = spread.clone();
    if let Some(selector) = spread.label_selector.as_mut().filter(|_| !defaults.reads_classes) {
        selector.add_label_keys(&spread.match_label_keys, &Operator::In, pod.labels());
    }
    spread
}

fn listed(
    constraints: impl IntoIterator<Item = Constraint>,
    origin: &Origin,
) -> impl Iterator<Item = Sourced> {
    constraints.into_iter().enumerate().map(|(index, constraint)| Sourced::new(constraint, origin, index))
}

pub fn node_affinity(rules: &NodeAffinity, origin: &Origin) -> impl Iterator<Item = Sourced> {
    chain!(
        listed(rules.required.clone().map(Constraint::NodeTerms), origin),
        listed(rules.preferred.iter().cloned().map(Constraint::PreferNodes), origin),
    )
}

pub fn pod_affinity(
    near: &PodAffinity,
    apart: &PodAffinity,
    origin: &Origin,
) -> impl Iterator<Item = Sourced> {
    chain!(
        listed(near.required.iter().cloned().map(Constraint::Affinity), origin),
        listed(apart.required.iter().cloned().map(Constraint::AntiAffinity), origin),
        listed(near.preferred.iter().cloned().map(Constraint::PreferAffinity), origin),
        listed(apart.preferred.iter().cloned().map(Constraint::PreferAntiAffinity), origin),
    )
}

/// One that is neither hard nor soft, which only a class can hold, does nothing.
pub fn spread(spreads: impl Iterator<Item = Spread>, origin: &Origin) -> impl Iterator<Item = Sourced> {
    listed(spreads.map(Constraint::Spread), origin).filter(|sourced| {
        matches!(&sourced.constraint, Constraint::Spread(spread)
            if spread.is_hard() || spread.when_unsatisfiable == WhenUnsatisfiable::ScheduleAnyway)
    })
}
