//! Changes to a pod that let a pool make its node.

use super::domains::Reason;
use super::failure::Failure;
use super::fleet::Fleet;
use super::keys::stable;
use super::trial::Trial;
use crate::cluster::api::{InclusionPolicy, Taint};
use crate::cluster::near_miss::misspelt;
use crate::cluster::{Pod, Requirement};
use crate::remedy::{Edit, Holder, Loosening, Side, lower};
use itertools::Itertools;

const MOST_WAYS: usize = 3;

/// Changes to the pod, each of which would do away with all of one pool's failures.
pub fn edits(fleet: &Fleet, trial: &Trial, pod: &Pod) -> Vec<Vec<Edit>> {
    let each = trial.failures.iter().map(|failure| edits_for(fleet, trial, pod, failure));
    each.multi_cartesian_product().filter(|edits| !edits.is_empty()).take(MOST_WAYS).collect()
}

fn edits_for(fleet: &Fleet, trial: &Trial, pod: &Pod, failure: &Failure) -> Vec<Edit> {
    let (holder, spec) = (Holder::Pod, pod.spec());
    match failure {
        Failure::Taint(taint) => {
            vec![Edit::Tolerate { taint: Taint { time_added: None, ..taint.clone() }, is_meant: false }]
        }
        Failure::Label { key, offered, claim: None, .. } => {
            if let Some((key, value)) = spec.node_selector.iter().find(|(own, _)| stable(own) == *key) {
                let meant = match offered {
                    Some(offered) => offered
                        .listed()
                        .and_then(|listed| misspelt(value, listed))
                        .map(|value| Requirement::equals(key, value)),
                    None => misspelt(key, trial.pool.requirements.iter().map(|(key, _)| key))
                        .map(|key| Requirement::equals(key, value)),
                };
                return vec![match meant {
                    Some(to) => Edit::CorrectLabel { holder, from: Requirement::equals(key, value), to },
                    None => Edit::DropLabel { holder, key: key.clone(), value: value.clone() },
                }];
            }
            let last = spec
                .affinity
                .node_affinity
                .required
                .iter()
                .flat_map(|required| required.terms.iter().enumerate())
                .last();
            let rule = last.and_then(|(term, rules)| {
                Some((term, rules.match_expressions.iter().find(|rule| stable(&rule.key) == *key)?.clone()))
            });
            Vec::from_iter(rule.map(|(term, rule)| Edit::DropFromTerm { holder, term, rule }))
        }
        Failure::Domain(rule) => match &rule.reason {
            Reason::Spread(spread) => {
                let honouring =
                    (spread.node_taints_policy != InclusionPolicy::Honor).then_some(Loosening::HonorTaints);
                let ways = honouring.into_iter().chain([Loosening::ScheduleAnyway]);
                ways.map(|how| Edit::LoosenSpread { holder: holder.clone(), spread: spread.clone(), how })
                    .collect()
            }
            Reason::Affinity(term) => {
                vec![Edit::PreferPods { holder, side: Side::Affinity, term: term.clone() }]
            }
            Reason::AntiAffinity(term) => {
                vec![Edit::PreferPods { holder, side: Side::AntiAffinity, term: term.clone() }]
            }
            Reason::Repelled => Vec::new(),
        },
        Failure::TooLarge { resource, needs, most: most @ 1.., .. } => Vec::from_iter(lower(
            fleet.cluster,
            pod,
            resource,
            pod.demand().requests.get(resource) - (needs - most),
        )),
        _ => Vec::new(),
    }
}
