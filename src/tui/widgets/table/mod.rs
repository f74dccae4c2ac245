//! A list that can be searched and sorted, builds only its visible rows, and keeps its selection.

mod drawing;

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::sync::Arc;

use ratatui::text::{Line, Span};

use super::{fuzzy, motion};
use crate::runtime::evaluation::{Latest, Workers};

use crate::tui::{Action, Input, Pane, Tone};

/// Up to this many rows are searched and sorted between a key and its frame.
const MOST_ARRANGED_AT_ONCE: usize = 1000;

/// The title of a column, and the order that sorting by it gives.
pub type Sort<R> = (&'static str, fn(&R, &R) -> Ordering);

pub trait Row: Sized + Send + Sync + 'static {
    const SORTS: &'static [Sort<Self>] = &[];
    /// The titles of those that descend.
    const LARGEST_FIRST: &'static [&'static str] = &[];

    /// Whether both stand for the same thing, so that the selection can follow it.
    fn is(&self, other: &Self) -> bool;

    /// Appends the text that a search looks at.
    fn write_text(&self, _text: &mut String) {}

    /// Whether a word, in lower case, is in text of the row's that is too long to search loosely.
    fn holds(&self, _word: &str) -> bool {
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Order {
    query: String,
    /// An index into [`Row::SORTS`]. Without one, rows stay as given.
    sort: Option<usize>,
    is_reversed: bool,
}

struct Arranged<R> {
    rows: Arc<[R]>,
    shown: Vec<usize>,
    order: Order,
    /// Where the row has gone that was selected when this was asked for.
    anchor: Option<usize>,
}

pub struct Table<R> {
    pane: Pane,
    rows: Arc<[R]>,
    generation: u64,
    order: Order,
    arranging: Latest<(u64, Order), Arc<Arranged<R>>>,
    arranged: Arc<Arranged<R>>,
    cursor: usize,
    is_starting_over: bool,
    offset: Cell<usize>,
    height: Cell<usize>,
    /// Columns only grow, so that they stand still while the rows scroll.
    widest: RefCell<Vec<usize>>,
}

impl<R: Row> Arranged<R> {
    fn new(rows: Arc<[R]>, order: Order) -> Self {
        let mut shown = match order.query.trim() {
            "" => (0..rows.len()).collect(),
            query => fuzzy::find(
                query,
                rows.len(),
                |row, text| rows[row].write_text(text),
                |row, word| rows[row].holds(word),
            ),
        };
        if let Some((_, compare)) = order.sort.and_then(|sort| R::SORTS.get(sort)) {
            shown.sort_by(|a, b| compare(&rows[*a], &rows[*b]));
        }
        if order.is_reversed {
            shown.reverse();
        }
        Self { rows, shown, order, anchor: None }
    }

    fn get(&self, place: usize) -> Option<&R> {
        self.shown.get(place).map(|row| &self.rows[*row])
    }

    /// Looks no further from `place` than a frame has time for.
    fn find_near(&self, place: usize, wanted: &R) -> Option<usize> {
        let outwards = (0..=MOST_ARRANGED_AT_ONCE).flat_map(|by| [Some(place + by), place.checked_sub(by)]);
        outwards.flatten().find(|place| self.get(*place).is_some_and(|row| row.is(wanted)))
    }
}

/// Its rows.
impl<R: Row> Table<R> {
    /// `pane` tells its clicks from those on the screen's other tables.
    pub fn new(pane: Pane) -> Self {
        Self {
            pane,
            rows: Arc::default(),
            generation: 0,
            order: Order::default(),
            arranging: Latest::default(),
            arranged: Arc::new(Arranged::new(Arc::default(), Order::default())),
            cursor: 0,
            is_starting_over: false,
            offset: Cell::default(),
            height: Cell::default(),
            widest: RefCell::default(),
        }
    }

    /// Call it on every refresh. The same `Arc` again costs nothing.
    pub fn show(&mut self, workers: &Workers, rows: Option<&Arc<[R]>>) {
        let is_new = rows.map_or(!self.rows.is_empty(), |rows| !Arc::ptr_eq(rows, &self.rows));
        if is_new {
            self.generation += 1;
            let old = std::mem::replace(&mut self.rows, rows.cloned().unwrap_or_default());
            if old.len() > MOST_ARRANGED_AT_ONCE {
                workers.discard(old);
            }
        }
        let at_once = Workers::inline();
        let workers = if self.rows.len() <= MOST_ARRANGED_AT_ONCE { &at_once } else { workers };
        let prepare = || {
            let (rows, order, old, cursor) =
                (self.rows.clone(), self.order.clone(), self.arranged.clone(), self.cursor);
            move || {
                let new = Arranged::new(rows, order);
                let anywhere = |selected| {
                    (0..new.shown.len()).find(|place| new.get(*place).is_some_and(|row| row.is(selected)))
                };
                let anchor = old
                    .get(cursor)
                    .and_then(|selected| new.find_near(cursor, selected).or_else(|| anywhere(selected)));
                Arc::new(Arranged { anchor, ..new })
            }
        };
        if self.arranging.ask(workers, (self.generation, self.order.clone()), prepare)
            && let Some(arranged) = self.arranging.get().cloned()
        {
            let old = std::mem::replace(&mut self.arranged, arranged);
            self.take_over_from(&old);
            workers.discard(old);
        }
    }

    fn take_over_from(&mut self, old: &Arranged<R>) {
        let before = self.cursor;
        let is_same_order = old.order == self.arranged.order && !std::mem::take(&mut self.is_starting_over);
        // A new search or sort starts at the top. Clearing the search keeps what was found.
        let follows = is_same_order || (self.order.query.is_empty() && !old.order.query.is_empty());
        self.cursor = if is_same_order { before.min(self.len().saturating_sub(1)) } else { 0 };
        if let Some(selected) = old.get(before).filter(|_| follows) {
            let mut likely = self.arranged.anchor.into_iter().chain([before]);
            self.cursor =
                likely.find_map(|place| self.arranged.find_near(place, selected)).unwrap_or(self.cursor);
        }
        if self.offset.get() > 0 {
            self.offset.set((self.offset.get() + self.cursor).saturating_sub(before));
        }
        if !is_same_order || old.shown.len() != self.len() {
            self.widest.take();
        }
    }

    /// Forgets the search and the order too.
    pub fn reset(&mut self) {
        *self = Self::new(self.pane);
    }

    /// Starts at the top with the next rows, which have nothing to do with these.
    pub fn start_over(&mut self) {
        self.is_starting_over = true;
    }

    /// Selects the first such row, if there is one.
    pub fn select(&mut self, is_wanted: impl Fn(&R) -> bool) -> bool {
        let found = self.selected().is_some_and(&is_wanted).then_some(self.cursor);
        let found = found.or_else(|| self.iter().position(is_wanted));
        found.inspect(|index| self.cursor = *index).is_some()
    }

    pub fn selected(&self) -> Option<&R> {
        self.arranged.get(self.cursor)
    }

    /// The rows that the search leaves, in the order shown.
    pub fn iter(&self) -> impl Iterator<Item = &R> {
        self.arranged.shown.iter().map(|row| &self.arranged.rows[*row])
    }

    pub fn len(&self) -> usize {
        self.arranged.shown.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn query(&mut self) -> &mut String {
        &mut self.order.query
    }

    pub fn lags_behind_search(&self) -> bool {
        self.is_searched() && self.arranged.order.query != self.order.query
    }

    pub fn is_searched(&self) -> bool {
        !self.order.query.is_empty()
    }

    /// `Nodes 40`, or `Nodes 3 of 40 /gpu`.
    pub fn title(&self, name: impl Into<String>) -> Line<'static> {
        let mut title =
            Line::from(vec![Tone::Strong.paint(name.into()), Tone::Muted.paint(format!(" {}", self.len()))]);
        if self.is_searched() {
            title.push_span(Tone::Muted.paint(format!(" of {}", self.arranged.rows.len())));
        }
        title.extend(self.search_label());
        title
    }

    pub fn search_label(&self) -> Option<Span<'static>> {
        self.is_searched().then(|| Tone::Accent.paint(format!(" /{}", self.order.query)))
    }
}

/// Its keys.
impl<R: Row> Table<R> {
    /// Takes moving, sorting and clicks. A click on the selected row comes back as [`Action::Open`].
    pub fn update(&mut self, input: &Input) -> bool {
        let last = self.len().saturating_sub(1);
        match (input, motion(input, self.pane, self.height.get())) {
            (_, Some(rows)) => self.cursor = self.cursor.saturating_add_signed(rows).min(last),
            (Input::Pick { pane, row }, _) if *pane == self.pane => self.cursor = last.min(*row),
            (Input::SortBy { pane, sort }, _) if *pane == self.pane => {
                self.order.is_reversed =
                    self.order.sort.replace(*sort) == Some(*sort) && !self.order.is_reversed;
            }
            (Input::Action(Action::Sort), _) if !R::SORTS.is_empty() => {
                let next = self.order.sort.map_or(0, |sort| sort + 1);
                (self.order.sort, self.order.is_reversed) = ((next < R::SORTS.len()).then_some(next), false);
            }
            (Input::Action(Action::Reverse), _) if !R::SORTS.is_empty() => self.order.is_reversed ^= true,
            _ => return false,
        }
        true
    }
}
#[cfg(test)]
mod tests {
    use super::*;

    impl Row for &'static str {
        fn is(&self, other: &Self) -> bool {
            self == other
        }
    }

    #[test]
    fn the_selection_follows_its_row_and_stays_near_when_that_is_gone() {
        let mut table = Table::new(0);
        let mut selected_in = |rows: &[&'static str], input: Action| {
            table.show(&Workers::inline(), Some(&rows.into()));
            table.update(&input.into());
            table.selected().copied()
        };
        assert_eq!(selected_in(&["a", "b", "c"], Action::Down), Some("b"));
        assert_eq!(selected_in(&["new", "newer", "a", "b", "c"], Action::Help), Some("b"));
        assert_eq!(selected_in(&["new", "newer", "a", "c"], Action::Help), Some("c"));
        assert_eq!(selected_in(&[], Action::Up), None);
    }
}
