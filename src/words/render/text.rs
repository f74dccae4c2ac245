//! A document as plain text.

use textwrap::core::display_width;

use super::{Role, rows};
use crate::document::Document;

/// Prose is wrapped at spaces to `width`.
pub fn text(document: &Document, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for row in rows(document) {
        let whole = format!("{}{}", row.lead, row.text);
        if row.role == Role::Verbatim || display_width(&whole) <= width {
            lines.push(whole.trim_end().to_owned());
            continue;
        }
        let hanging = " ".repeat(display_width(&row.lead));
        let options = textwrap::Options::new(width)
            .initial_indent(&row.lead)
            .subsequent_indent(&hanging)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        lines.extend(textwrap::wrap(&row.text, options).iter().map(|line| line.trim_end().to_owned()));
    }
    lines
}
