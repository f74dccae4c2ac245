//! Has the autoscalers' pools make nodes for the pods that fit none.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Twin;
use super::queue::Entry;
use super::tracked::Holdup;
use crate::cluster::api::Node;
use crate::cluster::{Cluster, HOSTNAME_LABEL, Key, Object, Pod, Shape, Str, ZONE_LABEL, workload_of};
use crate::fit::{Prepared, Settings};
use crate::installed;
use crate::merge::Question;
use crate::simulate::caveat::Caveat;
use crate::simulate::supply::{NewNodes, Offer, Order, Supply, is_for_autoscalers, pods_per_node};

/// A play makes no more nodes than a cluster is built for.
const MOST_NEW_NODES: usize = 5_000;
/// Pods that all still wait after so many nodes were made for them get no further one.
const MOST_TRIES: usize = 3;
/// With no more shapes of pods waiting, they take turns, so that one can use the room that another leaves.
const MOST_SHAPES_IN_TURN: usize = 8;
/// Pods that spread over zones get this share of their nodes at a time.
const SHARE_OF_A_SPREAD: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Pools {
    /// The cluster as the twin found it. `None` where no pool makes nodes.
    before: Option<Cluster>,
    /// The pool of each new node.
    made: HashMap<Str, Str>,
    closed_zones: Vec<Str>,
    /// The shapes that have been turned down, each with a pool that may have a node for it after all.
    refused: HashMap<Shape, Option<Str>>,
    /// By the first of some alike pods, and their number.
    tries: HashMap<(Key, usize), usize>,
    takes_doubt_for_no: bool,
}

impl Pools {
    pub fn of(cluster: &Cluster, settings: &Settings) -> Self {
        if !settings.makes_nodes || !installed::autoscalers().any(|found| found.is_present(cluster)) {
            return Self::default();
        }
        let (nodes, zones) = (cluster.nodes(), cluster.nodes().topology(ZONE_LABEL));
        let dead = nodes.of(nodes.marked()).filter(|host| host.node.is_unreachable());
        let dead = dead.filter_map(|host| host.labels().get(ZONE_LABEL)).counts();
        // One dead node tells nothing of its zone.
        let closed = zones.values().filter(|(zone, nodes)| *nodes > 1 && dead.get(zone) == Some(nodes));
        Self {
            before: Some(cluster.clone()),
            closed_zones: closed.map(|(zone, _)| zone.clone()).collect(),
            ..Self::default()
        }
    }

    /// Something has changed that an autoscaler may mind.
    pub fn ask_again(&mut self) {
        self.refused.clear();
    }
}

/// Whether it matters to the pod in which zone, or other wide domain, its like are.
fn minds_domains(pod: &Pod) -> bool {
    let spec = pod.spec();
    let spreads = spec.topology_spread_constraints.iter().map(|spread| &spread.topology_key);
    spreads.chain(spec.affinity.pod_terms().map(|term| &term.topology_key)).any(|key| key != HOSTNAME_LABEL)
}

/// How many nodes to make at once: too few rather than too many, since the rest are made in later rounds.
fn batch(offer: &Offer, pod: &Pod, pods: usize) -> usize {
    let nodes = pods / pods_per_node(&offer.room, pod).max(1);
    (nodes / if minds_domains(pod) { SHARE_OF_A_SPREAD } else { 1 }).min(offer.most).max(1)
}

impl Twin<'_> {
    /// For one who must compare outcomes: a pool of which only the cloud knows then makes no node.
    pub fn taking_doubt_for_no(mut self) -> Self {
        self.pools.takes_doubt_for_no = true;
        self
    }

    /// No pool makes a node in this zone from now on.
    pub fn close_zone(&mut self, zone: &Str) {
        self.pools.closed_zones.push(zone.clone());
    }

    /// Whether a pool has made any node, be it for a pod that was waiting anyway.
    pub fn has_new_nodes(&self) -> bool {
        !self.pools.made.is_empty()
    }

    /// Those of these nodes that a pool has made, counted by pool.
    pub fn new_among<'n>(&self, nodes: impl IntoIterator<Item = &'n Str>) -> NewNodes {
        let pools = nodes.into_iter().filter_map(|node| self.pools.made.get_key_value(node)).unique();
        pools.map(|(_, pool)| pool.clone()).counts().into_iter().collect()
    }

    /// Gives the pools back what these nodes have used of their limits.
    pub(super) fn return_to_pools(&mut self, names: &[Str]) {
        if self.pools.before.is_none() {
            return;
        }
        let gone = names.iter().filter_map(|name| self.cluster.nodes().find(name)).collect_vec();
        let objects =
            installed::autoscalers().flat_map(|found| found.without(&self.cluster, &gone)).collect_vec();
        objects.into_iter().for_each(|object| self.cluster.put(object));
        self.pools.ask_again();
    }

    /// Whether a node was made.
    pub(super) fn run_autoscalers(&mut self) -> bool {
        if self.pools.before.is_none() {
            return false;
        }
        let waiting = self
            .queue
            .parked()
            .filter(|entry| is_for_autoscalers(&entry.pod) && self.lacks_a_node(&entry.pod))
            .cloned()
            .collect_vec();
        let keys: HashSet<_> = waiting.iter().map(|entry| entry.pod.key()).collect();
        self.pools.tries.retain(|(key, _), _| keys.contains(key));
        let shapes =
            waiting.into_iter().into_group_map_by(|entry| self.cluster.shape_of(&entry.pod)).into_values();
        let shapes = shapes
            .sorted_by_cached_key(|alike| (Reverse(alike[0].pod.demand().requests.cpu), alike[0].pod.key()))
            .collect_vec();
        let open = shapes
            .iter()
            .filter(|alike| !self.pools.refused.contains_key(&self.cluster.shape_of(&alike[0].pod)))
            .count();
        let mut has_grown = false;
        for alike in shapes {
            has_grown |= self.serve(&alike);
            if has_grown && open <= MOST_SHAPES_IN_TURN {
                break;
            }
        }
        has_grown
    }

    fn serve(&mut self, alike: &[Entry]) -> bool {
        let pod = &alike[0].pod;
        let (state, shape) = ((pod.key(), alike.len()), self.cluster.shape_of(pod));
        let doubt = match self.pools.refused.get(&shape) {
            _ if self.pools.tries.get(&state).is_some_and(|tries| *tries >= MOST_TRIES) => return false,
            // Where its like have come or gone, another domain may be open to it.
            Some(doubt) if !minds_domains(pod) || alike[0].workload.is_none() => doubt.clone(),
            _ => match self.order(pod, alike.len()) {
                Supply::Nodes(_) if self.pools.made.len() >= MOST_NEW_NODES => {
                    self.note(Caveat::Unfinished);
                    return false;
                }
                Supply::Nodes(offer) => {
                    *self.pools.tries.entry(state).or_default() += 1;
                    let (nodes, parts) = self.launch(&offer, batch(&offer, pod, alike.len()));
                    self.put_nodes(nodes);
                    parts.into_iter().for_each(|part| self.cluster.put(part));
                    return true;
                }
                Supply::Unknown(pool) => Some(pool),
                Supply::Nothing => None,
            },
        };
        self.pools.refused.insert(shape, doubt.clone());
        let Some(pool) = doubt.filter(|_| !self.pools.takes_doubt_for_no) else { return false };
        for Entry { pod, workload } in alike {
            let id = workload.or_else(|| self.ids.get(&workload_of(&self.cluster, pod)).copied());
            let Some(tracked) = id.map(|id| &mut self.workloads[id]).filter(|tracked| tracked.is_touched)
            else {
                continue;
            };
            tracked
                .replica_mut(&pod.name)
                .into_iter()
                .for_each(|replica| replica.hold(Holdup::Unknown(pod.clone())));
            self.note(Caveat::Pool(pool.clone()));
        }
        false
    }

    /// An autoscaler's rules are not the scheduler's, so a node that the pod could not use is no offer.
    pub(super) fn order(&self, pod: &Arc<Pod>, pods: usize) -> Supply {
        let Some(before) = &self.pools.before else { return Supply::Nothing };
        let closed_zones = &self.pools.closed_zones;
        let supply =
            Order { before, pods, closed_zones, ..Order::of(&self.cluster, self.settings, pod) }.place();
        let Supply::Nodes(offer) = &supply else { return supply };
        let (mut cluster, name) =
            (self.cluster.clone(), offer.name.clone().unwrap_or_else(|| "podfit-new-node".into()));
        let (node, parts) = offer.pattern.named(&name);
        parts.into_iter().chain([node.into()]).for_each(|object| cluster.put(object));
        let prepared = Prepared::new(&cluster, self.settings, &Question::new(pod.clone()));
        match cluster.nodes().find(&name).and_then(|host| prepared.fits_with(host.id, &[], &[])) {
            Some(true) => supply,
            Some(false) => Supply::Nothing,
            None => Supply::Unknown(offer.pool.clone()),
        }
    }

    /// Books so many nodes, and gives them with what comes with them. They are named `POOL-new-1` and so on.
    pub(super) fn launch(&mut self, offer: &Offer, count: usize) -> (Vec<Node>, Vec<Object>) {
        let fresh = (1..).map(|number| Str::from(format!("{}-new-{number}", offer.pool)));
        let fresh = fresh
            .filter(|name| !self.pools.made.contains_key(name) && self.cluster.nodes().find(name).is_none());
        let names = offer.name.clone().map_or_else(|| fresh.take(count).collect(), |name| vec![name]);
        (offer.book)(names.len()).into_iter().for_each(|object| self.cluster.put(object));
        self.pools.made.extend(names.iter().map(|name| (name.clone(), offer.pool.clone())));
        let (nodes, parts): (_, Vec<_>) = names.iter().map(|name| offer.pattern.named(name)).unzip();
        (nodes, parts.concat())
    }

    /// Makes nodes for [`Self::fill`]. No controller runs, so they come without their DaemonSets' room.
    /// Gives the pool of which only the cloud knows, if that is why it makes none.
    pub fn grow_for(&mut self, pod: &Arc<Pod>, most: usize) -> Result<usize, Option<Str>> {
        let offer = match self.order(pod, usize::MAX) {
            Supply::Nodes(offer) => offer,
            Supply::Unknown(pool) => return Err(Some(pool)),
            Supply::Nothing => return Err(None),
        };
        let count = if minds_domains(pod) { 1 } else { offer.most.min(most) };
        let (nodes, parts) = self.launch(&offer, count);
        let made = nodes.len();
        for mut node in nodes {
            let mut allocatable = offer.room.clone();
            self.cluster
                .nodes()
                .find(&node.metadata.name)
                .inspect(|host| allocatable.add(&host.demand.requests));
            node.status.allocatable = allocatable.to_list();
            self.cluster.put(node);
        }
        parts
            .into_iter()
            .filter(|part| !matches!(part, Object::Pod(_)))
            .for_each(|part| self.cluster.put(part));
        self.chooser.forget_nodes();
        Ok(made)
    }
}
