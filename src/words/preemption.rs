//! Preemption in words.

use super::{count, gap, list};
use crate::fit::{Eviction, Fit, PreemptionFailure};

/// Whom the scheduler would evict from one node.
pub fn eviction(eviction: &Eviction) -> String {
    let victims = eviction.victims.iter().map(|pod| format!("{} (priority {})", pod.key(), pod.priority()));
    let beyond = match eviction.over_budget {
        0 => String::new(),
        pods => format!("; {pods} beyond a disruption budget"),
    };
    format!("evicts {}{beyond}", list(victims, 3))
}

/// Why preemption cannot help, as a sentence.
pub fn preemption_failure(fit: &Fit, preemption_failure: &PreemptionFailure) -> String {
    match preemption_failure {
        PreemptionFailure::PolicyNever => {
            "It evicts no pod to make room: its preemptionPolicy is Never.".into()
        }
        PreemptionFailure::Disabled => "Its scheduler is set up without preemption.".into(),
        PreemptionFailure::Waiting(node) => format!(
            "It waits for the pods that it evicted from {} to stop.",
            fit.cluster().nodes()[*node].name()
        ),
        PreemptionFailure::Unknown(unseen) => {
            format!("Whether evicting pods would help is unknown: {}.", gap(unseen))
        }
        PreemptionFailure::Nodes { no_lower_priority: 0, not_enough: 0, .. } => {
            "Evicting pods would not help on any node.".into()
        }
        PreemptionFailure::Nodes { incurable, no_lower_priority, not_enough } => {
            let below = format!("no pod has a lower priority than its own ({})", fit.pod().priority());
            let cases = [
                (no_lower_priority, below.as_str()),
                (not_enough, "evicting all pods of lower priority is not enough"),
                (incurable, "no eviction could help"),
            ];
            let cases = cases
                .into_iter()
                .filter(|(nodes, _)| **nodes > 0)
                .map(|(nodes, why)| format!("on {} {why}", count(*nodes, "node")));
            format!("Preemption cannot help: {}.", cases.collect::<Vec<_>>().join("; "))
        }
    }
}
