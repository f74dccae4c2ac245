//! Whom Kueue evicts for a piece of work. It mirrors the classical algorithm, without fair sharing.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::api::{Policy, Preemption};
use super::pod_set::Amount;
use super::tree::{Holder, Ledger, SlotId, UnitId};
use super::work::Work;

pub struct Need<'a> {
    pub work: &'a Work,
    pub unit: UnitId,
    pub policy: &'a Preemption,
    pub demand: &'a [(SlotId, Amount)],
    /// A victim must hold one of these.
    pub short: &'a [SlotId],
    /// Whether the nodes have room, without the holders at these places.
    pub has_room: &'a dyn Fn(&[usize]) -> bool,
}

/// In the order in which victims are taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// It borrows what the preemptor's side of the tree owns.
    Owed,
    OtherQueue,
    OwnQueue,
}

struct Candidate<'a> {
    place: usize,
    holder: &'a Holder,
    claim: Claim,
    /// The lowest unit above both.
    shared: UnitId,
}

impl Need<'_> {
    /// Places in the tree's holders. Empty where no choice of them makes room.
    pub fn victims(&self, ledger: &Ledger) -> Vec<usize> {
        let candidates = self.candidates(ledger);
        let has = |claim| candidates.iter().any(|candidate| candidate.claim == claim);
        let may_borrow = self.policy.borrow_within_cohort.policy.is_on();
        let is_below_nominal = self
            .short
            .iter()
            .all(|slot| ledger.used(self.unit, *slot) < ledger.tree.quota(self.unit, *slot).nominal);
        let passes: &[bool] = match (has(Claim::Owed), has(Claim::OtherQueue)) {
            _ if candidates.is_empty() => &[],
            (false, false) => &[true],
            _ if !may_borrow && !is_below_nominal => &[true],
            (false, _) if !may_borrow => &[false, true],
            _ => &[true, false],
        };
        passes
            .iter()
            .find_map(|is_borrowing| self.pass(ledger.clone(), &candidates, *is_borrowing))
            .unwrap_or_default()
    }

    fn candidates<'a>(&self, ledger: &Ledger<'a>) -> Vec<Candidate<'a>> {
        let (tree, mut found) = (ledger.tree, Vec::new());
        let mut collect = |unit: UnitId, policy: &Policy, claim, shared| {
            for place in tree.units[unit].holders.clone() {
                let holder = &tree.holders[place];
                if self.outranks(&holder.work, policy)
                    && holder.usage.iter().any(|(slot, _)| self.short.contains(slot))
                {
                    found.push(Candidate { place, holder, claim, shared });
                }
            }
        };
        if self.policy.within_cluster_queue.is_on() {
            collect(self.unit, &self.policy.within_cluster_queue, Claim::OwnQueue, self.unit);
        }
        let (mut rest, mut is_owed, mut below) = (self.demand.to_vec(), false, self.unit);
        for shared in tree.path(self.unit).skip(1).filter(|_| self.policy.reclaim_within_cohort.is_on()) {
            is_owed |= rest.iter().all(|(slot, amount)| !ledger.borrows_with(below, *slot, *amount));
            rest.iter_mut()
                .for_each(|(slot, amount)| *amount = (*amount - ledger.unused_kept(below, *slot)).max(0));
            let mut open: Vec<_> =
                tree.units[shared].children.iter().copied().filter(|child| *child != below).collect();
            while let Some(unit) = open.pop() {
                if self.is_above_total(ledger, unit) && tree.units[unit].inactivity.is_none() {
                    open.extend(&tree.units[unit].children);
                    collect(
                        unit,
                        &self.policy.reclaim_within_cohort,
                        if is_owed { Claim::Owed } else { Claim::OtherQueue },
                        shared,
                    );
                }
            }
            below = shared;
        }
        found.sort_by_key(|Candidate { holder, claim, .. }| {
            let (work, grant) = (&holder.work, holder.work.grant.as_ref());
            let reserved = grant.and_then(|grant| grant.at).unwrap_or(Timestamp::MAX).as_second();
            (
                !grant.is_some_and(|grant| grant.is_evicted),
                *claim,
                work.priority,
                Reverse(reserved),
                work.uid(),
            )
        });
        found
    }

    fn outranks(&self, other: &Work, policy: &Policy) -> bool {
        let is_lower = other.priority < self.work.priority;
        match policy {
            Policy::LowerPriority => is_lower,
            Policy::LowerOrNewerEqualPriority => {
                is_lower || (other.priority == self.work.priority && self.work.arrival() < other.arrival())
            }
            policy => *policy == Policy::Any,
        }
    }

    fn is_above_total(&self, ledger: &Ledger, unit: UnitId) -> bool {
        self.short.iter().any(|slot| ledger.borrows_with(unit, *slot, 0))
    }

    fn may_take(
        &self,
        ledger: &Ledger,
        Candidate { holder, claim, shared, .. }: &Candidate,
        is_borrowing: bool,
    ) -> bool {
        let (rule, priority) = (&self.policy.borrow_within_cohort, holder.work.priority);
        let is_allowed = rule.policy.is_on()
            && priority < self.work.priority
            && rule.max_priority_threshold.is_none_or(|most| priority <= most);
        (*claim != Claim::OtherQueue || !is_borrowing || is_allowed)
            && ledger
                .tree
                .path(holder.unit)
                .take_while(|unit| unit != shared)
                .all(|unit| self.is_above_total(ledger, unit))
    }

    fn pass(&self, mut ledger: Ledger, candidates: &[Candidate], is_borrowing: bool) -> Option<Vec<usize>> {
        let fits = |ledger: &Ledger, taken: &[usize]| {
            let has_quota = |(slot, amount): &(SlotId, Amount)| {
                *amount <= ledger.available(self.unit, *slot)
                    && (is_borrowing || !ledger.borrows_with(self.unit, *slot, *amount))
            };
            self.demand.iter().all(has_quota) && (self.has_room)(taken)
        };
        let mut taken = Vec::new();
        candidates.iter().find(|candidate| {
            self.may_take(&ledger, candidate, is_borrowing) && {
                ledger.count(candidate.holder, -1);
                taken.push(candidate.place);
                fits(&ledger, &taken)
            }
        })?;
        for at in (0..taken.len() - 1).rev() {
            let (place, tree) = (taken.remove(at), ledger.tree);
            ledger.count(&tree.holders[place], 1);
            if !fits(&ledger, &taken) {
                ledger.count(&tree.holders[place], -1);
                taken.insert(at, place);
            }
        }
        Some(taken)
    }
}
