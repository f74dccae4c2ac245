//! Draws an atlas as rows of cells, and moves through them.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::groups::NodeGroups;
use crate::tui::widgets::{Canvas, Slices, motion, scrollbar};
use crate::tui::{Action, Input, Pane, Tone};

const PANE: Pane = 9;

#[derive(Default)]
pub struct Grid {
    /// The nodes on each row of the last frame.
    rows: RefCell<Vec<Range<usize>>>,
    offset: Cell<usize>,
    height: Cell<usize>,
}

impl Grid {
    /// Where an input takes the cursor.
    pub fn moved(&self, cursor: usize, input: &Input) -> Option<usize> {
        let rows = self.rows.borrow();
        match input {
            Input::Action(Action::Left) => Some(cursor.saturating_sub(1)),
            Input::Action(Action::Right) => Some(cursor + 1),
            Input::Pick { pane: PANE, row } => Some(*row),
            _ => {
                let from = rows.iter().position(|row| row.contains(&cursor))?;
                let to = &rows
                    [from.saturating_add_signed(motion(input, PANE, self.height.get())?).min(rows.len() - 1)];
                Some((to.start + cursor - rows[from].start).min(to.end - 1))
            }
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect, groups: &NodeGroups, cursor: Option<usize>) {
        let legend = groups.legend.iter().flat_map(|(mark, count)| {
            [
                mark.tone.paint(mark.symbol),
                Tone::Muted.paint(format!(" {} ", mark.meaning)),
                format!("{count}   ").into(),
            ]
        });
        canvas.line(area.take_top(1), Line::from_iter(legend));
        area.take_top((area.height > 4).into());
        canvas.on_wheel(area, PANE);

        let ((name_width, room), height) = (groups.columns(area.width), usize::from(area.height));
        let step = if groups.rows(area.width, 2) <= height { 2 } else { 1 };
        let mut rows = Vec::new();
        let mut start = 0;
        for (name, size) in &groups.groups {
            let per_row = (room / step).max(1);
            let starts = (start..start + size).step_by(per_row);
            rows.extend(
                starts.map(|first| {
                    ((first == start).then_some(name), first..(first + per_row).min(start + size))
                }),
            );
            start += size;
        }

        let at =
            rows.iter().position(|(_, row)| cursor.is_some_and(|cursor| row.contains(&cursor))).unwrap_or(0);
        let offset = self
            .offset
            .get()
            .min(rows.len().saturating_sub(height))
            .clamp((at + 1).saturating_sub(height.max(1)), at);
        scrollbar(canvas, area, offset, rows.len());
        for (name, nodes) in rows.iter().skip(offset).take(height) {
            let mut row = area.take_top(1);
            let mut name_place = row.take_left(name_width as u16);
            canvas.line(name_place.take_left(name_width as u16 - 1), name.map_or("", |name| name.as_str()));
            for index in nodes.clone() {
                let (place, mark) = (row.take_left(step as u16), groups.nodes[index].1);
                let cell = canvas.line(place, mark.tone.paint(mark.symbol));
                match cursor {
                    Some(cursor) if cursor == index => {
                        canvas.shade(cell, Style::new().reversed());
                        canvas.on_click(place, Action::Open);
                    }
                    Some(_) => canvas.on_click(place, Input::Pick { pane: PANE, row: index }),
                    None => canvas.on_click(place, Action::Map),
                }
            }
        }
        self.offset.set(offset);
        self.height.set(height);
        self.rows.replace(rows.into_iter().map(|(_, nodes)| nodes).collect());
    }
}
