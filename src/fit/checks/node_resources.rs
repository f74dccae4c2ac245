//! NodeResourcesFit: each request against what the node has left.

use std::sync::Arc;

use crate::cluster::api::DeviceClass;
use crate::cluster::{Cluster, Level, NodeId, PODS, Str, is_extended_resource};
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods};
use crate::fit::{Doubt, FilterStatus, Reason, Shortage, Sweep, Verdict};
use crate::merge::Constraint;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        let Constraint::Request { resource, amount } = constraint else { continue };
        let may_be_a_device = is_extended_resource(resource)
            && context
                .cluster
                .all::<DeviceClass>()
                .any(|class| class.spec.extended_resource_name == *resource);
        let room = RequestRule {
            resource: resource.clone(),
            wanted: *amount,
            counts_pods: resource == PODS,
            may_be_a_device,
            unseen: context.unseen.clone(),
        };
        rules.add(place, room);
    }
}

struct RequestRule {
    resource: Str,
    wanted: i64,
    counts_pods: bool,
    /// A device class offers it, so a node that does not advertise it may have it all the same.
    may_be_a_device: bool,
    unseen: Arc<UnseenPods>,
}

impl RequestRule {
    fn level(&self, site: &Site) -> Level {
        let level = site.host().level(&self.resource);
        let change = site.change(|pod| pod.demand().requests.get(&self.resource));
        Level { requested: level.requested.saturating_add(change).max(0), ..level }
    }

    #[inline]
    fn verdict(&self, node: NodeId, level: Level) -> Verdict {
        match level.allocatable {
            _ if self.wanted <= level.free() => Verdict::Match.unless_unseen(self.unseen.on(node)),
            0 if self.may_be_a_device => Verdict::Unknown,
            _ if self.counts_pods => Verdict::Mismatch(FilterStatus::TooManyPods),
            allocatable => Verdict::Mismatch(FilterStatus::Insufficient { ever: self.wanted > allocatable }),
        }
    }
}

impl Rule for RequestRule {
    fn check(&self, site: &Site) -> Verdict {
        self.verdict(site.id, self.level(site))
    }

    fn sweep(&self, cluster: &Cluster) -> Sweep {
        let levels = cluster.nodes().levels(&self.resource);
        Sweep::of(cluster, |node| self.verdict(node, levels.on(node)))
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        let level = self.level(site);
        let (free, allocatable) = (level.free(), level.allocatable);
        if allocatable == 0 && self.may_be_a_device {
            return Some(Reason::Unknown(Doubt::NotModelled(
                "an extended resource that a device class offers".into(),
            )));
        }
        let nominated = site.added.iter().filter(|pod| pod.nominated_node().is_some());
        let nominated =
            nominated.fold(0, |sum: i64, pod| sum.saturating_add(pod.demand().requests.get(&self.resource)));
        let shortage =
            Shortage { resource: self.resource.clone(), wanted: self.wanted, free, allocatable, nominated };
        (self.wanted > free).then_some(Reason::Short(shortage))
    }
}
