//! TaintToleration, and NodeUnschedulable, which treats a cordon as a taint.

use std::sync::Arc;

use crate::cluster::api::{Taint, Toleration};
use crate::cluster::{Host, Kind, Mark, NodeSet, Shared};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{FilterStatus, Reason};
use crate::merge::Constraint;

const MANY_MARKED_NODES: usize = 64;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, _) in context.constraints().filter(|(_, constraint)| **constraint == Constraint::Tolerations)
    {
        let pod = context.pod.clone();
        let nodes = passing(context, &barred(context).by_taints);
        let reason = move |host: &Host| Reason::Taints(pod.spec().untolerated(&host.node).cloned().collect());
        rules.add(place, Within { nodes, status: FilterStatus::Taint, reason });
    }
}

pub fn cordon(context: Context, rules: &mut Rules) {
    for (place, _) in context.constraints().filter(|(_, constraint)| **constraint == Constraint::Uncordoned) {
        let nodes = passing(context, &barred(context).by_cordon);
        rules.add(
            place,
            Within { nodes, status: FilterStatus::Unschedulable, reason: |_: &Host| Reason::Cordoned },
        );
    }
}

/// The nodes that some tolerations do not open. With a zone down they are thousands, and most pods tolerate the same.
struct Barred {
    nodes: Mark,
    tolerations: Shared<Vec<Toleration>>,
    by_taints: NodeSet,
    by_cordon: NodeSet,
}

fn barred(Context { cluster, pod, .. }: Context) -> Arc<Barred> {
    let (nodes, spec, mark) = (cluster.nodes(), pod.spec(), cluster.mark(Kind::Node));
    let is_alike = |known: &Barred| known.tolerations == spec.tolerations;
    let is_worth_keeping = nodes.marked().ones().nth(MANY_MARKED_NODES).is_some();
    let recall = || cluster.memos().recall(|known| is_alike(known) && known.nodes.is_same(&mark));
    if let Some(known) = is_worth_keeping.then(recall).flatten() {
        return known;
    }
    let (mut by_taints, mut by_cordon, minds_cordons) =
        (nodes.none(), nodes.none(), !spec.tolerates(&Taint::cordon()));
    for host in nodes.of(nodes.marked()) {
        by_taints.set(host.id, spec.untolerated(&host.node).next().is_some());
        by_cordon.set(host.id, minds_cordons && host.node.spec.unschedulable);
    }
    let barred =
        Arc::new(Barred { nodes: mark, tolerations: spec.tolerations.clone(), by_taints, by_cordon });
    if is_worth_keeping {
        cluster.memos().remember(barred.clone(), is_alike);
    }
    barred
}

fn passing(context: Context, barred: &NodeSet) -> NodeSet {
    let mut nodes = context.cluster.nodes().all().clone();
    nodes.difference_with(barred);
    nodes
}
