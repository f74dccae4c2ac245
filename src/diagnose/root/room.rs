//! What takes the room or the nodes that a pod would otherwise have.

use std::sync::Arc;

use itertools::Itertools;

use super::Root;
use crate::cluster::api::Namespace;
use crate::cluster::{Key, Kind, Pod, Resources};
use crate::diagnose::conflict::Conflict;
use crate::diagnose::conflict_kind::ConflictKind;
use crate::diagnose::stall::is_overdue;
use crate::fit::Fit;
use crate::merge::Origin;

const MOST_NODES_TRIED: usize = 20;

pub(super) fn terminating(fit: &Fit, conflict: &Conflict) -> Option<Root> {
    let cluster = fit.cluster();
    let host_of = |pod: &Pod| {
        cluster
            .nodes()
            .find(pod.node.as_ref()?)
            .filter(|host| conflict.pool.contains(host.id) && !host.node.is_down())
    };
    let going = cluster.unsettled_pods().filter(|pod| pod.is_terminating() && !pod.is_finished());
    going.filter_map(|pod| host_of(pod)).unique_by(|host| host.id).take(MOST_NODES_TRIED).find_map(|host| {
        let going: Vec<Arc<Pod>> = host.pods.iter().filter(|pod| pod.is_terminating()).cloned().collect();
        let opens = |gone: &[Arc<Pod>]| fit.fits_with(host.id, &[], gone) == Some(true);
        let pod = going
            .iter()
            .find(|pod| opens(std::slice::from_ref(pod)))
            .or(going.first().filter(|_| opens(&going)))?;
        Some(Root::Terminating { pod: pod.clone(), is_overdue: is_overdue(cluster, pod) })
    })
}

pub(super) fn deferred_resize(fit: &Fit, conflict: &Conflict) -> Option<Root> {
    let ConflictKind::Resource(shortfall) = &conflict.kind else { return None };
    let (cluster, resource) = (fit.cluster(), &shortfall.best.resource);
    cluster.unsettled_pods().filter(|pod| pod.status().condition("PodResizePending").is_some()).find_map(
        |pod| {
            let host =
                cluster.nodes().find(pod.node.as_ref()?).filter(|host| conflict.pool.contains(host.id))?;
            let given = pod
                .status()
                .container_statuses
                .iter()
                .filter_map(|status| status.resources.as_ref()?.requests.get(resource));
            let allocated = Resources::amount(resource, given.copied().sum());
            let promised = pod.demand().requests.get(resource) - allocated;
            (allocated > 0 && promised > 0 && host.free(resource) + promised >= shortfall.best.wanted)
                .then(|| Root::DeferredResize { pod: pod.clone(), resource: resource.clone(), allocated })
        },
    )
}

pub(super) fn fargate(fit: &Fit, conflict: &Conflict) -> Option<Root> {
    fit.cluster().nodes().of(&conflict.pool).all(|host| host.node.is_fargate()).then_some(Root::Fargate)
}

pub(super) fn namespace_selector(fit: &Fit, conflict: &Conflict) -> Option<Root> {
    let is_of_namespace = |place: &usize| {
        matches!(fit.merged().constraints[*place].origin, Origin::Admission(Kind::Namespace, _))
    };
    let namespace = fit.cluster().get::<Namespace>(&Key::global(fit.pod().namespace().clone()))?;
    conflict
        .constraints
        .iter()
        .any(is_of_namespace)
        .then(|| Root::NamespaceSelector(namespace.node_selector()))
}
