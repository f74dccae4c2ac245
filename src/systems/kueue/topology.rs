//! Whether the nodes of a flavor with a topology have room for a pod set, as Kueue counts it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::api::{Domain, ResourceFlavor, Topology, TopologyAssignment};
use super::keys;
use super::pod_set::{Amount, PodSet};
use super::work::Work;
use crate::cluster::{Cluster, HOSTNAME_LABEL, Host, Key, PODS, Pod, Str};

/// Pods that have been promised domains.
pub struct Promise<'a> {
    pub set: &'a PodSet,
    pub domains: &'a TopologyAssignment,
}

/// What is on the nodes, beside pods that Kueue has not placed.
#[derive(Default)]
pub struct Occupancy<'a> {
    pub promises: Vec<Promise<'a>>,
    /// Work whose pods count by its promise, or not at all.
    pub placed: HashSet<&'a Key>,
    /// Whether to suppose that no pod runs.
    pub is_bare: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoRoom {
    pub topology: Str,
    /// The level of which one domain must hold them all.
    pub level: Option<Str>,
    pub fitting: Amount,
    pub wanted: Amount,
    pub nodes: usize,
    /// How many nodes each reason rules out, in Kueue's words.
    pub excluded: BTreeMap<String, usize>,
}

impl<'a> Occupancy<'a> {
    /// `is_gone` for work that is supposed to have been evicted.
    pub fn add(&mut self, work: &'a Work, is_gone: bool) {
        let sets = work.grant.iter().flat_map(|grant| work.sets.iter().zip(&grant.domains));
        for (set, domains) in sets.filter_map(|(set, domains)| Some((set, domains.as_ref()?))) {
            self.placed.insert(&work.key);
            self.promises.extend((!is_gone).then_some(Promise { set, domains }));
        }
    }

    fn counts(&self, pod: &Pod) -> bool {
        let workload = pod.annotations().get(keys::WORKLOAD).or(pod.labels().get(keys::GROUP_NAME));
        workload.is_none_or(|name| !self.placed.contains(&Key::new(pod.namespace().clone(), name.clone())))
    }

    fn free(&self, host: &Host, resource: &str) -> Amount {
        let requested = match self.placed.is_empty() {
            _ if self.is_bare => 0,
            true => host.demand.requests.get(resource).into(),
            false => host
                .pods
                .iter()
                .filter(|pod| self.counts(pod))
                .map(|pod| Amount::from(pod.demand().requests.get(resource)))
                .sum(),
        };
        Amount::from(host.allocatable.get(resource)) - requested
    }
}

fn each(set: &PodSet, resource: &str) -> Amount {
    if resource == PODS { 1 } else { set.each.get(resource).copied().unwrap_or(0) }
}

pub fn of_flavor<'a>(cluster: &'a Cluster, flavor: &ResourceFlavor) -> Option<&'a Topology> {
    cluster.get::<Topology>(&Key::global(flavor.spec.topology_name.clone())).map(AsRef::as_ref)
}

pub fn place(
    cluster: &Cluster,
    flavor: &ResourceFlavor,
    topology: &Topology,
    set: &PodSet,
    count: i32,
    occupancy: &Occupancy,
) -> Result<TopologyAssignment, NoRoom> {
    let levels = topology.spec.levels.iter().map(|level| level.node_label.clone()).collect_vec();
    let required = levels.iter().position(|level| *level == set.spec.topology_request.required);
    let (wanted, level) = (Amount::from(count), required.map(|at| levels[at].clone()));
    let mut no_room = NoRoom {
        topology: topology.metadata.name.clone(),
        level,
        fitting: 0,
        wanted,
        nodes: 0,
        excluded: BTreeMap::new(),
    };
    let leaves = leaves(cluster, flavor, &levels, set, occupancy, &mut no_room);
    let domains = leaves.chunk_by(|(a, _), (b, _)| required.is_none_or(|at| a[..=at] == b[..=at]));
    let domains =
        domains.map(|leaves| (leaves.iter().map(|(_, room)| room).sum::<Amount>(), leaves)).collect_vec();
    no_room.fitting = domains.iter().map(|(room, _)| *room).max().unwrap_or(0);
    let tightest = domains.iter().filter(|(room, _)| *room >= wanted).min_by_key(|(room, _)| *room);
    let chosen = tightest.map(|(_, leaves)| *leaves).or((wanted == 0).then_some(&[])).ok_or(no_room)?;
    let (mut left, mut domains) = (wanted, Vec::new());
    for (values, room) in chosen.iter().sorted_by_key(|(_, room)| Reverse(*room)) {
        let taken = left.min(*room);
        left -= taken;
        domains.extend(
            i32::try_from(taken)
                .ok()
                .filter(|count| *count > 0)
                .map(|count| Domain { values: values.clone(), count }),
        );
    }
    Ok(TopologyAssignment { levels, domains, slices: Vec::new() })
}

/// Each lowest domain in order, with the number of pods that it has room for. Its nodes are pooled.
fn leaves(
    cluster: &Cluster,
    flavor: &ResourceFlavor,
    levels: &[Str],
    set: &PodSet,
    occupancy: &Occupancy,
    tally: &mut NoRoom,
) -> Vec<(Vec<Str>, Amount)> {
    let is_by_host = levels.last().is_some_and(|level| level == HOSTNAME_LABEL);
    let resources = set
        .each
        .iter()
        .filter(|(_, each)| **each > 0)
        .map(|(name, _)| name.as_str())
        .chain([PODS])
        .collect_vec();
    let mut free = BTreeMap::<Vec<Str>, Vec<Amount>>::new();
    for host in cluster.nodes().iter().filter(|host| host.labels().includes(&flavor.spec.node_labels)) {
        let values: Option<Vec<Str>> = levels.iter().map(|level| host.labels().get(level).cloned()).collect();
        let Some(values) =
            values.filter(|_| host.node.not_ready().is_none() && !host.node.spec.unschedulable)
        else {
            continue;
        };
        tally.nodes += usize::from(!free.contains_key(&values));
        match exclusion(flavor, set, host).filter(|_| is_by_host) {
            Some(reason) => *tally.excluded.entry(reason).or_default() += 1,
            None => {
                let pooled = free.entry(values).or_insert_with(|| vec![0; resources.len()]);
                pooled
                    .iter_mut()
                    .zip(&resources)
                    .for_each(|(sum, resource)| *sum += occupancy.free(host, resource));
            }
        }
    }
    // Where the lowest level is the host, Kueue writes down only that.
    let skipped = |values: &[Str]| if is_by_host { values.len().saturating_sub(1) } else { 0 };
    let mut promised = HashMap::<&[Str], Vec<(&PodSet, Amount)>>::default();
    for Promise { set, domains } in &occupancy.promises {
        for Domain { values, count } in &domains.domains {
            promised.entry(&values[skipped(values)..]).or_default().push((set, Amount::from(*count)));
        }
    }
    let room = |(values, free): (Vec<Str>, Vec<Amount>)| {
        let promised = promised.get(&values[skipped(&values)..]).map_or(&[][..], Vec::as_slice);
        let copies = resources.iter().zip(free).map(|(resource, free)| {
            let taken: Amount = promised.iter().map(|(other, count)| each(other, resource) * count).sum();
            ((free - taken).max(0) / each(set, resource), *resource)
        });
        let (copies, scarcest) = copies.min().unwrap_or_default();
        if copies == 0 {
            *tally.excluded.entry(format!("resource {scarcest:?}")).or_default() += 1;
        }
        (values, copies)
    };
    free.into_iter().map(room).collect()
}

fn exclusion(flavor: &ResourceFlavor, set: &PodSet, host: &Host) -> Option<String> {
    let mut untolerated = set.pod().untolerated(&host.node);
    Some(match untolerated.find(|taint| !flavor.spec.tolerations.iter().any(|it| it.covers(taint))) {
        Some(taint) => format!("taint {:?}", taint.to_string()),
        None if !host.labels().includes(&set.pod().node_selector) => "nodeSelector".into(),
        None if !set.pod().selects(&host.node) => "affinity".into(),
        None => return None,
    })
}
