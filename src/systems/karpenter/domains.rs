//! The zones, and other domains, that spread and pod affinity leave to a new node.
//!
//! Unlike the scheduler, Karpenter also counts each domain that any pool in service offers.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::attempts::Attempt;
use super::fleet::Fleet;
use super::keys::stable;
use super::requirements::Values;
use crate::cluster::api::{InclusionPolicy, PodTerm, Spread};
use crate::cluster::{Cluster, HOSTNAME_LABEL, Member, NodeSet, Operator, Pod, Str};
use crate::fit::TermScope;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Spread(Spread),
    Affinity(PodTerm),
    AntiAffinity(PodTerm),
    /// The anti-affinity of pods that are there already.
    Repelled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DomainRule {
    pub reason: Reason,
    pub key: Str,
    /// The emptiest first.
    pub allowed: Values,
}

pub fn rules(fleet: &Fleet, pod: &Pod, attempt: &Attempt) -> Vec<DomainRule> {
    let (cluster, mut rules) = (fleet.cluster, Vec::new());
    let mut add = |reason, key: &Str, allowed| rules.push(DomainRule { reason, key: stable(key), allowed });
    // A new node is a domain of its own, with no pod in it.
    for spread in attempt.spreads.iter().filter(|spread| spread.topology_key != HOSTNAME_LABEL) {
        add(Reason::Spread(spread.clone()), &spread.topology_key, within_skew(fleet, pod, attempt, spread));
    }
    for term in &attempt.affinity {
        let (taken, scope) = (occupied(cluster, pod, term), TermScope { term, home: pod.namespace() });
        if !taken.is_empty() || scope.matches(cluster, pod) != Ok(true) {
            add(Reason::Affinity(term.clone()), &term.topology_key, Values::Only(taken));
        }
    }
    for term in attempt.anti_affinity.iter().filter(|term| term.topology_key != HOSTNAME_LABEL) {
        let taken = occupied(cluster, pod, term);
        if !taken.is_empty() {
            add(Reason::AntiAffinity(term.clone()), &term.topology_key, Values::none_of(taken));
        }
    }
    for cohort in cluster.cohorts_with_terms_on(pod) {
        for term in cohort
            .template
            .spec
            .affinity
            .pod_anti_affinity
            .required
            .iter()
            .filter(|term| term.topology_key != HOSTNAME_LABEL)
        {
            let taken = || domains_of(cluster, &term.topology_key, cohort.members.iter());
            if (TermScope { term, home: &cohort.template.namespace }).matches(cluster, pod) == Ok(true)
                && !taken().is_empty()
            {
                add(Reason::Repelled, &term.topology_key, Values::none_of(taken()));
            }
        }
    }
    rules
}

fn occupied(cluster: &Cluster, pod: &Pod, term: &PodTerm) -> Vec<Str> {
    let (cohorts, _) = TermScope { term, home: pod.namespace() }.cohorts(cluster);
    domains_of(cluster, &term.topology_key, cohorts.iter().flat_map(|cohort| cohort.members))
}

fn domains_of<'a>(cluster: &Cluster, key: &str, members: impl Iterator<Item = &'a Member>) -> Vec<Str> {
    let topology = cluster.nodes().topology(key);
    let domains = members
        .filter(|member| !member.pod.is_terminating())
        .filter_map(|member| topology.domain_of(member.node));
    domains.unique().map(|domain| topology.value(domain).clone()).sorted().collect()
}

/// A domain is allowed if its count + the pod itself - the least count is at most `maxSkew`.
fn within_skew(fleet: &Fleet, pod: &Pod, attempt: &Attempt, spread: &Spread) -> Values {
    let (cluster, key) = (fleet.cluster, stable(&spread.topology_key));
    let (topology, nodes) =
        (cluster.nodes().topology(&spread.topology_key), counted_nodes(cluster, pod, spread));
    let is_usable = |taints: &[crate::cluster::api::Taint]| {
        spread.node_taints_policy != InclusionPolicy::Honor
            || taints.iter().all(|taint| !taint.blocks_scheduling() || pod.spec().tolerates(taint))
    };
    let pools = fleet.pools.iter().filter(|pool| pool.is_in_service() && is_usable(pool.taints()));
    let mut counts: BTreeMap<Str, i64> =
        pools.flat_map(|pool| pool.domains(&key)).map(|domain| (domain, 0)).collect();
    let mut of_nodes = vec![None; topology.id_limit()];
    nodes.ones().filter_map(|node| topology.domain_of(node)).for_each(|domain| of_nodes[domain] = Some(0));
    let mut selector = spread.label_selector.clone();
    selector
        .iter_mut()
        .for_each(|selector| selector.add_label_keys(&spread.match_label_keys, &Operator::In, pod.labels()));
    let members = selector
        .iter()
        .flat_map(|selector| cluster.cohorts_matching(Some(pod.namespace()), selector))
        .flat_map(|cohort| cohort.members);
    for member in members.filter(|member| nodes.contains(member.node) && !member.pod.is_terminating()) {
        topology
            .domain_of(member.node)
            .into_iter()
            .for_each(|domain| *of_nodes[domain].get_or_insert(0) += 1);
    }
    counts.extend(
        of_nodes
            .iter()
            .enumerate()
            .filter_map(|(domain, count)| Some((topology.value(domain).clone(), (*count)?))),
    );
    counts.retain(|domain, _| attempt.required.or_any(&key).has(domain));
    let is_too_few = (counts.len() as i64) < i64::from(spread.min_domains.unwrap_or(0));
    let least = counts.values().min().copied().filter(|_| !is_too_few).unwrap_or(0);
    let itself = i64::from(selector.is_some_and(|selector| selector.matches(pod.labels())));
    if counts.is_empty() {
        // Only the cloud knows this key's values.
        return Values::ANY;
    }
    let allowed = counts.into_iter().filter(|(_, count)| count + itself - least <= spread.max_skew.into());
    Values::Only(allowed.sorted_by_key(|(_, count)| *count).map(|(domain, _)| domain).collect())
}

fn counted_nodes(cluster: &Cluster, pod: &Pod, spread: &Spread) -> NodeSet {
    let (all, spec) = (cluster.nodes(), pod.spec());
    let mut nodes = all.all().clone();
    if spread.node_affinity_policy != InclusionPolicy::Ignore {
        spec.node_selector.iter().for_each(|(key, value)| nodes &= all.with_label(key, value));
        spec.affinity.node_affinity.required.iter().for_each(|required| nodes &= all.matching(required));
    }
    if spread.node_taints_policy == InclusionPolicy::Honor {
        all.of(all.marked())
            .filter(|host| spec.untolerated(&host.node).next().is_some())
            .for_each(|host| nodes.remove(host.id));
    }
    nodes
}
