//! What Kueue does with one piece of work, as things stand.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::books::{Books, Seat};
use super::faults::{self, Fault};
use super::flavors::{Attempt, Why};
use super::pod_set::Amount;
use super::tree::Ledger;
use super::work::{Charge, Work};
use crate::cluster::{Cluster, Gap, Str};

/// Each try goes on from a later flavor than the one before.
const MOST_TRIES: usize = 16;

#[derive(Clone)]
pub struct Verdict {
    pub work: Arc<Work>,
    pub seat: Option<Seat>,
    pub state: State,
    /// In its queue's line, counted from 1.
    pub position: Option<usize>,
    /// The try of which Kueue's message would tell.
    pub last_try: Option<Arc<Attempt>>,
}

#[derive(Clone)]
pub enum State {
    Finished,
    /// It has a grant, which says more.
    Holds,
    /// At once, or when the victims have stopped.
    GetsQuota(Arc<Attempt>),
    Waits(Wait),
    Unknown(Doubt),
}

#[derive(Clone)]
pub enum Wait {
    Fault(Fault),
    /// By a try that supposes that nothing runs.
    Never(Arc<Attempt>),
    /// The head of its `StrictFIFO` queue.
    Behind(Box<Verdict>),
    /// The head of another `StrictFIFO` queue, with that queue's name, goes first in every cycle.
    HeldBack(Arc<Work>, Str),
    Misgraded(Arc<Attempt>),
    Short(Arc<Attempt>),
    /// No work is admitted until the pods of this one are ready.
    Blocked(Arc<Work>),
}

#[derive(Clone)]
pub enum Doubt {
    Unseen(Gap),
    FairSharing,
    UsageBasedOrder,
    Uncharged(Str),
    TopologyRules,
}

impl Verdict {
    pub fn of(cluster: &Cluster, books: &Books, work: Arc<Work>) -> Self {
        let seat =
            faults::queue_of(cluster, &work).and_then(|queue| books.seat(cluster, &queue.metadata.name));
        let inactivity = seat.as_ref().and_then(|seat| seat.tree.units[seat.unit].inactivity.as_ref());
        let state = match (faults::before_the_line(cluster, &work, inactivity), &seat) {
            _ if work.is_finished() => State::Finished,
            _ if work.grant.is_some() => State::Holds,
            _ if let Some(gap) = faults::unseen(cluster, &work) => State::Unknown(Doubt::Unseen(gap)),
            (Some(fault), _) => State::Waits(Wait::Fault(fault)),
            (None, Some(seat)) if faults::admits_namespace(cluster, &seat.queue, &work.key.namespace) => {
                return Judge { cluster, books, seat, work: &work }.in_line();
            }
            (None, _) => State::Waits(Wait::Fault(Fault::Namespace)),
        };
        Self { work, seat, state, position: None, last_try: None }
    }

    /// The flavors that it has or gets.
    pub fn charges(&self) -> Vec<Charge> {
        match &self.state {
            State::GetsQuota(attempt) => attempt.choices.iter().map(|choice| choice.charge.clone()).collect(),
            _ => self.work.grant.iter().flat_map(|grant| grant.charges.clone()).collect(),
        }
    }

    pub fn victims(&self) -> Vec<&Arc<Work>> {
        let State::GetsQuota(attempt) = &self.state else { return Vec::new() };
        attempt.victims.iter().map(|(_, victim)| victim).collect()
    }

    /// The admission checks that it must pass once it has its quota.
    pub fn checks_ahead(&self) -> Vec<Str> {
        let (State::GetsQuota(attempt), Some(seat)) = (&self.state, &self.seat) else { return Vec::new() };
        seat.queue
            .checks(|flavor| attempt.choices.iter().any(|choice| choice.charge.flavor == *flavor))
            .cloned()
            .collect()
    }

    /// Whether it starts with no change but the end of other work. `None` where that is unknown.
    pub fn waits_its_turn(&self) -> Option<bool> {
        match &self.state {
            State::Waits(Wait::Behind(head)) => head.waits_its_turn(),
            State::Waits(Wait::Fault(Fault::BackingOff)) => Some(true),
            State::Waits(Wait::Fault(Fault::Gated(_))) | State::Unknown(_) | State::Finished => None,
            State::Waits(Wait::Fault(_) | Wait::Never(_)) => Some(false),
            // The pods in its way need not be Kueue's, and need never end.
            State::Waits(Wait::Short(attempt))
                if attempt.has_failed
                    && attempt.refusals.iter().any(|it| matches!(it.why, Why::NoRoom(_))) =>
            {
                None
            }
            State::Waits(_) => Some(true),
            State::GetsQuota(attempt) => (!attempt.victims.is_empty()).then_some(true),
            State::Holds => None,
        }
    }
}

/// For work that nothing keeps out of its queue's line.
struct Judge<'a> {
    cluster: &'a Cluster,
    books: &'a Books,
    seat: &'a Seat,
    work: &'a Arc<Work>,
}

impl Judge<'_> {
    fn in_line(&self) -> Verdict {
        let Self { cluster, books, seat, work } = *self;
        let line = books.line(cluster, seat);
        let ahead = &line[..line.partition_point(|other| other.rank() < work.rank())];
        // The line may hold the work as it was before a change.
        let former = books
            .register
            .get(&work.key)
            .filter(|known| known.rank() < work.rank() && ahead.iter().any(|other| other.key == work.key));
        let head = ahead.iter().find(|other| other.key != work.key).filter(|_| seat.queue.is_strict());
        let bare = books.attempt(cluster, seat, work, true);
        let (mut state, mut last_try) = match head {
            _ if let Some(error) = faults::invalidity(cluster, work) => {
                (State::Waits(Wait::Fault(Fault::Invalid(error))), None)
            }
            Some(head) => {
                (State::Waits(Wait::Behind(Box::new(Verdict::of(cluster, books, head.clone())))), None)
            }
            None => self.tries(),
        };
        if matches!(state, State::Waits(Wait::Behind(_) | Wait::Short(_))) && !self.ever_fits(&bare) {
            state = State::Waits(Wait::Never(bare));
        }
        if let Some(doubt) = self.doubt(&state, line.len()) {
            (state, last_try) = (State::Unknown(doubt), None);
        }
        let position = Some(ahead.len() + 1 - usize::from(former.is_some()));
        Verdict { work: work.clone(), seat: Some(seat.clone()), state, position, last_try }
    }

    fn ever_fits(&self, bare: &Arc<Attempt>) -> bool {
        self.retries(bare.clone(), true).any(|attempt| attempt.is_promising())
    }

    /// A try that has stopped before the last flavor, and has come to nothing, is followed by one from there on.
    fn retries(&self, first: Arc<Attempt>, is_bare: bool) -> impl Iterator<Item = Arc<Attempt>> {
        let mut last = None::<Arc<Attempt>>;
        let next = move || {
            let attempt = match &last {
                None => first.clone(),
                Some(last) if last.resume.is_empty() => return None,
                Some(last) => {
                    Arc::new(self.books.search(self.cluster, self.seat, self.work, is_bare, &last.resume))
                }
            };
            Some(last.insert(attempt).clone())
        };
        std::iter::from_fn(next).take(MOST_TRIES)
    }

    /// The first try tells why it waits, and the last what Kueue writes.
    fn tries(&self) -> (State, Option<Arc<Attempt>>) {
        let first = self.books.attempt(self.cluster, self.seat, self.work, false);
        let (mut cause, mut last) = (None, None);
        for attempt in self.retries(first.clone(), false) {
            let wait = if attempt.is_promising() {
                self.rival(&attempt)
            } else {
                Some(Wait::Short(attempt.clone()))
            };
            match wait.or_else(|| {
                self.books.register.blocker.clone().filter(|_| attempt.victims.is_empty()).map(Wait::Blocked)
            }) {
                Some(wait) => (cause, last) = (cause.or(Some(wait)), Some(attempt)),
                None => return (State::GetsQuota(attempt.clone()), Some(attempt)),
            }
        }
        (State::Waits(cause.unwrap_or(Wait::Short(first))), last)
    }

    /// Plays one cycle of Kueue's scheduler up to this work. Other work that waits has been set aside,
    /// but for the heads of `StrictFIFO` queues.
    fn rival(&self, attempt: &Arc<Attempt>) -> Option<Wait> {
        let Self { cluster, books, seat, work } = *self;
        let mut ledger = seat.tree.ledger();
        if !fits(&ledger, seat, attempt) {
            return Some(Wait::Misgraded(attempt.clone()));
        }
        let is_rival = |other: &Seat| {
            other.unit != seat.unit
                && other.queue.is_strict()
                && other.tree.units[other.unit].inactivity.is_none()
        };
        let heads = seat.all().filter(is_rival).filter_map(|other| {
            let head = books.line(cluster, &other).first()?.clone();
            Some((books.attempt(cluster, &other, &head, false), head, other))
        });
        let turn =
            |attempt: &Attempt, work: &Work| (attempt.distance(), Reverse(work.priority), work.arrival());
        let earlier =
            heads.filter(|(theirs, head, _)| !theirs.has_failed && turn(theirs, head) < turn(attempt, work));
        for (theirs, head, other) in earlier.sorted_by_key(|(theirs, head, _)| turn(theirs, head)) {
            take_turn(&mut ledger, &other, &theirs);
            if !fits(&ledger, seat, attempt) {
                return Some(Wait::HeldBack(head, other.name().clone()));
            }
        }
        None
    }

    fn doubt(&self, state: &State, in_line: usize) -> Option<Doubt> {
        let (queue, tree) = (&self.seat.queue, &self.seat.tree);
        let asked = self.work.sets.iter().flat_map(|set| set.each.iter()).filter(|(_, each)| **each > 0);
        let is_told =
            self.work.workload.as_ref().is_some_and(|workload| !workload.status.resource_requests.is_empty());
        let uncharged =
            asked.map(|(name, _)| name).find(|name| !is_told && self.books.register.uncharged.contains(name));
        let shares_fairly =
            tree.units.len() > 1 && tree.queues().any(|(_, queue)| queue.status.fair_sharing.is_some());
        let goes_by_usage = queue.spec.admission_scope.admission_mode == "UsageBasedAdmissionFairSharing";
        let mut requests = self.work.sets.iter().map(|set| &set.spec.topology_request);
        let has_rules = requests
            .any(|it| !it.pod_set_slice_required_topology.is_empty() || !it.pod_set_group_name.is_empty());
        Some(match state {
            State::Waits(Wait::Fault(_)) => return None,
            _ if let Some(resource) = uncharged => Doubt::Uncharged(resource.clone()),
            State::Waits(Wait::Never(_)) => return None,
            _ if goes_by_usage && queue.is_strict() && in_line > 1 => Doubt::UsageBasedOrder,
            State::GetsQuota(_) if has_rules => Doubt::TopologyRules,
            State::GetsQuota(attempt) if shares_fairly && !attempt.victims.is_empty() => Doubt::FairSharing,
            State::Waits(Wait::HeldBack(..)) if shares_fairly => Doubt::FairSharing,
            State::Waits(Wait::Short(_) | Wait::Misgraded(_))
                if shares_fairly && self.may_be_owed_a_share() =>
            {
                Doubt::FairSharing
            }
            _ => return None,
        })
    }

    fn may_be_owed_a_share(&self) -> bool {
        let (tree, ledger) = (&self.seat.tree, self.seat.tree.ledger());
        let borrows = |unit| {
            unit != self.seat.unit && (0..tree.slots.len()).any(|slot| ledger.borrowed(unit, slot) > 0)
        };
        self.seat.queue.spec.preemption.reclaim_within_cohort.is_on()
            && tree.queues().any(|(unit, _)| borrows(unit))
    }
}

fn fits(ledger: &Ledger, seat: &Seat, attempt: &Attempt) -> bool {
    let mut ledger = ledger.clone();
    attempt.victims.iter().for_each(|(place, _)| ledger.count(&seat.tree.holders[*place], -1));
    attempt.demand().into_iter().all(|(slot, amount)| amount <= ledger.available(seat.unit, slot))
}

/// A head takes its quota. One that finds no victims holds quota back, unless it could always reclaim it.
fn take_turn(ledger: &mut Ledger, seat: &Seat, attempt: &Attempt) {
    if attempt.is_promising() {
        if fits(ledger, seat, attempt) {
            attempt.victims.iter().for_each(|(place, _)| ledger.count(&seat.tree.holders[*place], -1));
            attempt.demand().into_iter().for_each(|(slot, amount)| ledger.add(seat.unit, slot, amount));
        }
    } else if seat.queue.spec.preemption.reclaim_within_cohort != super::api::Policy::Any {
        for (slot, amount) in attempt.demand() {
            let quota = seat.tree.quota(seat.unit, slot);
            let limit = if attempt.distance() > 0 { quota.borrowing_limit } else { Some(0) };
            let most =
                limit.map_or(Amount::MAX, |limit| quota.nominal + limit - ledger.used(seat.unit, slot));
            ledger.add(seat.unit, slot, amount.min(most).max(0));
        }
    }
}
