//! Replaces names word by word, the same word always by the same random one.
//!
//! Working on words keeps every link that placement follows: a claim named after its pod, a label
//! named after its policy, a node named in a message. A stand-in has the length and the kinds of
//! characters of its word, so what was valid or invalid stays so. The table is never stored.
//!
//! For those links to hold, what becomes of a word must not depend on the words around it.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use crate::cluster::api::StatefulSet;
use crate::cluster::{Kind, Quantity};
use crate::installed;

/// Fields that hold one of the API's own constants, in lower case.
const CONSTANTS: &str = "accessmodes action allocationmode condition declaredfeatures effect kind kubeletversion logicaloperator \
    nodeaffinitypolicy nodetaintspolicy operator phase preemptionpolicy protocol reason restartpolicy scopename \
    scopes status type unhealthypodevictionpolicy volumebindingmode volumemode whenunsatisfiable";
/// Fields of device objects that CEL reads. It may match part of a word, so only addresses are replaced.
const DEVICE_FACTS: &str =
    "attributes capacity consumedcapacity counters distinctattribute driver expression matchattribute";
/// Fields whose keys are names too.
const MAPS: &str =
    "annotations disruptedpods labels matchlabels mintaskmember nodelabels nodeselector selector";
/// A field whose name ends so may hold a number that is a name. In any other, a number is an amount.
const NAME_ENDINGS: [&str; 11] =
    ["name", "names", "namespace", "namespaces", "key", "keys", "value", "values", "id", "handle", "pool"];
/// A longer number may be an account's.
const LONGEST_KEPT_NUMBER: usize = 9;
/// Such as `16Gi`.
const LONGEST_KEPT_AMOUNT: usize = 5;
/// With more digits, a number is too large for `Gt` and `Lt`.
const LONGEST_COMPARED_NUMBER: usize = 18;

/// What a text is to its object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Name,
    /// A node's name, or text in a node.
    OfNode,
    Message,
    DeviceFact,
}

static VOCABULARY: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("vocabulary.txt").lines().filter(|line| !line.starts_with('#'));
    let lines = lines.chain(installed::recording().map(|system| system.vocabulary()));
    lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric())).collect()
});

#[derive(Default)]
pub struct Anonymizer {
    stand_ins: HashMap<String, String>,
    taken: HashSet<String>,
    /// Whether four numbers with dashes were taken for an address.
    dashed: HashMap<Ipv4Addr, bool>,
    /// Three numbers in a row in the name of a StatefulSet's claim or pod, which start no address.
    stems: HashSet<[u8; 3]>,
    /// By a number's length, what is added to it.
    offsets: HashMap<usize, u64>,
    random: fastrand::Rng,
}

impl Anonymizer {
    pub fn object(&mut self, kind: Kind, document: &mut Value) {
        self.field("", false, document, Some(kind));
    }

    /// Must come before the set's claims and pods.
    pub fn expect_names_from(&mut self, set: &StatefulSet) {
        let templates = set.spec.volume_claim_templates.iter().map(|claim| claim.metadata.name.as_str());
        for template in templates.chain([""]) {
            let numbers = template
                .split(['-', '.'])
                .chain(set.metadata.name.split(['-', '.']))
                .map(|part| part.parse().ok());
            self.stems.extend(numbers.tuple_windows().filter_map(|(a, b, c)| Some([a?, b?, c?])));
        }
    }

    fn field(&mut self, name: &str, may_be_name: bool, value: &mut Value, kind: Option<Kind>) {
        let is_in = |list: &str| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(name));
        let is_device = kind.is_some_and(|kind| kind.group() == Kind::ResourceSlice.group());
        let role = match name {
            "message" => Role::Message,
            _ if kind == Some(Kind::Node) || name == "nodeName" => Role::OfNode,
            _ => Role::Name,
        };
        match value {
            _ if is_device && is_in(DEVICE_FACTS) => self.device_facts(value),
            Value::String(_)
                if is_in(CONSTANTS)
                    || installed::recording().any(|system| is_in(system.constants()) && !name.is_empty()) => {
            }
            Value::String(text) if installed::recording().any(|system| system.holds_document(name)) => {
                *text = self.embedded(text);
            }
            Value::String(text) if !may_be_name && text.parse::<Quantity>().is_ok() => {}
            Value::String(text) => *text = self.text(text, role),
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.field(name, may_be_name, item, kind))
            }
            Value::Object(fields) => {
                let is_map = is_in(MAPS);
                for (key, mut value) in std::mem::take(fields) {
                    let (is_entry, is_qualified) =
                        (is_map && (value.is_string() || value.is_number()), key.contains(['.', '/']));
                    // A label may be called `type` or `status`, and is no constant for that.
                    let ending = key.to_lowercase();
                    let may_be_name =
                        is_entry || (!is_qualified && NAME_ENDINGS.iter().any(|it| ending.ends_with(it)));
                    self.field(
                        if is_entry && !is_qualified { "" } else { &key },
                        may_be_name,
                        &mut value,
                        kind,
                    );
                    fields.insert(if is_entry || is_qualified { self.text(&key, role) } else { key }, value);
                }
            }
            _ => {}
        }
    }

    fn embedded(&mut self, text: &str) -> String {
        let options = serde_saphyr::options! { strict_booleans: true };
        let Ok(mut document) = serde_saphyr::from_str_with_options::<Value>(text, options) else {
            return self.text(text, Role::Name);
        };
        self.field("", false, &mut document, None);
        document.to_string()
    }

    fn device_facts(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text, Role::DeviceFact),
            Value::Array(items) => items.iter_mut().for_each(|item| self.device_facts(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.device_facts(field)),
            _ => {}
        }
    }

    pub fn text(&mut self, text: &str, role: Role) -> String {
        static MAYBE_ADDRESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let (dotted, dashed) = (r"[0-9]{1,3}(\.[0-9]{1,3}){3}", r"[0-9]{1,3}(-[0-9]{1,3}){3}");
            let colons = format!(r"[[:xdigit:]]{{1,4}}(::?({dotted}|[[:xdigit:]]{{1,4}}))+");
            Regex::new(&format!(r"(?-u:\b)({dotted}|{dashed}|{colons})(?-u:\b)(::)?")).ok()
        });
        // podfit's built-in metrics are known by name.
        if text.parse::<Timestamp>().is_ok() || text.starts_with("podfit_") {
            return text.to_owned();
        }
        let Some(maybe_address) = MAYBE_ADDRESS.as_ref() else { return String::new() };
        let (mut out, mut done) = (String::new(), 0);
        for found in maybe_address.find_iter(text) {
            if self.is_address(found.as_str(), &text[..found.start()], role) {
                out += &self.words(&text[done..found.start()], role);
                out += &self.stand_in(found.as_str());
                done = found.end();
            }
        }
        out + &self.words(&text[done..], role)
    }

    /// Cloud nodes spell an address with dashes, and so does the first pod of `kafka-3-6-1`, which must
    /// keep the numbers of its StatefulSet. Whichever it is first taken for, it stays.
    fn is_address(&mut self, text: &str, before: &str, role: Role) -> bool {
        if !text.contains('-') {
            let is_mac = text.len() == 17 && text.split(':').all(|pair| pair.len() == 2);
            let last = text.rsplit(':').next().unwrap_or_default();
            return is_mac
                || text.parse::<Ipv6Addr>().is_ok()
                || last.parse().is_ok_and(|ip: Ipv4Addr| !ip.is_unspecified());
        }
        let Ok(ip) = text.replace('-', ".").parse::<Ipv4Addr>() else { return false };
        let [a, b, c, _] = ip.octets();
        let is_announced = ["ip-", "ec2-"].iter().any(|start| before.ends_with(start));
        let is_likely = is_announced || role == Role::OfNode || (role == Role::Message && ip.is_private());
        *self.dashed.entry(ip).or_insert(is_likely && !self.stems.contains(&[a, b, c]))
    }

    fn words(&mut self, text: &str, role: Role) -> String {
        let mut out = String::new();
        for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let (word, gap) = piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
            match word {
                _ if role == Role::DeviceFact || is_kept(word) => out += word,
                _ => out += &self.number(word).unwrap_or_else(|| self.stand_in(word)),
            }
            out += gap;
        }
        out
    }

    /// Long numbers keep their order, since a selector may compare them: each length has its own
    /// secret offset, and those grow with the length.
    fn number(&mut self, word: &str) -> Option<String> {
        let digits = word.trim_start_matches('0');
        let number: u64 = digits.parse().ok().filter(|_| digits.len() <= LONGEST_COMPARED_NUMBER)?;
        let least = 10_u64.pow(number.ilog10());
        let offset = *self.offsets.entry(digits.len()).or_insert_with(|| self.random.u64(least..2 * least));
        Some(format!("{}{}", &word[..word.len() - digits.len()], number + offset))
    }

    fn stand_in(&mut self, word: &str) -> String {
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
            '.' | '-' | ':' => c,
            '0'..='9' => self.random.digit(10),
            'A'..='Z' => self.random.uppercase(),
            _ => self.random.lowercase(),
        }
    }
}

fn is_kept(word: &str) -> bool {
    let is_short_number = word.bytes().all(|byte| byte.is_ascii_digit())
        && word.trim_start_matches('0').len() <= LONGEST_KEPT_NUMBER;
    word.len() == 1
        || is_short_number
        || VOCABULARY.contains(word)
        || (word.len() <= LONGEST_KEPT_AMOUNT && word.parse::<Quantity>().is_ok())
}
