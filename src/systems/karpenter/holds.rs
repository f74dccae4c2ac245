//! What holds one of Karpenter's nodes, wherever its pods might go.

use super::api::{NodeClaim, NodePool};
use super::budgets::strictest;
use super::fleet::{Fleet, events_about, is_older};
use super::keys::{DISRUPTED, DO_NOT_DISRUPT, INITIALIZED, NODEPOOL};
use super::steps::{CLAIMS, POOLS};
use super::words;
use crate::answer::Blocker;
use crate::cluster::api::{PodDisruptionBudget, Taint, TaintEffect};
use crate::cluster::{Cluster, Host, Kind, Pod, Str};
use crate::words::scaling::ago;
use crate::words::{count, list};
use foldhash::HashMap;
use itertools::{Itertools, chain};
use jiff::SignedDuration;
use std::sync::Arc;

/// Karpenter repeats its nomination of a node about this often while the pod waits.
const NOMINATION: SignedDuration = SignedDuration::from_mins(2);

/// The nodes of a fleet, each with its claim.
pub struct Disruptions<'a> {
    pub fleet: &'a Fleet<'a>,
    pub claims: HashMap<&'a Str, &'a Arc<NodeClaim>>,
}

pub fn to_move(host: &Host) -> Vec<Arc<Pod>> {
    host.pods.iter().filter(|pod| !pod.is_tied_to_node() && !pod.is_terminating()).cloned().collect()
}

impl<'a> Disruptions<'a> {
    pub fn of(fleet: &'a Fleet<'a>) -> Self {
        Self {
            fleet,
            claims: fleet.cluster.all::<NodeClaim>().map(|claim| (&claim.status.node_name, claim)).collect(),
        }
    }

    /// For consolidation, without a look at where the pods would go.
    pub fn blockers(&self, host: &Host) -> Vec<Blocker> {
        let pool = host.labels().get(NODEPOOL).and_then(|name| self.fleet.pool(name));
        let Some((claim, pool)) = self.claims.get(host.name()).zip(pool) else { return Vec::new() };
        let reason = if to_move(host).is_empty() { "Empty" } else { "Underutilized" };
        chain!(
            self.of_node(host),
            self.of_pods(host),
            self.of_budget(host, pool.object, reason),
            of_policy(self.fleet.cluster, host, claim, pool.object)
        )
        .collect()
    }

    pub fn of_node(&self, host: &Host) -> Vec<Blocker> {
        let (cluster, name) = (self.fleet.cluster, host.name());
        let is_for_it = |pod: &Arc<Pod>| {
            let mut events = events_about(cluster, Kind::Pod, &pod.key(), &pod.uid)
                .filter(|event| event.reason == "Nominated" && !is_older(cluster, event.time(), NOMINATION));
            events.any(|event| {
                event.message.split([' ', ',']).any(|word| word.strip_prefix("node/") == Some(name))
            })
        };
        chain!(
            self.fleet.arriving.iter().find(|claim| !claim.is_launched()).map(|claim| {
                Blocker::new(words::standstill(self.fleet, claim), "Mend what keeps it from launching.")
                    .by("", &["describe", CLAIMS, claim.name()])
            }),
            (!host.labels().contains(INITIALIZED)).then(|| Blocker::new(
                "it is not initialised".into(),
                "Find out what it waits for."
            )
            .by("", &["describe", "node", name])),
            cluster.waiting_pods().find(|pod| is_for_it(pod)).map(|pod| Blocker::new(
                format!("Karpenter expects {} to land on it", pod.key()),
                "Wait, or find out why that pod does not."
            )),
            host.node.metadata.annotations.has(DO_NOT_DISRUPT, "true").then(|| {
                Blocker::new(
                    format!("it has the annotation {DO_NOT_DISRUPT}"),
                    "Remove it, unless somebody still needs the node.",
                )
                .by("", &["annotate", "node", name, &format!("{DO_NOT_DISRUPT}-")])
            }),
        )
        .collect()
    }

    pub fn of_pods(&self, host: &Host) -> Vec<Blocker> {
        let live = host.pods.iter().filter(|pod| !pod.is_terminating()).sorted_by_cached_key(|pod| pod.key());
        live.flat_map(|pod| chain(self.of_annotation(pod), self.of_eviction(pod))).collect()
    }

    /// It counts on a DaemonSet's pod too. A duration counts from the pod's start.
    fn of_annotation(&self, pod: &Pod) -> Option<Blocker> {
        let value = pod.annotations().get(DO_NOT_DISRUPT)?;
        let until = match value.parse::<SignedDuration>() {
            Ok(span) if span.is_positive() && !is_older(self.fleet.cluster, pod.started.get(), span) => {
                format!(", for {value} from its start")
            }
            _ if value == "true" => String::new(),
            _ => return None,
        };
        let fix = if pod.is_tied_to_node() {
            "Remove it from the DaemonSet's template too, or it holds every node."
        } else {
            "Wait for the pod to end, or remove the annotation."
        };
        Some(
            Blocker::new(format!("{} has the annotation {DO_NOT_DISRUPT}{until}", pod.key()), fix)
                .by(pod.namespace(), &["annotate", "pod", &pod.name, &format!("{DO_NOT_DISRUPT}-")]),
        )
    }

    fn of_eviction(&self, pod: &Pod) -> Option<Blocker> {
        let disrupted = Taint { key: DISRUPTED.into(), effect: TaintEffect::NoSchedule, ..Taint::default() };
        if pod.spec().tolerates(&disrupted)
            || (pod.is_tied_to_node() && pod.controller().is_none_or(|owner| owner.kind != "DaemonSet"))
        {
            return None;
        }
        let selects = |budget: &&Arc<PodDisruptionBudget>| {
            budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(pod.labels()))
        };
        match &self
            .fleet
            .cluster
            .in_namespace::<PodDisruptionBudget>(pod.namespace())
            .filter(selects)
            .collect_vec()[..]
        {
            [] => None,
            [only]
                if only.status.disruptions_allowed > 0
                    || (!pod.is_ready() && only.spec.unhealthy_pod_eviction_policy == "AlwaysAllow") =>
            {
                None
            }
            [only] => Some(
                Blocker::new(
                    format!("the disruption budget {} allows no eviction of {}", only.key(), pod.name),
                    "Add a replica, mend those that are not ready, or loosen the budget.",
                )
                .by(pod.namespace(), &["describe", "pdb", &only.metadata.name]),
            ),
            several => Some(
                Blocker::new(
                    format!(
                        "{} disruption budgets select {} ({}), so it cannot be evicted",
                        several.len(),
                        pod.key(),
                        list(several.iter().map(|budget| &budget.metadata.name), 3)
                    ),
                    "Delete one, or narrow its selector.",
                )
                .by(pod.namespace(), &["get", "pdb"]),
            ),
        }
    }

    /// Nodes that are not ready, or are leaving, use it up.
    pub fn of_budget(&self, host: &Host, pool: &NodePool, reason: &str) -> Option<Blocker> {
        let (nodes, name) = (self.fleet.cluster.nodes(), &pool.metadata.name);
        let members = nodes.with_label(&Str::new_static(NODEPOOL), name);
        let members = nodes.of(&members).filter(|other| other.labels().contains(INITIALIZED)).collect_vec();
        let (budget, allowed) = strictest(pool, reason, members.len(), self.fleet.cluster.as_of())?;
        let is_leaving = |other: &Host| {
            other.node.has_taint(DISRUPTED)
                || self.claims.get(other.name()).is_some_and(|claim| claim.is_leaving())
        };
        let spent = members
            .into_iter()
            .filter(|other| other.node.not_ready().is_some() || is_leaving(other))
            .sorted_by_key(|other| (other.id == host.id, other.name()))
            .collect_vec();
        let when = if budget.schedule.is_empty() {
            String::new()
        } else {
            format!(" for {} after each \"{}\" (UTC)", budget.duration, budget.schedule)
        };
        match spent.first() {
            _ if allowed > spent.len() => None,
            Some(first) if allowed > 0 => {
                let names = list(spent.iter().map(|other| other.name()), 2);
                let state = if is_leaving(first) { "leaving" } else { "not ready" };
                let why = format!(
                    "the budget of {name} lets it lose {} at a time, and {names} {} {state}",
                    count(allowed, "node"),
                    if spent.len() == 1 { "is" } else { "are" }
                );
                Some(match self.claims.get(first.name()).filter(|_| !is_leaving(first)) {
                    Some(claim) => {
                        Blocker::new(why, format!("Bring {} back, or delete its claim.", first.name()))
                            .by("", &["delete", CLAIMS, claim.name(), "--wait=false"])
                    }
                    None => Blocker::new(
                        why,
                        format!("Wait for {} to go, or find out what holds it.", first.name()),
                    )
                    .by("", &["describe", "node", first.name()]),
                })
            }
            _ => Some(
                Blocker::new(
                    format!("the budget of {name} allows no disruption for the reason {reason}{when}"),
                    "Wait for the budget to open, or raise it.",
                )
                .by("", &["get", POOLS, name, "-o", "yaml"]),
            ),
        }
    }
}

fn of_policy(cluster: &Cluster, host: &Host, claim: &NodeClaim, pool: &NodePool) -> Vec<Blocker> {
    let (name, disruption) = (&pool.metadata.name, &pool.spec.disruption);
    let setting = |why: String, field: &str, value: &str| {
        let patch = serde_json::json!({ "spec": { "disruption": { field: value } } }).to_string();
        Blocker::new(why, format!("Set {field} to {value}, for all the pool's nodes."))
            .by("", &["patch", POOLS, name, "--type=merge", "-p", &patch])
    };
    if pool.spec.replicas.is_some() {
        return vec![Blocker::new(
            format!("{name} is static, and keeps its number of nodes"),
            "Lower its spec.replicas.",
        )];
    }
    let last =
        claim.status.last_pod_event_time.or_else(|| claim.condition("Initialized")?.last_transition_time);
    let timing = match disruption.consolidate_after.parse::<SignedDuration>() {
        _ if disruption.consolidate_after == "Never" => {
            Some(setting(format!("{name} has consolidateAfter: Never"), "consolidateAfter", "5m"))
        }
        Ok(span) if span.is_positive() && !claim.is("Consolidatable") && !is_older(cluster, last, span) => {
            Some(Blocker::new(
                format!(
                    "a pod last came or went{}, and {name} waits {} after that",
                    ago(cluster, last),
                    disruption.consolidate_after
                ),
                "Wait, or shorten consolidateAfter. Each pod that starts or ends there resets the clock.",
            ))
        }
        _ => None,
    };
    let pods = to_move(host).len();
    let policy = (pods > 0 && disruption.consolidation_policy == "WhenEmpty").then(|| {
        setting(
            format!("{name} has the policy WhenEmpty, and the node holds {}", count(pods, "pod")),
            "consolidationPolicy",
            "WhenEmptyOrUnderutilized",
        )
    });
    chain(timing, policy).collect()
}
