//! What is wrong in a cluster: every workload that is not whole.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;

use super::{Answer, Held, Inquiry};
use crate::cluster::workload_of;
use crate::diagnose::{Checkup, Lack, NodeOutage, Root, Standing, not_whole};
use crate::installed;
use crate::simulate::Twin;

#[derive(Clone)]
pub struct Problem {
    pub checkup: Arc<Checkup>,
    pub since: Option<Timestamp>,
    pub answer: Answer,
    /// The dead node or zone behind it.
    pub outage: Option<NodeOutage>,
    /// Whether it ends up whole if nothing is done. `None` unless [`Incident::foresee`] has told.
    pub recovers: Option<bool>,
    pub held: Option<Held>,
}

/// One row of the opening list: a workload, all those that one outage has hit, or all that one queue
/// holds for one cause.
pub struct Incident {
    /// Only where there are several problems.
    pub outage: Option<NodeOutage>,
    /// The worst first.
    pub problems: Vec<Problem>,
}

impl Inquiry<'_> {
    /// Those that `is_wanted` picks, the worst first.
    pub fn problems(self, is_wanted: impl Fn(&Checkup) -> bool + Sync) -> Vec<Problem> {
        let mut checkups = self.doubted();
        checkups.extend(not_whole(self.cluster));
        let checkups = checkups
            .into_iter()
            .unique_by(|checkup| (checkup.kind, checkup.key.clone()))
            .filter(&is_wanted)
            .collect_vec();
        let unplaced = self.unplaced();
        let answers = checkups.into_par_iter().filter_map(|checkup| {
            self.if_queued(&checkup, &unplaced).or_else(|| self.by_checkup(checkup, &[]))
        });
        let unstarted = installed::answer().flat_map(|system| system.unstarted(self.cluster)).collect_vec();
        let unstarted = unstarted.into_par_iter().filter_map(|object| {
            let (checkup, part) =
                self.check_parts(&object).filter(|(checkup, _)| !checkup.is_whole() && is_wanted(checkup))?;
            self.if_held(&checkup, &part, &unplaced).or_else(|| self.by_parts(&object, &[]))
        });
        let mut problems: Vec<_> = answers.chain(unstarted).filter_map(Problem::new).collect();
        problems.sort_by_cached_key(|Problem { checkup, held, .. }| {
            let health = checkup.health;
            (
                held.as_ref()
                    .map(|held| (held.waits_its_turn == Some(true), held.position))
                    .filter(|(in_turn, _)| *in_turn),
                health.ready * 100 / health.wanted.max(1),
                Reverse(health.missing()),
                checkup.key.clone(),
                checkup.kind,
            )
        });
        problems
    }

    /// The workloads with pods that look well, and that an outside system knows to be stuck.
    fn doubted(self) -> Vec<Checkup> {
        let suspects =
            self.answer_all(&installed::answer().flat_map(|system| system.suspects(self)).collect_vec());
        let stuck = suspects
            .into_iter()
            .filter(|answer| answer.standing() == Standing::Stuck)
            .map(|answer| answer.explanation.pod);
        let by_workload = stuck.into_group_map_by(|pod| workload_of(self.cluster, pod));
        let checkups = by_workload.into_iter().filter_map(|((kind, key), pods)| {
            let mut checkup = Checkup::of(self.cluster, kind, &key)?;
            let doubted = pods.iter().filter(|pod| !checkup.troubled.contains(pod)).cloned().collect_vec();
            checkup.health.ready = checkup.health.ready.saturating_sub(doubted.len());
            checkup.troubled.extend(doubted);
            Some(Checkup { lack: pods.into_iter().next().map(Lack::Pod), ..checkup })
        });
        checkups.collect()
    }
}

impl Problem {
    fn new(answer: Answer) -> Option<Self> {
        let checkup = answer.checkup.clone()?;
        let since = match &checkup.lack {
            Some(Lack::Pod(pod)) => {
                let unready = pod.status().condition("Ready").and_then(|ready| ready.last_transition_time);
                unready.or(pod.deleted.get()).or_else(|| {
                    checkup.troubled.iter().chain([pod]).filter_map(|pod| pod.created.get()).min()
                })
            }
            Some(Lack::NotCreated(failure)) => failure.since,
            Some(Lack::JobFailed(end)) => end.last_transition_time,
            Some(Lack::Suspended) => answer
                .cluster
                .object(checkup.kind, &checkup.key)
                .and_then(|job| job.workload()?.metadata.creation_timestamp),
            _ => None,
        };
        let outage = answer.explanation.roots().into_iter().find_map(|root| match root {
            Root::Outage(outage) if matches!(checkup.lack, Some(Lack::Pod(_))) => Some(outage),
            _ => None,
        });
        Some(Self { checkup, since, held: answer.held(), answer, outage, recovers: None })
    }
}

impl Incident {
    /// For an outage: puts the workloads that stay short in the settled twin first.
    pub fn foresee(&mut self, settled: &Twin) {
        for problem in self.problems.iter_mut().filter(|_| self.outage.is_some()) {
            let outcome = settled.outcome(problem.checkup.kind, &problem.checkup.key);
            problem.recovers = match outcome {
                Some(outcome) => (!outcome.is_unknown()).then(|| outcome.is_whole()),
                // Nothing that is under way touches it.
                None => (problem.answer.explanation.standing() == Standing::Stuck
                    && !settled.has_skipped_backlog())
                .then_some(false),
            };
        }
        self.problems.sort_by_key(|problem| problem.recovers == Some(true));
    }

    /// Outages first, and otherwise in the order given.
    pub fn group(problems: Vec<Problem>) -> Vec<Self> {
        let place = |problem: &Problem| problem.outage.as_ref().map(|outage| outage.place().clone());
        let hit = problems.iter().filter_map(place).counts();
        let (shared, alone): (Vec<_>, Vec<_>) =
            problems.into_iter().partition(|problem| place(problem).is_some_and(|place| hit[&place] > 1));
        let outages =
            shared.into_iter().into_group_map_by(place).into_iter().sorted_by(|(a, ours), (b, theirs)| {
                (Reverse(ours.len()), a).cmp(&(Reverse(theirs.len()), b))
            });
        let outages = outages.map(|(_, problems)| Self {
            outage: problems.first().and_then(|first| first.outage.clone()),
            problems,
        });
        outages.chain(Self::by_queue(alone)).collect()
    }

    /// Each group stands where its first problem stood.
    fn by_queue(problems: Vec<Problem>) -> Vec<Self> {
        let (mut incidents, mut places) = (Vec::<Self>::new(), foldhash::HashMap::default());
        for problem in problems {
            let tag = problem.answer.findings.iter().find_map(|finding| finding.tag());
            let group = problem.held.as_ref().map(|held| (held.queue.clone(), held.waits_its_turn, tag));
            let place =
                group.map_or(incidents.len(), |group| *places.entry(group).or_insert(incidents.len()));
            match incidents.get_mut(place) {
                Some(incident) => incident.problems.push(problem),
                None => incidents.push(Self { outage: None, problems: vec![problem] }),
            }
        }
        incidents
    }
}
