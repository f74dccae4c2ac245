//! NodeResourcesFit: each request against what the node has left.

use std::sync::Arc;

use super::devices::{class_for, is_from_devices};
use crate::cluster::{Behaviour, Cluster, Demand, Gap, Kind, Level, NodeId, NodeSet, PODS, Release, Str};
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods};
use crate::fit::{FilterStatus, Reason, Shortage, Sweep, Verdict};
use crate::merge::Constraint;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        let Constraint::Request { resource, amount } = constraint else { continue };
        let (cluster, release) = (context.cluster, context.cluster.release());
        let has_class = resource.contains('/') && class_for(cluster, resource).is_some();
        let may_have_class =
            !has_class && resource.contains('/') && release.has(Behaviour::ClassesAreResources);
        let unseen_class = may_have_class.then(|| cluster.gap(Kind::DeviceClass, None)).flatten();
        let from_devices = (has_class || unseen_class.is_some())
            .then(|| cluster.nodes().filter(|host| is_from_devices(cluster, host, resource)));
        let room = RequestRule {
            resource: resource.clone(),
            wanted: *amount,
            counts_pods: resource == PODS,
            from_devices,
            unseen_class,
            release,
            unseen: context.unseen.clone(),
        };
        rules.add(place, room);
    }
}

struct RequestRule {
    resource: Str,
    wanted: i64,
    counts_pods: bool,
    /// The nodes that meet it from the devices of a class, or may, if the classes cannot be seen.
    from_devices: Option<NodeSet>,
    unseen_class: Option<Gap>,
    release: Release,
    unseen: Arc<UnseenPods>,
}

impl RequestRule {
    fn level(&self, site: &Site) -> Level {
        let (level, excess) = (site.host().level(&self.resource), |demand: &Demand| {
            demand.excess(&self.resource, self.release)
        });
        let change = site
            .change(|pod| pod.demand().requests.get(&self.resource) - excess(pod.demand()))
            .saturating_sub(excess(&site.host().demand));
        Level { requested: level.requested.saturating_add(change).max(0), ..level }
    }

    #[inline]
    fn is_from_devices(&self, node: NodeId) -> bool {
        self.from_devices.as_ref().is_some_and(|nodes| nodes.contains(node))
    }

    #[inline]
    fn verdict(&self, node: NodeId, level: Level) -> Verdict {
        match level.allocatable {
            _ if self.is_from_devices(node) => {
                Verdict::NotApplicable.unless_unseen(self.unseen_class.as_ref())
            }
            _ if self.wanted <= level.free() => Verdict::Match.unless_unseen(self.unseen.on(node)),

            _ if self.counts_pods => Verdict::Mismatch(FilterStatus::TooManyPods),
            allocatable => Verdict::Mismatch(FilterStatus::Insufficient { ever: self.wanted > allocatable }),
        }
    }
}

impl Rule for RequestRule {
    fn only_gains_by_eviction(&self) -> bool {
        true
    }

    fn check(&self, site: &Site) -> Verdict {
        self.verdict(site.id, self.level(site))
    }

    fn sweep(&self, cluster: &Cluster) -> Sweep {
        if self.release.has(Behaviour::ResizeByTotals) {
            return Sweep::of(cluster, |node| self.check(&Site::plain(cluster, node)));
        }
        let levels = cluster.nodes().levels(&self.resource);
        Sweep::of(cluster, |node| self.verdict(node, levels.on(node)))
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        let level = self.level(site);
        let (free, allocatable) = (level.free(), level.allocatable);
        if self.is_from_devices(site.id) {
            return self.unseen_class.clone().map(Reason::from);
        }
        let nominated = site.added.iter().filter(|pod| pod.nominated_node().is_some());
        let nominated =
            nominated.fold(0, |sum: i64, pod| sum.saturating_add(pod.demand().requests.get(&self.resource)));
        let shortage =
            Shortage { resource: self.resource.clone(), wanted: self.wanted, free, allocatable, nominated };
        (self.wanted > free).then_some(Reason::Short(shortage))
    }
}
