//! What a selector probably meant, where no node has the label that it names.

use itertools::Itertools;

use crate::cluster::{Nodes, Operator, Requirement, ShortNames, Str};

/// Keys that Kubernetes has retired, with what replaced each.
const RETIRED_KEYS: [(&str, &str); 6] = [
    ("node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
];

/// The key that replaced a retired one.
pub fn successor(key: &str) -> Option<&'static str> {
    RETIRED_KEYS.iter().find(|(retired, _)| *retired == key).map(|(_, successor)| *successor)
}

/// The candidate that `text` is a slip of the fingers away from. Names that differ in a digit or
/// in a last lone letter, such as `zone-a` and `zone-b`, are different things and no slip.
pub fn misspelt<'a>(text: &str, candidates: impl IntoIterator<Item = &'a Str>) -> Option<&'a Str> {
    let marks = |text: &str| {
        let lone_letter = text.chars().rev().take_while(char::is_ascii_alphabetic).exactly_one().ok();
        text.chars().filter(char::is_ascii_digit).chain(lone_letter).collect::<String>()
    };
    let lower = text.to_lowercase();
    let allowed = if text.len() > 12 { 2 } else { usize::from(text.len() > 3) };
    let slips = candidates.into_iter().filter(|candidate| *candidate != text).filter_map(|candidate| {
        let theirs = candidate.to_lowercase();
        let distance = strsim::osa_distance(&lower, &theirs);
        let is_reordered = distance == 1 && lower.chars().sorted().eq(theirs.chars().sorted());
        ((distance <= allowed || is_reordered) && marks(&lower) == marks(&theirs))
            .then_some((distance, candidate))
    });
    slips.min().map(|(_, candidate)| candidate)
}

/// The node that a name which none has most likely means, be it written in full or short.
pub fn likely_node(nodes: &Nodes, text: &str) -> Option<Str> {
    let names = ShortNames::of(nodes);
    let typed = names.short(text).to_lowercase();
    let distances =
        nodes.iter().map(|host| (strsim::osa_distance(&typed, names.short(host.name())), host.name()));
    distances
        .min()
        .filter(|(distance, _)| *distance <= 1 + usize::from(typed.len() > 12))
        .map(|(_, name)| names.short(name).into())
}

/// The key that nodes have in place of one that none has.
pub fn likely_key(nodes: &Nodes, key: &str) -> Option<Str> {
    let exists = |key: &str| !nodes.topology(key).is_empty();
    if exists(key) {
        return None;
    }
    let prefixed = || {
        nodes
            .label_keys()
            .filter(|candidate| candidate.rsplit_once('/').is_some_and(|(_, name)| name == key))
            .max()
    };
    let renamed = successor(key).filter(|key| exists(key)).map(Str::new_static);
    renamed.or_else(|| misspelt(key, nodes.label_keys()).or_else(prefixed).cloned())
}

/// A corrected requirement that some node meets, for one that none does.
pub fn likely_requirement(nodes: &Nodes, rule: &Requirement) -> Option<Requirement> {
    if !nodes.meeting(rule).is_clear() {
        return None;
    }
    let key = likely_key(nodes, &rule.key).unwrap_or_else(|| rule.key.clone());
    let topology = nodes.topology(&key);
    let corrected = |value: &Str| match topology.find(value) {
        None if rule.operator == Operator::In => {
            misspelt(value, topology.values().map(|(value, _)| value)).unwrap_or(value).clone()
        }
        _ => value.clone(),
    };
    let likely = Requirement::new(key, rule.operator.clone(), rule.values.iter().map(corrected));
    (!nodes.meeting(&likely).is_clear()).then_some(likely)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_slips_from_other_names() {
        for (written, real, is_slip) in [
            ("SSD", "ssd", true),
            ("sds", "ssd", true),
            ("hdd", "ssd", false),
            ("high-memroy", "high-memory", true),
            ("zone-a", "zone-b", false),
            ("eu-west-1c", "eu-west-1a", false),
            ("rack-12", "rack-13", false),
            ("arm64", "amd64", false),
        ] {
            assert_eq!(misspelt(written, [&Str::from(real)]).is_some(), is_slip, "{written}");
        }
    }
}
