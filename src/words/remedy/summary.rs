//! A fix in one line.

use itertools::Itertools;

use super::capitalised;
use crate::cluster::api::PodTerm;
use crate::cluster::{CPU, Pod, Resources};
use crate::remedy::{Edit, Fate, Fix, Holder, Loosening, RequestChange, Side, SideEffect};
use crate::words::constraints::domain_noun;
use crate::words::{devices, list};

pub(super) fn of(Fix { edits, effects, .. }: &Fix) -> String {
    let verb = |pod: &Pod| {
        let fate = effects.iter().find_map(|effect| match effect {
            SideEffect::Moved { pod: moved, fate } if *moved == pod.key() => Some(fate),
            _ => None,
        });
        if matches!(fate, Some(Fate::Replaced(_))) { ("move", "off") } else { ("stop", "on") }
    };
    let moved = edits.iter().filter_map(|edit| match edit {
        Edit::Move { pod, .. } => Some(pod),
        _ => None,
    });
    let by_node = moved.into_group_map_by(|pod| (pod.node.clone().unwrap_or_default(), verb(pod)));
    let moves =
        by_node.into_iter().sorted_by_key(|(place, _)| place.clone()).map(|((node, (verb, place)), pods)| {
            let pods = list(pods.iter().map(|pod| pod.key()), usize::MAX);
            format!("{verb} {pods} {place} {node}")
        });
    capitalised(&list(edits.iter().filter_map(phrase).chain(moves), usize::MAX))
}

/// Exactly, as it would be written in a manifest.
pub(super) fn request(resource: &str, amount: i64) -> String {
    let exact = Resources::quantity(resource, amount).to_string();
    let shown = if exact.len() > 7 { crate::words::amount(resource, amount) } else { exact };
    format!("{shown} {}", resource_name(resource))
}

/// In Mi where the new amount is, so that the two can be compared.
fn former(resource: &str, from: i64, to: i64) -> String {
    const MI: i64 = 1 << 20;
    let is_in_mi = Resources::is_bytes(resource) && to % MI == 0 && to % (MI << 10) != 0;
    if is_in_mi { format!("{}Mi", from / MI) } else { crate::words::amount(resource, from) }
}

pub(super) fn resource_name(resource: &str) -> &str {
    if resource == CPU { "CPU" } else { resource }
}

fn phrase(edit: &Edit) -> Option<String> {
    let text = match edit {
        Edit::Lower { resource, to: 0, .. } => format!("request no {resource}"),
        Edit::Lower { resource, from, to, .. } => {
            format!("request {} instead of {}", request(resource, *to), former(resource, *from, *to))
        }
        Edit::Tolerate { taint, .. } => format!("tolerate {taint}"),
        Edit::ChangeRequest { claim, template, change, .. } => {
            let holder = template.as_ref().map_or_else(
                || format!("claim {}", claim.name),
                |template| format!("claim template {}", template.name),
            );
            match change {
                RequestChange::Tolerate(taint) => {
                    format!("tolerate the device taint {taint} in the {holder}")
                }
                RequestChange::FallBack(criterion) => {
                    format!("also accept a device with {} in the {holder}", devices::criterion(criterion))
                }
            }
        }
        Edit::RemoveGate(gate) => format!("remove the gate {gate}"),
        Edit::Unpin(node) => format!("remove nodeName {node}"),
        Edit::DropHostPort(port) => format!("give up host port {}", port.host_port),
        Edit::CorrectLabel { from, to, .. } | Edit::CorrectTerm { from, to, .. } => {
            format!("correct {from} to {to}")
        }
        Edit::DropLabel { key, value, .. } => format!("drop the selector {key}={value}"),
        Edit::WidenTerm { rule, value, .. } => format!("also allow {}={value}", rule.key),
        Edit::DropFromTerm { rule, .. } => format!("stop requiring {rule}"),
        Edit::PreferNodes(_) => "make the node affinity a preference".into(),
        Edit::CorrectTopologyKey { from, to, .. } => format!("correct the topology key {from} to {to}"),
        Edit::PreferPods { side, term, .. } => {
            let rule = if *side == Side::Affinity { "affinity" } else { "anti-affinity" };
            format!("make the {rule} to {} a preference", pods(term))
        }
        Edit::SearchNamespaces { term, namespaces, .. } => {
            format!("look for {} in the namespace {} too", pods(term), namespaces.last()?)
        }
        Edit::LoosenSpread { spread, how, .. } => {
            let change = match how {
                Loosening::HonorTaints => "leave cordoned and tainted nodes out of".into(),
                Loosening::DropMinDomains => "drop minDomains from".into(),
                Loosening::MaxSkew(skew) => format!("raise maxSkew to {skew} in"),
                Loosening::ScheduleAnyway => "only prefer".into(),
            };
            let field = match how {
                Loosening::HonorTaints => " (nodeTaintsPolicy: Honor)",
                Loosening::ScheduleAnyway => " (ScheduleAnyway)",
                _ => "",
            };
            format!("{change} the {} spread{field}", domain_noun(&spread.topology_key))
        }
        Edit::SwitchClass { from, to: Some(to) } => format!("correct the class {from} to {to}"),
        Edit::SwitchClass { from, to: None } => format!("run without the class {from}"),
        Edit::SwitchClaim { from, to: Some(to) } => format!("correct the claim {from} to {to}"),
        Edit::SwitchClaim { from, to: None } => {
            format!("give up its data: mount an empty directory in place of the claim {from}")
        }
        Edit::SwitchStorageClass { claim, to, .. } => {
            format!("give the claim {} the storage class {to}", claim.name)
        }
        Edit::Uncordon(node) => format!("uncordon {node}"),
        Edit::LabelNode { node, key, value } => format!("label {node} {key}={value}"),
        Edit::Move { .. } => return None,
    };
    Some(match edit.holder() {
        Some(Holder::Class(class)) => format!("{text} in the class {class}"),
        _ => text,
    })
}

fn pods(term: &PodTerm) -> String {
    match &term.label_selector {
        Some(selector) if selector.is_empty() => "every pod".into(),
        Some(selector) => selector.to_string(),
        None => "other pods".into(),
    }
}
