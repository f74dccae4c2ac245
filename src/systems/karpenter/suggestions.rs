//! What to do when Karpenter brings no node: wait, mend a pool, or change the pod.

use std::sync::Arc;

use itertools::Itertools;

use super::failure::Failure;
use super::fleet::Fleet;
use super::mends::Mend;
use super::plan::Plan;
use super::pod_edits::edits;
use super::pool::Pool;
use super::steps::{CLAIMS, POOLS, advice, for_claim, for_trouble, patching, step};
use super::trial::Trial;
use crate::answer::Prospect;
use crate::cluster::{Cluster, Pod};
use crate::remedy::{Action, Precedence, Proposal, Suggestions};
use crate::simulate::pods_per_node;
use crate::words::{capitalised, list};

/// Only the pools that come nearest are worth a change.
const MOST_POOLS: usize = 3;
pub fn suggestions(cluster: &Cluster, pod: &Arc<Pod>, pods: usize) -> Suggestions {
    let (fleet, mut all) = (Fleet::of(cluster), Suggestions::default());
    if fleet.pools.is_empty() {
        all.steps.push(step(
            "See whether a node is on its way before you change the pod.",
            &["get", &format!("{POOLS},{CLAIMS}")],
            Precedence::First,
        ));
    }
    let Ok(plan) = Plan::of(&fleet, pod, &[]) else { return all };
    let Some(chosen) = plan.chosen().map(|place| &plan.trials[place]) else { return all };
    let (prospect, unseated) = (plan.prospect_of(chosen), pods.saturating_sub(plan.seated(pod)));
    let room = |trial: &Trial| {
        let best = trial
            .choices
            .iter()
            .map(|choice| choice.most.saturating_mul(pods_per_node(&choice.room, pod)))
            .max();
        best.filter(|_| plan.prospect_of(trial) == Prospect::Possible).unwrap_or(0)
    };
    let is_enough = plan.trials.iter().map(room).fold(0, usize::saturating_add) >= unseated;
    let precedence = if is_enough { Precedence::First } else { Precedence::AfterFixes };
    match (plan.seats.first(), prospect) {
        (Some(seat), _) if seat.hangs => {
            return Suggestions {
                steps: for_claim(&fleet, seat.claim),
                stand_alone: seat.claim.is("Registered"),
                ..all
            };
        }
        (Some(seat), _) => all.steps.push(step(
            "Wait for the node that is on its way.",
            &["get", CLAIMS, seat.claim.name(), "-o", "wide"],
            precedence,
        )),
        (None, Prospect::Possible) if plan.local_volume.is_some() => return all,
        (None, Prospect::Possible) => all.steps.push(step(
            "Wait: Karpenter makes a NodeClaim within a minute. If none comes, read its log.",
            &["get", CLAIMS, "-o", "wide"],
            precedence,
        )),
        (None, Prospect::Stalled | Prospect::Unknown) if let Some(stuck) = fleet.stuck_claim() => {
            return Suggestions { steps: for_claim(&fleet, stuck), ..all };
        }
        (None, Prospect::Stalled) => {
            return Suggestions { steps: Vec::from_iter(for_trouble(&fleet, chosen.pool)), ..all };
        }
        (None, Prospect::Unknown) => {
            let text = format!(
                "Wait a minute for a NodeClaim of {}. If none comes, Karpenter's event on the pod says which instance type it lacks.",
                chosen.pool.name()
            );
            all.steps.push(step(
                text,
                &["get", CLAIMS, "-o", "wide"],
                if chosen.choices.is_empty() { Precedence::First } else { Precedence::UnlessCured },
            ));
        }
        _ => {}
    }
    all.stand_alone = is_enough;
    let distance = |trial: &&Trial| trial.failures.iter().map(Failure::distance).sum::<usize>();
    for (rank, trial) in
        plan.trials.iter().filter(|_| !is_enough).sorted_by_key(distance).take(MOST_POOLS).enumerate()
    {
        let mend = Mend::of(cluster, trial.pool.name(), pod, unseated);
        if rank == 0 && mend.is_none() {
            all.steps.extend(trial.failures.iter().filter_map(|failure| advice(trial, failure)));
        }
        mend.into_iter().for_each(|mend| offer(&mut all, trial.pool, mend, rank));
        all.edits.extend(edits(&fleet, trial, pod));
    }
    all.edits.dedup();
    all
}

fn offer(all: &mut Suggestions, pool: &Pool, mend: Mend, rank: usize) {
    let summary = capitalised(&list(&mend.changes, usize::MAX));
    let replaces_nodes = mend.drifts && pool.used.cpu > 0;
    let risk = match replaces_nodes {
        true => format!(
            "A new label makes the nodes of {} drift, and Karpenter then replaces them all.",
            pool.name()
        ),
        false => {
            "The new nodes cost money. If a tool such as Helm owns the NodePool, change it there too.".into()
        }
    };
    if mend.is_provable {
        let actions = vec![Action::Patch(mend.draft.target, mend.draft.patch)];
        all.proposals.push(Proposal {
            summary,
            risk: Some(risk),
            harm: mend.harm + rank as u32 + if replaces_nodes { 10 } else { 0 },
            actions,
            ..Proposal::default()
        });
    } else {
        let text = format!(
            "{summary}. That is not proven, since no node shows an instance type that would then serve. {risk}"
        );
        all.steps.push(patching(
            text,
            pool,
            &mend.draft,
            if rank == 0 { Precedence::UnlessCured } else { Precedence::AfterFixes },
        ));
    }
}
