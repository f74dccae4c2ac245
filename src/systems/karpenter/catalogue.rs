//! The instance types that the cluster shows. The cloud's own list is in no object, and none is made up.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashSet;
use itertools::Itertools;

use super::api::{ClassRef, NodeClaim};
use super::keys::{Cloud, INITIALIZED, INSTANCE_TYPE, NODEPOOL};
use super::pool::{Pool, capacity_of};
use super::requirements::{Requirements, Values};
use crate::cluster::{Cluster, Host, Kind, Labels, Resources, Str, owner_of};

/// Each of them may list 600 types.
const MOST_CLAIMS_READ: usize = 16;

pub struct InstanceType<'a> {
    pub name: Str,
    /// The class decides what a type leaves for pods.
    pub class: ClassRef,
    /// Only the keys that the type decides count.
    pub labels: Cow<'a, Labels>,
    pub capacity: Resources,
    /// Without the room of static pods, and of DaemonSets that are not seen.
    pub allocatable: Resources,
    pub sample: Option<&'a Host>,
    /// A claim only names it. Then little is known of its labels and capacity, and `allocatable` is the least that it has.
    pub is_only_named: bool,
}

/// Those of nodes, and of `claims` that have launched and have no initialised node. The smallest first.
pub fn seen<'a>(cluster: &'a Cluster, pools: &[Pool<'a>], claims: &[&'a NodeClaim]) -> Vec<InstanceType<'a>> {
    let nodes = cluster.nodes();
    let [types, owners, initialized] = [INSTANCE_TYPE, NODEPOOL, INITIALIZED].map(|key| nodes.topology(key));
    let mut classes = vec![None; owners.id_limit()];
    for pool in pools {
        owners.find(pool.name()).into_iter().for_each(|owner| classes[owner] = Some(pool.class()));
    }
    let (mut met, mut found) = (HashSet::default(), Vec::<InstanceType>::new());
    let is_new = |found: &[InstanceType], class: &ClassRef, name: &Str| {
        !found.iter().any(|known| known.name == *name && known.class == *class)
    };
    for id in nodes.all().ones().filter(|id| initialized.domain_of(*id).is_some()) {
        let Some((kind, owner)) =
            types.domain_of(id).zip(owners.domain_of(id)).filter(|pair| met.insert(*pair))
        else {
            continue;
        };
        if let Some(class) = classes[owner].filter(|class| is_new(&found, class, types.value(kind))) {
            found.push(of_node(cluster, &nodes[id], types.value(kind), class));
        }
    }
    for claim in claims.iter().filter(|claim| claim.is_launched() && !claim.status.allocatable.is_empty()) {
        let class = &claim.spec.node_class_ref;
        if let Some(name) =
            claim.metadata.labels.get(INSTANCE_TYPE).filter(|name| is_new(&found, class, name))
        {
            found.push(InstanceType {
                name: name.clone(),
                class: class.clone(),
                labels: Cow::Borrowed(&claim.metadata.labels),
                capacity: (&claim.status.capacity).into(),
                allocatable: (&claim.status.allocatable).into(),
                sample: None,
                is_only_named: false,
            });
        }
    }
    found.sort_by_cached_key(|known| (known.capacity.cpu, known.capacity.memory, known.name.clone()));
    found
}

fn of_node<'a>(cluster: &Cluster, host: &'a Host, name: &Str, class: &ClassRef) -> InstanceType<'a> {
    let mut allocatable = host.allocatable.clone();
    for pod in host.pods.iter().filter(|pod| pod.is_tied_to_node()) {
        let (kind, key) = owner_of(cluster, pod);
        if kind != Kind::DaemonSet || cluster.object(kind, &key).is_none() {
            allocatable = allocatable.less(&pod.demand().requests);
        }
    }
    let (labels, capacity) = (Cow::Borrowed(host.labels()), capacity_of(host));
    InstanceType {
        name: name.clone(),
        class: class.clone(),
        labels,
        capacity,
        allocatable,
        sample: Some(host),
        is_only_named: false,
    }
}

/// The types that the largest claims list, each of which holds that claim's requests.
pub fn named(cluster: &Cluster) -> Vec<InstanceType<'static>> {
    let claims =
        cluster.all::<NodeClaim>().map(|claim| (claim, Resources::from(&claim.spec.resources.requests)));
    let largest =
        claims.k_smallest_by_key(MOST_CLAIMS_READ, |(_, requests)| Reverse((requests.cpu, requests.memory)));
    let each = largest.flat_map(|(claim, requests)| {
        let (class, requirements) =
            (&claim.spec.node_class_ref, Requirements::of_rules(&claim.spec.requirements));
        let cloud = Cloud::of(&class.group);
        let fixed = requirements.iter().filter(|(key, _)| cloud.is_of_the_type(key));
        let fixed: Labels = fixed
            .filter_map(|(key, values)| {
                Some((key.clone(), values.listed()?.iter().exactly_one().ok()?.clone()))
            })
            .collect();
        let names = requirements.get(INSTANCE_TYPE).and_then(Values::listed).unwrap_or_default().to_vec();
        names.into_iter().filter_map(move |name| {
            let mut labels = cloud.labels_of_name(&name);
            labels.fill_from(&fixed);
            let cpu = labels.get(cloud.keys().cpu)?.parse::<i64>().ok()?.saturating_mul(1000);
            let (capacity, labels) = (Resources { cpu, ..requests.clone() }, Cow::Owned(labels));
            Some(InstanceType {
                name,
                class: class.clone(),
                labels,
                capacity,
                allocatable: requests.clone(),
                sample: None,
                is_only_named: true,
            })
        })
    });
    each.sorted_by_key(|named| named.capacity.cpu).collect()
}

impl InstanceType<'_> {
    /// `None` where too little is known of it.
    pub fn admitted_by(&self, cloud: Cloud, key: &str, values: &Values) -> Option<bool> {
        if let Some(value) = self.labels.get(key) {
            return Some(values.has(value));
        }
        if !self.is_only_named && self.labels.contains(cloud.keys().cpu) {
            return Some(values.allows_absence());
        }
        cloud.labels_of_name(&self.name).get(key).map(|value| values.has(value))
    }

    /// `rules` are on keys that the type decides.
    pub fn meets(&self, cloud: Cloud, rules: &[(&Str, &Values)]) -> Option<bool> {
        let mut is_known = true;
        for (key, values) in rules {
            match self.admitted_by(cloud, key, values) {
                Some(false) => return Some(false),
                answer => is_known &= answer.is_some(),
            }
        }
        is_known.then_some(true)
    }
}
