//! NodeResourcesFit: each request against what the node has left.

use std::sync::Arc;

use crate::cluster::api::DeviceClass;
use crate::cluster::{PODS, Str, is_extended_resource};
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods};
use crate::fit::{Doubt, Fault, Reason, Shortage, Verdict};
use crate::merge::Constraint;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        let Constraint::Request { resource, amount } = constraint else { continue };
        let may_be_a_device = is_extended_resource(resource)
            && context
                .cluster
                .all::<DeviceClass>()
                .any(|class| class.spec.extended_resource_name == *resource);
        let room = Room {
            resource: resource.clone(),
            wanted: *amount,
            may_be_a_device,
            unseen: context.unseen.clone(),
        };
        rules.add(place, room);
    }
}

struct Room {
    resource: Str,
    wanted: i64,
    /// A device class offers it, so a node that does not advertise it may have it all the same.
    may_be_a_device: bool,
    unseen: Arc<UnseenPods>,
}

impl Room {
    #[inline]
    fn free(&self, site: &Site) -> i64 {
        let resource = self.resource.as_str();
        site.host().free(resource).saturating_sub(site.change(|pod| pod.demand().requests.get(resource)))
    }
}

impl Rule for Room {
    #[inline]
    fn check(&self, site: &Site) -> Verdict {
        if self.wanted <= self.free(site) {
            return Verdict::Match.unless_unseen(self.unseen.on(site.id));
        }
        match site.host().allocatable.get(&self.resource) {
            0 if self.may_be_a_device => Verdict::Unknown,
            _ if self.resource == PODS => Verdict::Mismatch(Fault::TooManyPods),
            allocatable => Verdict::Mismatch(Fault::Insufficient { ever: self.wanted > allocatable }),
        }
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        let (free, allocatable) = (self.free(site), site.host().allocatable.get(&self.resource));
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
