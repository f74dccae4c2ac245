//! Why no flavor serves: how much is missing, who has it, and which limit binds.

use itertools::Itertools;

use crate::cluster::is_extended_resource;
use crate::systems::kueue::api::Policy;
use crate::systems::kueue::books::Seat;
use crate::systems::kueue::flavors::{FlavorMiss, Why};
use crate::systems::kueue::limits::Limit;
use crate::systems::kueue::pod_set::{Amount, narrowed};
use crate::systems::kueue::topology::NoRoom;
use crate::systems::kueue::tree::SlotId;
use crate::systems::kueue::work::Work;
use crate::words::{amount, capitalised, count, demand, list, one_domain};

const FLAVORS_TOLD: usize = 3;

pub fn figure(resource: &str, of: Amount) -> String {
    amount(resource, narrowed(of))
}

pub struct Shortage<'a> {
    pub seat: &'a Seat,
    pub work: &'a Work,
}

impl Shortage<'_> {
    /// It tells of the last pod set that was tried, and of one reason for each flavor.
    pub fn sentence(&self, refusals: &[FlavorMiss]) -> String {
        let of_last_set = refusals.iter().filter(|it| Some(it.set) == refusals.last().map(|last| last.set));
        let by_flavor = of_last_set.chunk_by(|it| &it.flavor);
        let gravest =
            by_flavor.into_iter().filter_map(|(_, all)| all.min_by_key(|it| self.gravity(it))).collect_vec();
        match gravest[..] {
            [] => format!("{} has no flavor for it.", self.seat.name()),
            [only] => format!("{}.", self.alone(only)),
            _ => {
                let each = gravest.iter().take(FLAVORS_TOLD).map(|it| self.clause(it));
                let rest = gravest
                    .len()
                    .checked_sub(FLAVORS_TOLD + 1)
                    .map(|more| format!("nor do {} more", more + 1));
                format!("No flavor of {} takes it: {}.", self.seat.name(), each.chain(rest).join("; "))
            }
        }
    }

    fn gravity(&self, refusal: &FlavorMiss) -> (bool, bool) {
        match refusal.why {
            Why::TooLarge { slot, .. } => (false, !is_extended_resource(self.resource(slot))),
            Why::Short { slot, .. } => (true, !is_extended_resource(self.resource(slot))),
            _ => (false, false),
        }
    }

    fn resource(&self, slot: SlotId) -> &str {
        &self.seat.tree.slots[slot].1
    }

    fn needs(&self, slot: SlotId, wanted: Amount) -> String {
        demand(self.resource(slot), narrowed(wanted))
    }

    fn alone(&self, refusal: &FlavorMiss) -> String {
        let queue = self.seat.name();
        match refusal.why {
            Why::Uncovered(ref resource) => format!("It asks for {resource}, which {queue} does not cover"),
            Why::TooLarge { slot, wanted, ceiling, .. } => {
                let limit = match self.seat.tree.empty_ledger().binding_limit(self.seat.unit, slot) {
                    Limit::Borrowing(unit) => {
                        format!(", by the borrowingLimit of {}", self.seat.tree.units[unit].name)
                    }
                    Limit::Lending(unit) => {
                        format!(", by the lendingLimit of {}", self.seat.tree.units[unit].name)
                    }
                    Limit::Nominal => String::new(),
                };
                format!(
                    "Needs {}; {queue} can never give more than {}{limit}",
                    self.needs(slot, wanted),
                    figure(self.resource(slot), ceiling)
                )
            }
            Why::Short { slot, wanted, available, may_preempt } => {
                format!(
                    "Needs {}; {}{}",
                    self.needs(slot, wanted),
                    self.quota(slot, wanted, available),
                    self.preemption(slot, wanted, may_preempt)
                )
            }
            Why::NoRoom(ref no_room) => capitalised(&room(&refusal.flavor, no_room)),
            _ => format!("The one flavor of {queue} for it does not suit: {}", self.clause(refusal)),
        }
    }

    pub fn clause(&self, FlavorMiss { flavor, why, set }: &FlavorMiss) -> String {
        match why {
            Why::Uncovered(resource) => format!("{} does not cover {resource}", self.seat.name()),
            Why::NoTopology => format!("{flavor} has no topology"),
            Why::NoLevel => {
                let level = self.work.sets.get(*set).and_then(|set| set.spec.topology_request.level());
                format!("the topology of {flavor} has no level {}", level.map_or("", |level| level))
            }
            Why::OnlyTopology => format!("{flavor} is only for work that asks for a topology"),
            Why::Taint(taint) => format!("it does not tolerate {flavor}'s taint {taint}"),
            Why::Affinity => format!("its node selector or affinity rules out {flavor}"),
            Why::TooLarge { slot, wanted, ceiling, .. } => {
                format!(
                    "{flavor} can never give more than {} of the {} it needs",
                    figure(self.resource(*slot), *ceiling),
                    self.needs(*slot, *wanted)
                )
            }
            Why::Short { slot, wanted, available, .. } => {
                format!(
                    "{flavor} has {} of the {} it needs",
                    figure(self.resource(*slot), *available),
                    self.needs(*slot, *wanted)
                )
            }
            Why::NoRoom(no_room) => room(flavor, no_room),
        }
    }

    fn quota(&self, slot: SlotId, wanted: Amount, available: Amount) -> String {
        let Seat { tree, unit, .. } = self.seat;
        let (ledger, queue, shown) = (tree.ledger(), self.seat.name(), |of| figure(self.resource(slot), of));
        let (nominal, idle) = (shown(tree.quota(*unit, slot).nominal), ledger.idle(*unit, slot));
        let are = |amount| if shown(amount) == "1" { "is" } else { "are" };
        let own = format!("{} of {queue}'s {nominal} {} free", shown(idle), are(idle));
        let (borrowers, more) = (ledger.borrowers(*unit, slot), shown(available - idle));
        let name = |unit: usize| &tree.units[unit].name;
        match ledger.binding_limit(*unit, slot) {
            _ if available < idle && !borrowers.is_empty() => {
                let verb = if borrowers.len() == 1 { "borrows" } else { "borrow" };
                let rest = if wanted <= idle { self.reclaiming(&borrowers) } else { self.holders(slot) };
                format!(
                    "{} {verb} {} of {queue}'s {nominal}{rest}",
                    list(borrowers.iter().map(|it| name(*it)), 2),
                    shown(idle - available)
                )
            }
            Limit::Borrowing(capped) if capped == *unit => {
                format!("{own}, and its borrowingLimit allows only {more} more")
            }
            Limit::Borrowing(capped) => {
                format!("{own}, and the borrowingLimit of {} allows only {more} more", name(capped))
            }
            Limit::Lending(lender) if ledger.unused_kept(lender, slot) >= wanted - available => {
                format!(
                    "{own} and it can borrow {more}, since the lendingLimit of {} keeps {} idle",
                    name(lender),
                    shown(ledger.unused_kept(lender, slot))
                )
            }
            _ if available > idle => format!("{own} and it can borrow {more}{}", self.holders(slot)),
            _ if tree.quota(*unit, slot).nominal == 0 => {
                format!("{queue} owns none, and {} has none to lend{}", name(0), self.holders(slot))
            }
            _ => own + &self.holders(slot),
        }
    }

    /// `, and bert holds 6`
    fn holders(&self, slot: SlotId) -> String {
        let (holders, shown) =
            (self.seat.tree.largest_holders(self.seat.unit, slot), |of| figure(self.resource(slot), of));
        let Some(((first, most), others)) = holders.split_first() else { return String::new() };
        let rest = match others {
            [] => String::new(),
            [(second, held)] => format!(" while {} holds {}", second.work.name(), shown(*held)),
            _ => format!(
                " while {} hold {}",
                count(others.len(), "other"),
                shown(others.iter().map(|(_, held)| held).sum())
            ),
        };
        format!(", and {} holds {}{rest}", first.work.name(), shown(*most))
    }

    fn reclaiming(&self, borrowers: &[usize]) -> String {
        let (queue, units) = (self.seat.name(), &self.seat.tree.units);
        let stopped = borrowers.iter().map(|it| &units[*it]).find(|it| it.inactivity.is_some());
        match (&self.seat.queue.spec.preemption.reclaim_within_cohort, stopped) {
            (policy, _) if !policy.is_on() => format!(", and {queue} may not reclaim"),
            (_, Some(stopped)) => format!(", which cannot be reclaimed while {} is inactive", stopped.name),
            (Policy::LowerPriority, _) => format!(", and {queue} may reclaim only from lower priorities"),
            _ => ", and no choice of victims frees all that it needs".into(),
        }
    }

    /// Why a higher priority does not help.
    fn preemption(&self, slot: SlotId, wanted: Amount, may_preempt: bool) -> String {
        let Seat { tree, unit, queue } = self.seat;
        let lower = tree
            .holders_of(*unit)
            .iter()
            .filter(|it| it.work.priority < self.work.priority && it.holds(slot) > 0)
            .collect_vec();
        let freed: Amount = lower.iter().map(|it| it.holds(slot)).sum();
        if lower.is_empty() || tree.ledger().available(*unit, slot) + freed < wanted {
            return String::new();
        }
        match (queue.spec.preemption.within_cluster_queue.is_on(), may_preempt) {
            (false, _) => format!("; {} does not preempt for a higher priority", self.seat.name()),
            (true, false) => format!(
                "; above the nominal quota it may not preempt {}",
                list(lower.iter().map(|it| it.work.name()), 2)
            ),
            (true, true) => String::new(),
        }
    }
}

fn room(flavor: &str, NoRoom { level, fitting, wanted, nodes, .. }: &NoRoom) -> String {
    let pods = count(usize::try_from(*wanted).unwrap_or(0), "pod");
    match level {
        _ if *nodes == 0 => format!("no ready node has the labels of {flavor} and of its topology"),
        Some(level) => format!(
            "it needs {pods} in {}, and in {flavor} the roomiest has room for {fitting}",
            one_domain(level)
        ),
        None => format!("it needs {pods} at once, and the nodes of {flavor} have room for {fitting}"),
    }
}
