//! Turns proven edits into what an operator does, since most of a pod's spec cannot change.

use itertools::{Itertools, chain};
use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, PatchOperation, TestOperation};

use super::apply::folded_requirements;
use super::edit::harm_of;
use super::edited::{EditedObject, ObjectRef, child, removal};
use super::trial::{Case, on_pod};
use super::{Action, Edit, Fate, Fix, SideEffect, owner, side_effects};
use crate::cluster::api::{ClaimTemplate, PersistentVolumeClaim};
use crate::cluster::{Cluster, Key, Kind, Object, Str, owners, pods_of};
use crate::fit::Fit;

/// The labels that the API server adds to a Job's template.
const JOB_LABELS: [&str; 4] =
    ["controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name"];
/// A command names no more pods.
const MOST_PODS_DELETED: usize = 50;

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
            ..Self::default()
        })
    }
}

impl Fix {
    /// For edits whose use only the twin can show.
    pub(super) fn opening_nothing(case: &Case, edits: Vec<Edit>) -> Option<Self> {
        let after = case.after(&edits).filter(|after| after.fitting().is_clear())?;
        Self::new(case, edits, &after)
    }
}

impl Edit {
    /// Whether the API server lets an existing pod be changed so.
    fn suits_a_live_pod(&self) -> bool {
        matches!(self, Self::Tolerate { .. } | Self::RemoveGate(_) | Self::SwitchClass { .. })
    }
}

impl Delivery {
    pub fn patch(&mut self, draft: EditedObject) {
        self.actions.push(Action::Patch(draft.target.clone(), draft.patch.clone()));
        self.drafts.push(draft);
    }

    fn recreate(&mut self, draft: EditedObject, stale: impl IntoIterator<Item = String>) {
        let patch = draft.patch.iter().cloned().chain(stale.into_iter().filter_map(|path| removal(&path)));
        self.actions.push(Action::Recreate(draft.target.clone(), patch.collect()));
        self.effects.push(SideEffect::Recreated(draft.target.clone()));
        // Every claim has this one, and it goes as soon as no pod on a node uses the claim.
        let mut finalizers: Vec<Str> = draft.read("/metadata/finalizers");
        finalizers.retain(|name| {
            !["kubernetes.io/pvc-protection", "batch.kubernetes.io/job-tracking"].contains(&name.as_str())
        });
        self.effects.extend((!finalizers.is_empty()).then_some(SideEffect::Finalizers(finalizers)));
        self.drafts.push(draft);
    }

    fn around(&mut self, case: &Case, edits: &[Edit]) -> Option<()> {
        self.actions.extend(edits.iter().filter_map(|edit| match edit.clone() {
            Edit::Uncordon(node) => Some(Action::Uncordon(vec![node])),
            Edit::LabelNode { node, key, value } => Some(Action::Label { nodes: vec![node], key, value }),
            Edit::Move { pod, .. } => Some(Action::DeletePods(vec![pod.key()])),
            _ => None,
        }));
        for draft in case.surroundings(edits)?.drafts {
            match draft.target.kind {
                Kind::Node => self.drafts.push(draft),
                _ if case.is_yet_to_be_made(&draft) => {}
                Kind::ResourceClaim | Kind::ResourceClaimTemplate => self.recreate(draft, []),
                Kind::PersistentVolumeClaim
                    if let Some((set, template)) = in_claim_template(case, &draft) =>
                {
                    let (claims, pods): (Vec<_>, _) =
                        unbound_claims(case.cluster(), &set.target.key, &template).unzip();
                    self.recreate(set, []);
                    self.actions.extend(claims.into_iter().map(Action::DeleteClaim));
                    self.actions.push(Action::DeletePods(pods));
                }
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
            case.source.iter().for_each(|source| {
                self.cron_job_above(case.cluster(), source, &|draft| {
                    on_pod(edits).try_for_each(|edit| draft.apply(edit))
                })
            });
            self.workload(case.cluster(), subject, None);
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
            if draft.target.kind != Kind::CronJob {
                self.workload(case.cluster(), draft, Some(case.pod().key()));
                return Some(());
            }
            // A CronJob's change reaches only later Jobs, so this one's pod or the Job itself gets it too.
            self.patch(draft);
            match owners.first().filter(|_| !in_place) {
                Some(job) => {
                    let draft = self.in_template(case, job, edits)?;
                    self.workload(case.cluster(), draft, None);
                }
                None => self.actions.push(Action::Patch(subject.target, subject.patch)),
            }
        }
        Some(())
    }

    /// Makes the same edit in a Job's CronJob, lest its next run have the same fault.
    pub fn cron_job_above(
        &mut self,
        cluster: &Cluster,
        job: &Object,
        edit: &dyn Fn(&mut EditedObject) -> Option<()>,
    ) {
        let owner = job
            .workload()
            .and_then(|job| job.metadata.controller())
            .filter(|owner| owner.kind == Kind::CronJob.name());
        let cron_job = owner.and_then(|owner| {
            cluster.object(Kind::CronJob, &Key::new(job.key().namespace, owner.name.clone()))
        });
        if let Some(mut draft) = cron_job.map(EditedObject::new)
            && edit(&mut draft).is_some()
        {
            self.patch(draft);
        }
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

    /// Has a changed template reach the pods. `stuck` is one that is not ready, if there is one.
    pub fn workload(&mut self, cluster: &Cluster, mut draft: EditedObject, stuck: Option<Key>) {
        let target = draft.target.clone();
        let workload = cluster.object(target.kind, &target.key).and_then(Object::workload);
        if target.kind == Kind::Job {
            let labels = JOB_LABELS.map(|key| child("/spec/template/metadata/labels", key));
            // A manifest has no selector yet, and gets one with all these labels as it is applied.
            let is_manifest = !draft.has("/spec/selector");
            let generated = labels.into_iter().filter(|path| is_manifest || draft.has(path)).collect_vec();
            let selector = (!generated.is_empty()).then(|| "/spec/selector".to_owned());
            return self.recreate(draft, chain(generated, selector));
        }
        if workload.is_some_and(|workload| workload.is_paused()) && draft.resume().is_some() {
            self.effects.push(SideEffect::Resumed(target.clone()));
        }
        let on_delete = workload.is_some_and(|workload| workload.updates_on_delete());
        let is_below_partition = !on_delete
            && workload.zip(stuck.as_ref()).is_some_and(|(set, pod)| set.keeps_outdated(&pod.name));
        if is_below_partition && draft.set("/spec/updateStrategy/rollingUpdate/partition", 0).is_some() {
            self.effects.push(SideEffect::PartitionLifted(target.clone()));
        }
        if !draft.patch.is_empty() {
            self.patch(draft);
        }
        let replaces_its_pods =
            matches!(target.kind, Kind::Deployment | Kind::Rollout | Kind::DaemonSet) && !on_delete;
        if replaces_its_pods || (target.kind == Kind::StatefulSet && !on_delete) {
            let running =
                pods_of(cluster, target.kind, &target.key).iter().filter(|pod| pod.is_ready()).count();
            self.effects.push(SideEffect::Rollout { workload: target.clone(), running });
        }
        if !replaces_its_pods && stuck.is_some() {
            self.actions.push(Action::DeletePods(unready_pods(cluster, &target, stuck)));
            self.effects.push(SideEffect::PodDeleted(target));
        }
    }
}

/// `stuck`, and the workload's pods that wait for a node.
pub(super) fn unready_pods(cluster: &Cluster, workload: &ObjectRef, stuck: Option<Key>) -> Vec<Key> {
    let pods = pods_of(cluster, workload.kind, &workload.key);
    let waiting = pods.iter().filter(|pod| pod.is_waiting() && !pod.is_terminating()).map(|pod| pod.key());
    chain(stuck, waiting).unique().take(MOST_PODS_DELETED).sorted().collect()
}

/// A StatefulSet makes a deleted claim again from its template, so the class has to change there.
/// Returns the set, and the name of that template.
fn in_claim_template(case: &Case, claim: &EditedObject) -> Option<(EditedObject, Str)> {
    let (kind, key) =
        owners(case.cluster(), case.pod()).pop().filter(|(kind, _)| *kind == Kind::StatefulSet)?;
    let mut draft = EditedObject::new(case.cluster().object(kind, &key)?);
    let name = claim.target.key.name.strip_suffix(case.pod().name.as_str())?.strip_suffix('-')?;
    let templates: Vec<ClaimTemplate> = draft.read("/spec/volumeClaimTemplates");
    let index = templates.iter().position(|template| template.metadata.name == name)?;
    draft.set(
        &format!("/spec/volumeClaimTemplates/{index}/spec/storageClassName"),
        claim.read::<Str>("/spec/storageClassName"),
    )?;
    Some((draft, name.into()))
}

/// The claims from one template that have no volume and so no data, each with the pod that waits for it.
fn unbound_claims<'a>(
    cluster: &'a Cluster,
    set: &Key,
    template: &'a str,
) -> impl Iterator<Item = (Key, Key)> + use<'a> {
    let waiting = pods_of(cluster, Kind::StatefulSet, set).into_iter().filter(|pod| pod.is_waiting());
    waiting.filter_map(move |pod| {
        let claim = Key::new(pod.namespace().clone(), format!("{template}-{}", pod.name));
        cluster.get::<PersistentVolumeClaim>(&claim)?.spec.volume_name.is_empty().then(|| (claim, pod.key()))
    })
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
