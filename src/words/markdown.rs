//! Markdown in which a cluster's text stays text.

use itertools::Itertools;

use super::printable;

/// Text that a Markdown reader shows as it is, on one line.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        if r"\`*_[]<>|&~".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// The lines of a table. Cells are escaped.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let line = |cells: [String; N]| format!("| {} |", cells.join(" | "));
    let rows = rows.into_iter().map(|row| line(row.map(|cell| escape(&cell))));
    [line(header.map(escape)), line(header.map(|_| "---".into()))].into_iter().chain(rows).collect()
}

/// The lines of a code block, in a fence longer than any run of backticks inside it.
pub fn code_block(language: &str, code: &str) -> Vec<String> {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines = code.lines().map(|line| printable(line).into_owned());
    [format!("{fence}{language}")].into_iter().chain(lines).chain([fence.clone()]).collect_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_cannot_break_out_of_its_table() {
        assert_eq!(table(["a"], [["x|<b>\n[y](z)".into()]])[2], r"| x\|\<b\>\\n\[y\](z) |");
    }

    #[test]
    fn code_cannot_close_its_fence() {
        assert_eq!(code_block("sh", "a ``` b"), ["````sh", "a ``` b", "````"]);
    }
}
