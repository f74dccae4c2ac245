//! Plays one scenario, and tells which workloads it puts at risk.

use std::sync::Arc;

use itertools::Itertools;

use super::risk::{Peril, Risk, Scenario};
use crate::cluster::{Cluster, Key, Kind, Pod, Str, pods_of};
use crate::simulate::twin::{Outcome, Twin};

pub(super) struct Trial {
    pub scenario: Scenario,
    /// `None` for the loss of a node or a zone.
    pub workload: Option<(Kind, Key)>,
}

pub(super) struct Played<'a> {
    pub twin: Twin<'a>,
    pub risks: Vec<Risk>,
    /// The workloads of which it cannot tell.
    pub unknown: Vec<(Kind, Key)>,
}

impl Trial {
    pub fn of(risk: &Risk) -> Self {
        Self {
            scenario: risk.scenario.clone(),
            workload: Some((risk.outcome.kind, risk.outcome.key.clone())),
        }
    }

    pub fn play<'a>(&self, start: &Twin<'a>) -> Played<'a> {
        let (mut twin, mut held) = (start.clone(), Vec::new());
        let object = self.workload.as_ref().and_then(|(kind, key)| start.cluster().object(*kind, key));
        let pods = || {
            self.workload
                .iter()
                .flat_map(|(kind, key)| pods_of(start.cluster(), *kind, key))
                .filter(|pod| pod.is_ready())
                .collect_vec()
        };
        match (&self.scenario, object) {
            (Scenario::LoseNode(_) | Scenario::LoseZone(_), _) => {
                let hosts =
                    self.scenario.lost().map(|nodes| nodes.hosts(start.cluster())).unwrap_or_default();
                if let Scenario::LoseZone(zone) = &self.scenario {
                    twin.close_zone(zone);
                }
                twin.lose(&hosts.into_iter().map(|host| host.name().clone()).collect_vec());
            }
            (Scenario::Restart, _) => {
                let pods = pods();
                // Most pods get back the room that they leave, so one is enough to show that admission lets it in.
                if pods.iter().all(|pod| may_return(start.cluster(), pod)) {
                    delete(&mut twin, &pods[..pods.len().min(1)]);
                    twin.settle();
                }
                if !pods.iter().all(|pod| may_return(start.cluster(), pod))
                    || twin.outcomes().any(|outcome| outcome.is_worse())
                {
                    twin = start.clone();
                    delete(&mut twin, &pods);
                }
            }
            (Scenario::Drain(_), _) => {
                held = pods().first().map(|pod| twin.budgets_against(pod)).unwrap_or_default()
            }
            (Scenario::Update, Some(workload)) => twin.restart(workload),
            (Scenario::ScaleTo(replicas), Some(workload)) => twin.put(
                workload.with_workload(|workload| workload.spec.replicas = i32::try_from(*replicas).ok()),
            ),
            (Scenario::Update | Scenario::ScaleTo(_), None) => {}
        }
        twin.settle();
        let outcomes = match &self.workload {
            Some((kind, key)) => Vec::from_iter(twin.outcome(*kind, key)),
            None => twin.outcomes().filter(|outcome| outcome.kind != Kind::DaemonSet).collect(),
        };
        let (mut risks, mut unknown) = (Vec::new(), Vec::new());
        let end = matches!(self.scenario, Scenario::LoseZone(_)).then(|| Arc::new(twin.cluster().clone()));
        for outcome in outcomes {
            let peril = match outcome.is_finding() {
                _ if !held.is_empty() => Peril::Held(held.clone()),
                true if outcome.is_unknown() => {
                    unknown.push((outcome.kind, outcome.key));
                    continue;
                }
                true => Peril::Short,
                false if self.scenario.lost().is_some() && loses_all_at_once(&outcome) => {
                    Peril::AllInOnePlace
                }
                false => continue,
            };
            let places = match &self.scenario {
                Scenario::LoseNode(place) | Scenario::LoseZone(place) => vec![place.clone()],
                Scenario::Drain(_) => pods().iter().filter_map(|pod| pod.node.clone()).unique().collect(),
                _ => Vec::<Str>::new(),
            };
            risks.push(Risk { scenario: self.scenario.clone(), places, peril, outcome, end: end.clone() });
        }
        Played { twin, risks, unknown }
    }
}

fn delete(twin: &mut Twin, pods: &[Arc<Pod>]) {
    pods.iter().for_each(|pod| twin.remove(Kind::Pod, &pod.key()));
}

/// Whether its own node would plainly take it again.
fn may_return(cluster: &Cluster, pod: &Pod) -> bool {
    let spec = pod.spec();
    let depends_on_others = spec.topology_spread_constraints.iter().any(|spread| spread.is_hard())
        || !spec.affinity.pod_affinity.required.is_empty();
    pod.node.as_ref().and_then(|name| cluster.nodes().find(name)).is_some_and(|host| {
        !depends_on_others
            && pod.class_name().is_none()
            && !host.node.spec.unschedulable
            && spec.untolerated(&host.node).next().is_none()
            && spec.selects(&host.node)
            && pod.demand().requests.iter().all(|(resource, _)| host.free(resource) >= 0)
    })
}

/// A single replica is meant to be in one place, and a Job serves nobody meanwhile.
fn loses_all_at_once(outcome: &Outcome) -> bool {
    outcome.lowest == 0 && outcome.before.ready > 1 && outcome.kind != Kind::Job
}
