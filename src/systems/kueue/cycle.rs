//! Which work of a tree Kueue gives quota next.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::books::{Books, Seat};
use super::flavors::Attempt;
use super::tree::UnitId;
use super::verdict::{State, Verdict};
use super::work::Work;
use crate::cluster::Cluster;

/// The shapes that have found too little in a queue. They find no more until some quota is given back.
pub type SetAside = RefCell<HashSet<(UnitId, u64)>>;

/// Each queue puts forward one at a time. The one that borrows least goes first, then by priority and age.
pub fn next_admission(
    cluster: &Cluster,
    books: &Books,
    seat: &Seat,
    set_aside: &SetAside,
) -> Option<(Verdict, Arc<Attempt>)> {
    let mut lines = seat.all().map(|seat| hopefuls(cluster, books, seat, set_aside).peekable()).collect_vec();
    loop {
        let turns = lines.iter_mut().enumerate().filter_map(|(place, line)| {
            let (work, distance) = line.peek()?;
            Some((*distance, Reverse(work.priority), work.arrival(), place))
        });
        let (.., place) = turns.min()?;
        let verdict = Verdict::of(cluster, books, lines[place].next()?.0.clone());
        if let State::GetsQuota(attempt) = verdict.state.clone() {
            return Some((verdict, attempt));
        }
    }
}

/// The first of each shape in a queue's line whose first try is not its last, with how far it would borrow.
fn hopefuls<'a>(
    cluster: &'a Cluster,
    books: &'a Books,
    seat: Seat,
    set_aside: &'a SetAside,
) -> impl Iterator<Item = (&'a Arc<Work>, usize)> {
    let line = books.line(cluster, &seat);
    let most = if seat.queue.is_strict() { 1 } else { line.len() };
    let shapes = line.iter().take(most).map(|work| (work, work.shape())).unique_by(|(_, shape)| *shape);
    shapes.filter_map(move |(work, shape)| {
        let shape = Some((seat.unit, shape)).filter(|shape| !set_aside.borrow().contains(shape))?;
        let first = books.attempt(cluster, &seat, work, false);
        let has_hope = first.is_promising() || !first.resume.is_empty();
        set_aside.borrow_mut().extend((!has_hope).then_some(shape));
        has_hope.then(|| (work, first.distance()))
    })
}
