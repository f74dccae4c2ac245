//! The limits on the whole cluster, which only the autoscaler's flags tell.

use super::flags;
use super::groups::Groups;
use crate::cluster::api::Event;
use crate::cluster::{CPU, Host, MEMORY, Resources};
use crate::words::amount;
use crate::words::scaling::measure;
/// The part of a refusal that tells of a total.
pub fn total_reached(event: &Event) -> Option<&str> {
    let start = ["exceeded quota", "max cluster", "max total nodes"]
        .iter()
        .find_map(|words| event.message.find(words))?;
    let rest = &event.message[start..];
    Some(rest.find(" reached").map_or(rest, |end| &rest[..end + " reached".len()]))
}

/// Each total that a flag sets: the flag, the resource, how much is used, and how much may be.
pub struct Totals(Vec<(&'static str, &'static str, i64, i64)>);

fn size_of(host: &Host, resource: &str) -> i64 {
    match host.node.status.capacity.get(resource) {
        _ if resource == "nodes" => 1,
        Some(capacity) => Resources::amount(resource, *capacity),
        None => host.allocatable.get(resource),
    }
}

impl Totals {
    pub fn of(groups: &Groups) -> Self {
        let each =
            [(flags::MOST_NODES, "nodes", 1), (flags::CORES, CPU, 1000), (flags::MEMORY, MEMORY, 1 << 30)]
                .into_iter()
                .filter_map(|(flag, resource, unit)| {
                    let most = groups.flags.total(flag)?.saturating_mul(unit);
                    let owed = groups.all.iter().filter_map(|group| {
                        Some(
                            size_of(group.members.first()?, resource)
                                .saturating_mul(group.status.owed() as i64),
                        )
                    });
                    let used = groups
                        .cluster
                        .nodes()
                        .iter()
                        .map(|host| size_of(host, resource))
                        .chain(owed)
                        .fold(0, i64::saturating_add);
                    Some((flag, resource, used, most))
                });
        Self(each.collect())
    }

    /// Each total with how many more nodes like this one it allows. Without one, a node has a little of everything.
    fn each<'a>(
        &'a self,
        sample: Option<&'a Host>,
    ) -> impl Iterator<Item = (&'a (&'static str, &'static str, i64, i64), usize)> {
        self.0.iter().map(move |total @ (_, resource, used, most)| {
            (
                total,
                usize::try_from((most - used) / sample.map_or(1, |host| size_of(host, resource)).max(1))
                    .unwrap_or(0),
            )
        })
    }

    pub fn allow(&self, sample: Option<&Host>) -> usize {
        self.each(sample).map(|(_, nodes)| nodes).min().unwrap_or(usize::MAX)
    }

    pub fn reached(&self, sample: Option<&Host>) -> Option<String> {
        let ((flag, resource, used, most), _) = self.each(sample).find(|(_, nodes)| *nodes == 0)?;
        Some(format!(
            "the cluster has {} of the {} that {flag} allows, which leaves room for no further node",
            measure(resource, *used),
            amount(resource, *most)
        ))
    }
}
