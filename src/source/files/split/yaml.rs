//! Splits one YAML document. A list under `items:` is cut at the dashes of its first level, which
//! YAML lets no other line share.

use super::list::List;
use super::{BOM, FENCE, LOG_START, Splitter, is_marker};
use crate::cluster::Str;
use crate::source::files::piece::{Header, Piece, Syntax};
use crate::source::files::{Error, Place};
use crate::source::limits::LIST_WITH_ALIASES_BYTES;

/// The part of the document that the lines are being gathered for.
enum Stage {
    BeforeItems,
    /// `items:` has come, and nothing yet that tells whether a block of dashes follows.
    AtItems,
    Item {
        indent: usize,
    },
    AfterItems,
}

struct Cutter {
    start: Place,
    stage: Stage,
    lines: u64,
    /// The lines gathered, and the number of the first.
    text: (Vec<u8>, u64),
    list: Option<(Header, List)>,
}

impl Splitter<'_, '_, '_> {
    pub(super) fn yaml_document(&mut self) -> Result<(), Error> {
        let start = self.window.place();
        let first = self.window.line()?;
        // Output appended with >> has no --- between documents, but starts with the same key again.
        let first_key = [&b"apiVersion:"[..], b"kind:"].into_iter().find(|key| first.starts_with(key));
        let mut opening = first.to_vec();
        self.window.pass(opening.len());
        while opening.len() <= LIST_WITH_ALIASES_BYTES && self.yaml_line(first_key, &mut opening)? {}

        if opening.len() <= LIST_WITH_ALIASES_BYTES
            && (may_hold_alias(&opening) || memchr::memmem::find(&opening, b"items").is_none())
        {
            return self.emit(Piece::new(opening, Syntax::Yaml, start));
        }
        let mut cutter =
            Cutter { start, stage: Stage::BeforeItems, lines: 0, text: (Vec::new(), 1), list: None };
        opening.split_inclusive(|byte| *byte == b'\n').try_for_each(|line| cutter.feed(line, self))?;
        let mut line = Vec::new();
        while self.yaml_line(first_key, &mut line)? {
            cutter.feed(&line, self)?;
            line.clear();
        }
        cutter.finish(self)
    }

    /// Appends the document's next line, if it has one.
    fn yaml_line(&mut self, first_key: Option<&[u8]>, text: &mut Vec<u8>) -> Result<bool, Error> {
        let start = self.window.peek(LOG_START.len())?;
        let starts_another = [first_key, Some(BOM), Some(FENCE), Some(LOG_START)]
            .into_iter()
            .flatten()
            .any(|it| start.starts_with(it));
        if start.is_empty() || is_marker(start) || starts_another {
            return Ok(false);
        }
        let line = self.window.line()?;
        let length = line.len();
        text.extend_from_slice(line);
        self.window.pass(length);
        Ok(true)
    }
}

impl Cutter {
    fn feed(&mut self, line: &[u8], splitter: &mut Splitter<'_, '_, '_>) -> Result<(), Error> {
        self.lines += 1;
        let indent = line.iter().take_while(|byte| **byte == b' ').count();
        let is_dash = matches!(&line[indent..], [b'-'] | [b'-', b' ' | b'\t' | b'\r' | b'\n', ..]);
        match self.stage {
            _ if is_blank(&line[indent..]) => {}
            Stage::BeforeItems if starts_items(line) => self.stage = Stage::AtItems,
            Stage::BeforeItems | Stage::AtItems
                if is_dash && (self.lines == 1 || matches!(self.stage, Stage::AtItems)) =>
            {
                let header = self.cut_header()?;
                self.list = Some((header.clone(), List::new(&header)));
                self.stage = Stage::Item { indent };
            }
            Stage::AtItems => self.stage = Stage::AfterItems,
            Stage::Item { indent: own } if is_dash && indent == own => self.end_item(splitter)?,
            Stage::Item { .. } if indent == 0 && !matches!(line, [b'}' | b']' | b'\t', ..]) => {
                self.end_item(splitter)?;
                self.stage = Stage::AfterItems;
            }
            _ => {}
        }
        let text = &mut self.text.0;
        let starts_item = text.is_empty() && matches!(self.stage, Stage::Item { .. });
        text.extend_from_slice(line);
        if starts_item {
            // Without its dash, the item is a document with every column as it was.
            text[indent] = b' ';
        }
        Ok(())
    }

    fn finish(mut self, splitter: &mut Splitter<'_, '_, '_>) -> Result<(), Error> {
        if matches!(self.stage, Stage::Item { .. }) {
            self.end_item(splitter)?;
        }
        let Some((before, list)) = self.list.take() else { return splitter.emit(self.cut()) };
        let after = self.cut_header()?;
        let either = |first: Str, second| if first.is_empty() { second } else { first };
        let header = Header {
            api_version: either(before.api_version, after.api_version),
            kind: either(before.kind, after.kind),
        };
        if header.kind.is_empty() && !header.api_version.is_empty() {
            let problem =
                "the list ends without its `kind`, so the file seems cut short; copy or make it again";
            return Err(Error::at(&self.start.further(self.lines, 1), problem));
        }
        splitter.end_list(list, &header)
    }

    fn end_item(&mut self, splitter: &mut Splitter<'_, '_, '_>) -> Result<(), Error> {
        let piece = self.cut();
        match &mut self.list {
            Some((_, list)) if !is_empty(&piece) => splitter.item(list, piece),
            _ => Ok(()),
        }
    }

    fn cut_header(&mut self) -> Result<Header, Error> {
        let piece = self.cut();
        if is_empty(&piece) { Ok(Header::default()) } else { Ok(Header::of(&piece.value()?)) }
    }

    fn cut(&mut self) -> Piece {
        let (text, line) = std::mem::replace(&mut self.text, (Vec::new(), self.lines));
        Piece::new(text, Syntax::Yaml, self.start.further(line, 1))
    }
}

fn is_blank(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'#', ..])
}

fn is_empty(piece: &Piece) -> bool {
    piece.text.lines().all(|line| is_blank(line.as_bytes()))
}

fn starts_items(line: &[u8]) -> bool {
    [&b"items:"[..], b"\"items\":"].iter().any(|key| line.strip_prefix(*key).is_some_and(is_blank))
}

/// Errs on the side of yes, which costs only the line numbers of the items.
fn may_hold_alias(text: &[u8]) -> bool {
    memchr::memchr_iter(b'*', text).any(|at| {
        let is_name = text.get(at + 1).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        is_name && text[..at].last().is_some_and(|byte| b" [,".contains(byte))
    })
}
