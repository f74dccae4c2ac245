//! What Admiralty has left about in a source cluster and its targets, apart from any one pod.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::api::PodChaperon;
use super::chain::Chain;
use super::leg::{Route, has_lost_chaperon, is_child_of, routes};
use super::marks::*;
use super::service::GlobalService;
use crate::answer::AttachedCluster;
use crate::cluster::api::{Meta, Phase, Service};
use crate::cluster::{Cluster, Key, Kind, Member, Pod, Str};
use crate::diagnose::{Explanation, Standing};
use crate::fit::Settings;

/// A chaperon whose proxy is gone, or a delegate whose chaperon is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orphan {
    /// `None` in the source cluster itself.
    pub target: Option<Str>,
    pub kind: Kind,
    pub key: Key,
    /// The proxy that it was made for.
    pub parent: Str,
    /// The name that its source cluster gives itself, which is often empty.
    pub parent_cluster: Str,
    /// A proxy of that name exists, but is a later one.
    pub is_superseded: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    Attached { nodes: usize },
    Unreachable(Str),
    NotAttached,
}

pub struct Survey {
    pub targets: Vec<(Key, Link)>,
    /// Of the proxies, and of the elected pods that never became one.
    pub chains: Vec<Chain>,
    pub orphans: Vec<Orphan>,
    pub services: Vec<GlobalService>,
    /// How many candidates and delegates this cluster holds.
    pub incoming: usize,
}

impl Survey {
    pub fn of(source: &Cluster, attached: &[AttachedCluster], settings: &Settings) -> Self {
        let link = |(key, route): (Key, Route)| {
            let link = match route.cluster(&key, source, attached) {
                Some(Ok(cluster)) => Link::Attached { nodes: cluster.nodes().len() },
                Some(Err(why)) => Link::Unreachable(why.clone()),
                None => Link::NotAttached,
            };
            (key, link)
        };
        let (outgoing, incoming): (Vec<_>, Vec<_>) = pods_with_roles(source)
            .into_iter()
            .partition(|(role, _)| matches!(role, Role::Proxy | Role::Elected));
        let chain = |(_, pod): &(Role, Arc<Pod>)| {
            Chain::of(&Explanation::of_pod(source, settings, pod, &[]), attached, settings)
        };
        Self {
            targets: routes(source).into_iter().map(link).collect(),
            chains: outgoing.par_iter().filter_map(chain).collect(),
            orphans: orphans(source, attached),
            services: source.all::<Service>().filter_map(GlobalService::of).collect(),
            incoming: incoming.len(),
        }
    }

    pub fn keep_only(&mut self, namespace: &str) {
        self.targets.retain(|(key, _)| key.namespace.is_empty() || key.namespace == namespace);
        self.chains.retain(|chain| chain.pod.namespace() == namespace);
        self.orphans.retain(|orphan| orphan.key.namespace == namespace);
        self.services.retain(|global| global.service.metadata.namespace == namespace);
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
            && self.chains.is_empty()
            && self.orphans.is_empty()
            && self.services.is_empty()
            && self.incoming == 0
    }

    pub fn standing(&self) -> Standing {
        let of_pods = self.chains.iter().map(|chain| chain.standing.unwrap_or(Standing::Stuck));
        of_pods.chain(self.orphans.first().map(|_| Standing::Stuck)).min().unwrap_or(Standing::Well)
    }
}

/// The pods that have a role, in the order of their keys.
fn pods_with_roles(cluster: &Cluster) -> Vec<(Role, Arc<Pod>)> {
    let has_role = |members: &&[Member]| members.first().is_some_and(|first| Role::of(&first.pod).is_some());
    let bound =
        cluster.cohorts().map(|cohort| cohort.members).filter(has_role).flatten().map(|member| &member.pod);
    let with_role = bound.chain(cluster.waiting_pods()).filter_map(|pod| Some((Role::of(pod)?, pod.clone())));
    with_role.sorted_by_cached_key(|(_, pod)| pod.key()).collect()
}

fn orphans(source: &Cluster, attached: &[AttachedCluster]) -> Vec<Orphan> {
    let remote =
        attached.iter().filter_map(|target| Some((Some(&target.name), target.cluster.as_ref().ok()?)));
    let is_own_target = routes(source).values().any(|route| route.is_self);
    let mut orphans = Vec::new();
    for (target, cluster) in remote.chain([(None, source)]) {
        let orphan = |kind, child: &Meta, is_superseded| Orphan {
            target: target.cloned(),
            kind,
            key: child.key(),
            parent: child.annotations.get(PARENT_NAME).cloned().unwrap_or_default(),
            parent_cluster: child.labels.get(PARENT_CLUSTER).cloned().unwrap_or_default(),
            is_superseded,
        };
        // A cluster that is only a target holds no proxies: its chaperons' parents are elsewhere.
        if target.is_some() || is_own_target {
            let parentless = without_proxy(source, cluster);
            orphans
                .extend(parentless.map(|(child, superseded)| orphan(PodChaperon::KIND, child, superseded)));
        }
        let pods = pods_with_roles(cluster).into_iter().map(|(_, pod)| pod);
        let unattended = pods.filter(|pod| has_lost_chaperon(cluster, pod) && !pod.is_terminating());
        orphans.extend(unattended.map(|pod| orphan(Kind::Pod, &pod.manifest().metadata, false)));
    }
    orphans
}

/// Each with whether a later proxy has its parent's name.
fn without_proxy<'a>(source: &'a Cluster, target: &'a Cluster) -> impl Iterator<Item = (&'a Meta, bool)> {
    let by_uid: HashMap<_, _> =
        pods_with_roles(source).into_iter().map(|(_, pod)| (pod.uid.clone(), pod)).collect();
    let namesake = |child: &Meta| {
        let name = child.annotations.get(PARENT_NAME).cloned().unwrap_or_default();
        source.find::<Pod>(&Key::new(child.namespace.clone(), name))
    };
    let has_parent = |child: &Meta| {
        child.labels.get(PARENT_UID).is_some_and(|uid| !uid.is_empty() && by_uid.contains_key(uid))
            || matches!(namesake(child), Ok(Some(proxy)) if is_child_of(child, proxy))
    };
    // Succeeded proxies are not listed.
    let unfinished = target.all::<PodChaperon>().filter(|chaperon| chaperon.status.phase != Phase::Succeeded);
    let (linked, unlinked): (Vec<_>, Vec<_>) =
        unfinished.map(|chaperon| &chaperon.metadata).partition(|child| has_parent(child));
    // A target may serve several sources. The linked chaperons tell this one's name.
    let own_names: HashSet<_> = linked.iter().map(|child| child.labels.get(PARENT_CLUSTER)).collect();
    unlinked
        .into_iter()
        .filter(move |child| own_names.is_empty() || own_names.contains(&child.labels.get(PARENT_CLUSTER)))
        .filter_map(move |child| Some((child, namesake(child).ok()?.is_some())))
}

/// The bound proxies, whose status may look well, with no running delegate in any attached target.
pub fn without_running_delegate(source: &Cluster, attached: &[AttachedCluster]) -> Vec<Arc<Pod>> {
    let routes = routes(source);
    let clusters = routes.iter().filter_map(|(key, route)| route.cluster(key, source, attached)?.ok());
    let clusters = clusters.unique_by(|cluster| std::ptr::from_ref(*cluster)).collect_vec();
    if clusters.is_empty() {
        return Vec::new();
    }
    let running = clusters
        .into_iter()
        .flat_map(pods_with_roles)
        .filter(|(_, pod)| pod.status().phase == Phase::Running);
    let served: HashSet<Str> = running.filter_map(|(_, pod)| pod.labels().get(PARENT_UID).cloned()).collect();
    let proxies =
        pods_with_roles(source).into_iter().filter(|(role, _)| *role == Role::Proxy).map(|(_, pod)| pod);
    proxies.filter(|proxy| proxy.node.is_some() && !served.contains(&proxy.uid)).collect()
}
