//! Fitting text to a width.

use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::tui::Tone;
use crate::words::printable;

const LABEL_WIDTH: usize = 11;

pub fn heading(text: impl Into<String>) -> Line<'static> {
    Tone::Accent.paint(text.into()).into()
}

pub fn warning(text: String) -> Line<'static> {
    Line::from(vec![Tone::Warn.paint("! "), text.into()])
}

/// A value after its label, aligned with the other fields.
pub fn field<'a>(label: &str, value: impl Into<Span<'a>>) -> Line<'a> {
    Line::from(vec![Tone::Muted.paint(format!("{label:LABEL_WIDTH$} ")), value.into()])
}

pub(super) fn made_printable(mut line: Line<'_>) -> Line<'_> {
    for span in &mut line.spans {
        if let std::borrow::Cow::Owned(shown) = printable(&span.content) {
            span.content = shown.into();
        }
    }
    line
}

/// The last span is wrapped, and hangs under itself. Those before it lead the first row.
pub fn wrap<'a>(lines: impl IntoIterator<Item = Line<'a>>, width: u16) -> Vec<Line<'a>> {
    let width = usize::from(width).max(1);
    let mut rows = Vec::new();
    for mut line in lines.into_iter().map(made_printable) {
        let Some(body) = (line.width() > width).then(|| line.spans.pop()).flatten() else {
            rows.push(line);
            continue;
        };
        let lead = " ".repeat(line.width().min(width - 1));
        let hanging = if lead.len() * 2 > width { "  " } else { &lead };
        let options = textwrap::Options::new(width)
            .initial_indent(&lead)
            .subsequent_indent(hanging)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let mut parts = textwrap::wrap(&body.content, options).into_iter();
        let first = parts.next().unwrap_or_default();
        line.push_span(Span::styled(first.get(lead.len()..).unwrap_or_default().to_owned(), body.style));
        let style = line.style;
        rows.push(line);
        rows.extend(parts.map(|part| Line::from(Span::styled(part.into_owned(), body.style)).style(style)));
    }
    rows
}

/// How many bytes of the graphemes fill `room` columns.
fn fitting<'a>(graphemes: impl Iterator<Item = &'a str>, room: usize) -> usize {
    let mut used = 0;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used <= room
    };
    graphemes.take_while(fits).map(str::len).sum()
}

/// Ends a line that is too long with an ellipsis, after a whole word where that keeps half the room.
pub(super) fn cut_end(mut line: Line<'_>, width: usize) -> Line<'_> {
    if line.width() <= width {
        return line;
    }
    let mut room = width.saturating_sub(1);
    for span in std::mem::take(&mut line.spans) {
        if span.width() <= room {
            room -= span.width();
            line.push_span(span);
            continue;
        }
        let (kept, rest) = span.content.split_at(fitting(span.content.graphemes(true), room));
        let word_end = kept.rfind(' ').filter(|end| !rest.starts_with(' ') && end * 2 >= kept.len());
        let kept = word_end.map_or(kept, |end| &kept[..end]).trim_end();
        line.push_span(Span::styled(format!("{kept}…"), span.style));
        break;
    }
    line
}

/// Shortens the widest span in its middle, since names differ at both ends.
pub(super) fn cut_middle(mut line: Line<'_>, width: usize) -> Line<'_> {
    let excess = line.width().saturating_sub(width);
    if let Some(span) = line.spans.iter_mut().max_by_key(|span| span.width()).filter(|_| excess > 0) {
        let (text, room) = (&span.content, span.width().saturating_sub(excess + 1));
        let head = fitting(text.graphemes(true), room - room / 2);
        let tail = fitting(text.graphemes(true).rev(), room / 2);
        span.content = format!("{}…{}", &text[..head], &text[text.len() - tail..]).into();
    }
    cut_end(line, width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_is_cut_after_a_word_and_names_in_the_middle() {
        assert_eq!(cut_end("needs three whole cores".into(), 16).to_string(), "needs three…");
        assert_eq!(cut_end("界界界界".into(), 6).to_string(), "界界…");
        assert_eq!(cut_middle("ip-10-0-12-147.internal".into(), 12).to_string(), "ip-10-…ernal");
    }

    #[test]
    fn wrapped_text_hangs_under_itself() {
        let rows = wrap([Line::from(vec!["! ".into(), "one two\x1b three".into()])], 12);
        assert_eq!(
            rows.iter().map(Line::to_string).collect::<Vec<_>>(),
            ["! one", r"  two\u{1b}", "  three"]
        );
    }
}
