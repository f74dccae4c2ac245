//! Changes how a document's prose is shown. Commands and quotes stay word for word.

use super::block::{Block, Document};

impl Document {
    pub fn rewrite_prose(&mut self, rewrite: &dyn Fn(&mut String)) {
        for block in &mut self.blocks {
            match block {
                Block::Title(text) | Block::Heading(text) => rewrite(text),
                Block::Paragraph(line) => rewrite(&mut line.text),
                Block::List(items) => items.iter_mut().for_each(|item| {
                    rewrite(&mut item.line.text);
                    item.below.rewrite_prose(rewrite);
                }),
                Block::Table(table) => table.rows.iter_mut().flatten().for_each(rewrite),
                Block::Tree(branches) => {
                    branches.iter_mut().for_each(|branch| rewrite(&mut branch.line.text))
                }
                Block::Details(more) => more.rewrite_prose(rewrite),
                Block::Quote(_) | Block::Code { .. } => {}
            }
        }
    }
}
