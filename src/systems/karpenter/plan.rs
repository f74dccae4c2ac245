//! What Karpenter does for a pod: first the claims that are on their way, then the pools by weight.

use itertools::Itertools;

use super::api::NodeClaim;
use super::attempts::{Attempt, Unsupported, Wishes};
use super::domains;
use super::failure::Failure;
use super::fleet::{Daemon, Fleet};
use super::keys::{Cloud, INITIALIZED, REGISTERED};
use super::requirements::{Requirements, Values};
use super::trial::{Ask, Trial};
use crate::answer::Prospect;
use crate::cluster::api::{Taint, TaintEffect};
use crate::cluster::{Pod, Resources, Str};
use crate::simulate::pods_per_node;

/// A claim that is not initialised, and has room for the pod.
pub struct Seat<'a> {
    pub claim: &'a NodeClaim,
    pub requirements: Requirements,
    pub room: Resources,
    pub hangs: bool,
}

pub struct Plan<'a> {
    /// Those that do not hang first.
    pub seats: Vec<Seat<'a>>,
    /// For each pool its most hopeful trial, or its last. In the order in which they come to be chosen.
    pub trials: Vec<Trial<'a>>,
    /// A claim and the node that its local volume is on.
    pub local_volume: Option<(Str, Str)>,
    fleet: &'a Fleet<'a>,
}

impl<'a> Plan<'a> {
    pub fn of(fleet: &'a Fleet<'a>, pod: &Pod, closed_zones: &[Str]) -> Result<Self, Unsupported> {
        let Wishes { mut attempts, volumes } = Wishes::of(fleet, pod)?;
        if fleet
            .pools
            .iter()
            .flat_map(|pool| pool.taints())
            .all(|taint| taint.effect != TaintEffect::PreferNoSchedule)
        {
            attempts.retain(|attempt: &Attempt| attempt.minds_soft_taints);
        }
        let (mut seats, mut best) = (Vec::<Seat>::new(), Vec::<(usize, Trial)>::new());
        for (number, attempt) in attempts.iter().enumerate() {
            let domains = domains::rules(fleet, pod, attempt);
            let ask = Ask { pod, attempt, volumes: &volumes, domains: &domains, closed_zones };
            seats.extend(fleet.arriving.iter().filter_map(|claim| Seat::on(fleet, claim, ask)));
            for (place, pool) in fleet.pools.iter().enumerate() {
                match best.get_mut(place) {
                    None => best.push((number, Trial::of(fleet, pool, ask))),
                    Some((_, earlier)) if earlier.is_viable() => {}
                    Some(earlier) => {
                        let trial = Trial::of(fleet, pool, ask);
                        if trial.is_viable() || !earlier.1.failures.is_empty() {
                            *earlier = (number, trial);
                        }
                    }
                }
            }
        }
        Ok(Self {
            seats: seats
                .into_iter()
                .unique_by(|seat| seat.claim.name())
                .sorted_by_key(|seat| seat.hangs)
                .collect(),
            trials: best.into_iter().sorted_by_key(|(number, _)| *number).map(|(_, trial)| trial).collect(),
            local_volume: volumes.into_iter().find_map(|volume| Some((volume.claim, volume.host?))),
            fleet,
        })
    }

    /// Of one pool, were there no claim on its way.
    pub fn prospect_of(&self, trial: &Trial) -> Prospect {
        let is_troubled =
            || trial.pool.registration_failure().is_some() || !self.fleet.refusals(trial.pool).is_empty();
        match () {
            () if !trial.failures.is_empty() => Prospect::Never,
            () if is_troubled() => Prospect::Stalled,
            () if !trial.is_viable() => Prospect::Unknown,
            () if self.fleet.stuck_claim().is_some() => Prospect::Stalled,
            () => Prospect::Possible,
        }
    }

    /// The place of the trial that decides. A pool whose nodes never join is chosen again and again,
    /// while one that the cloud has turned down gives way to the next.
    pub fn chosen(&self) -> Option<usize> {
        let rank = |trial: &Trial| match self.prospect_of(trial) {
            Prospect::Stalled if self.fleet.refusals(trial.pool).is_empty() => (Prospect::Possible, 0),
            prospect => (prospect, trial.failures.iter().map(Failure::distance).sum()),
        };
        self.trials.iter().map(rank).position_min()
    }

    /// How many of these pods the claims on their way hold.
    pub fn seated(&self, pod: &Pod) -> usize {
        self.seats
            .iter()
            .filter(|seat| !seat.hangs)
            .map(|seat| pods_per_node(&seat.room, pod))
            .fold(0, usize::saturating_add)
    }
}

impl<'a> Seat<'a> {
    /// Startup taints do not count. A claim that has not launched is known by what it was made for.
    fn on(fleet: &Fleet, claim: &'a NodeClaim, ask: Ask) -> Option<Self> {
        let tolerates = |spec: &crate::cluster::api::PodSpec| {
            claim
                .spec
                .taints
                .iter()
                .filter(|taint| Taint::blocks_scheduling(taint))
                .all(|taint| spec.tolerates(taint))
        };
        if !tolerates(ask.pod.spec()) {
            return None;
        }
        let (rules, size) = match claim.is_launched() {
            true => (&[][..], &claim.status.allocatable),
            false => (&claim.spec.requirements[..], &claim.spec.resources.requests),
        };
        let mut requirements = Requirements::of_rules(rules).with_labels(&claim.metadata.labels);
        [REGISTERED, INITIALIZED]
            .into_iter()
            .for_each(|key| requirements.add(&Str::new_static(key), Values::one("true")));
        let is_open = |key: &str| {
            !claim.is_launched() && Cloud::of(&claim.spec.node_class_ref.group).is_well_known(key)
        };
        let suits = |wanted: &Requirements| requirements.allows_all(wanted, is_open);
        let is_compatible = suits(&ask.attempt.requirements)
            && ask.volumes.iter().all(|volume| volume.host.is_none() && volume.terms.iter().any(suits))
            && ask.domains.iter().all(|rule| {
                !rule.allowed.is_empty() && requirements.allows(&rule.key, &rule.allowed, is_open(&rule.key))
            })
            && ask
                .closed_zones
                .iter()
                .all(|zone| !claim.metadata.labels.has(crate::cluster::ZONE_LABEL, zone));
        let runs = |daemon: &&Daemon| {
            tolerates(&daemon.spec)
                && daemon.terms.iter().any(|term| requirements.allows_all(term, |_| false))
        };
        let mut room = fleet
            .daemons
            .iter()
            .filter(runs)
            .fold(Resources::from(size), |room, daemon| room.less(&daemon.requests));
        let residents =
            fleet.cluster.nodes().find(&claim.status.node_name).into_iter().flat_map(|host| &host.pods);
        residents
            .filter(|pod| !pod.is_tied_to_node())
            .for_each(|pod| room = room.less(&pod.demand().requests));
        if !is_compatible || room.holds(&ask.pod.demand().requests) == 0 {
            return None;
        }
        ask.attempt.requirements.iter().for_each(|(key, values)| requirements.add(key, values.clone()));
        Some(Self { claim, requirements, room, hangs: fleet.hangs(claim) })
    }
}
