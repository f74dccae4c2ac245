//! The file that a recording goes to. An older one stays whole until the new one is.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::writer::Error;

/// Only its owner may read it.
pub struct Destination {
    file: File,
    /// Where it is being written, and the file whose place it then takes.
    replacing: Option<(PathBuf, PathBuf)>,
}

impl Destination {
    pub fn create(path: &Path, may_overwrite: bool) -> Result<Self, Error> {
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::Exists(path.display().to_string()),
            _ => Error::Create(path.display().to_string(), error),
        };
        if may_overwrite && path.is_file() {
            let old = path.canonicalize().map_err(failed)?;
            let mut beside = tempfile::Builder::new();
            beside.prefix(old.file_name().unwrap_or_default()).suffix(".partial");
            let new = beside.tempfile_in(old.with_file_name("")).map_err(failed)?;
            let (file, new) = new.keep().map_err(|error| failed(error.error))?;
            return Ok(Self { file, replacing: Some((new, old)) });
        }
        let mut options = File::options();
        options.write(true).create(true).create_new(!may_overwrite);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        Ok(Self { file: options.open(path).map_err(failed)?, replacing: None })
    }

    /// Once the recording is whole.
    pub fn commit(self) -> Result<(), Error> {
        let Some((new, old)) = &self.replacing else { return Ok(()) };
        Ok(self.file.sync_all().and_then(|()| fs::rename(new, old)).map_err(|error| self.explained(error))?)
    }

    fn explained(&self, error: io::Error) -> io::Error {
        let Some((new, old)) = &self.replacing else { return error };
        io::Error::new(
            error.kind(),
            format!("{error}; it is in {}, and {} is as it was", new.display(), old.display()),
        )
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| self.explained(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
