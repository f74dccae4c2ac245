//! What a pod asks of a node, by the scheduler's arithmetic.

use super::api::{Container, ContainerStatus, PodSpec, PodStatus};
use super::{Behaviour, Map, Quantity, Release, ResourceList};

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const EPHEMERAL_STORAGE: &str = "ephemeral-storage";
pub const PODS: &str = "pods";

/// What a container that requests nothing counts as, for scoring only.
const CPU_PADDING: Quantity = Quantity::from_millis(100);
const MEMORY_PADDING: Quantity = Quantity::from_bytes(200 << 20);

pub fn is_extended_resource(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/") && !name.starts_with("requests.")
}

/// Whole amounts: millicores of CPU, and units of everything else.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    pub cpu: i64,
    pub memory: i64,
    pub ephemeral_storage: i64,
    pub pods: i64,
    pub others: Map<i64>,
}

impl Resources {
    /// A quantity in the unit that this type keeps for the resource.
    pub fn amount(name: &str, quantity: Quantity) -> i64 {
        if name == CPU { quantity.millis() } else { quantity.units() }
    }

    /// The reverse of [`Self::amount`].
    pub fn quantity(name: &str, amount: i64) -> Quantity {
        match name {
            CPU => Quantity::from_millis(amount),
            _ if Self::is_bytes(name) => Quantity::from_bytes(amount),
            _ => Quantity::from_units(amount),
        }
    }

    pub fn is_bytes(name: &str) -> bool {
        matches!(name, MEMORY | EPHEMERAL_STORAGE) || name.starts_with("hugepages-")
    }

    #[inline]
    pub fn get(&self, name: &str) -> i64 {
        match name {
            CPU => self.cpu,
            MEMORY => self.memory,
            EPHEMERAL_STORAGE => self.ephemeral_storage,
            PODS => self.pods,
            _ => self.others.get(name).copied().unwrap_or(0),
        }
    }

    pub fn set(&mut self, name: &str, amount: i64) {
        match name {
            CPU => self.cpu = amount,
            MEMORY => self.memory = amount,
            EPHEMERAL_STORAGE => self.ephemeral_storage = amount,
            PODS => self.pods = amount,
            _ => self.others.insert(name, amount),
        }
    }

    /// Every resource with its amount, zeros too.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        let common = [CPU, MEMORY, EPHEMERAL_STORAGE, PODS].map(|name| (name, self.get(name)));
        common.into_iter().chain(self.others.iter().map(|(name, amount)| (name.as_str(), *amount)))
    }

    /// What is left of each resource, and no less than nothing.
    pub fn less(&self, other: &Self) -> Self {
        let mut left = self.clone();
        self.iter().for_each(|(name, amount)| left.set(name, amount.saturating_sub(other.get(name)).max(0)));
        left
    }

    /// How often this room holds a request.
    pub fn holds(&self, request: &Self) -> usize {
        let times =
            request.iter().filter(|(_, amount)| *amount > 0).map(|(name, amount)| self.get(name) / amount);
        times.min().map_or(usize::MAX, |times| usize::try_from(times).unwrap_or(0))
    }

    pub fn to_list(&self) -> ResourceList {
        self.iter()
            .filter(|(_, amount)| *amount > 0)
            .map(|(name, amount)| (name, Self::quantity(name, amount)))
            .collect()
    }

    pub fn add(&mut self, other: &Self) {
        self.cpu = self.cpu.saturating_add(other.cpu);
        self.memory = self.memory.saturating_add(other.memory);
        self.ephemeral_storage = self.ephemeral_storage.saturating_add(other.ephemeral_storage);
        self.pods = self.pods.saturating_add(other.pods);
        for (name, amount) in other.others.iter() {
            self.set(name, self.get(name).saturating_add(*amount));
        }
    }
}

impl From<&ResourceList> for Resources {
    fn from(list: &ResourceList) -> Self {
        let mut resources = Self::default();
        for (name, quantity) in list.iter() {
            resources.set(name, Self::amount(name, *quantity).max(0));
        }
        resources
    }
}

/// The requests of one pod, or of all the pods on a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Demand {
    pub requests: Resources,
    pub padded_cpu: i64,
    pub padded_memory: i64,
    /// See [`Self::excess`].
    resize_excess: Resources,
    /// See [`Self::unscored`]: of CPU, and of memory.
    unscored: [i64; 2],
}

super::shared::shareable!(Demand);

impl Demand {
    pub(super) fn of(spec: &PodSpec, status: &PodStatus) -> Self {
        let pod = Requests { spec, status };
        let mut requests = Resources::default();
        let lists = spec.all_containers().map(|container| &container.resources.requests);
        let held = status.all_container_statuses().flat_map(|status| {
            status.resources.iter().flat_map(|actual| [&actual.requests, &status.allocated_resources])
        });
        for name in lists.chain(held).chain([&spec.resources.requests, &spec.overhead]).flat_map(Map::keys) {
            if requests.get(name) == 0 {
                requests.set(name, pod.total(name, None));
            }
        }
        requests.pods = 1;
        let padded = |name, padding| {
            let has_pod_level = !spec.resources.requests.is_empty();
            let is_named =
                || spec.all_containers().any(|container| container.resources.requests.contains(name));
            pod.total(name, (!has_pod_level || !is_named()).then_some(padding))
        };
        let (padded_cpu, padded_memory) = (padded(CPU, CPU_PADDING), padded(MEMORY, MEMORY_PADDING));
        let mut demand = Self { requests, padded_cpu, padded_memory, ..Self::default() };
        if spec.sidecars().next().is_some() {
            demand.unscored = [
                padded_cpu - pod.without_sidecars(CPU, CPU_PADDING),
                padded_memory - pod.without_sidecars(MEMORY, MEMORY_PADDING),
            ];
        }
        // Only these two can be resized.
        for name in [CPU, MEMORY].into_iter().filter(|_| pod.reports_resources()) {
            demand.resize_excess.set(name, demand.requests.get(name) - pod.largest_total(name));
        }
        demand
    }

    /// How much less than `requests` this release counts, of pods that are being resized.
    #[inline]
    pub fn excess(&self, name: &str, release: Release) -> i64 {
        if release.has(Behaviour::ResizeByTotals) { self.resize_excess.get(name) } else { 0 }
    }

    /// How much less than the padded amount this release scores, of bound pods.
    pub fn unscored(&self, name: &str, release: Release) -> i64 {
        match name {
            CPU if !release.has(Behaviour::SidecarsScore) => self.unscored[0],
            MEMORY if !release.has(Behaviour::SidecarsScore) => self.unscored[1],
            _ => self.excess(name, release),
        }
    }

    /// What the NodeResourcesFit score counts for the pod being placed: padded containers and
    /// overhead, whatever the pod level asks for.
    pub fn scored(spec: &PodSpec, status: &PodStatus, name: &str) -> i64 {
        let padding = match name {
            CPU => Some(CPU_PADDING),
            MEMORY => Some(MEMORY_PADDING),
            _ => None,
        };
        let pod = Requests { spec, status };
        pod.with_overhead(name, spec.peak(|container| pod.of_container(container, name).or(padding)))
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.requests.add(&other.requests);
        self.padded_cpu = self.padded_cpu.saturating_add(other.padded_cpu);
        self.padded_memory = self.padded_memory.saturating_add(other.padded_memory);
        self.resize_excess.add(&other.resize_excess);
        self.unscored = [0, 1].map(|place| self.unscored[place].saturating_add(other.unscored[place]));
    }
}

impl PodSpec {
    /// The most that the containers need at one time: while running, or during one init container.
    pub fn peak(&self, amount: impl Fn(&Container) -> Option<Quantity>) -> Quantity {
        let (mut sidecars, mut init_peak) = (Quantity::default(), Quantity::default());
        for container in &self.init_containers {
            let with_sidecars = sidecars + amount(container).unwrap_or_default();
            if container.is_sidecar() {
                sidecars = with_sidecars;
            }
            init_peak = init_peak.max(with_sidecars);
        }
        init_peak.max(self.containers.iter().filter_map(amount).sum::<Quantity>() + sidecars)
    }
}

struct Requests<'a> {
    spec: &'a PodSpec,
    status: &'a PodStatus,
}

impl Requests<'_> {
    fn total(&self, name: &str, padding: Option<Quantity>) -> i64 {
        let containers = || self.spec.peak(|container| self.of_container(container, name).or(padding));
        self.with_overhead(name, self.pod_level(name).unwrap_or_else(containers))
    }

    fn pod_level(&self, name: &str) -> Option<Quantity> {
        let has_pod_level = matches!(name, CPU | MEMORY) || name.starts_with("hugepages-");
        let asked = self.spec.resources.requests.get(name).copied().filter(|_| has_pod_level)?;
        let Some(actual) = &self.status.resources else { return Some(asked) };
        self.resized(
            Some(asked),
            actual.requests.get(name).max(self.status.allocated_resources.get(name)).copied(),
        )
    }

    fn reports_resources(&self) -> bool {
        self.status.resources.is_some()
            || self.status.all_container_statuses().any(|status| status.resources.is_some())
    }

    /// A resize that the node can never make leaves out what is asked for.
    fn resized(&self, asked: Option<Quantity>, held: Option<Quantity>) -> Option<Quantity> {
        match self.status.condition("PodResizePending") {
            Some(resize) if resize.reason == "Infeasible" => held,
            _ => held.max(asked),
        }
    }

    /// The largest of three totals: what the pod asks for, what it has been allotted, and what it has.
    fn largest_total(&self, name: &str) -> i64 {
        let of_containers = |list: fn(&ContainerStatus) -> Option<&ResourceList>| {
            self.spec.peak(|container| match self.status_of(container).and_then(list) {
                Some(held) => held.get(name).copied(),
                None => self.resized(container.resources.requests.get(name).copied(), None),
            })
        };
        fn allotted(status: &ContainerStatus) -> Option<&ResourceList> {
            Some(&status.allocated_resources).filter(|list| !list.is_empty())
        }
        let of_pod =
            self.status.resources.as_ref().map(|actual| [&actual.requests, &self.status.allocated_resources]);
        let held = match of_pod.filter(|lists| lists.iter().all(|list| !list.is_empty())) {
            Some([actual, allotted]) => actual.get(name).max(allotted.get(name)).copied(),
            None => Some(of_containers(allotted).max(of_containers(|status| {
                status
                    .resources
                    .as_ref()
                    .map(|actual| &actual.requests)
                    .filter(|list| !list.is_empty())
                    .or(allotted(status))
            }))),
        };
        let asked = self.spec.peak(|container| container.resources.requests.get(name).copied());
        self.with_overhead(name, self.pod_level(name).or(self.resized(Some(asked), held)).unwrap_or_default())
    }

    /// The padded total as it was before sidecars added to the app containers.
    fn without_sidecars(&self, name: &str, padding: Quantity) -> i64 {
        let (mut sidecars, mut largest) = (None, Quantity::default());
        for container in &self.spec.init_containers {
            let step = sidecars.into_iter().chain(self.of_container(container, name)).reduce(|a, b| a + b);
            sidecars = if container.is_sidecar() { step } else { sidecars };
            largest = largest.max(step.unwrap_or(padding));
        }
        let apps = self
            .spec
            .containers
            .iter()
            .map(|container| self.of_container(container, name).unwrap_or(padding));
        self.with_overhead(name, largest.max(apps.sum()))
    }

    fn status_of(&self, container: &Container) -> Option<&ContainerStatus> {
        self.status.all_container_statuses().find(|status| status.name == container.name)
    }

    fn with_overhead(&self, name: &str, total: Quantity) -> i64 {
        Resources::amount(name, total + self.spec.overhead.get(name).copied().unwrap_or_default()).max(0)
    }

    /// During an in-place resize a container holds the largest of what it asks for and what it has.
    fn of_container(&self, container: &Container, name: &str) -> Option<Quantity> {
        let asked = container.resources.requests.get(name).copied();
        let Some((status, actual)) =
            self.status_of(container).and_then(|status| Some((status, status.resources.as_ref()?)))
        else {
            return asked;
        };
        if !container.is_sidecar() && self.spec.init_containers.iter().any(|init| init.name == container.name)
        {
            return asked;
        }
        self.resized(asked, actual.requests.get(name).max(status.allocated_resources.get(name)).copied())
    }
}
