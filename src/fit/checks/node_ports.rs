//! NodePorts: a host port can have one holder on a node.

use std::sync::Arc;

use crate::cluster::Pod;
use crate::cluster::api::Port;
use crate::fit::rule::{Context, Rule, Rules, Site, UnseenPods};
use crate::fit::{FilterStatus, Reason, Verdict};
use crate::merge::Constraint;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        if let Constraint::Port(port) = constraint {
            rules.add(place, FreePort { port: port.clone(), unseen: context.unseen.clone() });
        }
    }
}

struct FreePort {
    port: Port,
    unseen: Arc<UnseenPods>,
}

impl FreePort {
    fn holder<'a>(&self, site: &'a Site) -> Option<&'a Arc<Pod>> {
        let mut pods = site.with_changes(&site.host().port_holders);
        pods.find(|pod| {
            pod.spec().host_ports(site.cluster.release()).any(|held| held.clashes_with(&self.port))
        })
    }
}

impl Rule for FreePort {
    fn check(&self, site: &Site) -> Verdict {
        Verdict::passing_if(self.holder(site).is_none(), FilterStatus::Port)
            .unless_unseen(self.unseen.on(site.id))
    }

    fn reason(&self, site: &Site) -> Option<Reason> {
        Some(Reason::PortTaken { port: self.port.clone(), holder: self.holder(site)?.clone() })
    }
}
