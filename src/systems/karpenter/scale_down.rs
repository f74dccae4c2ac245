//! Why Karpenter keeps a node. It has no threshold of use, and minds neither bare pods nor local storage.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, chain};
use jiff::SignedDuration;

use super::api::{NodeClaim, NodePool};
use super::budgets::strictest;
use super::fleet::{Fleet, events_about, is_older};
use super::keys::{CAPACITY_TYPE, DISRUPTED, DO_NOT_DISRUPT, INITIALIZED, NODEPOOL};
use super::plan::Plan;
use super::suggestions::{CLAIMS, POOLS};
use super::words;
use crate::answer::{Blocker, Removal, ScaleDown};
use crate::cluster::api::{PodDisruptionBudget, Taint, TaintEffect};
use crate::cluster::{Cluster, Gap, GapCause, Host, Kind, Pod, Str};
use crate::fit::Settings;

use crate::simulate::Rehoming;
use crate::words::scaling::{ago, rehomed};
use crate::words::{age, count, gap, list};

/// Karpenter repeats its nomination of a node about this often while the pod waits.
const NOMINATION: SignedDuration = SignedDuration::from_mins(2);

/// The nodes of a fleet, each with its claim.
pub struct Disruptions<'a> {
    fleet: &'a Fleet<'a>,
    claims: HashMap<&'a Str, &'a Arc<NodeClaim>>,
}

fn to_move(host: &Host) -> Vec<Arc<Pod>> {
    host.pods.iter().filter(|pod| !pod.is_tied_to_node() && !pod.is_terminating()).cloned().collect()
}

impl<'a> Disruptions<'a> {
    pub fn of(fleet: &'a Fleet<'a>) -> Self {
        Self {
            fleet,
            claims: fleet.cluster.all::<NodeClaim>().map(|claim| (&claim.status.node_name, claim)).collect(),
        }
    }

    pub fn scale_down(&self, settings: &Settings, host: &Host) -> Option<ScaleDown> {
        let (cluster, pool) = (self.fleet.cluster, host.labels().get(NODEPOOL)?);
        let mut answer = match (self.claims.get(host.name()), self.fleet.pool(pool)) {
            (Some(claim), Some(pool)) => self.of_claim(settings, host, claim, pool.object),
            (claim, _) => {
                let kind = if claim.is_none() { NodeClaim::KIND } else { NodePool::KIND };
                let left_out = (*cluster.coverage(kind) == crate::cluster::Coverage::NotInDump)
                    .then_some(Gap { kind, cause: GapCause::NotInDump });
                match cluster.gap(kind, None).or(left_out) {
                    Some(unseen) => {
                        ScaleDown::new(None, self.of_pods(host), (Removal::Unknown, gap(&unseen)))
                    }
                    None => {
                        let why = format!("it has no {kind}, so Karpenter leaves it alone");
                        ScaleDown::new(
                            None,
                            vec![Blocker::new(why, "Drain it, and end its instance by hand.")],
                            (Removal::Blocked, String::new()),
                        )
                    }
                }
            }
        };
        let unseen =
            [Kind::Pod, Kind::PodDisruptionBudget].into_iter().find_map(|kind| cluster.gap(kind, None));
        if let (Removal::Removable, Some(unseen)) = (answer.state, unseen) {
            (answer.state, answer.reason) = (Removal::Unknown, gap(&unseen));
        }
        answer.evidence.extend(events_about(cluster, Kind::Node, &host.node.key(), "").cloned());
        Some(ScaleDown { pool: Some(pool.clone()), ..answer })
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

    fn of_claim(&self, settings: &Settings, host: &Host, claim: &NodeClaim, pool: &NodePool) -> ScaleDown {
        let cluster = self.fleet.cluster;
        let has_deadline = !claim.spec.termination_grace_period.is_empty();
        let of_pods = || if has_deadline { Vec::new() } else { self.of_pods(host) };
        let lifetime = if claim.spec.expire_after.is_empty() { "720h" } else { &claim.spec.expire_after }
            .parse::<SignedDuration>()
            .ok();
        let left = cluster
            .as_of()
            .zip(claim.metadata.creation_timestamp)
            .zip(lifetime)
            .map(|((now, made), lifetime)| lifetime.saturating_sub(now.duration_since(made)));
        if claim.is_leaving()
            || host.node.has_taint(DISRUPTED)
            || left.is_some_and(|left| !left.is_positive())
        {
            let stalling = of_pods()
                .into_iter()
                .map(|found| Blocker { why: format!("its drain hangs, since {}", found.why), ..found });
            let reason = if claim.is_leaving() || host.node.has_taint(DISRUPTED) {
                "Karpenter is draining it"
            } else {
                "it has expired"
            };
            return ScaleDown::new(None, stalling.collect(), (Removal::Removable, reason.into()));
        }
        let pods = to_move(host);
        let is_settled = |other: &Host| {
            (!other.labels().contains(NODEPOOL) || other.labels().contains(INITIALIZED))
                && other.node.metadata.deletion_timestamp.is_none()
        };
        let rehoming = Rehoming::of(cluster, settings, host, &pods, is_settled);
        let replacement = self.replacement(&rehoming);
        let mut notes = Vec::from_iter(left.map(|left| {
            format!("It expires in {}, and is then drained whatever the pool's settings.", age(left))
        }));
        if let Some(drift) = claim.condition("Drifted").filter(|drift| drift.is_true()) {
            let blockers = chain!(
                self.of_node(host),
                of_pods(),
                self.of_budget(host, pool, "Drifted"),
                replacement.clone().err()
            )
            .collect_vec();
            if blockers.is_empty() {
                let state = if rehoming.unknown.is_empty() && replacement != Ok(false) {
                    Removal::Removable
                } else {
                    Removal::Unknown
                };
                let rest = if state == Removal::Removable {
                    "so Karpenter replaces it"
                } else {
                    "but it is not known whether its pods find room"
                };
                return ScaleDown {
                    notes,
                    ..ScaleDown::new(
                        None,
                        blockers,
                        (state, format!("it has drifted ({}), {rest}", drift.reason)),
                    )
                };
            }
            notes.push(format!(
                "It has drifted ({}), and is not replaced for that while {}.",
                drift.reason, blockers[0].why
            ));
        }
        let mut blockers = self.blockers(host);
        let homeless = list(rehoming.homeless.iter().map(|pod| pod.key()), 2);
        let is_spot_again = host.labels().has(CAPACITY_TYPE, "spot")
            && self
                .fleet
                .pool(&pool.metadata.name)
                .is_some_and(|pool| pool.requirements.or_any(CAPACITY_TYPE).has("spot"))
            && self
                .fleet
                .setting("FEATURE_GATES")
                .is_none_or(|gates| !gates.contains("SpotToSpotConsolidation=true"));
        let otherwise = match replacement {
            _ if rehoming.homeless.is_empty() && !rehoming.unknown.is_empty() => (
                Removal::Unknown,
                format!(
                    "a check has no answer for {}",
                    list(rehoming.unknown.iter().map(|pod| pod.key()), 2)
                ),
            ),
            _ if rehoming.homeless.is_empty()
                && !pods.is_empty()
                && pool.spec.disruption.consolidation_policy == "Balanced" =>
            {
                (
                    Removal::Unknown,
                    format!(
                        "{}, but the policy Balanced weighs that against prices, which only the cloud knows",
                        rehomed(&rehoming)
                    ),
                )
            }
            _ if rehoming.homeless.is_empty() => (Removal::Removable, rehomed(&rehoming)),
            Err(found) => {
                blockers.push(found);
                (Removal::Blocked, String::new())
            }
            Ok(_) if is_spot_again => {
                let why = format!(
                    "no other node has room for {homeless}, and Karpenter replaces no spot node with a spot node"
                );
                blockers.push(Blocker::new(
                    why,
                    "Turn the feature gate SpotToSpotConsolidation on, or make room on other nodes.",
                ));
                (Removal::Blocked, String::new())
            }
            Ok(_) => (
                Removal::Unknown,
                format!(
                    "no other node has room for {homeless}, and only the cloud knows whether a new one would be cheaper"
                ),
            ),
        };
        ScaleDown { notes, ..ScaleDown::new(None, blockers, otherwise) }
    }

    /// Whether a new node is known to take the pods that fit no other, or what keeps one from it.
    fn replacement(&self, rehoming: &Rehoming) -> Result<bool, Blocker> {
        let fleet = Fleet::with_types_of(&rehoming.cluster, self.fleet.cluster);
        let (mut common, mut is_known) = (None::<Vec<Str>>, true);
        for pod in rehoming.homeless.iter().unique_by(|pod| pod.template()) {
            let stranded = |why: String| {
                Blocker::new(
                    format!("{} fits no other node, nor a new one: {why}", pod.key()),
                    "Make room for it elsewhere; podfit whatif --drain shows what stands in its way.",
                )
            };
            let plan = Plan::of(&fleet, pod, &[]).map_err(|refusal| stranded(words::refusal(&refusal)))?;
            let nearest = plan.chosen().map(|place| &plan.trials[place]);
            if let Some((trial, failure)) = nearest.and_then(|trial| Some((trial, trial.failures.first()?))) {
                return Err(stranded(words::failure(&fleet, trial, pod, failure)));
            }
            is_known &= nearest.is_some_and(|trial| trial.is_viable());
            let open = plan
                .trials
                .iter()
                .filter(|trial| trial.failures.is_empty())
                .map(|trial| trial.pool.name().clone());
            common = Some(
                open.filter(|name| common.as_ref().is_none_or(|common| common.contains(name))).collect(),
            );
        }
        match common {
            Some(pools) if pools.is_empty() => Err(Blocker::new(
                "its pods need new nodes of several pools, and Karpenter replaces a node with one only"
                    .into(),
                "Make room for some of them on other nodes.",
            )),
            _ => Ok(is_known),
        }
    }

    fn of_node(&self, host: &Host) -> Vec<Blocker> {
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

    fn of_pods(&self, host: &Host) -> Vec<Blocker> {
        let live = host.pods.iter().filter(|pod| !pod.is_terminating()).sorted_by_cached_key(|pod| pod.key());
        live.flat_map(|pod| chain(self.of_annotation(pod), self.of_eviction(pod))).collect()
    }

    /// It counts on a DaemonSet's pod too. A duration counts from the pod's start.
    fn of_annotation(&self, pod: &Pod) -> Option<Blocker> {
        let value = pod.annotations().get(DO_NOT_DISRUPT)?;
        let until = match value.parse::<SignedDuration>() {
            Ok(span) if span.is_positive() && !is_older(self.fleet.cluster, pod.started, span) => {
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
    fn of_budget(&self, host: &Host, pool: &NodePool, reason: &str) -> Option<Blocker> {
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
