//! A document as indented rows, which plain text and the dashboard each wrap to their width.

use itertools::Itertools;
use textwrap::core::display_width;

use crate::document::{Align, Block, Document, Item, Line, Marker, Table, Tone};
use crate::words::printable;

const INDENT: &str = "  ";
/// A longer first cell gets a row to itself, so that a table stays within 80 columns.
const WIDEST_CELL: usize = 44;
const LABEL_WIDTH: usize = 10;

/// Both its parts are printable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Wrapped text continues under its end.
    pub lead: String,
    pub text: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Heading,
    Prose(Tone),
    /// Not to be wrapped.
    Verbatim,
}

pub fn rows(document: &Document) -> Vec<Row> {
    let (mut rows, mut indent) = (Rows::default(), "");
    let mut blocks = document.shown(false).into_iter().peekable();
    while let Some(block) = blocks.next() {
        let is_heading = matches!(block, Block::Title(_) | Block::Heading(_));
        if is_heading || indent.is_empty() {
            rows.blank();
        }
        match (block, blocks.peek()) {
            // The heading takes the place of the first column's title.
            (Block::Heading(heading), Some(Block::Table(table))) if !table.hides_titles => {
                rows.table(INDENT, table, Some(heading));
                blocks.next();
            }
            _ => rows.block(if is_heading { "" } else { indent }, block),
        }
        if is_heading {
            indent = INDENT;
        }
    }
    rows.0
}

#[derive(Default)]
struct Rows(Vec<Row>);

fn padded(text: &str, width: usize, align: Align) -> String {
    let padding = " ".repeat(width.saturating_sub(display_width(text)));
    match align {
        Align::Left => format!("{text}{padding}"),
        Align::Right => format!("{padding}{text}"),
    }
}

impl Rows {
    fn add(&mut self, lead: &str, text: &str, role: Role) {
        self.0.push(Row { lead: printable(lead).into_owned(), text: printable(text).into_owned(), role });
    }

    fn blank(&mut self) {
        if self.0.last().is_some_and(|last| !last.lead.is_empty() || !last.text.is_empty()) {
            self.add("", "", Role::Verbatim);
        }
    }

    fn line(&mut self, lead: &str, Line { tone, text }: &Line) {
        self.add(&format!("{lead}{}", tone.mark()), text, Role::Prose(*tone));
    }

    fn block(&mut self, indent: &str, block: &Block) {
        match block {
            Block::Title(text) | Block::Heading(text) => self.add(indent, text, Role::Heading),
            Block::Paragraph(line) => self.line(indent, line),
            Block::List(items) => items.iter().for_each(|item| self.item(indent, item)),
            Block::Table(table) => self.table(indent, table, None),
            Block::Quote(text) => self.add(indent, text, Role::Prose(Tone::Plain)),
            Block::Code { text, .. } => text.lines().for_each(|line| self.add(indent, line, Role::Verbatim)),
            Block::Tree(branches) => {
                branches
                    .iter()
                    .for_each(|branch| self.line(&format!("{indent}{}", branch.lead), &branch.line));
            }
            Block::Details(_) => {}
        }
    }

    fn item(&mut self, indent: &str, Item { marker, line, below }: &Item) {
        let marker = match marker {
            Marker::None => String::new(),
            Marker::Bullet => "- ".into(),
            Marker::Number(number) => format!("{number}. "),
            Marker::Label(label) => {
                self.blank();
                padded(&printable(label), LABEL_WIDTH, Align::Left) + " "
            }
        };
        self.line(&format!("{indent}{marker}"), line);
        let indent = format!("{indent}{}", padded(INDENT, display_width(&marker), Align::Left));
        below.shown(false).into_iter().for_each(|block| self.block(&indent, block));
    }

    fn table(&mut self, indent: &str, table: &Table, heading: Option<&str>) {
        let cells = |row: &Vec<String>| row.iter().map(|cell| printable(cell).into_owned()).collect_vec();
        let mut titles = table.columns.iter().map(|(title, _)| (*title).to_owned()).collect_vec();
        if let (Some(first), Some(heading)) = (titles.first_mut(), heading) {
            *first = printable(heading).into_owned();
        }
        let titles = Some(titles).filter(|_| !table.hides_titles);
        let body = table.rows.iter().map(cells).collect_vec();
        let width = |column: usize| {
            let widths = titles.iter().chain(&body).filter_map(|row| row.get(column));
            let widths = widths.map(|cell| display_width(cell));
            widths.filter(|width| column > 0 || *width <= WIDEST_CELL).max().unwrap_or(0)
        };
        let mut columns =
            table.columns.iter().zip(0..).map(|((_, align), at)| (width(at), *align)).collect_vec();
        let aligned = |row: &[String], columns: &[(usize, Align)]| {
            row.iter().zip(columns).map(|(cell, (width, align))| padded(cell, *width, *align)).collect_vec()
        };
        if let Some(titles) = &titles {
            let outdent = if heading.is_some() { indent.len() } else { 0 };
            let widened = columns
                .iter()
                .zip(0..)
                .map(|((width, align), at)| (width + if at == 0 { outdent } else { 0 }, *align));
            let text = aligned(titles, &widened.collect_vec()).join("  ");
            self.add(&indent[outdent..], text.trim_end(), Role::Heading);
        }
        // Prose in the last column is wrapped under itself.
        let ends_in_prose = columns.last().is_some_and(|(_, align)| *align == Align::Left);
        columns.last_mut().filter(|_| ends_in_prose).into_iter().for_each(|(width, _)| *width = 0);
        for mut row in body {
            if let Some(first) = row.first_mut().filter(|first| display_width(first) > WIDEST_CELL) {
                self.add(indent, &std::mem::take(first), Role::Prose(Tone::Plain));
            }
            let mut cells = aligned(&row, &columns);
            match cells.pop_if(|_| ends_in_prose) {
                Some(last) => {
                    let lead = cells.iter().fold(indent.to_owned(), |lead, cell| lead + cell + "  ");
                    self.add(&lead, &last, Role::Prose(Tone::Plain));
                }
                None => self.add(indent, &cells.join("  "), Role::Verbatim),
            }
        }
    }
}
