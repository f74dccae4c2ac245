//! The pods without a node. One that has failed is tried again only when something has happened that may help it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::tracked::TrackedId;
use crate::cluster::api::Taint;
use crate::cluster::{Host, Key, NodeId, Nodes, Pod, Shape};

/// Past this many, every pod with a rule on other pods is tried again.
const MOST_SHAPES_COMPARED: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub pod: Arc<Pod>,
    /// `None` until its workload is tracked.
    pub workload: Option<TrackedId>,
}

#[derive(Clone, Default)]
pub(super) struct Queue {
    active: BTreeMap<Key, Entry>,
    parked: BTreeMap<Key, Entry>,
    /// Nodes that have gained room, or have changed.
    opened: HashSet<NodeId>,
    /// The pods that have come or gone.
    stirred: HashMap<Shape, Arc<Pod>>,
    /// Something other than a pod has changed.
    retries_all: bool,
}

impl Queue {
    pub fn add(&mut self, pod: Arc<Pod>, workload: Option<TrackedId>) {
        self.parked.remove(&pod.key());
        self.active.insert(pod.key(), Entry { pod, workload });
    }

    pub fn park(&mut self, entry: Entry) {
        self.parked.insert(entry.pod.key(), entry);
    }

    pub fn remove(&mut self, key: &Key) {
        self.active.remove(key);
        self.parked.remove(key);
    }

    pub fn parked(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.parked.values()
    }

    pub fn open(&mut self, node: NodeId) {
        self.opened.insert(node);
    }

    pub fn stir(&mut self, pod: &Arc<Pod>) {
        if self.stirred.len() <= MOST_SHAPES_COMPARED {
            self.stirred.insert(pod.exact_shape(), pod.clone());
        }
    }

    pub fn retry_all(&mut self) {
        self.retries_all = true;
    }

    /// Takes out the pods that are worth a try.
    pub fn take(&mut self, nodes: &Nodes) -> Vec<Entry> {
        let opened = std::mem::take(&mut self.opened).into_iter().filter(|node| nodes.all().contains(*node));
        let opened: Vec<_> = opened.map(|node| &nodes[node]).collect();
        let (stirred, retries_all) =
            (std::mem::take(&mut self.stirred), std::mem::take(&mut self.retries_all));
        let mut answers: HashMap<Shape, bool> = HashMap::default();
        let has_news = retries_all || !opened.is_empty() || !stirred.is_empty();
        if has_news {
            self.active.extend(self.parked.extract_if(.., |_, Entry { pod, .. }| {
                *answers.entry(pod.exact_shape()).or_insert_with(|| {
                    retries_all
                        || opened.iter().any(|host| may_take(host, pod))
                        || depends_on_any(pod, &stirred)
                })
            }));
        }
        self.take_new()
    }

    /// Takes out the pods that have had no try yet.
    pub fn take_new(&mut self) -> Vec<Entry> {
        std::mem::take(&mut self.active).into_values().collect()
    }
}

/// A quick look, which may say yes in vain but never no.
fn may_take(host: &Host, pod: &Pod) -> bool {
    let spec = pod.spec();
    let has_room = |(resource, amount)| {
        amount <= host.free(resource) || amount == 0 || host.allocatable.get(resource) == 0
    };
    (!host.node.spec.unschedulable || spec.tolerates(&Taint::cordon()))
        && spec.untolerated(&host.node).next().is_none()
        && (pod.class_name().is_some() || spec.selects(&host.node))
        && (pod.demand().requests.iter().all(has_room)
            || host.lowest_priority.is_some_and(|lowest| lowest < pod.priority()))
}

fn depends_on_any(pod: &Pod, others: &HashMap<Shape, Arc<Pod>>) -> bool {
    let spec = pod.spec();
    let spreads = spec.topology_spread_constraints.iter().filter(|spread| spread.is_hard());
    let terms = spec.affinity.pod_affinity.required.iter().chain(&spec.affinity.pod_anti_affinity.required);
    let selectors =
        spreads.map(|spread| &spread.label_selector).chain(terms.map(|term| &term.label_selector)).flatten();
    let shares_claims = !spec.resource_claims.is_empty() || pod.claim_names().next().is_some();
    let concerns = |other: &Pod| {
        let repelling =
            other.spec().affinity.pod_anti_affinity.required.iter().flat_map(|term| &term.label_selector);
        selectors.clone().any(|selector| selector.matches(other.labels()))
            || repelling.into_iter().any(|selector| selector.matches(pod.labels()))
            || (other.namespace() == pod.namespace() && (shares_claims || pod.class_name().is_some()))
    };
    (others.len() > MOST_SHAPES_COMPARED && selectors.clone().next().is_some())
        || others.values().any(|other| concerns(other))
}
