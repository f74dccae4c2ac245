//! Whether Karpenter will bring a node for a pod.

use std::sync::Arc;

use itertools::{Itertools, chain};

use super::api::{NodeClaim, NodePool};
use super::failure::Failure;
use super::fleet::{Fleet, events_about};
use super::keys::NODEPOOL;
use super::plan::{Plan, Seat};
use super::trial::Trial;
use super::words;
use crate::answer::{Hurdle, PoolVerdict, Prospect, ScaleUp};
use crate::cluster::api::Event;
use crate::cluster::near_miss::misspelt;
use crate::cluster::{Cluster, Gap, GapCause, Kind, Pod};
use crate::words::gap;
use crate::words::scaling::ago;

pub fn scale_up(cluster: &Cluster, pod: &Pod) -> Option<ScaleUp> {
    let mut evidence = events_about(cluster, Kind::Pod, &pod.key(), &pod.uid).cloned().collect_vec();
    if evidence.is_empty() && !super::fleet::is_present(cluster) {
        return None;
    }
    if cluster.objects(NodePool::KIND).len() == 0 {
        let answer = without_pools(cluster, &evidence);
        return Some(ScaleUp { evidence, ..answer });
    }
    let fleet = Fleet::of(cluster);
    let plan = match Plan::of(&fleet, pod, &[]) {
        Ok(plan) => plan,
        Err(refusal) => {
            return Some(ScaleUp {
                evidence,
                ..ScaleUp::outright(Prospect::Never, words::refusal(&refusal))
            });
        }
    };
    let mut pools = plan.trials.iter().map(|trial| verdict(&fleet, &plan, trial, pod)).collect_vec();
    let mut nearest = plan.chosen()?;
    let (mut prospect, mut reason) =
        (pools[nearest].prospect, reason(&fleet, &plan.trials, &pools[nearest], nearest));
    if let Some(seat) = plan.seats.first() {
        let others = (prospect == Prospect::Never).then_some(reason);
        (prospect, reason) = (
            if seat.hangs { Prospect::Stalled } else { Prospect::Coming },
            seated(&fleet, &plan, seat, pod, others),
        );
        if let Some(place) = pools.iter().position(|pool| pool.name == seat.claim.pool()) {
            (pools[place].prospect, pools[place].failures, pools[place].remark, nearest) =
                (prospect, Vec::new(), words::claim(&fleet, seat.claim), place);
        }
    } else if let (Prospect::Unknown, Some(stuck)) = (prospect, fleet.stuck_claim()) {
        (prospect, reason) = (Prospect::Stalled, words::standstill(&fleet, stuck));
    } else if let (Prospect::Possible, Some((claim, node))) = (prospect, &plan.local_volume) {
        reason = format!("{reason}, but in vain: the volume of {claim} is local to {node}");
    }
    let unseen = [NodePool::KIND, NodeClaim::KIND].into_iter().find_map(|kind| cluster.gap(kind, None));
    if let (Prospect::Never, Some(unseen)) = (prospect, &unseen) {
        (prospect, reason) = (Prospect::Unknown, format!("{reason}, but {}", gap(unseen)));
    }
    let pool = plan.trials[nearest].pool;
    evidence.extend(
        chain(
            fleet.refusals(pool),
            events_about(cluster, NodePool::KIND, &pool.object.key(), "")
                .filter(|event| event.reason == "NoCompatibleInstanceTypes"),
        )
        .cloned(),
    );
    let assumptions = chain!(
        unseen.map(|unseen| format!("No node is taken to be on its way, since {}.", gap(&unseen))),
        cluster.gap(Kind::DaemonSet, None).map(|unseen| format!(
            "A new node is taken to run the DaemonSets of an old one, since {}.",
            gap(&unseen)
        )),
        pool.class_status.is_none().then(|| format!(
            "The class {} of {} is not seen, so its zones and images are taken to be those of the nodes.",
            pool.class().name,
            pool.name()
        )),
        (prospect == Prospect::Possible).then(|| {
            "The cloud is taken to have that type in stock. Karpenter may pick a cheaper one.".into()
        }),
    );
    Some(ScaleUp {
        prospect,
        reason,
        nearest: Some(nearest),
        pools,
        assumptions: assumptions.collect(),
        evidence,
    })
}

/// Its nodes or its events show that Karpenter runs.
fn without_pools(cluster: &Cluster, events: &[Arc<Event>]) -> ScaleUp {
    let is_known = *cluster.coverage(NodePool::KIND) == crate::cluster::Coverage::Complete;
    let unseen = cluster
        .gap(NodePool::KIND, None)
        .or((!is_known).then_some(Gap { kind: NodePool::KIND, cause: GapCause::NotInDump }));
    let Some(unseen) = unseen.map(|unseen| gap(&unseen)) else {
        return ScaleUp::outright(Prospect::Never, "Karpenter has no NodePool".into());
    };
    let reason = match events.iter().max_by_key(|event| event.time()) {
        Some(event) if event.reason == "Nominated" => {
            let named = event.message.split([' ', ',']).filter(|word| word.contains('/')).join(" and ");
            format!("Karpenter expected it on {named}{}, but {unseen}", ago(cluster, event.time()))
        }
        Some(event) => format!("Karpenter found no pool for it{}, but {unseen}", ago(cluster, event.time())),
        None => format!("Karpenter makes this cluster's nodes, but {unseen}"),
    };
    ScaleUp::outright(Prospect::Unknown, reason)
}

fn verdict(fleet: &Fleet, plan: &Plan, trial: &Trial, pod: &Pod) -> PoolVerdict {
    let (name, prospect) = (trial.pool.name().clone(), plan.prospect_of(trial));
    let mut failures = trial
        .failures
        .iter()
        .map(|found| (found.hurdle(), words::failure(fleet, trial, pod, found)))
        .collect_vec();
    let remark = match (prospect, &trial.doubt) {
        (Prospect::Never, _) => {
            failures.extend(words::trouble(fleet, trial.pool).map(|trouble| (Hurdle::Health, trouble)));
            None
        }
        (Prospect::Stalled, _) => {
            words::trouble(fleet, trial.pool).or_else(|| Some(words::standstill(fleet, fleet.stuck_claim()?)))
        }
        (_, Some(doubt)) => Some(words::doubt(trial, doubt)),
        (_, None) => trial
            .choice_for(pod, 1, true)
            .map(|(choice, _)| format!("{name} can make one that holds it, such as {}", choice.kind.name)),
    };
    PoolVerdict { short_name: name.clone(), name, prospect, failures, remark: remark.unwrap_or_default() }
}

fn reason(fleet: &Fleet, trials: &[Trial], verdict: &PoolVerdict, place: usize) -> String {
    let failures = &trials[place].failures;
    let for_all = failures.iter().find_map(|failure| {
        let Failure::Label { key, wanted, offered, claim: None } = failure else { return None };
        let fails_too = |trial: &Trial| trial.failures.iter().any(|other| matches!(other, Failure::Label { key: same, offered: theirs, .. } if same == key && theirs.is_some() == offered.is_some()));
        match offered {
            _ if !trials.iter().all(fails_too) => None,
            None => {
                let known = fleet.pools.iter().flat_map(|pool| pool.requirements.iter().map(|(key, _)| key));
                Some(format!("no NodePool sets the label {key}{}", misspelt(key, known).map(|likely| format!(", though one sets {likely}")).unwrap_or_default()))
            }
            Some(_) if key == NODEPOOL => Some(format!("there is no NodePool {wanted}")),
            Some(_) if trials.len() > 1 && wanted.listed().is_some_and(|listed| listed.len() == 1) => Some(format!("no NodePool offers {}={wanted}", words::short(key))),
            Some(_) => (trials.len() > 1).then(|| format!("no NodePool allows the label {} to be {wanted}", words::short(key))),
        }
    });
    let own = || match &verdict.failures[..failures.len().min(verdict.failures.len())] {
        [] => verdict.remark.clone(),
        [(_, only)] => only.clone(),
        [(_, first), (_, second), ..] => format!("{first}; also, {second}"),
    };
    let is_tainted =
        |trial: &Trial| trial.failures.iter().any(|failure| matches!(failure, Failure::Taint(_)));
    let all_tainted = (trials.len() > 1 && trials.iter().all(is_tainted))
        .then(|| "each NodePool has a taint that it does not tolerate".into());
    for_all.or(all_tainted).unwrap_or_else(own)
}

/// `for_others` is why no further node comes.
fn seated(fleet: &Fleet, plan: &Plan, seat: &Seat, pod: &Pod, for_others: Option<String>) -> String {
    let claim = format!("the NodeClaim {}", words::claim(fleet, seat.claim));
    let waiting = fleet
        .cluster
        .waiting_pods_in(pod.namespace())
        .filter(|other| other.template() == pod.template())
        .count();
    match (fleet.pool(seat.claim.pool()).and_then(|pool| words::trouble(fleet, pool)), for_others) {
        _ if seat.hangs && seat.claim.is("Registered") => {
            format!("{claim}, and Karpenter makes no other while it waits for that one")
        }
        (Some(trouble), _) if seat.hangs && seat.claim.is_launched() => {
            format!("{trouble}, and it waits for {}", seat.claim.name())
        }
        (_, Some(why)) if !seat.hangs && plan.seated(pod) < waiting => {
            format!(
                "{claim}; but only {} of the {waiting} pods that wait get room that way, since {why}",
                plan.seated(pod)
            )
        }
        _ => claim,
    }
}
