//! Where something was read, and what went wrong there.

use std::fmt::{self, Display};
use std::io;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    file: Arc<str>,
    /// Each counts from 1, and is 0 where it is not known.
    line: u64,
    column: u64,
}

/// Its text names the place, the cause and, where there is one, the next step.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Place {
    pub(super) fn file(name: &str) -> Self {
        Self { file: name.into(), line: 0, column: 0 }
    }

    pub(super) fn at(&self, line: u64, column: u64) -> Self {
        Self { file: self.file.clone(), line, column }
    }

    /// The place of a line and column that are counted from here.
    pub(super) fn further(&self, line: u64, column: u64) -> Self {
        match line {
            0 => self.clone(),
            1 => self.at(self.line, self.column.saturating_sub(1) + column),
            _ => self.at(self.line + line - 1, column),
        }
    }

    /// As an error shows it: with the column, which is all that helps in a file of one line.
    pub(super) fn exact(&self) -> String {
        if self.column > 1 { format!("{self}:{}", self.column) } else { self.to_string() }
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.file)?;
        if self.line == 0 { Ok(()) } else { write!(out, ":{}", self.line) }
    }
}

impl Error {
    pub(super) fn at(place: &Place, problem: impl Display) -> Self {
        Self(format!("{}: {problem}", place.exact()))
    }

    pub(super) fn unreadable(place: &Place, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::at(place, "the file is cut short; copy or make it again"),
            io::ErrorKind::NotFound => Self::at(place, "no such file or folder; check the path"),
            _ => Self::at(place, format!("cannot read it: {error}")),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}
