//! Constraints in a few words each.

use itertools::Itertools;

use super::{amount, count, list};
use crate::cluster::api::{PodTerm, Port, Spread, Volume};
use crate::cluster::{
    CPU, HOSTNAME_LABEL, LabelSelector, NodeTerm, PODS, REGION_LABEL, Requirement, Resources, ZONE_LABEL,
};
use crate::merge::{Constraint, Sourced};

/// `3 CPU`, `2Gi memory`, `1 example.com/gpu`.
pub fn request(resource: &str, wanted: i64) -> String {
    match resource {
        CPU => format!("{} CPU", amount(resource, wanted)),
        _ if Resources::is_bytes(resource) && (0..1024).contains(&wanted) => {
            format!("{} of {resource}", count(wanted as usize, "byte"))
        }
        _ => format!("{} {resource}", amount(resource, wanted)),
    }
}

/// As [`request`], but `4 GPUs`.
pub fn demand(resource: &str, wanted: i64) -> String {
    match usize::try_from(wanted) {
        Ok(number) if resource.ends_with("/gpu") => count(number, "GPU"),
        Ok(number) if resource == crate::cluster::PODS => count(number, "pod"),
        _ => request(resource, wanted),
    }
}

/// `one rack`, for the key `example.com/rack`.
pub fn one_domain(key: &str) -> String {
    let noun = domain_noun(key);
    format!("one {}", noun.rsplit('/').next().unwrap_or(noun))
}

/// A topology key as a noun.
pub(super) fn domain_noun(key: &str) -> &str {
    match key {
        HOSTNAME_LABEL => "node",
        ZONE_LABEL => "zone",
        REGION_LABEL => "region",
        _ => key,
    }
}

pub(super) fn port(port: &Port) -> String {
    let address = if port.binds_every_address() { String::new() } else { format!("{}:", port.host_ip) };
    let protocol = if port.protocol() == "TCP" { String::new() } else { format!("/{}", port.protocol()) };
    format!("{address}{}{protocol}", port.host_port)
}

/// Without a prefix of its key that only takes room.
pub(super) fn shortened(rule: &Requirement, prefix: &str) -> Requirement {
    Requirement { key: rule.key.strip_prefix(prefix).unwrap_or(&rule.key).into(), ..rule.clone() }
}

pub(super) fn selected(selector: Option<&LabelSelector>) -> String {
    match selector {
        None => "no pod (it has no selector)".into(),
        Some(selector) if selector.is_empty() => "any pod".into(),
        Some(selector) => {
            selector.requirements().map(|rule| shortened(&rule, "apps.cozystack.io/")).join(", ")
        }
    }
}

/// The pods that a term means.
pub(super) fn pods_of(term: &PodTerm) -> String {
    let selecting = term.namespace_selector.as_ref().map(|selector| match selector.is_empty() {
        true => "any namespace".into(),
        false => format!("namespaces with {selector}"),
    });
    let places = term.namespaces.iter().map(ToString::to_string).chain(selecting).join(" or ");
    let pods = selected(term.label_selector.as_ref());
    if places.is_empty() { pods } else { format!("{pods} in {places}") }
}

fn node_term(term: &NodeTerm) -> String {
    let names = term
        .match_fields
        .iter()
        .map(|rule| Requirement { key: "node name".into(), ..rule.clone() }.to_string());
    let text = term.match_expressions.iter().map(ToString::to_string).chain(names).join(" and ");
    if text.is_empty() { "an empty term".into() } else { text }
}

pub(super) fn node_terms(terms: &[NodeTerm]) -> String {
    if terms.is_empty() { "an empty list of terms".into() } else { terms.iter().map(node_term).join(", or ") }
}

fn spread(spread: &Spread) -> String {
    let counted = spread.label_selector.as_ref().filter(|selector| !selector.is_empty());
    let pods = counted.map_or_else(|| "no pods".into(), |selector| selected(Some(selector)));
    let least = spread.min_domains.map(|domains| format!(", at least {domains}")).unwrap_or_default();
    format!("spread by {}{least}, max skew {}: {pods}", domain_noun(&spread.topology_key), spread.max_skew)
}

fn beside(word: &str, term: &PodTerm) -> String {
    if term.label_selector.is_none() {
        return format!("{word} {}, by a rule without a selector", domain_noun(&term.topology_key));
    }
    format!(
        "{word} {} {} {}",
        domain_noun(&term.topology_key),
        if word == "same" { "as" } else { "than" },
        pods_of(term)
    )
}

fn disk(volume: &Volume) -> String {
    format!("disk of volume {}", volume.name)
}

pub fn constraint(constraint: &Constraint) -> String {
    match constraint {
        Constraint::Gate(name) => format!("gate {name}"),
        Constraint::Class(name) => format!("class {name}"),
        Constraint::NodeName(name) => format!("nodeName {name}"),
        Constraint::NodeLabel { key, value } => format!("{key}={value}"),
        Constraint::NodeTerms(selector) | Constraint::OwnNodeTerms(selector) => node_terms(&selector.terms),
        Constraint::Claim(name) => format!("claim {name}"),
        Constraint::Disk(volume) => disk(volume),
        Constraint::Uncordoned => "not cordoned".into(),
        Constraint::Tolerations => "taints tolerated".into(),
        Constraint::System(of_system) => (of_system.kind.describe)(&of_system.value),
        Constraint::NodeFeature(feature) => format!("node feature {feature}"),
        Constraint::Port(wanted) => format!("host port {}", port(wanted)),
        Constraint::Request { resource, .. } if resource == PODS => "a free pod slot".into(),
        Constraint::Request { resource, amount } => request(resource, *amount),
        Constraint::Devices(source) if source.resource_claim_name.is_empty() => {
            format!("devices for {}", source.name)
        }
        Constraint::Devices(source) => format!("devices for {}", source.resource_claim_name),
        Constraint::Spread(rule) if rule.is_hard() => spread(rule),
        Constraint::Spread(rule) => format!("prefer {}", spread(rule)),
        Constraint::Affinity(term) => beside("same", term),
        Constraint::AntiAffinity(term) => beside("other", term),
        Constraint::ExistingAntiAffinity => "other pods' anti-affinity".into(),
        Constraint::Extensions(names) => list(names, 3),
        Constraint::PreferNodes(term) => {
            format!("prefer {} (weight {})", node_term(&term.preference), term.weight)
        }
        Constraint::PreferAffinity(term) => {
            format!("prefer {} (weight {})", beside("same", &term.pod_affinity_term), term.weight)
        }
        Constraint::PreferAntiAffinity(term) => {
            format!("prefer {} (weight {})", beside("other", &term.pod_affinity_term), term.weight)
        }
    }
}

/// As [`constraint`], and saying so where its selector is the default one.
pub fn sourced(sourced: &Sourced) -> String {
    let default = if sourced.has_default_selector { " (default selector)" } else { "" };
    format!("{}{default}", constraint(&sourced.constraint))
}

/// A word or two, for a column's title.
pub fn short_name(constraint: &Constraint) -> String {
    let last_part = |key| str::rsplit(key, '/').next().unwrap_or_default();
    let name = match constraint {
        Constraint::Port(wanted) => return format!("port {}", wanted.host_port),
        Constraint::Spread(rule) => return format!("{} spread", last_part(domain_noun(&rule.topology_key))),
        Constraint::Gate(_) => "gate",
        Constraint::Class(_) => "class",
        Constraint::NodeName(_) => "name",
        Constraint::NodeLabel { key, .. } => last_part(key),
        Constraint::NodeTerms(_) | Constraint::OwnNodeTerms(_) | Constraint::PreferNodes(_) => "labels",
        Constraint::Claim(_) | Constraint::Disk(_) => "volume",
        Constraint::Uncordoned => "cordon",
        Constraint::Tolerations => "taints",
        Constraint::Request { resource, .. } => last_part(resource),
        Constraint::Devices(_) => "devices",
        Constraint::NodeFeature(_) => "feature",
        Constraint::Affinity(_) | Constraint::PreferAffinity(_) => "affinity",
        Constraint::AntiAffinity(_) | Constraint::PreferAntiAffinity(_) => "anti-affinity",
        Constraint::ExistingAntiAffinity => "others' rules",
        Constraint::Extensions(_) => "plugins",
        Constraint::System(of_system) => of_system.kind.short_name,
    };
    name.into()
}

/// Its `kind` in JSON: the name of the field that it comes from, where there is one.
pub fn constraint_kind(constraint: &Constraint) -> &'static str {
    match constraint {
        Constraint::Gate(_) => "schedulingGate",
        Constraint::Class(_) => "schedulingClass",
        Constraint::NodeName(_) => "nodeName",
        Constraint::NodeLabel { .. } => "nodeSelector",
        Constraint::NodeTerms(_) | Constraint::OwnNodeTerms(_) => "nodeAffinity",
        Constraint::Claim(_) | Constraint::Disk(_) => "volume",
        Constraint::Uncordoned => "unschedulable",
        Constraint::Tolerations => "tolerations",
        Constraint::System(of_system) => of_system.kind.name,
        Constraint::NodeFeature(_) => "nodeFeature",
        Constraint::Port(_) => "hostPort",
        Constraint::Request { .. } => "request",
        Constraint::Devices(_) => "resourceClaim",
        Constraint::Spread(rule) if rule.is_hard() => "topologySpread",
        Constraint::Spread(_) => "preferredTopologySpread",
        Constraint::Affinity(_) => "podAffinity",
        Constraint::AntiAffinity(_) => "podAntiAffinity",
        Constraint::ExistingAntiAffinity => "existingAntiAffinity",
        Constraint::Extensions(_) => "extension",
        Constraint::PreferNodes(_) => "preferredNodeAffinity",
        Constraint::PreferAffinity(_) => "preferredPodAffinity",
        Constraint::PreferAntiAffinity(_) => "preferredPodAntiAffinity",
    }
}
