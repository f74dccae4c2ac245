//! A requirement that a node's labels do not meet.

use crate::cluster::api::Node;
use crate::cluster::{NodeTerm, Requirement, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelMiss {
    pub wanted: Requirement,
    pub actual: Option<Str>,
}

impl LabelMiss {
    /// What the nearest of several alternatives misses on a node.
    pub(super) fn nearest<'a>(terms: impl IntoIterator<Item = &'a NodeTerm>, node: &Node) -> Vec<Self> {
        let misses = |term: &NodeTerm| {
            let labels =
                term.match_expressions.iter().map(|rule| (rule, node.metadata.labels.get(&rule.key)));
            let names = term.match_fields.iter().map(|rule| (rule, Some(&node.metadata.name)));
            let failing = labels.chain(names).filter(|(rule, actual)| !rule.admits(*actual));
            failing
                .map(|(rule, actual)| Self { wanted: rule.clone(), actual: actual.cloned() })
                .collect::<Vec<_>>()
        };
        let usable = terms.into_iter().filter(|term| !term.is_empty() && term.is_valid());
        usable.map(misses).min_by_key(Vec::len).unwrap_or_default()
    }
}
