//! Reads a run of replicas in JSON at the speed of comparing text.
//!
//! A dump lists replicas side by side, and their texts differ only in a few values. A text that
//! differs from an earlier pod's only in those is that pod again, with its own name, node and times.

use std::ops::Range;

use serde::de::IgnoredAny;

use crate::cluster::codec::{Expects, Slim};
use crate::cluster::{Pod, Role};
use crate::source::replicas::time_in_text;

/// A value that may differ. One that no type reads has no role.
struct Hole {
    span: Range<usize>,
    role: Option<Role>,
}

/// The last pod that was parsed.
#[derive(Default)]
pub struct Pattern {
    text: String,
    pod: Option<Pod>,
    /// In the order of the text. They are looked for only once a pod may be a copy.
    holes: Option<Vec<Hole>>,
    has_served: bool,
    /// The last search for holes was in vain.
    is_wary: bool,
}

impl Pattern {
    /// Gives what parsing the text would.
    pub fn decode(&mut self, text: &str) -> serde_json::Result<Pod> {
        if let Some(copy) = self.copy(text) {
            self.has_served = true;
            return Ok(copy);
        }
        let pod: Pod = serde_json::from_str(text)?;
        let is_copy = self.pod.as_ref().is_some_and(|last| last.is_copy_of(&pod));
        self.is_wary = if self.holes.take().is_some() { !self.has_served } else { self.is_wary && !is_copy };
        (self.pod, self.has_served) = (Some(pod.clone()), false);
        text.clone_into(&mut self.text);
        Ok(pod)
    }

    pub(super) fn copy(&mut self, mut text: &str) -> Option<Pod> {
        let first = self.pod.as_ref()?;
        if self.holes.is_none() {
            let stem = first.name.rsplit_once('-').map_or("", |(stem, _)| stem);
            if self.is_wary || first.has_identity() || !text.contains(stem) {
                return None;
            }
            let mut search = Search { text: &self.text, at: 0, first, holes: Vec::new() };
            self.holes =
                Some(search.within(Pod::EXPECTS, Role::POD).map(|()| search.holes).unwrap_or_default());
        }
        let (mut pod, mut matched) = (first.clone(), 0);
        for Hole { span, role } in self.holes.iter().flatten() {
            // The byte after it shows that a number has ended.
            let is_same = text.as_bytes().starts_with(self.text.as_bytes().get(matched..=span.end)?);
            text = match is_same {
                true => text.get(span.start - matched..)?,
                false => text.strip_prefix(self.text.get(matched..span.start)?)?,
            };
            let value;
            (value, text) =
                text.split_at_checked(if is_same { span.len() } else { length_of_value(text)? })?;
            if let Some(role) = role {
                let is_of_its_type = value.as_bytes().first() == self.text.as_bytes().get(span.start);
                role.set(&mut pod, plain(value).filter(|_| is_of_its_type)?, time_in_text)?;
            }
            matched = span.end;
        }
        (text == self.text.get(matched..)?).then_some(pod)
    }
}

fn length_of_value(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

/// What stands between a string's quotes, if that is all of it, or else a whole mapping.
fn plain(value: &str) -> Option<&[u8]> {
    match value.as_bytes() {
        [b'"', inner @ .., b'"'] if !inner.is_empty() && !inner.contains(&b'\\') => Some(inner),
        mapping @ [b'{', ..] => Some(mapping),
        _ => None,
    }
}

/// One pass over a text that is known to be valid.
struct Search<'a> {
    text: &'a str,
    at: usize,
    first: &'a Pod,
    holes: Vec<Hole>,
}

impl Search<'_> {
    /// Passes a mapping, or a list of them.
    fn within(&mut self, mapping: Expects, role: Role) -> Option<()> {
        let opening = self.next_byte()?;
        if !matches!(opening, b'[' | b'{') {
            return self.pass_value().map(drop);
        }
        self.at += 1;
        while !matches!(self.next_byte()?, b']' | b'}') {
            if opening == b'[' { self.within(mapping, role) } else { self.entry(mapping, role) }?;
        }
        self.at += 1;
        Some(())
    }

    fn entry(&mut self, mapping: Expects, role: Role) -> Option<()> {
        let key = str::from_utf8(plain(self.text.get(self.pass_value()?)?)?).ok()?;
        let (expects, role) = (mapping.entry(key), role.of(key));
        if let Some(inner) = expects.and_then(Expects::with_skipped_entries).filter(|_| !role.may_vary()) {
            return self.within(inner, role);
        }
        let span = self.pass_value()?;
        let value = self.text.get(span.clone())?;
        if expects.is_none()
            || (role.may_vary() && plain(value).is_some_and(|value| role.is_free(self.first, value)))
        {
            self.holes.push(Hole { span, role: expects.map(|_| role) });
        }
        Some(())
    }

    fn next_byte(&mut self) -> Option<u8> {
        let rest = self.text.as_bytes().get(self.at..)?;
        let gap = rest.iter().position(|byte| !byte.is_ascii_whitespace() && !b",:".contains(byte))?;
        self.at += gap;
        rest.get(gap).copied()
    }

    fn pass_value(&mut self) -> Option<Range<usize>> {
        self.next_byte()?;
        let start = self.at;
        self.at += length_of_value(self.text.get(start..)?)?;
        Some(start..self.at)
    }
}
