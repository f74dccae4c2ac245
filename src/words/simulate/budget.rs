//! Why a disruption budget holds up a drain, and how to mend it.

use crate::cluster::api::IntOrPercent;
use crate::simulate::{Budget, Hold, Tally};
use crate::words::{count, list};

pub fn budget(budget: &Budget) -> String {
    let Budget { key, tally, pods, hold, .. } = budget;
    let (pods, allowed) = (list(pods.iter().map(|pod| &pod.name), 2), count(tally.allowed(), "disruption"));
    match hold {
        Hold::Shut => format!("{key} blocks the drain, and holds {pods}: {}", why_shut(budget)),
        Hold::RunsOut => format!(
            "{key} blocks the drain: it allows {allowed}, which pods that do not come back use up ({pods}). Make room for them first."
        ),
        Hold::Overlaps => format!(
            "{key} blocks the drain: a pod under two budgets cannot be evicted, and it covers {pods}. Narrow one of the selectors."
        ),
        Hold::Slows => format!("{key} slows the drain: it allows {allowed} at a time, and covers {pods}."),
    }
}

fn why_shut(Budget { spec, tally, .. }: &Budget) -> String {
    let Tally { healthy, desired, expected, uncountable } = tally;
    let written = |value: &IntOrPercent| match value {
        IntOrPercent::Int(number) => number.to_string(),
        IntOrPercent::Percent(text) => text.to_string(),
    };
    let (rule, mend) = match (&spec.min_available, &spec.max_unavailable) {
        (_, Some(most)) => (format!("maxUnavailable {}", written(most)), "Set maxUnavailable to 1."),
        (Some(least @ IntOrPercent::Int(_)), _) => {
            (format!("minAvailable {}", written(least)), "Add a replica, or lower minAvailable.")
        }
        (Some(least), _) => {
            (format!("minAvailable {}", written(least)), "Lower minAvailable, or use maxUnavailable 1.")
        }
        (None, None) => (
            format!("it wants {desired} healthy, so it"),
            "Add a replica, or loosen its minAvailable or maxUnavailable.",
        ),
    };
    match uncountable {
        Some(pod) => format!(
            "it also selects {}, a pod of a {}, which has no scale to count by, so it allows nothing. Narrow its selector.",
            pod.name,
            pod.controller().map_or("controller", |owner| &owner.kind)
        ),
        None if desired >= expected => {
            format!("with {}, {rule} can never allow an eviction. {mend}", count(*expected, "replica"))
        }
        None => format!(
            "only {healthy} of {expected} pods are ready, and it wants {desired}. Get the others running first."
        ),
    }
}
