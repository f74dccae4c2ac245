//! The score plugins: one file each. Each gives a fitting node 0 to 100, times its weight.

mod claims;
mod image_locality;
mod inter_pod_affinity;
mod node_preferences;
mod resources;
mod topology_spread;

use std::cmp::Reverse;

use itertools::Itertools;

use super::rule::Context;
use super::{Fit, Plugin, Prepared};
use crate::cluster::{NodeId, Nodes};
use crate::installed;

const MAX_SCORE: i64 = 100;
const MAX_EXTENDER_SCORE: i64 = 10;

/// A score for each of the given nodes, or `None` where the scheduler skips the plugin.
type Score = fn(Context, &[NodeId]) -> Option<Vec<i64>>;

fn score_of(plugin: Plugin) -> Option<Score> {
    use Plugin::*;
    Some(match plugin {
        TaintToleration => node_preferences::taints,
        NodeAffinity => node_preferences::affinity,
        NodeResourcesFit => resources::fit,
        PodTopologySpread => topology_spread::score,
        InterPodAffinity => inter_pod_affinity::score,
        NodeResourcesBalancedAllocation => resources::balance,
        ImageLocality => image_locality::score,
        Extender => extender,
        VolumeBinding => claims::storage,
        DynamicResources => claims::devices,
        SchedulingGates
        | NodeUnschedulable
        | NodeName
        | NodePorts
        | VolumeRestrictions
        | NodeVolumeLimits
        | VolumeZone
        | NodeDeclaredFeatures
        | DefaultPreemption
        | CozystackSchedulingClass
        | Extension
        | System => return None,
    })
}

/// The scheduler scales an extender's scores from 10 to its own 100.
fn extender(context: Context, nodes: &[NodeId]) -> Option<Vec<i64>> {
    let scores = installed::fit().find_map(|system| system.prioritize(context, nodes))?;
    Some(scores.into_iter().map(|score| score * MAX_SCORE / MAX_EXTENDER_SCORE).collect())
}

/// Normalised and weighted, as the scheduler logs them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scores {
    /// Ascending.
    nodes: Vec<NodeId>,
    by_plugin: Vec<(Plugin, Vec<i64>)>,
}

impl Fit {
    pub fn scores(&self) -> Scores {
        self.scores_among(self.fitting().ones().collect())
    }
}

impl Prepared {
    /// As if just these nodes, in ascending order, had passed the filters.
    pub fn scores_among(&self, nodes: Vec<NodeId>) -> Scores {
        let weighted = |&(plugin, weight): &(Plugin, i64)| {
            let score = score_of(plugin).filter(|_| !nodes.is_empty())?;
            let mut scores = score(self.context(), &nodes)?;
            scores.iter_mut().for_each(|score| *score *= weight);
            Some((plugin, scores))
        };
        let by_plugin = self
            .profile
            .weights
            .iter()
            .chain(&self.profile.extender_weight.map(|weight| (Plugin::Extender, weight)))
            .filter_map(weighted)
            .collect();
        Scores { nodes, by_plugin }
    }
}

impl Scores {
    /// Nothing for a node that does not fit.
    pub fn of(&self, node: NodeId) -> impl Iterator<Item = (Plugin, i64)> {
        let index = self.nodes.binary_search(&node).ok();
        self.by_plugin.iter().filter_map(move |(plugin, scores)| Some((*plugin, scores[index?])))
    }

    /// Each node with its total, the best first. The scheduler breaks ties at random; here names do.
    pub fn ranking(&self, nodes: &Nodes) -> Vec<(NodeId, i64)> {
        self.totals().sorted_unstable_by_key(|(node, total)| (Reverse(*total), nodes[*node].name())).collect()
    }

    /// The nodes with the best total, among which the scheduler picks at random.
    pub fn leaders(&self) -> Vec<NodeId> {
        self.totals().max_set_by_key(|(_, total)| *total).into_iter().map(|(node, _)| node).collect()
    }

    fn totals(&self) -> impl Iterator<Item = (NodeId, i64)> {
        let total = |index: usize| self.by_plugin.iter().map(|(_, scores)| scores[index]).sum();
        self.nodes.iter().enumerate().map(move |(index, node)| (*node, total(index)))
    }
}

/// Scales to 0..=100 of the largest. All stay 0 if that is.
fn share_of_largest(mut raw: Vec<i64>) -> Vec<i64> {
    let largest = raw.iter().copied().max().unwrap_or(0);
    if largest > 0 {
        raw.iter_mut().for_each(|score| *score = MAX_SCORE * *score / largest);
    }
    raw
}
