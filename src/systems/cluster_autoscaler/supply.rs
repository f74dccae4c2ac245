//! The nodes that Cluster Autoscaler adds in the twin.

use itertools::Itertools;

use super::groups::{Groups, NAME};
use super::naming::Roster;
use super::status::{self, GroupStatus, StatusMap};
use super::trial::trials;
use crate::answer::Prospect;
use crate::cluster::{Cluster, Host, Object};
use crate::simulate::{Offer, Order, Supply};

pub fn supply(order: Order) -> Supply {
    let Some(groups) = Groups::with_nodes_of(order.cluster, order.before) else {
        return Supply::Unknown(NAME.into());
    };
    if order.pod.priority() < groups.flags.cutoff() || groups.standstill().is_some() {
        return Supply::Nothing;
    }
    let trials = trials(&groups, order);
    let is_open = |prospect| matches!(prospect, Prospect::Coming | Prospect::Possible | Prospect::Unknown);
    let Some(trial) = trials
        .into_iter()
        .filter(|trial| is_open(trial.prospect))
        .min_by_key(|trial| (trial.template.is_none(), trial.rank(order.pod)))
    else {
        return Supply::Nothing;
    };
    let (group, is_owed) = (trial.group, trial.prospect == Prospect::Coming);
    let Some(template) = trial.template.filter(|_| trial.prospect != Prospect::Unknown) else {
        return Supply::Unknown(group.short_name.clone());
    };
    let (map, name) = (groups.map.clone(), group.status.name.clone());
    let book = move |nodes: usize| {
        vec![edited(&map, |group| {
            if group.name == name {
                resize(group, nodes as i64, !is_owed);
            }
        })]
    };
    let most = if is_owed { group.status.owed() } else { group.status.left().min(trial.within_totals) };
    Supply::Nodes(
        Offer {
            pool: group.short_name.clone(),
            pattern: template.pattern,
            name: None,
            room: template.room,
            most,
            book: Box::new(book),
        }
        .into(),
    )
}

pub fn edited(map: &StatusMap, edit: impl FnMut(&mut GroupStatus)) -> Object {
    let mut map = map.clone();
    map.data.status.0.iter_mut().flat_map(|status| &mut status.node_groups).for_each(edit);
    map.into()
}

fn resize(group: &mut GroupStatus, nodes: i64, with_target: bool) {
    let (registered, target) =
        (&mut group.health.node_counts.registered, &mut group.health.cloud_provider_target);
    for count in
        [&mut registered.total, &mut registered.ready].into_iter().chain(with_target.then_some(target))
    {
        *count = count.saturating_add(nodes).max(0);
    }
}

pub fn without(cluster: &Cluster, gone: &[&Host]) -> Option<Object> {
    let map = cluster.get::<StatusMap>(&status::key())?;
    let roster = Roster::of(map.data.status.0.as_ref()?.node_groups.iter().map(|group| &group.name));
    let (lost, mut places) = (gone.iter().filter_map(|host| roster.group_of(host)).counts(), 0..);
    Some(edited(map, |group| {
        places
            .next()
            .and_then(|place| lost.get(&place))
            .into_iter()
            .for_each(|nodes| resize(group, -(*nodes as i64), true))
    }))
}
