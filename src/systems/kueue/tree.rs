//! The quota of one tree of cohorts, and its arithmetic. It mirrors Kueue's `resource_node.go`.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::api::{ClusterQueue, Cohort, ResourceGroup};
use super::faults::{self, Inactivity};
use super::pod_set::{Amount, amount_of};
use super::register::Register;
use super::work::Work;
use crate::cluster::{Cluster, Key, Str};

pub type UnitId = usize;
/// A flavor and a resource.
pub type SlotId = usize;

/// A ClusterQueue or a cohort.
pub struct Unit {
    pub name: Str,
    pub parent: Option<UnitId>,
    pub children: Vec<UnitId>,
    /// 0 for a queue, 1 for a cohort of queues alone.
    pub height: usize,
    pub queue: Option<Arc<ClusterQueue>>,
    pub inactivity: Option<Inactivity>,
    /// In [`Tree::holders`].
    pub holders: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Quota {
    pub is_listed: bool,
    pub nominal: Amount,
    pub borrowing_limit: Option<Amount>,
    pub lending_limit: Option<Amount>,
    /// The nominal quota, and what its children lend.
    pub total: Amount,
    /// The part of that which it does not lend.
    pub kept: Amount,
}

pub struct Holder {
    pub work: Arc<Work>,
    pub unit: UnitId,
    pub usage: Vec<(SlotId, Amount)>,
}

pub struct Tree {
    /// The root is the first, and a parent comes before its children.
    pub units: Vec<Unit>,
    pub slots: Vec<(Str, Str)>,
    pub holders: Vec<Holder>,
    quotas: Vec<Quota>,
    used: Vec<Amount>,
}

/// A tree with a usage that may be changed.
#[derive(Clone)]
pub struct Ledger<'a> {
    pub tree: &'a Tree,
    used: std::borrow::Cow<'a, [Amount]>,
}

/// A name with its parent's place, parents first. A cohort has no queue.
pub type Outline = Vec<(Str, Option<UnitId>, Option<Arc<ClusterQueue>>)>;

impl Tree {
    pub fn new(cluster: &Cluster, register: &Register, outline: &Outline, is_in_cycle: bool) -> Self {
        let groups_of = |(name, _, queue): &(Str, _, Option<Arc<ClusterQueue>>)| -> Vec<ResourceGroup> {
            let of_cohort = || {
                cluster.get::<Cohort>(&Key::global(name.clone())).map(|cohort| &cohort.spec.resource_groups)
            };
            queue
                .as_ref()
                .map(|queue| &queue.spec.resource_groups)
                .or_else(of_cohort)
                .cloned()
                .unwrap_or_default()
        };
        let groups = outline.iter().map(groups_of).collect_vec();
        let listed = || {
            groups.iter().enumerate().flat_map(|(unit, groups)| {
                let flavors = groups.iter().flat_map(|group| &group.flavors);
                flavors.flat_map(move |flavor| {
                    flavor.resources.iter().map(move |quota| (unit, &flavor.name, quota))
                })
            })
        };
        let slots = listed()
            .map(|(_, flavor, quota)| (flavor.clone(), quota.name.clone()))
            .sorted()
            .dedup()
            .collect_vec();
        let cells = outline.len() * slots.len();
        let mut tree = Self {
            units: Vec::new(),
            slots,
            holders: Vec::new(),
            quotas: vec![Quota::default(); cells],
            used: vec![0; cells],
        };
        for (unit, flavor, quota) in listed() {
            let Some(cell) = tree.slot(flavor, &quota.name).map(|slot| tree.cell(unit, slot)) else {
                continue;
            };
            let amount = |quantity| amount_of(&quota.name, quantity);
            let nominal = quota.nominal_quota.map_or(0, amount);
            let (borrowing_limit, lending_limit) =
                (quota.borrowing_limit.map(amount), quota.lending_limit.map(amount));
            tree.quotas[cell] =
                Quota { is_listed: true, nominal, borrowing_limit, lending_limit, total: nominal, kept: 0 };
        }
        for (name, parent, queue) in outline.iter().cloned() {
            let (unit, first) = (tree.units.len(), tree.holders.len());
            for work in register.holding(&name).iter().filter(|_| queue.is_some()) {
                let charges = work.grant.iter().flat_map(|grant| &grant.charges);
                let usage = charges
                    .filter_map(|it| Some((tree.slot(&it.flavor, &it.resource)?, it.amount)))
                    .collect();
                tree.holders.push(Holder { work: work.clone(), unit, usage });
            }
            parent.into_iter().for_each(|parent| tree.units[parent].children.push(unit));
            let inactivity = queue.as_ref().and_then(|queue| faults::inactivity(cluster, queue, is_in_cycle));
            let height = usize::from(queue.is_none());
            tree.units.push(Unit {
                name,
                parent,
                children: Vec::new(),
                height,
                queue,
                inactivity,
                holders: first..tree.holders.len(),
            });
        }
        tree.sum_upward();
        tree
    }

    fn sum_upward(&mut self) {
        for unit in (0..self.units.len()).rev() {
            let Some(parent) = self.units[unit].parent else { continue };
            self.units[parent].height = self.units[parent].height.max(self.units[unit].height + 1);
            for slot in 0..self.slots.len() {
                let (cell, above) = (self.cell(unit, slot), self.cell(parent, slot));
                let quota = &mut self.quotas[cell];
                quota.kept = quota.lending_limit.map_or(0, |limit| (quota.total - limit).max(0));
                self.quotas[above].total += quota.total - quota.kept;
            }
        }
        let mut ledger = self.ledger();
        self.holders.iter().for_each(|holder| ledger.count(holder, 1));
        self.used = ledger.used.into_owned();
    }

    fn cell(&self, unit: UnitId, slot: SlotId) -> usize {
        unit * self.slots.len() + slot
    }

    pub fn slot(&self, flavor: &str, resource: &str) -> Option<SlotId> {
        self.slots.binary_search_by(|(a, b)| (a.as_str(), b.as_str()).cmp(&(flavor, resource))).ok()
    }

    pub fn quota(&self, unit: UnitId, slot: SlotId) -> Quota {
        self.quotas[self.cell(unit, slot)]
    }

    /// The unit, and then each cohort above it.
    pub fn path(&self, unit: UnitId) -> impl Iterator<Item = UnitId> {
        std::iter::successors(Some(unit), |unit| self.units[*unit].parent)
    }

    pub fn queues(&self) -> impl Iterator<Item = (UnitId, &Arc<ClusterQueue>)> {
        self.units.iter().enumerate().filter_map(|(id, unit)| Some((id, unit.queue.as_ref()?)))
    }

    pub fn holders_of(&self, unit: UnitId) -> &[Holder] {
        &self.holders[self.units[unit].holders.clone()]
    }

    pub fn ledger(&self) -> Ledger<'_> {
        Ledger { tree: self, used: self.used.as_slice().into() }
    }

    /// As if all work had ended.
    pub fn empty_ledger(&self) -> Ledger<'_> {
        Ledger { tree: self, used: vec![0; self.used.len()].into() }
    }

    /// The most that it could ever have.
    pub fn ceiling(&self, unit: UnitId, slot: SlotId) -> Amount {
        let Quota { total, kept, borrowing_limit, .. } = self.quota(unit, slot);
        let Some(parent) = self.units[unit].parent else { return total };
        (kept + self.ceiling(parent, slot)).min(borrowing_limit.map_or(Amount::MAX, |limit| total + limit))
    }
}

impl Holder {
    pub fn holds(&self, slot: SlotId) -> Amount {
        self.usage.iter().filter(|(held, _)| *held == slot).map(|(_, amount)| amount).sum()
    }
}

impl Ledger<'_> {
    pub fn used(&self, unit: UnitId, slot: SlotId) -> Amount {
        self.used[self.tree.cell(unit, slot)]
    }

    /// A cohort counts what goes beyond the part that its child keeps.
    pub fn add(&mut self, unit: UnitId, slot: SlotId, mut amount: Amount) {
        let tree = self.tree;
        for unit in tree.path(unit) {
            let (kept, used) = (tree.quota(unit, slot).kept, &mut self.used.to_mut()[tree.cell(unit, slot)]);
            let before = (*used - kept).max(0);
            *used += amount;
            amount = (*used - kept).max(0) - before;
        }
    }

    /// `times` is 1 to add its usage, and -1 to take it off.
    pub fn count(&mut self, holder: &Holder, times: Amount) {
        holder.usage.iter().for_each(|(slot, amount)| self.add(holder.unit, *slot, amount * times));
    }

    pub fn unused_kept(&self, unit: UnitId, slot: SlotId) -> Amount {
        (self.tree.quota(unit, slot).kept - self.used(unit, slot)).max(0)
    }

    /// What its `borrowingLimit` still lets it draw from its parent.
    pub fn allowance(&self, unit: UnitId, slot: SlotId) -> Option<Amount> {
        let Quota { total, kept, borrowing_limit, .. } = self.tree.quota(unit, slot);
        Some(total - kept - (self.used(unit, slot) - kept).max(0) + borrowing_limit?)
    }

    /// Negative where it is overdrawn.
    pub fn balance(&self, unit: UnitId, slot: SlotId) -> Amount {
        match self.tree.units[unit].parent {
            None => self.tree.quota(unit, slot).total - self.used(unit, slot),
            Some(parent) => {
                self.unused_kept(unit, slot)
                    + self.balance(parent, slot).min(self.allowance(unit, slot).unwrap_or(Amount::MAX))
            }
        }
    }

    pub fn available(&self, unit: UnitId, slot: SlotId) -> Amount {
        self.balance(unit, slot).max(0)
    }

    pub fn borrowed(&self, unit: UnitId, slot: SlotId) -> Amount {
        (self.used(unit, slot) - self.tree.quota(unit, slot).total).max(0)
    }

    pub fn borrows_with(&self, unit: UnitId, slot: SlotId, more: Amount) -> bool {
        self.used(unit, slot) + more > self.tree.quota(unit, slot).total
    }

    /// The height of the lowest unit that has this much more within its total, and whether that is below the root.
    pub fn distance(&self, unit: UnitId, slot: SlotId, mut more: Amount) -> (usize, bool) {
        for unit in self.tree.path(unit) {
            if !self.borrows_with(unit, slot, more) {
                return (self.tree.units[unit].height, self.tree.units[unit].parent.is_some());
            }
            more -= self.unused_kept(unit, slot);
        }
        (self.tree.units[0].height, false)
    }
}
