//! Replaces names word by word, the same word always by the same random one.
//!
//! Working on words keeps every link that placement follows: a claim named after its pod, a label
//! named after its policy, a node named in a message. A stand-in has the length and the kinds of
//! characters of its word, so what was valid or invalid stays so. The table is never stored.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use crate::cluster::{Kind, Quantity};
use crate::installed;

/// Fields that hold one of the API's own constants, in lower case.
const CONSTANTS: &str = "accessmodes allocationmode condition effect kind kubeletversion logicaloperator \
    nodeaffinitypolicy nodetaintspolicy operator phase preemptionpolicy protocol reason restartpolicy scopename \
    scopes status type unhealthypodevictionpolicy volumebindingmode volumemode whenunsatisfiable";
/// Fields of device objects that CEL reads. It may match part of a word, so they stay as they are.
const DEVICE_FACTS: &str = "attributes capacity distinctattribute driver expression matchattribute";
/// Fields whose keys are names too.
const MAPS: &str = "annotations disruptedpods labels matchlabels nodeselector selector";
/// A longer number may be an account's.
const LONGEST_KEPT_NUMBER: usize = 5;

static VOCABULARY: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("vocabulary.txt").lines().filter(|line| !line.starts_with('#'));
    let lines = lines.chain(installed::recording().map(|system| system.vocabulary()));
    lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric())).collect()
});

#[derive(Default)]
pub struct Anonymizer {
    stand_ins: HashMap<String, String>,
    taken: HashSet<String>,
    random: fastrand::Rng,
}

impl Anonymizer {
    pub fn object(&mut self, kind: Kind, document: &mut Value) {
        self.field("", document, kind.group() == Kind::ResourceSlice.group());
    }

    fn field(&mut self, name: &str, value: &mut Value, is_device: bool) {
        let is_in = |list: &str| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(name));
        match value {
            _ if is_device && is_in(DEVICE_FACTS) => {}
            Value::String(_) if is_in(CONSTANTS) => {}
            Value::String(text) if installed::recording().any(|system| system.holds_document(name)) => {
                *text = self.embedded(text);
            }
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.field(name, item, is_device)),
            Value::Object(fields) => {
                let is_map = is_in(MAPS);
                for (key, mut value) in std::mem::take(fields) {
                    let (is_entry, is_qualified) = (is_map && value.is_string(), key.contains(['.', '/']));
                    // A label may be called `type` or `status`, and is no constant for that.
                    self.field(if is_entry && !is_qualified { "" } else { &key }, &mut value, is_device);
                    fields.insert(if is_entry || is_qualified { self.text(&key) } else { key }, value);
                }
            }
            _ => {}
        }
    }

    fn embedded(&mut self, text: &str) -> String {
        let options = serde_saphyr::options! { strict_booleans: true };
        let Ok(mut document) = serde_saphyr::from_str_with_options::<Value>(text, options) else {
            return self.text(text);
        };
        self.field("", &mut document, false);
        document.to_string()
    }

    pub fn text(&mut self, text: &str) -> String {
        // An IPv4 address is one word, also as cloud node names spell it.
        static WORD: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r"\b[0-9]{1,3}([.-][0-9]{1,3}){3}\b|[\p{Alphabetic}\p{N}]+").ok());
        // Numbers are compared, and podfit's built-in metrics are known by name.
        if text.parse::<Quantity>().is_ok()
            || text.parse::<Timestamp>().is_ok()
            || text.starts_with("podfit_")
        {
            return text.to_owned();
        }
        let Some(word) = WORD.as_ref() else { return String::new() };
        word.replace_all(text, |found: &regex::Captures<'_>| self.word(&found[0])).into_owned()
    }

    fn word(&mut self, word: &str) -> String {
        if is_kept(word) {
            return word.to_owned();
        }
        if let Some(stand_in) = self.stand_ins.get(word) {
            return stand_in.clone();
        }
        let mut pattern = word.to_owned();
        for attempt in 1_usize.. {
            let stand_in: String = pattern.chars().map(|c| self.like(c)).collect();
            if stand_in != word && !is_kept(&stand_in) && self.taken.insert(stand_in.clone()) {
                self.stand_ins.insert(word.to_owned(), stand_in.clone());
                return stand_in;
            }
            // Every short word of this form may be taken.
            if attempt.is_multiple_of(1000) {
                pattern.push('a');
            }
        }
        pattern
    }

    fn like(&mut self, c: char) -> char {
        match c {
            '.' | '-' => c,
            '0'..='9' => self.random.digit(10),
            'A'..='Z' => self.random.uppercase(),
            _ => self.random.lowercase(),
        }
    }
}

fn is_kept(word: &str) -> bool {
    word.len() == 1
        || word == "0.0.0.0"
        || VOCABULARY.contains(word)
        || (word.len() <= LONGEST_KEPT_NUMBER && word.parse::<Quantity>().is_ok())
}
