//! Laying a document out. Whatever is given empty adds nothing.

use super::{Align, Block, Branch, Document, Item, Line, Marker, Table};

impl Document {
    pub fn title(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Block::Title(text.into()))
    }

    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Block::Heading(text.into()))
    }

    pub fn paragraph(&mut self, line: impl Into<Line>) -> &mut Self {
        self.add(Block::Paragraph(line.into()))
    }

    pub fn paragraphs(&mut self, lines: impl IntoIterator<Item = impl Into<Line>>) -> &mut Self {
        self.blocks.extend(lines.into_iter().map(|line| Block::Paragraph(line.into())));
        self
    }

    /// A single sentence needs no bullet.
    pub fn bullets(&mut self, lines: impl IntoIterator<Item = impl Into<Line>>) -> &mut Self {
        let lines: Vec<Line> = lines.into_iter().map(Into::into).collect();
        let marker = if lines.len() > 1 { Marker::Bullet } else { Marker::None };
        self.list(lines.into_iter().map(|line| Item::new(marker.clone(), line)))
    }

    /// One under the other, with bullets only where the format needs them.
    pub fn entries(&mut self, lines: impl IntoIterator<Item = impl Into<Line>>) -> &mut Self {
        self.list(lines.into_iter().map(|line| Item::new(Marker::None, line)))
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = Item>) -> &mut Self {
        self.add(Block::List(items.into_iter().collect()))
    }

    pub fn table(&mut self, table: Table) -> &mut Self {
        self.add(Block::Table(table))
    }

    pub fn quote(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Block::Quote(text.into()))
    }

    /// One line for a POSIX shell.
    pub fn command(&mut self, text: impl Into<String>) -> &mut Self {
        self.code("sh", text)
    }

    pub fn code(&mut self, language: &'static str, text: impl Into<String>) -> &mut Self {
        self.add(Block::Code { language, text: text.into() })
    }

    /// Adds a line to the tree that the document ends with, or starts one.
    pub fn branch(&mut self, lead: impl Into<String>, line: impl Into<Line>) -> &mut Self {
        let branch = Branch { lead: lead.into(), line: line.into() };
        match self.blocks.last_mut() {
            Some(Block::Tree(branches)) => branches.push(branch),
            _ => self.blocks.push(Block::Tree(vec![branch])),
        }
        self
    }

    pub fn details(&mut self, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let mut details = Self::default();
        write(&mut details);
        self.add(Block::Details(details))
    }

    pub fn append(&mut self, other: Self) -> &mut Self {
        self.blocks.extend(other.blocks);
        self
    }

    fn add(&mut self, block: Block) -> &mut Self {
        let is_empty = match &block {
            Block::List(items) => items.is_empty(),
            Block::Table(table) => table.rows.is_empty(),
            Block::Quote(text) | Block::Code { text, .. } => text.is_empty(),
            Block::Details(details) => details.blocks.is_empty(),
            Block::Title(_) | Block::Heading(_) | Block::Paragraph(_) | Block::Tree(_) => false,
        };
        self.blocks.extend((!is_empty).then_some(block));
        self
    }

    /// The blocks that a renderer shows: no [`Block::Details`], and no heading with nothing under it.
    pub fn shown(&self, with_details: bool) -> Vec<&Block> {
        let mut shown: Vec<&Block> = Vec::new();
        for block in &self.blocks {
            if matches!(block, Block::Title(_) | Block::Heading(_)) {
                shown.pop_if(|last| matches!(last, Block::Heading(_)));
            }
            match block {
                Block::Details(details) if with_details => shown.extend(details.shown(true)),
                Block::Details(_) => {}
                _ => shown.push(block),
            }
        }
        shown.pop_if(|last| matches!(last, Block::Heading(_)));
        shown
    }
}

impl Item {
    pub fn new(marker: Marker, line: impl Into<Line>) -> Self {
        Self { marker, line: line.into(), below: Document::default() }
    }

    pub fn above(mut self, write: impl FnOnce(&mut Document) -> &mut Document) -> Self {
        write(&mut self.below);
        self
    }
}

impl Table {
    pub fn new<const N: usize>(
        columns: [(&'static str, Align); N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self { columns: columns.into(), rows: rows.into_iter().map(Vec::from).collect(), hides_titles: false }
    }

    /// For cells that explain themselves.
    pub fn plain<const N: usize>(
        titles: [&'static str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self { hides_titles: true, ..Self::new(titles.map(|title| (title, Align::Left)), rows) }
    }
}
