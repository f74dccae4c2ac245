//! PodTopologySpread, for `DoNotSchedule` constraints.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use crate::cluster::api::Spread;
use crate::cluster::{Cluster, DomainId, Gap, Kind, NodeSet, Pod, Str, Topology};
use crate::fit::rule::{Context, Rule, Rules, Site};
use crate::fit::{Domain, FilterStatus, Reason, Skew, Sweep, Verdict, spread_domains};
use crate::merge::{Constraint, Note, Origin};

pub fn prepare(context: Context, rules: &mut Rules) {
    let hard = context.constraints().filter_map(|(place, constraint)| match constraint {
        Constraint::Spread(spread) if spread.is_hard() => Some((place, spread)),
        _ => None,
    });
    let hard = hard.collect_vec();
    for &(place, spread) in &hard {
        // A node feeds the counts only if it has the keys of all the hard constraints.
        let mut nodes = context.cluster.nodes().all().clone();
        for (_, other) in hard.iter().filter(|(other, _)| *other == place || context.sourced(*other).on) {
            nodes &= spread_domains::with_key(context, &other.topology_key);
        }
        rules.add(
            place,
            SpreadRule::new(context, place, spread, spread_domains::included(context, spread, nodes)),
        );
    }
}

struct SpreadRule {
    spread: Spread,
    namespace: Str,
    topology: Arc<Topology>,
    counted_nodes: NodeSet,
    /// `None` for a domain without a counted node.
    counts: Vec<Option<i64>>,
    /// The two emptiest domains. Supposed changes touch one domain, so two give the minimum.
    emptiest: Vec<(i64, DomainId)>,
    /// Every domain in that order, once replicas are being counted in.
    by_count: BTreeSet<(i64, DomainId)>,
    has_too_few_domains: bool,
    matches_itself: bool,
    gap: Option<Gap>,
    listing: OnceLock<Arc<[(Str, i64)]>>,
}

impl SpreadRule {
    fn new(context: Context, place: usize, spread: &Spread, counted_nodes: NodeSet) -> Self {
        let (cluster, pod) = (context.cluster, context.pod);
        let topology = cluster.nodes().topology(&spread.topology_key);
        let mut counts = topology
            .domains_among(&counted_nodes)
            .into_iter()
            .map(|is_counted| is_counted.then_some(0))
            .collect_vec();
        let members =
            spread_domains::counted(context, spread).filter(|member| counted_nodes.contains(member.node));
        for domain in members.filter_map(|member| topology.domain_of(member.node)) {
            *counts[domain].get_or_insert(0) += 1;
        }
        let domains = || counts.iter().enumerate().filter_map(|(domain, count)| Some(((*count)?, domain)));
        let selector_gap = context.merged.notes.iter().find_map(|note| match note {
            Note::DefaultSpreadUnknown(gap) if context.sourced(place).origin == Origin::Profile => {
                Some(gap.clone())
            }
            _ => None,
        });
        Self {
            emptiest: domains().k_smallest(2).collect(),
            by_count: BTreeSet::new(),
            has_too_few_domains: (domains().count() as i64)
                < i64::from(spread.min_domains.unwrap_or(1).max(1)),
            matches_itself: spread
                .label_selector
                .as_ref()
                .is_some_and(|selector| selector.matches(pod.labels())),
            gap: cluster
                .gap(Kind::Pod, Some(pod.namespace()))
                .or_else(|| cluster.gap(Kind::Node, None))
                .or(selector_gap),
            spread: spread.clone(),
            namespace: pod.namespace().clone(),
            listing: OnceLock::new(),
            topology,
            counted_nodes,
            counts,
        }
    }

    /// How the site's supposed pods change the count of its domain.
    #[inline]
    fn change(&self, site: &Site) -> i64 {
        // Unlike the first count, the scheduler's adjustments go by labels alone.
        let matches = |pod: &Pod| {
            *pod.namespace() == self.namespace
                && self.spread.label_selector.as_ref().is_some_and(|selector| selector.matches(pod.labels()))
        };
        if self.counted_nodes.contains(site.id) { site.change(|pod| matches(pod).into()) } else { 0 }
    }

    fn allows(&self, domain: DomainId, change: i64) -> bool {
        self.count_and_skew(domain, change).1 <= self.spread.max_skew.into()
    }

    /// The domain's count, and count + self - minimum, which may not exceed `maxSkew`.
    #[inline]
    fn count_and_skew(&self, domain: DomainId, change: i64) -> (i64, i64) {
        let here = self.counts[domain].map(|count| count + change);
        let others = self.emptiest.iter().find(|(_, other)| *other != domain).map(|(count, _)| *count);
        let minimum =
            if self.has_too_few_domains { 0 } else { here.into_iter().chain(others).min().unwrap_or(0) };
        (here.unwrap_or(0), here.unwrap_or(0) + i64::from(self.matches_itself) - minimum)
    }

    fn listing(&self) -> Arc<[(Str, i64)]> {
        let named = |(domain, count): (DomainId, &Option<i64>)| {
            Some((self.topology.value(domain).clone(), (*count)?))
        };
        let sorted = || {
            self.counts.iter().enumerate().filter_map(named).sorted_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)))
        };
        self.listing.get_or_init(|| sorted().collect()).clone()
    }
}

impl Rule for SpreadRule {
    fn count_in(&mut self, site: &Site, _: &Arc<Pod>) {
        let selects = self.spread.label_selector.as_ref().is_some_and(|selector| !selector.is_empty());
        let is_counted = selects && self.matches_itself && self.counted_nodes.contains(site.id);
        let Some(domain) = self.topology.domain_of(site.id).filter(|_| is_counted) else { return };
        if self.by_count.is_empty() {
            let counts = self.counts.iter().enumerate();
            self.by_count.extend(counts.filter_map(|(domain, count)| Some(((*count)?, domain))));
        }
        let count = self.counts[domain].get_or_insert(0);
        self.by_count.remove(&(*count, domain));
        *count += 1;
        self.by_count.insert((*count, domain));
        self.emptiest = self.by_count.iter().copied().take(2).collect();
        self.listing.take();
    }

    #[inline]
    fn check(&self, site: &Site) -> Verdict {
        match self.topology.domain_of(site.id) {
            None => Verdict::Mismatch(FilterStatus::SpreadLabel),
            Some(_) if self.gap.is_some() => Verdict::Unknown,
            Some(domain) => Verdict::passing_if(self.allows(domain, self.change(site)), FilterStatus::Skew),
        }
    }

    fn sweep(&self, cluster: &Cluster) -> Sweep {
        let mut open = cluster.nodes().none();
        self.topology.add_nodes_where(&mut open, &|domain| self.gap.is_some() || self.allows(domain, 0));
        let mut failed = cluster.nodes().all().clone();
        failed.difference_with(&open);
        Sweep { failed, unknown: if self.gap.is_some() { open } else { cluster.nodes().none() } }
    }

    fn sweeps_quickly(&self) -> bool {
        self.topology.has_few_domains()
    }

    fn outlasts_eviction(&self, cluster: &Cluster, priority: i32) -> bool {
        let selectors = self.spread.label_selector.iter();
        let mut cohorts =
            selectors.flat_map(|selector| cluster.cohorts_matching(Some(&self.namespace), selector));
        cohorts.all(|cohort| cohort.template.spec.priority.unwrap_or(0) >= priority)
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        let key = self.spread.topology_key.clone();
        let Some(domain) = self.topology.domain_of(site.id) else {
            return Some(Reason::MissingTopologyKey(key));
        };
        if let Some(gap) = &self.gap {
            return Some(gap.clone().into());
        }
        let (count, skew) = self.count_and_skew(domain, self.change(site));
        Some(Reason::Skew(Skew {
            domain: Domain { key, value: self.topology.value(domain).clone() },
            count,
            skew,
            max_skew: self.spread.max_skew.into(),
            min_domains: self.spread.min_domains.filter(|_| self.has_too_few_domains).map(i64::from),
            counts: self.listing(),
        }))
    }
}
