//! The node groups, each with its nodes.

use std::sync::Arc;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::flags::Flags;
use super::naming::{GKE_POOL, Naming, Roster};
use super::status::{self, GroupStatus, Status, StatusMap};
use crate::cluster::{Cluster, Host, Kind, NodeId, Str};
use crate::words::scaling::ago;

pub const NAME: &str = "Cluster Autoscaler";
/// It rewrites its status every 10 seconds or so.
const STALE: SignedDuration = SignedDuration::from_mins(5);
const LEFT_BEHIND: SignedDuration = SignedDuration::from_hours(24);
/// It gives a node so long to come.
const PROVISION: SignedDuration = SignedDuration::from_mins(15);

pub struct Groups<'a> {
    pub cluster: &'a Cluster,
    pub map: &'a Arc<StatusMap>,
    pub status: &'a Status,
    pub flags: Flags<'a>,
    pub all: Vec<Group<'a>>,
}

pub struct Group<'a> {
    pub status: &'a GroupStatus,
    pub naming: Naming<'a>,
    /// The name of its pool, as its nodes' labels have it, where that is known.
    pub pool: Option<&'a str>,
    pub short_name: Str,
    /// None where the match disagrees with the autoscaler's own count.
    pub members: Vec<&'a Host>,
}

/// The nodes that seem to be of each group, in the order of the status.
struct Membership(Vec<Vec<NodeId>>);

impl Membership {
    fn of(cluster: &Cluster, status: &Status) -> Self {
        let roster = Roster::of(status.node_groups.iter().map(|group| &group.name));
        let mut members = vec![Vec::new(); status.node_groups.len()];
        for host in cluster.nodes().iter() {
            roster.group_of(host).into_iter().for_each(|place| members[place].push(host.id));
        }
        Self(members)
    }
}

pub fn is_older(cluster: &Cluster, time: Option<Timestamp>, than: SignedDuration) -> bool {
    cluster.as_of().zip(time).is_some_and(|(now, time)| now.duration_since(time) > than)
}

/// `None` also for a status that was left behind when another autoscaler took over.
pub fn status_map(cluster: &Cluster) -> Option<&Arc<StatusMap>> {
    let has_successor =
        || crate::installed::autoscalers().any(|other| other.name() != NAME && other.is_present(cluster));
    cluster
        .get::<StatusMap>(&status::key())
        .filter(|map| !(is_older(cluster, map.updated(), LEFT_BEHIND) && has_successor()))
}

/// Whether it shows its status, or its pod where the status may not be read.
pub fn is_present(cluster: &Cluster) -> bool {
    status_map(cluster).is_some()
        || (cluster.find::<StatusMap>(&status::key()).is_err() && Flags::of(cluster).are_seen())
}

impl<'a> Groups<'a> {
    /// `None` without a status that can be read.
    pub fn of(cluster: &'a Cluster) -> Option<Self> {
        Self::with_nodes_of(cluster, cluster)
    }

    /// `before` is the cluster whose nodes are the members.
    pub fn with_nodes_of(cluster: &'a Cluster, before: &'a Cluster) -> Option<Self> {
        let parsed = |cluster: &'a Cluster| {
            status_map(cluster).and_then(|map| Some((map, map.data.status.0.as_ref()?)))
        };
        let ((map, status), (_, counted)) = (parsed(cluster)?, parsed(before)?);
        let membership = before.derived(&[Kind::Node, StatusMap::KIND], || Membership::of(before, counted));
        let hosts_of =
            |place: usize| membership.0.get(place).into_iter().flatten().map(|id| &before.nodes()[*id]);
        let mut members =
            (0..status.node_groups.len()).map(|place| hosts_of(place).collect_vec()).collect_vec();
        for (members, group) in members.iter_mut().zip(&counted.node_groups) {
            // The status lags a little, so the counts may differ a little.
            let registered = usize::try_from(group.health.node_counts.registered.total).unwrap_or(0);
            if members.len() > registered.saturating_add((registered / 2).max(2)) {
                members.clear();
            }
        }
        let mut all = status
            .node_groups
            .iter()
            .zip(members)
            .map(|(status, members)| Group::new(status, members))
            .collect_vec();
        name_gke_groups(&mut all);
        Some(Self { cluster, map, status, flags: Flags::of(before), all })
    }

    pub fn group_of(&self, host: &Host) -> Option<&Group<'a>> {
        self.all.iter().find(|group| group.members.iter().any(|member| member.id == host.id))
    }

    pub fn is_gke(&self) -> bool {
        self.all.iter().any(|group| matches!(group.naming, Naming::Gke { .. }))
    }

    /// Why the autoscaler does nothing at all.
    pub fn standstill(&self) -> Option<String> {
        let (health, updated) = (&self.status.cluster_wide.health, self.map.updated());
        let registered = &health.node_counts.registered;
        match () {
            () if is_older(self.cluster, updated, STALE) => Some(format!(
                "the autoscaler last wrote its status{}, so it seems to be down",
                ago(self.cluster, updated)
            )),
            () if health.status == "Unhealthy" => Some(format!(
                "the autoscaler has stopped, since only {} of {} nodes are ready",
                registered.ready, registered.total
            )),
            () => None,
        }
    }

    /// Why the nodes of a group do not come.
    pub fn trouble(&self, group: &Group) -> Option<String> {
        let (name, GroupStatus { health, scale_up, .. }) = (&group.short_name, group.status);
        let (since, error) = (scale_up.last_transition_time, &scale_up.backoff_info);
        let error = [error.error_code.as_str(), error.error_message.trim().trim_end_matches('.')]
            .into_iter()
            .filter(|text| !text.is_empty())
            .join(": ");
        Some(match scale_up.status.as_str() {
            status if status == "Unhealthy" || health.status == "Unhealthy" => {
                format!(
                    "{name} is unhealthy, with {} of {} nodes ready",
                    health.node_counts.registered.ready, health.cloud_provider_target
                )
            }
            "Backoff" if error.is_empty() => format!(
                "{name} is in backoff after a scale-up failed{}, and its status does not say why",
                ago(self.cluster, since)
            ),
            "Backoff" => {
                format!("{name} is in backoff after a scale-up failed{} ({error})", ago(self.cluster, since))
            }
            "InProgress"
                if health.node_counts.long_unregistered > 0 && is_older(self.cluster, since, PROVISION) =>
            {
                format!("{name} began to grow{}, and its nodes do not register", ago(self.cluster, since))
            }
            _ => return None,
        })
    }

    pub fn arrival(&self, group: &Group) -> Option<String> {
        let (GroupStatus { health, scale_up, .. }, owed) = (group.status, group.status.owed());
        (scale_up.status == "InProgress" && owed > 0).then(|| {
            let since = ago(self.cluster, scale_up.last_transition_time);
            format!(
                "{} was raised to {} nodes{since}, and still owes {}",
                group.short_name, health.cloud_provider_target, owed
            )
        })
    }
}

impl<'a> Group<'a> {
    fn new(status: &'a GroupStatus, members: Vec<&'a Host>) -> Self {
        let naming = Naming::of(&status.name);
        let pool = naming.pool_label().1.or_else(|| Some(members.first()?.labels().get(GKE_POOL)?.as_str()));
        let short_name = match naming {
            Naming::Gke { stem, .. } => without_hash(stem).trim_start_matches("gke-"),
            Naming::ClusterApi { name, .. } => name,
            _ => pool.unwrap_or(&status.name),
        };
        Self { status, naming, pool, short_name: short_name.into(), members }
    }

    pub fn is_empty(&self) -> bool {
        self.status.health.node_counts.registered.total == 0
    }
}

fn without_hash(stem: &str) -> &str {
    stem.rsplit_once('-').map_or(stem, |(start, _)| start)
}

/// A GKE pool has a group in each zone. An empty one takes the pool's name from the others.
fn name_gke_groups(groups: &mut [Group]) {
    let of_gke = groups.iter_mut().filter(|group| matches!(group.naming, Naming::Gke { .. }));
    for mut siblings in of_gke.into_group_map_by(|group| group.short_name.clone()).into_values() {
        let (pool, are_several) =
            (siblings.iter().filter_map(|group| group.pool).all_equal_value().ok(), siblings.len() > 1);
        for group in &mut siblings {
            group.pool = group.pool.or(pool);
            let name = group.pool.unwrap_or(&group.short_name);
            group.short_name = match group.naming {
                Naming::Gke { zone, .. } if are_several => format!("{name}-{zone}").into(),
                _ => name.into(),
            };
        }
    }
}
