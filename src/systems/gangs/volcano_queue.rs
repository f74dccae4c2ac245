//! Whether a Volcano queue lets a group in, and lets it have nodes, under the shipped `proportion` and
//! `overcommit` plugins.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::api::{VolcanoGroup, VolcanoJob, VolcanoQueue};
use super::membership::{Members, Membership};
use crate::cluster::{
    CPU, Cluster, EPHEMERAL_STORAGE, Key, Kind, MEMORY, PODS, Pod, ResourceList, Resources, Str,
    is_extended_resource,
};

/// In the unit of [`Resources`], and wide enough for any sum of those.
pub type Amount = i128;

const OVERCOMMIT_PERCENT: Amount = 120;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum QueueBlock {
    Missing,
    NotOpen(Str),
    Full(Excess),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excess {
    pub bound: Bound,
    pub resource: Str,
    pub wanted: Amount,
    pub taken: Amount,
    pub most: Amount,
    /// The group that has taken most, with how much, and whether it has no pod on a node.
    pub holder: Option<(Key, Amount, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Capability,
    /// The cluster, less what is guaranteed to other queues.
    Cluster,
    Overcommit,
    Share,
}

/// One group's part in one resource.
struct Claim {
    group: Key,
    queue: Str,
    least: Amount,
    allocated: Amount,
    pending: Amount,
    is_enqueued: bool,
    is_running: bool,
}

impl Claim {
    /// What is set aside for it beyond its pods on nodes.
    fn reserved(&self) -> Amount {
        if self.is_enqueued || self.is_running { (self.least - self.allocated).max(0) } else { 0 }
    }

    /// What it has above its minimum may be taken back, and does not keep others out.
    fn firm(&self) -> Amount {
        self.allocated.min(self.least) + self.reserved()
    }
}

/// By resource.
struct Claims(BTreeMap<Str, Vec<Claim>>);

fn listed(list: &ResourceList, resource: &str) -> Option<Amount> {
    list.get(resource).map(|quantity| Resources::amount(resource, *quantity).max(0).into())
}

fn sum<'a>(pods: impl IntoIterator<Item = &'a Arc<Pod>>, resource: &str) -> Amount {
    pods.into_iter().map(|pod| Amount::from(pod.demand().requests.get(resource))).sum()
}

/// `minResources` also holds the names of a ResourceQuota, such as `limits.cpu`.
fn is_of_nodes(name: &str) -> bool {
    [CPU, MEMORY, EPHEMERAL_STORAGE, PODS].contains(&name)
        || (is_extended_resource(name) && !name.starts_with("count/") && !name.starts_with("limits."))
}

impl Claims {
    fn of(cluster: &Cluster) -> Arc<Self> {
        let members = Members::of(cluster);
        cluster.derived(&[VolcanoGroup::KIND, VolcanoJob::KIND, Kind::Pod], || {
            let mut all = BTreeMap::<Str, Vec<Claim>>::new();
            // A Job from a manifest has pods in the twin, and no group of its own.
            let jobs = cluster
                .all::<VolcanoJob>()
                .filter(|job| !job.has_ended() && cluster.get::<VolcanoGroup>(&job.group_key()).is_none());
            let unmade = jobs.map(|job| Arc::new(job.group(cluster)));
            for group in cluster.all::<VolcanoGroup>().cloned().chain(unmade) {
                let pods = members.get(&Membership::Volcano(group.key()));
                let (bound, waiting): (Vec<_>, Vec<_>) = pods.iter().partition(|pod| pod.node.is_some());
                let asked = pods
                    .iter()
                    .flat_map(|pod| pod.demand().requests.iter())
                    .filter(|(_, amount)| *amount > 0)
                    .map(|(name, _)| name);
                for resource in asked.chain(group.spec.min_resources.keys().map(Str::as_str)).unique() {
                    all.entry(resource.into()).or_default().push(Claim {
                        group: group.key(),
                        queue: group.queue(),
                        least: listed(&group.spec.min_resources, resource).unwrap_or(0),
                        allocated: sum(bound.iter().copied(), resource),
                        pending: sum(waiting.iter().copied(), resource),
                        is_enqueued: group.status.phase == "Inqueue",
                        is_running: group.status.phase == "Running"
                            && i32::try_from(bound.len())
                                .is_ok_and(|running| running >= group.spec.min_member),
                    });
                }
            }
            Self(all)
        })
    }
}

impl VolcanoQueue {
    pub fn is_open(&self) -> bool {
        matches!(self.status.state.as_str(), "Open" | "")
    }
}

/// What one group meets in one resource.
struct Scale<'a> {
    cluster: &'a Cluster,
    queue: &'a VolcanoQueue,
    resource: &'a str,
    /// Of the other groups.
    claims: Vec<&'a Claim>,
    total: Amount,
}

/// `starting` are the members that must still get nodes.
pub fn refusal(
    cluster: &Cluster,
    group: &VolcanoGroup,
    members: &[Arc<Pod>],
    starting: &[Arc<Pod>],
) -> Option<QueueBlock> {
    let Some(queue) = cluster.get::<VolcanoQueue>(&Key::global(group.queue())) else {
        return Some(QueueBlock::Missing);
    };
    if !queue.is_open() {
        return Some(QueueBlock::NotOpen(queue.status.state.clone()));
    }
    let (claims, key) = (Claims::of(cluster), group.key());
    let asked = starting
        .iter()
        .flat_map(|pod| pod.demand().requests.iter())
        .filter(|(_, amount)| *amount > 0)
        .map(|(name, _)| name);
    let resources =
        asked.chain(group.spec.min_resources.keys().map(Str::as_str)).filter(|name| is_of_nodes(name));
    let scales = resources.unique().sorted_by_key(|name| !is_extended_resource(name)).map(|resource| Scale {
        cluster,
        queue,
        resource,
        claims: claims.0.get(resource).into_iter().flatten().filter(|claim| claim.group != key).collect(),
        total: cluster
            .nodes()
            .iter()
            .filter(|host| host.node.not_ready().is_none())
            .map(|host| Amount::from(host.allocatable.get(resource)))
            .sum(),
    });
    let scales = scales.collect_vec();
    let awaits_entry = group.is_pending() && members.iter().all(|pod| pod.node.is_none());
    let at_entry = scales
        .iter()
        .filter(|_| awaits_entry)
        .find_map(|scale| scale.at_entry(listed(&group.spec.min_resources, scale.resource)?));
    at_entry
        .or_else(|| scales.iter().find_map(|scale| scale.at_allocation(members, starting)))
        .map(QueueBlock::Full)
}

impl Scale<'_> {
    fn own_queue(&self) -> impl Iterator<Item = &Claim> + Clone {
        self.claims.iter().copied().filter(|claim| claim.queue == self.queue.metadata.name)
    }

    fn ceiling(&self, queue: &VolcanoQueue) -> (Amount, Bound) {
        let others =
            self.cluster.all::<VolcanoQueue>().filter(|other| other.metadata.name != queue.metadata.name);
        let left = (self.total
            - others
                .filter_map(|other| listed(&other.spec.guarantee.resource, self.resource))
                .sum::<Amount>())
        .max(0);
        match listed(&queue.spec.capability, self.resource) {
            Some(capability) if capability <= left => (capability, Bound::Capability),
            _ => (left, Bound::Cluster),
        }
    }

    fn excess<'a>(
        &self,
        (most, bound): (Amount, Bound),
        wanted: Amount,
        more: Amount,
        claims: impl Iterator<Item = &'a Claim> + Clone,
        share: fn(&Claim) -> Amount,
    ) -> Option<Excess> {
        let taken = more + claims.clone().map(share).sum::<Amount>();
        let holder =
            claims.filter(|claim| share(claim) > 0).max_by_key(|claim| (claim.allocated == 0, share(claim)));
        let holder = holder.map(|claim| (claim.group.clone(), share(claim), claim.allocated == 0));
        (wanted > 0 && wanted + taken > most).then(|| Excess {
            bound,
            resource: self.resource.into(),
            wanted,
            taken,
            most,
            holder,
        })
    }

    fn at_entry(&self, wanted: Amount) -> Option<Excess> {
        self.excess(self.ceiling(self.queue), wanted, 0, self.own_queue(), Claim::firm).or_else(|| {
            let used = self
                .cluster
                .nodes()
                .iter()
                .map(|host| Amount::from(host.demand.requests.get(self.resource)))
                .sum();
            self.excess(
                (self.total * OVERCOMMIT_PERCENT / 100, Bound::Overcommit),
                wanted,
                used,
                self.claims.iter().copied(),
                Claim::reserved,
            )
        })
    }

    fn at_allocation(&self, members: &[Arc<Pod>], starting: &[Arc<Pod>]) -> Option<Excess> {
        let (wanted, own) = (
            sum(starting, self.resource),
            sum(members.iter().filter(|pod| pod.node.is_some()), self.resource),
        );
        let within = |limit| self.excess(limit, wanted, own, self.own_queue(), |claim| claim.allocated);
        // A queue that states what it deserves is meant for the `capacity` plugin, which goes by no weights.
        let has_weights = self.cluster.all::<VolcanoQueue>().all(|queue| queue.spec.deserved.is_empty());
        within(self.ceiling(self.queue)).or_else(|| {
            within((self.share(sum(members, self.resource)), Bound::Share)).filter(|_| has_weights)
        })
    }

    /// The cluster divided by weight. What a queue cannot use is divided again.
    fn share(&self, own_demand: Amount) -> Amount {
        let demands = self.claims.iter().map(|claim| (&claim.queue, claim.allocated + claim.pending));
        let demands = demands.chain([(&self.queue.metadata.name, own_demand)]).into_grouping_map().sum();
        let queues = self.cluster.all::<VolcanoQueue>().filter_map(|queue| {
            let cap = self.ceiling(queue).0.min(*demands.get(&queue.metadata.name)?);
            Some((queue, Amount::from(queue.spec.weight.unwrap_or(1).max(1)), cap))
        });
        let queues = queues
            .sorted_by(|(_, our_weight, ours), (_, their_weight, theirs)| {
                (ours * their_weight).cmp(&(theirs * our_weight))
            })
            .collect_vec();
        let (mut left, mut weights) =
            (self.total, queues.iter().map(|(_, weight, _)| weight).sum::<Amount>());
        for (queue, weight, cap) in queues {
            let guaranteed = listed(&queue.spec.guarantee.resource, self.resource).unwrap_or(0);
            let share = (left * weight / weights).min(cap).max(guaranteed);
            if queue.metadata.name == self.queue.metadata.name {
                return share;
            }
            (left, weights) = ((left - share).max(0), weights - weight);
        }
        left
    }
}
