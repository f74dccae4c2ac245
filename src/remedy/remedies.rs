//! All that helps a pod and its workload: next steps, fixes and advice.

use itertools::Itertools;
use rayon::prelude::*;

use super::measures::{self, Situation};
use super::prover::Prover;
use super::trial::Case;
use super::{
    Advice, Edit, Fix, Hazard, NextStep, ObjectRef, Suggestions, advice, next_steps, search, sizing,
};
use crate::cluster::{Cluster, Kind, Object, Str};
use crate::diagnose::{Cause, Explanation, Lack, Root, Standing};
use crate::fit::{Fit, Settings};
use crate::merge::Question;
use crate::simulate::Twin;

const MOST_FIXES: usize = 6;

#[derive(Clone, Debug, Default)]
pub struct Remedies {
    /// The kubeconfig context of the attached cluster to which they apply, if not to the main one.
    pub context: Option<Str>,
    pub next_steps: Vec<NextStep>,
    /// Cures first, and the least harmful of those.
    pub fixes: Vec<Fix>,
    pub advice: Vec<Advice>,
    /// They open nodes like the others, but each has a [`Hazard`].
    pub last_resorts: Vec<Fix>,
    /// What to read where a first step has no command of its own. `None` where nothing is wrong.
    pub to_describe: Option<ObjectRef>,
    /// Its pod waits, though a node fits it.
    pub awaits_next_try: bool,
}

/// What is known of a pod's trouble beside its explanation.
#[derive(Clone, Copy)]
pub struct Trouble<'a> {
    pub cluster: &'a Cluster,
    /// What [`Twin::new`] makes of it, if that is at hand.
    pub settled: Option<&'a Twin<'a>>,
    /// Of its workload, if that is what was asked about.
    pub lack: Option<&'a Lack>,
    /// Whether the answer is anything but "all is well".
    pub is_finding: bool,

    pub suggestions: &'a Suggestions,
}

impl Remedies {
    pub fn of(explanation: &Explanation, settings: &Settings, trouble: Trouble) -> Self {
        let (roots, question) = (explanation.roots(), &explanation.placement.question);
        let source = explanation.draft.as_ref().map(|draft| &draft.source);
        let case = Case::new(explanation.fit(), settings, question, source);
        let is_about_its_next_pod = matches!(
            trouble.lack,
            None | Some(Lack::Pod(_) | Lack::NotCreated(_) | Lack::SelectsNoNode | Lack::Unmade)
        );
        // A fix for placement would seem to answer a kubelet's or a controller's refusal.
        let is_about_placement = is_about_its_next_pod
            && !trouble.suggestions.stand_alone
            && !matches!(
                explanation.cause,
                Cause::KubeletRefused { .. }
                    | Cause::NotCreated(_)
                    | Cause::Finished
                    | Cause::Terminating
                    | Cause::Deleted
            )
            && (trouble.lack.is_none() || !matches!(explanation.cause, Cause::Stalled(_)));
        let is_wrong = trouble.is_finding || explanation.standing() != Standing::Well;
        let is_in_earnest = is_wrong
            && question.switched.is_empty()
            && !matches!(explanation.cause, Cause::Running | Cause::Finished);
        let settled = || trouble.settled.map_or_else(|| Twin::new(trouble.cluster, settings), Twin::clone);
        let prover = is_in_earnest.then(|| Prover::new(trouble.cluster, settled(), explanation)).flatten();
        let heals = prover.as_ref().is_some_and(Prover::heals_by_itself);
        let mut next_steps = trouble.suggestions.steps.iter().cloned().map(NextStep::System).collect_vec();
        if !trouble.suggestions.stand_alone {
            next_steps.extend(next_steps::of(explanation, &roots, trouble.lack, heals));
        }
        // Where the twin sees no trouble, it would take any change for a cure.
        let prover = prover.filter(|_| !heals);
        let situation = prover.as_ref().map(|prover| Situation {
            cluster: trouble.cluster,
            explanation,
            roots: &roots,
            prover,
            suggestions: trouble.suggestions,
        });
        let mut remedies = Self::default();
        if is_about_placement && !next_steps.iter().any(NextStep::is_all_it_takes) {
            remedies = Self::find(case.fit, settings, question, source);
        }
        if let Some(situation) = &situation {
            remedies.prove(&case, situation);
        }
        if next_steps.iter().any(NextStep::covers_new_nodes) {
            remedies.advice.retain(|advice| !matches!(advice, Advice::AddNode { .. }));
        }
        let described =
            source.map_or_else(|| ObjectRef { kind: Kind::Pod, key: explanation.pod.key() }, ObjectRef::from);
        let exists = trouble.cluster.object(described.kind, &described.key).is_some();
        let described =
            if exists { described } else { ObjectRef { kind: Kind::Node, key: Default::default() } };
        let awaits_next_try = is_about_placement
            && heals
            && explanation.draft.is_none()
            && explanation.pod.is_waiting()
            && case.fit.fits_somewhere() == Some(true);
        Self { next_steps, to_describe: is_wrong.then_some(described), awaits_next_try, ..remedies }
    }

    fn prove(&mut self, case: &Case, situation: &Situation) {
        let prover = situation.prover;
        let prove = |fix: &mut Fix| {
            fix.proof = prover.prove(fix);
            if let Some(sized) = sizing::for_all_pods(case, prover, fix) {
                *fix = sized;
            }
        };
        self.fixes.par_iter_mut().for_each(prove);
        let mut measures = measures::find(situation, &self.fixes);
        let suggested =
            situation.suggestions.edits.iter().filter_map(|edits| Fix::opening_nothing(case, edits.clone()));
        let suggested = suggested.map(|fix| Fix { proof: prover.prove(&fix), ..fix });
        measures.extend(suggested.filter(|fix| fix.proof.as_ref().is_some_and(|proof| proof.helps)));
        // All else would mend an old pod, whose template is mended already.
        let is_outdated = situation.roots.iter().any(|root| matches!(root, Root::OutdatedPod { .. }));
        if is_outdated && measures.iter().any(Fix::cures) {
            *self = Self::default();
        }
        let all = std::mem::take(&mut self.fixes).into_iter().chain(measures);
        self.fixes = all.sorted_by_key(Fix::rank).take(MOST_FIXES).collect();
        let has_whole_cure = self
            .fixes
            .first()
            .is_some_and(|best| best.cures() && best.measure.is_some() && !best.is_drastic());
        self.advice.retain(|advice| match advice {
            Advice::AddNode { labels, .. } => {
                !has_whole_cure && prover.is_helped_by_nodes(case.pod(), labels)
            }
            _ => true,
        });
    }

    /// Whether a next step goes before the fixes.
    pub fn leads_with(&self, step: &NextStep) -> bool {
        let has_cure = self.fixes.first().is_some_and(|best| best.cures() && !best.is_drastic());
        let mends_refusal = |fix: &Fix| fix.proof.as_ref().is_some_and(|proof| proof.helps);
        let is_outdone =
            has_cure || (*step == NextStep::MendRefusal && self.fixes.first().is_some_and(mends_refusal));
        step.outranks_cures() || (step.comes_first() && !is_outdone)
    }

    /// Whether even the best fix does so much harm, or so little good, that the advice should be read first.
    pub fn leads_with_advice(&self) -> bool {
        let is_poor = |fix: &Fix| {
            fix.is_drastic()
                || fix.proof.as_ref().is_some_and(|proof| !proof.helps || !proof.worse.is_empty())
        };
        let has_something_to_do = !self.next_steps.is_empty()
            || self.advice.iter().any(|advice| !matches!(advice, Advice::Holders { .. }));
        self.fixes.first().is_none_or(|best| is_poor(best) && has_something_to_do)
    }

    /// Empty unless the pod is known to fit nowhere. `source` is the workload or manifest from which
    /// a pod that does not exist was made.
    pub fn find(fit: &Fit, settings: &Settings, question: &Question, source: Option<&Object>) -> Self {
        if fit.fits_somewhere() != Some(false) {
            return Self::default();
        }
        let case = Case::new(fit, settings, question, source);
        let (mut fixes, mut last_resorts) = search::run(&case);
        // Where no change at all gets the pod its devices, doing without them is the one fix there is.
        let lacks_only_devices =
            |fix: &Fix| fix.edits.iter().filter_map(Edit::hazard).all(|hazard| hazard == Hazard::NoDevices);
        if fixes.is_empty() && last_resorts.iter().all(lacks_only_devices) {
            fixes = std::mem::take(&mut last_resorts);
        }
        Self { advice: advice::gather(&case, &fixes), fixes, last_resorts, ..Self::default() }
    }
}
