//! TaintToleration, and NodeUnschedulable, which treats a cordon as a taint.

use crate::cluster::api::Taint;
use crate::cluster::{Host, NodeSet};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{FilterStatus, Reason};
use crate::merge::Constraint;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, _) in context.constraints().filter(|(_, constraint)| **constraint == Constraint::Tolerations)
    {
        let pod = context.pod.clone();
        let nodes = all_but(context, |host| pod.spec().untolerated(&host.node).next().is_some());
        let reason = move |host: &Host| Reason::Taints(pod.spec().untolerated(&host.node).cloned().collect());
        rules.add(place, Within { nodes, status: FilterStatus::Taint, reason });
    }
}

pub fn cordon(context: Context, rules: &mut Rules) {
    for (place, _) in context.constraints().filter(|(_, constraint)| **constraint == Constraint::Uncordoned) {
        let is_tolerated = context.pod.spec().tolerates(&Taint::cordon());
        let nodes = all_but(context, |host| host.node.spec.unschedulable && !is_tolerated);
        rules.add(
            place,
            Within { nodes, status: FilterStatus::Unschedulable, reason: |_: &Host| Reason::Cordoned },
        );
    }
}

fn all_but(context: Context, fails: impl Fn(&Host) -> bool) -> NodeSet {
    let nodes = context.cluster.nodes();
    let mut passing = nodes.all().clone();
    nodes.of(nodes.marked()).filter(|host| fails(host)).for_each(|host| passing.remove(host.id));
    passing
}
