//! What comes of a try.

use std::sync::Arc;

use itertools::Itertools;

use crate::cluster::Str;
use crate::cluster::api::Taint;
use crate::systems::kueue::api::TopologyAssignment;
use crate::systems::kueue::pod_set::Amount;
use crate::systems::kueue::topology::NoRoom;
use crate::systems::kueue::tree::SlotId;
use crate::systems::kueue::work::{Charge, Grant, Work};

/// The best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    #[default]
    Fits,
    Reclaims,
    Preempts,
    NoVictims,
    NoFit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grade {
    pub mode: Mode,
    /// How far up the tree it has to borrow.
    pub distance: usize,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub charge: Charge,
    pub slot: SlotId,
    pub grade: Grade,
}

/// Why a flavor does not serve a pod set as things are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlavorMiss {
    pub set: usize,
    /// Empty where no flavor has the resource.
    pub flavor: Str,
    pub why: Why,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Why {
    Uncovered(Str),
    NoTopology,
    NoLevel,
    OnlyTopology,
    Taint(Taint),
    Affinity,
    /// `earlier` is the part of `wanted` that earlier pod sets ask for.
    TooLarge {
        slot: SlotId,
        wanted: Amount,
        earlier: Amount,
        ceiling: Amount,
    },
    Short {
        slot: SlotId,
        wanted: Amount,
        available: Amount,
        may_preempt: bool,
    },
    NoRoom(Box<NoRoom>),
}

/// For a pod set and a resource group, the flavor with which the next try starts.
pub type Resume = Vec<((usize, usize), usize)>;

#[derive(Clone, Debug, Default)]
pub struct Attempt {
    pub choices: Vec<Choice>,
    /// Those that Kueue's message tells.
    pub refusals: Vec<FlavorMiss>,
    /// Those of a flavor that Kueue has wrongly taken for a fit.
    pub overlooked: Vec<FlavorMiss>,
    /// Some resource has no flavor, even with preemption.
    pub has_failed: bool,
    /// For each pod set.
    pub counts: Vec<i32>,
    pub domains: Vec<Option<TopologyAssignment>>,
    /// With their places among the tree's holders.
    pub victims: Vec<(usize, Arc<Work>)>,
    pub resume: Resume,
}

impl Grade {
    /// The least is the best.
    pub fn rank(self, prefers_preemption: bool) -> (Mode, usize, Mode) {
        let tier = if prefers_preemption && self.mode < Mode::NoVictims { Mode::Fits } else { self.mode };
        (tier, self.distance, self.mode)
    }
}

impl Attempt {
    /// Whether Kueue goes on to reserve quota, or to evict.
    pub fn is_promising(&self) -> bool {
        self.refusals.is_empty() || !self.victims.is_empty()
    }

    pub fn distance(&self) -> usize {
        self.choices.iter().map(|choice| choice.grade.distance).max().unwrap_or(0)
    }

    pub fn demand(&self) -> Vec<(SlotId, Amount)> {
        let by_slot =
            self.choices.iter().map(|choice| (choice.slot, choice.charge.amount)).into_grouping_map().sum();
        by_slot.into_iter().sorted().collect()
    }

    pub fn grant(&self, queue: &Str) -> Grant {
        Grant {
            queue: queue.clone(),
            charges: self.choices.iter().map(|choice| choice.charge.clone()).collect(),
            counts: self.counts.clone(),
            domains: self.domains.clone(),
            ..Grant::default()
        }
    }
}
