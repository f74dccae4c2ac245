//! Splits one JSON document: an object, an object with `items`, or an array.

use super::Splitter;
use super::list::List;
use super::scan::Scan;
use crate::source::error::Error;
use crate::source::files::piece::{CUT_SHORT, Header, Piece, Syntax, not_json};
use crate::source::limits;

impl Splitter<'_, '_, '_> {
    pub(super) fn json_document(&mut self) -> Result<(), Error> {
        let mut header = Header::default();
        if self.byte(0) == Some(b'[') {
            let list = self.json_items(&header)?;
            return self.end_list(list, &header);
        }
        let mut list = None;
        let mut at = self.window.past_blanks(1)?;
        while self.byte(at) != Some(b'}') {
            self.expect(at, b'"', "a key in quotes")?;
            let key = at..self.value_end(at)?;
            at = self.window.past_blanks(key.end)?;
            self.expect(at, b':', "a colon")?;
            let start = self.window.past_blanks(at + 1)?;
            if &self.window.data()[key.clone()] == br#""items""#
                && self.byte(start) == Some(b'[')
                && list.is_none()
            {
                self.window.pass(start);
                list = Some(self.json_items(&header)?);
                at = 0;
            } else {
                at = self.value_end(start)?;
                let text = || serde_json::from_slice(&self.window.data()[start..at]).unwrap_or_default();
                match &self.window.data()[key] {
                    br#""apiVersion""# => header.api_version = text(),
                    br#""kind""# => header.kind = text(),
                    _ => {}
                }
            }
            at = self.past_comma(at, b'}')?;
        }
        match list {
            Some(list) => {
                self.window.pass(at + 1);
                self.end_list(list, &header)
            }
            None => {
                let piece = self.cut(at + 1);
                self.emit(piece)
            }
        }
    }

    /// Passes a whole array.
    fn json_items(&mut self, header: &Header) -> Result<List, Error> {
        let mut list = List::new(header);
        let mut at = self.window.past_blanks(1)?;
        while self.byte(at) != Some(b']') {
            self.window.pass(at);
            let end = self.value_end(0)?;
            let piece = self.cut(end);
            self.item(&mut list, piece)?;
            at = self.past_comma(0, b']')?;
        }
        self.window.pass(at + 1);
        Ok(list)
    }

    fn value_end(&mut self, start: usize) -> Result<usize, Error> {
        let mut scan = Scan::default();
        let mut ended = None;
        let is_scalar = !matches!(self.byte(start), Some(b'"' | b'{' | b'['));
        let end = self.window.find(start, |bytes| {
            ended = match is_scalar {
                true => bytes.iter().position(|byte| byte.is_ascii_whitespace() || b",]}".contains(byte)),
                false => scan.feed(bytes),
            };
            ended
        })?;
        if scan.is_too_deep() {
            return Err(self.error_at(end - 1, &limits::too_deep()));
        }
        if ended.is_none() {
            // A stray quote or bracket also runs to the end of the file, and the parser finds it.
            self.window.pass(start);
            let rest = self.cut(end - start);
            return Err(rest.value().err().unwrap_or_else(|| self.error_at(0, CUT_SHORT)));
        }
        if end == start { Err(self.unexpected(start, "a value")) } else { Ok(end) }
    }

    /// The offset of the next entry, or of the bracket that closes them.
    fn past_comma(&mut self, from: usize, closing: u8) -> Result<usize, Error> {
        let at = self.window.past_blanks(from)?;
        if self.byte(at) == Some(closing) {
            return Ok(at);
        }
        self.expect(at, b',', &format!("a comma or {}", char::from(closing)))?;
        self.window.past_blanks(at + 1)
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.window.data().get(at).copied()
    }

    fn cut(&mut self, length: usize) -> Piece {
        let piece = Piece::new(self.window.data()[..length].to_vec(), Syntax::Json, self.window.place());
        self.window.pass(length);
        piece
    }

    fn expect(&mut self, at: usize, byte: u8, name: &str) -> Result<(), Error> {
        if self.byte(at) == Some(byte) { Ok(()) } else { Err(self.unexpected(at, name)) }
    }

    fn unexpected(&mut self, at: usize, wanted: &str) -> Error {
        match self.byte(at) {
            Some(_) => self.error_at(at, &not_json(&format!("expected {wanted}"), &self.window.data()[at..])),
            None => self.error_at(at, CUT_SHORT),
        }
    }

    fn error_at(&mut self, at: usize, problem: &str) -> Error {
        self.window.pass(at);
        Error::at(&self.window.place(), problem)
    }
}
