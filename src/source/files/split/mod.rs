//! Cuts a stream into the text of its objects without parsing them, so that a list of any length
//! needs little memory and its items can be parsed on all cores.

mod json;
mod list;
mod scan;
mod window;
mod yaml;

use encoding_rs_io::DecodeReaderBytesBuilder;
use window::Window;

use super::inputs::Input;
use super::piece::{Header, Piece, Syntax};
use crate::cluster::Kind;
use crate::source::error::{Error, Place};
use crate::source::limits;
use crate::source::parallel::Queue;

const BOM: &[u8] = "\u{feff}".as_bytes();
/// `kubectl cluster-info dump` prints each container's log between these.
const LOG_START: &[u8] = b"==== START logs for ";
const LOG_END: &[u8] = b"==== END logs for ";
/// Around text that was pasted from a ticket.
const FENCE: &[u8] = b"```";
/// Some tools save objects without their `kind`, which must not pass for an empty cluster.
const LOOKS: [&str; 5] = ["apiVersion", "\"kind\"", "kind:", "\"resourceVersion\"", "\"creationTimestamp\""];
const SNIFFED_BYTES: usize = 64 << 10;

pub enum Part {
    Piece(Piece),
    /// A list has ended. If it was typed, what its items were.
    ListEnd(Option<Header>, Place),
    /// The rest of a file that holds nothing for podfit, and is broken.
    PassedOver(Error),
}

/// Where the parts of all files go.
pub struct Parts<'a> {
    queue: &'a mut Queue<Part>,
    count: usize,
}

impl<'a> Parts<'a> {
    pub fn new(queue: &'a mut Queue<Part>) -> Self {
        Self { queue, count: 0 }
    }

    /// With `objects_only`, a file that was merely found is passed over if it has no look of Kubernetes.
    pub fn split(&mut self, input: Input<'_>, objects_only: bool) -> Result<(), Error> {
        let mut text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input.reader);
        let mut window = Window::new(&mut text, input.place.clone());
        let start = window.peek(SNIFFED_BYTES)?;
        let mentions = |word: &str| memchr::memmem::find(start, word.as_bytes()).is_some();
        let is_found = objects_only && input.is_found;
        if is_found && !LOOKS.into_iter().any(mentions) {
            return Ok(());
        }
        let (is_binary, start) =
            (start.iter().take(512).any(|byte| *byte == 0), is_found.then(|| start.to_vec()));
        let split = if is_binary {
            let problem = "neither JSON nor YAML text, nor gzip, zstd or tar; unpack it, or save it as UTF-8";
            Err(Error::at(&input.place, problem))
        } else {
            Splitter { window, parts: self, is_found }.documents()
        };
        match split {
            Err(error) if start.is_some_and(|start| is_foreign(start, &input.place)) => {
                self.push(Part::PassedOver(error))
            }
            split => split,
        }
    }

    fn push(&mut self, part: Part) -> Result<(), Error> {
        let bytes = match &part {
            Part::Piece(piece) if self.count >= limits::OBJECTS => {
                return Err(Error::at(&piece.place, limits::too_many()));
            }
            Part::Piece(piece) => piece.text.len(),
            Part::ListEnd(..) | Part::PassedOver(_) => 0,
        };
        self.count += 1;
        Ok(self.queue.push(part, bytes)?)
    }
}

struct Splitter<'w, 'p, 'q> {
    window: Window<'w>,
    parts: &'p mut Parts<'q>,
    is_found: bool,
}

impl Splitter<'_, '_, '_> {
    /// Each document is JSON or YAML in its own right.
    fn documents(&mut self) -> Result<(), Error> {
        loop {
            let blanks = self.window.past_blanks(0)?;
            // The indentation of the first line means something to YAML.
            let whole_lines = memchr::memrchr(b'\n', &self.window.data()[..blanks]).map_or(0, |at| at + 1);
            self.window.pass(whole_lines);
            let indent = blanks - whole_lines;
            match &self.window.peek(indent + 128)?[indent..] {
                [] => return Ok(()),
                start
                    if matches!(start, [b'#' | b'%', ..] | [b'/', b'/', ..]) || start.starts_with(FENCE) =>
                {
                    self.pass_line(|_| true).map(drop)?
                }
                start if start.starts_with(BOM) || is_marker(start) => self.window.pass(indent + 3),
                start if start.starts_with(LOG_START) => self.pass_log()?,
                start if is_table(start) => {
                    let problem = format!(
                        "this is kubectl's table, which lacks most fields; run `podfit record FILE`, or: {}",
                        Kind::dump_command()
                    );
                    return Err(Error::at(&self.window.place(), problem));
                }
                start if is_json(start) => {
                    self.window.pass(indent);
                    self.json_document()?;
                }
                _ => self.yaml_document()?,
            }
        }
    }

    /// Returns whether the line meets a test, or is the last.
    fn pass_line(&mut self, test: impl Fn(&[u8]) -> bool) -> Result<bool, Error> {
        let line = self.window.line()?;
        let (length, meets) = (line.len(), line.is_empty() || test(line));
        self.window.pass(length);
        Ok(meets)
    }

    fn pass_log(&mut self) -> Result<(), Error> {
        let end = memchr::memmem::Finder::new(LOG_END);
        while !self.pass_line(|line| end.find(line).is_some())? {
            self.window.forgive();
        }
        Ok(())
    }

    fn emit(&mut self, piece: Piece) -> Result<(), Error> {
        self.window.forgive();
        self.parts.push(Part::Piece(Piece { is_found: self.is_found, ..piece }))
    }
}

/// Whether a file that starts so holds only a kind that podfit does not read: it says so itself, or it
/// is named after the first kind in it.
fn is_foreign(start: Vec<u8>, place: &Place) -> bool {
    let syntax = if is_json(start.trim_ascii_start()) { Syntax::Json } else { Syntax::Yaml };
    let piece = Piece::new(start, syntax, place.clone());
    let after_key =
        piece.text.split_once("kind").map_or("", |(_, rest)| rest.trim_start_matches(['"', ':', ' ']));
    let first = after_key.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_named = place.to_string().to_lowercase().contains(first.to_lowercase().trim_end_matches('y'));
    piece.header().is_foreign()
        || (is_named && Header { kind: first.into(), ..Header::default() }.is_foreign())
}

/// The start or the end of a YAML document.
fn is_marker(line: &[u8]) -> bool {
    (line.starts_with(b"---") || line.starts_with(b"...")) && line.get(3).is_none_or(u8::is_ascii_whitespace)
}

fn is_table(start: &[u8]) -> bool {
    [&b"NAME  "[..], b"NAMESPACE  ", b"NAME STATUS", b"NAME READY"]
        .iter()
        .any(|heading| start.starts_with(heading))
}

/// YAML may start with a bracket too, but then hardly ever quotes its first key.
fn is_json(start: &[u8]) -> bool {
    let first_word = start.iter().find(|byte| !byte.is_ascii_whitespace() && !b"[{".contains(byte));
    matches!(start, [b'[' | b'{', ..]) && matches!(first_word, None | Some(b'"' | b']' | b'}' | b'/'))
}
