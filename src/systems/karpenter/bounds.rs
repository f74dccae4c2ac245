//! What is certain of the instance types that a pool may use, though the cluster shows none that would do.

use itertools::{Itertools, iproduct};

use super::catalogue::InstanceType;
use super::failure::Failure;
use super::fleet::Fleet;
use super::keys::{Cloud, INSTANCE_TYPE, OS, category_of, cpus_of};
use super::pool::{NODES, Pool};
use super::requirements::{Requirements, Values};
use crate::cluster::{CPU, EPHEMERAL_STORAGE, MEMORY, PODS, Resources, Str};

const MI: i64 = 1 << 20;
const GI: i64 = 1 << 30;
const NVIDIA: &str = "nvidia.com/gpu";
const GPUS: [&str; 2] = [NVIDIA, "amd.com/gpu"];
const MOST_NAMES: usize = 1_000;

/// What one type, or all those without a name, would take of the limits at least.
struct Least {
    for_the_pod: Resources,
    for_any_pod: Resources,
}

/// `needs` is with the DaemonSets that any node of the pool runs. `room_on` is what a known type leaves for the pod itself.
pub struct Bounds<'a> {
    pub fleet: &'a Fleet<'a>,
    pub pool: &'a Pool<'a>,
    pub requirements: &'a Requirements,
    pub requests: &'a Resources,
    pub needs: &'a Resources,
    pub room_on: &'a dyn Fn(&InstanceType) -> Resources,
}

impl Bounds<'_> {
    /// Empty where a type may exist that holds the pod within the limits.
    pub fn failures(&self) -> Vec<Failure> {
        let verdicts = match names(self.pool.cloud, self.requirements) {
            Some(names) => names.iter().filter_map(|name| self.of_name(name)).collect_vec(),
            None => vec![self.of_sets(self.requirements)],
        };
        let (holding, too_small): (Vec<_>, Vec<_>) = verdicts.into_iter().partition_result();
        let nearness = |failure: &Failure| match failure {
            Failure::TooLarge { needs, most, .. } => i128::from(*most) * 1000 / i128::from(*needs).max(1),
            _ => 0,
        };
        let size = self.uncounted().or_else(|| {
            holding.is_empty().then(|| too_small.into_iter().max_by_key(nearness).unwrap_or(Failure::NoType))
        });
        let any_node = Least {
            for_the_pod: Resources { cpu: 1, memory: 1, ..Resources::default() },
            for_any_pod: Resources::default(),
        };
        let limits = if holding.is_empty() {
            vec![self.limit(&any_node)]
        } else {
            holding.iter().map(|least| self.limit(least)).collect()
        };
        let shortfall = |failure: &Failure| {
            if let Failure::Limit { least, left, .. } = failure { least.saturating_sub(*left) } else { 0 }
        };
        let limit = limits
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().min_by_key(shortfall));
        size.into_iter().chain(limit).collect()
    }

    fn limit(&self, least: &Least) -> Option<Failure> {
        self.pool.limits().find_map(|(resource, limit, left)| {
            let [least, smallest] = [&least.for_the_pod, &least.for_any_pod]
                .map(|all| if resource == NODES { 1 } else { all.get(resource) });
            (least > left).then(|| Failure::Limit {
                resource: resource.clone(),
                limit,
                left,
                least,
                is_smallest: least == smallest,
            })
        })
    }

    fn uncounted(&self) -> Option<Failure> {
        let is_counted = |name: &str| {
            GPUS.contains(&name)
                || name == "habana.ai/gaudi"
                || name.starts_with("aws.amazon.com/neuron")
                || name.starts_with("vpc.amazonaws.com/")
        };
        let is_overlaid =
            |name: &str| self.fleet.overlays.iter().any(|overlay| overlay.spec.capacity.contains(name));
        let is_sure =
            self.pool.cloud.is_aws() && self.fleet.cluster.gap(super::api::NodeOverlay::KIND, None).is_none();
        let mut wanted = self.requests.others.iter().filter(|(_, amount)| is_sure && **amount > 0);
        wanted
            .find(|(name, _)| !is_counted(name) && !is_overlaid(name))
            .map(|(name, _)| Failure::Uncounted(name.clone()))
    }

    /// `None` for a type that the requirements rule out.
    fn of_name(&self, name: &Str) -> Option<Result<Least, Failure>> {
        let cloud = self.pool.cloud;
        let rules = self.requirements.iter().filter(|(key, _)| cloud.is_of_the_type(key)).collect_vec();
        let Some(known) =
            self.fleet.types.iter().find(|known| known.name == *name && known.class == *self.pool.class())
        else {
            let labels = cloud.labels_of_name(name);
            let is_allowed = labels.iter().all(|(key, value)| self.requirements.or_any(key).has(value));
            return is_allowed.then(|| self.of_sets(&self.requirements.clone().with_labels(&labels)));
        };
        if known.meets(cloud, &rules) == Some(false) {
            return None;
        }
        let room = (self.room_on)(known);
        let is_short =
            |(resource, amount): &(&str, i64)| *amount > room.get(resource) && !self.is_overlaid(resource);
        Some(match self.requests.iter().find(is_short) {
            Some((resource, amount)) => {
                let most = known.allocatable.get(resource);
                let needs = amount.saturating_add(most - room.get(resource));
                Err(Failure::TooLarge {
                    resource: resource.into(),
                    needs,
                    most,
                    capacity: (resource == CPU).then_some(known.capacity.cpu),
                })
            }
            None => Ok(Least { for_the_pod: known.capacity.clone(), for_any_pod: known.capacity.clone() }),
        })
    }

    fn is_overlaid(&self, resource: &str) -> bool {
        self.fleet.overlays.iter().any(|overlay| overlay.spec.capacity.contains(resource))
    }

    fn of_sets(&self, requirements: &Requirements) -> Result<Least, Failure> {
        let (keys, needs) = (self.pool.cloud.keys(), self.needs);
        let (cpus, memory) = (cpus(self.pool.cloud, requirements), requirements.or_any(keys.memory));
        let check = |resource: &str, most: Option<i64>, capacity| match most
            .filter(|most| needs.get(resource) > (*most).max(0))
        {
            Some(most) if !self.is_overlaid(resource) => Err(Failure::TooLarge {
                resource: resource.into(),
                needs: needs.get(resource),
                most: most.max(0),
                capacity,
            }),
            _ => Ok(()),
        };
        if cpus.is_empty() {
            return Err(Failure::NoType);
        }
        let largest = cpus.greatest().map(|cpus| cpus.saturating_mul(1000));
        check(CPU, largest.map(|capacity| capacity.saturating_sub(self.reserved(CPU, capacity))), largest)?;
        let visible = |mebibytes: i64| mebibytes.saturating_mul(MI) / 40 * 37;
        check(
            MEMORY,
            memory.greatest().map(|most| visible(most).saturating_sub(self.reserved(MEMORY, 0))),
            None,
        )?;
        GPUS.into_iter().try_for_each(|gpu| check(gpu, most_gpus(self.pool.cloud, requirements), None))?;
        check(PODS, self.pool.class_spec.and_then(|class| class.kubelet.max_pods), None)?;
        check(EPHEMERAL_STORAGE, self.most_disk(requirements), None)?;

        let least = |needs: &Resources| {
            let mut least = needs.clone();
            // Some of each is reserved, so 4 CPUs never hold 4.
            least.cpu = cpus.least_from(needs.cpu / 1000 + 1).saturating_mul(1000);
            least.memory = visible(memory.least_from(needs.memory / MI)).max(needs.memory).max(1);
            for gpu in GPUS.into_iter().filter(|gpu| needs.get(gpu) > 0) {
                least.set(gpu, requirements.or_any(keys.gpus).least_from(needs.get(gpu)));
            }
            least
        };
        Ok(Least { for_the_pod: least(needs), for_any_pod: least(&Resources::default()) })
    }

    /// No more than the kubelet keeps back.
    fn reserved(&self, resource: &str, cpu_capacity: i64) -> i64 {
        let Some(kubelet) = self.pool.class_spec.map(|class| &class.kubelet) else { return 1 };
        let set = |list: &crate::cluster::ResourceList| {
            list.get(resource).map(|amount| Resources::amount(resource, *amount))
        };
        let for_kubernetes = set(&kubelet.kube_reserved).unwrap_or_else(|| match resource {
            // 6% of the first CPU, 1% of the second, 0.5% of the next two, and 0.25% of the rest.
            CPU => {
                60 + (cpu_capacity - 1000).clamp(0, 1000) / 100
                    + (cpu_capacity - 2000).clamp(0, 2000) / 200
                    + (cpu_capacity - 4000).max(0) / 400
            }
            _ => (355 + 11 * kubelet.max_pods.unwrap_or(0).clamp(0, 1000)) * MI,
        });
        for_kubernetes.saturating_add(set(&kubelet.system_reserved).unwrap_or(0))
    }

    fn most_disk(&self, requirements: &Requirements) -> Option<i64> {
        let usual = if requirements.get(OS).is_some_and(|os| !os.has("linux")) { 50 * GI } else { 20 * GI };
        self.pool.disk(Some(usual))
    }
}

impl Pool<'_> {
    /// What its class leaves for pods, given the size of a volume that it says nothing of. A tenth is
    /// kept back for eviction, and 1Gi for the kubelet.
    fn disk(&self, usual: Option<i64>) -> Option<i64> {
        let class = self.class_spec.filter(|class| class.instance_store_policy.is_empty())?;
        let sizes = class.block_device_mappings.iter().map(|device| Some(device.ebs.volume_size?.units()));
        let size = sizes.collect::<Option<Vec<_>>>()?.into_iter().max().or(usual)?;
        let reserved = class.kubelet.kube_reserved.get(EPHEMERAL_STORAGE).map_or(GI, |amount| amount.units());
        Some((size / 10 * 9).saturating_sub(reserved))
    }

    /// A node that shows a type may be older than the settings of its class.
    pub fn within_class(&self, allocatable: &Resources) -> Resources {
        let pods = self.class_spec.and_then(|class| class.kubelet.max_pods);
        let mut allocatable = allocatable.clone();
        for (resource, most) in [(PODS, pods), (EPHEMERAL_STORAGE, self.disk(None))] {
            allocatable.set(resource, allocatable.get(resource).min(most.unwrap_or(i64::MAX).max(0)));
        }
        allocatable
    }
}

fn cpus(cloud: Cloud, requirements: &Requirements) -> Values {
    let (keys, sizes) = (
        cloud.keys(),
        requirements.get(cloud.keys().size).and_then(Values::listed).filter(|_| cloud.is_aws()),
    );
    let by_size = sizes.and_then(|sizes| sizes.iter().map(|size| cpus_of(size)).collect::<Option<Vec<_>>>());
    let by_size = by_size.map_or(Values::ANY, |all| {
        Values::Only(all.concat().iter().map(|cpus| cpus.to_string().into()).collect())
    });
    by_size.and(requirements.or_any(keys.cpu))
}

/// On AWS, only the categories that start with `g` or `p` have any.
fn most_gpus(cloud: Cloud, requirements: &Requirements) -> Option<i64> {
    let lacks_them = |key| {
        let listed = requirements.get(key).and_then(Values::listed);
        cloud.is_aws()
            && listed.is_some_and(|listed| listed.iter().all(|value| !value.starts_with(['g', 'p'])))
    };
    let keys = cloud.keys();
    if lacks_them(keys.category) || lacks_them(keys.family) {
        Some(0)
    } else {
        requirements.get(keys.gpus)?.greatest()
    }
}

/// Names among which all the types that meet the requirements are. Not each need exist, so none is shown.
pub fn names(cloud: Cloud, requirements: &Requirements) -> Option<Vec<Str>> {
    let listed = |key| requirements.get(key).and_then(Values::listed);
    if let Some(names) = listed(INSTANCE_TYPE) {
        return Some(names.to_vec());
    }
    let families = listed(cloud.keys().family).filter(|_| cloud.is_aws())?;
    // The smallest sizes share their CPU count with others, and the largest with bare metal.
    let size_of = |cpus: &Str| match cpus.parse::<i64>().ok()? {
        2 if families
            .iter()
            .all(|family| category_of(family).is_some_and(|(category, _)| category != "t")) =>
        {
            Some("large".into())
        }
        4 => Some("xlarge".into()),
        cpus @ (8 | 16 | 32) => Some(Str::from(format!("{}xlarge", cpus / 4))),
        _ => None,
    };
    let sizes = listed(cloud.keys().size)
        .map(<[Str]>::to_vec)
        .or_else(|| listed(cloud.keys().cpu)?.iter().map(size_of).collect())?;
    (families.len() * sizes.len() <= MOST_NAMES).then(|| {
        iproduct!(families, &sizes).map(|(family, size)| format!("{family}.{size}").into()).collect()
    })
}
