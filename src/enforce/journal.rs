//! One file of JSON lines for each run. A change is on disk before it is sent.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::audit::{Edit, Relabel};
use crate::cluster::Str;

const VERSION: u32 = 1;
const OPEN: &str = "jsonl";
const UNDONE: &str = "undone";

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("there is no home folder for the journal; set HOME or XDG_STATE_HOME")]
    NoHome,
    #[error("cannot use the journal at {}: {cause}; XDG_STATE_HOME chooses its place", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: not a journal entry; mend the line, or move the file away", path.display())]
    Damaged { path: PathBuf, line: usize },
    #[error("{} was written by a later podfit; undo it with that one", .0.display())]
    Newer(PathBuf),
    #[error("another podfit is changing these labels ({0}); stop it first, or wait for it to end")]
    Busy(Str),
    #[error("cannot check that the undo is complete: {0}; run it again")]
    Unverified(String),
    #[error(
        "the last change ({}) was made on another cluster, in context {} at {}, and none is recorded for \
         this one; choose that cluster with --context",
        .0.command, .0.context, .0.server
    )]
    OtherCluster(Box<Header>),
}

/// A journal's first line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub command: Str,
    pub context: Str,
    pub server: Str,
    pub started: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Line {
    Sending(Entry),
    /// The server refused the last change sent for this node, so undo has to ignore it.
    Refused(Str),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub node: Str,
    pub uid: Str,
    pub edits: Vec<Edit>,
}

/// The folder that holds the journals.
#[derive(Clone, Debug)]
pub struct Journals(Option<PathBuf>);

/// The sole right, on this machine, to change one set of labels in one cluster. It ends when it is
/// dropped, or with the process.
#[derive(Debug)]
pub struct Lease(#[expect(dead_code, reason = "it is held for its lock")] File);

/// A run's journal. Its file appears with the first change, and is locked until the run ends.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    header: Header,
    file: Option<File>,
}

/// A journal read back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Past {
    path: PathBuf,
    pub(super) header: Header,
    /// What was, or may have been, written. Oldest first.
    pub(super) entries: Vec<Entry>,
    /// Its run goes on.
    pub(super) is_in_use: bool,
}

fn is_taken(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> JournalError {
    |cause| JournalError::Io { path: path.to_owned(), cause }
}

impl Journals {
    pub fn of_user() -> Self {
        let folders = etcetera::choose_base_strategy().ok();
        Self(folders.map(|strategy| {
            strategy.state_dir().unwrap_or_else(|| strategy.data_dir()).join("podfit/journal")
        }))
    }

    fn folder(&self) -> Result<&Path, JournalError> {
        self.0.as_deref().ok_or(JournalError::NoHome)
    }

    #[cfg(test)]
    pub fn in_folder(folder: &Path) -> Self {
        Self(Some(folder.to_owned()))
    }

    /// `cluster` is anything that tells one cluster from another, and `labels` names the set.
    pub fn lease(&self, cluster: &str, labels: &str) -> Result<Lease, JournalError> {
        let folder = self.folder()?.join("locks");
        let mut checksum = flate2::Crc::new();
        checksum.update(format!("{cluster} {labels}").as_bytes());
        let path = folder.join(format!("{:08x}", checksum.sum()));
        let file = fs::create_dir_all(&folder).and_then(|()| File::create(&path)).map_err(at(&path))?;
        match is_taken(file.try_lock()).map_err(at(&path))? {
            true => Err(JournalError::Busy(labels.into())),
            false => Ok(Lease(file)),
        }
    }

    pub(super) fn start(&self, command: Str, context: Str, server: Str) -> Result<Journal, JournalError> {
        let folder = self.folder()?;
        fs::create_dir_all(folder).map_err(at(folder))?;
        let started = Timestamp::now();
        let path = folder.join(format!("{}.{OPEN}", started.strftime("%Y%m%dT%H%M%S-%N")));
        Ok(Journal {
            path,
            header: Header { version: VERSION, command, context, server, started },
            file: None,
        })
    }

    /// The runs that changed something and are not undone, newest first.
    pub(super) fn open(&self) -> Result<impl Iterator<Item = Result<Past, JournalError>>, JournalError> {
        let folder = self.folder()?;
        let paths: Vec<PathBuf> = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            listing => {
                listing.and_then(|files| files.map_ok(|file| file.path()).collect()).map_err(at(folder))?
            }
        };
        let open = paths.into_iter().filter(|path| path.extension().is_some_and(|ending| ending == OPEN));
        Ok(open.sorted().rev().filter_map(|path| Past::read(path).transpose()))
    }
}

impl Journal {
    pub(super) fn sending(&mut self, change: &Relabel) -> Result<(), JournalError> {
        let Relabel { node, uid, edits, .. } = change.clone();
        self.append(&Line::Sending(Entry { node, uid, edits })).map_err(at(&self.path))
    }

    pub(super) fn refused(&mut self, node: &Str) -> Result<(), JournalError> {
        self.append(&Line::Refused(node.clone())).map_err(at(&self.path))
    }

    fn append(&mut self, line: &Line) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = File::options().read(true).append(true).create_new(true).open(&self.path)?;
                file.lock()?;
                self.file.insert(file)
            }
        };
        let length = file.metadata()?.len();
        let header = if length == 0 { serde_json::to_string(&self.header)? + "\n" } else { String::new() };
        let text = header + &serde_json::to_string(line)? + "\n";
        // Half a line, as a full disk leaves it, would spoil the next one.
        file.write_all(text.as_bytes()).or_else(|error| file.set_len(length).and(Err(error)))?;
        file.sync_data()
    }
}

impl Past {
    /// `None` for a run that changed nothing.
    fn read(path: PathBuf) -> Result<Option<Self>, JournalError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let (mut file, mut text) = (File::open(&path).map_err(at(&path))?, String::new());
        let is_in_use = is_taken(file.try_lock_shared()).map_err(at(&path))?;
        file.read_to_string(&mut text).map_err(at(&path))?;
        // A line without its end was cut short, so its change was never sent.
        let mut lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n')).zip(1..);
        let damaged = |line| JournalError::Damaged { path: path.clone(), line };
        let Some((first, _)) = lines.next() else { return Ok(None) };
        if serde_json::from_str(first).is_ok_and(|Versioned { version }| version > VERSION) {
            return Err(JournalError::Newer(path));
        }
        let header = serde_json::from_str(first).map_err(|_| damaged(1))?;
        let mut entries: Vec<Entry> = Vec::new();
        for (line, number) in lines {
            match serde_json::from_str(line).map_err(|_| damaged(number))? {
                Line::Sending(entry) => entries.push(entry),
                Line::Refused(node) => {
                    let last = entries.iter().rposition(|entry| entry.node == node);
                    entries.remove(last.ok_or_else(|| damaged(number))?);
                }
            }
        }
        Ok((!entries.is_empty()).then_some(Self { path, header, entries, is_in_use }))
    }

    /// As it is on disk now. A run that has ended adds nothing more.
    pub(super) fn reread(&self) -> Result<Option<Self>, JournalError> {
        Self::read(self.path.clone())
    }

    /// After this, undo goes on to the run before.
    pub(super) fn mark_undone(&self) -> Result<(), JournalError> {
        fs::rename(&self.path, self.path.with_extension(UNDONE)).map_err(at(&self.path))
    }
}
