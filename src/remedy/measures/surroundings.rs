//! Measures on what is around a workload: its volumes, its namespace, and other pods.

use std::sync::Arc;

use itertools::chain;
use serde_json::json;

use super::Situation;
use crate::cluster::api::{NODE_SELECTOR_ANNOTATION, SELECTED_NODE_ANNOTATION};
use crate::cluster::{Key, Kind, Object, Pod, Str};
use crate::diagnose::Root;
use crate::remedy::action::Action;
use crate::remedy::delivery::{Delivery, unready_pods};
use crate::remedy::edited::{EditedObject, child};
use crate::remedy::fix::Fix;
use crate::remedy::measure::Measure;
use crate::simulate::Holdup;

pub(super) fn measures(situation: &Situation) -> Vec<Fix> {
    let (cluster, annotation) = (situation.cluster, |name| child("/metadata/annotations", name));
    let of_roots = situation.roots.iter().filter_map(|root| match root {
        Root::ReleasedVolume { claim, volume } => {
            let object = cluster.object(Kind::PersistentVolume, &Key::global(volume.clone()))?;
            // Without a uid it stays reserved, and binds to whichever claim has the name.
            let reserve = |draft: &mut EditedObject| {
                draft.set("/spec/claimRef", json!({ "namespace": claim.namespace, "name": claim.name }))
            };
            situation.by_patch(
                Measure::FreeVolume { volume: volume.clone(), claim: claim.name.clone() },
                object,
                reserve,
                None,
            )
        }
        Root::NodeOfClaimGone { claim, node, is_bound: false } => {
            let (measure, object) = (
                Measure::ForgetNode { claim: claim.name.clone(), node: node.clone() },
                cluster.object(Kind::PersistentVolumeClaim, claim)?,
            );
            situation.by_patch(
                measure,
                object,
                |draft| draft.remove(&annotation(SELECTED_NODE_ANNOTATION)),
                None,
            )
        }
        Root::NamespaceSelector(_) => {
            let name = situation.pod().namespace();
            let object = cluster
                .object(Kind::Namespace, &Key::global(name.clone()))
                .filter(|_| situation.pod().controller().is_some())?;
            let stuck = unready_pods(cluster, &situation.prover.subject, situation.stuck());
            // An empty one also sets aside the cluster's default.
            let clear = |draft: &mut EditedObject| draft.set(&annotation(NODE_SELECTOR_ANNOTATION), "");
            situation.by_patch(
                Measure::ClearNamespaceSelector(name.clone()),
                object,
                clear,
                (!stuck.is_empty()).then_some(Action::DeletePods(stuck)),
            )
        }
        Root::DeferredResize { pod, resource, .. } => undo_resize(situation, pod, resource),
        Root::Terminating { pod, is_overdue: true } => drop_finalizers(situation, pod),
        _ => None,
    });
    let own = match &situation.prover.baseline.holdup {
        Some(Holdup::Terminating(pod)) => drop_finalizers(situation, pod),
        _ => None,
    };
    chain(of_roots, own).collect()
}

fn drop_finalizers(situation: &Situation, pod: &Pod) -> Option<Fix> {
    (!pod.template().finalizers.is_empty()).then(|| {
        situation.by_actions(Measure::DropFinalizers(pod.key()), [Action::DropFinalizers(pod.key())])
    })
}

fn undo_resize(situation: &Situation, pod: &Arc<Pod>, resource: &Str) -> Option<Fix> {
    let mut draft = EditedObject::new(&Object::Pod(pod.clone()));
    for (path, container) in draft.containers() {
        let Some(given) = pod
            .status()
            .all_container_statuses()
            .find(|status| status.name == container.name)
            .and_then(|status| status.resources.as_ref())
        else {
            continue;
        };
        for (list, wanted, has) in [
            ("requests", &container.resources.requests, &given.requests),
            ("limits", &container.resources.limits, &given.limits),
        ] {
            if let Some(amount) = has.get(resource).filter(|amount| wanted.get(resource) != Some(amount)) {
                draft.set(&child(&format!("{path}/resources/{list}"), resource), amount)?;
            }
        }
    }
    let actions = vec![Action::Resize(pod.key(), draft.patch.clone())];
    Some(situation.proven(
        Measure::UndoResize(pod.key()),
        Delivery { actions, drafts: vec![draft], effects: Vec::new() },
    ))
}
