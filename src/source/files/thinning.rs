//! Takes out of an object in YAML the fields that its slim type would skip. They are about half of a dump, and the
//! parser is as slow to skip a field as to read it.
//!
//! It goes by indentation. From the first line that is not laid out as kubectl does it, all the rest stays.

use std::ops::Range;

use crate::cluster::Role;
use crate::cluster::codec::Expects;
use crate::source::replicas::Outline;

pub struct Thinned {
    pub text: String,
    varying: Vec<(Role, Range<usize>)>,
}

/// A line that starts with a plain key, perhaps after the dash of a list.
struct Entry<'a> {
    /// That of its key.
    column: usize,
    starts_item: bool,
    key: &'a str,
    /// What stands after the colon.
    inline: &'a str,
}

pub fn thinned(text: &str, expects: Expects, role: Role) -> Thinned {
    let (mut kept, mut varying, mut rest) = (String::with_capacity(text.len()), Vec::new(), text);
    // The mappings around the line, each with the column of its own key.
    let mut within: Vec<(usize, (Expects, Role))> = Vec::new();
    let mut is_first = true;
    while let Some(line) = lines(rest).next()
        && let Some(entry) = Entry::of(line)
    {
        within.retain(|(column, _)| *column < entry.column);
        let (around, role) = within.last().map_or((expects, role), |(_, mapping)| *mapping);
        let (field, role) = (around.entry(entry.key), role.of(entry.key));
        let mapping = field.and_then(Expects::with_skipped_entries);
        let mapping = mapping.filter(|_| entry.inline.is_empty() && !role.may_vary());
        let length = line.len() + if mapping.is_some() { 0 } else { entry.length_below(&rest[line.len()..]) };
        let (whole, after) = rest.split_at(length);
        let is_read = match field {
            Some(Expects::Mentions(passes)) => passes(whole),
            // A second `kind` is how the parser comes upon two documents without `---` between them.
            other => other.is_some() || entry.key == "kind",
        };
        let is_plain = entry.inline.is_empty() || (length == line.len() && entry.ends_on_its_line());
        if is_plain && role.may_vary() {
            let after_colon = entry.column + entry.key.len() + 1;
            let span = match field {
                Some(Expects::Text) => entry.word().and_then(|word| {
                    let start = after_colon + line[after_colon..].find(word)?;
                    Some(start..start + word.len())
                }),
                _ => Some(after_colon..length),
            };
            varying.extend(span.map(|span| (role, kept.len() + span.start..kept.len() + span.end)));
        }
        if is_read || !(is_plain || matches!(entry.inline, "|" | "|-")) {
            kept.push_str(whole);
        } else if is_first || entry.starts_item {
            // Its key alone keeps the mapping from reading as null.
            kept.extend([&line[..entry.column + entry.key.len()], ":\n"]);
        }
        within.extend(mapping.map(|mapping| (entry.column, (mapping, role))));
        (rest, is_first) = (after, mapping.is_some());
    }
    Thinned { text: kept + rest, varying }
}

impl Thinned {
    pub fn outline(&self) -> Outline<'_> {
        let (text, mut copied) = (self.text.as_bytes(), 0);
        let mut outline = Outline { common: Vec::with_capacity(text.len()), varying: Vec::new() };
        for (role, span) in &self.varying {
            outline.common.extend_from_slice(&text[copied..span.start]);
            // No text holds this byte.
            outline.common.push(u8::MAX);
            outline.varying.push((*role, &text[span.clone()]));
            copied = span.end;
        }
        outline.common.extend_from_slice(&text[copied..]);
        outline
    }
}

/// Each with its end.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let line;
        (line, text) = text.split_at(memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |at| at + 1));
        Some(line).filter(|line| !line.is_empty())
    })
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'/' | b'_')
}

impl<'a> Entry<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let indented = line.trim_start_matches(' ');
        let text = indented.strip_prefix("- ").unwrap_or(indented);
        let (key, rest) = text.split_at(text.bytes().take_while(is_in_word).count());
        let inline = rest.strip_prefix(':').filter(|inline| inline.starts_with([' ', '\r', '\n']))?;
        key.starts_with(|first: char| first.is_ascii_alphanumeric()).then(|| Self {
            column: line.len() - text.len(),
            starts_item: text.len() < indented.len(),
            key,
            inline: inline.trim_ascii(),
        })
    }

    /// How much of the text after its line belongs to it. A list may stand in the column of its key.
    fn length_below(&self, text: &str) -> usize {
        let belongs = |line: &&str| {
            let indent = line.bytes().take_while(|byte| *byte == b' ').count();
            let rest = line[indent..].trim_ascii_end();
            indent > self.column
                || rest.is_empty()
                || rest.starts_with('#')
                || (indent == self.column && (rest == "-" || rest.starts_with("- ")))
        };
        lines(text).take_while(belongs).map(str::len).sum()
    }

    /// Its value, if that is a name or a time which reads the same with quotes or without.
    fn word(&self) -> Option<&'a str> {
        let unquoted = |quote| self.inline.strip_prefix(quote)?.strip_suffix(quote);
        let word = unquoted('"').or_else(|| unquoted('\'')).unwrap_or(self.inline);
        let is_end = |end: Option<&u8>| end.is_some_and(u8::is_ascii_alphanumeric);
        let (bytes, is_null) = (word.as_bytes(), word.eq_ignore_ascii_case("null"));
        let is_word = bytes.iter().all(|byte| is_in_word(byte) || *byte == b':');
        (is_word && is_end(bytes.first()) && is_end(bytes.last()) && !is_null).then_some(word)
    }

    fn ends_on_its_line(&self) -> bool {
        match self.inline.as_bytes() {
            b"{}" | b"[]" => true,
            [quote @ (b'"' | b'\''), inner @ .., last] => {
                quote == last && !inner.contains(quote) && !inner.contains(&b'\\')
            }
            text => text.first().is_some_and(|first| !b"\"'[{|>&*!#".contains(first)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::Kind;
    use crate::cluster::codec::Slot;

    const POD: &str = "\
kind: Pod
metadata:
  managedFields:
  - fieldsV1:
      name: not the pod's
  name: web
  annotations:
    podfit/note: |
      unread: looks like a field

      name: other
  resourceVersion: '7'
spec:
  containers:
  - env:
    - name: MODE
      value: fast
    # A comment.
    image: web
    livenessProbe:
      periodSeconds: 10
  - args:
    - --max-nodes-total=5
    name: scaler
  hostname: a name that
    goes on
  volumes:
    - hostPath:
        path: /var
      name: logs
  nodeName: a
";

    fn thin(text: &str) -> String {
        thinned(text, Kind::Pod.slot().expects(), Role::POD).text
    }

    fn read(text: &str) -> Option<crate::cluster::Object> {
        serde_saphyr::with_deserializer_from_str(text, |parser| {
            Kind::Pod.decode(parser).map_err(|misread| misread.error)
        })
        .ok()
    }

    #[test]
    fn what_is_not_read_goes_and_the_pod_stays_the_same() {
        for text in [POD.to_owned(), POD.replace('\n', "\r\n"), textwrap::indent(POD, "  ")] {
            let left = thin(&text);
            for gone in ["fieldsV1", "resourceVersion", "MODE", "periodSeconds", "/var"] {
                assert!(!left.contains(gone), "{gone} in {left}");
            }
            assert_eq!(read(&left).unwrap(), read(&text).unwrap());
        }
    }

    #[test]
    fn no_edit_of_one_line_makes_a_valid_pod_read_otherwise() {
        let lines: Vec<_> = POD.lines().collect();
        let mut valid = 0;
        for (at, line) in lines.iter().enumerate() {
            let (indent, key) =
                (&line[..line.len() - line.trim_start().len()], line.split(':').next().unwrap());
            for other in [
                String::new(),
                format!("  {line}"),
                line.replacen("  ", "", 1),
                format!("{line} # note"),
                format!("{line}\n# note"),
                format!("{key}: {{}}"),
                format!("{indent}'extra': 1\n{line}"),
                format!("{indent}extra: [1,\n{indent} 2]\n{line}"),
                format!("{indent}extra: \"a\n{indent} name: b\"\n{line}"),
                format!("{indent}extra: >\n{indent} name: b\n{line}"),
                format!("{indent}<<: {{name: merged}}\n{line}"),
            ] {
                let text = [&lines[..at], &[&other], &lines[at + 1..]].concat().join("\n");
                if let Some(whole) = read(&text) {
                    valid += 1;
                    assert_eq!(read(&thin(&text)), Some(whole), "{text}");
                }
            }
        }
        assert!(valid > 200, "{valid}");
    }
}
