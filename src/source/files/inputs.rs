//! Finds the files behind a path: walks folders, and unpacks compression and archives.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Error, Place, Progress};
use crate::source::limits::{EXPANSION, FILE_BYTES, GIB, MIB, WRAPPINGS};

const HEAD_BYTES: u64 = 4096;
const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
/// pzstd starts with a frame that holds no data.
const ZSTD_SKIPPABLE: &[u8] = b"\x50\x2a\x4d\x18";
const TAR: &[u8] = b"ustar";
const TAR_OFFSET: usize = 257;
const EXTENSIONS: [&str; 7] = ["json", "jsonl", "ndjson", "yaml", "yml", "tar", "tgz"];

/// One file, unpacked.
pub struct Input<'a> {
    pub place: Place,
    /// It was in a folder or an archive, so it may be anything.
    pub is_found: bool,
    /// Its first bytes, which `reader` also yields.
    pub head: &'a [u8],
    pub reader: &'a mut dyn Read,
}

type Visit<'a> = dyn FnMut(Input<'_>) -> Result<(), Error> + 'a;

pub fn name_of(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn visit_all(paths: &[PathBuf], progress: &dyn Fn(Progress), visit: &mut Visit<'_>) -> Result<(), Error> {
    let mut files = Vec::new();
    for path in paths {
        match !is_stdin(path) && path.is_dir() {
            true => files.extend(files_in(path)?.into_iter().map(|file| (file, true))),
            false => files.push((path.clone(), false)),
        }
    }
    let size =
        |path: &Path| path.metadata().ok().filter(|it| it.is_file() && !is_stdin(path)).map(|it| it.len());
    let total = files.iter().map(|(path, _)| size(path)).sum();
    let read = Cell::new(0);
    for (path, is_found) in files {
        let place = Place::file(&name_of(&path));
        let unreadable = |error| Error::unreadable(&place, &error);
        within_size(size(&path).unwrap_or(0)).map_err(unreadable)?;
        let file: Box<dyn Read> = match is_stdin(&path) {
            true => Box::new(io::stdin().lock()),
            false => Box::new(File::open(&path).map_err(unreadable)?),
        };
        let sizes = Sizes::default();
        let mut reader = Metered(file, |count| {
            let before = read.replace(read.get() + count);
            if before / MIB as u64 != read.get() / MIB as u64 {
                progress(Progress { read: read.get(), total });
            }
            sizes.stored.set(sizes.stored.get() + count);
            within_size(sizes.stored.get())
        });
        Unpacker { sizes: &sizes, visit }.unpack(&place, is_found, &mut reader, 0)?;
    }
    Ok(())
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    let entries = WalkDir::new(folder).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !is_hidden(entry.path())) {
        let entry = entry.map_err(|error| Error::at(&Place::file(&name_of(folder)), error))?;
        if may_hold_objects(entry.path()) && entry.path().is_file() {
            files.push(entry.path().to_owned());
        }
    }
    files.sort();
    Ok(files)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Dumps come with logs and much else, which is passed over by name.
fn may_hold_objects(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let name = [".gz", ".zst", ".zstd"].iter().find_map(|packed| name.strip_suffix(packed)).unwrap_or(&name);
    !is_hidden(path) && name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

fn within_size(bytes: u64) -> io::Result<()> {
    match bytes <= FILE_BYTES {
        true => Ok(()),
        false => Err(io::Error::other(format!("it is past the limit of {} GiB", FILE_BYTES / GIB))),
    }
}

/// Tells a function how much each read yields, and fails if that does.
struct Metered<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(count as u64).map(|()| count)
    }
}

#[derive(Default)]
struct Sizes {
    stored: Cell<u64>,
    unpacked: Cell<u64>,
}

impl Sizes {
    fn grow(&self, count: u64) -> io::Result<()> {
        let unpacked = self.unpacked.get() + count;
        self.unpacked.set(unpacked);
        if unpacked > GIB + EXPANSION * self.stored.get() {
            return Err(io::Error::other(format!("it unpacks past the limit of {EXPANSION} times its size")));
        }
        within_size(unpacked)
    }
}

struct Unpacker<'a, 'v> {
    sizes: &'a Sizes,
    visit: &'a mut Visit<'v>,
}

impl Unpacker<'_, '_> {
    fn unpack(
        &mut self,
        place: &Place,
        is_found: bool,
        reader: &mut dyn Read,
        depth: usize,
    ) -> Result<(), Error> {
        let unreadable = |error| Error::unreadable(place, &error);
        if depth > WRAPPINGS {
            return Err(Error::at(
                place,
                format!("packed past the limit of {WRAPPINGS} layers; unpack it first"),
            ));
        }
        let mut head = Vec::new();
        // What came before a failure still counts: a recording may be cut anywhere.
        let failure = reader.take(HEAD_BYTES).read_to_end(&mut head).err();
        let mut reader = Cursor::new(&head).chain(FailFirst(failure, reader));
        let sizes = self.sizes;
        let unpacked: Box<dyn Read> = if head.starts_with(GZIP) {
            Box::new(flate2::read::MultiGzDecoder::new(reader))
        } else if head.starts_with(ZSTD) || head.starts_with(ZSTD_SKIPPABLE) {
            Box::new(zstd::Decoder::new(reader).map_err(unreadable)?)
        } else if head.get(TAR_OFFSET..).is_some_and(|rest| rest.starts_with(TAR)) && head.contains(&0) {
            return self.untar(place, &mut BufReader::new(reader), depth);
        } else {
            return (self.visit)(Input { place: place.clone(), is_found, head: &head, reader: &mut reader });
        };
        self.unpack(place, is_found, &mut Metered(unpacked, |count| sizes.grow(count)), depth + 1)
    }

    fn untar(&mut self, place: &Place, reader: &mut dyn BufRead, depth: usize) -> Result<(), Error> {
        let unreadable = |error| Error::unreadable(place, &error);
        for entry in tar::Archive::new(reader).entries().map_err(unreadable)? {
            let mut entry = entry.map_err(unreadable)?;
            let path = entry.path().map_err(unreadable)?.into_owned();
            if entry.header().entry_type().is_file() && may_hold_objects(&path) {
                self.unpack(
                    &Place::file(&format!("{place}/{}", path.display())),
                    true,
                    &mut entry,
                    depth + 1,
                )?;
            }
        }
        Ok(())
    }
}

/// Yields an error that was met earlier, before it reads on.
struct FailFirst<R>(Option<io::Error>, R);

impl<R: Read> Read for FailFirst<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or_else(|| self.1.read(buffer), Err)
    }
}
