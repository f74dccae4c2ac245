//! Sharing a table's width among its columns.

use std::borrow::Cow;

use ratatui::text::Line;

use super::text::{cut_end, cut_middle, wrap};

pub(super) const GAP: usize = 2;
/// Less than this of a sentence says nothing.
const LEAST_PROSE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    Name,
    Text,
    Number,
    Prose,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub(super) title: Cow<'static, str>,
    content: Content,
    is_optional: bool,
}

impl Column {
    fn new(title: impl Into<Cow<'static, str>>, content: Content) -> Self {
        Self { title: title.into(), content, is_optional: false }
    }

    /// Shortened in the middle.
    pub fn name(title: impl Into<Cow<'static, str>>) -> Self {
        Self::new(title, Content::Name)
    }

    /// Shortened at the end.
    pub fn text(title: impl Into<Cow<'static, str>>) -> Self {
        Self::new(title, Content::Text)
    }

    /// Aligned to the right.
    pub fn number(title: impl Into<Cow<'static, str>>) -> Self {
        Self::new(title, Content::Number)
    }

    /// Takes the room that the others leave.
    pub fn prose(title: impl Into<Cow<'static, str>>) -> Self {
        Self::new(title, Content::Prose)
    }

    /// Left out of a narrow table, the last such column first.
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// How many lines a cell would like.
    pub(super) fn lines(&self, cell: &Line, width: usize) -> usize {
        let wraps = self.content == Content::Prose && (1..cell.width()).contains(&width);
        if wraps { wrap([cell.clone()], width as u16).len() } else { 1 }
    }

    pub(super) fn fit<'a>(&self, cell: Line<'a>, width: usize) -> Line<'a> {
        match self.content {
            Content::Name => cut_middle(cell, width),
            Content::Number => cell.right_aligned(),
            Content::Text | Content::Prose => cut_end(cell, width),
        }
    }
}

/// The width of each column, given what its cells would like. One that is left out gets none.
pub(super) fn share(columns: &[Column], wanted: &[usize], room: usize) -> Vec<usize> {
    let least = |(column, wanted): (&Column, &usize)| match column.content {
        Content::Prose => LEAST_PROSE.min(*wanted),
        _ => room.min(*wanted),
    };
    let mut widths: Vec<_> = columns.iter().zip(wanted).map(least).collect();
    let total = |widths: &[usize]| {
        widths.iter().filter(|width| **width > 0).map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
    };
    for index in (0..widths.len()).rev().filter(|index| columns[*index].is_optional) {
        if total(&widths) > room {
            widths[index] = 0;
        }
    }
    while total(&widths) > room {
        widths.iter_mut().max().into_iter().for_each(|widest| *widest -= 1);
    }
    for index in (0..widths.len()).filter(|index| columns[*index].content == Content::Prose) {
        if widths[index] > 0 {
            widths[index] = wanted[index].min(widths[index] + room - total(&widths));
        }
    }
    widths
}
