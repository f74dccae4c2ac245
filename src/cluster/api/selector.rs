//! Label selectors and node selectors.

use std::fmt;

use itertools::Itertools;

use super::Node;
use super::slim::{open_enum, slim};
use crate::cluster::{Labels, Str};

const NAME_FIELD: &str = "metadata.name";

slim! {
    pub struct LabelSelector {
        pub match_labels: Labels,
        pub match_expressions: Vec<Requirement>,
    }

    pub struct Requirement {
        pub key: Str,
        pub operator: Operator,
        pub values: Vec<Str>,
    }

    pub struct NodeSelector {
        #[serde(rename = "nodeSelectorTerms")]
        pub terms: Vec<NodeTerm>,
    }

    pub struct NodeTerm {
        pub match_expressions: Vec<Requirement>,
        pub match_fields: Vec<Requirement>,
    }
}

open_enum! {
    pub enum Operator { In, NotIn, Exists, DoesNotExist, Gt, Lt }
}

pub fn is_label_value(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    text.is_empty()
        || (text.len() <= 63
            && text.starts_with(is_edge)
            && text.ends_with(is_edge)
            && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(&c)))
}

pub fn is_label_key(text: &str) -> bool {
    let is_dns_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('-')
            && !part.ends_with('-')
            && part.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == b'-')
    };
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    !name.is_empty()
        && is_label_value(name)
        && prefix.is_none_or(|prefix| prefix.len() <= 253 && prefix.split('.').all(is_dns_part))
}

impl Requirement {
    pub fn new(key: impl Into<Str>, operator: Operator, values: impl IntoIterator<Item = Str>) -> Self {
        Self { key: key.into(), operator, values: values.into_iter().collect() }
    }

    pub fn equals(key: &Str, value: &Str) -> Self {
        Self::new(key.clone(), Operator::In, [value.clone()])
    }

    /// Whether a label with this value, or a missing one, passes.
    pub fn admits(&self, value: Option<&Str>) -> bool {
        let listed = || value.is_some_and(|value| self.values.contains(value));
        let numbers = || Some((value?.parse::<i64>().ok()?, self.values.first()?.parse::<i64>().ok()?));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => numbers().is_some_and(|(label, bound)| label > bound),
            Operator::Lt => numbers().is_some_and(|(label, bound)| label < bound),
            Operator::Unset | Operator::Other(_) => false,
        }
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.admits(labels.get(&self.key))
    }

    /// Whether Kubernetes can parse it. A CRD stores requirements that it cannot.
    pub fn is_valid(&self) -> bool {
        let values_suit = match (&self.operator, self.values.as_slice()) {
            (Operator::In | Operator::NotIn, [_, ..]) => true,
            (Operator::Exists | Operator::DoesNotExist, []) => true,
            (Operator::Gt | Operator::Lt, [bound]) => bound.parse::<i64>().is_ok(),
            _ => false,
        };
        values_suit && is_label_key(&self.key) && self.values.iter().all(|value| is_label_value(value))
    }

    /// As a `matchFields` entry. Any field but the name reads as empty.
    pub fn admits_node_name(&self, name: &Str) -> bool {
        let empty = Str::default();
        self.admits(Some(if self.key == NAME_FIELD { name } else { &empty }))
    }
}

impl LabelSelector {
    pub fn of_labels(match_labels: Labels) -> Self {
        Self { match_labels, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        labels.includes(&self.match_labels) && self.match_expressions.iter().all(|rule| rule.matches(labels))
    }

    /// A label that every match has, and that few other pods are likely to.
    pub fn telling_label(&self) -> Option<(Str, Str)> {
        let single =
            self.match_expressions.iter().filter_map(|rule| match (&rule.operator, &rule.values[..]) {
                (Operator::In, [value]) => Some((&rule.key, value)),
                _ => None,
            });
        let rank =
            |key: &Str| ["name", "app", "instance", "pod-name"].iter().rposition(|end| key.ends_with(end));
        let (key, value) =
            self.match_labels.iter().chain(single).max_by_key(|(key, value)| (rank(key), value.len()))?;
        Some((key.clone(), value.clone()))
    }

    /// `matchLabels` and `matchExpressions` as one list.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        let labels = self.match_labels.iter();
        labels
            .map(|(key, value)| Requirement::equals(key, value))
            .chain(self.match_expressions.iter().cloned())
    }

    /// The first requirement that Kubernetes cannot parse.
    pub fn invalid_requirement(&self) -> Option<Requirement> {
        self.requirements()
            .find(|rule| !rule.is_valid() || matches!(rule.operator, Operator::Gt | Operator::Lt))
    }

    /// Applies `matchLabelKeys` (with `In`) or `mismatchLabelKeys` (with `NotIn`).
    pub fn add_label_keys(&mut self, keys: &[Str], operator: &Operator, labels: &Labels) {
        for key in keys {
            let Some(value) = labels.get(key) else { continue };
            let rule = Requirement::new(key.clone(), operator.clone(), [value.clone()]);
            if !self.match_expressions.contains(&rule) {
                self.match_expressions.push(rule);
            }
        }
    }
}

impl NodeTerm {
    pub fn is_empty(&self) -> bool {
        self.match_expressions.is_empty() && self.match_fields.is_empty()
    }

    pub fn is_valid(&self) -> bool {
        let field_is_valid = |rule: &Requirement| {
            matches!(rule.operator, Operator::In | Operator::NotIn) && rule.values.len() == 1
        };
        self.match_expressions.iter().all(Requirement::is_valid)
            && self.match_fields.iter().all(field_is_valid)
    }

    /// An empty or invalid term matches no node.
    pub fn matches(&self, node: &Node) -> bool {
        !self.is_empty()
            && self.match_expressions.iter().all(|rule| rule.matches(&node.metadata.labels))
            && self.match_fields.iter().all(|rule| rule.admits_node_name(&node.metadata.name))
            && self.is_valid()
    }

    /// The only nodes that it can match, if it names them.
    pub fn named_nodes(&self) -> Option<Vec<Str>> {
        self.match_fields
            .iter()
            .filter(|rule| rule.key == NAME_FIELD && rule.operator == Operator::In)
            .map(|rule| rule.values.clone())
            .reduce(|names, more| names.into_iter().filter(|name| more.contains(name)).collect())
    }
}

impl NodeSelector {
    /// It matches just the node of this name.
    pub fn of_name(name: &Str) -> Self {
        let match_fields = vec![Requirement::new(NAME_FIELD, Operator::In, [name.clone()])];
        Self { terms: vec![NodeTerm { match_fields, ..NodeTerm::default() }] }
    }

    pub fn matches(&self, node: &Node) -> bool {
        self.terms.iter().any(|term| term.matches(node))
    }

    /// The only nodes that it can match, if every term names some.
    pub fn named_nodes(&self) -> Option<Vec<Str>> {
        let named: Vec<_> = self.terms.iter().map(NodeTerm::named_nodes).collect::<Option<_>>()?;
        (!named.is_empty()).then(|| named.into_iter().flatten().unique().collect())
    }
}

/// In kubectl's `-l` notation.
impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, list) = (&self.key, self.values.join(", "));
        match (&self.operator, self.values.len()) {
            (Operator::In, 1) => write!(out, "{key}={list}"),
            (Operator::NotIn, 1) => write!(out, "{key}!={list}"),
            (Operator::In, _) => write!(out, "{key} in ({list})"),
            (Operator::NotIn, _) => write!(out, "{key} notin ({list})"),
            (Operator::Exists, 0) => write!(out, "{key}"),
            (Operator::DoesNotExist, 0) => write!(out, "!{key}"),
            (Operator::Gt, 1) => write!(out, "{key}>{list}"),
            (Operator::Lt, 1) => write!(out, "{key}<{list}"),
            (operator, _) => write!(out, "{key} {operator} ({list})"),
        }
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.requirements().format(", "))
    }
}
