//! Measures on the workload itself: its strategy, its revisions and its template.

use std::sync::Arc;

use itertools::{Itertools, chain};
use serde_json::json;

use super::Situation;
use crate::cluster::api::{PreemptionPolicy, PriorityClass};
use crate::cluster::{Kind, Pod, pods_of, replica_sets_of};
use crate::diagnose::{Cause, LikelyMistake, Root, Stall, mistyped_requests};
use crate::merge::{current_revision, revision_of};
use crate::remedy::action::Action;
use crate::remedy::delivery::{Delivery, unready_pods};
use crate::remedy::edited::{EditedObject, child};
use crate::remedy::fix::Fix;
use crate::remedy::measure::Measure;
use crate::remedy::side_effects::managed;
use crate::simulate::Holdup;

const MOST_CLASSES_TRIED: usize = 3;

pub(super) fn measures(situation: &Situation) -> Vec<Fix> {
    let of_roots = situation.roots.iter().filter_map(|root| match root {
        Root::OutdatedPod { partition, .. } => replace_outdated(situation, partition.is_some()),
        Root::FollowsArchitecture { working, .. } => situation
            .by_template(Measure::SelectArchitecture(working.clone()), |draft| {
                draft.set(&child(&draft.spec("nodeSelector"), "kubernetes.io/arch"), working)
            }),
        _ => None,
    });
    chain!(
        resume(situation),
        strategy(situation),
        roll_back(situation),
        restore_image(situation).or_else(|| restore_revision(situation)),
        correct_request(situation),
        priority(situation),
        of_roots
    )
    .collect()
}

fn resume(situation: &Situation) -> Option<Fix> {
    let (object, workload) = situation.object().and_then(|object| Some((object, object.workload()?)))?;
    let field = match object.kind() {
        Kind::Job if workload.spec.suspend => "/spec/suspend",
        _ if workload.is_paused() => "/spec/paused",
        _ => return None,
    };
    situation.by_patch(Measure::Resume, object, |draft| draft.set(field, false), None)
}

fn strategy(situation: &Situation) -> Option<Fix> {
    let (object, baseline) = (situation.object()?, &situation.prover.baseline);
    let is_in_the_way =
        matches!(baseline.holdup, Some(Holdup::NoNode(_) | Holdup::Refused(_) | Holdup::VolumeInUse(_)));
    if !baseline.is_rolling || !is_in_the_way {
        return None;
    }
    if let Some(set) =
        situation.workload(Kind::DaemonSet).filter(|set| set.daemon_limits(baseline.health.wanted).0 > 0)
    {
        let limits =
            json!({ "maxSurge": 0, "maxUnavailable": set.daemon_limits(baseline.health.wanted).1.max(1) });
        return situation.by_patch(
            Measure::OneUnavailable,
            object,
            |draft| draft.set("/spec/updateStrategy/rollingUpdate", limits),
            None,
        );
    }
    let deployment = situation
        .workload(Kind::Deployment)
        .filter(|deployment| deployment.spec.strategy.kind != "Recreate")?;
    let one = |draft: &mut EditedObject| {
        draft.set("/spec/strategy/rollingUpdate/maxUnavailable", 1).and_then(|()| draft.resume())
    };
    let gentle = (deployment.rolling_limits().1 == 0)
        .then(|| situation.by_patch(Measure::OneUnavailable, object, one, None))
        .flatten();
    let recreate = |draft: &mut EditedObject| {
        draft.set("/spec/strategy", json!({ "type": "Recreate" })).and_then(|()| draft.resume())
    };
    // Stopping every pod is worth it only as a cure.
    gentle
        .filter(Fix::cures)
        .or_else(|| situation.by_patch(Measure::RecreateStrategy, object, recreate, None).filter(Fix::cures))
}

/// To the newest revision that still has a ready pod. Failing that to the one before, if the present one never ran.
fn roll_back(situation: &Situation) -> Option<Fix> {
    let (cluster, object) = (situation.cluster, situation.object()?);
    let (deployment, key) = (situation.workload(Kind::Deployment)?, object.key());
    let sets = replica_sets_of(cluster, Kind::Deployment, &key);
    let (newest, earlier) =
        sets.split_last().filter(|_| cluster.object(Kind::Deployment, &key) == Some(object))?;
    let pods = pods_of(cluster, Kind::Deployment, &key);
    let runs = |set: &str| pods.iter().any(|pod| pod.is_ready() && revision_of(pod) == set);
    let is_failing =
        matches!(&situation.explanation.cause, Cause::Stalled(stall) if stall.follows_the_template());
    let set = earlier
        .iter()
        .rfind(|set| runs(&set.metadata.name))
        .or(earlier.last().filter(|_| is_failing && !runs(&newest.metadata.name)))?;
    let (mut draft, mut delivery) = (EditedObject::new(object), Delivery::default());
    // kubectl refuses to undo a paused rollout.
    if deployment.is_paused() {
        draft.resume()?;
        delivery.patch(draft);
    } else {
        delivery.effects.extend(managed(&draft, None));
    }
    delivery.actions.push(Action::RollBack(key, (*set).clone()));
    Some(situation.proven(Measure::RollBack { revision: set.revision()?, is_failing }, delivery))
}

/// podfit keeps no earlier template of a StatefulSet or DaemonSet, but its old pods show what ran.
fn former_pod(situation: &Situation) -> Option<Arc<Pod>> {
    let (cluster, pod) = (situation.cluster, situation.pod());
    let object =
        situation.object().filter(|object| matches!(object.kind(), Kind::StatefulSet | Kind::DaemonSet))?;
    let (pods, failing) = (pods_of(cluster, object.kind(), &object.key()), revision_of(pod));
    let is_former = |other: &&Arc<Pod>| other.is_ready() && revision_of(other) != failing;
    let is_current = current_revision(cluster, object, &pods).is_none_or(|current| current == failing);
    pods.iter().filter(is_former).max_by_key(|other| other.created).filter(|_| is_current).cloned()
}

/// Of a container that fails once it runs, the image is only one of the things that may have changed.
fn restore_revision(situation: &Situation) -> Option<Fix> {
    let Cause::Stalled(stall) = &situation.explanation.cause else { return None };
    let (object, former) = (situation.object()?, former_pod(situation)?);
    let (pods, failing) =
        (pods_of(situation.cluster, object.kind(), &object.key()), revision_of(situation.pod()));
    let of_its_revision = pods.iter().filter(|pod| revision_of(pod) == failing).collect_vec();
    if !stall.follows_the_template()
        || stall.would_befall(situation.cluster, &former)
        || of_its_revision.iter().any(|pod| pod.is_ready())
        || revision_of(&former).is_empty()
    {
        return None;
    }
    let mut delivery = Delivery::default();
    delivery.effects.extend(managed(&EditedObject::new(object), None));
    delivery.actions.push(Action::RollBackToPod(object.into(), former.clone()));
    if object.kind() == Kind::StatefulSet || object.workload()?.updates_on_delete() {
        delivery.actions.push(Action::DeletePods(of_its_revision.iter().map(|pod| pod.key()).collect()));
    }
    Some(situation.proven(Measure::RestoreRevision(former.name.clone()), delivery))
}

fn restore_image(situation: &Situation) -> Option<Fix> {
    let Cause::Stalled(Stall::Container { name, image, reason, .. }) = &situation.explanation.cause else {
        return None;
    };
    let old = former_pod(situation).filter(|_| reason.contains("Image"))?;
    let former = &old
        .spec()
        .all_containers()
        .find(|container| container.name == *name && container.image != *image)?
        .image;
    situation.by_template(Measure::RestoreImage(former.clone()), |draft| {
        let (path, _) =
            draft.containers().find(|(_, container)| container.name == *name && container.image == *image)?;
        draft.set(&format!("{path}/image"), former)
    })
}

fn replace_outdated(situation: &Situation, is_partitioned: bool) -> Option<Fix> {
    let object = situation.object()?;
    let outdated = unready_pods(situation.cluster, &object.into(), situation.stuck());
    if is_partitioned {
        let lift = |draft: &mut EditedObject| draft.set("/spec/updateStrategy/rollingUpdate/partition", 0);
        return situation.by_patch(Measure::LiftPartition, object, lift, Some(Action::DeletePods(outdated)));
    }
    let names = outdated.iter().map(|pod| pod.name.clone()).collect();
    Some(situation.by_actions(Measure::DeleteOutdated(names), [Action::DeletePods(outdated)]))
}

fn correct_request(situation: &Situation) -> Option<Fix> {
    let LikelyMistake::Request { container, resource, written, meant } =
        mistyped_requests(situation.pod()).next()?
    else {
        return None;
    };
    situation.by_template(Measure::CorrectRequest { resource: resource.clone(), written, meant }, |draft| {
        let (path, found) = draft.containers().find(|(_, found)| found.name == container)?;
        let lists = [("requests", &found.resources.requests), ("limits", &found.resources.limits)];
        let mistyped =
            lists.into_iter().filter(|(_, list)| list.get(&resource) == Some(&written)).collect_vec();
        mistyped.first()?;
        mistyped.into_iter().try_for_each(|(list, _)| {
            draft.set(&child(&format!("{path}/resources/{list}"), &resource), meant)
        })
    })
}

/// The lowest class that makes a DaemonSet whole.
fn priority(situation: &Situation) -> Option<Fix> {
    situation
        .workload(Kind::DaemonSet)
        .filter(|_| situation.explanation.cause == Cause::Placement && situation.stuck().is_some())?;
    let above = situation.cluster.all::<PriorityClass>().filter(|class| {
        class.value > situation.pod().priority() && class.preemption_policy != PreemptionPolicy::Never
    });
    let names = above
        .sorted_by_key(|class| class.value)
        .map(|class| class.metadata.name.clone())
        .filter(|name| !name.starts_with("system-"));
    let tried = chain(names.take(MOST_CLASSES_TRIED), ["system-node-critical".into()]).filter_map(|name| {
        situation.by_template(Measure::RaisePriority(name.clone()), |draft| {
            draft.set(&draft.spec("priorityClassName"), &name)
        })
    });
    tried.into_iter().find(|fix| fix.proof.as_ref().is_some_and(|proof| proof.is_whole()))
}
