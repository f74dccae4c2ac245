//! A view that slides over a stream of text and knows its line.

use std::io::{ErrorKind, Read};

use crate::source::files::{Error, Place};
use crate::source::limits::{self, OBJECT_BYTES};

const READ_BYTES: usize = 256 << 10;

pub struct Window<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    file: Place,
    line: u64,
    column: u64,
    /// Bytes passed since the last object.
    barren: usize,
}

impl<'a> Window<'a> {
    pub fn new(reader: &'a mut dyn Read, file: Place) -> Self {
        Self { reader, buffer: Vec::new(), start: 0, end: 0, file, line: 1, column: 1, barren: 0 }
    }

    pub fn data(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    pub fn place(&self) -> Place {
        self.file.at(self.line, self.column)
    }

    /// Adds to the data. False at the end of the stream.
    pub fn grow(&mut self) -> Result<bool, Error> {
        if self.barren + self.data().len() > OBJECT_BYTES {
            return Err(Error::at(&self.place(), limits::too_large()));
        }
        if self.buffer.len() - self.end < READ_BYTES / 2 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            self.buffer.resize(self.buffer.len().max(self.end + READ_BYTES), 0);
        }
        loop {
            match self.reader.read(&mut self.buffer[self.end..]) {
                Ok(count) => {
                    self.end += count;
                    return Ok(count > 0);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::unreadable(&self.file, &error)),
            }
        }
    }

    /// The next `count` bytes, or as many as are left.
    pub fn peek(&mut self, count: usize) -> Result<&[u8], Error> {
        while self.data().len() < count && self.grow()? {}
        Ok(&self.data()[..count.min(self.data().len())])
    }

    /// The offset of what `search` first finds from `from` on, or of the end of the stream.
    pub fn find(
        &mut self,
        mut from: usize,
        mut search: impl FnMut(&[u8]) -> Option<usize>,
    ) -> Result<usize, Error> {
        loop {
            if let Some(found) = search(self.data().get(from..).unwrap_or_default()) {
                return Ok(from + found);
            }
            from = from.max(self.data().len());
            if !self.grow()? {
                return Ok(self.data().len());
            }
        }
    }

    /// The offset of the first byte from `from` on that is no white space.
    pub fn past_blanks(&mut self, from: usize) -> Result<usize, Error> {
        self.find(from, |bytes| bytes.iter().position(|byte| !byte.is_ascii_whitespace()))
    }

    /// The rest of the line, with its line break. Empty at the end of the stream.
    pub fn line(&mut self) -> Result<&[u8], Error> {
        let length = self.find(0, |bytes| memchr::memchr(b'\n', bytes).map(|at| at + 1))?;
        Ok(&self.data()[..length])
    }

    pub fn pass(&mut self, count: usize) {
        let passed = &self.buffer[self.start..self.start + count];
        match memchr::memrchr(b'\n', passed) {
            Some(last) => {
                self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
                self.column = (count - last) as u64;
            }
            None => self.column += count as u64,
        }
        self.start += count;
        self.barren += count;
    }

    /// What was passed so far served a purpose, and counts against no limit.
    pub fn forgive(&mut self) {
        self.barren = 0;
    }
}
