//! Whether a flavor is for a pod set at all, whatever its quota.

use super::attempt::Why;
use crate::cluster::api::PodSpec;
use crate::cluster::{Cluster, Labels, NodeTerm};
use crate::systems::kueue::api::ResourceFlavor;
use crate::systems::kueue::pod_set::PodSet;
use crate::systems::kueue::topology;

/// `implies_topology` where every flavor of the queue has one.
pub fn objection(
    cluster: &Cluster,
    flavor: &ResourceFlavor,
    set: &PodSet,
    implies_topology: bool,
) -> Option<Why> {
    let (request, spec) = (&set.spec.topology_request, &flavor.spec);
    let is_tolerated =
        |taint| set.pod().tolerates(taint) || spec.tolerations.iter().any(|it| it.covers(taint));
    Some(match (topology::of_flavor(cluster, flavor), request.level()) {
        (None, _) if request.is_made() => Why::NoTopology,
        (Some(topology), Some(level)) if topology.spec.levels.iter().all(|it| it.node_label != *level) => {
            Why::NoLevel
        }
        (Some(_), _) if !request.is_made() && !implies_topology => Why::OnlyTopology,
        _ if let Some(taint) =
            spec.node_taints.iter().find(|taint| taint.blocks_scheduling() && !is_tolerated(taint)) =>
        {
            Why::Taint(taint.clone())
        }
        _ if !selects(set.pod(), &spec.node_labels) => Why::Affinity,
        _ => return None,
    })
}

/// Only the keys that the flavor has count, so a term about other keys matches.
fn selects(pod: &PodSpec, labels: &Labels) -> bool {
    let matches = |term: &NodeTerm| {
        term.match_expressions.iter().all(|rule| !labels.contains(&rule.key) || rule.matches(labels))
    };
    let terms = pod.affinity.node_affinity.required.as_ref().map_or(&[][..], |required| &required.terms);
    pod.node_selector.iter().all(|(key, value)| labels.get(key).is_none_or(|own| own == value))
        && (terms.is_empty() || terms.iter().any(matches))
}
