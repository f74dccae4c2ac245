//! Which one limit keeps a queue from having more, and who has what it lacks.

use std::cmp::Reverse;

use itertools::Itertools;

use super::pod_set::Amount;
use super::tree::{Holder, Ledger, SlotId, Tree, UnitId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The `borrowingLimit` of the queue, or of a cohort above it.
    Borrowing(UnitId),
    /// The `lendingLimit` of another, which has quota idle.
    Lending(UnitId),
    Nominal,
}

impl Ledger<'_> {
    pub fn binding_limit(&self, unit: UnitId, slot: SlotId) -> Limit {
        let tree = self.tree;
        let is_capped = |unit: &UnitId| {
            let above = tree.units[*unit].parent.map(|parent| self.balance(parent, slot));
            self.allowance(*unit, slot).zip(above).is_some_and(|(allowance, above)| allowance < above)
        };
        let others = (0..tree.units.len()).filter(|other| !tree.path(unit).contains(other));
        let hoarder = others
            .filter(|other| self.unused_kept(*other, slot) > 0)
            .max_by_key(|other| self.unused_kept(*other, slot));
        tree.path(unit)
            .find(is_capped)
            .map(Limit::Borrowing)
            .or(hoarder.map(Limit::Lending))
            .unwrap_or(Limit::Nominal)
    }

    /// Of its total.
    pub fn idle(&self, unit: UnitId, slot: SlotId) -> Amount {
        (self.tree.quota(unit, slot).total - self.used(unit, slot)).max(0)
    }

    /// The other queues that use more than their quota, the one that borrows most first.
    pub fn borrowers(&self, unit: UnitId, slot: SlotId) -> Vec<UnitId> {
        let others = self
            .tree
            .queues()
            .map(|(other, _)| other)
            .filter(|other| *other != unit && self.borrowed(*other, slot) > 0);
        others.sorted_by_key(|other| Reverse(self.borrowed(*other, slot))).collect()
    }

    /// Kueue lends from a pool, so this is its share of what is drawn from that, by what it has put in.
    pub fn lent(&self, unit: UnitId, slot: SlotId) -> Amount {
        let Some(parent) = self.tree.units[unit].parent else { return 0 };
        let offered = |unit| self.idle(unit, slot) - self.unused_kept(unit, slot);
        let children = &self.tree.units[parent].children;
        let drawn = children.iter().map(|child| self.borrowed(*child, slot)).sum::<Amount>()
            + self.lent(parent, slot);
        let pool = children.iter().map(|child| offered(*child)).sum::<Amount>()
            + self.tree.quota(parent, slot).nominal;
        drawn.min(pool).saturating_mul(offered(unit)) / pool.max(1)
    }
}

impl Tree {
    /// The one that holds most first.
    pub fn largest_holders(&self, unit: UnitId, slot: SlotId) -> Vec<(&Holder, Amount)> {
        let held = self
            .holders_of(unit)
            .iter()
            .map(|holder| (holder, holder.holds(slot)))
            .filter(|(_, held)| *held > 0);
        held.sorted_by_key(|(_, held)| Reverse(*held)).collect()
    }
}
