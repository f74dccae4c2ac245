//! Makes a fix in the twin, by the very actions that its command holds.

use itertools::Itertools;
use json_patch::PatchOperation;

use super::action::Action;
use super::edited::ObjectRef;
use super::fix::{Fix, Proof};
use crate::cluster::api::{Node, UNSCHEDULABLE_TAINT};
use crate::cluster::{Cluster, Kind, Labels, Object, Pod, Str, workload_of};
use crate::diagnose::Explanation;
use crate::fit::Settings;
use crate::simulate::{NewNode, Outcome, Twin};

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
    pub fn new(cluster: &Cluster, settings: &'a Settings, explanation: &Explanation) -> Option<Self> {
        let source = explanation.draft.as_ref().map(|draft| &draft.source);
        let (kind, key) = match source {
            Some(workload) if workload.kind() != Kind::Pod => (workload.kind(), workload.key()),
            _ => workload_of(cluster, &explanation.pod),
        };
        let manifest =
            source.filter(|source| cluster.object(source.kind(), &source.key()) != Some(source)).cloned();
        let mut start = Twin::new(cluster, settings).scoring_at_most(SCORED_NODES);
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
        fix.actions.iter().try_for_each(|action| self.perform(&mut changed, action, fix))?;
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
        let outcome =
            twin.outcome(self.subject.kind, &self.subject.key).filter(|outcome| !outcome.is_unknown())?;
        let (before, is_daemon) = (&self.baseline, outcome.kind == Kind::DaemonSet);
        let helps = outcome.health.missing() < before.health.missing()
            || (outcome.is_whole() && outcome.health.ready > 0)
            || (!is_daemon && outcome.updated > before.updated);
        let others = twin
            .outcomes()
            .filter(|other| other.is_worse() && (other.kind, &other.key) != (outcome.kind, &outcome.key));
        Some(Proof { helps, worse: others.sorted_by(|a, b| a.key.cmp(&b.key)).collect(), outcome })
    }

    fn perform(&self, twin: &mut Twin, action: &Action, fix: &Fix) -> Option<()> {
        match action {
            Action::Patch(target, patch) => twin.put(self.patched(twin.cluster(), target, patch, fix)?),
            Action::Resize(pod, patch) => twin.put(self.patched(
                twin.cluster(),
                &ObjectRef { kind: Kind::Pod, key: pod.clone() },
                patch,
                fix,
            )?),
            Action::Recreate(target, patch) => {
                let mut object = self.patched(twin.cluster(), target, patch, fix)?;
                if let Object::Pod(pod) = &object
                    && patch.iter().any(|operation| operation.path() == "/spec/nodeName")
                {
                    object = pod.edited(|manifest| manifest.spec.node_name = Str::default()).into();
                }
                if target.kind != Kind::StatefulSet {
                    twin.remove(target.kind, &target.key);
                }
                twin.put(object);
            }
            Action::DeletePods(pods) => pods.iter().for_each(|pod| twin.remove(Kind::Pod, pod)),
            Action::DeleteClaim(claim) => twin.remove(Kind::PersistentVolumeClaim, claim),
            Action::DropFinalizers(pod) => twin.force_delete(pod),
            Action::RollBack(deployment, set) => twin.roll_back(deployment, set),
            Action::Uncordon(nodes) => edit_nodes(twin, nodes, |node| {
                node.spec.unschedulable = false;
                node.spec.taints.retain(|taint| taint.key != UNSCHEDULABLE_TAINT);
            }),
            Action::Label { nodes, key, value } => {
                edit_nodes(twin, nodes, |node| node.metadata.labels.insert(key.clone(), value.clone()))
            }
            Action::Taint(node, taint) => {
                edit_nodes(twin, std::slice::from_ref(node), |node| node.spec.taints.push(taint.clone()))
            }
            Action::Untaint { nodes, taint, .. } => {
                edit_nodes(twin, nodes, |node| {
                    node.spec
                        .taints
                        .retain(|other| (&other.key, &other.effect) != (&taint.key, &taint.effect))
                });
            }
        }
        Some(())
    }

    /// A workload that is known only by its pods keeps their number.
    fn patched(
        &self,
        cluster: &Cluster,
        target: &ObjectRef,
        patch: &[PatchOperation],
        fix: &Fix,
    ) -> Option<Object> {
        let stored = cluster.object(target.kind, &target.key);
        let Some(draft) = fix.drafts.iter().find(|draft| draft.target == *target) else {
            let mut document = stored?.to_json();
            json_patch::patch(&mut document, patch).ok()?;
            return target.kind.decode(document).ok();
        };
        let (object, wanted) = (draft.object()?, i32::try_from(self.baseline.health.wanted).ok());
        let is_inferred = stored.is_none() && self.manifest.is_none() && object.workload().is_some();
        Some(match object.kind() {
            Kind::Job if is_inferred => object.with_workload(|job| job.spec.parallelism = wanted),
            _ if is_inferred => object.with_workload(|workload| workload.spec.replicas = wanted),
            _ => object,
        })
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

fn edit_nodes(twin: &mut Twin, names: &[Str], edit: impl Fn(&mut Node)) {
    let mut nodes = names
        .iter()
        .filter_map(|name| twin.cluster().nodes().find(name))
        .map(|host| Node::clone(&host.node))
        .collect_vec();
    nodes.iter_mut().for_each(edit);
    twin.put_nodes(nodes);
}
