//! Places pods one after another on a copy of the cluster, each counting for the next.

use std::sync::Arc;

use super::supply::{Spent, Supply};
use crate::cluster::{Cluster, NodeId, Pod};
use crate::fit::{Prepared, Settings};
use crate::merge::Question;

/// How many nodes are scored in all. After that each pod takes the next node in turn that fits,
/// which comes near the even spread that the default scores aim for.
const SCORED_NODES: usize = 500_000;

/// Why a pod was not placed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    NoRoom,
    /// A check has no answer on some node.
    Unknown,
    /// An earlier pod used up something that podfit does not count.
    Spent(Spent),
}

pub struct Placer<'a> {
    settings: &'a Settings,
    /// Empty while `current` has it, so that a write copies nothing.
    cluster: Cluster,
    /// The rules of the last pod, and why no more of its kind fit.
    current: Option<(Prepared, Option<Miss>)>,
    /// Shuffled, so that neighbours are in different zones and racks.
    ring: Vec<NodeId>,
    cursor: usize,
    scores_left: usize,
    placed: usize,
    supply: Supply,
}

impl<'a> Placer<'a> {
    pub fn new(cluster: Cluster, settings: &'a Settings) -> Self {
        let mut ring: Vec<_> =
            cluster.nodes().sorted(cluster.nodes().all()).iter().map(|host| host.id).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut ring);
        let supply = Supply::default();
        Self {
            settings,
            cluster,
            current: None,
            ring,
            cursor: 0,
            scores_left: SCORED_NODES,
            placed: 0,
            supply,
        }
    }

    pub fn cluster(&self) -> &Cluster {
        self.current.as_ref().map_or(&self.cluster, |(prepared, _)| prepared.cluster())
    }

    /// The set of nodes must stay as it is.
    pub fn cluster_mut(&mut self) -> &mut Cluster {
        if let Some((prepared, _)) = self.current.take() {
            self.cluster = prepared.cluster().clone();
        }
        &mut self.cluster
    }

    /// `pod` has no node. It is quickest to place alike pods in a row.
    pub fn place(&mut self, pod: &Arc<Pod>) -> Result<NodeId, Miss> {
        if let Some(spent) = self.supply.lacks(self.cluster(), pod) {
            return Err(Miss::Spent(spent));
        }
        let (mut prepared, miss) = match self.current.take_if(|(prepared, _)| are_alike(prepared.pod(), pod))
        {
            Some(current) => current,
            None => {
                let cluster = std::mem::take(self.cluster_mut());
                (Prepared::new(&cluster, self.settings, &Question::new(pod.clone())), None)
            }
        };
        let chosen = miss.map_or_else(|| self.choose(&prepared), Err);
        let mut claimed = Vec::new();
        if let Ok(node) = chosen {
            claimed = self.supply.take(&prepared, pod, node);
            prepared.place(pod, node);
            self.placed += 1;
        }
        self.current = Some((prepared, chosen.clone().err()));
        claimed.into_iter().for_each(|object| self.cluster_mut().put(object));
        chosen
    }

    fn choose(&mut self, prepared: &Prepared) -> Result<NodeId, Miss> {
        let (nodes, mut miss) = (prepared.cluster().nodes(), Miss::NoRoom);
        if prepared.cluster().coverage_gap(crate::cluster::Kind::Node, None).is_some() {
            miss = Miss::Unknown;
        }
        let mut fits = |node: &NodeId| {
            prepared.fits_with(*node, &[], &[]).unwrap_or_else(|| {
                miss = Miss::Unknown;
                false
            })
        };
        let nominated = prepared.pod().nominated_node().and_then(|name| nodes.find(name));
        let chosen = if let Some(node) = nominated.map(|host| host.id).filter(&mut fits) {
            Some(node)
        } else if self.scores_left > 0 {
            // The scores look at the pods placed so far, too.
            self.scores_left = self.scores_left.saturating_sub(self.ring.len() + self.placed);
            let scores = prepared.scores_among(nodes.all().ones().filter(&mut fits).collect());
            scores.best(nodes)
        } else {
            let lap = (self.cursor..self.ring.len()).chain(0..self.cursor);
            let found = lap.into_iter().find(|turn| fits(&self.ring[*turn]));
            self.cursor = found.map_or(self.cursor, |turn| turn + 1);
            found.map(|turn| self.ring[turn])
        };
        chosen.ok_or(miss)
    }
}

/// Whether the rules of one serve for the other.
fn are_alike(a: &Pod, b: &Pod) -> bool {
    let is_plain = |pod: &Pod| pod.nominated_node().is_none() && !pod.has_claims_of_its_own();
    a.template() == b.template() && a.demand() == b.demand() && is_plain(a) && is_plain(b)
}
