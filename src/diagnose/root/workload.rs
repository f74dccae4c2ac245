//! What a pod's workload and its other pods tell of its trouble.

use itertools::{Itertools, chain};

use super::Root;
use crate::cluster::api::{PodSpec, Workload};
use crate::cluster::{Cluster, Key, Kind, Labels, Object, Pod, Str, is_superseded, pods_of, workload_of};
use crate::diagnose::stall::{Stall, is_turned_out};
use crate::merge::{current_revision, revision_of};

const ARCHITECTURE_LABEL: &str = "kubernetes.io/arch";

pub(super) fn behind(cluster: &Cluster, pod: &Pod, stall: Option<&Stall>) -> Vec<Root> {
    let (kind, key) = workload_of(cluster, pod);
    let object = cluster.object(kind, &key);
    let is_its_own_trouble = pod.is_waiting() || stall.is_some_and(Stall::follows_the_template);
    let of_stall = match stall {
        Some(Stall::VolumeInUse { holder, .. }) => {
            (!holder.is_terminating() && is_superseded(cluster, holder, pod)).then_some(Root::RolloutDeadlock)
        }
        Some(stall) if stall.lacks_configuration() => None,
        Some(stall) if stall.follows_the_template() && kind != Kind::Pod => pattern(cluster, pod, kind, &key),
        _ if is_turned_out(pod) && kind != Kind::Pod => {
            let is_alike = |other: &Pod| {
                is_turned_out(other) && other.node == pod.node && other.controller() == pod.controller()
            };
            Some(cluster.unsettled_pods_in(pod.namespace()).filter(|other| is_alike(other)).count())
                .filter(|pods| *pods > 2)
                .map(Root::RefusalLoop)
        }
        _ => None,
    };
    let is_paused = is_its_own_trouble && object.and_then(Object::workload).is_some_and(Workload::is_paused);
    chain!(
        object.filter(|_| is_its_own_trouble).and_then(|object| outdated(cluster, pod, stall, object)),
        of_stall,
        is_paused.then_some(Root::Paused)
    )
    .collect()
}

/// A DaemonSet's rolling update replaces a pod that is not ready. A StatefulSet waits for it.
fn outdated(cluster: &Cluster, pod: &Pod, stall: Option<&Stall>, object: &Object) -> Option<Root> {
    let (kind, set) = (object.kind(), object.workload()?);
    let pods = match kind {
        Kind::StatefulSet => Vec::new(),
        Kind::DaemonSet if set.updates_on_delete() => pods_of(cluster, kind, &object.key()),
        _ => return None,
    };
    let (current, its) = (current_revision(cluster, object, &pods)?, revision_of(pod));
    // An update that is held back on purpose is no cure for a revision that runs in other pods.
    let runs_elsewhere = || {
        pods_of(cluster, kind, &object.key())
            .iter()
            .any(|other| other.is_ready() && revision_of(other) == its)
    };
    if set.keeps_outdated(&pod.name)
        && stall.is_some_and(|stall| !stall.is_addressed_by(&set.template().spec, pod))
        && runs_elsewhere()
    {
        return None;
    }
    let partition =
        Some(set.partition()).filter(|_| !set.updates_on_delete() && set.keeps_outdated(&pod.name));
    (!its.is_empty() && its != current).then(|| Root::OutdatedPod {
        kind,
        differences: differences(&set.template().spec, pod.spec()),
        partition,
    })
}

fn differences(new: &PodSpec, old: &PodSpec) -> Vec<[Str; 3]> {
    let pairs = new
        .all_containers()
        .filter_map(|new| Some((new, old.all_containers().find(|old| old.name == new.name)?)));
    let of_containers = pairs.flat_map(|(new, old)| {
        let requests = new.resources.requests.iter().filter_map(|(resource, amount)| {
            Some([
                resource.clone(),
                amount.to_string().into(),
                old.resources.requests.get(resource)?.to_string().into(),
            ])
        });
        chain([["the image".into(), new.image.clone(), old.image.clone()]], requests)
    });
    let selector =
        |labels: &Labels| Str::from(if labels.is_empty() { "none".into() } else { labels.pairs().join(",") });
    let of_selector = ["the nodeSelector".into(), selector(&new.node_selector), selector(&old.node_selector)];
    of_containers.chain([of_selector]).filter(|[_, new, old]| new != old).collect()
}

/// Among the replicas of the pod's revision.
fn pattern(cluster: &Cluster, pod: &Pod, kind: Kind, key: &Key) -> Option<Root> {
    let siblings = pods_of(cluster, kind, key);
    let siblings = siblings.iter().filter(|other| {
        revision_of(other) == revision_of(pod) && other.node.is_some() && !other.is_terminating()
    });
    let (ready, unready): (Vec<_>, Vec<_>) =
        siblings.map(AsRef::as_ref).partition(|other: &&Pod| other.is_ready());
    let failing = || {
        unready
            .iter()
            .copied()
            .filter(|other| Stall::of(cluster, other).is_some_and(|stall| stall.follows_the_template()))
            .chain([pod])
    };
    let architecture = |pod: &Pod| cluster.nodes().find(pod.node.as_ref()?)?.labels().get(ARCHITECTURE_LABEL);
    let [here, there] = [
        failing().map(architecture).all_equal_value(),
        ready.iter().copied().map(architecture).all_equal_value(),
    ];
    if let (Ok(Some(failing)), Ok(Some(working))) = (here, there)
        && failing != working
    {
        return Some(Root::FollowsArchitecture { failing: failing.clone(), working: working.clone() });
    }
    let is_on_one_node =
        failing().all(|other| other.node == pod.node) && ready.iter().all(|other| other.node != pod.node);
    (is_on_one_node && ready.len() > 1).then_some(Root::FollowsNode { ready: ready.len() })
}
