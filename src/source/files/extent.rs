//! Whether a dump holds all of a cluster's pods. Without those of other namespaces, full nodes look empty.

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;

use crate::cluster::{Cluster, Coverage, Delta, Key, Kind, Object, Pod, Str};
use crate::source::error::Place;

/// `kubectl cluster-info dump` writes one list of each of these for every namespace.
const LISTED_ALIKE: [Kind; 4] = [Kind::Event, Kind::ReplicationController, Kind::ReplicaSet, Kind::Pod];
/// default, kube-node-lease, kube-public and kube-system.
const NAMESPACES_OF_EVERY_CLUSTER: usize = 4;
/// It holds no pods, so a tool that writes a file for it has passed over no namespace.
const IDLE_NAMESPACE: &str = "kube-public";
/// kubectl lists one kind after another, so in a busy cluster some pods come between the lists.
const PODS_FOR_EACH_LATECOMER: usize = 100;

/// The typed lists of a dump, as they go by.
#[derive(Default)]
pub struct Lists {
    counts: HashMap<Kind, usize>,
    /// Of the pods since the last list ended.
    namespace: Option<Str>,
    is_any_mixed: bool,
    is_any_empty: bool,
    files: BTreeSet<String>,
}

impl Lists {
    pub fn add_pod(&mut self, pod: &Pod) {
        self.is_any_mixed |= self.namespace.get_or_insert_with(|| pod.namespace().clone()) != pod.namespace();
    }

    pub fn end(&mut self, kind: Kind, place: &Place) {
        *self.counts.entry(kind).or_default() += 1;
        if kind == Kind::Pod {
            self.is_any_empty |= self.namespace.take().is_none();
            self.files.insert(place.at(0, 0).to_string());
        }
    }

    /// Whether pods were listed a namespace at a time, and not for all.
    fn skip_namespaces(&self) -> bool {
        let count = |kind| self.counts.get(&kind).copied().unwrap_or(0);
        let lists = count(Kind::Pod);
        let is_by_namespace = lists > 1 || (lists == 1 && LISTED_ALIKE.map(count) == [1; 4]);
        let has_all = match self.files.len() {
            1 => self.is_any_empty && lists >= NAMESPACES_OF_EVERY_CLUSTER,
            _ => self.files.iter().any(|file| file.contains(IDLE_NAMESPACE)),
        };
        is_by_namespace && !self.is_any_mixed && !has_all
    }
}

/// Marks what the dump lacks, and gives the reason to say so.
pub fn mark(cluster: &mut Cluster, lists: &Lists) -> Option<String> {
    const UNKNOWN: &str = "so what depends on the other pods is unknown";
    const WRONG: &str = "If the cluster has other pods, a node that is said to fit may be full";
    let Census { mut namespaces, pods, bound, short } = Census::of(cluster);
    let missing: usize = short.iter().map(|shortfall| shortfall.counted - shortfall.found).sum();
    let example = short.iter().max_by_key(|shortfall| shortfall.counted - shortfall.found).map(|worst| {
        let Shortfall { kind, key, counted, found } = worst;
        format!("holds {found} of the {counted} pods that {kind} {key} counts")
    });
    let is_from_server = cluster.nodes().iter().any(|host| !host.node.metadata.uid.is_empty());
    let (coverage, why) = match example {
        _ if lists.skip_namespaces() => {
            let kinds = Kind::all()
                .filter(|kind| kind.is_namespaced() && lists.counts.contains_key(kind))
                .collect_vec();
            namespaces.extend(cluster.objects(Kind::Service).map(|service| service.key().namespace));
            let (names, dumped) = (namespaces.iter().take(5).join(", "), Vec::from_iter(namespaces));
            cluster.extend(
                kinds.into_iter().map(|kind| Delta::Covered(kind, Coverage::DumpedIn(dumped.clone()))),
            );
            return Some(format!("holds only some namespaces ({names}), {UNKNOWN}"));
        }
        Some(example) if missing * PODS_FOR_EACH_LATECOMER > pods => {
            namespaces.retain(|name| short.iter().all(|shortfall| shortfall.key.namespace != *name));
            (Coverage::DumpedIn(Vec::from_iter(namespaces)), format!("{example}, {UNKNOWN}"))
        }
        Some(example) => (Coverage::SeemsPartial, format!("{example}. {WRONG}")),
        None if !is_from_server || pods == 0 => return None,
        None if bound == 0 => (Coverage::SeemsPartial, format!("holds no pod that has a node. {WRONG}")),
        None => {
            let only = namespaces.iter().exactly_one().ok()?;
            (Coverage::SeemsPartial, format!("holds pods only of the namespace {only}. {WRONG}"))
        }
    };
    cluster.apply(Delta::Covered(Kind::Pod, coverage));
    Some(why)
}

struct Shortfall {
    kind: Kind,
    key: Key,
    counted: usize,
    found: usize,
}

#[derive(Default)]
struct Census {
    namespaces: BTreeSet<Str>,
    pods: usize,
    bound: usize,
    /// The workloads whose status counts more pods than there are.
    short: Vec<Shortfall>,
}

impl Census {
    fn of(cluster: &Cluster) -> Self {
        let (mut census, mut found) = (Self::default(), HashMap::<(&str, &str, &str), usize>::default());
        let has_replica_sets = cluster.objects(Kind::ReplicaSet).len() > 0;
        let replicas = cluster.all::<Pod>().inspect(|pod| census.bound += usize::from(pod.node.is_some()));
        for (count, pod) in replicas.dedup_by_with_count(|a, b| a.template() == b.template()) {
            census.pods += count;
            census.namespaces.insert(pod.namespace().clone());
            let Some(owner) = pod.controller() else { continue };
            let (kind, name) = match owner.name.rsplit_once('-') {
                Some((deployment, _)) if owner.kind == "ReplicaSet" && !has_replica_sets => {
                    ("Deployment", deployment)
                }
                _ => (owner.kind.as_str(), owner.name.as_str()),
            };
            *found.entry((kind, pod.namespace(), name)).or_default() += count;
        }
        // Whose an unreadable pod is cannot be told, and it is a gap of its own.
        let unreadable: BTreeSet<_> =
            cluster.damaged(Kind::Pod).map(|damage| &damage.key.namespace).collect();
        let of_replicas = if has_replica_sets { Kind::ReplicaSet } else { Kind::Deployment };
        for kind in [of_replicas, Kind::StatefulSet, Kind::DaemonSet] {
            for workload in cluster.objects(kind).filter_map(Object::workload) {
                let (key, status) = (workload.key(), &workload.status);
                let counted =
                    usize::try_from(status.replicas.max(status.current_number_scheduled)).unwrap_or(0);
                let found = found
                    .get(&(kind.name(), key.namespace.as_str(), key.name.as_str()))
                    .copied()
                    .unwrap_or(0);
                if found < counted && !unreadable.contains(&key.namespace) {
                    census.short.push(Shortfall { kind, key, counted, found });
                }
            }
        }
        census
    }
}
