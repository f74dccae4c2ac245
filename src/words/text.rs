//! Amounts, counts, lists and ages, written one way everywhere.

use std::borrow::Cow;
use std::fmt::Display;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use crate::cluster::{CPU, Key, Kind, Resources};

/// Text with whatever could steer a terminal, or reorder what it shows, spelled out.
/// Line breaks are spelled out too, so that a cluster's text cannot forge a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

pub fn capitalised(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Somebody else's message, ending in a full stop.
pub fn sentence(message: &str) -> String {
    format!("{}.", message.trim().trim_end_matches('.'))
}

/// What `explain` takes: `shop/deploy/web`, or `shop/web-1` for a pod.
pub fn subject(kind: Kind, key: &Key) -> String {
    let short = match kind {
        Kind::Pod => return key.to_string(),
        Kind::Node => return format!("node/{}", key.name),
        Kind::Deployment => "deploy".into(),
        Kind::StatefulSet => "sts".into(),
        Kind::DaemonSet => "ds".into(),
        Kind::ReplicaSet => "rs".into(),
        Kind::ReplicationController => "rc".into(),
        // Such as a system's own `Job`.
        other if Kind::find("", other.name()).is_some_and(|stock| stock != other) => {
            other.row().short_names.first().unwrap_or(&other.plural()).to_string()
        }
        other => other.name().to_lowercase(),
    };
    format!("{}/{short}/{}", key.namespace, key.name)
}

/// `1 node`, `3 nodes`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix("cy"), noun.ends_with('s')) {
        (1, ..) => format!("1 {noun}"),
        (_, Some(stem), _) => format!("{number} {stem}cies"),
        (_, _, true) => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

/// `a`, `a and b`, `a, b and 7 more`, naming `most` items at most.
pub fn list(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    joined(items, most, "and")
}

/// As [`list`], with `or`.
pub fn alternatives(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    joined(items, most, "or")
}

fn joined(items: impl IntoIterator<Item = impl Display>, most: usize, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let mut named = items.by_ref().take(most).map(|item| item.to_string()).collect_vec();
    match items.count() {
        0 => {}
        rest => named.push(format!("{rest} more")),
    }
    match named.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} {conjunction} {last}", first.join(", ")),
        _ => named.concat(),
    }
}

/// An amount in the unit of [`Resources`]: `300m`, `1.25`, `7.53Gi`. Bytes are rounded down, so
/// free room is never overstated.
pub fn amount(resource: &str, amount: i64) -> String {
    if resource == CPU && amount != 0 && amount.abs() < 1000 {
        return format!("{amount}m");
    }
    if resource == CPU {
        return (amount as f64 / 1000.0).to_string();
    }
    let binary = [("Pi", 50), ("Ti", 40), ("Gi", 30), ("Mi", 20), ("Ki", 10)];
    match binary.into_iter().find(|(_, shift)| amount.unsigned_abs() >> shift > 0) {
        Some((suffix, shift)) if Resources::is_bytes(resource) => {
            let hundredths = (i128::from(amount) * 100) >> shift;
            let shown = if hundredths >= 10_000 { hundredths / 100 * 100 } else { hundredths };
            format!("{}{suffix}", shown as f64 / 100.0)
        }
        _ => amount.to_string(),
    }
}

/// `40s`, `12m`, `3h`, `9d`.
pub fn age(elapsed: SignedDuration) -> String {
    match elapsed.as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn clock(time: Timestamp) -> String {
    time.strftime("%H:%M:%S").to_string()
}

/// One column for each value, between `low` and `high`. A missing value leaves a gap.
pub fn sparkline(values: impl IntoIterator<Item = Option<f64>>, low: f64, high: f64) -> String {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let level =
        |value: f64| if high > low { ((value - low) / (high - low) * 7.0).round() as usize } else { 3 };
    values.into_iter().map(|value| value.map_or(' ', |value| LEVELS[level(value).min(7)])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}界"), r"a\u{1b}[2J\n\u{9b}\u{202e}界");
    }

    #[test]
    fn amounts_use_the_units_that_operators_write() {
        for (resource, value, shown) in [
            ("cpu", 300, "300m"),
            ("cpu", 1250, "1.25"),
            ("cpu", 0, "0"),
            ("memory", 400 << 20, "400Mi"),
            ("memory", 7_902_124 << 10, "7.53Gi"),
            ("example.com/gpu", 2048, "2048"),
        ] {
            assert_eq!(amount(resource, value), shown);
        }
    }

    #[test]
    fn long_lists_end_in_a_count() {
        assert_eq!(list(["a"], 2), "a");
        assert_eq!(list(["a", "b"], 2), "a and b");
        assert_eq!(list(["a", "b", "c", "d"], 2), "a, b and 2 more");
    }
}
