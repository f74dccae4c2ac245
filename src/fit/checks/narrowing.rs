//! The node names to which the scheduler narrows its search before it runs any filter.

use itertools::Itertools;

use super::{node_affinity, volumes};
use crate::cluster::{Behaviour, Kind, NodeSet, Str};
use crate::fit::rule::{Context, Rules};
use crate::fit::{Plugin, PreFilterFailure};

struct Narrowing {
    /// The place of the first constraint that narrows.
    place: usize,
    names: Vec<Str>,
    plugins: Vec<Plugin>,
}

fn narrowing(context: Context) -> Option<Narrowing> {
    let is_on = |place: &usize| context.sourced(*place).on;
    let mut places = context.constraints().map(|(place, _)| place).filter(is_on);
    let by_affinity =
        places.find_map(|place| Some((Plugin::NodeAffinity, place, node_affinity::names(context, place)?)));
    let by_volumes = volumes::hostnames(context).filter(|(place, _)| is_on(place));
    let all =
        by_affinity.into_iter().chain(by_volumes.map(|(place, names)| (Plugin::VolumeBinding, place, names)));
    let all = all.filter(|(plugin, ..)| context.profile.place_of(*plugin).is_some());
    all.map(|(plugin, place, names)| Narrowing { place, names, plugins: vec![plugin] }).reduce(
        |mut all, more| {
            all.names.retain(|name| more.names.contains(name));
            all.plugins.extend(more.plugins);
            all
        },
    )
}

pub fn named_nodes(context: Context) -> Option<NodeSet> {
    let all = context.cluster.nodes();
    Some(all.set_of(narrowing(context)?.names.iter().filter_map(|name| Some(all.find(name)?.id))))
}

/// The scheduler's words where the volumes and the affinity leave no name.
pub fn names_conflict(context: Context) -> Option<String> {
    let plugins = narrowing(context).filter(|found| found.names.is_empty())?.plugins;
    Some(match plugins.into_iter().dedup().exactly_one() {
        Ok(plugin) => format!("node(s) didn't satisfy plugin {plugin}"),
        Err(mut plugins) => {
            format!("node(s) didn't satisfy plugin(s) [{}] simultaneously", plugins.join(" "))
        }
    })
}

pub fn missing_node(context: Context, rules: &mut Rules) {
    let cluster = context.cluster;
    let fails = cluster.release().has(Behaviour::MissingNamedNodeFails)
        && cluster.coverage_gap(Kind::Node, None).is_none();
    let Some(Narrowing { place, names, .. }) = fails.then(|| narrowing(context)).flatten() else { return };
    if let Some(name) = names.into_iter().filter(|name| cluster.nodes().find(name).is_none()).min() {
        rules.add(place, PreFilterFailure::NamedNodeMissing(name));
    }
}
