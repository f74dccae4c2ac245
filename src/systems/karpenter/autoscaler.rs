//! Karpenter as the twin and the answers know it.

use std::sync::Arc;

use super::fleet::{self, Fleet};
use super::holds::Disruptions;
use super::keys::NODEPOOL;
use super::{overview, scale_up, suggestions, supply};
use crate::answer::{Autoscaler, Blocker, PoolStatus, ScaleDown, ScaleUp};
use crate::cluster::{Cluster, Host, Object, Pod, Str};
use crate::fit::Settings;
use crate::remedy::Suggestions;
use crate::simulate::{NodeSupply, Order, Supply};

pub struct Karpenter;

impl NodeSupply for Karpenter {
    fn is_present(&self, cluster: &Cluster) -> bool {
        fleet::is_present(cluster)
    }

    fn pool_of(&self, _: &Cluster, host: &Host) -> Option<Str> {
        host.labels().get(NODEPOOL).cloned()
    }

    fn supply(&self, order: Order) -> Supply {
        supply::supply(order)
    }

    fn without(&self, cluster: &Cluster, gone: &[&Host]) -> Vec<Object> {
        supply::without(cluster, gone)
    }
}

impl Autoscaler for Karpenter {
    fn name(&self) -> &'static str {
        "Karpenter"
    }

    fn scale_up(&self, cluster: &Cluster, _: &Settings, pod: &Arc<Pod>) -> Option<ScaleUp> {
        scale_up::scale_up(cluster, pod)
    }

    fn suggestions(&self, cluster: &Cluster, _: &Settings, pod: &Arc<Pod>, pods: usize) -> Suggestions {
        suggestions::suggestions(cluster, pod, pods)
    }

    fn scale_down(&self, cluster: &Cluster, settings: &Settings, host: &Host) -> Option<ScaleDown> {
        Disruptions::of(&Fleet::of(cluster)).scale_down(settings, host)
    }

    fn pools(&self, cluster: &Cluster) -> Vec<PoolStatus> {
        overview::pools(cluster)
    }

    fn blockers(&self, cluster: &Cluster, hosts: &[&Host]) -> Vec<Vec<Blocker>> {
        let fleet = Fleet::of(cluster);
        let disruptions = Disruptions::of(&fleet);
        hosts.iter().map(|host| disruptions.blockers(host)).collect()
    }
}
