//! Why a search has found nothing, in terms that an operator can act on.

use std::cmp::Reverse;

use itertools::Itertools;

use super::cel::Value;
use super::offer::{Candidate, Offer, left_of};
use super::request::{Ask, PendingClaim, Selection};
use super::selector::Conjunct;
use crate::cluster::api::DeviceConstraint;
use crate::cluster::{Key, Quantity, Str};
use crate::fit::{
    Blocked, Criterion, DeviceProblem, DeviceShortage, Relation, ShareShortage, Substitute, Unmet,
};

const MOST_SUBSTITUTES: usize = 3;

pub fn explain(offer: &Offer, pending: &PendingClaim) -> DeviceProblem {
    let skipped = offer.pools.iter().filter(|pool| !offer.stock.inventory.offers(pool));
    if let Some((pool, flaw)) = skipped.filter_map(|pool| Some((pool, pool.flaw.clone()?))).next() {
        return DeviceProblem::InvalidPool { pool: format!("{}/{}", pool.driver, pool.name).into(), flaw };
    }
    for (request, asks) in pending.requests.iter().enumerate() {
        let each = asks
            .iter()
            .enumerate()
            .map(|(alternative, ask)| shortage(offer, pending, (request, alternative), ask));
        let all: Option<Vec<_>> = each.collect();
        let nearest =
            all.into_iter().flatten().min_by_key(|short| Reverse((short.selected > 0, short.of_class > 0)));
        if let Some(nearest) = nearest {
            return DeviceProblem::TooFew(Box::new(nearest));
        }
    }
    let attributes = |of: fn(&DeviceConstraint) -> &Str| {
        pending
            .claim
            .spec
            .devices
            .constraints
            .iter()
            .map(of)
            .filter(|name| !name.is_empty())
            .cloned()
            .collect()
    };
    DeviceProblem::NotTogether {
        claim: pending.stands_for.is_none().then(|| pending.claim.metadata.name.clone()),
        matching: attributes(|constraint| &constraint.match_attribute),
        distinct: attributes(|constraint| &constraint.distinct_attribute),
    }
}

/// `None` where the node could meet the ask alone.
fn shortage(
    offer: &Offer,
    pending: &PendingClaim,
    place: (usize, usize),
    ask: &Ask,
) -> Option<DeviceShortage> {
    let mut of_class = offer.candidates(ask);
    of_class.retain(|candidate| candidate.selection != Selection::OtherClass);
    let selected =
        of_class.iter().filter(|candidate| candidate.selection == Selection::Selected).collect_vec();
    let (free, blocked): (Vec<&Candidate>, Vec<&Candidate>) =
        selected.iter().partition(|candidate| offer.is_free(ask, candidate));
    let wanted = if ask.wants_all() { selected.len().max(1) } else { ask.count() };
    if free.len() >= wanted {
        return None;
    }
    let conjuncts = ask
        .selectors
        .iter()
        .enumerate()
        .flat_map(|(place, selector)| selector.conjuncts().into_iter().map(move |conjunct| (place, conjunct)))
        .collect_vec();
    let of_capacity = ask.capacity().map(|(name, amount)| at_least(name, *amount));
    let mut short = DeviceShortage {
        claim: pending.stands_for.is_none().then(|| pending.claim.key()),
        place,
        alternatives: pending.requests[place.0].len(),
        class: ask.spec.device_class_name.clone(),
        criteria: conjuncts
            .iter()
            .map(|(_, conjunct)| conjunct.criterion.clone())
            .chain(of_capacity)
            .collect(),
        wanted,
        wants_all: ask.wants_all(),
        of_class: of_class.len(),
        selected: selected.len(),
        free: free.len(),
        unmet: selected.is_empty().then(|| unmet(offer, ask, &conjuncts, &of_class)).flatten(),
        held: Blocked::default(),
        overlapped: Blocked::default(),
        tainted: Vec::new(),
        short_of_share: Vec::new(),
        updating: offer.pools.iter().find(|pool| pool.is_incomplete).map(|pool| pool.name.clone()),
        substitutes: substitutes(offer, ask, &conjuncts, &of_class),
    };
    blocked.into_iter().for_each(|candidate| add_blocked(&mut short, offer, ask, candidate));
    Some(short)
}

fn at_least(capacity: &Str, amount: Quantity) -> Criterion {
    Criterion::Compared {
        name: capacity.clone(),
        is_capacity: true,
        relation: Relation::AtLeast,
        value: amount.to_string().into(),
    }
}

fn add_blocked(short: &mut DeviceShortage, offer: &Offer, ask: &Ask, candidate: &Candidate) {
    let listed = offer.listed(candidate);
    let count_in = |blocked: &mut Blocked, holders: Vec<Key>| {
        blocked.devices += 1;
        blocked.holders = blocked.holders.drain(..).chain(holders).sorted().dedup().collect();
    };
    if offer.is_held(ask, candidate) {
        count_in(&mut short.held, listed.holding_pods().collect());
    } else if let Some(holders) =
        offer.stock.inventory.overlapping(candidate.id).filter(|_| !offer.has_paid(candidate))
    {
        count_in(&mut short.overlapped, holders.collect());
    } else if let Some(capacity) = offer.short_capacity(candidate) {
        let wanted = candidate.share.get(capacity).copied().unwrap_or_default();
        let (left, holders) = (left_of(listed, capacity), listed.holding_pods().sorted().dedup().collect());
        short.short_of_share.push(ShareShortage { capacity: capacity.clone(), wanted, left, holders });
    } else {
        short.tainted.extend(candidate.untolerated.first().cloned());
    }
}

fn holds(offer: &Offer, conjunct: &Conjunct, candidate: &Candidate) -> bool {
    let listed = offer.listed(candidate);
    conjunct.holds(&listed.slice().driver, listed.device())
}

fn value(offer: &Offer, conjunct: &Conjunct, candidate: &Candidate) -> Option<Value> {
    let listed = offer.listed(candidate);
    conjunct.value(&listed.slice().driver, listed.device())
}

/// Narrows the class's devices criterion by criterion, to the one that leaves none.
fn unmet(offer: &Offer, ask: &Ask, conjuncts: &[(usize, Conjunct)], of_class: &[Candidate]) -> Option<Unmet> {
    let mut left = of_class.iter().collect_vec();
    let found = |criterion, values: Vec<Value>| Unmet {
        criterion,
        largest: values
            .iter()
            .filter_map(|value| if let Value::Quantity(amount) = value { Some(*amount) } else { None })
            .max(),
        values: values.iter().filter_map(Value::shown).unique().collect(),
    };
    left.first()?;
    for (place, (_, conjunct)) in conjuncts.iter().enumerate() {
        if !left.iter().any(|candidate| holds(offer, conjunct, candidate)) {
            return Some(found(
                place,
                left.iter().filter_map(|candidate| value(offer, conjunct, candidate)).collect(),
            ));
        }
        left.retain(|candidate| holds(offer, conjunct, candidate));
    }
    ask.capacity().enumerate().find_map(|(place, (name, amount))| {
        let has = left
            .iter()
            .filter_map(|candidate| offer.listed(candidate).device().capacity.get(name))
            .map(|capacity| capacity.value);
        has.clone()
            .all(|has| has < *amount)
            .then(|| found(conjuncts.len() + place, has.map(Value::Quantity).collect()))
    })
}

/// For each idle device that misses just one criterion, the ask with that device's value in its place.
fn substitutes(
    offer: &Offer,
    ask: &Ask,
    conjuncts: &[(usize, Conjunct)],
    of_class: &[Candidate],
) -> Vec<Substitute> {
    let size = |candidate: &Candidate| {
        offer.listed(candidate).device().capacity.iter().map(|(_, capacity)| capacity.value).max()
    };
    let idle = of_class
        .iter()
        .filter(|candidate| candidate.selection == Selection::NotSelected && offer.is_free(ask, candidate));
    let each = idle.sorted_by_key(|candidate| Reverse(size(candidate))).filter_map(|candidate| {
        let (selector, conjunct) =
            conjuncts.iter().filter(|(_, conjunct)| !holds(offer, conjunct, candidate)).exactly_one().ok()?;
        let (criterion, text) = conjunct.asking_for(&value(offer, conjunct, candidate)?)?;
        let mut ask = ask.spec.clone();
        ask.selectors.get_mut(*selector)?.cel.expression = text;
        Some(Substitute { criterion, ask })
    });
    let smaller_shares = of_class.iter().filter_map(|candidate| {
        let capacity = offer.short_capacity(candidate)?;
        let left =
            Some(left_of(offer.listed(candidate), capacity)).filter(|left| *left > Quantity::default())?;
        let mut ask = ask.spec.clone();
        ask.capacity.get_or_insert_default().requests.insert(capacity.clone(), left);
        Some((Reverse(left), Substitute { criterion: at_least(capacity, left), ask }))
    });
    let smaller_shares = smaller_shares.sorted_by_key(|(left, _)| *left).map(|(_, substitute)| substitute);
    each.chain(smaller_shares).unique_by(|substitute| substitute.ask.clone()).take(MOST_SUBSTITUTES).collect()
}
