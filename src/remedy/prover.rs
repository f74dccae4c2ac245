//! Plays a workload with and without a fix.

use itertools::Itertools;

use super::edited::ObjectRef;
use super::fix::{Fix, Proof};
use crate::cluster::{Cluster, Kind, Labels, Object, Pod, workload_of};
use crate::diagnose::{Explanation, Stage};
use crate::simulate::{Holdup, NewNode, Outcome, Twin};

/// Dozens of fixes are played for one answer, so each scores only a few pods of a large cluster.
const SCORED_NODES: usize = 15_000;
/// A play that looks at fewer nodes than this is repeated in other orders, and the worst counts.
const CHEAP: usize = 3_000;
const PLAYS: u64 = 3;
const MOST_NEW_NODES: usize = 20;

pub(super) struct Prover<'a> {
    start: Twin<'a>,
    pub subject: ObjectRef,
    /// What is still to be applied, if it is no object of the cluster.
    manifest: Option<Object>,
    /// How it ends if it is left alone.
    pub baseline: Outcome,
}

impl<'a> Prover<'a> {
    /// `settled` is what [`Twin::new`] makes of the cluster.
    pub fn new(cluster: &Cluster, settled: Twin<'a>, explanation: &Explanation) -> Option<Self> {
        let source = explanation.draft.as_ref().map(|draft| &draft.source);
        let (kind, key) = match source {
            Some(workload) if workload.kind() != Kind::Pod => (workload.kind(), workload.key()),
            _ => workload_of(cluster, &explanation.pod),
        };
        let manifest =
            source.filter(|source| cluster.object(source.kind(), &source.key()) != Some(source)).cloned();
        let mut start = settled.taking_doubt_for_no().scoring_at_most(SCORED_NODES);
        if manifest.is_none() {
            start.focus(kind, &key);
            start.settle();
            start.begin();
        }
        let subject = ObjectRef { kind, key };
        let mut alone = start.clone();
        finish(&mut alone, &subject, manifest.as_ref());
        let baseline = alone.outcome(kind, &subject.key).filter(|outcome| !outcome.is_unknown())?;
        Some(Self { start, subject, manifest, baseline })
    }

    pub fn heals_by_itself(&self) -> bool {
        self.baseline.is_whole() && self.baseline.health.wanted > 0
    }

    pub fn prove(&self, fix: &Fix) -> Option<Proof> {
        let mut changed = self.start.clone();
        let inferred = i32::try_from(self.baseline.health.wanted).ok().filter(|_| self.manifest.is_none());
        fix.make(&mut changed, inferred)?;
        let is_applied = fix
            .drafts
            .iter()
            .any(|draft| self.manifest.as_ref().is_some_and(|manifest| draft.target == manifest.into()));
        let play = |number| {
            let mut twin = changed.play(number);
            finish(&mut twin, &self.subject, self.manifest.as_ref().filter(|_| !is_applied));
            (self.judge(&twin), twin.effort())
        };
        let (first, effort) = play(0);
        let first = first?;
        let others =
            (1..PLAYS).take_while(|_| effort < CHEAP && first.cures()).filter_map(|number| play(number).0);
        let worse = others.into_iter().find(|proof| !proof.cures());
        worse.or(Some(first))
    }

    /// Whether new nodes with these labels would bring the workload nearer to whole.
    pub fn is_helped_by_nodes(&self, pod: &Pod, labels: &Labels) -> bool {
        let mut twin = self.start.clone();
        let pattern = NewNode::for_pod(twin.cluster(), pod, labels);
        twin.add_nodes(&pattern, "node", self.baseline.health.missing().clamp(1, MOST_NEW_NODES));
        finish(&mut twin, &self.subject, self.manifest.as_ref());
        self.judge(&twin).is_none_or(|proof| proof.helps)
    }

    fn judge(&self, twin: &Twin) -> Option<Proof> {
        if twin.caveats().iter().any(|caveat| matches!(caveat, crate::simulate::Caveat::Queue(_))) {
            return None;
        }
        let outcome =
            twin.outcome(self.subject.kind, &self.subject.key).filter(|outcome| !outcome.is_unknown())?;
        let (before, is_daemon) = (&self.baseline, outcome.kind == Kind::DaemonSet);
        let stage = |outcome: &Outcome| outcome.holdup.as_ref().map(Holdup::stage);
        // Going back makes the old pods the updated ones, though it can create no more than before.
        let is_only_undone = !outcome.is_rolling && stage(&outcome) == Some(Stage::Admission);
        let helps = (outcome.health.ready > 0
            && (outcome.is_whole() || outcome.health.missing() < before.health.missing()))
            || (!is_daemon && outcome.updated > before.updated && !is_only_undone)
            || (stage(before) == Some(Stage::Admission) && stage(&outcome) == Some(Stage::Scheduler));
        let others = twin
            .outcomes()
            .filter(|other| other.is_worse() && (other.kind, &other.key) != (outcome.kind, &outcome.key));
        Some(Proof { helps, worse: others.sorted_by(|a, b| a.key.cmp(&b.key)).collect(), outcome })
    }
}

fn finish(twin: &mut Twin, ObjectRef { kind, key }: &ObjectRef, manifest: Option<&Object>) {
    twin.apply(manifest.map_or(&[], std::slice::from_ref));
    if *kind == Kind::CronJob {
        twin.run_now(key)
    } else {
        twin.focus(*kind, key)
    }
    twin.settle();
}
