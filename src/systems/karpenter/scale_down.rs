//! Why Karpenter keeps a node. It has no threshold of use, and minds neither bare pods nor local storage.

use itertools::{Itertools, chain};
use jiff::SignedDuration;

use super::api::{NodeClaim, NodePool};
use super::fleet::{Fleet, events_about};
use super::holds::{Disruptions, to_move};
use super::keys::{CAPACITY_TYPE, DISRUPTED, INITIALIZED, NODEPOOL};
use super::plan::Plan;
use super::words;
use crate::answer::{Blocker, Removal, ScaleDown};
use crate::cluster::{Gap, GapCause, Host, Kind, Str};
use crate::fit::Settings;

use crate::simulate::Rehoming;
use crate::words::scaling::rehomed;
use crate::words::{age, gap, list};

impl Disruptions<'_> {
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
        let stranded = list(rehoming.stranded.iter().map(|pod| pod.key()), 2);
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
            _ if rehoming.stranded.is_empty() && !rehoming.unknown.is_empty() => (
                Removal::Unknown,
                format!(
                    "a check has no answer for {}",
                    list(rehoming.unknown.iter().map(|pod| pod.key()), 2)
                ),
            ),
            _ if rehoming.stranded.is_empty()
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
            _ if rehoming.stranded.is_empty() => (Removal::Removable, rehomed(&rehoming)),
            Err(found) => {
                blockers.push(found);
                (Removal::Blocked, String::new())
            }
            Ok(_) if is_spot_again => {
                let why = format!(
                    "no other node has room for {stranded}, and Karpenter replaces no spot node with a spot node"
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
                    "no other node has room for {stranded}, and only the cloud knows whether a new one would be cheaper"
                ),
            ),
        };
        ScaleDown { notes, ..ScaleDown::new(None, blockers, otherwise) }
    }

    /// Whether a new node is known to take the pods that fit no other, or what keeps one from it.
    fn replacement(&self, rehoming: &Rehoming) -> Result<bool, Blocker> {
        let fleet = Fleet::with_types_of(&rehoming.cluster, self.fleet.cluster);
        let (mut common, mut is_known) = (None::<Vec<Str>>, true);
        for pod in rehoming.stranded.iter().unique_by(|pod| pod.template()) {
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
}
