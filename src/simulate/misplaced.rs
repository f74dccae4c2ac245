//! Pods that keep running where their rules would no longer put them.

use std::sync::Arc;

use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::staging::Staging;
use super::twin::{Affected, Fate};
use crate::cluster::{Cluster, Pod};
use crate::fit::Prepared;
use crate::merge::{Constraint, Question};

/// Running pods whose node no longer suits their selectors or their class, though it did.
pub(super) fn misplaced(staging: &Staging, original: &Cluster, cluster: &Cluster) -> Vec<Affected> {
    let settings = staging.twin.settings();
    let relabelled = staging.relabelled.iter().filter_map(|name| cluster.nodes().find(name));
    let selective = relabelled.flat_map(|host| &host.pods).filter(|pod| {
        let spec = pod.spec();
        pod.class_name().is_some()
            || !spec.node_selector.is_empty()
            || spec.affinity.node_affinity.required.is_some()
    });
    let members =
        cluster.cohorts().take_while(|_| !staging.classes.is_empty()).flat_map(|cohort| cohort.members);
    let of_class = members
        .map(|member| &member.pod)
        .filter(|pod| pod.class_name().is_some_and(|class| staging.classes.contains(class)));
    let groups =
        chain(selective, of_class).unique_by(|pod| pod.key()).into_group_map_by(|pod| pod.exact_shape());
    let out_of_place = groups.into_par_iter().flat_map_iter(|(_, pods)| {
        let question = Question::new(pods[0].blank());
        let [before, after] = [original, cluster].map(|cluster| Prepared::new(cluster, settings, &question));
        pods.into_iter().filter(move |pod| breaks_a_rule(&after, pod) && !breaks_a_rule(&before, pod))
    });
    out_of_place.map(|pod| Affected { pod: pod.clone(), fate: Fate::Misplaced }).collect()
}

fn breaks_a_rule(prepared: &Prepared, pod: &Arc<Pod>) -> bool {
    let Some(host) = pod.node.as_ref().and_then(|name| prepared.cluster().nodes().find(name)) else {
        return false;
    };
    prepared.failed_checks_with(host.id, &[], std::slice::from_ref(pod)).iter().any(|failure| {
        let sourced = &prepared.merged().constraints[failure.constraint];
        let is_of_class = sourced.origin.is_class() || matches!(sourced.constraint, Constraint::Class(_));
        failure.status.is_some() && (is_of_class || sourced.constraint.selects_nodes())
    })
}
