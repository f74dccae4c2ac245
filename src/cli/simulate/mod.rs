//! `capacity` and `whatif`.

mod capacity;
mod whatif;

use color_eyre::Result;

use super::{Format, Globals, Outcome, Output};
use crate::words::markdown::escape;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Count how many more replicas fit, where, and what stops the next
    Capacity(super::subject::Flags),
    /// Try a drain, an outage, new nodes or other changes on a copy of the cluster
    ///
    /// Changes stack: give any number of each. NODES is a node's name, or KEY=VALUE[,KEY=VALUE] for
    /// all the nodes with those labels.
    Whatif(Box<whatif::Flags>),
}

pub async fn run(command: Command, globals: &Globals) -> Result<Outcome> {
    match command {
        Command::Capacity(flags) => capacity::run(flags, globals).await,
        Command::Whatif(flags) => whatif::run(*flags, globals).await,
    }
}

/// Headed lists, as text or as Markdown.
struct Page {
    out: Output,
    is_markdown: bool,
    is_started: bool,
}

impl Page {
    fn new(format: Format) -> Self {
        Self { out: Output::default(), is_markdown: format == Format::Markdown, is_started: false }
    }

    /// An entry is a line, with perhaps a sentence below it. A list without entries is left out.
    fn section(&mut self, title: &str, entries: impl IntoIterator<Item = (String, Option<String>)>) {
        for (index, (line, below)) in entries.into_iter().enumerate() {
            if index == 0 {
                self.heading(title);
            }
            match (self.is_markdown, below) {
                (true, Some(below)) => self.out.line(format!("- {}: {}", escape(&line), escape(&below))),
                (true, None) => self.out.line(format!("- {}", escape(&line))),
                (false, below) => {
                    self.out.paragraph("  ", &line);
                    below.iter().for_each(|below| self.out.paragraph("      ", below));
                }
            }
        }
    }

    fn list(&mut self, title: &str, lines: impl IntoIterator<Item = String>) {
        self.section(title, lines.into_iter().map(|line| (line, None)));
    }

    fn heading(&mut self, title: &str) {
        if std::mem::replace(&mut self.is_started, true) {
            self.out.blank();
        }
        if self.is_markdown {
            self.out.line(format!("### {}", escape(title)));
            self.out.blank();
        } else {
            self.out.paragraph("", title);
        }
    }
}

/// The first lines, and one that counts the rest.
fn at_most(most: usize, lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let rest = more(lines.len(), most);
    lines.take(most).chain(rest).collect()
}

fn more(lines: usize, shown: usize) -> Option<String> {
    (lines > shown).then(|| format!("and {} more; -o json lists all", lines - shown))
}
