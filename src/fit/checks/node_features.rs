//! NodeDeclaredFeatures: what the pod needs of a kubelet, against what each node declares.

use crate::cluster::{Field, Host};
use crate::fit::rule::{Context, Rules, Within};
use crate::fit::{Doubt, FilterStatus, Reason};
use crate::merge::Constraint;

pub fn prepare(context: Context, rules: &mut Rules) {
    for (place, constraint) in context.constraints() {
        let &Constraint::NodeFeature(feature) = constraint else { continue };
        if let Some(gap) = context.cluster.field_gap(Field::DeclaredFeatures) {
            rules.add(place, Doubt::Gap(gap));
            continue;
        }
        let declares = |host: &Host| host.node.status.declared_features.iter().any(|name| name == feature);
        let (nodes, reason) =
            (context.cluster.nodes().filter(declares), move |_: &Host| Reason::LacksFeature(feature));
        rules.add(place, Within { nodes, status: FilterStatus::Features, reason });
    }
}
