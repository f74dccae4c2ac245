//! The smallest conflict as a sentence.

use itertools::Itertools;

use super::capitalised;
use super::pool::{Pool, from};
use crate::advice::cause::{Conflict, Obstacle, Scarcity, Shortfall};
use crate::advice::near_miss;
use crate::cluster::api::{Port, Taint};
use crate::cluster::{Key, Kind, NodeId, PODS, Requirement, Str};
use crate::fit::{DeviceProblem, Finding, Fit, Futility, Reason, Skew, VolumeProblem};
use crate::merge::{Constraint, Note, Sourced};
use crate::words::constraints::{domain_noun, pods_of, port, selected};
use crate::words::policy::telemetry;
use crate::words::reasons::{devices_wanted, domain_counts, whereabouts};
use crate::words::{amount, constraint, count, list, reason, request};

struct Telling<'a> {
    fit: &'a Fit,
    conflict: &'a Conflict,
    blocker: &'a Sourced,
    pool: Pool,
}

pub fn sentence(fit: &Fit, conflict: &Conflict) -> String {
    let telling = Telling {
        fit,
        conflict,
        blocker: &fit.merged().constraints[conflict.blocker],
        pool: Pool::of(fit, conflict),
    };
    let main = telling.contradiction().unwrap_or_else(|| telling.obstacle());
    let sentences =
        [Some(main), telling.behind(), telling.out_of_service(), telling.preemption()].into_iter().flatten();
    sentences
        .map(|own| {
            format!("{}.", own.trim_end_matches(',').replace(",,", ",").replace(",;", ";").replace(",:", ":"))
        })
        .join(" ")
}

fn workloads(all: &[(Kind, Key)]) -> String {
    list(
        all.iter()
            .map(|(kind, key)| format!("{} {key}", if *kind == Kind::Pod { "pod" } else { kind.name() })),
        2,
    )
}

/// What a node is like that fails so: it completes "it …".
fn failing(finding: &Finding) -> String {
    match &finding.reason {
        Reason::Cordoned => "is cordoned".into(),
        Reason::Taints(taints) => format!("has the untolerated taint {}", list(taints, 2)),
        Reason::Short(short) if short.resource == PODS => "has no free pod slot".into(),
        Reason::Short(short) => format!("lacks {}", request(&short.resource, short.wanted)),
        other => format!("is ruled out ({})", reason(other)),
    }
}

impl Telling<'_> {
    fn name(&self, node: NodeId) -> &Str {
        self.fit.cluster().nodes()[node].name()
    }

    fn contradiction(&self) -> Option<String> {
        self.fit.merged().notes.iter().find_map(|note| match note {
            Note::Contradiction(all) if all.len() > 1 && all.contains(self.blocker) => {
                let each = all.iter().map(|own| format!("{}{}", constraint(&own.constraint), from(own)));
                Some(format!("Needs {} at once, which no node can ever satisfy", list(each, 4)))
            }
            _ => None,
        })
    }

    fn obstacle(&self) -> String {
        match &self.conflict.obstacle {
            Obstacle::Resource(shortfall) => self.resource(shortfall),
            Obstacle::LabelNowhere { wanted, likely, values } => {
                self.label_nowhere(wanted, likely.as_ref(), values)
            }
            Obstacle::Taints(taints) => self.taints(taints),
            Obstacle::Held { by, is_own_rollout, .. } => self.held(by, *is_own_rollout),
            Obstacle::Skew { skew, shut_out } => self.skew(skew, shut_out.as_ref()),
            Obstacle::NoCompanion { matching, other_namespaces } => self.no_companion(
                &matching.iter().map(|pod| (pod.key(), pod.node.clone().unwrap_or_default())).collect_vec(),
                other_namespaces,
            ),
            Obstacle::Example(node, example) => self.example(*node, example),
        }
    }

    fn resource(&self, Shortfall { best, node, scarcity }: &Shortfall) -> String {
        let (pool, resource) = (&self.pool, best.resource.as_str());
        if resource == PODS {
            let (full, limit) =
                (pool.all_of_which("is at its", "are at their"), count(best.allocatable as usize, "pod"));
            return format!(
                "Needs a pod slot, but {full} pod limit ({limit} on {}), whatever CPU and memory is free",
                self.name(*node)
            );
        }
        let needs = format!("Needs {}{}", request(resource, best.wanted), from(self.blocker));
        let free = amount(resource, best.free.max(0));
        let promised = if best.nominated > 0 { ", after what is promised to nominated pods" } else { "" };
        match scarcity {
            Scarcity::NotOffered { similar, silent } => {
                let lacking = if pool.is_whole_cluster() {
                    "no node advertises any".into()
                } else {
                    pool.all_of_which("advertises none", "advertise none")
                };
                let hint = match (&similar[..], &silent[..]) {
                    (_, [_, ..]) => format!(
                        "; {} should have some, so check the device plugin there",
                        list(silent.iter().map(|node| self.name(*node)), 2)
                    ),
                    ([_, ..], _) => format!("; nodes offer {}, which does not count", list(similar, 2)),
                    _ => String::new(),
                };
                format!("{needs}, but {lacking}{hint}")
            }
            Scarcity::TooLarge { largest } if pool.size == 1 => {
                format!("{needs}, but {} has only {} even when empty", pool.the(), amount(resource, *largest))
            }
            Scarcity::TooLarge { largest } => format!(
                "{needs}, more than any of {} has even when empty: the largest has {}, and the most free is {free} ({})",
                pool.the(),
                amount(resource, *largest),
                self.name(*node)
            ),
            _ if pool.size == 1 => format!("{needs}, but {} has {free} free{promised}", pool.the()),
            Scarcity::Scattered { total } => format!(
                "{needs}; the most free on {} is {free} ({}), and the {} free in all is in pieces too small",
                pool.the(),
                self.name(*node),
                amount(resource, *total)
            ),
            Scarcity::Full if best.free <= 0 => {
                format!("{needs}, but {} full{promised}", pool.all_of_which("is", "are"))
            }
            Scarcity::Full => format!(
                "{needs}, but {} full: the most free is {free} ({}){promised}",
                pool.all_of_which("is", "are"),
                self.name(*node)
            ),
        }
    }

    fn label_nowhere(
        &self,
        wanted: &Requirement,
        likely: Option<&(Requirement, Option<Box<Finding>>)>,
        values: &[Str],
    ) -> String {
        let needs = format!("Needs a node with {wanted}{}, and no node has that", from(self.blocker));
        match likely {
            Some((likely, then)) => {
                let retired = near_miss::successor(&wanted.key).is_some_and(|key| likely.key == key);
                let instead = if retired { "the key is retired, and nodes now have" } else { "nodes have" };
                let then = then
                    .as_ref()
                    .map(|finding| format!("; even the best of those {}", failing(finding)))
                    .unwrap_or_default();
                format!("{needs}: {instead} {likely}{then}")
            }
            None if values.is_empty() => format!("{needs} label at all"),
            None => format!("{needs}: the values in use are {}", list(values, 4)),
        }
    }

    fn taints(&self, taints: &[(Taint, usize)]) -> String {
        let pool = &self.pool;
        let on_all =
            taints.iter().filter(|(_, nodes)| *nodes == pool.size).map(|(taint, _)| taint).collect_vec();
        let is_outage = |taint: &Taint| {
            ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"].contains(&taint.key.as_str())
        };
        let text = if let Some(outage) = on_all.iter().find(|taint| is_outage(taint)) {
            format!("{} not ready (taint {})", pool.all_of_which("is", "are"), outage.key)
        } else if on_all.iter().any(|taint| taint.key == Taint::cordon().key) {
            pool.all_of_which("is cordoned", "are cordoned")
        } else if on_all.is_empty() {
            let each = taints.iter().map(|(taint, nodes)| format!("{taint} on {nodes}"));
            format!(
                "{} a taint that it does not tolerate: {}",
                pool.all_of_which("has", "have"),
                list(each, 3)
            )
        } else {
            format!(
                "{} the taint {}, which it does not tolerate",
                pool.all_of_which("has", "have"),
                list(on_all, 2)
            )
        };
        self.opening(&text)
    }

    /// A clause that starts with the pool. A node's name keeps its case.
    fn opening(&self, clause: &str) -> String {
        if self.pool.size == 1 { clause.into() } else { capitalised(clause) }
    }

    fn held(&self, by: &[(Kind, Key)], is_own_rollout: bool) -> String {
        let (pool, origin, by) = (&self.pool, from(self.blocker), workloads(by));
        let rollout =
            "so the rollout waits until an old pod may go first (maxUnavailable) or a node is added";
        match &self.blocker.constraint {
            Constraint::Port(own) => {
                let ports = self
                    .fit
                    .pod()
                    .spec()
                    .host_ports()
                    .filter(|other| *other == own || self.is_held_too(other))
                    .map(port)
                    .collect_vec();
                let (noun, them) = if ports.len() > 1 { ("ports", "them") } else { ("port", "it") };
                let network = if self.fit.pod().spec().host_network {
                    " (with hostNetwork, container ports are host ports)"
                } else {
                    ""
                };
                let needs = format!("Needs host {noun} {}{network}", list(ports, 4));
                match is_own_rollout {
                    true => format!(
                        "{needs}, but its old replicas hold {them} on {} {rollout}",
                        format_args!("{},", pool.all())
                    ),
                    false => format!("{needs}, but on {} {by} already holds {them}", pool.all())
                        .replace("more already holds", "more already hold"),
                }
            }
            Constraint::AntiAffinity(term) => {
                let rule = format!(
                    "May not share a {} with {}{origin}",
                    domain_noun(&term.topology_key),
                    pods_of(term)
                );
                match is_own_rollout {
                    true => format!("{rule}, and its old replicas take up {}, {rollout}", pool.all()),
                    false => format!("{rule}, which rules out {}: the pods there belong to {by}", pool.all()),
                }
            }
            _ => format!("The anti-affinity of {by} keeps it off {}", pool.all()),
        }
    }

    fn is_held_too(&self, own: &Port) -> bool {
        let constraints = self.fit.merged().constraints.iter().enumerate();
        constraints
            .filter(|(_, sourced)| matches!(&sourced.constraint, Constraint::Port(other) if other == own))
            .any(|(place, _)| self.conflict.pool.is_subset(&self.fit.sweep(place).failed))
    }

    fn skew(&self, skew: &Skew, shut_out: Option<&(NodeId, Box<Finding>)>) -> String {
        let noun = domain_noun(&skew.domain.key);
        let exceeds = format!(
            "One more pod on {} would exceed max skew {} of its {noun} spread{} (pods now: {})",
            if self.pool.size == 1 { self.pool.the() } else { format!("any of {}", self.pool.the()) },
            skew.max_skew,
            from(self.blocker),
            domain_counts(skew)
        );
        match (skew.min_domains, shut_out, skew.counts.first()) {
            (Some(least), ..) => {
                format!("{exceeds}: minDomains asks for {least}, and there are only {}", skew.counts.len())
            }
            (_, Some((node, finding)), Some((emptiest, _))) if emptiest == self.name(*node) => {
                format!("{exceeds}: {emptiest} still counts, but {}", failing(finding))
            }
            (_, Some((node, finding)), Some((emptiest, _))) => {
                format!(
                    "{exceeds}: {emptiest} still counts, but no node there can take it ({} {})",
                    self.name(*node),
                    failing(finding)
                )
            }
            _ => exceeds,
        }
    }

    fn no_companion(&self, matching: &[(Key, Str)], other_namespaces: &[Str]) -> String {
        let Constraint::Affinity(term) = &self.blocker.constraint else { return String::new() };
        let (noun, origin) = (domain_noun(&term.topology_key), from(self.blocker));
        let lineage = self.fit.merged().notes.iter().find_map(|note| match note {
            Note::LineageMissing { missing, .. } if !missing.is_empty() => {
                Some(format!(", since the pod lacks the label {}", list(missing, 3)))
            }
            _ => None,
        });
        if term.label_selector.is_none() {
            return format!(
                "Its required pod affinity{origin} has no selector and so matches no pod{}",
                lineage.unwrap_or_default()
            );
        }
        let must = format!("Must share a {noun} with {}{origin}", pods_of(term));
        let has_others =
            self.fit.merged().active().filter(|own| matches!(own, Constraint::Affinity(_))).count() > 1;
        match (matching, other_namespaces) {
            ([], []) => format!("{must}, and no such pod runs"),
            ([], elsewhere) if term.namespaces.is_empty() && term.namespace_selector.is_none() => format!(
                "{must}, but the rule names no namespace and so searches only {}, while such a pod runs in {}",
                self.fit.pod().namespace(),
                list(elsewhere, 3)
            ),
            ([], elsewhere) => format!(
                "{must}, but {} runs only in {}",
                selected(term.label_selector.as_ref()),
                list(elsewhere, 3)
            ),
            _ if has_others => format!(
                "{must}, but on {} no pod in reach matches all its affinity terms at once, as it must",
                self.pool.all()
            ),
            _ => {
                let places = matching.iter().map(|(pod, node)| format!("{} on {node}", pod.name));
                format!(
                    "{must}, but no such pod shares a {noun} with {}: there is only {}",
                    self.pool.the(),
                    list(places, 2)
                )
            }
        }
    }

    fn example(&self, node: NodeId, example: &Reason) -> String {
        let (pool, origin, name) = (&self.pool, from(self.blocker), self.name(node));
        let for_example = |text: String| if pool.size == 1 { text } else { format!("on {name}, {text}") };
        match (&self.blocker.constraint, example) {
            (_, Reason::Cordoned) => self.opening(&pool.all_of_which("is cordoned", "are cordoned")),
            (_, Reason::OtherNode { wanted }) if pool.is_whole_cluster() => {
                format!("It is pinned to the node {wanted}, which does not exist")
            }
            (Constraint::NodeTerms(selector), _)
                if pool.is_whole_cluster()
                    && selector.named_nodes().is_some_and(|names| self.are_gone(&names)) =>
            {
                format!(
                    "It may run only on {}, which does not exist",
                    list(selector.named_nodes().unwrap_or_default(), 3)
                )
            }
            (own, Reason::Labels(_)) if pool.is_whole_cluster() => {
                format!("Needs a node with {}{origin}, and no node matches", constraint(own))
            }
            (own, Reason::Labels(_)) => format!(
                "Needs {}{origin}, but {} not match",
                constraint(own),
                pool.all_of_which("does", "do")
            ),
            (own, Reason::MissingTopologyKey(key)) => {
                let rule = if matches!(own, Constraint::Spread(_)) {
                    "Must spread over"
                } else {
                    "Its pod affinity goes by"
                };
                let lacking = if pool.is_whole_cluster() {
                    "no node has".into()
                } else {
                    pool.all_of_which("lacks", "lack")
                };
                let cure = if matches!(own, Constraint::Spread(_)) {
                    ", so each is ruled out until it is labelled or the rule becomes ScheduleAnyway"
                } else {
                    ""
                };
                format!("{rule} {key}{origin}, but {lacking} that label{cure}")
            }
            (_, Reason::Volume(VolumeProblem::Elsewhere { claim, volume, misses })) => {
                let rest = if pool.is_whole_cluster() {
                    "the cluster has no node there".into()
                } else {
                    pool.all_of_which("is elsewhere", "are elsewhere")
                };
                format!(
                    "Its claim {claim} is bound to the volume {volume} {}, and {rest}",
                    whereabouts(misses)
                )
            }
            (_, Reason::Volume(VolumeProblem::AttachLimit { driver, attached, limit, .. })) => format!(
                "Its volume needs an attach slot, but {} the limit of driver {driver} ({attached} of {limit} volumes on {name}), whatever CPU and memory is free",
                pool.all_of_which("is at", "are at")
            ),
            (_, Reason::Volume(VolumeProblem::InUse { claim, holder })) => {
                format!(
                    "Its claim {claim} is ReadWriteOncePod, and {} on {} already uses it",
                    holder.key(),
                    holder.node.as_deref().unwrap_or("its nominated node")
                )
            }
            (_, Reason::Volume(VolumeProblem::NoneToBind { claim, class, size })) => format!(
                "Its claim {claim} needs a free {size} volume of class {class}, which makes none itself, and {} none",
                pool.all_of_which("has", "have")
            ),
            (_, Reason::Device(DeviceProblem::TooFew(short))) => {
                let why = match (short.of_class, short.selected) {
                    (0, _) => format!("{} no device of that class", pool.all_of_which("has", "have")),
                    (_, 0) => format!("no device on {} passes that selector", pool.the()),
                    (_, selected) if short.holders.is_empty() => {
                        format!("the most on one of {} is {selected} ({name})", pool.the())
                    }
                    (_, selected) => format!(
                        "{name} has {selected} such, {} free with the rest allocated to {}, and no other node has enough free that match",
                        short.free,
                        list(&short.holders, 2)
                    ),
                };
                format!("Its claim {} needs {}; {why}", short.claim, devices_wanted(short))
            }
            (Constraint::Telemetry(policy), Reason::Telemetry { breach, .. }) => {
                let breach = telemetry::breach(breach);
                format!("Telemetry policy {policy} rules out {}: {}", pool.all(), for_example(breach))
            }
            (Constraint::HostTree(_), Reason::HostTree(Err(_))) => {
                format!("No node fits: {}", reason(example))
            }
            (Constraint::HostTree(_), _) => format!(
                "Its host constraint{origin} rules out {}: {}",
                pool.all(),
                for_example(reason(example))
            ),
            (own, _) => format!(
                "Its need for {}{origin} rules out {}: {}",
                constraint(own),
                pool.all(),
                for_example(reason(example))
            ),
        }
    }

    fn are_gone(&self, names: &[Str]) -> bool {
        names.iter().all(|name| self.fit.cluster().nodes().find(name).is_none())
    }

    fn behind(&self) -> Option<String> {
        let sourced = &self.fit.merged().constraints[self.conflict.behind?];
        let (them, it) =
            if self.pool.size == 1 { ("it", "It also fails") } else { ("them", "They also all fail") };
        match (&sourced.constraint, &self.blocker.constraint, &self.conflict.obstacle) {
            (Constraint::Port(_), Constraint::Port(_), _) | (_, _, Obstacle::LabelNowhere { .. }) => None,
            (Constraint::Affinity(_), Constraint::Affinity(_), _)
            | (Constraint::Uncordoned, Constraint::Tolerations, _) => None,
            (Constraint::Welcome, Constraint::AntiAffinity(_), _) => None,
            (Constraint::Tolerations, ..) => Some(format!("Taints rule {them} out too")),
            (own, ..) => Some(format!("{it} on {}{}", constraint(own), from(sourced))),
        }
    }

    fn out_of_service(&self) -> Option<String> {
        let (nodes, all) = (&self.conflict.out_of_service, self.fit.cluster().nodes());
        if nodes.is_empty() || matches!(self.conflict.obstacle, Obstacle::Skew { shut_out: Some(_), .. }) {
            return None;
        }
        let cordoned = nodes.iter().filter(|node| all[**node].node.spec.unschedulable).count();
        let state = match cordoned {
            0 => "not ready",
            _ if cordoned == nodes.len() => "cordoned",
            _ => "cordoned or not ready",
        };
        let verb = if nodes.len() == 1 { "is" } else { "are" };
        Some(format!(
            "{} would take it, but {verb} {state}",
            list(nodes.iter().map(|node| self.name(*node)), 2)
        ))
    }

    fn preemption(&self) -> Option<String> {
        match &self.conflict.preemptible {
            Ok(nodes) => Some(format!("Evicting pods of lower priority would make room on {}", count(*nodes, "node"))),
            Err(Futility::Nodes { no_lower_priority: 1, .. }) if self.pool.size == 1 && self.fit.pod().is_tied_to_node() => {
                Some("No pod there has a lower priority, so none is evicted, and room on other nodes does not help".into())
            }
            Err(_) => None,
        }
    }
}
