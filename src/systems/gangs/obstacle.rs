//! What keeps a gang's scheduler from looking for nodes at all.

use itertools::Itertools;

use super::group::Group;
use super::membership::Membership;
use super::volcano_queue::{self, Amount, Bound, QueueBlock};
use crate::cluster::{Cluster, Resources, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// With the name of the Volcano queue.
    Queue(Str, QueueBlock),
    FewPods,
    FewOfRole {
        role: Str,
        needs: usize,
        has: usize,
    },
    /// So many members have no scheduling gate.
    Gated(usize),
    Schedulers(Vec<Str>),
    /// Coscheduling's `minResources` is more than all the nodes have free.
    Resources {
        resource: Str,
        wanted: Amount,
        free: Amount,
    },
}

impl Obstacle {
    pub fn of(cluster: &Cluster, group: &Group) -> Option<Self> {
        let gang = &group.gang;
        let of_queue =
            group.volcano.as_ref().filter(|_| group.queue_gap(cluster).is_none()).and_then(|volcano| {
                Some(Self::Queue(
                    volcano.queue(),
                    volcano_queue::refusal(cluster, volcano, &gang.members, &group.starting())?,
                ))
            });
        // Members that have done their work are no longer in the picture, and still count.
        if !group.bound().is_empty()
            && gang.members.len() < gang.needs
            && group.volcano.as_ref().is_some_and(|it| it.status.phase == "Running")
        {
            return of_queue;
        }
        let ungated = gang.members.iter().filter(|pod| pod.spec().scheduling_gates.is_empty()).count();
        let schedulers =
            gang.members.iter().map(|pod| Str::from(pod.scheduler_name())).unique().collect_vec();
        let is_native = matches!(group.membership, Membership::Native(_) | Membership::OfWorkload { .. });
        Some(match of_queue {
            Some(closed @ Self::Queue(_, QueueBlock::Missing | QueueBlock::NotOpen(_))) => closed,
            _ if gang.members.len() < gang.needs => Self::FewPods,
            _ if let Some((role, needs, has)) = gang.short_role(&gang.members) => {
                Self::FewOfRole { role: role.clone(), needs, has }
            }
            _ if ungated < gang.needs => Self::Gated(ungated),
            _ if is_native && schedulers.len() > 1 => Self::Schedulers(schedulers),
            of_queue => of_queue.or_else(|| resource_gap(cluster, group))?,
        })
    }

    /// For a group whose minimum may start: how many of its waiting members its queue lets have nodes, and what stops the next.
    pub fn past_the_minimum(cluster: &Cluster, group: &Group) -> Option<(usize, Self)> {
        let (volcano, members) =
            (group.volcano.as_ref().filter(|_| group.queue_gap(cluster).is_none())?, &group.gang.members);
        let waiting = members.iter().filter(|pod| pod.node.is_none()).cloned().collect_vec();
        let refusal = |pods: usize| volcano_queue::refusal(cluster, volcano, members, waiting.get(..pods)?);
        let allowed = (1..=waiting.len()).collect_vec().partition_point(|pods| refusal(*pods).is_none());
        // The nodes tell better of a cluster that is full.
        let obstacle = Self::Queue(volcano.queue(), refusal(allowed + 1)?);
        (!matches!(&obstacle, Self::Queue(_, QueueBlock::Full(excess)) if excess.bound == Bound::Cluster))
            .then_some((allowed, obstacle))
    }

    /// Whether it only says in sums what the nodes say better, if they do not hold the gang.
    pub fn is_about_room(&self) -> bool {
        match self {
            Self::Queue(_, QueueBlock::Full(excess)) => {
                excess.bound != Bound::Capability
                    && !excess.holder.as_ref().is_some_and(|(.., is_idle)| *is_idle)
            }
            _ => matches!(self, Self::Resources { .. }),
        }
    }
}

/// The group's own pods on nodes count as free.
fn resource_gap(cluster: &Cluster, group: &Group) -> Option<Obstacle> {
    group.min_resources.iter().find_map(|(resource, quantity)| {
        let own: Amount =
            group.bound().iter().map(|pod| Amount::from(pod.demand().requests.get(resource))).sum();
        let free =
            own + cluster.nodes().iter().map(|host| Amount::from(host.free(resource).max(0))).sum::<Amount>();
        let wanted = Amount::from(Resources::amount(resource, *quantity));
        (wanted > free).then(|| Obstacle::Resources { resource: resource.clone(), wanted, free })
    })
}
