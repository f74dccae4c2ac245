//! Cluster Autoscaler as the twin and the answers know it.

use std::sync::Arc;

use itertools::chain;

use super::groups::{self, Group, Groups};
use super::status::{self, StatusMap};
use super::{scale_down, scale_up, suggestions, supply};
use crate::answer::{Autoscaler, Blocker, PoolStatus, Removal, ScaleDown, ScaleUp};
use crate::cluster::{Cluster, Host, Object, Pod, Str};
use crate::document::Tone;
use crate::fit::Settings;
use crate::remedy::Suggestions;
use crate::simulate::{Minimum, NodeSupply, Order, Supply};
use crate::words::scaling::as_sentence;

pub struct ClusterAutoscaler;

impl NodeSupply for ClusterAutoscaler {
    fn is_present(&self, cluster: &Cluster) -> bool {
        groups::is_present(cluster)
    }

    fn pool_of(&self, cluster: &Cluster, host: &Host) -> Option<Str> {
        Some(Groups::of(cluster)?.group_of(host)?.short_name.clone())
    }

    fn supply(&self, order: Order) -> Supply {
        supply::supply(order)
    }

    fn minimums<'a>(&self, cluster: &'a Cluster) -> Vec<Minimum<'a>> {
        let each = Groups::of(cluster).into_iter().flat_map(|groups| groups.all).map(|group| Minimum {
            pool: group.short_name,
            least: usize::try_from(group.status.health.min_size).unwrap_or(0),
            members: group.members,
        });
        each.collect()
    }

    fn without(&self, cluster: &Cluster, gone: &[&Host]) -> Vec<Object> {
        Vec::from_iter(supply::without(cluster, gone))
    }
}

impl Autoscaler for ClusterAutoscaler {
    fn name(&self) -> &'static str {
        groups::NAME
    }

    fn scale_up(&self, cluster: &Cluster, settings: &Settings, pod: &Arc<Pod>) -> Option<ScaleUp> {
        scale_up::scale_up(cluster, settings, pod)
    }

    fn suggestions(
        &self,
        cluster: &Cluster,
        settings: &Settings,
        pod: &Arc<Pod>,
        pods: usize,
    ) -> Suggestions {
        suggestions::suggestions(cluster, settings, pod, pods)
    }

    fn scale_down(&self, cluster: &Cluster, settings: &Settings, host: &Host) -> Option<ScaleDown> {
        match Groups::of(cluster) {
            Some(groups) => scale_down::scale_down(&groups, settings, host),
            None => Some(ScaleDown::new(
                None,
                Vec::new(),
                (
                    Removal::Unknown,
                    format!("{} runs here, but {}", groups::NAME, scale_up::lack_of_status(cluster)),
                ),
            )),
        }
    }

    fn pools(&self, cluster: &Cluster) -> Vec<PoolStatus> {
        Groups::of(cluster)
            .map(|groups| groups.all.iter().map(|group| status_of(&groups, group)).collect())
            .unwrap_or_default()
    }

    fn blockers(&self, cluster: &Cluster, hosts: &[&Host]) -> Vec<Vec<Blocker>> {
        let Some(groups) = Groups::of(cluster) else { return Vec::new() };
        let group = hosts.first().and_then(|host| groups.group_of(host));
        hosts.iter().map(|host| scale_down::blockers(&groups, group, host)).collect()
    }
}

fn status_of(groups: &Groups, group: &Group) -> PoolStatus {
    let troubles: Vec<_> =
        chain(groups.standstill(), groups.trouble(group)).map(|clause| as_sentence(&clause)).collect();
    let (arrival, health) = (groups.arrival(group), &group.status.health);
    PoolStatus {
        name: group.status.name.clone(),
        short_name: group.short_name.clone(),
        object: (StatusMap::KIND, status::key()),
        nodes: group.members.iter().map(|host| host.name().clone()).collect(),
        limits: vec![("nodes".into(), health.cloud_provider_target, health.max_size)],
        state: match () {
            () if !troubles.is_empty() => Tone::Bad.line("stalled"),
            () if arrival.is_some() => Tone::Good.line("growing"),
            () if group.status.left() == 0 => Tone::Warning.line("full"),
            () => Tone::Plain.line("ready"),
        },
        troubles,
        arriving: arrival.iter().map(|clause| as_sentence(clause)).collect(),
    }
}
