//! Draws a table's visible rows.

use itertools::{Itertools, izip};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Row, Table};
use crate::tui::look::SELECTED;
use crate::tui::widgets::columns::{GAP, share};
use crate::tui::widgets::text::made_printable;
use crate::tui::widgets::{Canvas, Column, Slices, scrollbar};
use crate::tui::{Action, Input, Tone};

const MOST_LINES: usize = 4;

pub struct Drawn {
    /// Of the columns.
    pub widths: Vec<usize>,
    pub height: u16,
}

impl<R: Row> Table<R> {
    /// `cells` gives a line for each column. Columns without titles get no header. Where all the rows
    /// show with room to spare, sentences wrap instead of being cut.
    pub fn draw<'a>(
        &'a self,
        canvas: &mut Canvas,
        mut area: Rect,
        is_focused: bool,
        columns: &[Column],
        cells: impl Fn(&'a R) -> Vec<Line<'a>>,
    ) -> Drawn {
        let top = area.y;
        if self.is_empty() && self.is_searched() {
            canvas.notice(area, ["Nothing matches.".into(), canvas.hint(Action::Back, "clears the search")]);
            return Drawn { widths: Vec::new(), height: area.height };
        }
        canvas.on_wheel(area, self.pane);
        let header = area.take_top(columns.iter().any(|column| !column.title.is_empty()).into());
        let offset = self.scroll_to_cursor(area.height.into());
        scrollbar(canvas, area, offset, self.len());

        let visible = self.arranged.shown.iter().skip(offset).take(area.height.into());
        let rows = visible.map(|row| {
            cells(&self.arranged.rows[*row])
                .into_iter()
                .map(|cell| made_printable(canvas.with_short_names(cell)))
                .collect_vec()
        });
        let (rows, titles) =
            (rows.collect_vec(), columns.iter().map(|column| self.heading(column)).collect_vec());
        let widths =
            share(columns, &self.measure(rows.iter().chain([&titles])), area.width.saturating_sub(2).into());
        let draw_row = |canvas: &mut Canvas, mut place: Rect, marker: Span, cells: Vec<Line>| {
            canvas.line(place.take_left(2), marker);
            let mut places = Vec::new();
            for (column, width, cell) in izip!(columns, &widths, cells) {
                let mut cell_area = place.take_left(*width as u16);
                places.push(cell_area);
                place.take_left(if *width > 0 { GAP as u16 } else { 0 });
                if place.height > 1 && column.lines(&cell, *width) > 1 {
                    canvas.text(&mut cell_area, [cell], place.height);
                } else {
                    canvas.line(cell_area, column.fit(cell, *width));
                }
            }
            places
        };
        for (column, place) in columns.iter().zip(draw_row(canvas, header, Span::default(), titles)) {
            if let Some(sort) = R::SORTS.iter().position(|(title, _)| *title == column.title) {
                canvas.on_click(place, Input::SortBy { pane: self.pane, sort });
            }
        }
        let lines_of = |cells: &Vec<Line>| {
            izip!(columns, &widths, cells)
                .map(|(column, width, cell)| column.lines(cell, *width))
                .max()
                .unwrap_or(1)
        };
        let has_room = self.len() < area.height.into();
        let wanted = rows.iter().map(|cells| if has_room { lines_of(cells) } else { 1 }).collect_vec();
        let fits =
            |most: &usize| wanted.iter().map(|lines| lines.min(most)).sum::<usize>() <= area.height.into();
        let most = (1..=MOST_LINES).rfind(fits).unwrap_or(1);
        for (row, cells, lines) in izip!(offset.., rows, wanted) {
            let (place, is_selected) = (area.take_top(lines.min(most) as u16), row == self.cursor);
            let marker = if is_focused { Tone::Accent.paint("▶") } else { Tone::Muted.paint("›") };
            draw_row(canvas, place, if is_selected { marker } else { Span::default() }, cells);
            if is_selected && is_focused {
                canvas.shade(place, SELECTED);
                canvas.on_click(place, Action::Open);
            } else {
                canvas.on_click(place, Input::Pick { pane: self.pane, row });
            }
        }
        Drawn { widths, height: area.y - top }
    }

    fn heading(&self, column: &Column) -> Line<'static> {
        let sorted_by = self.order.sort.and_then(|sort| R::SORTS.get(sort));
        match sorted_by.is_some_and(|(title, _)| *title == column.title) {
            true => Tone::Accent
                .paint(format!(
                    "{}{}",
                    column.title,
                    if self.order.is_reversed == R::LARGEST_FIRST.contains(&column.title.as_ref()) {
                        "▲"
                    } else {
                        "▼"
                    }
                ))
                .into(),
            false => Tone::Muted.paint(column.title.clone()).into(),
        }
    }

    fn scroll_to_cursor(&self, height: usize) -> usize {
        let lowest = (self.cursor + 1).saturating_sub(height.max(1));
        self.offset.set(self.offset.get().min(self.len().saturating_sub(height)).clamp(lowest, self.cursor));
        self.height.set(height);
        self.offset.get()
    }

    fn measure<'a>(&self, rows: impl Iterator<Item = &'a Vec<Line<'a>>>) -> Vec<usize> {
        let mut widest = self.widest.borrow_mut();
        for row in rows {
            widest.resize(row.len(), 0);
            widest.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
        }
        widest.clone()
    }
}
