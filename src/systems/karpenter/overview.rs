//! How each NodePool stands.

use itertools::{Itertools, chain};

use super::api::NodePool;
use super::fleet::Fleet;
use super::keys::NODEPOOL;
use super::pool::Pool;
use super::words;
use crate::answer::PoolStatus;
use crate::cluster::{Cluster, Str};
use crate::document::Tone;
use crate::words::scaling::as_sentence;

pub fn pools(cluster: &Cluster) -> Vec<PoolStatus> {
    let fleet = Fleet::of(cluster);
    fleet.pools.iter().map(|pool| status(&fleet, pool)).collect()
}

fn status(fleet: &Fleet, pool: &Pool) -> PoolStatus {
    let (nodes, name) = (fleet.cluster.nodes(), pool.name());
    let members = nodes.with_label(&Str::new_static(NODEPOOL), name);
    let arriving = fleet.arriving.iter().filter(|claim| claim.pool() == name).collect_vec();
    let rules = pool.requirements.iter().filter(|(key, _)| pool.cloud.is_of_the_type(key)).collect_vec();
    let mut types = fleet
        .types
        .iter()
        .filter(|kind| kind.class == *pool.class() && kind.meets(pool.cloud, &rules) == Some(true))
        .peekable();
    let is_full = pool.limits().any(|(.., left)| left <= 0)
        || (types.peek().is_some() && types.all(|kind| pool.allows(&kind.capacity) == 0));
    let (unready, trouble) = (words::unready(pool), words::trouble(fleet, pool));
    let standstill = fleet.stuck_claim().map(|claim| words::standstill(fleet, claim));
    let state = match () {
        () if unready.is_some() => Tone::Bad.line("not ready"),
        () if trouble.is_some()
            || standstill.is_some()
            || arriving.iter().any(|claim| fleet.hangs(claim)) =>
        {
            Tone::Bad.line("stalled")
        }
        () if !arriving.is_empty() => Tone::Good.line("growing"),
        () if pool.is_static() => Tone::Muted.line("static"),
        () if is_full => Tone::Warning.line("full"),
        () => Tone::Plain.line("ready"),
    };
    PoolStatus {
        name: name.clone(),
        short_name: name.clone(),
        object: (NodePool::KIND, pool.object.key()),
        nodes: nodes.of(&members).map(|host| host.name().clone()).collect(),
        limits: pool
            .limits()
            .map(|(resource, limit, left)| (resource.clone(), limit.saturating_sub(left), limit))
            .collect(),
        state,
        troubles: chain!(unready, trouble, standstill).map(|clause| as_sentence(&clause)).collect(),
        arriving: arriving.iter().map(|claim| as_sentence(&words::claim(fleet, claim))).collect(),
    }
}
