//! Fuzzy find, quick enough for 150,000 rows.

use std::cmp::Reverse;

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use itertools::{Either, Itertools};

/// Scoring costs microseconds a row, and among more loose matches than this its order is noise.
const MOST_SCORED: usize = 2000;

/// The rows that match every word of the query. Those that hold the words as typed come first, in
/// their own order; then those that hold their letters in order, best first, or that `holds` accepts.
pub(super) fn find(
    query: &str,
    rows: usize,
    write_text: impl Fn(usize, &mut String),
    holds: impl Fn(usize, &str) -> bool,
) -> Vec<usize> {
    let query = query.to_ascii_lowercase();
    let words = query.split_whitespace().collect_vec();
    let mut text = String::new();
    let read = |row: usize, text: &mut String| {
        text.clear();
        write_text(row, text);
        text.make_ascii_lowercase();
    };
    let judged = (0..rows).filter_map(|row| {
        read(row, &mut text);
        let is_match = words.iter().all(|word| has_in_order(&text, word) || holds(row, word));
        is_match.then(|| {
            if words.iter().all(|word| text.contains(word)) { Either::Left(row) } else { Either::Right(row) }
        })
    });
    let (mut exact, mut loose): (Vec<_>, Vec<_>) = judged.partition_map(|row| row);
    if loose.len() <= MOST_SCORED {
        let matcher = SkimMatcherV2::default();
        loose.sort_by_cached_key(|row| {
            read(*row, &mut text);
            Reverse(words.iter().filter_map(|word| matcher.fuzzy_match(&text, word)).sum::<i64>())
        });
    }
    exact.append(&mut loose);
    exact
}

fn has_in_order(text: &str, word: &str) -> bool {
    let mut rest = text.bytes();
    word.bytes().all(|wanted| rest.any(|byte| byte == wanted))
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_as_typed_come_before_scattered_letters() {
        let rows = ["ops/warehouse-db", "shop/w-eb", "shop/Web-1", "db/pg"];
        let find = |query| super::find(query, rows.len(), |row, text| text.push_str(rows[row]), |_, _| false);
        assert_eq!(find("WEB"), [2, 1, 0]);
        assert_eq!(find("web shop"), [2, 1]);
    }
}
