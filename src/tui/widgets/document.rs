//! A document as dashboard lines.

use ratatui::text::Line;

use crate::document::{self, Document};
use crate::tui::Tone;
use crate::words::render::{self, Role, Row};

pub fn lines(document: &Document) -> Vec<Line<'static>> {
    let line = |Row { lead, text, role }| {
        let (lead_tone, text_tone) = match role {
            Role::Heading => (Tone::Accent, Tone::Accent),
            Role::Verbatim => (Tone::Muted, Tone::Verbatim),
            Role::Prose(document::Tone::Plain) => (Tone::Muted, Tone::Plain),
            Role::Prose(document::Tone::Strong) => (Tone::Muted, Tone::Strong),
            Role::Prose(document::Tone::Muted) => (Tone::Muted, Tone::Muted),
            Role::Prose(document::Tone::Good) => (Tone::Good, Tone::Plain),
            Role::Prose(document::Tone::Bad) => (Tone::Bad, Tone::Bad),
            Role::Prose(document::Tone::Unknown | document::Tone::Warning) => (Tone::Warn, Tone::Plain),
        };
        Line::from(vec![lead_tone.paint(lead), text_tone.paint(text)])
    };
    render::rows(document).into_iter().map(line).collect()
}
