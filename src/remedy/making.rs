//! Makes a fix in the twin, by the very actions that its command holds.

use std::sync::Arc;

use itertools::Itertools;
use json_patch::PatchOperation;

use super::action::Action;
use super::edited::ObjectRef;
use super::fix::Fix;
use crate::cluster::api::{Node, UNSCHEDULABLE_TAINT};
use crate::cluster::{Cluster, Key, Kind, Object, Str};
use crate::simulate::{Deed, Twin};

impl Fix {
    /// For a what-if, which then tells how this workload ends.
    pub fn deed(&self, summary: &str, kind: Kind, workload: Key) -> Deed {
        let (fix, replicas) = (
            self.clone(),
            self.proof.as_ref().and_then(|proof| i32::try_from(proof.outcome.health.wanted).ok()),
        );
        let make = move |twin: &mut Twin| {
            fix.make(twin, replicas);
            twin.focus(kind, &workload);
        };
        Deed { summary: summary.into(), make: Arc::new(make) }
    }

    /// A workload that is known only by its pods keeps their number, `replicas`.
    pub fn make(&self, twin: &mut Twin, replicas: Option<i32>) -> Option<()> {
        self.actions.iter().try_for_each(|action| self.perform(twin, action, replicas))
    }

    fn perform(&self, twin: &mut Twin, action: &Action, replicas: Option<i32>) -> Option<()> {
        match action {
            Action::Patch(target, patch) => {
                twin.put(self.patched(twin.cluster(), target, patch, replicas)?)
            }
            Action::Resize(pod, patch) => twin.put(self.patched(
                twin.cluster(),
                &ObjectRef { kind: Kind::Pod, key: pod.clone() },
                patch,
                replicas,
            )?),
            Action::Recreate(target, patch) => {
                let mut object = self.patched(twin.cluster(), target, patch, replicas)?;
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
            Action::Outside { effect, .. } => twin.put(effect.clone()),
            Action::DeletePods(pods) => pods.iter().for_each(|pod| twin.remove(Kind::Pod, pod)),
            Action::DeleteClaim(claim) => twin.remove(Kind::PersistentVolumeClaim, claim),
            Action::DropFinalizers(pod) => twin.force_delete(pod),
            Action::RollBackToPod(set, pod) => twin.roll_back_to_pod(set.kind, &set.key, pod),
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

    fn patched(
        &self,
        cluster: &Cluster,
        target: &ObjectRef,
        patch: &[PatchOperation],
        replicas: Option<i32>,
    ) -> Option<Object> {
        let stored = cluster.object(target.kind, &target.key);
        let Some(draft) = self.drafts.iter().find(|draft| draft.target == *target) else {
            let mut document = stored?.to_json();
            json_patch::patch(&mut document, patch).ok()?;
            return target.kind.decode(document).ok();
        };
        let object = draft.object()?;
        let is_inferred = stored.is_none() && replicas.is_some() && object.workload().is_some();
        Some(match object.kind() {
            Kind::Job if is_inferred => object.with_workload(|job| job.spec.parallelism = replicas),
            _ if is_inferred => object.with_workload(|workload| workload.spec.replicas = replicas),
            _ => object,
        })
    }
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
