//! The search through a queue's flavors. It mirrors Kueue's `flavorassigner`.

use itertools::Itertools;

use super::attempt::{Attempt, Choice, FlavorMiss, Grade, Mode, Resume, Why};
use super::suitability::objection;
use crate::cluster::{Cluster, Key, PODS, Str};
use crate::systems::kueue::api::{ClusterQueue, ResourceFlavor, ResourceGroup, TopologyAssignment};
use crate::systems::kueue::pod_set::Amount;
use crate::systems::kueue::preemption::Need;
use crate::systems::kueue::topology::{self, Occupancy, Promise};
use crate::systems::kueue::tree::{Ledger, SlotId, UnitId};
use crate::systems::kueue::work::{Charge, Work};

pub struct Search<'a> {
    pub cluster: &'a Cluster,
    pub ledger: Ledger<'a>,
    pub unit: UnitId,
    pub queue: &'a ClusterQueue,
    pub work: &'a Work,
    /// Admitted work of other trees, whose pods may share the nodes.
    pub neighbours: &'a [std::sync::Arc<Work>],
    /// Whether to suppose that no pod runs.
    pub is_bare: bool,
}

/// What one flavor offers for the resources of one group.
#[derive(Default)]
struct Offer {
    choices: Vec<Choice>,
    refusals: Vec<FlavorMiss>,
    grade: Grade,
}

impl Search<'_> {
    /// A pod set with a `minCount` is tried again at the largest size that has a chance.
    pub fn run(&self, resume: &Resume) -> Attempt {
        let sets = &self.work.sets;
        let full = self.at_sizes(sets.iter().map(|set| set.count).collect(), resume);
        let spare = |at: usize| {
            sets[at].spec.min_count.map_or(0, |least| sets[at].count.saturating_sub(least.max(1)).max(0))
        };
        let Some(flexible) = (0..sets.len()).find(|at| spare(*at) > 0).filter(|_| !full.is_promising())
        else {
            return full;
        };
        let (mut too_little, mut most, mut best) = (0, spare(flexible), full);
        while too_little < most {
            let (cut, mut counts) =
                (most - (most - too_little) / 2, sets.iter().map(|set| set.count).collect_vec());
            counts[flexible] -= cut;
            match self.at_sizes(counts, resume) {
                smaller if smaller.is_promising() => (best, most) = (smaller, cut - 1),
                _ => too_little = cut,
            }
        }
        best
    }

    fn at_sizes(&self, counts: Vec<i32>, resume: &Resume) -> Attempt {
        let mut attempt = Attempt { domains: vec![None; counts.len()], counts, ..Attempt::default() };
        for set in 0..self.work.sets.len() {
            if let Err(refusals) = self.assign(set, resume, &mut attempt) {
                attempt.refusals.retain(|refusal| refusal.set != set);
                attempt.refusals.extend(refusals);
                attempt.resume.retain(|((earlier, _), _)| *earlier != set);
                return Attempt { has_failed: true, ..attempt };
            }
        }
        let mut short = attempt
            .choices
            .iter()
            .filter(|choice| choice.grade.mode != Mode::Fits)
            .map(|choice| choice.slot)
            .collect_vec();
        if attempt.refusals.is_empty() {
            match self.place(&attempt, &[]) {
                Ok(domains) => return Attempt { domains, ..attempt },
                Err(refusal) => {
                    short.extend(
                        attempt
                            .choices
                            .iter()
                            .filter(|it| it.charge.flavor == refusal.flavor)
                            .map(|it| it.slot),
                    );
                    attempt.refusals.push(*refusal);
                }
            }
        }
        let has_room = |gone: &[usize]| self.place(&attempt, gone).is_ok();
        let victims = self.need(&attempt.demand(), &short, &has_room).victims(&self.ledger);
        let domains = self.place(&attempt, &victims).unwrap_or_else(|_| attempt.domains.clone());
        let holders = &self.ledger.tree.holders;
        // Work that would find no room among Kueue's own holds nothing back.
        let has_failed = victims.is_empty() && !has_room(&[]) && !has_room(&(0..holders.len()).collect_vec());
        let victims = victims.into_iter().map(|place| (place, holders[place].work.clone())).collect();
        Attempt { victims, domains, has_failed, ..attempt }
    }

    fn need<'a>(
        &'a self,
        demand: &'a [(SlotId, Amount)],
        short: &'a [SlotId],
        has_room: &'a dyn Fn(&[usize]) -> bool,
    ) -> Need<'a> {
        Need {
            work: self.work,
            unit: self.unit,
            policy: &self.queue.spec.preemption,
            demand,
            short,
            has_room,
        }
    }

    fn flavor(&self, name: &Str) -> Option<&ResourceFlavor> {
        self.cluster.get::<ResourceFlavor>(&Key::global(name.clone())).map(AsRef::as_ref)
    }

    /// The error tells of the first resource group that no flavor can serve.
    fn assign(&self, set: usize, resume: &Resume, attempt: &mut Attempt) -> Result<(), Vec<FlavorMiss>> {
        let (groups, count) = (&self.queue.spec.resource_groups, Amount::from(attempt.counts[set]));
        let is_covered =
            |name: &str| groups.iter().any(|group| group.covered_resources.iter().any(|it| it == name));
        let mut requests =
            self.work.sets[set].each.iter().map(|(name, each)| (name.clone(), each * count)).collect_vec();
        if let Some((name, _)) = requests.iter().find(|(name, amount)| *amount > 0 && !is_covered(name)) {
            return Err(vec![FlavorMiss { set, flavor: Str::default(), why: Why::Uncovered(name.clone()) }]);
        }
        requests.push((Str::new_static(PODS), count));
        for (place, group) in groups.iter().enumerate() {
            let wanted =
                requests.extract_if(.., |(name, _)| group.covered_resources.contains(name)).collect_vec();
            if !wanted.is_empty() {
                let first = resume.iter().find(|(of, _)| *of == (set, place)).map_or(0, |(_, first)| *first);
                let next = self.choose(set, group, first, &wanted, attempt)?;
                attempt.resume.extend((next < group.flavors.len()).then_some(((set, place), next)));
            }
        }
        Ok(())
    }

    /// Returns the place of the first flavor that it has not looked at.
    fn choose(
        &self,
        set: usize,
        group: &ResourceGroup,
        first: usize,
        wanted: &[(Str, Amount)],
        attempt: &mut Attempt,
    ) -> Result<usize, Vec<FlavorMiss>> {
        let rules = &self.queue.spec.flavor_fungibility;
        let rank = |grade: Grade| grade.rank(rules.prefers_preemption());
        let (mut best, mut refusals, mut next) = (None::<Offer>, Vec::new(), first);
        for flavor in group.flavors.iter().skip(first) {
            next += 1;
            let offer = self.offer(set, &flavor.name, wanted, attempt);
            refusals.extend(offer.refusals.iter().cloned());
            let Grade { mode, distance } = offer.grade;
            let stops = mode < Mode::NoVictims
                && (mode == Mode::Fits || rules.stops_at_preemption())
                && (distance == 0 || rules.stops_at_borrowing());
            if stops
                || (mode != Mode::NoFit
                    && best.as_ref().is_none_or(|best| rank(offer.grade) < rank(best.grade)))
            {
                best = Some(offer);
            }
            if stops {
                break;
            }
        }
        let Some(best) = best else { return Err(refusals) };
        match best.grade.mode {
            Mode::Fits => attempt.overlooked.extend(best.refusals),
            _ => attempt.refusals.extend(refusals),
        }
        attempt.choices.extend(best.choices);
        Ok(next)
    }

    fn offer(&self, set: usize, name: &Str, wanted: &[(Str, Amount)], attempt: &Attempt) -> Offer {
        let refusal = |why| FlavorMiss { set, flavor: name.clone(), why };
        let refused = |why| Offer {
            refusals: vec![refusal(why)],
            grade: Grade { mode: Mode::NoFit, distance: 0 },
            choices: Vec::new(),
        };
        let implies_topology = self
            .queue
            .flavors()
            .all(|name| self.flavor(name).is_some_and(|it| !it.spec.topology_name.is_empty()));
        if let Some(why) = self
            .flavor(name)
            .and_then(|flavor| objection(self.cluster, flavor, &self.work.sets[set], implies_topology))
        {
            return refused(why);
        }
        let (mut offer, prefers_preemption) =
            (Offer::default(), self.queue.spec.flavor_fungibility.prefers_preemption());
        for (resource, amount) in wanted {
            let Some(slot) = self.ledger.tree.slot(name, resource) else {
                return refused(Why::Uncovered(resource.clone()));
            };
            let earlier = attempt
                .choices
                .iter()
                .filter(|choice| choice.slot == slot)
                .map(|choice| choice.charge.amount)
                .sum();
            let (grade, why) = self.grade(slot, earlier + amount, earlier);
            offer.refusals.extend(why.map(refusal));
            offer.grade = std::cmp::max_by_key(offer.grade, grade, |grade| grade.rank(prefers_preemption));
            let charge = Charge { set, flavor: name.clone(), resource: resource.clone(), amount: *amount };
            offer.choices.push(Choice { charge, slot, grade });
        }
        offer
    }

    fn grade(&self, slot: SlotId, wanted: Amount, earlier: Amount) -> (Grade, Option<Why>) {
        let (ledger, unit, tree) = (&self.ledger, self.unit, self.ledger.tree);
        let (ceiling, available) = (tree.ceiling(unit, slot), ledger.available(unit, slot));
        if wanted > ceiling {
            return (
                Grade { mode: Mode::NoFit, distance: 0 },
                Some(Why::TooLarge { slot, wanted, earlier, ceiling }),
            );
        }
        let (distance, fits_below_root) = ledger.distance(unit, slot, wanted);
        if wanted <= available {
            return (Grade { mode: Mode::Fits, distance }, None);
        }
        let may_preempt = wanted <= tree.quota(unit, slot).nominal
            || fits_below_root
            || self.queue.spec.preemption.borrow_within_cohort.policy.is_on();
        let victims = may_preempt.then(|| self.need(&[(slot, wanted)], &[slot], &|_| true).victims(ledger));
        let grade = match victims {
            None => Grade { mode: Mode::NoFit, distance },
            Some(victims) if victims.is_empty() => Grade { mode: Mode::NoVictims, distance },
            Some(victims) => {
                let mut after = ledger.clone();
                victims.iter().for_each(|place| after.count(&tree.holders[*place], -1));
                let is_at_home = victims.iter().any(|place| tree.holders[*place].unit == unit);
                Grade {
                    mode: if is_at_home { Mode::Preempts } else { Mode::Reclaims },
                    distance: after.distance(unit, slot, wanted).0,
                }
            }
        };
        (grade, Some(Why::Short { slot, wanted, available, may_preempt }))
    }

    /// The domains of each pod set whose flavor has a topology, once the holders at these places have gone.
    fn place(
        &self,
        attempt: &Attempt,
        gone: &[usize],
    ) -> Result<Vec<Option<TopologyAssignment>>, Box<FlavorMiss>> {
        let mut all: Vec<Option<TopologyAssignment>> = Vec::new();
        for (place, set) in self.work.sets.iter().enumerate() {
            let mut flavors = attempt
                .choices
                .iter()
                .filter(|it| it.charge.set == place)
                .filter_map(|it| self.flavor(&it.charge.flavor));
            let Some((flavor, levels)) =
                flavors.find_map(|flavor| Some((flavor, topology::of_flavor(self.cluster, flavor)?)))
            else {
                all.push(None);
                continue;
            };
            let mut occupancy = Occupancy { is_bare: self.is_bare, ..Occupancy::default() };
            let (holders, gone) =
                (self.ledger.tree.holders.iter().enumerate(), foldhash::HashSet::from_iter(gone));
            holders.for_each(|(at, holder)| occupancy.add(&holder.work, self.is_bare || gone.contains(&at)));
            self.neighbours.iter().for_each(|work| occupancy.add(work, self.is_bare));
            let earlier = self
                .work
                .sets
                .iter()
                .zip(&all)
                .filter_map(|(set, domains)| Some(Promise { set, domains: domains.as_ref()? }));
            occupancy.promises.extend(earlier);
            let domains =
                topology::place(self.cluster, flavor, levels, set, attempt.counts[place], &occupancy);
            all.push(Some(domains.map_err(|no_room| FlavorMiss {
                set: place,
                flavor: flavor.metadata.name.clone(),
                why: Why::NoRoom(no_room.into()),
            })?));
        }
        Ok(all)
    }
}
