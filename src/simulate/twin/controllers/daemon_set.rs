//! A DaemonSet keeps one pod on each node that it selects, and updates a few nodes at a time.

use foldhash::HashMap;

use super::{Slot, Step};
use crate::cluster::api::Workload;
use crate::cluster::{NodeId, Nodes};
use crate::merge::{DaemonRules, daemon_node};
use crate::simulate::twin::tracked::{Replica, Tracked};

/// An update of more nodes than this goes in as many strides, as long as every new pod turns ready.
const STRIDES: usize = 25;

#[derive(Clone, Copy, Default)]
struct OnNode<'a> {
    old: Option<&'a Replica>,
    new: Option<&'a Replica>,
    is_terminating: bool,
}

pub(super) fn plan(tracked: &mut Tracked, set: &Workload, nodes: &Nodes) -> Vec<Step> {
    let (rules, mut steps) = (DaemonRules::of(set), Vec::new());
    let mut by_node: HashMap<NodeId, OnNode> = HashMap::default();
    let delete = |replica: &Replica| Step::Delete(replica.pod.name.clone());
    for replica in tracked.replicas.values() {
        match daemon_node(&replica.pod)
            .and_then(|name| nodes.find(&name))
            .filter(|host| rules.stays_on(&host.node))
        {
            None => steps.extend(replica.is_active().then(|| delete(replica))),
            Some(host) => {
                let here = by_node.entry(host.id).or_default();
                match (replica.is_active(), replica.revision == tracked.revision) {
                    (false, _) => here.is_terminating = true,
                    (true, true) => here.new = Some(replica),
                    (true, false) => here.old = Some(replica),
                }
            }
        }
    }
    let meant: Vec<_> = nodes.iter().filter(|host| rules.runs_on(&host.node)).collect();
    let (surge, unavailable) = set.daemon_limits(meant.len());
    let (mut in_progress, mut candidates, mut wanted, mut updated) = (0, Vec::new(), 0, 0);
    for host in &meant {
        let create = || Step::Create(tracked.revision.clone(), Slot::Node(host.name().clone()));
        let here = by_node.get(&host.id).copied().unwrap_or_default();
        wanted += usize::from(!host.node.is_unreachable());
        match (here.old, here.new) {
            (None, None) => {
                steps.extend((!here.is_terminating).then(create));
                in_progress += usize::from(surge == 0);
            }
            (None, Some(new)) if new.is_ready() => updated += 1,
            (None, Some(_)) => in_progress += usize::from(surge == 0),
            (Some(_), _) if set.updates_on_delete() => {}
            (Some(old), Some(new)) if new.is_ready() => steps.push(delete(old)),
            (Some(_), Some(_)) => in_progress += 1,
            (Some(old), None) if old.is_ready() => {
                candidates.push(if surge > 0 { create() } else { delete(old) })
            }
            (Some(_), None) if surge > 0 => steps.push(create()),
            (Some(old), None) => {
                steps.push(delete(old));
                in_progress += 1;
            }
        }
    }
    let at_once = if surge > 0 { surge } else { unavailable };
    let stride = if in_progress == 0 && updated >= STRIDES { meant.len() / STRIDES } else { 0 };
    let lowest = tracked.lowest;
    steps.extend(candidates.into_iter().take(at_once.max(stride).saturating_sub(in_progress)));
    tracked.wanted = wanted;
    tracked.lowest_before_strides = tracked.lowest_before_strides.or((stride > at_once).then_some(lowest));
    steps
}
