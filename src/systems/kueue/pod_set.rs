//! Pods of one template, and what Kueue charges for them.

use std::hash::{Hash, Hasher};

use itertools::{Itertools, chain};

use super::api::{PodSetSpec, TopologyRequest};
use super::keys;
use crate::cluster::api::{Container, LimitRange, PodSpec, PodTemplate, RuntimeClass};
use crate::cluster::{Cluster, Key, Map, Quantity, Resources, Shared, Str};

/// In the unit of [`Resources`], and wide enough for any sum of those.
pub type Amount = i128;

pub fn amount_of(resource: &str, quantity: Quantity) -> Amount {
    Resources::amount(resource, quantity).max(0).into()
}

pub fn narrowed(amount: Amount) -> i64 {
    i64::try_from(amount.max(0)).unwrap_or(i64::MAX)
}

#[derive(Clone, Debug)]
pub struct PodSet {
    pub spec: PodSetSpec,
    /// Less the pods that have done their work.
    pub count: i32,
    /// The requests of one pod.
    pub each: Map<Amount>,
}

impl PodSetSpec {
    /// As Kueue writes it for a job's template.
    pub fn new(name: &str, count: i32, template: &Shared<PodTemplate>) -> Self {
        let noted = |key| template.metadata.annotations.get(key).cloned().unwrap_or_default();
        let topology_request = TopologyRequest {
            required: noted(keys::REQUIRED_TOPOLOGY),
            preferred: noted(keys::PREFERRED_TOPOLOGY),
            unconstrained: noted(keys::ANY_TOPOLOGY) == "true",
            pod_set_slice_required_topology: noted(keys::SLICE_TOPOLOGY),
            pod_set_group_name: noted(keys::SET_GROUP),
        };
        Self {
            name: name.into(),
            count: Some(count),
            min_count: None,
            template: template.clone(),
            topology_request,
        }
    }

    pub fn size(&self) -> i32 {
        self.count.unwrap_or(1).max(0)
    }

    /// Whether Kueue would treat both alike.
    pub fn asks_as(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.template.spec, &other.template.spec);
        (&self.name, self.size(), self.min_count, &self.topology_request)
            == (&other.name, other.size(), other.min_count, &other.topology_request)
            && (&ours.tolerations, &ours.node_selector, &ours.affinity)
                == (&theirs.tolerations, &theirs.node_selector, &theirs.affinity)
            && ours
                .all_containers()
                .map(|it| &it.resources)
                .eq(theirs.all_containers().map(|it| &it.resources))
    }
}

impl TopologyRequest {
    /// The level that it names.
    pub fn level(&self) -> Option<&Str> {
        [&self.required, &self.preferred, &self.pod_set_slice_required_topology]
            .into_iter()
            .find(|level| !level.is_empty())
    }

    pub fn is_made(&self) -> bool {
        self.unconstrained || self.level().is_some()
    }
}

impl PodSet {
    pub fn new(cluster: &Cluster, namespace: &Str, spec: PodSetSpec) -> Self {
        Self { count: spec.size(), each: requests(cluster, namespace, &spec.template.spec), spec }
    }

    pub fn pod(&self) -> &PodSpec {
        &self.spec.template.spec
    }

    /// All that decides whether it is admitted.
    pub fn hash_shape(&self, hasher: &mut impl Hasher) {
        let (spec, pod) = (&self.spec, self.pod());
        (&spec.name, self.count, spec.min_count, &spec.topology_request, &self.each).hash(hasher);
        (&pod.tolerations, &pod.node_selector, &pod.affinity).hash(hasher);
    }
}

/// Unlike the API server, Kueue takes a LimitRange's default request before the container's own limit.
fn requests(cluster: &Cluster, namespace: &Str, pod: &PodSpec) -> Map<Amount> {
    let ranges = cluster.in_namespace::<LimitRange>(namespace).flat_map(|range| &range.spec.limits);
    let ranges = ranges.filter(|item| item.kind == "Container").collect_vec();
    let defaults = || ranges.iter().flat_map(|item| [&item.default_request, &item.default]);
    let class = cluster.get::<RuntimeClass>(&Key::global(pod.runtime_class_name.clone()));
    let overhead =
        class.filter(|_| pod.overhead.is_empty()).map_or(&pod.overhead, |class| &class.overhead.pod_fixed);
    let written = pod.all_containers().map(|container| &container.resources).chain([&pod.resources]);
    let lists = chain!(
        written.flat_map(|it| [&it.requests, &it.limits]),
        ranges.iter().flat_map(|item| [&item.default_request, &item.default]),
        [overhead]
    );
    let total = |name: &Str| {
        let default = defaults().find_map(|list| list.get(name));
        let of_container = |Container { resources, .. }: &Container| {
            resources.requests.get(name).or(default).or(resources.limits.get(name)).copied()
        };
        let of_containers = pod.peak(of_container);
        let limit = pod.resources.limits.get(name).filter(|_| of_containers.is_zero());
        let asked = pod.resources.requests.get(name).or(limit).copied().unwrap_or(of_containers);
        amount_of(name, asked + overhead.get(name).copied().unwrap_or_default())
    };
    lists.flat_map(Map::keys).sorted().dedup().map(|name| (name.clone(), total(name))).collect()
}
