//! InterPodAffinity: the pod's required affinity and anti-affinity, and that of others against it.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use itertools::Itertools;

use crate::cluster::api::PodTerm;
use crate::cluster::{Cluster, Cohort, DomainId, Gap, Kind, Pod, Str, Topology};
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods};
use crate::fit::{Domain, FilterStatus, PodSample, Reason, TermScope, Verdict};
use crate::merge::Constraint;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        match constraint {
            Constraint::Affinity(term) => rules.add(place, AffinityRule::new(context, place, term)),
            Constraint::AntiAffinity(term) => rules.add(place, AntiAffinityRule::new(context, term)),
            Constraint::ExistingAntiAffinity => rules.add(place, ExistingAntiAffinity::new(context)),
            _ => {}
        }
    }
}

/// Where some pods are, by the domains of one key.
struct PodsByDomain {
    key: Str,
    topology: Arc<Topology>,
    pods: HashMap<DomainId, (Vec<Arc<Pod>>, OnceLock<PodSample>)>,
}

impl PodsByDomain {
    fn new<'a>(cluster: &Cluster, key: &Str, cohorts: impl IntoIterator<Item = &'a Cohort<'a>>) -> Self {
        let topology = cluster.nodes().topology(key);
        let mut pods: HashMap<DomainId, (Vec<Arc<Pod>>, _)> = HashMap::default();
        for member in cohorts.into_iter().flat_map(|cohort| cohort.members) {
            if let Some(domain) = topology.domain_of(member.node) {
                pods.entry(domain).or_default().0.push(member.pod.clone());
            }
        }
        Self { key: key.clone(), topology, pods }
    }

    /// The pods in the site's domain, as `weigh` counts the supposed changes. `None` without the key.
    #[inline]
    fn count(&self, site: &Site, weigh: impl Fn(&Pod) -> i64) -> Option<i64> {
        let domain = self.topology.domain_of(site.id)?;
        Some(self.pods.get(&domain).map_or(0, |(pods, _)| pods.len() as i64) + site.change(weigh))
    }

    fn has_none_below(&self, priority: i32) -> bool {
        self.pods.values().flat_map(|(pods, _)| pods).all(|pod| pod.priority() >= priority)
    }

    fn add(&mut self, site: &Site, pod: &Arc<Pod>) {
        if let Some(domain) = self.topology.domain_of(site.id) {
            let (pods, crowd) = self.pods.entry(domain).or_default();
            pods.push(pod.clone());
            crowd.take();
        }
    }

    fn domain(&self, site: &Site) -> Option<Domain> {
        Some(Domain {
            key: self.key.clone(),
            value: self.topology.value(self.topology.domain_of(site.id)?).clone(),
        })
    }

    /// The pods in the site's domain, if there are any.
    fn crowd(&self, site: &Site, counts: impl Fn(&Pod) -> bool) -> Option<(Domain, PodSample)> {
        let crowd = match self.pods.get(&self.topology.domain_of(site.id)?) {
            // A zone's crowd is the same for each of its nodes, and can be large.
            Some((pods, known)) if site.added.is_empty() && site.removed.is_empty() => {
                known.get_or_init(|| PodSample::of(pods.iter())).clone()
            }
            found => PodSample::of(
                site.with_changes(found.map_or(&[], |(pods, _)| pods)).filter(|pod| counts(pod)),
            ),
        };
        Some((self.domain(site)?, crowd)).filter(|(_, crowd)| crowd.count > 0)
    }
}

fn matches(cluster: &Cluster, term: &PodTerm, home: &Str, pod: &Pod) -> bool {
    TermScope { term, home }.matches(cluster, pod).unwrap_or(false)
}

/// One required affinity term. Only pods that match all the pod's terms at once count.
struct AffinityRule {
    terms: Vec<PodTerm>,
    home: Str,
    presence: PodsByDomain,
    /// Matching pods on nodes with any of the terms' keys.
    anywhere: i64,
    matches_itself: bool,
    gap: Option<Gap>,
}

impl AffinityRule {
    fn new(context: Context, place: usize, term: &PodTerm) -> Self {
        let (cluster, home) = (context.cluster, context.pod.namespace());
        let terms = context.constraints().filter_map(|(other, constraint)| match constraint {
            Constraint::Affinity(term) if other == place || context.sourced(other).on => Some(term.clone()),
            _ => None,
        });
        let terms = terms.collect_vec();
        let (mut cohorts, mut gap) = TermScope { term, home }.cohorts(cluster);
        let mut matches_all = |pod: &Pod| {
            let each = terms.iter().map(|term| TermScope { term, home }.matches(cluster, pod));
            each.process_results(|mut each| each.all(|matches| matches)).unwrap_or_else(|unknown| {
                gap.get_or_insert(unknown);
                false
            })
        };
        if terms.iter().flat_map(|term| &term.label_selector).any(|selector| selector.names_identity()) {
            cohorts = cohorts.into_iter().flat_map(Cohort::singly).collect();
        }
        cohorts.retain(|cohort| cohort.members.first().is_some_and(|member| matches_all(&member.pod)));
        let matches_itself = matches_all(context.pod);
        let keys = terms.iter().map(|term| cluster.nodes().topology(&term.topology_key)).collect_vec();
        let members = cohorts.iter().flat_map(|cohort| cohort.members);
        let anywhere = members
            .filter(|member| keys.iter().any(|key| key.domain_of(member.node).is_some()))
            .count() as i64;
        let presence = PodsByDomain::new(cluster, &term.topology_key, &cohorts);
        Self { terms, home: home.clone(), presence, anywhere, matches_itself, gap }
    }
}

impl Rule for AffinityRule {
    fn count_in(&mut self, site: &Site, replica: &Arc<Pod>) {
        if self.matches_itself {
            self.presence.add(site, replica);
            self.anywhere += 1;
        }
    }

    fn check(&self, site: &Site) -> Verdict {
        let weigh =
            |pod: &Pod| i64::from(self.terms.iter().all(|term| matches(site.cluster, term, &self.home, pod)));
        match self.presence.count(site, weigh) {
            None => Verdict::Mismatch(FilterStatus::PodAffinity),
            Some(1..) => Verdict::Match,
            Some(_) if self.gap.is_some() => Verdict::Unknown,
            // The first of a set of pods that want each other may go anywhere.
            Some(_) => Verdict::passing_if(
                self.matches_itself && self.anywhere + site.change(weigh) == 0,
                FilterStatus::PodAffinity,
            ),
        }
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        Some(match (self.presence.domain(site), &self.gap) {
            (None, _) => Reason::MissingTopologyKey(self.presence.key.clone()),
            (Some(_), Some(gap)) => gap.clone().into(),
            (Some(domain), None) => Reason::NoCompanion(domain),
        })
    }
}

/// One required anti-affinity term.
struct AntiAffinityRule {
    term: PodTerm,
    home: Str,
    presence: PodsByDomain,
    gap: Option<Gap>,
}

impl AntiAffinityRule {
    fn new(context: Context, term: &PodTerm) -> Self {
        let home = context.pod.namespace();
        let (cohorts, gap) = TermScope { term, home }.cohorts(context.cluster);
        let presence = PodsByDomain::new(context.cluster, &term.topology_key, &cohorts);
        Self { term: term.clone(), home: home.clone(), presence, gap }
    }

    fn avoids(&self, site: &Site, pod: &Pod) -> bool {
        matches(site.cluster, &self.term, &self.home, pod)
    }
}

impl Rule for AntiAffinityRule {
    fn count_in(&mut self, site: &Site, replica: &Arc<Pod>) {
        if self.avoids(site, replica) {
            self.presence.add(site, replica);
        }
    }

    #[inline]
    fn check(&self, site: &Site) -> Verdict {
        match self.presence.count(site, |pod| self.avoids(site, pod).into()) {
            None => Verdict::NotApplicable,
            Some(count) => {
                Verdict::passing_if(count <= 0, FilterStatus::AntiAffinity).unless_unseen(self.gap.as_ref())
            }
        }
    }

    fn outlasts_eviction(&self, _: &Cluster, priority: i32) -> bool {
        self.presence.has_none_below(priority)
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        let crowd = self.presence.crowd(site, |pod| self.avoids(site, pod));
        crowd
            .map(|(domain, crowd)| Reason::Avoided(domain, crowd))
            .or_else(|| self.gap.clone().map(Reason::from))
    }
}

/// The required anti-affinity of the pods that are already placed. Their classes play no part.
struct ExistingAntiAffinity {
    pod: Arc<Pod>,
    presences: Vec<PodsByDomain>,
    gap: Option<Gap>,
    unseen: Arc<UnseenPods>,
}

impl ExistingAntiAffinity {
    fn new(context: Context) -> Self {
        let (cluster, mut gap) = (context.cluster, None);
        let mut by_key: HashMap<&Str, Vec<Cohort>> = HashMap::default();
        for cohort in cluster.cohorts_with_terms_on(context.pod) {
            for term in &cohort.template.spec.affinity.pod_anti_affinity.required {
                match (TermScope { term, home: &cohort.template.namespace }).matches(cluster, context.pod) {
                    Ok(true) => by_key.entry(&term.topology_key).or_default().push(cohort),
                    Ok(false) => {}
                    Err(unknown) => gap = Some(unknown),
                }
            }
        }
        if !by_key.is_empty() {
            gap = gap.or_else(|| cluster.gap(Kind::Node, None));
        }
        let presences = by_key
            .iter()
            .sorted_by_key(|(key, _)| **key)
            .map(|(key, cohorts)| PodsByDomain::new(cluster, key, cohorts));
        Self { pod: context.pod.clone(), presences: presences.collect(), gap, unseen: context.unseen.clone() }
    }

    /// The keys by which another pod keeps this one away from the site.
    fn keys_against<'a>(&'a self, site: &'a Site, other: &'a Pod) -> impl Iterator<Item = &'a Str> {
        let terms = other.spec().affinity.pod_anti_affinity.required.iter();
        terms
            .filter(|term| matches(site.cluster, term, other.namespace(), &self.pod))
            .map(|term| &term.topology_key)
            .filter(|key| site.host().labels().contains(key))
    }
}

impl Rule for ExistingAntiAffinity {
    fn only_gains_by_eviction(&self) -> bool {
        true
    }

    fn count_in(&mut self, site: &Site, replica: &Arc<Pod>) {
        for key in self.keys_against(site, replica).cloned().collect_vec() {
            let known = self.presences.iter().position(|presence| presence.key == key);
            let place = known.unwrap_or_else(|| {
                self.presences.push(PodsByDomain::new(site.cluster, &key, []));
                self.presences.len() - 1
            });
            self.presences[place].add(site, replica);
        }
    }

    #[inline]
    fn check(&self, site: &Site) -> Verdict {
        let placed: i64 = self.presences.iter().filter_map(|presence| presence.count(site, |_| 0)).sum();
        let against = placed + site.change(|pod| self.keys_against(site, pod).count() as i64);
        Verdict::passing_if(against <= 0, FilterStatus::Repelled)
            .unless_unseen(self.gap.as_ref().or(self.unseen.on(site.id)))
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        let of_added = site.added.iter().flat_map(|pod| self.keys_against(site, pod));
        let of_added = of_added.map(|key| PodsByDomain::new(site.cluster, key, [])).collect_vec();
        let crowd = self.presences.iter().chain(&of_added).find_map(|presence| {
            presence.crowd(site, |pod| self.keys_against(site, pod).any(|key| *key == presence.key))
        });
        crowd
            .map(|(domain, crowd)| Reason::Repelled(domain, crowd))
            .or_else(|| self.gap.clone().map(Reason::from))
    }
}
