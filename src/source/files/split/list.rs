//! The items of one list, on their way out of the splitter.

use std::io::{Read, Write};
use std::sync::Arc;

use super::{Part, Splitter};
use crate::source::error::Error;
use crate::source::files::piece::{Header, Piece};
use crate::source::limits;

pub struct List {
    implied: Option<Arc<Header>>,
    is_undecided: bool,
    held: Option<Held>,
}

/// With sorted keys a list names its kind last. Items that name none wait for that, compressed.
struct Held {
    /// Each without its text, of which it keeps the length.
    pieces: Vec<(Piece, usize)>,
    texts: zstd::Encoder<'static, Vec<u8>>,
}

impl List {
    /// `header` holds what the list has said of itself before its items.
    pub fn new(header: &Header) -> Self {
        Self { implied: header.of_items().map(Arc::new), is_undecided: header.kind.is_empty(), held: None }
    }
}

impl Splitter<'_, '_, '_> {
    pub(super) fn item(&mut self, list: &mut List, mut piece: Piece) -> Result<(), Error> {
        if std::mem::take(&mut list.is_undecided) && piece.header().kind.is_empty() {
            list.held = Some(Held { pieces: Vec::new(), texts: zstd::Encoder::new(Vec::new(), 1)? });
        }
        let Some(held) = &mut list.held else {
            return self.emit(Piece { implied: list.implied.clone(), ..piece });
        };
        if held.pieces.len() >= limits::OBJECTS {
            return Err(Error::at(&piece.place, limits::too_many()));
        }
        let text = std::mem::take(&mut piece.text);
        held.texts.write_all(text.as_bytes())?;
        held.pieces.push((piece, text.len()));
        self.window.forgive();
        Ok(())
    }

    pub(super) fn end_list(&mut self, list: List, header: &Header) -> Result<(), Error> {
        if let Some(held) = list.held {
            let (implied, texts) = (header.of_items().map(Arc::new), held.texts.finish()?);
            let mut texts = zstd::Decoder::with_buffer(texts.as_slice())?;
            for (mut piece, length) in held.pieces {
                texts.by_ref().take(length as u64).read_to_string(&mut piece.text)?;
                self.emit(Piece { implied: implied.clone(), ..piece })?;
            }
        }
        self.parts.push(Part::ListEnd(header.of_items(), self.window.place()))
    }
}
