//! Looks for fixes, the least harmful first, within a fixed number of trials.
//!
//! Nodes that fail in the same way form a group, and the roomiest of each stands for it. The cures
//! for such a node's findings make a candidate, which is tried, completed and then pared down.

use std::cmp::Ordering;

use foldhash::HashMap;
use itertools::{Itertools, chain};

use super::edit::harm_of;
use super::options::{self, Choices};
use super::trial::Case;
use super::{Edit, Fix, devices, lower, slips};
use crate::cluster::{Host, NodeId};
use crate::fit::Fit;
use crate::merge::Constraint;

const MOST_FIXES: usize = 5;
const MOST_LAST_RESORTS: usize = 2;
/// After this many trials no new candidate is begun, unless nothing has been found yet.
const TRIALS: usize = 60;
const TRIALS_WHILE_EMPTY: usize = 150;
const FAR_WORSE: u32 = 45;
const MOST_GROUPS: usize = 32;
const MOST_STARTS: usize = 4;
/// How often a candidate is completed with cures for what it has uncovered.
const ROUNDS: usize = 4;

struct Candidate {
    edits: Vec<Edit>,
    node: NodeId,
}

struct Search<'a> {
    case: &'a Case<'a>,
    trials: usize,
    /// Sets of edits that are known to open no node.
    futile: Vec<Vec<Edit>>,
}

/// The fixes and the last resorts.
pub(super) fn run(case: &Case) -> (Vec<Fix>, Vec<Fix>) {
    let mut search = Search { case, trials: 0, futile: vec![Vec::new()] };
    let mut candidates = starts(case).into_iter().flat_map(|start| search.candidates(start)).collect_vec();
    candidates.sort_by_cached_key(|candidate| harm_of(&candidate.edits));
    let (mut fixes, mut last_resorts) = (Vec::<Fix>::new(), Vec::new());
    let is_hazardous = |edits: &[Edit]| edits.iter().any(|edit| edit.hazard().is_some());
    for candidate in candidates {
        let budget = if fixes.is_empty() { TRIALS_WHILE_EMPTY } else { TRIALS };
        if search.trials >= budget || fixes.len() >= MOST_FIXES || last_resorts.len() >= MOST_LAST_RESORTS {
            break;
        }
        let repeats = |edits: &[Edit]| chain(&fixes, &last_resorts).any(|fix| adds_nothing(edits, fix));
        if repeats(&candidate.edits) {
            continue;
        }
        let Some((edits, after)) = search.complete(candidate).map(|found| search.pare(found)) else {
            continue;
        };
        if !repeats(&edits) {
            let list = if is_hazardous(&edits) { &mut last_resorts } else { &mut fixes };
            list.extend(Fix::new(case, edits, &after));
        }
    }
    for list in [&mut fixes, &mut last_resorts] {
        list.sort_by_key(|fix| (fix.harm, std::cmp::Reverse(fix.opens.len())));
    }
    // Beside a good fix, one that is both larger and far worse is only noise.
    if let Some((size, harm)) = fixes.first().map(|best| (best.edits.len(), best.harm)) {
        fixes.retain(|fix| fix.edits.len() <= size || fix.harm <= harm + FAR_WORSE);
    }
    (fixes, last_resorts)
}

/// Whether edits hold all that a fix does, or its like, and so could only be a larger one.
fn adds_nothing(edits: &[Edit], fix: &Fix) -> bool {
    let holds_it = fix.edits.iter().all(|known| edits.iter().any(|edit| edit.resembles(known)));
    let is_hazardous = fix.edits.iter().any(|edit| edit.hazard().is_some());
    holds_it && (harm_of(edits) >= harm_of(&fix.edits) || !is_hazardous)
}

/// The edits to make before looking at nodes: a cure for each rejection, with and without the
/// corrections of near misses.
fn starts(case: &Case) -> Choices {
    let needs = case
        .fit
        .pre_filter_failures()
        .into_iter()
        .map(|(_, rejection)| options::for_rejection(case.fit, rejection));
    let mut starts = combinations(needs.collect());
    starts.truncate(MOST_STARTS);
    let corrections = slips::corrections(case.fit);
    if corrections.is_empty() {
        return starts;
    }
    starts.into_iter().flat_map(|start| [joined(&start, &corrections), start]).collect()
}

/// The first choice for every need, and each way to differ from that in one. None if a need has no choice.
fn combinations(mut needs: Vec<Choices>) -> Choices {
    needs.iter_mut().for_each(|choices| choices.sort_by_cached_key(|edits| harm_of(edits)));
    let Some(firsts) = needs.iter().map(|choices| choices.first()).collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let with = |need: usize, choice: &Vec<Edit>| {
        let each = firsts.iter().enumerate().map(|(place, first)| if place == need { choice } else { first });
        each.fold(Vec::new(), |all, edits| joined(&all, edits))
    };
    let others = needs
        .iter()
        .enumerate()
        .flat_map(|(need, choices)| choices.iter().skip(1).map(move |choice| with(need, choice)));
    chain([with(usize::MAX, &Vec::new())], others).collect()
}

fn joined(first: &[Edit], more: &[Edit]) -> Vec<Edit> {
    let mut all = first.to_vec();
    for edit in more {
        if !all.contains(edit) {
            all.push(edit.clone());
        }
    }
    all
}

/// Whether a cure gives up a rule that an earlier edit has corrected.
fn undoes(cure: &[Edit], earlier: &[Edit]) -> bool {
    earlier.iter().any(|edit| match edit {
        Edit::CorrectLabel { to, .. } | Edit::CorrectTerm { to, .. } => {
            cure.iter().any(|cure| cure.relaxed_key() == Some(&to.key))
        }
        _ => false,
    })
}

/// The ways to cure all that a node fails.
fn cures(fit: &Fit, node: NodeId) -> Choices {
    combinations(
        fit.failed_checks(node).iter().map(|failure| options::for_failure(fit, node, failure)).collect(),
    )
}

/// One node for each way of failing, those that fail the least first.
fn representatives(fit: &Fit) -> Vec<NodeId> {
    let constraints = &fit.merged().constraints;
    let share_left = |host: &Host, failed: &[usize]| {
        let shares = failed.iter().filter_map(|place| match &constraints[*place].constraint {
            Constraint::Request { resource, amount } => Some(host.free(resource) as f64 / *amount as f64),
            _ => None,
        });
        shares.fold(1.0, f64::min)
    };
    let could_hold = |host: &Host| {
        fit.pod().demand().requests.iter().all(|(resource, amount)| amount <= host.allocatable.get(resource))
    };
    let mut groups: HashMap<_, (f64, &Host)> = HashMap::default();
    // No change to a pod makes a dead node run it.
    for host in fit.cluster().nodes().of(&fit.overall().failed).filter(|host| !host.node.is_unreachable()) {
        let failed = fit.failed_on(host.id).collect_vec();
        let taints = host.node.spec.taints.iter().filter(|taint| taint.blocks_scheduling());
        let share = share_left(host, &failed);
        let cures = devices::cures_on(fit, host.id, &failed);
        let way = (failed, taints.map(|taint| &taint.key).collect_vec(), could_hold(host), cures);
        let best = groups.entry(way).or_insert((share, host));
        if share.total_cmp(&best.0).then_with(|| best.1.name().cmp(host.name())) == Ordering::Greater {
            *best = (share, host);
        }
    }
    let ordered = groups.into_iter().sorted_by_key(|((failed, ..), (_, host))| (failed.len(), host.name()));
    ordered.take(MOST_GROUPS).map(|(_, (_, host))| host.id).collect()
}

impl Search<'_> {
    fn attempt(&mut self, edits: &[Edit]) -> Option<Fit> {
        self.trials += 1;
        self.case.after(edits)
    }

    fn opening(&mut self, edits: &[Edit]) -> Option<Fit> {
        if self.futile.iter().any(|known| known == edits) {
            return None;
        }
        let after = self.attempt(edits).filter(|after| !after.fitting().is_clear());
        if after.is_none() {
            self.futile.push(edits.to_vec());
        }
        after
    }

    fn candidates(&mut self, start: Vec<Edit>) -> Vec<Candidate> {
        let changed = if start.is_empty() { None } else { self.attempt(&start) };
        let Some(fit) = changed.as_ref().or(start.is_empty().then_some(self.case.fit)) else {
            return Vec::new();
        };
        if let Some(node) = fit.fitting().minimum() {
            return vec![Candidate { edits: start, node }];
        }
        let on_node = |node| cures(fit, node).into_iter().map(move |cure| (node, cure));
        let all = representatives(fit).into_iter().flat_map(on_node);
        all.filter(|(_, cure)| !undoes(cure, &start))
            .map(|(node, cure)| Candidate { edits: joined(&start, &cure), node })
            .collect()
    }

    /// One cure can uncover a problem, as when a wider selector brings more zones into a spread.
    fn complete(&mut self, Candidate { mut edits, node }: Candidate) -> Option<(Vec<Edit>, Fit)> {
        for _ in 0..ROUNDS {
            if self.futile.contains(&edits) {
                return None;
            }
            let after = self.attempt(&edits)?;
            if !after.fitting().is_clear() {
                return Some((edits, after));
            }
            let is_new =
                |cure: &Vec<Edit>| !cure.iter().any(|edit| edits.contains(edit)) && !undoes(cure, &edits);
            let more = cures(&after, node).into_iter().filter(is_new).min_by_key(|cure| harm_of(cure));
            self.futile.push(edits.clone());
            edits = joined(&edits, &more?);
        }
        None
    }

    /// Drops every edit that is not needed, the most harmful first, and cuts no request further
    /// than the roomiest of the opened nodes calls for.
    fn pare(&mut self, (mut edits, mut after): (Vec<Edit>, Fit)) -> (Vec<Edit>, Fit) {
        loop {
            let order = (0..edits.len()).sorted_by_key(|index| std::cmp::Reverse(edits[*index].harm()));
            let fewer = order.map(|index| [&edits[..index], &edits[index + 1..]].concat());
            let milder = (0..edits.len()).filter_map(|index| {
                Some([&edits[..index], &[self.raised(&edits[index], &after)?], &edits[index + 1..]].concat())
            });
            let smaller = fewer.chain(milder).collect_vec();
            match smaller.into_iter().find_map(|edits| Some((self.opening(&edits)?, edits))) {
                Some(better) => (after, edits) = better,
                None => return (edits, after),
            }
        }
    }

    fn raised(&self, edit: &Edit, after: &Fit) -> Option<Edit> {
        let Edit::Lower { resource, to, .. } = edit else { return None };
        let most = after.cluster().nodes().of(after.fitting()).map(|host| host.free(resource)).max()?;
        let raised = lower::lower(after.cluster(), self.case.pod(), resource, most)?;
        matches!(&raised, Edit::Lower { to: new, .. } if new > to).then_some(raised)
    }
}
