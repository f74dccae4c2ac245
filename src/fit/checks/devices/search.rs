//! The scheduler's search for devices on one node: depth first over claims, requests, alternatives
//! and devices, where the first solution stands.

use itertools::Itertools;

use super::inventory::{DeviceId, Listed};
use super::offer::{Candidate, Offer, left_of};
use super::request::{Ask, PendingClaim, Selection};
use crate::cluster::api::Attribute;
use crate::cluster::{Behaviour, Quantity, ResourceList, Str};
use crate::fit::{DeviceError, Doubt, PoolFlaw};

/// Past this many tries on one node the answer is unknown. The scheduler gives up after 10 s.
const MOST_TRIES: usize = 20_000;
const MOST_IN_CLAIM: usize = 32;
/// Bounds the depth of the search over all of a pod's claims.
const MOST_IN_POD: usize = 256;

pub enum Outcome {
    Found(Vec<Pick>),
    NotFound,
    /// `is_certain` unless the scheduler, which takes slices in no fixed order, may find a solution first.
    Fails {
        claim: usize,
        request: Str,
        error: DeviceError,
        is_certain: bool,
    },
    Unknown(Doubt),
}

/// One device for one request.
pub struct Pick {
    pub claim: usize,
    /// The places of the request in its claim, and of the alternative in the request.
    pub place: (usize, usize),
    pub device: DeviceId,
    pub share: ResourceList,
}

/// An ask on this node.
struct Choice<'a> {
    claim: usize,
    place: (usize, usize),
    ask: &'a Ask,
    /// Those that are selected, or on which a selector gives no answer.
    candidates: Vec<Candidate>,
    wanted: usize,
}

#[derive(Clone, Copy)]
struct Taken<'a> {
    choice: &'a Choice<'a>,
    candidate: &'a Candidate,
    pays_counters: bool,
}

struct Search<'a> {
    offer: &'a Offer<'a>,
    claims: &'a [&'a PendingClaim],
    requests: &'a [Vec<Choice<'a>>],
    /// A device on which a selector fails is passed over, as by a scheduler that never comes to it.
    skips_failures: bool,
    taken: Vec<Taken<'a>>,
    /// Those that were turned down, and whose counters were never given back.
    leaked: Vec<DeviceId>,
    tries: usize,
}

/// An end to the whole search.
type Interrupted = Box<Outcome>;

pub fn solve(offer: &Offer, claims: &[&PendingClaim]) -> Outcome {
    let requests = match choices(offer, claims) {
        Ok(requests) => requests,
        Err(outcome) => return *outcome,
    };
    let candidates = || {
        requests
            .iter()
            .flatten()
            .flat_map(|choice| choice.candidates.iter().map(move |candidate| (choice, candidate)))
    };
    let unanswered = candidates().find(|(choice, candidate)| {
        candidate.selection != Selection::Selected && !offer.is_held(choice.ask, candidate)
    });
    let is_hopeless = |choice: &Choice| {
        let free = choice.candidates.iter().filter(|candidate| offer.is_free(choice.ask, candidate));
        !choice.ask.wants_all()
            && free.clone().count() < choice.wanted
            && free.clone().all(|candidate| !may_repeat(offer, candidate))
    };
    let may_be_interrupted = unanswered.is_some()
        || candidates().any(|(choice, _)| choice.ask.wants_all() && !choice.ask.constraints.is_empty());
    if !may_be_interrupted && requests.iter().any(|choices| choices.iter().all(is_hopeless)) {
        return Outcome::NotFound;
    }
    let run = |skips_failures| {
        Search {
            offer,
            claims,
            requests: &requests,
            skips_failures,
            taken: Vec::new(),
            leaked: Vec::new(),
            tries: 0,
        }
        .run()
    };
    let outcome = run(false);
    let has_order = offer.stock.release.has(Behaviour::WholePools)
        || candidates().map(|(_, candidate)| offer.listed(candidate).slice_name()).all_equal();
    match (unanswered, outcome) {
        (Some((choice, candidate)), Outcome::Found(_)) if !has_order => {
            *choice.interruption(&candidate.selection, false)
        }
        (Some(_), Outcome::Fails { claim, request, error, .. }) if !has_order => {
            Outcome::Fails { claim, request, error, is_certain: matches!(run(true), Outcome::NotFound) }
        }
        (_, outcome) => outcome,
    }
}

/// Until 1.36 a count can take one shared device several times.
fn may_repeat(offer: &Offer, candidate: &Candidate) -> bool {
    offer.listed(candidate).device().allow_multiple_allocations
        && offer.stock.release.has(Behaviour::CountRepeatsShares)
}

/// For each request of each claim, its alternatives. What the scheduler checks before it searches is checked here.
fn choices<'a>(offer: &Offer, claims: &[&'a PendingClaim]) -> Result<Vec<Vec<Choice<'a>>>, Interrupted> {
    let mut requests = Vec::new();
    for (claim, pending) in claims.iter().enumerate() {
        let mut least: usize = 0;
        for (request, asks) in pending.requests.iter().enumerate() {
            let each = asks
                .iter()
                .enumerate()
                .map(|(alternative, ask)| Choice::new(offer, claim, (request, alternative), ask));
            let choices: Vec<_> = each.try_collect()?;
            least = least.saturating_add(choices.iter().map(|choice| choice.wanted).min().unwrap_or(0));
            requests.push(choices);
        }
        if least > MOST_IN_CLAIM {
            return Err(Outcome::Fails {
                claim,
                request: Str::default(),
                error: DeviceError::TooMany(least),
                is_certain: true,
            }
            .into());
        }
    }
    if requests.len() > MOST_IN_POD {
        return Err(Outcome::Unknown(Doubt::NotModelled("so many device requests".into())).into());
    }
    Ok(requests)
}

impl<'a> Choice<'a> {
    fn new(offer: &Offer, claim: usize, place: (usize, usize), ask: &'a Ask) -> Result<Self, Interrupted> {
        let mut choice = Self { claim, place, ask, candidates: offer.candidates(ask), wanted: ask.count() };
        choice.candidates.retain(|candidate| {
            !matches!(candidate.selection, Selection::OtherClass | Selection::NotSelected)
        });
        if ask.wants_all() {
            if let Some(pool) = offer.pools.iter().find(|pool| pool.is_incomplete || pool.flaw.is_some()) {
                let error = DeviceError::AllOfUnfinishedPool {
                    pool: format!("{}/{}", pool.driver, pool.name).into(),
                    is_invalid: !pool.is_incomplete,
                };
                return Err(choice.failure(error, true));
            }
            if let Some(unanswered) =
                choice.candidates.iter().find(|candidate| candidate.selection != Selection::Selected)
            {
                return Err(choice.interruption(&unanswered.selection, true));
            }
            choice.candidates.retain(|candidate| offer.short_capacity(candidate).is_none());
            choice.wanted = choice.candidates.len();
        } else if let Some((pool, device)) =
            offer.pools.iter().filter(|pool| offer.stock.inventory.offers(pool)).find_map(|pool| {
                let Some(PoolFlaw::DeviceTwice(device)) = &pool.flaw else { return None };
                Some((pool.name.clone(), device.clone()))
            })
        {
            // The scheduler fails once it comes to that pool, which a solution in another may spare it.
            let has_other =
                choice.candidates.iter().any(|candidate| offer.listed(candidate).slice().pool.name != pool);
            return Err(choice.failure(DeviceError::DeviceTwice { pool, device }, !has_other));
        }
        Ok(choice)
    }

    fn failure(&self, error: DeviceError, is_certain: bool) -> Interrupted {
        Outcome::Fails { claim: self.claim, request: self.ask.name.clone(), error, is_certain }.into()
    }

    /// For a device on which a selector gives no answer.
    fn interruption(&self, selection: &Selection, is_certain: bool) -> Interrupted {
        match selection {
            Selection::Fails(error) => self.failure(error.clone(), is_certain),
            Selection::Unknown(doubt) => Outcome::Unknown(doubt.clone()).into(),
            Selection::OtherClass | Selection::NotSelected | Selection::Selected => Outcome::NotFound.into(),
        }
    }
}

impl<'a> Search<'a> {
    fn run(mut self) -> Outcome {
        let pick = |Taken { choice, candidate, .. }: &Taken| Pick {
            claim: choice.claim,
            place: choice.place,
            device: candidate.id,
            share: candidate.share.clone(),
        };
        match self.meets(0) {
            Ok(true) => Outcome::Found(self.taken.iter().map(pick).collect()),
            Ok(false) => Outcome::NotFound,
            Err(outcome) => *outcome,
        }
    }

    /// Whether this request and all the later ones can be met.
    fn meets(&mut self, request: usize) -> Result<bool, Interrupted> {
        let Some(choices) = self.requests.get(request) else { return Ok(true) };
        for choice in choices {
            let in_claim = self.taken.iter().filter(|taken| taken.choice.claim == choice.claim).count();
            if (1..=MOST_IN_CLAIM - in_claim).contains(&choice.wanted)
                && self.takes(request, choice, choice.wanted, 0)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `wanted` more devices, from the candidate `first` on, lead to a solution.
    fn takes(
        &mut self,
        request: usize,
        choice: &'a Choice<'a>,
        wanted: usize,
        first: usize,
    ) -> Result<bool, Interrupted> {
        if wanted == 0 {
            return self.meets(request + 1);
        }
        let tried = if choice.ask.wants_all() { 1 } else { usize::MAX };
        for (index, candidate) in choice.candidates.iter().enumerate().skip(first).take(tried) {
            self.tries += 1;
            if self.tries > MOST_TRIES || self.taken.len() > MOST_IN_POD {
                return Err(
                    Outcome::Unknown(Doubt::NotModelled("so many combinations of devices".into())).into()
                );
            }
            let Some(taken) = self.take(choice, candidate)? else { continue };
            self.taken.push(taken);
            // The order of a request's devices matters only to the faulty test for distinct values, and to leaks.
            let next = match choice.ask.wants_all() {
                false if self.remembers_only_the_last(choice) || !self.leaked.is_empty() => 0,
                false if may_repeat(self.offer, candidate) => index,
                _ => index + 1,
            };
            if self.takes(request, choice, wanted - 1, next)? {
                return Ok(true);
            }
            self.taken.pop();
        }
        Ok(false)
    }

    fn remembers_only_the_last(&self, choice: &Choice) -> bool {
        let constraints = &self.claims[choice.claim].claim.spec.devices.constraints;
        !self.offer.stock.release.has(Behaviour::DistinctAmongAll)
            && choice.wanted > 2
            && choice.ask.constraints.iter().any(|place| constraints[*place].match_attribute.is_empty())
    }

    /// `None` where the device cannot join those that are taken.
    fn take(
        &mut self,
        choice: &'a Choice<'a>,
        candidate: &'a Candidate,
    ) -> Result<Option<Taken<'a>>, Interrupted> {
        let (listed, ask) = (self.offer.listed(candidate), choice.ask);
        let same = || self.taken.iter().filter(|taken| taken.candidate.id == candidate.id);
        let is_shared = listed.device().allow_multiple_allocations;
        let clashes =
            |taken: &Taken| !is_shared && (!ask.spec.admin_access || taken.choice.claim == choice.claim);
        if self.offer.is_held(ask, candidate) || same().any(clashes) {
            return Ok(None);
        }
        match &candidate.selection {
            Selection::Selected => {}
            Selection::Fails(_) if self.skips_failures => return Ok(None),
            unanswered => return Err(choice.interruption(unanswered, true)),
        }
        let has_capacity = candidate.share.iter().all(|(name, share)| {
            same().filter_map(|taken| taken.candidate.share.get(name)).copied().sum::<Quantity>() + *share
                <= left_of(listed, name)
        });
        let pays_counters = !(self.offer.has_paid(candidate) || (is_shared && same().next().is_some()));
        if !has_capacity || (pays_counters && !self.has_counters(listed)) {
            return Ok(None);
        }
        let leaks = pays_counters
            && !listed.consumes.is_empty()
            && self.offer.stock.release.has(Behaviour::RefusedDeviceKeepsCounters);
        if !candidate.untolerated.is_empty() {
            self.leaked.extend(leaks.then_some(candidate.id));
            return Ok(None);
        }
        for place in &ask.constraints {
            match self.keeps_constraint(choice, candidate, *place)? {
                true => {}
                false if ask.wants_all() => {
                    return Err(choice.failure(DeviceError::AllBreakConstraint(listed.full_name()), true));
                }
                false => {
                    self.leaked.extend(leaks.then_some(candidate.id));
                    return Ok(None);
                }
            }
        }
        Ok(Some(Taken { choice, candidate, pays_counters }))
    }

    fn has_counters(&self, listed: &Listed) -> bool {
        let inventory = &self.offer.stock.inventory;
        let is_overdrawn = || {
            let devices =
                self.offer.pools.iter().flat_map(|pool| &pool.devices).map(|id| &inventory.devices[*id]);
            let mut used = devices
                .filter(|other| other.slice_name() == listed.slice_name())
                .flat_map(|other| &other.consumes);
            used.any(|(counter, _)| inventory.counters[*counter].left < Quantity::default())
        };
        if !listed.consumes.is_empty()
            && self.offer.stock.release.has(Behaviour::OverdrawnCounterBlocksSlice)
            && is_overdrawn()
        {
            return false;
        }
        listed.consumes.iter().all(|(counter, amount)| {
            let paying =
                self.taken.iter().filter(|taken| taken.pays_counters).map(|taken| &taken.candidate.id);
            let paid = paying
                .chain(&self.leaked)
                .flat_map(|id| &inventory.devices[*id].consumes)
                .filter(|(other, _)| other == counter);
            paid.map(|(_, amount)| *amount).sum::<Quantity>() + *amount <= inventory.counters[*counter].left
        })
    }

    fn keeps_constraint(
        &self,
        choice: &Choice,
        candidate: &Candidate,
        place: usize,
    ) -> Result<bool, Interrupted> {
        let constraint = &self.claims[choice.claim].claim.spec.devices.constraints[place];
        let must_match = !constraint.match_attribute.is_empty();
        let name = if must_match { &constraint.match_attribute } else { &constraint.distinct_attribute };
        let value_of = |candidate: &Candidate| attribute(self.offer.listed(candidate), name);
        let Some(value) = value_of(candidate) else { return Ok(false) };
        if *value == Attribute::default() {
            return Err(Outcome::Unknown(Doubt::NotModelled(
                format!("the type of the attribute {name}").into(),
            ))
            .into());
        }
        let mut bound = self.taken.iter().rev().filter(|taken| {
            taken.choice.claim == choice.claim && taken.choice.ask.constraints.contains(&place)
        });
        let release = self.offer.stock.release;
        Ok(if must_match {
            bound.next().is_none_or(|taken| value_of(taken.candidate) == Some(value))
        } else {
            let mut remembered = bound.dedup_by(|a, b| {
                a.choice.place == b.choice.place && !release.has(Behaviour::DistinctAmongAll)
            });
            !remembered.any(|taken| match release.has(Behaviour::DistinctByValue) {
                true => value_of(taken.candidate) == Some(value),
                false => taken.candidate.id == candidate.id,
            })
        })
    }
}

/// A device may leave its own driver's domain off an attribute's name.
fn attribute<'a>(listed: &'a Listed, name: &str) -> Option<&'a Attribute> {
    let attributes = &listed.device().attributes;
    attributes
        .get(name)
        .or_else(|| attributes.get(name.strip_prefix(listed.slice().driver.as_str())?.strip_prefix('/')?))
}
