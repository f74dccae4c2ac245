//! All that Karpenter has in a cluster, read once for a question.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::api::{NodeClaim, NodeOverlay, NodePool};
use super::catalogue::{self, InstanceType};
use super::keys::NODEPOOL;
use super::pool::Pool;
use super::requirements::Requirements;
use crate::cluster::api::{Container, DaemonSet, Event, PodSpec};
use crate::cluster::{
    Cluster, DEFAULT_NAMESPACE, Key, Kind, Pod, Resources, Shared, Str, Template, container_running,
};

/// Parts of the names under which it writes events.
pub const REPORTERS: &[&str] = &["karpenter", "eks-auto-mode"];
/// A claim that is not initialised by then is taken to hang. One that has no node by then is deleted.
const START_UP: SignedDuration = SignedDuration::from_mins(15);
/// A claim that has not launched by then is deleted.
const LAUNCH: SignedDuration = SignedDuration::from_mins(5);
/// Karpenter asks for a refused offering again after three minutes, so an older refusal is over.
const REFUSAL_LASTS: SignedDuration = SignedDuration::from_mins(15);
/// A DaemonSet's newest pod is sought among so many.
const DAEMONS_COMPARED: usize = 32;

pub struct Fleet<'a> {
    pub cluster: &'a Cluster,
    /// In the order in which they are tried.
    pub pools: Vec<Pool<'a>>,
    /// The claims that are not initialised, and not leaving.
    pub arriving: Vec<&'a NodeClaim>,
    pub types: Vec<InstanceType<'a>>,
    pub daemons: Vec<Daemon>,
    pub overlays: Vec<&'a Arc<NodeOverlay>>,
    /// Recent events on claims for which the cloud had no capacity, the latest first.
    refusals: Vec<&'a Arc<Event>>,
    controller: Option<&'a Container>,
    before: &'a Cluster,
    named_types: OnceCell<Vec<InstanceType<'static>>>,
}

pub struct Daemon {
    pub key: Key,
    pub spec: PodSpec,
    pub requests: Resources,
    /// Any one will do.
    pub terms: Vec<Requirements>,
}

pub fn is_present(cluster: &Cluster) -> bool {
    cluster.objects(NodePool::KIND).len() > 0 || cluster.nodes().label_keys().any(|key| key == NODEPOOL)
}

/// What Karpenter has written about an object.
pub fn events_about<'a>(
    cluster: &'a Cluster,
    kind: Kind,
    key: &Key,
    uid: &'a str,
) -> impl Iterator<Item = &'a Arc<Event>> + use<'a> {
    cluster.events_about(kind, key).filter(move |event| {
        let is_of_it = uid.is_empty() || [uid, ""].contains(&event.involved_object.uid.as_str());
        is_of_it && REPORTERS.iter().any(|name| event.reporter().contains(name))
    })
}

pub fn is_older(cluster: &Cluster, time: Option<Timestamp>, than: SignedDuration) -> bool {
    cluster.as_of().zip(time).is_some_and(|(now, time)| now.duration_since(time) > than)
}

impl<'a> Fleet<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        Self::with_types_of(cluster, cluster)
    }

    /// `before` is the cluster whose nodes show the instance types.
    pub fn with_types_of(cluster: &'a Cluster, before: &'a Cluster) -> Self {
        let by_weight =
            cluster.all::<NodePool>().sorted_by_key(|pool| Reverse((pool.spec.weight, &pool.metadata.name)));
        let pools = by_weight.map(|pool| Pool::of(cluster, pool)).collect_vec();
        let its_nodes: usize = before.nodes().topology(NODEPOOL).values().map(|(_, nodes)| nodes).sum();
        let has_strays = cluster.objects(NodeClaim::KIND).len() > its_nodes;
        let is_unseen = |claim: &&NodeClaim| {
            !claim.is("Initialized") || (has_strays && before.nodes().find(&claim.status.node_name).is_none())
        };
        let without_node = cluster.all::<NodeClaim>().map(AsRef::as_ref).filter(is_unseen).collect_vec();
        let events = cluster.in_namespace::<Event>(&Str::new_static(DEFAULT_NAMESPACE));
        let refusals = events.filter(|event| {
            event.reason == "InsufficientCapacityError" && !is_older(cluster, event.time(), REFUSAL_LASTS)
        });
        Self {
            types: catalogue::seen(before, &pools, &without_node),
            arriving: without_node
                .into_iter()
                .filter(|claim| !claim.is("Initialized") && !claim.is_leaving())
                .collect(),
            daemons: cluster.all::<DaemonSet>().map(|set| Daemon::of(cluster, set)).collect(),
            overlays: cluster.all::<NodeOverlay>().collect(),
            refusals: refusals.sorted_by_key(|event| Reverse(event.time())).collect(),
            named_types: OnceCell::new(),
            controller: container_running(before, "karpenter"),
            cluster,
            before,
            pools,
        }
    }

    pub fn pool(&self, name: &str) -> Option<&Pool<'a>> {
        self.pools.iter().find(|pool| pool.name() == name)
    }

    /// An env variable of a self-hosted controller.
    pub fn setting(&self, name: &'static str) -> Option<&'a str> {
        self.controller?.setting(name).last()
    }

    pub fn named_types(&self) -> &[InstanceType<'a>] {
        self.named_types.get_or_init(|| catalogue::named(self.before))
    }

    /// A claim that has failed to launch. While one lacks a `providerID`, no pool acts.
    pub fn stuck_claim(&self) -> Option<&'a NodeClaim> {
        self.arriving.iter().copied().find(|claim| !claim.is_launched() && self.hangs(claim))
    }

    pub fn hangs(&self, claim: &NodeClaim) -> bool {
        let patience = if claim.is_launched() { START_UP } else { LAUNCH };
        let is_doomed = claim.is_launched()
            && !claim.is("Registered")
            && self.pool(claim.pool()).is_some_and(|pool| pool.registration_failure().is_some());
        claim.launch_failure().is_some()
            || is_doomed
            || is_older(self.cluster, claim.metadata.creation_timestamp, patience)
    }

    /// The cloud's refusals of a pool's claims since one last launched, the latest first.
    pub fn refusals(&self, pool: &Pool) -> Vec<&'a Arc<Event>> {
        let is_its = |event: &&Arc<Event>| {
            event.involved_object.name.rsplit_once('-').is_some_and(|(stem, _)| stem == pool.name())
        };
        let mut refusals = self.refusals.iter().copied().filter(is_its).collect_vec();
        if !refusals.is_empty() {
            let launched = self
                .before
                .all::<NodeClaim>()
                .filter(|claim| claim.is_launched() && claim.pool() == pool.name());
            let latest = launched.filter_map(|claim| claim.metadata.creation_timestamp).max();
            refusals.retain(|event| latest.is_none() || event.time() > latest);
        }
        refusals
    }
}

impl Daemon {
    /// By its newest pod, which shows what admission adds, and else by its template.
    fn of(cluster: &Cluster, set: &DaemonSet) -> Self {
        let (key, mut spec) = (set.key(), set.template().spec.to_value());
        let cohorts = cluster
            .cohorts_under(&key)
            .filter(|cohort| cohort.template.controller().is_some_and(|owner| owner.kind == "DaemonSet"));
        let pods = cohorts.flat_map(|cohort| cohort.members).take(DAEMONS_COMPARED).map(|member| &member.pod);
        let requests = match pods.max_by_key(|pod| (pod.created, &pod.name)) {
            Some(newest) => newest.demand().requests.clone(),
            None => {
                spec.containers.edit(|containers| {
                    for container in containers {
                        container.resources.requests.fill_from(&container.resources.limits);
                    }
                });
                Pod::new(
                    Shared::new(Template { spec: spec.clone(), ..Template::default() }),
                    Shared::default(),
                )
                .demand()
                .requests
                .clone()
            }
        };
        let selector = Requirements::default().with_labels(&spec.node_selector);
        let terms = match &spec.affinity.node_affinity.required {
            Some(required) => required
                .terms
                .iter()
                .map(|term| selector.clone().with_term(&term.match_expressions))
                .collect(),
            None => vec![selector],
        };
        Self { key, spec, requests, terms }
    }
}
