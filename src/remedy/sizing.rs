//! Cuts a request far enough for all of a workload's pods, where the search had only one in mind.

use super::edit::Edit;
use super::fix::{Fix, Proof};
use super::lower::lower;
use super::prover::Prover;
use super::trial::Case;
use crate::cluster::{CPU, Resources};

/// The mildest cut that makes the workload whole and is no sliver, if there is one.
pub(super) fn for_all_pods(case: &Case, prover: &Prover, fix: &Fix) -> Option<Fix> {
    fix.proof.as_ref().filter(|proof| !proof.is_whole())?;
    let (place, resource, from, to) = fix.edits.iter().enumerate().find_map(|(place, edit)| match edit {
        Edit::Lower { resource, from, to, .. } => Some((place, resource, *from, *to)),
        _ => None,
    })?;
    let step = match resource.as_str() {
        CPU if to >= 1000 => 50,
        CPU => 10,
        _ if Resources::is_bytes(resource) => 1 << (to / 64).max(1 << 20).ilog2(),
        _ => 1,
    };
    let whole_at = |steps: i64| {
        let mut edits = fix.edits.clone();
        edits[place] = lower(case.cluster(), case.pod(), resource, steps * step)?;
        let after = case.after(&edits).filter(|after| !after.fitting().is_clear())?;
        let mut cut = Fix::new(case, edits, &after)?;
        cut.proof = prover.prove(&cut).filter(Proof::is_whole);
        cut.proof.is_some().then_some(cut)
    };
    let (mut enough, mut too_much) = (from / 4 / step + 1, (to + step - 1) / step);
    let mut best = whole_at(enough).filter(|_| enough < too_much)?;
    while too_much - enough > 1 {
        let middle = enough.midpoint(too_much);
        match whole_at(middle) {
            Some(milder) => (best, enough) = (milder, middle),
            None => too_much = middle,
        }
    }
    Some(best)
}
