//! One pool against one attempt of a pod. Every check runs, so that each reason is known.

use itertools::Itertools;

use super::attempts::{Attempt, Volume};
use super::bounds::{Bounds, names};
use super::catalogue::InstanceType;
use super::domains::DomainRule;
use super::failure::Failure;
use super::fleet::{Daemon, Fleet};
use super::keys::{ARCH, CAPACITY_TYPE, OS};
use super::pool::{NODES, Pool};
use super::requirements::{Requirements, Values};
use crate::cluster::api::TaintEffect;
use crate::cluster::{CPU, Pod, Release, Resources, Str, ZONE_LABEL};
use crate::simulate::pods_per_node;

/// What is asked of each pool in one attempt.
#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub pod: &'a Pod,
    pub attempt: &'a Attempt,
    pub volumes: &'a [Volume],
    pub domains: &'a [DomainRule],
    pub closed_zones: &'a [Str],
}

/// A type that has the labels, and holds the pod.
pub struct Choice<'a> {
    pub kind: &'a InstanceType<'a>,
    /// What the DaemonSets leave.
    pub room: Resources,
    /// How many the limits allow, which may be none.
    pub most: usize,
}

/// What only the cloud knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    Type,
    Zone(Values),
    Reservation,
    MinValues(Str),
}

pub struct Trial<'a> {
    pub pool: &'a Pool<'a>,
    /// What the pool, the pod, its volumes and its domains have in common.
    pub requirements: Requirements,
    pub failures: Vec<Failure>,
    pub choices: Vec<Choice<'a>>,
    pub doubt: Option<Doubt>,
    /// With the DaemonSets that each of its nodes runs.
    pub needs: Resources,
}

impl<'a> Trial<'a> {
    pub fn of(fleet: &'a Fleet<'a>, pool: &'a Pool<'a>, ask: Ask) -> Self {
        let (requirements, needs) = (pool.requirements.clone(), ask.pod.demand().requests.clone());
        let mut trial =
            Self { pool, requirements, failures: Vec::new(), choices: Vec::new(), doubt: None, needs };
        trial.meet(&ask.attempt.requirements, None);
        let minded = pool
            .taints()
            .iter()
            .filter(|taint| ask.attempt.minds_soft_taints || taint.effect != TaintEffect::PreferNoSchedule);
        trial
            .failures
            .extend(minded.filter(|taint| !ask.pod.spec().tolerates(taint)).cloned().map(Failure::Taint));
        for Volume { claim, terms, .. } in ask.volumes {
            let is_reachable = |term: &&Requirements| {
                trial.requirements.allows_all(term, |key| pool.cloud.is_well_known(key))
                    && pool
                        .zones(&trial.requirements)
                        .is_none_or(|zones| zones.iter().any(|zone| term.or_any(ZONE_LABEL).has(zone)))
            };
            terms
                .iter()
                .find(is_reachable)
                .or(terms.first())
                .into_iter()
                .for_each(|term| trial.meet(term, Some(claim)));
        }
        trial.place(fleet, ask);
        trial.size(fleet, ask.pod);
        trial.check_min_values(fleet, ask.attempt);
        trial.failures.extend(match () {
            () if pool.is_static() => Some(Failure::Static),
            () if pool.object.metadata.deletion_timestamp.is_some() => Some(Failure::Deleted),
            () => (!pool.is_in_service()).then_some(Failure::NotReady),
        });
        trial.failures.sort_by_key(Failure::hurdle);
        trial
    }

    /// Whether the cluster shows that it can make the node.
    pub fn is_viable(&self) -> bool {
        self.failures.is_empty() && self.doubt.is_none()
    }

    /// The type on which so many pods take the least, and how many nodes of it. One that the limits allow goes first.
    pub fn choice_for(&self, pod: &Pod, pods: usize, minds_limits: bool) -> Option<(&Choice<'a>, usize)> {
        let sized = self
            .choices
            .iter()
            .map(|choice| (choice, pods.div_ceil(pods_per_node(&choice.room, pod).max(1))));
        sized.filter(|(choice, _)| !minds_limits || choice.most > 0).min_by_key(|(choice, nodes)| {
            (
                minds_limits && choice.most < *nodes,
                *nodes as i128 * i128::from(choice.kind.capacity.cpu),
                *nodes,
            )
        })
    }

    /// Narrows the requirements by each set that is compatible.
    fn meet(&mut self, wanted: &Requirements, claim: Option<&Str>) {
        let zones_before = self.pool.zones(&self.requirements);
        for (key, values) in wanted.iter() {
            if self.requirements.allows(key, values, self.pool.cloud.is_well_known(key)) {
                self.requirements.add(key, values.clone());
            } else {
                let lacks_subnet = |zones: Vec<Str>| key == ZONE_LABEL && !values.meets(&Values::Only(zones));
                if self.pool.zones(&Requirements::default()).is_some_and(lacks_subnet) {
                    self.failures.push(Failure::NoSubnet { zones: values.clone(), claim: claim.cloned() });
                }
                let offered = self.requirements.get(key).cloned().map(Box::new);
                self.failures.push(Failure::Label {
                    key: key.clone(),
                    wanted: values.clone(),
                    offered,
                    claim: claim.cloned(),
                });
            }
        }
        let had_a_zone = claim.is_none() || zones_before.is_some_and(|zones| !zones.is_empty());
        if had_a_zone && self.pool.zones(&self.requirements).is_some_and(|zones| zones.is_empty()) {
            let zones = self
                .requirements
                .get(ZONE_LABEL)
                .unwrap_or_else(|| self.requirements.or_any(super::keys::ZONE_ID))
                .clone();
            self.failures.push(Failure::NoSubnet { zones, claim: claim.cloned() });
        }
    }

    /// Narrows the zones to those on offer, and then each domain by the rules on it.
    fn place(&mut self, fleet: &Fleet, ask: Ask) {
        let (cloud, zone) = (self.pool.cloud, Str::new_static(ZONE_LABEL));
        let offered = self.pool.zones(&self.requirements);
        offered
            .iter()
            .filter(|zones| !zones.is_empty())
            .for_each(|zones| self.requirements.add(&zone, Values::Only(zones.clone())));
        if let Some(images) = self.pool.architectures().map(Values::Only) {
            match self.requirements.or_any(ARCH) {
                wanted if wanted.meets(&images) => self.requirements.add(&Str::new_static(ARCH), images),
                wanted => self.failures.push(Failure::NoImage(wanted.clone())),
            }
        }
        for rule in ask.domains {
            if !rule.allowed.is_empty()
                && self.requirements.allows(&rule.key, &rule.allowed, cloud.is_well_known(&rule.key))
            {
                self.requirements.add(&rule.key, rule.allowed.clone());
            } else {
                self.failures.push(Failure::Domain(rule.clone().into()));
            }
        }
        if !ask.closed_zones.is_empty() {
            self.requirements.add(&zone, Values::none_of(ask.closed_zones.to_vec()));
            let zones = Values::Only(ask.closed_zones.to_vec());
            self.failures.extend(
                self.requirements
                    .or_any(ZONE_LABEL)
                    .is_empty()
                    .then_some(Failure::NoSubnet { zones, claim: None }),
            );
        }
        // Where the class names no zones, those of the pool's list and of the nodes are taken to be on offer.
        if let (None, Some(wanted)) =
            (offered, self.requirements.get(ZONE_LABEL).filter(|zones| !zones.is_empty()))
        {
            let seen = fleet
                .cluster
                .nodes()
                .topology(ZONE_LABEL)
                .values()
                .map(|(zone, _)| zone.clone())
                .sorted()
                .collect();
            let known = wanted.and(&Values::Only([self.pool.domains(ZONE_LABEL), seen].concat()));
            if known.is_empty() {
                self.doubt = Some(Doubt::Zone(wanted.clone()))
            } else {
                self.requirements.add(&zone, known)
            }
        }
        let capacity = self.requirements.or_any(CAPACITY_TYPE);
        let is_reserved =
            |(key, values): (&Str, &Values)| cloud.is_of_a_reservation(key) && !values.allows_absence();
        if !(capacity.has("on-demand") || capacity.has("spot")) || self.requirements.iter().any(is_reserved) {
            self.doubt = Some(Doubt::Reservation);
        }
    }

    fn size(&mut self, fleet: &'a Fleet<'a>, pod: &Pod) {
        let (pool, requests) = (self.pool, &pod.demand().requests);
        let tolerates = |daemon: &&Daemon| {
            pool.taints().iter().all(|taint| !taint.blocks_scheduling() || daemon.spec.tolerates(taint))
        };
        let may_run = |daemon: &&Daemon| {
            daemon
                .terms
                .iter()
                .any(|term| self.requirements.allows_all(term, |key| pool.cloud.is_well_known(key)))
        };
        let (always, by_type): (Vec<_>, Vec<_>) = fleet
            .daemons
            .iter()
            .filter(tolerates)
            .filter(may_run)
            .partition(|daemon| self.always_runs(daemon));
        let mut overhead = Resources::default();
        always.iter().for_each(|daemon| overhead.add(&daemon.requests));
        self.needs.add(&overhead);
        for port in pod.spec().host_ports(Release::NEWEST) {
            let holder = always
                .iter()
                .find(|daemon| daemon.spec.host_ports(Release::NEWEST).any(|held| held.clashes_with(port)));
            self.failures.extend(holder.map(|daemon| Failure::Port(port.host_port, daemon.key.clone())));
        }
        let meets = |kind: &InstanceType, term: &Requirements| {
            term.iter()
                .filter(|(key, _)| pool.cloud.is_of_the_type(key))
                .all(|(key, values)| kind.admitted_by(pool.cloud, key, values) != Some(false))
        };
        let room_on = |kind: &InstanceType| {
            let mut room = pool.within_class(&kind.allocatable).less(&overhead);
            for overlay in fleet
                .overlays
                .iter()
                .filter(|overlay| meets(kind, &Requirements::of_rules(&overlay.spec.requirements)))
            {
                overlay
                    .spec
                    .capacity
                    .iter()
                    .for_each(|(resource, amount)| room.set(resource, Resources::amount(resource, *amount)));
            }
            let running = by_type.iter().filter(|daemon| daemon.terms.iter().any(|term| meets(kind, term)));
            running.fold(room, |room, daemon| room.less(&daemon.requests))
        };
        let rules = self.requirements.iter().filter(|(key, _)| pool.cloud.is_of_the_type(key)).collect_vec();
        let choices = |types: &'a [InstanceType<'a>]| {
            let suiting = types.iter().filter(|kind| {
                kind.allocatable.cpu >= self.needs.cpu
                    && kind.class == *pool.class()
                    && kind.meets(pool.cloud, &rules) == Some(true)
            });
            let each =
                suiting.map(|kind| Choice { kind, room: room_on(kind), most: pool.allows(&kind.capacity) });
            each.filter(|choice| choice.room.holds(requests) > 0).collect_vec()
        };
        let is_open = |choices: &[Choice]| choices.iter().any(|choice| choice.most > 0);
        let mut found = if self.failures.is_empty() { choices(&fleet.types) } else { Vec::new() };
        // A resource that only a node's agents advertise is none that Karpenter counts on.
        if !is_open(&found) || !requests.others.is_empty() {
            let bounds = Bounds {
                fleet,
                pool,
                requirements: &self.requirements,
                requests,
                needs: &self.needs,
                room_on: &room_on,
            };
            self.failures.extend(bounds.failures());
        }
        // A name tells the CPUs, and nothing else that a limit might count.
        if !is_open(&found)
            && self.failures.is_empty()
            && pool.limits().all(|(resource, ..)| resource == CPU || resource == NODES)
        {
            found.extend(choices(fleet.named_types()));
        }
        self.doubt = self.doubt.take().or_else(|| (!is_open(&found)).then_some(Doubt::Type));
        self.choices = found;
    }

    /// Whether it runs on a node of any type and in any zone that is left.
    fn always_runs(&self, daemon: &Daemon) -> bool {
        let covers = |(key, wanted): (&Str, &Values)| match (
            self.requirements.get(key).map(Values::listed),
            key.as_str(),
        ) {
            (Some(Some([])), _) => wanted.allows_absence(),
            (Some(Some(left)), _) => left.iter().all(|value| wanted.has(value)),
            (None, OS) => wanted.has("linux"),
            (_, ARCH) => wanted.has("amd64") && wanted.has("arm64"),
            (left, _) => left.is_none() && !self.pool.cloud.is_well_known(key) && wanted.allows_absence(),
        };
        daemon.terms.iter().any(|term| term.iter().all(covers))
    }

    fn check_min_values(&mut self, fleet: &Fleet, attempt: &Attempt) {
        let cloud = self.pool.cloud;
        let rules =
            self.pool.object.spec.template.spec.requirements.iter().filter(|rule| rule.min_values > 1);
        for rule in
            rules.filter(|_| fleet.setting("MIN_VALUES_POLICY").is_none_or(|policy| policy != "BestEffort"))
        {
            let (key, least) = (&rule.key, rule.min_values);
            if !cloud.is_of_the_type(key) && self.requirements.or_any(key).listed().is_none() {
                continue;
            }
            let values = self.requirements.or_any(key);
            let by_name = names(cloud, &self.requirements).and_then(|names| {
                names.iter().map(|name| cloud.labels_of_name(name).remove(key)).collect::<Option<Vec<_>>>()
            });
            let by_name = by_name.map(|all| all.iter().filter(|value| values.has(value)).unique().count());
            let left = by_name.into_iter().chain(values.listed().map(<[Str]>::len)).min();
            let is_narrowed = attempt
                .requirements
                .iter()
                .any(|(key, _)| cloud.is_of_the_type(key) && key != ARCH && key != OS);
            let seen =
                || self.choices.iter().filter_map(|choice| choice.kind.labels.get(key)).unique().count();
            match left {
                Some(left) if left < least as usize => {
                    self.failures.push(Failure::MinValues { key: key.clone(), least, left })
                }
                None if is_narrowed && seen() < least as usize => {
                    self.doubt = Some(Doubt::MinValues(key.clone()))
                }
                _ => {}
            }
        }
    }
}
