//! A gang as it stands: what is in its way, and how many of its members fit together.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::api::{KINDS, VolcanoJob};
use super::group::{Group, Lookup};
use super::membership::Membership;
use super::obstacle::Obstacle;
use super::volcano_queue::QueueBlock;
use super::words;
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Str};
use crate::diagnose::Explanation;
use crate::fit::Settings;
use crate::merge::Blueprint;
use crate::simulate::{MOST_REPLICAS, Together};

pub struct Assessment {
    pub group: Group,
    /// `None` where the nodes tell more.
    pub obstacle: Option<Obstacle>,
    /// How many of its members have a node, or would get one.
    pub fitting: usize,
    /// Whether that is enough. `None` where it is unknown.
    pub fits: Option<bool>,
    /// `None` where nothing stops the gang.
    pub cause: Option<String>,
    /// A group that is enqueued, holds the queue and can never run.
    pub squatter: Option<Key>,
    /// Whether the first member that finds no node could get one by preemption.
    pub may_preempt: bool,
}

/// Every member of a gang gets the same answer, so it is worked out once for a picture of the cluster.
#[derive(Default)]
struct Known(Mutex<HashMap<Membership, Arc<OnceLock<Arc<Assessment>>>>>);

impl Assessment {
    pub fn of_existing(cluster: &Cluster, settings: &Settings, group: Group) -> Arc<Self> {
        let kinds: Vec<_> = Kind::all()
            .filter(|kind| *kind != Kind::Event && (KINDS.contains(kind) || !matches!(kind, Kind::Custom(_))))
            .collect();
        let known = cluster.derived(&kinds, Known::default);
        let slot = known
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(group.membership.clone())
            .or_default()
            .clone();
        // Not `get_or_init`: a thread that waits there may be the one that the first has to wait for.
        slot.get().cloned().unwrap_or_else(|| {
            let found = Arc::new(Self::of(cluster, settings, group));
            slot.get_or_init(|| found).clone()
        })
    }

    pub fn of(cluster: &Cluster, settings: &Settings, group: Group) -> Self {
        let (gang, together) = (&group.gang, Together::of(cluster, settings, &group.gang));
        let all_fit = together.placed.len() == gang.members.len();
        let fits =
            Some(gang.is_met_by(&together.placed) || all_fit).filter(|fits| *fits || !together.is_unknown);
        let obstacle =
            Obstacle::of(cluster, &group).filter(|obstacle| fits == Some(true) || !obstacle.is_about_room());
        let squatter = match &obstacle {
            Some(Obstacle::Queue(_, QueueBlock::Full(excess)))
                if let Some((holder, _, true)) = &excess.holder =>
            {
                Some(holder.clone()).filter(|holder| cannot_run(cluster, settings, holder))
            }
            _ => None,
        };
        let next = together.next.as_ref().filter(|_| fits != Some(true)).map(|pod| {
            let bare = Arc::new(
                pod.edited(|pod| (pod.status, pod.metadata.creation_timestamp) = Default::default()),
            );
            let explanation = Explanation::of_pod(&together.cluster, settings, &bare, &[]);
            Explanation { cause: crate::diagnose::Cause::Placement, ..explanation }
        });
        let cause = match &obstacle {
            Some(obstacle) => Some(words::obstacle(cluster, gang, obstacle, squatter.is_some())),
            None => (fits != Some(true)).then(|| words::apart(gang, &together, next.as_ref())),
        };
        let may_preempt = next.is_some_and(|next| matches!(next.placement.preemption(), Some(Ok(_))));
        Self { obstacle, fitting: together.placed.len(), fits, cause, squatter, may_preempt, group }
    }
}

fn cannot_run(cluster: &Cluster, settings: &Settings, group: &Key) -> bool {
    let Lookup::Gang(group) = Lookup::of(cluster, Membership::Volcano(group.clone())) else { return false };
    let together = Together::of(cluster, settings, &group.gang);
    !together.is_unknown && !group.gang.is_met_by(&together.placed)
}

/// The pods that a Volcano Job, or else this workload or pod, would add to a gang.
pub fn unmade_members(cluster: &Cluster, group: &Group, source: &Object) -> Vec<Arc<Pod>> {
    let job = group.volcano.as_ref().and_then(|volcano| VolcanoJob::of_group(cluster, &volcano.key()));
    let makers = job.map_or_else(|| vec![source.clone()], |job| job.parts(cluster).jobs);
    let pods = makers.iter().filter_map(Blueprint::of).flat_map(|maker| {
        let count =
            maker.source().workload().map_or(1, |workload| usize::try_from(workload.replicas()).unwrap_or(0));
        let first = maker.next_pod(cluster).question.pod;
        (0..count).map(move |number| {
            let mut pod = Pod::clone(&first);
            pod.name = if number == 0 {
                first.name.clone()
            } else {
                Str::from(format!("{}-new-{number}", first.name))
            };
            Arc::new(pod)
        })
    });
    pods.filter(|pod| group.gang.members.iter().all(|member| member.name != pod.name))
        .take(MOST_REPLICAS)
        .collect()
}
