//! A screen of text to scroll, search and copy.

use std::cell::RefCell;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::tui::look::SELECTED;
use crate::tui::widgets::{Canvas, Scroll, wrap};
use crate::tui::{Action, Derived, Input, Reply, Scene, Screen, Tone};

#[derive(Default)]
pub struct Reader {
    title: String,
    pub lines: Vec<Line<'static>>,
    scroll: Scroll,
    query: String,
    /// The query and the number of the match that the text was last scrolled to.
    shown: RefCell<(String, usize)>,
    wanted_match: usize,
    /// The key that opened it closes it too.
    toggle: Option<Action>,
    source: Option<Source>,
}

/// Runs before each frame, and may change the text.
type Source = Box<dyn FnMut(&Scene, &mut Vec<Line<'static>>)>;

impl Reader {
    pub fn new(title: impl Into<String>, lines: Vec<Line<'static>>) -> Self {
        Self { title: title.into(), lines, ..Self::default() }
    }

    pub fn toggled_by(self, action: Action) -> Self {
        Self { toggle: Some(action), ..self }
    }

    pub fn kept_by(self, source: impl FnMut(&Scene, &mut Vec<Line<'static>>) + 'static) -> Self {
        Self { source: Some(Box::new(source)), ..self }
    }

    /// Its text is what `write` makes of the scene: see [`Scene::derive`].
    pub fn following<Q: Clone + PartialEq + Send + 'static>(
        title: impl Into<String>,
        question: Q,
        write: fn(&Scene, Q) -> Vec<Line<'static>>,
    ) -> Self {
        let mut latest = Derived::default();
        Self::new(title, Vec::new()).kept_by(move |scene, lines| {
            if scene.derive(&mut latest, question.clone(), write) {
                *lines = latest.get().cloned().unwrap_or_default();
            }
        })
    }
}

impl Screen for Reader {
    fn refresh(&mut self, scene: &Scene) {
        self.source.iter_mut().for_each(|source| source(scene, &mut self.lines));
    }

    fn update(&mut self, input: &Input, _: &Scene) -> Reply {
        match input {
            Input::Action(action) if Some(*action) == self.toggle => Reply::Close,
            Input::Action(Action::Copy) => Reply::Copy("the text", self.lines.iter().join("\n")),
            Input::Action(Action::Open) if !self.query.is_empty() => {
                self.wanted_match += 1;
                Reply::Done
            }
            Input::Action(Action::Find) => {
                self.wanted_match = 0;
                Reply::Ignored
            }
            _ => self.scroll.update(input).into(),
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let mut rows = wrap(self.lines.iter().cloned(), area.width.saturating_sub(2));
        let mut title = Line::from(Tone::Strong.paint(&self.title));
        if !self.query.is_empty() {
            let query = self.query.to_lowercase();
            let found =
                rows.iter().positions(|row| row.to_string().to_lowercase().contains(&query)).collect_vec();
            found.iter().for_each(|row| rows[*row].style = SELECTED);
            let number = self.wanted_match % found.len().max(1);
            if self.shown.replace((query.clone(), number)) != (query, number) {
                found.get(number).inspect(|row| self.scroll.go_to(row.saturating_sub(2)));
            }
            title.push_span(Tone::Accent.paint(format!(" /{}", self.query)));
            title.push_span(Tone::Muted.paint(format!(
                " {} of {}",
                found.len().min(number + 1),
                found.len()
            )));
        }
        let area = canvas.panel(area, title, true);
        self.scroll.draw(canvas, area, rows);
    }

    fn hints(&self, _: &Scene) -> Vec<(Action, &'static str)> {
        let next = (!self.query.is_empty()).then_some((Action::Open, "next match"));
        next.into_iter().chain([(Action::Find, ""), (Action::Copy, "")]).collect()
    }

    fn query(&mut self) -> Option<&mut String> {
        Some(&mut self.query)
    }
}
