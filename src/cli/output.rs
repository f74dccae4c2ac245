//! Results to stdout, warnings and errors to stderr. Every line is made printable here.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use color_eyre::Report;
use serde::Serialize;

use crate::cluster::{Nodes, ShortNames};
use crate::diagnose::Standing;
use crate::document::Document;
use crate::words::{printable, render};

const ERROR_CODE: u8 = 2;
const WIDEST_PROSE: usize = 100;

/// Those of the cluster that the command has opened.
static NODE_NAMES: OnceLock<ShortNames> = OnceLock::new();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

/// How a command that ran to its end came out. The number is its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Well = 0,
    Finding = 1,
    NoAnswer = 3,
}

impl Outcome {
    /// Of several results, a finding counts before one without an answer.
    pub fn worst(outcomes: impl IntoIterator<Item = Self>) -> Self {
        let rank =
            |outcome: &Self| [Self::Well, Self::NoAnswer, Self::Finding].iter().position(|o| o == outcome);
        outcomes.into_iter().max_by_key(rank).unwrap_or(Self::Well)
    }
}

impl From<Standing> for Outcome {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Well => Self::Well,
            Standing::Stuck => Self::Finding,
            Standing::Unknown => Self::NoAnswer,
        }
    }
}

/// Lines of a result, printed together.
#[derive(Debug, Default)]
pub struct Output {
    lines: Vec<String>,
}

impl Output {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.lines.push(printable(line.as_ref().trim_end()).into_owned());
    }

    /// As Markdown or as text; JSON is for the caller to print.
    pub fn print_document(document: &Document, format: Format) -> io::Result<()> {
        let lines =
            if format == Format::Markdown { render::markdown(document) } else { Self::text(document) };
        Self { lines }.print()
    }

    /// From here on, prose in text leaves out what the names of these nodes share.
    pub fn shorten_names_of(nodes: &Nodes) {
        NODE_NAMES.get_or_init(|| ShortNames::of(nodes));
    }

    /// As text on stderr.
    pub fn note_document(document: &Document) {
        Self::text(document).iter().for_each(Self::note);
    }

    fn text(document: &Document) -> Vec<String> {
        let width = crossterm::terminal::window_size().map_or(WIDEST_PROSE, |size| usize::from(size.columns));
        let mut document = document.clone();
        if let Some(names) = NODE_NAMES.get() {
            document.rewrite_prose(&|text| *text = names.in_text(text).into_owned());
        }
        render::text(&document, width.clamp(40, WIDEST_PROSE))
    }

    pub fn print(self) -> io::Result<()> {
        to_stdout(|out| self.lines.iter().try_for_each(|line| writeln!(out, "{line}")))
    }

    pub fn print_blank_line() -> io::Result<()> {
        to_stdout(|out| writeln!(out))
    }

    pub fn print_json(value: &impl Serialize) -> io::Result<()> {
        to_stdout(|out| {
            value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, InertJson))?;
            writeln!(out)
        })
    }

    pub fn warn(warning: impl AsRef<str>) {
        Self::note(format!("warning: {}", warning.as_ref()));
    }

    /// One line on stderr. With stderr closed there is nobody to tell.
    pub fn note(line: impl AsRef<str>) {
        let _ = writeln!(io::stderr(), "{}", printable(line.as_ref()));
    }
}

/// JSON lets C1 controls and DEL through as they are, and some terminals act on them.
struct InertJson;

impl serde_json::ser::Formatter for InertJson {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if !fragment.contains(char::is_control) {
            return out.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|c| match c.is_control() {
            true => write!(out, "\\u{:04x}", u32::from(c)),
            false => write!(out, "{c}"),
        })
    }
}

/// A reader that has left, as `head` does, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Prints an error's own message, which holds the cause and the next step, with its sources.
pub fn fail(error: &Report) -> ExitCode {
    let mut message = String::new();
    for cause in error.chain().map(ToString::to_string) {
        if !message.contains(&cause) {
            message = if message.is_empty() { cause } else { format!("{message}: {cause}") };
        }
    }
    format!("podfit: {message}").lines().for_each(Output::note);
    ExitCode::from(ERROR_CODE)
}
