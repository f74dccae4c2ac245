//! The frame being drawn, and what a click on each part of it means.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::text::{cut_end, made_printable, wrap};
use crate::tui::look::SELECTED;
use crate::tui::{Action, Input, Pane, Scene, Tone};

#[derive(Clone, Debug)]
pub enum Hit {
    Click(Input),
    /// The wheel scrolls this pane.
    Wheel(Pane),
}

/// All text goes through [`Canvas::line`], which makes it printable and keeps it in its area.
pub struct Canvas<'a> {
    pub scene: &'a Scene,
    frame: &'a mut Buffer,
    hits: &'a mut Vec<(Rect, Hit)>,
}

impl<'a> Canvas<'a> {
    pub fn new(scene: &'a Scene, frame: &'a mut Buffer, hits: &'a mut Vec<(Rect, Hit)>) -> Self {
        Self { scene, frame, hits }
    }

    /// Draws on the first row of `area`, by the line's alignment. Returns the cells used.
    pub fn line<'t>(&mut self, area: Rect, line: impl Into<Line<'t>>) -> Rect {
        self.row(area, self.with_short_names(line.into()))
    }

    pub fn with_short_names<'t>(&self, mut line: Line<'t>) -> Line<'t> {
        let is_prose = |span: &&mut Span| {
            ![Tone::Verbatim, Tone::Accent].iter().any(|tone| Style::from(*tone).fg == span.style.fg)
                && !span.content.contains("kubectl ")
        };
        for span in line.spans.iter_mut().filter(is_prose) {
            if let std::borrow::Cow::Owned(short) = self.scene.node_names.in_text(&span.content) {
                span.content = short.into();
            }
        }
        line
    }

    /// A line that is laid out already.
    pub(super) fn row(&mut self, area: Rect, line: Line) -> Rect {
        let area = area.intersection(self.frame.area).take_top(1);
        let line = cut_end(made_printable(line), area.width.into());
        let width = u16::try_from(line.width()).unwrap_or(u16::MAX).min(area.width);
        let x = match line.alignment {
            Some(ratatui::layout::Alignment::Right) => area.right() - width,
            Some(ratatui::layout::Alignment::Center) => area.x + (area.width - width) / 2,
            _ => area.x,
        };
        if !area.is_empty() {
            self.frame.set_line(x, area.y, &line, width);
        }
        Rect { x, width, ..area }
    }

    /// Draws at the left of `area`, and takes the cells used off it.
    pub fn push<'t>(&mut self, area: &mut Rect, line: impl Into<Line<'t>>) -> Rect {
        let used = self.line(*area, line);
        area.take_left(used.width)
    }

    /// Wraps the lines at the top of `area`, and takes the rows used off it. What does not fit in
    /// `most` rows gives way to an ellipsis.
    pub fn text<'t>(&mut self, area: &mut Rect, lines: impl IntoIterator<Item = Line<'t>>, most: u16) {
        let mut rows = wrap(lines.into_iter().map(|line| self.with_short_names(line)), area.width);
        let room = usize::from(most.min(area.height));
        if let (true, Some(last)) = (rows.len() > room, room.checked_sub(1)) {
            rows[last].push_span(" …");
        }
        for row in rows.into_iter().take(room) {
            self.row(area.take_top(1), row);
        }
    }

    /// A few centred lines in place of a list that is empty or not there yet.
    pub fn notice<'t>(&mut self, mut area: Rect, lines: impl IntoIterator<Item = Line<'t>>) {
        let rows = wrap(lines, area.width.saturating_sub(4).min(90));
        area.take_top(area.height.saturating_sub(rows.len() as u16) / 2);
        for row in rows {
            self.line(area.take_top(1), row.centered());
        }
    }

    /// A titled rule across the top of `area`. Returns the room below it, with a margin.
    pub fn panel<'t>(&mut self, mut area: Rect, title: impl Into<Line<'t>>, is_focused: bool) -> Rect {
        let mut top = area.take_top(1);
        let (rule, tone) = if is_focused { ("━", Tone::Accent) } else { ("─", Tone::Rule) };
        self.line(top, tone.paint(rule.repeat(top.width.into())));
        let mut title = self.with_short_names(title.into());
        if title.width() > 0 {
            title.spans.insert(0, " ".into());
            title.push_span(" ");
            top.take_left(1);
            self.clear(Rect { width: title.width().min(top.width.into()) as u16, ..top });
            self.line(top, title);
        }
        area.padded()
    }

    /// A rule with a title for each thing that can show below it, and what a click on it does.
    pub fn tabs(&mut self, mut row: Rect, tabs: impl IntoIterator<Item = (String, Input, bool)>) {
        self.panel(row, "", false);
        for (title, input, is_shown) in tabs {
            row.take_left(1);
            let title = format!(" {title} ");
            let place = self.push(
                &mut row,
                if is_shown { Tone::Accent.paint(title).bold() } else { Tone::Muted.paint(title) },
            );
            if is_shown {
                self.shade(place, SELECTED);
            }
            self.on_click(place, input);
        }
    }

    /// Two areas side by side, with a rule between them.
    pub fn split(&mut self, mut area: Rect, left_width: u16) -> (Rect, Rect) {
        let left = area.take_left(left_width);
        for (index, row) in area.take_left(1).rows().enumerate() {
            self.line(row, Tone::Rule.paint(if index == 0 { "┬" } else { "│" }));
        }
        (left, area)
    }

    /// Blanks an area, so that something can be drawn over what was there.
    pub fn clear(&mut self, area: Rect) {
        for position in area.intersection(self.frame.area).positions() {
            self.frame[position].reset();
        }
    }

    pub fn shade(&mut self, area: Rect, style: Style) {
        self.frame.set_style(area, style);
    }

    pub fn on_click(&mut self, area: Rect, input: impl Into<Input>) {
        self.hits.push((area, Hit::Click(input.into())));
    }

    pub fn on_wheel(&mut self, area: Rect, pane: Pane) {
        self.hits.push((area, Hit::Wheel(pane)));
    }

    /// The key that the user has for an action.
    pub fn key(&self, action: Action) -> Span<'static> {
        Tone::Accent.paint(self.scene.keymap.label(action)).bold()
    }

    /// A key, then what it does.
    pub fn hint(&self, action: Action, does: &str) -> Line<'static> {
        Line::from(vec![self.key(action), Tone::Muted.paint(format!(" {does}"))])
    }
}

impl Hit {
    /// Topmost first.
    pub fn at(hits: &[(Rect, Self)], position: Position) -> impl Iterator<Item = &Self> {
        hits.iter().rev().filter(move |(area, _)| area.contains(position)).map(|(_, hit)| hit)
    }
}

/// Layout by cutting pieces off an area. A piece is smaller than asked where the area runs out.
pub trait Slices {
    fn take_top(&mut self, rows: u16) -> Rect;
    fn take_bottom(&mut self, rows: u16) -> Rect;
    fn take_left(&mut self, columns: u16) -> Rect;
    /// Without a column at either side.
    fn padded(self) -> Rect;
}

impl Slices for Rect {
    fn padded(self) -> Rect {
        Rect { x: self.x + self.width.min(1), width: self.width.saturating_sub(2), ..self }
    }

    fn take_top(&mut self, rows: u16) -> Rect {
        let piece = Rect { height: rows.min(self.height), ..*self };
        (self.y, self.height) = (self.y + piece.height, self.height - piece.height);
        piece
    }

    fn take_bottom(&mut self, rows: u16) -> Rect {
        let height = rows.min(self.height);
        self.height -= height;
        Rect { y: self.y + self.height, height, ..*self }
    }

    fn take_left(&mut self, columns: u16) -> Rect {
        let piece = Rect { width: columns.min(self.width), ..*self };
        (self.x, self.width) = (self.x + piece.width, self.width - piece.width);
        piece
    }
}
