//! The measures that might cure a workload. The twin decides which do.

mod admission;
mod nodes;
mod rollout;
mod surroundings;

use itertools::chain;

use super::action::Action;
use super::delivery::Delivery;
use super::edited::{EditedObject, ObjectRef};
use super::fix::Fix;
use super::measure::Measure;
use super::prover::Prover;
use super::side_effects::{SideEffect, managed};
use super::suggestions::{Proposal, Suggestions};
use crate::cluster::api::Workload;
use crate::cluster::{Cluster, Key, Kind, Object, Pod};
use crate::diagnose::{Explanation, Root};

pub(super) struct Situation<'a> {
    pub cluster: &'a Cluster,
    pub explanation: &'a Explanation,
    pub roots: &'a [Root],
    pub prover: &'a Prover<'a>,
    pub suggestions: &'a Suggestions,
}

/// Each with its proof, and only those that help. `fixes` are those of the pod, which show what stands in its way.
pub(super) fn find(situation: &Situation, fixes: &[Fix]) -> Vec<Fix> {
    let own = (!situation.suggestions.stand_alone).then(|| {
        chain!(
            rollout::measures(situation),
            admission::measures(situation),
            nodes::measures(situation, fixes),
            surroundings::measures(situation)
        )
    });
    let proposed = situation.suggestions.proposals.iter().map(|proposal| situation.by_proposal(proposal));
    let all = chain(own.into_iter().flatten(), proposed);
    all.filter(|fix| fix.proof.as_ref().is_none_or(|proof| proof.helps)).collect()
}

impl Situation<'_> {
    fn pod(&self) -> &Pod {
        &self.explanation.pod
    }

    /// The workload, or the manifest, if podfit has it.
    fn object(&self) -> Option<&Object> {
        let ObjectRef { kind, key } = &self.prover.subject;
        self.explanation.draft.as_ref().map(|draft| &draft.source).or_else(|| self.cluster.object(*kind, key))
    }

    fn workload(&self, kind: Kind) -> Option<&Workload> {
        self.object().filter(|object| object.kind() == kind)?.workload()
    }

    fn proven(&self, measure: Measure, Delivery { actions, drafts, mut effects }: Delivery) -> Fix {
        effects.extend(drafts.iter().filter_map(|draft| managed(draft, None)));
        effects.sort_by_key(|effect| !effect.is_risk());
        let mut fix =
            Fix { harm: measure.harm(), measure: Some(measure), actions, drafts, effects, ..Fix::default() };
        fix.proof = self.prover.prove(&fix);
        fix
    }

    fn by_actions(&self, measure: Measure, actions: impl IntoIterator<Item = Action>) -> Fix {
        self.proven(measure, Delivery { actions: actions.into_iter().collect(), ..Delivery::default() })
    }

    fn by_proposal(&self, proposal: &Proposal) -> Fix {
        let mut delivery = Delivery::default();
        for draft in &proposal.patches {
            let is_stored = self.cluster.object(draft.target.kind, &draft.target.key).is_some();
            delivery.effects.extend((!is_stored).then(|| SideEffect::NotApplied(draft.target.clone())));
            delivery.patch(draft.clone());
        }
        delivery.actions.extend(proposal.actions.iter().cloned());
        self.proven(Measure::System(proposal.clone()), delivery)
    }

    /// `then` follows the patch.
    fn by_patch(
        &self,
        measure: Measure,
        object: &Object,
        edit: impl FnOnce(&mut EditedObject) -> Option<()>,
        then: Option<Action>,
    ) -> Option<Fix> {
        let (mut draft, mut delivery) = (EditedObject::new(object), Delivery::default());
        edit(&mut draft)?;
        delivery.patch(draft);
        delivery.actions.extend(then);
        Some(self.proven(measure, delivery))
    }

    /// With all that it takes for a change of the template to reach the pods.
    fn by_template(&self, measure: Measure, edit: impl Fn(&mut EditedObject) -> Option<()>) -> Option<Fix> {
        let object = self.object().filter(|object| object.workload().is_some())?;
        let (mut draft, mut delivery) = (EditedObject::new(object), Delivery::default());
        edit(&mut draft)?;
        delivery.cron_job_above(self.cluster, object, &edit);
        delivery.workload(self.cluster, draft, self.stuck());
        Some(self.proven(measure, delivery))
    }

    /// The pod, if it exists.
    fn stuck(&self) -> Option<Key> {
        self.explanation.draft.is_none().then(|| self.pod().key())
    }
}
