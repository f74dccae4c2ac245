//! A document as Markdown, ready to paste into a ticket.

use itertools::{Itertools, chain};

use crate::document::{Align, Block, Document, Item, Line, Marker, Table, Tone};
use crate::words::printable;

pub fn markdown(document: &Document) -> Vec<String> {
    document.shown(true).into_iter().map(block).collect_vec().join(&String::new())
}

fn block(block: &Block) -> Vec<String> {
    match block {
        Block::Title(text) => vec![format!("## {}", escape(text))],
        Block::Heading(text) => vec![format!("### {}", escape(text))],
        Block::Paragraph(text) => vec![line(text)],
        Block::List(items) => items.iter().flat_map(item).collect(),
        Block::Table(cells) => table(cells),
        Block::Quote(text) => fenced("text", [text.clone()]),
        Block::Code { language, text } => fenced(language, text.lines().map(str::to_owned)),
        Block::Tree(branches) => fenced(
            "text",
            branches
                .iter()
                .map(|branch| format!("{}{}{}", branch.lead, branch.line.tone.mark(), branch.line.text)),
        ),
        Block::Details(details) => markdown(details),
    }
}

fn line(Line { tone, text }: &Line) -> String {
    let mut text = escape(text.trim());
    // At the start of a line, these would begin a list, a heading or a rule.
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered =
        after_digits.len() < text.len() && [". ", ") "].iter().any(|end| after_digits.starts_with(end));
    if is_numbered || text.starts_with(['-', '+', '#', '=']) {
        text.insert(text.len() - after_digits.len(), '\\');
    }
    if *tone == Tone::Strong { format!("**{text}**") } else { format!("{}{text}", tone.mark()) }
}

fn item(Item { marker, line: text, below }: &Item) -> Vec<String> {
    let (bullet, label) = match marker {
        Marker::None | Marker::Bullet => ("- ".into(), String::new()),
        Marker::Number(number) => (format!("{number}. "), String::new()),
        Marker::Label(label) => ("- ".into(), format!("**{}** ", escape(label))),
    };
    let indented = |line: String| if line.is_empty() { line } else { " ".repeat(bullet.len()) + &line };
    let below = markdown(below);
    let gap = below.first().map(|_| String::new());
    chain!([format!("{bullet}{label}{}", line(text))], gap.clone(), below.into_iter().map(indented)).collect()
}

fn table(Table { columns, rows, .. }: &Table) -> Vec<String> {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let rule = |align: &Align| if *align == Align::Right { "---:" } else { "---" }.to_owned();
    let (titles, rules) = columns.iter().map(|(title, align)| (escape(title), rule(align))).unzip();
    let rows = rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect());
    chain([titles, rules], rows).map(line).collect()
}

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let lines = lines.into_iter().map(|line| printable(&line).into_owned()).collect_vec();
    let longest = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    chain!([format!("{fence}{language}")], lines, [fence.clone()]).collect()
}

/// Text that a Markdown reader shows as it is, on one line.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        if r"\`*_[]<>|&~".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
