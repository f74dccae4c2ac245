//! Finds the workloads that are not whole, without a close look at those that are.

use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::checkup::{Checkup, Lack, newest_job};
use super::creation::failing_to_create;
use super::health::daemon_nodes;
use crate::cluster::api::Workload;
use crate::cluster::near_miss::likely_requirement;
use crate::cluster::{
    Cluster, Coverage, Field, Gap, GapCause, Key, Kind, Object, Requirement, Str, workload_of,
};
use crate::merge::{DaemonRules, current_revision, revision_of, same_template};

/// In no order.
pub fn not_whole(cluster: &Cluster) -> Vec<Checkup> {
    let nodes = cluster.nodes();
    let on_dead_nodes = nodes.iter().filter(|host| host.node.is_down()).flat_map(|host| &host.pods);
    let pods = chain!(cluster.waiting_pods(), cluster.unsettled_pods(), on_dead_nodes);
    let of_pods = pods
        .dedup_by(|a, b| a.template() == b.template() && a.controller().is_some())
        .map(|pod| workload_of(cluster, pod));
    let kinds = Kind::WORKLOADS.into_iter().filter(|kind| *kind != Kind::CronJob);
    let all = kinds.flat_map(|kind| cluster.objects(kind)).collect_vec();
    let miscounted: Vec<_> = all
        .into_par_iter()
        .filter(|object| is_suspect(cluster, object))
        .map(|object| (object.kind(), object.key()))
        .collect();
    let refused = failing_to_create(cluster).into_iter().map(|(object, _)| (object.kind(), object.key()));
    let suspects = chain!(of_pods, miscounted, refused).unique().collect_vec();
    let checkups = suspects.into_par_iter().filter_map(|(kind, key)| Checkup::of(cluster, kind, &key));
    checkups.filter(|checkup| is_worth_a_row(cluster, checkup)).collect()
}

/// What keeps podfit from knowing that every workload in a namespace, or in all, is whole.
pub fn blind_spots(cluster: &Cluster, namespace: Option<&str>) -> Vec<Gap> {
    let kinds = [Kind::Pod, Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::Job];
    let is_named_by_a_pod = |kind: Kind| {
        cluster.cohorts().any(|cohort| match kind {
            Kind::Deployment => cohort.template.deployment_name().is_some(),
            _ => cohort.template.controller().is_some_and(|owner| owner.kind == kind.name()),
        })
    };
    let left_out = |kind| {
        let is_left_out =
            *cluster.coverage(kind) == Coverage::NotInDump && (kind == Kind::Pod || is_named_by_a_pod(kind));
        is_left_out.then_some(Gap { kind, cause: GapCause::NotInDump })
    };
    let of_workloads =
        kinds.into_iter().filter_map(|kind| cluster.gap(kind, namespace).or_else(|| left_out(kind)));
    let controllers = Kind::ReplicationController;
    let of_controllers = cluster
        .gap(controllers, namespace)
        .or_else(|| left_out(controllers))
        .filter(|_| is_named_by_a_pod(controllers));
    let not_recorded =
        cluster.field_gap(Field::ControllerReplicas).filter(|_| cluster.objects(controllers).len() > 0);
    of_workloads.chain(of_controllers.or(not_recorded)).chain(cluster.gap(Kind::Node, None)).collect()
}

/// Counts its pods, and trusts no status: a controller that is down leaves the last one standing.
fn is_suspect(cluster: &Cluster, object: &Object) -> bool {
    let Some(workload) = object.workload() else { return false };
    if workload
        .metadata
        .controller()
        .is_some_and(|owner| matches!(owner.kind.as_str(), "Deployment" | "Rollout"))
    {
        return false;
    }
    if object.kind() == Kind::Job && (workload.spec.suspend || workload.ending().is_some()) {
        return workload.ending().is_none_or(|end| end.kind.starts_with("Fail"));
    }
    let (key, nodes) = (object.key(), cluster.nodes().all());
    let sets = cluster.controlled_by(&key).filter(|set| set.workload().is_some_and(|set| set.wanted() > 0));
    let sets = sets.collect_vec();
    let owners = if sets.is_empty() { vec![key] } else { sets.iter().map(|set| set.key()).collect() };
    let cohorts = || owners.iter().flat_map(|owner| cluster.cohorts_under(owner));
    let is_wanted =
        |name: &str| object.kind() != Kind::StatefulSet || !workload.condemns(name, workload.wanted());
    let members = cohorts().flat_map(|cohort| cohort.members);
    let placed = members.filter(|member| nodes.contains(member.node) && is_wanted(&member.pod.name)).count();
    let has_outdated_pods = || {
        let samples = cohorts().filter_map(|cohort| Some(cohort.members.first()?.pod.clone())).collect_vec();
        let current = current_revision(cluster, object, &samples);
        samples.iter().any(|pod| Some(revision_of(pod)) != current)
    };
    match (object.kind(), &sets[..]) {
        (Kind::DaemonSet, _) => {
            placed == 0 || placed != daemon_nodes(cluster, workload).count_ones(..) || has_outdated_pods()
        }
        _ if placed != workload.wanted() || workload.is_paused() => true,
        (Kind::StatefulSet, _) => has_outdated_pods(),
        (_, []) => false,
        (_, [set]) => set.workload().is_none_or(|set| !same_template(set.template(), workload.template())),
        _ => true,
    }
}

/// A DaemonSet for hardware that the cluster lacks is no incident, nor a failed run that a later one has followed.
fn is_worth_a_row(cluster: &Cluster, checkup: &Checkup) -> bool {
    let workload = cluster.object(checkup.kind, &checkup.key).and_then(Object::workload);
    match (&checkup.lack, workload) {
        (None | Some(Lack::PodsUnseen(_)), _) => false,
        (Some(Lack::SelectsNoNode), Some(set)) => seems_meant_for_some_node(cluster, set),
        (Some(Lack::JobFailed(_)), Some(job)) => {
            job.metadata.controller().filter(|owner| owner.kind == "CronJob").is_none_or(|owner| {
                newest_job(cluster, &Key::new(checkup.key.namespace.clone(), owner.name.clone()))
                    .is_none_or(|newest| newest == checkup.key)
            })
        }
        _ => true,
    }
}

fn seems_meant_for_some_node(cluster: &Cluster, set: &Workload) -> bool {
    let (nodes, rules) = (cluster.nodes(), DaemonRules::of(set));
    let is_misspelt =
        |(key, value): (&Str, &Str)| likely_requirement(nodes, &Requirement::equals(key, value)).is_some();
    nodes.iter().any(|host| rules.selects(&host.node) && !host.node.is_unreachable())
        || set.template().spec.node_selector.iter().any(is_misspelt)
}
