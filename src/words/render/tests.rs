use super::{markdown, text};
use crate::document::{Align, Document, Item, Marker, Table, Tone};

fn report() -> Document {
    let mut document = Document::default();
    let steps = [["all nodes".into(), "12".into()], ["3 CPU".into(), "0".into()]];
    let fix = Item::new(Marker::Number(1), "Request less").above(|below| {
        below.command("kubectl patch a-command-that-is-too-long").details(|more| more.code("diff", "-a\n+b"))
    });
    document.title("shop/web").paragraph(Tone::Strong.line("No node has the room that it asks for."));
    document.heading("Warnings").bullets(Vec::<String>::new());
    document.heading("Steps").table(Table::new([("Step", Align::Left), ("Left", Align::Right)], steps));
    document.heading("Fixes").list([fix]);
    document.heading("Chain").branch("└ ", Tone::Bad.line("stuck"));
    document.heading("Only in Markdown").details(|more| more.paragraph("More."));
    document
}

#[test]
fn text_wraps_prose_but_no_command_and_leaves_out_details_and_empty_sections() {
    let expected = "shop/web\n  No node has the room that it\n  asks for.\n\n\
        Steps        Left\n  all nodes    12\n  3 CPU         0\n\n\
        Fixes\n  1. Request less\n     kubectl patch a-command-that-is-too-long\n\nChain\n  └ ✗ stuck";
    assert_eq!(text(&report(), 30).join("\n"), expected);
}

#[test]
fn markdown_has_the_details_too() {
    let expected = "## shop/web\n\n**No node has the room that it asks for.**\n\n\
        ### Steps\n\n| Step | Left |\n| --- | ---: |\n| all nodes | 12 |\n| 3 CPU | 0 |\n\n\
        ### Fixes\n\n1. Request less\n\n   ```sh\n   kubectl patch a-command-that-is-too-long\n   ```\n\n   \
        ```diff\n   -a\n   +b\n   ```\n\n### Chain\n\n```text\n└ ✗ stuck\n```\n\n### Only in Markdown\n\nMore.";
    assert_eq!(markdown(&report()).join("\n"), expected);
}

#[test]
fn a_clusters_text_cannot_break_out_of_its_block() {
    let mut document = Document::default();
    document.table(Table::plain(["a"], [["x|<b>\n[y](z)".into()]])).command("a ``` b");
    document.entries(["# one", "1. two", "+ three"]);
    let lines = markdown(&document);
    assert_eq!(lines[2], r"| x\|\<b\>\\n\[y\](z) |");
    assert_eq!(lines[4..], ["````sh", "a ``` b", "````", "", r"- \# one", r"- 1\. two", r"- \+ three"]);
    assert_eq!(text(&document, 80)[0], r"x|<b>\n[y](z)");
}
