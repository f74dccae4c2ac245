//! InterPodAffinity as a score: the pod's preferences for others, and theirs for it.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::chain;

use super::MAX_SCORE;
use crate::cluster::api::{PodTerm, WeightedPodTerm};
use crate::cluster::{Cohort, NodeId, Str, Topology};
use crate::fit::TermScope;
use crate::fit::rule::Context;
use crate::merge::Constraint;

fn signed(term: &WeightedPodTerm, sign: i64) -> (&PodTerm, i64) {
    (&term.pod_affinity_term, sign * i64::from(term.weight))
}

pub fn score(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let (cluster, pod, profile) = (context.cluster, context.pod, context.profile);
    let preferences = context.merged.active().filter_map(|constraint| match constraint {
        Constraint::PreferAffinity(term) => Some(signed(term, 1)),
        Constraint::PreferAntiAffinity(term) => Some(signed(term, -1)),
        _ => None,
    });
    let preferences: Vec<_> = preferences.collect();
    if preferences.is_empty() && profile.ignores_preferences_of_existing_pods {
        return None;
    }
    let mut by_key: HashMap<Str, (Arc<Topology>, Vec<i64>)> = HashMap::default();
    let mut matched = false;
    let mut add = |term: &PodTerm, weight: i64, cohort: Cohort| {
        let (topology, sums) = by_key.entry(term.topology_key.clone()).or_insert_with(|| {
            let topology = cluster.nodes().topology(&term.topology_key);
            let sums = vec![0; topology.id_limit()];
            (topology, sums)
        });
        for domain in cohort.members.iter().filter_map(|member| topology.domain_of(member.node)) {
            sums[domain] += weight;
            matched = true;
        }
    };
    for (term, weight) in preferences {
        let (cohorts, _) = TermScope { term, home: pod.namespace() }.cohorts(cluster);
        cohorts.into_iter().for_each(|cohort| add(term, weight, cohort));
    }
    for cohort in cluster.cohorts_with_terms_on(pod) {
        let (affinity, hard_weight) = (&cohort.template.spec.affinity, profile.hard_pod_affinity_weight);
        let theirs = chain!(
            affinity.pod_affinity.required.iter().filter(|_| hard_weight > 0).map(|term| (term, hard_weight)),
            affinity.pod_affinity.preferred.iter().map(|term| signed(term, 1)),
            affinity.pod_anti_affinity.preferred.iter().map(|term| signed(term, -1)),
        );
        for (term, weight) in theirs {
            if (TermScope { term, home: &cohort.template.namespace }).matches(cluster, pod) == Ok(true) {
                add(term, weight, cohort);
            }
        }
    }
    let raw = |node: &NodeId| {
        by_key.values().filter_map(|(topology, sums)| Some(sums[topology.domain_of(*node)?])).sum()
    };
    matched.then(|| between_least_and_most(nodes.iter().map(raw).collect()))
}

fn between_least_and_most(raw: Vec<i64>) -> Vec<i64> {
    let least = raw.iter().copied().min().unwrap_or(0);
    let range = raw.iter().copied().max().unwrap_or(0) - least;
    let scaled = |score: i64| (MAX_SCORE as f64 * ((score - least) as f64 / range as f64)) as i64;
    raw.into_iter().map(|score| if range > 0 { scaled(score) } else { 0 }).collect()
}
