//! A line of input in the footer, with choices above it that narrow as the user types.

use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyModifiers};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use tui_input::InputRequest;
use tui_input::backend::crossterm::EventHandler;

use super::widgets::{Canvas, Column, Row, Slices, Table};
use super::{Action, Input, Pane, Tone};
use crate::runtime::evaluation::Workers;

const CHOICES: Pane = Pane::MAX;
const MOST_SHOWN: usize = 10;
const LONGEST_PASTE: usize = 1000;

struct Choice {
    value: String,
    note: String,
}

impl Row for Choice {
    fn is(&self, other: &Self) -> bool {
        self.value == other.value
    }

    fn write_text(&self, text: &mut String) {
        text.push_str(&self.value);
    }
}

pub struct Prompt {
    pub(super) purpose: Action,
    label: String,
    input: tui_input::Input,
    choices: Arc<[Choice]>,
    table: Box<Table<Choice>>,
    /// The user has picked among the choices since last typing.
    pub(super) has_picked: bool,
}

impl Prompt {
    /// The screen gets what is entered as an [`Input::Answer`] with `purpose`.
    pub fn new(purpose: Action, label: impl Into<String>) -> Self {
        let (input, choices) = Default::default();
        Self {
            purpose,
            label: label.into(),
            input,
            choices,
            table: Box::new(Table::new(CHOICES)),
            has_picked: false,
        }
    }

    pub fn with_text(self, text: impl Into<String>) -> Self {
        Self { input: tui_input::Input::new(text.into()), ..self }
    }

    /// Values, each with a note. Text that matches none of them is still an answer.
    pub fn with_choices(mut self, choices: impl IntoIterator<Item = (String, String)>) -> Self {
        self.choices = choices.into_iter().map(|(value, note)| Choice { value, note }).collect();
        self.narrow();
        self
    }

    pub(super) fn text(&self) -> &str {
        self.input.value()
    }

    pub(super) fn answer(&self) -> &str {
        self.table.selected().map_or(self.text().trim(), |choice| &choice.value)
    }

    pub(super) fn edit(&mut self, event: &Event) {
        match event {
            Event::Paste(text) => {
                for c in text.chars().filter(|c| !c.is_control()).take(LONGEST_PASTE) {
                    self.input.handle(InputRequest::InsertChar(c));
                }
            }
            Event::Key(key) if key.code == KeyCode::Tab => self.input = self.answer().to_owned().into(),
            _ => drop(self.input.handle_event(event)),
        }
        self.has_picked = false;
        self.narrow();
    }

    /// Returns whether the input was for the choices.
    pub(super) fn pick(&mut self, input: &Input) -> bool {
        let is_taken = !self.choices.is_empty() && self.table.update(input);
        self.has_picked |= is_taken;
        is_taken
    }

    /// Letters are text here, so only keys that cannot be typed move.
    pub(super) fn motion(code: KeyCode, modifiers: KeyModifiers) -> Option<Action> {
        match (code, modifiers) {
            (KeyCode::Down, _) | (KeyCode::Char('n'), KeyModifiers::CONTROL) => Some(Action::Down),
            (KeyCode::Up, _) | (KeyCode::Char('p'), KeyModifiers::CONTROL) => Some(Action::Up),
            (KeyCode::PageDown, _) => Some(Action::PageDown),
            (KeyCode::PageUp, _) => Some(Action::PageUp),
            _ => None,
        }
    }

    fn narrow(&mut self) {
        self.table.reset();
        self.input.value().clone_into(self.table.query());
        self.table.show(&Workers::inline(), Some(&self.choices));
        self.table.select(|choice| choice.value == self.input.value());
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, mut above: Rect, mut row: Rect) {
        if !self.table.is_empty() {
            let area = above.take_bottom(self.table.len().min(MOST_SHOWN) as u16 + 1);
            canvas.clear(area);
            let area = canvas.panel(area, "", true);
            self.table.draw(canvas, area, true, &[Column::name(""), Column::prose("")], |choice| {
                vec![choice.value.as_str().into(), Tone::Muted.paint(&choice.note).into()]
            });
        }
        canvas.push(&mut row, Tone::Accent.paint(&self.label).bold());
        if self.label.len() > 1 {
            canvas.push(&mut row, Tone::Accent.paint(" › "));
        }
        let (hidden, cursor) =
            (self.input.visual_scroll(row.width.saturating_sub(2).into()), self.input.cursor());
        let mut chars = self.text().chars();
        let before: String = chars.by_ref().take(cursor).skip(hidden).collect();
        let at = chars.next().unwrap_or(' ').to_string();
        canvas.line(
            row,
            Line::from(vec![
                Tone::Verbatim.paint(before),
                Span::from(at).reversed(),
                Tone::Verbatim.paint(chars.as_str()),
            ]),
        );
    }
}
