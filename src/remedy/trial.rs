//! Proves edits: makes their patches, applies those to a copy of the cluster, and asks `fit` again.

use std::sync::Arc;

use itertools::chain;

use super::edited::{EditedObject, ObjectChange, ObjectRef};
use super::{Edit, Holder};
use crate::cluster::{Cluster, Key, Kind, Object, Pod};
use crate::fit::{Fit, Settings};
use crate::merge::{Blueprint, Question};

/// A pod that fits nowhere.
pub(super) struct Case<'a> {
    pub fit: &'a Fit,
    pub settings: &'a Settings,
    pub question: &'a Question,
    pub source: Option<&'a Object>,
}

/// What edits do to the objects around the pod.
#[derive(Default)]
pub(super) struct Surroundings {
    pub drafts: Vec<EditedObject>,
    pub deletions: Vec<ObjectChange>,
}

impl Edit {
    /// The object that it changes, unless that is the pod.
    pub(super) fn target(&self) -> Option<ObjectRef> {
        let (kind, key) = match (self, self.holder()) {
            (_, Some(Holder::Class(name))) => (Kind::SchedulingClass, Key::global(name.clone())),
            (Self::SwitchStorageClass { claim, .. }, _) => (Kind::PersistentVolumeClaim, claim.clone()),
            (Self::Uncordon(node) | Self::LabelNode { node, .. }, _) => {
                (Kind::Node, Key::global(node.clone()))
            }
            (Self::ChangeRequest { claim, .. }, _) => (Kind::ResourceClaim, claim.clone()),
            (Self::Move { pod, .. }, _) => (Kind::Pod, pod.key()),
            _ => return None,
        };
        Some(ObjectRef { kind, key })
    }

    /// That object, after the template that it is made from.
    fn targets(&self) -> impl Iterator<Item = ObjectRef> {
        let template = if let Self::ChangeRequest { template, .. } = self { template.clone() } else { None };
        chain(template.map(|key| ObjectRef { kind: Kind::ResourceClaimTemplate, key }), self.target())
    }
}

pub(super) fn on_pod(edits: &[Edit]) -> impl Iterator<Item = &Edit> + Clone {
    edits.iter().filter(|edit| edit.target().is_none())
}

impl<'a> Case<'a> {
    pub fn new(
        fit: &'a Fit,
        settings: &'a Settings,
        question: &'a Question,
        source: Option<&'a Object>,
    ) -> Self {
        Self { fit, settings, question, source }
    }

    pub fn cluster(&self) -> &'a Cluster {
        self.fit.cluster()
    }

    pub fn pod(&self) -> &'a Arc<Pod> {
        &self.question.pod
    }

    /// The pod's own part of the edits, made in the pod or in what it is made from.
    pub fn subject(&self, edits: &[Edit]) -> Option<EditedObject> {
        let mut draft = EditedObject::new(self.source.unwrap_or(&Object::Pod(self.pod().clone())));
        on_pod(edits).try_for_each(|edit| draft.apply(edit))?;
        Some(draft)
    }

    pub fn surroundings(&self, edits: &[Edit]) -> Option<Surroundings> {
        let mut all = Surroundings::default();
        for (edit, target) in edits.iter().flat_map(|edit| edit.targets().map(move |target| (edit, target))) {
            if let Edit::Move { attachments, .. } = edit {
                let attached =
                    attachments.iter().map(|key| ObjectChange::deletion(Kind::VolumeAttachment, key.clone()));
                all.deletions.extend(chain([ObjectChange::deletion(target.kind, target.key)], attached));
            } else if let Some(draft) = all.drafts.iter_mut().find(|draft| draft.target == target) {
                draft.apply(edit)?;
            } else {
                let mut draft = EditedObject::new(self.cluster().object(target.kind, &target.key)?);
                draft.apply(edit)?;
                all.drafts.push(draft);
            }
        }
        Some(all)
    }

    /// A claim that its template will produce along with the pod.
    pub fn is_yet_to_be_made(&self, draft: &EditedObject) -> bool {
        let mut made = self.pod().status().resource_claim_statuses.iter();
        draft.target.kind == Kind::ResourceClaim
            && self.pod().uid.is_empty()
            && self.source.is_some()
            && made.any(|made| made.resource_claim_name == draft.target.key.name)
    }

    pub fn changes(&self, edits: &[Edit]) -> Option<Vec<ObjectChange>> {
        let (subject, around) = (self.subject(edits)?, self.surroundings(edits)?);
        let patched = chain([&subject], &around.drafts)
            .filter(|draft| !draft.patch.is_empty() && !self.is_yet_to_be_made(draft));
        Some(patched.map(EditedObject::change).chain(around.deletions).collect())
    }

    /// `None` where an edit finds nothing to change.
    pub fn after(&self, edits: &[Edit]) -> Option<Fit> {
        let (around, mut cluster) = (self.surroundings(edits)?, self.cluster().clone());
        for draft in &around.drafts {
            cluster.put(draft.object()?);
        }
        for deletion in &around.deletions {
            cluster.remove(deletion.kind, &deletion.key());
        }
        if on_pod(edits).next().is_none() {
            return Some(Fit::new(&cluster, self.settings, self.question));
        }
        match self.subject(edits)?.object()? {
            Object::Pod(pod) if self.source.is_none() => {
                Some(Fit::new(&cluster, self.settings, &Question { pod, ..self.question.clone() }))
            }
            source => {
                let made = Blueprint::of(&source)?.next_pod(&cluster);
                let question = Question { switched: self.question.switched.clone(), ..made.question };
                Some(Fit::new(&made.cluster, self.settings, &question))
            }
        }
    }
}
