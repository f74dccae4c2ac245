//! Where an autoscaler would bring back a node that was removed.

use itertools::Itertools;

use crate::cluster::{Cluster, Key, Str};
use crate::fit::Settings;
use crate::installed;
use crate::simulate::supply::{Supply, pool_for, waiting_shapes};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comeback {
    /// Fewer nodes would stay than the pool's minimum.
    Minimum { pool: Str, least: usize, staying: usize },
    /// The pool could then make a node for this pod, which waits.
    Waiting { pool: Str, pod: Key },
}

/// `going` is sorted. `end` is the cluster with them drained.
pub(super) fn comebacks(end: &Cluster, settings: &Settings, going: &[Str]) -> Vec<Comeback> {
    let present = installed::autoscalers().filter(|found| found.is_present(end)).collect_vec();
    if present.is_empty() || going.is_empty() {
        return Vec::new();
    }
    let minimums = present.iter().flat_map(|found| found.minimums(end)).filter_map(|minimum| {
        let staying = minimum.members.iter().filter(|host| going.binary_search(host.name()).is_err()).count();
        (staying < minimum.least.min(minimum.members.len())).then_some(Comeback::Minimum {
            pool: minimum.pool,
            least: minimum.least,
            staying,
        })
    });
    let gone = going.iter().filter_map(|name| end.nodes().find(name)).collect_vec();
    let mut freed = end.clone();
    present.iter().flat_map(|found| found.without(end, &gone)).for_each(|object| freed.put(object));
    let wanted =
        waiting_shapes(end).into_iter().filter_map(|(pod, _)| match pool_for(&freed, settings, pod) {
            Supply::Nodes(offer) => Some((offer.pool, pod.key())),
            _ => None,
        });
    let wanted =
        wanted.unique_by(|(pool, _)| pool.clone()).map(|(pool, pod)| Comeback::Waiting { pool, pod });
    minimums.chain(wanted).collect()
}
