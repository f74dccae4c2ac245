//! Turns proven edits into what an operator does, since most of a pod's spec cannot change.

use itertools::{Itertools, chain};
use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, PatchOperation, TestOperation};

use super::apply::folded_requirements;
use super::edit::harm_of;
use super::edited::{EditedObject, ObjectRef, child, removal};
use super::trial::{Case, on_pod};
use super::{Action, Edit, Fate, Fix, SideEffect, owner, side_effects};
use crate::cluster::{Key, Kind, Object, Str, owners, pods_of};
use crate::fit::Fit;

/// The labels by which a Job's generated selector finds its pods.
const JOB_UID_LABELS: [&str; 2] = ["controller-uid", "batch.kubernetes.io/controller-uid"];

#[derive(Default)]
pub(super) struct Delivery {
    pub actions: Vec<Action>,
    pub drafts: Vec<EditedObject>,
    pub effects: Vec<SideEffect>,
}

impl Fix {
    /// `None` where no object that an operator could change holds what the edits change.
    pub(super) fn new(case: &Case, edits: Vec<Edit>, after: &Fit) -> Option<Self> {
        let mut delivery = Delivery::default();
        delivery.around(case, &edits)?;
        if on_pod(&edits).next().is_some() {
            delivery.on_pod(case, &edits)?;
        }
        let Delivery { actions, drafts, effects: of_delivery } = delivery;
        let mut effects = chain(side_effects::of(case, &edits, &drafts, after), of_delivery).collect_vec();
        effects.sort_by_key(|effect| !effect.is_risk());
        let only_swaps_replicas = edits.iter().any(|edit| {
            matches!(edit, Edit::Move { pod, .. } if pod.controller() == case.pod().controller()
                && effects.contains(&SideEffect::Moved { pod: pod.key(), fate: Fate::Stranded }))
        });
        if only_swaps_replicas {
            return None;
        }
        let opened = after.cluster().nodes().sorted(after.fitting());
        Some(Self {
            harm: harm_of(&edits).saturating_add_signed(effects.iter().map(SideEffect::harm).sum()),
            opens: opened.iter().map(|host| host.name().clone()).collect(),
            changes: case.changes(&edits)?,
            edits,
            actions,
            drafts,
            effects,
        })
    }
}

impl Edit {
    /// Whether the API server lets an existing pod be changed so.
    fn suits_a_live_pod(&self) -> bool {
        matches!(self, Self::Tolerate { .. } | Self::RemoveGate(_) | Self::SwitchClass { .. })
    }
}

impl Delivery {
    fn patch(&mut self, draft: EditedObject) {
        self.actions.push(Action::Patch(draft.target.clone(), draft.patch.clone()));
        self.drafts.push(draft);
    }

    fn recreate(&mut self, draft: EditedObject, stale: impl IntoIterator<Item = String>) {
        let patch = draft.patch.iter().cloned().chain(stale.into_iter().filter_map(|path| removal(&path)));
        self.actions.push(Action::Recreate(draft.target.clone(), patch.collect()));
        self.effects.push(SideEffect::Recreated(draft.target.clone()));
        self.drafts.push(draft);
    }

    fn around(&mut self, case: &Case, edits: &[Edit]) -> Option<()> {
        self.actions.extend(edits.iter().filter_map(|edit| match edit.clone() {
            Edit::Uncordon(node) => Some(Action::Uncordon(node)),
            Edit::LabelNode { node, key, value } => Some(Action::Label { node, key, value }),
            Edit::Move { pod, .. } => Some(Action::DeletePod(pod.key())),
            _ => None,
        }));
        for draft in case.surroundings(edits)?.drafts {
            match draft.target.kind {
                Kind::Node => self.drafts.push(draft),
                _ if case.is_yet_to_be_made(&draft) => {}
                Kind::ResourceClaim | Kind::ResourceClaimTemplate => self.recreate(draft, []),
                Kind::PersistentVolumeClaim if draft.before["spec"]["storageClassName"].is_string() => {
                    self.recreate(draft, []);
                }
                _ => self.patch(draft),
            }
        }
        Some(())
    }

    fn on_pod(&mut self, case: &Case, edits: &[Edit]) -> Option<()> {
        let subject = case.subject(edits)?;
        if case.source.is_some() && subject.read::<Str>("/metadata/uid").is_empty() {
            self.effects.push(SideEffect::NotApplied(subject.target.clone()));
        }
        if subject.target.kind != Kind::Pod {
            self.workload(case, subject, None);
            return Some(());
        }
        let owners = owners(case.cluster(), case.pod())
            .into_iter()
            .map(|(kind, key)| ObjectRef { kind, key })
            .collect_vec();
        let in_place = on_pod(edits).all(Edit::suits_a_live_pod);
        // A gate is there to be taken off the pod, and a Job's template cannot change.
        let only_gates = on_pod(edits).all(|edit| matches!(edit, Edit::RemoveGate(_)));
        let has_template = owners.last().is_some_and(|top| top.kind != Kind::Job);
        if in_place && (only_gates || !has_template) {
            self.patch(subject);
        } else if owners.is_empty() {
            let mut stale = folded_requirements(&subject.after, "");
            // A pod that was lifted off its node for the question would otherwise go straight back.
            let is_lifted =
                case.source.is_none() && case.cluster().object(Kind::Pod, &subject.target.key).is_none();
            stale.extend(is_lifted.then(|| "/spec/nodeName".to_owned()));
            self.recreate(subject, stale);
        } else {
            let draft = owners.iter().rev().find_map(|target| self.in_template(case, target, edits))?;
            // A CronJob's change reaches only later Jobs, so the pod gets it too where it can.
            let mends_pod = in_place && draft.target.kind == Kind::CronJob;
            self.workload(case, draft, (!mends_pod).then(|| case.pod().key()));
            self.actions.extend(mends_pod.then_some(Action::Patch(subject.target, subject.patch)));
        }
        Some(())
    }

    /// The edits made in a workload's template, if it holds all that they change.
    fn in_template(&mut self, case: &Case, target: &ObjectRef, edits: &[Edit]) -> Option<EditedObject> {
        let seen = case.cluster().object(target.kind, &target.key).filter(|object| {
            object.workload().is_some_and(|workload| !workload.template().spec.containers.is_empty())
        });
        let mut draft = seen.map(EditedObject::new).or_else(|| owner::inferred(target, case.pod()))?;
        let is_outdated = seen.is_some_and(|object| is_outdated(case, object));
        for edit in on_pod(edits) {
            let mut edited = draft.clone();
            match edited.apply(edit) {
                Some(()) => draft = edited,
                // A webhook may have put the gate there.
                None if is_outdated || matches!(edit, Edit::RemoveGate(_)) => {}
                None => return None,
            }
        }
        if is_outdated || seen.is_some_and(|object| has_moved_on(case, object)) {
            self.effects.push(SideEffect::OutdatedPod(target.clone()));
        }
        if seen.is_none() {
            let widened = draft.patch.iter().map(|operation| widened(&draft, operation)).dedup();
            draft.patch = chain(name_tests(&draft), widened).collect();
            self.effects.push(SideEffect::TemplateUnseen(target.clone()));
        }
        Some(draft)
    }

    /// `stuck` is the pod that waits, if one does.
    fn workload(&mut self, case: &Case, draft: EditedObject, stuck: Option<Key>) {
        let target = draft.target.clone();
        let workload = case.cluster().object(target.kind, &target.key).and_then(Object::workload);
        if target.kind == Kind::Job {
            let labels = JOB_UID_LABELS.map(|key| child("/spec/template/metadata/labels", key));
            let generated = labels.into_iter().filter(|path| draft.has(path)).collect_vec();
            let selector = (!generated.is_empty()).then(|| "/spec/selector".to_owned());
            return self.recreate(draft, chain(generated, selector));
        }
        if !draft.patch.is_empty() {
            self.patch(draft);
        }
        let replaces_its_pods = match target.kind {
            Kind::Deployment => true,
            Kind::DaemonSet => {
                workload.is_none_or(|workload| workload.spec.update_strategy.kind != "OnDelete")
            }
            _ => false,
        };
        let rolls = replaces_its_pods
            || (target.kind == Kind::StatefulSet
                && workload.is_none_or(|workload| workload.spec.update_strategy.kind != "OnDelete"));
        if rolls {
            let running = pods_of(case.cluster(), target.kind, &target.key)
                .iter()
                .filter(|pod| pod.node.is_some())
                .count();
            self.effects.push(SideEffect::Rollout { workload: target.clone(), running });
        }
        match (target.kind, stuck) {
            (Kind::CronJob, Some(_)) => self.effects.push(SideEffect::NextRun(target)),
            (_, Some(pod)) if !replaces_its_pods => {
                self.actions.push(Action::DeletePod(pod));
                self.effects.push(SideEffect::PodDeleted(target));
            }
            _ => {}
        }
    }
}

/// Whether a Deployment's or CronJob's template differs from that of the pod's own controller.
fn has_moved_on(case: &Case, top: &Object) -> bool {
    let direct = owners(case.cluster(), case.pod()).into_iter().next();
    let direct = direct.and_then(|(kind, key)| case.cluster().object(kind, &key)?.workload());
    let direct = direct.filter(|workload| !workload.template().spec.containers.is_empty());
    direct.zip(top.workload()).is_some_and(|(direct, top)| direct.template().spec != top.template().spec)
}

/// A StatefulSet does not replace a pod that never started, even once its template is mended.
fn is_outdated(case: &Case, owner: &Object) -> bool {
    let Object::StatefulSet(set) = owner else { return false };
    let (newest, current) =
        (&set.status.update_revision, case.pod().labels().get("controller-revision-hash"));
    !newest.is_empty() && current.is_some_and(|revision| revision != newest)
}

/// Admission may have given the pod its requests and tolerations, so that an unseen template has
/// no such list to reach into.
fn widened(draft: &EditedObject, operation: &PatchOperation) -> PatchOperation {
    let is_filled =
        |list: &&Pointer| ["/requests", "/tolerations"].iter().any(|name| list.as_str().ends_with(name));
    let whole = operation.path().parent().filter(is_filled).and_then(|list| {
        Some(AddOperation { path: list.to_buf(), value: draft.after.pointer(list.as_str())?.clone() })
    });
    whole.map_or_else(|| operation.clone(), PatchOperation::Add)
}

/// Makes a patch fail where an injected container has shifted the positions that it relies on.
fn name_tests(draft: &EditedObject) -> Vec<PatchOperation> {
    let is_patched =
        |path: &str| draft.patch.iter().any(|op| op.path().as_str().starts_with(&format!("{path}/")));
    let patched = draft.containers().filter(|(path, _)| is_patched(path));
    let tests = patched.filter_map(|(path, container)| {
        let path = PointerBuf::parse(format!("{path}/name")).ok()?;
        Some(PatchOperation::Test(TestOperation { path, value: container.name.as_str().into() }))
    });
    tests.collect()
}
