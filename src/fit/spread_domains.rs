//! Counts matching pods in the domains of a spread constraint, for the filter and for the score.

use super::rule::Context;
use crate::cluster::api::{InclusionPolicy, Spread};
use crate::cluster::{Member, NodeSet, Operator, Requirement};
use crate::merge::Constraint;

/// The nodes that have a label, whatever its value.
pub fn with_key(context: Context, key: &str) -> NodeSet {
    context.cluster.nodes().meeting(&Requirement::new(key, Operator::Exists, []))
}

/// Narrows `nodes` by the constraint's two inclusion policies. Only the pod's own selector and
/// affinity count, never those of its class or the profile.
pub fn included(context: Context, spread: &Spread, mut nodes: NodeSet) -> NodeSet {
    let (all, spec) = (context.cluster.nodes(), context.pod.spec());
    let is_on = |constraint: Constraint| !context.merged.is_off(&constraint);
    if spread.node_affinity_policy != InclusionPolicy::Ignore {
        for (key, value) in spec.node_selector.iter() {
            if is_on(Constraint::NodeLabel { key: key.clone(), value: value.clone() }) {
                nodes &= all.with_label(key, value);
            }
        }
        if let Some(required) = &spec.affinity.node_affinity.required
            && is_on(Constraint::NodeTerms(required.clone()))
        {
            nodes &= all.matching(required);
        }
    }
    if spread.node_taints_policy == InclusionPolicy::Honor && is_on(Constraint::Tolerations) {
        for host in all.of(all.marked()) {
            if spec.untolerated(&host.node).next().is_some() {
                nodes.remove(host.id);
            }
        }
    }
    nodes
}

/// The pods that a constraint counts. An empty selector counts none, and so does an absent one.
pub fn counted<'a>(context: Context<'a>, spread: &'a Spread) -> impl Iterator<Item = &'a Member> {
    let selector = spread.label_selector.iter().filter(|selector| !selector.is_empty());
    selector
        .flat_map(move |selector| context.cluster.cohorts_matching(Some(context.pod.namespace()), selector))
        .flat_map(|cohort| cohort.members)
        .filter(|member| !member.pod.is_terminating())
}
