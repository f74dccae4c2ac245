//! What one node holds, what it refuses, and whether it can be drained.

use std::sync::Arc;

use super::{Inquiry, ScaleDown};
use crate::cluster::{Host, Key, Kind, Pod, owner_of};
use crate::diagnose::{NodeOutage, Stall, Standing};
use crate::fit::FailedCheck;
use crate::simulate::{Change, Departure, Forecast, Pick};

pub struct NodeAnswer {
    pub host: Host,
    pub outage: Option<NodeOutage>,
    /// The workload of each of its pods.
    pub owners: Vec<(Kind, Key)>,
    /// Its pods that are not ready, for a reason that will not pass.
    pub stalled: Vec<(Arc<Pod>, Stall)>,
    /// Each workload with pods that wait, how many, and what rules this node out. The nearest miss first.
    pub waiting: Vec<((Kind, Key), usize, Vec<FailedCheck>)>,
    pub drain: Forecast,
    /// `None` in a cluster without an autoscaler.
    pub scale_down: Option<ScaleDown>,
}

impl Inquiry<'_> {
    /// `None` where there is no such node.
    pub fn answer_node(self, name: &str) -> Option<NodeAnswer> {
        let (cluster, host) = (self.cluster, self.cluster.nodes().find_as_typed(name)?);
        let stalled = host.pods.iter().filter_map(|pod| {
            Some((pod.clone(), Stall::of(cluster, pod).filter(|stall| !stall.is_passing())?))
        });
        let waiting = self.answer_by_workload(cluster.waiting_pods().filter(|pod| !pod.is_terminating()));
        let mut waiting: Vec<_> = waiting
            .iter()
            .map(|(answer, pods)| {
                (
                    owner_of(cluster, &answer.explanation.pod),
                    *pods,
                    answer.explanation.fit().failed_checks(host.id),
                )
            })
            .collect();
        waiting.sort_by_key(|(.., failed)| failed.len());
        let drain = Change::Depart(Departure::Drain, Pick::Node(host.name().clone()));
        Some(NodeAnswer {
            host: host.clone(),
            outage: host.node.is_down().then(|| NodeOutage::around(cluster, host)),
            owners: host.pods.iter().map(|pod| owner_of(cluster, pod)).collect(),
            stalled: stalled.collect(),
            scale_down: ScaleDown::of(cluster, self.settings, host),
            waiting,
            drain: Forecast::of(cluster, self.settings, &[drain]).ok()?,
        })
    }
}

impl NodeAnswer {
    pub fn standing(&self) -> Standing {
        if self.outage.is_some() || !self.stalled.is_empty() {
            Standing::Stuck
        } else {
            self.drain.standing()
        }
    }
}
