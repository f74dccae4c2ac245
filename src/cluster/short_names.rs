//! Node names without the part that all of them share.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;

use super::{Nodes, Str};

/// Names up to this long are left as they are.
const SHORT_ENOUGH: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct ShortNames {
    /// It ends in a dash, and the suffix starts with a dot. Both may be empty.
    prefix: Str,
    suffix: Str,
    names: Arc<HashSet<Str>>,
}

fn is_in_a_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-.".contains(letter)
}

impl ShortNames {
    pub fn of(nodes: &Nodes) -> Self {
        let names = || nodes.iter().map(|host| host.name());
        let (Some(first), Some(longest)) = (names().next(), names().map(Str::len).max()) else {
            return Self::default();
        };
        let dots = first.match_indices('.').map(|(at, _)| &first[at..]);
        // What is left of an address would be a bare number.
        let is_domain = |suffix: &&str| {
            suffix.contains(char::is_alphabetic)
                && names().all(|name| name.len() > suffix.len() && name.ends_with(suffix))
        };
        let suffix = dots.filter(|_| longest > SHORT_ENOUGH).find(is_domain).unwrap_or_default();
        let head = &first[..first.len() - suffix.len()];
        // The last two words stay, since they are what tells a node's name from any other.
        let dashes = head.rmatch_indices('-').skip(1).map(|(at, _)| &head[..=at]);
        let is_shared = |prefix: &&str| {
            names().all(|name| name.len() > prefix.len() + suffix.len() && name.starts_with(prefix))
        };
        let prefix =
            dashes.filter(|_| longest - suffix.len() > SHORT_ENOUGH).find(is_shared).unwrap_or_default();
        if prefix.is_empty() && suffix.is_empty() {
            return Self::default();
        }
        Self { prefix: prefix.into(), suffix: suffix.into(), names: Arc::new(names().cloned().collect()) }
    }

    pub fn short<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix(self.prefix.as_str())
            .and_then(|rest| rest.strip_suffix(self.suffix.as_str()))
            .unwrap_or(name)
    }

    /// The text with each node's name made short, except where that is a label's value.
    pub fn in_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.names.is_empty()
            || !text.contains(self.prefix.as_str())
            || !text.contains(self.suffix.as_str())
        {
            return text.into();
        }
        let mut shown = String::new();
        for piece in text.split_inclusive(|letter| !is_in_a_name(letter)) {
            let word = piece.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
            // A node that the twin has made is named after a real one.
            let name = word
                .split_once("-new-")
                .map(|(real, _)| real)
                .filter(|real| self.names.contains(*real))
                .unwrap_or(word);
            let is_a_node = self.names.contains(name) && !shown.ends_with('=');
            shown.extend([if is_a_node { self.short(name) } else { name }, &piece[name.len()..]]);
        }
        shown.into()
    }
}

#[cfg(test)]
mod tests {
    use crate::cluster::api::Node;
    use crate::cluster::{Cluster, ShortNames};

    fn cluster(names: &str) -> Cluster {
        let mut cluster = Cluster::default();
        for name in names.split(' ') {
            let mut node = Node::default();
            node.metadata.name = name.into();
            cluster.put(node);
        }
        cluster
    }

    #[test]
    fn only_long_names_lose_what_they_share_and_the_rest_finds_them() {
        for (names, shown) in [
            (
                "ip-10-0-1-5.eu-west-1.compute.internal ip-10-0-2-7.eu-west-1.compute.internal",
                "ip-10-0-1-5 ip-10-0-2-7",
            ),
            (
                "gke-prod-europe-general-1a2b3c4d-x9k2 gke-prod-europe-gpu-9f8e7d6c-m3n4",
                "general-1a2b3c4d-x9k2 gpu-9f8e7d6c-m3n4",
            ),
            (
                "aks-general-12345678-vmss000000 aks-general-12345678-vmss000001",
                "12345678-vmss000000 12345678-vmss000001",
            ),
            ("worker-1.lab worker-2.lab", "worker-1.lab worker-2.lab"),
            (
                "ip-10-0-1-5.eu-west-1.compute.internal control",
                "ip-10-0-1-5.eu-west-1.compute.internal control",
            ),
        ] {
            let cluster = cluster(names);
            assert_eq!(ShortNames::of(cluster.nodes()).in_text(names), shown);
            for (name, short) in names.split(' ').zip(shown.split(' ')) {
                assert_eq!(cluster.nodes().find_as_typed(short).unwrap().name(), name);
            }
        }
    }

    #[test]
    fn a_label_and_a_pod_keep_the_whole_name() {
        let names =
            ShortNames::of(cluster("a1.eu-west-1.compute.internal b1.eu-west-1.compute.internal").nodes());
        let text = "proxy-a1.eu-west-1.compute.internal needs host=b1.eu-west-1.compute.internal (a1.eu-west-1.compute.internal).";
        assert_eq!(
            names.in_text(text),
            "proxy-a1.eu-west-1.compute.internal needs host=b1.eu-west-1.compute.internal (a1)."
        );
    }
}
