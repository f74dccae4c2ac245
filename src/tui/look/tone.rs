//! Styles by meaning. Views draw in tones, and [`Look`](super::Look) colours the finished frame.

use std::borrow::Cow;

use ratatui::style::{Color, Style};
use ratatui::text::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    /// Plain, and shown word for word. So is `Accent`, in which commands are drawn.
    Verbatim,
    Strong,
    Muted,
    Rule,
    Accent,
    Good,
    Warn,
    Bad,
    /// The nth of a set of things that only have to be told apart.
    Series(u8),
}

/// The background of the selected row.
pub const SELECTED: Style = Style::new().bg(Color::Indexed(0));

const NAMED: [Tone; 7] =
    [Tone::Muted, Tone::Rule, Tone::Accent, Tone::Good, Tone::Warn, Tone::Bad, Tone::Verbatim];
const FIRST_SERIES: u8 = 128;

impl Tone {
    pub fn paint<'a>(self, text: impl Into<Cow<'a, str>>) -> Span<'a> {
        Span::styled(text, self)
    }

    /// The tone that a cell of an unfinished frame was drawn in.
    pub(super) fn of(color: Color) -> Self {
        match color {
            Color::Indexed(code @ FIRST_SERIES..) => Self::Series(code - FIRST_SERIES),
            Color::Indexed(code) => NAMED
                .get(usize::from(code))
                .copied()
                .filter(|tone| *tone != Self::Verbatim)
                .unwrap_or_default(),
            _ => Self::Plain,
        }
    }
}

impl From<Tone> for Style {
    fn from(tone: Tone) -> Self {
        match (tone, NAMED.iter().position(|named| *named == tone)) {
            (_, Some(code)) => Self::new().fg(Color::Indexed(code as u8)),
            (Tone::Series(index), _) => Self::new().fg(Color::Indexed(FIRST_SERIES | index)),
            (Tone::Strong, _) => Self::new().bold(),
            _ => Self::new(),
        }
    }
}
