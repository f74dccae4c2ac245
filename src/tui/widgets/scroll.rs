//! Moving through rows, and text that scrolls.

use std::cell::Cell;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Canvas, Slices, wrap};
use crate::tui::{Action, Input, Pane, Tone};

/// How many rows an input moves, in a pane of that height.
pub fn motion(input: &Input, scrolled: Pane, height: usize) -> Option<isize> {
    let page = height.saturating_sub(1).max(1) as isize;
    match input {
        Input::Action(Action::Down) => Some(1),
        Input::Action(Action::Up) => Some(-1),
        Input::Action(Action::PageDown) => Some(page),
        Input::Action(Action::PageUp) => Some(-page),
        Input::Action(Action::Last) => Some(isize::MAX),
        Input::Action(Action::First) => Some(isize::MIN),
        Input::Wheel { pane, rows } if *pane == scrolled => Some(*rows),
        _ => None,
    }
}

/// A thumb in the margin to the right of `area`, where there is more than it shows.
pub fn scrollbar(canvas: &mut Canvas, area: Rect, offset: usize, total: usize) {
    let height = usize::from(area.height);
    if total <= height || height == 0 {
        return;
    }
    let size = (height * height / total).max(1);
    let start = ((height - size) * offset).div_ceil(total - height);
    for (index, row) in (Rect { x: area.right(), width: 1, ..area }).rows().enumerate() {
        let is_thumb = (start..start + size).contains(&index);
        canvas.line(row, if is_thumb { Tone::Muted.paint("┃") } else { Tone::Rule.paint("╎") });
    }
}

/// The place in a text. Only drawing knows how long the wrapped text is, so it corrects it.
#[derive(Debug, Default)]
pub struct Scroll {
    pane: Pane,
    offset: Cell<usize>,
    height: Cell<usize>,
}

impl Scroll {
    pub fn new(pane: Pane) -> Self {
        Self { pane, ..Self::default() }
    }

    pub fn update(&mut self, input: &Input) -> bool {
        let rows = motion(input, self.pane, self.height.get());
        rows.inspect(|rows| self.go_to(self.offset.get().saturating_add_signed(*rows))).is_some()
    }

    pub fn go_to(&self, row: usize) {
        self.offset.set(row);
    }

    pub fn draw<'a>(&self, canvas: &mut Canvas, mut area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
        let rows = wrap(lines.into_iter().map(|line| canvas.with_short_names(line)), area.width);
        self.height.set(area.height.into());
        self.go_to(self.offset.get().min(rows.len().saturating_sub(self.height.get())));
        canvas.on_wheel(area, self.pane);
        scrollbar(canvas, area, self.offset.get(), rows.len());
        for row in rows.into_iter().skip(self.offset.get()).take(self.height.get()) {
            canvas.row(area.take_top(1), row);
        }
    }
}
