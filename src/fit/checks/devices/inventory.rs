//! The devices in a cluster: their pools, which nodes reach each, and what claims hold of them.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::cluster::api::{Device, ResourceClaim, ResourceSlice, SliceSpec};
use crate::cluster::{
    Behaviour, Cluster, Heading, Key, NodeId, NodeSelector, NodeSet, Quantity, ResourceList, Str,
};
use crate::fit::PoolFlaw;

/// A place in [`Inventory::devices`].
pub type DeviceId = usize;

pub struct Listed {
    slice: Arc<ResourceSlice>,
    index: usize,
    /// Under `perDeviceNodeSelection`.
    reach: Option<Reach>,
    /// What it takes of its pool's counters, each by its place in [`Inventory::counters`].
    pub consumes: Vec<(usize, Quantity)>,
    /// The claims that hold it, or shares of it.
    pub holders: Vec<Arc<ResourceClaim>>,
    /// A claim has all of it.
    pub is_taken: bool,
    /// The sum of its shares.
    pub shared_out: ResourceList,
}

#[derive(Default)]
pub struct Counter {
    pub left: Quantity,
    pub users: Vec<DeviceId>,
}

#[derive(Clone)]
enum Reach {
    Node(Option<NodeId>),
    Nodes(NodeSet),
}

struct Slice {
    object: Arc<ResourceSlice>,
    reach: Vec<Reach>,
    devices: std::ops::Range<DeviceId>,
    flaw: Option<PoolFlaw>,
}

/// A pool as the scheduler sees it from one node.
pub struct Pool<'a> {
    pub driver: &'a Str,
    pub name: &'a Str,
    /// Those that the node reaches.
    pub devices: Vec<DeviceId>,
    pub is_incomplete: bool,
    pub flaw: Option<PoolFlaw>,
}

pub struct Inventory {
    pub devices: Vec<Listed>,
    pub counters: Vec<Counter>,
    /// The slices of each pool, of every generation.
    pools: Vec<Vec<Slice>>,
    /// The pools with a slice that names the node, and those with a slice for several nodes.
    local: HashMap<NodeId, Vec<usize>>,
    shared: Vec<usize>,
    sees_whole_pools: bool,
}

impl Reach {
    fn of(cluster: &Cluster, name: &Str, selector: Option<&NodeSelector>, is_all: bool) -> Self {
        match selector {
            Some(selector) => Self::Nodes(cluster.nodes().matching(selector)),
            None if is_all => Self::Nodes(cluster.nodes().all().clone()),
            None => Self::Node(cluster.nodes().find(name).map(|host| host.id)),
        }
    }

    fn has(&self, node: NodeId) -> bool {
        match self {
            Self::Node(only) => *only == Some(node),
            Self::Nodes(nodes) => nodes.contains(node),
        }
    }
}

impl Listed {
    pub fn slice(&self) -> &SliceSpec {
        &self.slice.spec
    }

    pub fn slice_name(&self) -> &Str {
        &self.slice.metadata.name
    }

    pub fn name(&self) -> &Str {
        &self.slice.spec.devices[self.index].name
    }

    pub fn device(&self) -> &Device {
        self.slice.spec.devices[self.index].details()
    }

    /// `DRIVER/POOL/DEVICE`.
    pub fn full_name(&self) -> Str {
        format!("{}/{}/{}", self.slice().driver, self.slice().pool.name, self.name()).into()
    }

    /// The pods that its claims are reserved for, or the claims themselves.
    pub fn holding_pods(&self) -> impl Iterator<Item = Key> {
        self.holders.iter().flat_map(|claim| {
            let pods = claim
                .status
                .reserved_for
                .iter()
                .map(|pod| Key::new(claim.metadata.namespace.clone(), pod.name.clone()));
            pods.pad_using(1, |_| claim.key())
        })
    }
}

impl Inventory {
    /// Whether some slice serves several nodes, so that one node's inventory would cost as much as all.
    pub fn has_shared_pools(cluster: &Cluster) -> bool {
        cluster.filed::<ResourceSlice>(&Heading::Serving(Str::default())).next().is_some()
    }

    /// Of the pools that reach one node, or of all. What the claims that are `left_out` hold counts as free.
    pub fn of(cluster: &Cluster, node: Option<NodeId>, left_out: impl Fn(&ResourceClaim) -> bool) -> Self {
        let (slices, claims): (Vec<_>, Vec<_>) = match node.filter(|_| !Self::has_shared_pools(cluster)) {
            None => (cluster.all::<ResourceSlice>().collect(), cluster.all::<ResourceClaim>().collect()),
            Some(node) => {
                let own =
                    cluster.filed::<ResourceSlice>(&Heading::Serving(cluster.nodes()[node].name().clone()));
                let pools = own
                    .map(|slice| (slice.spec.driver.clone(), slice.spec.pool.name.clone()))
                    .sorted()
                    .dedup();
                let pools = pools.map(|(driver, pool)| Heading::Pool(driver, pool)).collect_vec();
                let claims = pools.iter().flat_map(|pool| cluster.filed::<ResourceClaim>(pool));
                (
                    pools.iter().flat_map(|pool| cluster.filed(pool)).collect(),
                    claims
                        .sorted_by_cached_key(|claim| claim.key())
                        .dedup_by(|a, b| Arc::ptr_eq(a, b))
                        .collect(),
                )
            }
        };
        let sees_whole_pools = cluster.release().has(Behaviour::WholePools);
        let (devices, counters, pools, local, shared) = Default::default();
        let mut inventory = Self { devices, counters, pools, local, shared, sees_whole_pools };
        let slices = slices.into_iter().sorted_by_key(|slice| (&slice.spec.driver, &slice.spec.pool.name));
        for pool in slices
            .as_slice()
            .chunk_by(|a, b| (&a.spec.driver, &a.spec.pool.name) == (&b.spec.driver, &b.spec.pool.name))
        {
            inventory.add_pool(cluster, pool);
        }
        inventory.hand_out(claims.into_iter().filter(|claim| !left_out(claim)));
        inventory
    }

    fn add_pool(&mut self, cluster: &Cluster, slices: &[&Arc<ResourceSlice>]) {
        // Until 1.35 a counter set lay in its devices' own slice, and its name was unique only there.
        let mut sets = Vec::new();
        for (slice, set) in
            slices.iter().flat_map(|slice| slice.spec.shared_counters.iter().map(move |set| (slice, set)))
        {
            sets.push((slice, set, self.counters.len()));
            self.counters.extend(
                set.counters.iter().map(|(_, counter)| Counter { left: counter.value, users: Vec::new() }),
            );
        }
        let mut pool = Vec::new();
        for &object in slices {
            let (spec, first, mut flaw) = (&object.spec, self.devices.len(), None);
            for (index, device) in spec.devices.iter().map(Device::details).enumerate() {
                let mut consumes = Vec::new();
                for used in &device.consumes_counters {
                    let named = sets.iter().filter(|(slice, set, _)| {
                        set.name == used.counter_set && slice.spec.pool.generation == spec.pool.generation
                    });
                    let Some((_, set, first)) = named.min_by_key(|(slice, ..)| !Arc::ptr_eq(slice, object))
                    else {
                        flaw = Some(PoolFlaw::UnknownCounterSet(used.counter_set.clone()));
                        continue;
                    };
                    for (name, amount) in used.counters.iter() {
                        match set.counters.keys().position(|known| known == name) {
                            Some(offset) => consumes.push((first + offset, amount.value)),
                            None => flaw = Some(PoolFlaw::UnknownCounter(name.clone())),
                        }
                    }
                }
                let reach = spec.per_device_node_selection.then(|| {
                    Reach::of(cluster, &device.node_name, device.node_selector.as_ref(), device.all_nodes)
                });
                let (holders, is_taken, shared_out) = Default::default();
                self.devices.push(Listed {
                    slice: object.clone(),
                    index,
                    reach,
                    consumes,
                    holders,
                    is_taken,
                    shared_out,
                });
            }
            let reach = match spec.per_device_node_selection {
                true => self.devices[first..].iter().filter_map(|listed| listed.reach.clone()).collect(),
                false => {
                    vec![Reach::of(cluster, &spec.node_name, spec.node_selector.as_ref(), spec.all_nodes)]
                }
            };
            for reach in &reach {
                let pools = match reach {
                    Reach::Node(Some(node)) => self.local.entry(*node).or_default(),
                    Reach::Node(None) => continue,
                    Reach::Nodes(_) => &mut self.shared,
                };
                pools.extend(Some(self.pools.len()).filter(|place| pools.last() != Some(place)));
            }
            pool.push(Slice { object: object.clone(), reach, devices: first..self.devices.len(), flaw });
        }
        self.pools.push(pool);
    }

    fn hand_out<'a>(&mut self, claims: impl Iterator<Item = &'a Arc<ResourceClaim>>) {
        let results =
            claims.flat_map(|claim| claim.allocated_devices().iter().map(move |result| (claim, result)));
        let results = results.filter(|(_, result)| !result.admin_access);
        let by_device: std::collections::HashMap<_, _> = results.into_group_map_by(|(_, result)| {
            (result.driver.clone(), result.pool.clone(), result.device.clone())
        });
        for (id, listed) in self.devices.iter_mut().enumerate() {
            let identity =
                (listed.slice().driver.clone(), listed.slice().pool.name.clone(), listed.name().clone());
            let Some(results) = by_device.get(&identity) else { continue };
            for (claim, result) in results {
                listed.holders.push(Arc::clone(claim));
                listed.is_taken |= result.share_id.is_empty();
                for (name, amount) in result.consumed_capacity.iter() {
                    listed.shared_out.insert(
                        name.clone(),
                        listed.shared_out.get(name).copied().unwrap_or_default() + *amount,
                    );
                }
            }
            for (counter, amount) in &listed.consumes {
                let counter = &mut self.counters[*counter];
                counter.left = counter.left - *amount;
                counter.users.push(id);
            }
        }
    }

    /// In the order in which they are tried: by name, but those that need binding last.
    pub fn pools_on(&self, node: NodeId) -> Vec<Pool<'_>> {
        let places = self.local.get(&node).into_iter().flatten().merge(&self.shared).dedup();
        let pools = places.filter_map(|place| self.pool_on(&self.pools[*place], node));
        pools
            .sorted_by_key(|pool| {
                pool.devices.iter().any(|id| !self.devices[*id].device().binding_conditions.is_empty())
            })
            .collect()
    }

    fn pool_on<'a>(&self, slices: &'a [Slice], node: NodeId) -> Option<Pool<'a>> {
        let reaches = |slice: &&Slice| slice.reach.iter().any(|reach| reach.has(node));
        let seen = slices.iter().filter(|slice| self.sees_whole_pools || reaches(slice));
        let seen = seen.max_set_by_key(|slice| slice.object.spec.pool.generation);
        let spec = &seen.iter().copied().find(reaches)?.object.spec;
        let devices = seen.iter().copied().filter(reaches).flat_map(|slice| slice.devices.clone());
        let devices =
            devices.filter(|id| self.devices[*id].reach.as_ref().is_none_or(|reach| reach.has(node)));
        let specs = || seen.iter().map(|slice| &slice.object.spec);
        // The API server sees to it that names are unique within one slice.
        let mut names = specs()
            .filter(|_| seen.len() > 1)
            .flat_map(|spec| &spec.devices)
            .map(|device| &device.name)
            .duplicates();
        let mut sets = specs()
            .filter(|_| self.sees_whole_pools)
            .flat_map(|spec| &spec.shared_counters)
            .map(|set| &set.name)
            .duplicates();
        let flaw = names
            .next()
            .cloned()
            .map(PoolFlaw::DeviceTwice)
            .or_else(|| sets.next().cloned().map(PoolFlaw::CounterSetTwice));
        let is_incomplete = spec.pool.resource_slice_count != seen.len() as i64;
        let of_counters =
            || seen.iter().filter(|_| self.sees_whole_pools).find_map(|slice| slice.flaw.clone());
        Some(Pool {
            driver: &spec.driver,
            name: &spec.pool.name,
            devices: devices.collect(),
            is_incomplete,
            flaw: flaw.or_else(of_counters).filter(|_| !(self.sees_whole_pools && is_incomplete)),
        })
    }

    /// Whether the scheduler allocates from a pool at all.
    pub fn offers(&self, pool: &Pool) -> bool {
        !self.sees_whole_pools || (!pool.is_incomplete && pool.flaw.is_none())
    }

    /// The pods whose devices leave too little of a counter for this one.
    pub fn overlapping(&self, id: DeviceId) -> Option<impl Iterator<Item = Key>> {
        let spent = || {
            self.devices[id]
                .consumes
                .iter()
                .map(|(counter, amount)| (&self.counters[*counter], amount))
                .filter(|(counter, amount)| counter.left < **amount)
        };
        spent().next().map(|_| {
            spent()
                .flat_map(|(counter, _)| &counter.users)
                .flat_map(|user| self.devices[*user].holding_pods())
        })
    }
}
