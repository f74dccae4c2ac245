//! A page about one object: some facts above a few lists. Nodes and classes have one.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::cluster::{Key, Kind, Str};
use crate::tui::widgets::{Canvas, Column, Row, Slices, Table};
use crate::tui::{Action, Derived, Input, Pane, Reply, Scene, Screen, Tone};

/// Clicks on the lists' tabs come from this pane.
const TABS: Pane = 100;
/// From this height, all the lists show at once.
const TALL: u16 = 30;

pub struct Entry {
    /// What opening the row leads to.
    pub subject: Option<(Kind, Key)>,
    pub cells: Vec<Line<'static>>,
}

impl Row for Entry {
    fn is(&self, other: &Self) -> bool {
        self.subject == other.subject && (self.subject.is_some() || self.cells.first() == other.cells.first())
    }

    fn write_text(&self, text: &mut String) {
        text.extend(self.cells.iter().take(2).flatten().map(|span| span.content.as_ref()));
    }
}

pub struct List {
    pub title: String,
    pub columns: Vec<Column>,
    pub entries: Arc<[Entry]>,
}

pub struct ObjectFacts {
    pub title: Line<'static>,
    pub facts: Vec<Line<'static>>,
    pub lists: Vec<List>,
}

type Compile = fn(&Scene, Str) -> ObjectFacts;

pub struct ObjectPage {
    kind: Kind,
    name: Str,
    compile: Compile,
    facts: Derived<Str, ObjectFacts>,
    tables: Vec<Table<Entry>>,
    focus: usize,
}

impl ObjectPage {
    pub fn new(kind: Kind, name: Str, compile: Compile) -> Self {
        Self { kind, name, compile, facts: Derived::default(), tables: Vec::new(), focus: 0 }
    }

    /// For a preview. The last object stays, under its own name, until this one is ready.
    pub fn follow(&mut self, name: &Str, scene: &Scene) {
        if std::mem::replace(&mut self.name, name.clone()) != *name {
            self.tables.iter_mut().for_each(Table::start_over);
        }
        self.refresh(scene);
    }

    pub fn draw_preview(&self, canvas: &mut Canvas, area: Rect) {
        self.draw_focused(canvas, area, false);
        canvas.on_click(area, Action::Open);
        canvas.on_wheel(area, TABS);
    }

    fn draw_focused(&self, canvas: &mut Canvas, mut area: Rect, is_open: bool) {
        let Some(ObjectFacts { title, facts, lists }) = self.facts.get() else { return };
        let is_tall = area.height >= TALL;
        let mut inner = canvas.panel(area, title.clone(), false);
        let most = if is_open || is_tall { inner.height / 2 } else { inner.height };
        canvas.text(&mut inner, facts.iter().cloned(), most);
        area.take_top(inner.y - area.y + u16::from(is_tall));

        let draw_list = |canvas: &mut Canvas, area: Rect, index: usize| {
            let is_focused = is_open && index == self.focus;
            self.tables[index]
                .draw(canvas, area, is_focused, &lists[index].columns, |entry| entry.cells.clone());
        };
        if !is_tall && area.height >= 3 && !lists.is_empty() {
            let tab = |(row, list): (usize, &List)| {
                (list.title.clone(), Input::Pick { pane: TABS, row }, row == self.focus)
            };
            canvas.tabs(area.take_top(1), lists.iter().enumerate().map(tab));
            return draw_list(canvas, area.padded(), self.focus);
        }
        // The short lists take what they need, and the long ones share the rest.
        let (mut heights, mut left) = (vec![0; lists.len()], if is_tall { area.height } else { 0 });
        let by_length = (0..lists.len()).sorted_by_key(|index| lists[*index].entries.len());
        for (served, index) in by_length.enumerate() {
            heights[index] =
                (lists[index].entries.len().min(1000) as u16 + 3).min(left / (lists.len() - served) as u16);
            left -= heights[index];
        }
        for (index, list) in lists.iter().enumerate() {
            let mut title = Line::from(Tone::Strong.paint(&list.title));
            title.extend(self.tables[index].search_label());
            let room = canvas.panel(area.take_top(heights[index]), title, is_open && index == self.focus);
            draw_list(canvas, room, index);
        }
    }

    fn selected(&self) -> Option<(Kind, Key)> {
        self.tables.get(self.focus)?.selected()?.subject.clone()
    }
}

impl Screen for ObjectPage {
    fn refresh(&mut self, scene: &Scene) {
        scene.derive(&mut self.facts, self.name.clone(), self.compile);
        let lists = self.facts.get().map_or(&[][..], |facts| &facts.lists);
        self.tables.truncate(lists.len());
        self.tables.extend((self.tables.len()..lists.len()).map(|pane| Table::new(pane as Pane)));
        self.focus = self.focus.min(lists.len().saturating_sub(1));
        for (table, list) in self.tables.iter_mut().zip(lists) {
            table.show(&scene.workers, Some(&list.entries));
        }
    }

    fn update(&mut self, input: &Input, scene: &Scene) -> Reply {
        let count = self.tables.len();
        if count == 0 {
            return Reply::Ignored;
        }
        match input {
            Input::Action(Action::NextPane | Action::Right) => self.focus = (self.focus + 1) % count,
            Input::Action(Action::Left) => self.focus = (self.focus + count - 1) % count,
            Input::Pick { pane: TABS, row } => self.focus = row % count,
            Input::Action(Action::Open) => {
                return self.selected().map_or(Reply::Done, |(kind, key)| super::open(scene, kind, key));
            }
            _ => {
                self.focus = input.pane().map(usize::from).filter(|pane| *pane < count).unwrap_or(self.focus);
                return self.tables[self.focus].update(input).into();
            }
        }
        Reply::Done
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        self.draw_focused(canvas, area, true);
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let open = self.selected().map(|_| (Action::Open, ""));
        open.into_iter()
            .chain([(Action::NextPane, "next list"), (Action::Find, ""), (Action::Yaml, "")])
            .collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        self.tables.get_mut(self.focus).map(Table::query)
    }

    fn subject(&self) -> Option<(Kind, Key)> {
        Some((self.kind, Key::global(self.name.clone())))
    }
}
