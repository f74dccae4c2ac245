//! What Kueue would write into a Workload's `QuotaReserved` condition.

use itertools::Itertools;

use crate::cluster::{Quantity, Resources};
use crate::systems::kueue::books::Seat;
use crate::systems::kueue::faults::Fault;
use crate::systems::kueue::flavors::{Attempt, FlavorMiss, Why};
use crate::systems::kueue::pod_set::{Amount, narrowed};
use crate::systems::kueue::topology::NoRoom;
use crate::systems::kueue::verdict::{State, Verdict, Wait};
use crate::systems::kueue::work::Work;

/// `None` where it would write nothing, or podfit cannot tell what.
pub fn message(verdict: &Verdict) -> Option<String> {
    let (work, seat) = (&verdict.work, verdict.seat.as_ref());
    let is_promising = || verdict.last_try.as_ref().is_some_and(|attempt| attempt.is_promising());
    Some(match &verdict.state {
        State::Waits(Wait::Fault(fault)) => match fault {
            Fault::Flaw(_) => return None,
            Fault::Deactivated | Fault::BackingOff | Fault::Invalid(_) => {
                work.workload.as_ref()?.last_word()?.to_string()
            }
            Fault::NoLocalQueue => format!("LocalQueue {} doesn't exist", work.local_queue),
            Fault::LocalQueueStopped(_) => format!("LocalQueue {} is inactive", work.local_queue),
            Fault::NoClusterQueue(name) => format!("ClusterQueue {name} doesn't exist"),
            Fault::Inactive(_) => format!("ClusterQueue {} is inactive", seat?.name()),
            Fault::Gated(names) => format!("Admission is gated by: {names}"),
            Fault::Namespace => "workload namespace doesn't match ClusterQueue selector".into(),
        },
        State::Waits(Wait::Blocked(_)) => {
            "waiting for all admitted workloads to be in PodsReady condition".into()
        }
        State::Waits(_) if is_promising() => {
            "Workload no longer fits after processing another workload".into()
        }
        State::Waits(_) => of_attempt(seat?, work, verdict.last_try.as_ref()?),
        State::GetsQuota(attempt) if !attempt.victims.is_empty() => {
            format!(
                "{}. Pending the preemption of {} workload(s)",
                of_attempt(seat?, work, attempt),
                attempt.victims.len()
            )
        }
        State::GetsQuota(_) | State::Holds | State::Finished | State::Unknown(_) => return None,
    })
}

fn of_attempt(seat: &Seat, work: &Work, attempt: &Attempt) -> String {
    let mut sets = work.sets.iter().enumerate().filter_map(|(place, set)| {
        let reasons = attempt
            .refusals
            .iter()
            .filter(|it| it.set == place)
            .map(|it| reason(seat, it))
            .sorted()
            .join(", ");
        (!reasons.is_empty())
            .then(|| format!("couldn't assign flavors to pod set {}: {reasons}", set.spec.name))
    });
    sets.join("; ")
}

/// Bytes that no binary suffix divides get a decimal one.
fn quantity(resource: &str, amount: Amount) -> Quantity {
    let exact = Resources::quantity(resource, narrowed(amount));
    exact.to_string().parse().unwrap_or(exact)
}

fn reason(seat: &Seat, FlavorMiss { flavor, why, .. }: &FlavorMiss) -> String {
    match why {
        Why::Uncovered(resource) => format!("resource {resource} unavailable in ClusterQueue"),
        Why::NoTopology => format!("Flavor \"{flavor}\" does not support TopologyAwareScheduling"),
        Why::NoLevel => format!("Flavor \"{flavor}\" does not contain the requested level"),
        Why::OnlyTopology => format!("Flavor \"{flavor}\" supports only TopologyAwareScheduling"),
        Why::Taint(taint) => format!(
            "untolerated taint {{{} {} {} <nil>}} in flavor {flavor}",
            taint.key, taint.value, taint.effect
        ),
        Why::Affinity => format!("flavor {flavor} doesn't match node affinity"),
        Why::TooLarge { slot, wanted, earlier, ceiling } => {
            let resource = &seat.tree.slots[*slot].1;
            let [earlier, own, ceiling] =
                [*earlier, wanted - earlier, *ceiling].map(|amount| quantity(resource, amount));
            format!(
                "insufficient quota for {resource} in flavor {flavor}, previously considered podsets requests ({earlier}) \
                 + current podset request ({own}) > maximum capacity ({ceiling})"
            )
        }
        Why::Short { slot, wanted, available, .. } => {
            let resource = &seat.tree.slots[*slot].1;
            format!(
                "insufficient unused quota for {resource} in flavor {flavor}, {} more needed",
                quantity(resource, wanted - available)
            )
        }
        Why::NoRoom(no_room) => of_topology(no_room),
    }
}

fn of_topology(NoRoom { topology, fitting, wanted, nodes, excluded, .. }: &NoRoom) -> String {
    let fit = match fitting {
        0 => format!("doesn't allow to fit any of {wanted} pod(s)"),
        _ => format!("allows to fit only {fitting} out of {wanted} pod(s)"),
    };
    let reasons = excluded.iter().map(|(reason, nodes)| format!("{reason}: {nodes}")).join(", ");
    let tally = if excluded.is_empty() {
        String::new()
    } else {
        format!(". Total nodes: {nodes}; excluded: {reasons}")
    };
    format!("topology \"{topology}\" {fit}{tally}")
}
