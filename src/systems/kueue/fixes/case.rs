//! Judges the work again, with some objects changed.

use std::sync::Arc;

use crate::cluster::{Cluster, Object, Stored};
use crate::remedy::{EditedObject, Proposal};
use crate::systems::kueue::api::Workload;
use crate::systems::kueue::applicant::Desk;
use crate::systems::kueue::books::Books;
use crate::systems::kueue::verdict::{State, Verdict};
use crate::systems::kueue::words;
use crate::systems::kueue::work::Work;

/// A change that evicts ranks behind any that does not.
const HARM_OF_EVICTING: u32 = 20;

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub cluster: &'a Cluster,
    pub books: &'a Books,
    /// The job or the pod.
    pub object: &'a Object,
    pub verdict: &'a Verdict,
}

pub(super) fn idea(summary: String, risk: Option<&str>, harm: u32, patches: Vec<EditedObject>) -> Proposal {
    Proposal { summary, risk: risk.map(String::from), harm, patches, ..Proposal::default() }
}

/// `None` where there is no such object, or the edit finds nothing to change.
pub(super) fn patch(
    object: Option<&Object>,
    edit: impl FnOnce(&mut EditedObject) -> Option<()>,
) -> Option<EditedObject> {
    let mut draft = EditedObject::new(object?);
    edit(&mut draft).map(|()| draft)
}

impl Case<'_> {
    pub(super) fn after(self, patches: &[EditedObject]) -> Option<Verdict> {
        let (mut cluster, mut register, mut work) =
            (self.cluster.clone(), self.books.register.clone(), self.verdict.work.clone());
        for object in patches.iter().map(EditedObject::object) {
            let object = object?;
            if let Some(workload) = Workload::within(&object) {
                work = Arc::new(Work::of(&cluster, workload));
                register.put(work.clone());
            } else if (object.kind(), object.key()) == (self.object.kind(), self.object.key()) {
                work = Desk { cluster: &cluster, register: &register }
                    .work_for(&object, work.workload.is_none())?;
            } else {
                cluster.put(object);
            }
        }
        Some(Verdict::of(&cluster, &Books::new(&cluster, register), work))
    }

    pub(super) fn gets_quota(self, patches: &[EditedObject]) -> bool {
        self.after(patches).is_some_and(|verdict| matches!(verdict.state, State::GetsQuota(_)))
    }

    /// `None` unless the work then gets its quota. It says whom that evicts.
    pub(super) fn proposal(self, mut idea: Proposal) -> Option<Proposal> {
        let verdict =
            self.after(&idea.patches).filter(|verdict| matches!(verdict.state, State::GetsQuota(_)))?;
        if !verdict.victims().is_empty() {
            let evicts = format!("It evicts {}.", words::names(verdict.victims()));
            idea.risk = Some(idea.risk.map_or_else(|| evicts.clone(), |risk| format!("{evicts} {risk}")));
            idea.harm += HARM_OF_EVICTING;
        }
        Some(idea)
    }
}
