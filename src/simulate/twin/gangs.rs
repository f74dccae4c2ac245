//! Places the members of a gang all at once, or not at all.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Twin;
use super::queue::Entry;
use super::scheduler::{Miss, are_alike};
use super::tracked::Holdup;
use crate::cluster::{Cluster, Host, Object, Pod, Str};
use crate::fit::Settings;
use crate::installed;
use crate::simulate::queueing::Gang;

/// How far a gang gets if each member takes room from the next.
#[derive(Clone)]
pub struct Together {
    /// The members that have a node then, and those that had one.
    pub placed: Vec<Arc<Pod>>,
    /// The first that finds none, held to the domain.
    pub next: Option<Arc<Pod>>,
    /// Whether more may fit, for a check that has no answer.
    pub is_unknown: bool,
    /// The value of the gang's node label where most fit.
    pub domain: Option<Str>,
    /// With those members on their nodes.
    pub cluster: Cluster,
}

impl Together {
    /// Whatever a gate or a queue says.
    pub fn of(cluster: &Cluster, settings: &Settings, gang: &Gang) -> Self {
        let ungated = |pod: &Arc<Pod>| match pod.spec().scheduling_gates.is_empty() {
            true => pod.clone(),
            false => Arc::new(pod.edited(|pod| pod.spec.scheduling_gates.clear())),
        };
        let gang = Gang { members: gang.members.iter().map(ungated).collect(), ..gang.clone() };
        Twin::as_it_is(cluster, settings).scoring_at_most(0).try_gang(&gang).1
    }
}

impl Twin<'_> {
    /// Leaves in `entries` the pods of no gang. Returns whether any pod was placed.
    pub(super) fn place_gangs(&mut self, entries: &mut Vec<Entry>) -> bool {
        let mut members = entries.extract_if(.., |entry| Gang::is_named_by(&entry.pod)).collect_vec();
        members.sort_by_key(|entry| {
            (Reverse(entry.pod.priority()), !entry.pod.created.is_set(), entry.pod.created)
        });
        for entry in &members {
            self.track_owner(&entry.pod);
            self.cluster.put(Object::Pod(entry.pod.clone()));
        }
        let (mut tried, mut has_placed) = (HashSet::default(), false);
        for entry in members {
            if tried.contains(&entry.pod.key()) {
                continue;
            }
            match installed::queueing().find_map(|system| system.gang(&self.cluster, &entry.pod)) {
                Some(gang) => {
                    tried.extend(gang.members.iter().map(|pod| pod.key()));
                    has_placed |= self.place_gang(&gang);
                }
                None => {
                    self.left_over.insert(entry.pod.key());
                    entries.push(entry);
                }
            }
        }
        has_placed
    }

    fn place_gang(&mut self, gang: &Gang) -> bool {
        if let Some((allowed, why)) = &gang.allowance {
            let (mut members, waiting): (Vec<_>, Vec<_>) =
                gang.members.iter().cloned().partition(|pod| pod.node.is_some());
            let mut waiting = in_order(gang, waiting).into_iter();
            members.extend(waiting.by_ref().take(*allowed));
            let has_placed = self.place_gang(&Gang { members, allowance: None, ..gang.clone() });
            self.place_gang(&Gang {
                members: waiting.collect(),
                refusal: Some(why.clone()),
                ..Gang::default()
            });
            return has_placed;
        }
        let waiting = gang.members.iter().filter(|pod| pod.node.is_none());
        let entry = |pod: &Arc<Pod>| Entry { pod: pod.clone(), workload: Some(self.track_owner(pod)) };
        let waiting = waiting.map(entry).collect_vec();
        waiting.iter().for_each(|entry| _ = self.left_over.remove(&entry.pod.key()));
        if let Some(refusal) = &gang.refusal {
            waiting.into_iter().for_each(|entry| self.set_aside(entry, Holdup::Queued(refusal.clone())));
            return false;
        }
        let (twin, together) = self.try_gang(gang);
        let (is_met, fitting) = (gang.is_met_by(&together.placed), together.placed.len());
        let miss = if together.is_unknown { Miss::Unknown } else { Miss::NoRoom };
        let mut placed: HashMap<_, _> =
            together.placed.into_iter().map(|pod| (pod.name.clone(), pod)).collect();
        let has_placed = is_met && waiting.iter().any(|entry| placed.contains_key(&entry.pod.name));
        if is_met {
            *self = twin;
        }
        let why = Str::from(format!(
            "Only {fitting} of the {} pods that the gang {} needs fit together.",
            gang.needs, gang.name
        ));
        for entry in waiting {
            self.left_over.extend((!placed.contains_key(&entry.pod.name)).then(|| entry.pod.key()));
            match placed.remove(&entry.pod.name) {
                Some(bound) if is_met => {
                    self.queue.remove(&bound.key());
                    self.take_up(&entry, bound);
                }
                _ if is_met || together.is_unknown || fitting == 0 => {
                    self.set_aside(entry.clone(), miss.holding(&entry.pod))
                }
                _ => self.set_aside(entry, Holdup::Queued(why.clone())),
            }
        }
        has_placed
    }

    /// False for a member that waits only for the rest of its gang, or for its queue.
    pub(super) fn lacks_a_node(&self, pod: &Pod) -> bool {
        !Gang::is_named_by(pod) || self.left_over.contains(&pod.key())
    }

    /// A change to a queue or a group frees no room, so only the members of gangs are tried again.
    pub(super) fn retry_gangs(&mut self) {
        let members =
            self.queue.parked().filter(|entry| Gang::is_named_by(&entry.pod)).cloned().collect_vec();
        members.into_iter().for_each(|entry| self.queue.add(entry.pod, entry.workload));
    }

    fn set_aside(&mut self, entry: Entry, holdup: Holdup) {
        if let Some(replica) = entry.workload.and_then(|id| self.workloads[id].replica_mut(&entry.pod.name)) {
            replica.hold(holdup);
        }
        self.queue.remove(&entry.pod.key());
        self.queue.park(entry);
    }

    /// On a copy, in the domain where most fit.
    fn try_gang(&self, gang: &Gang) -> (Self, Together) {
        let (bound, waiting): (Vec<_>, Vec<_>) =
            gang.members.iter().cloned().partition(|pod| pod.node.is_some());
        let waiting = in_order(gang, waiting);
        let Some(key) = &gang.domain_key else { return self.try_members(&bound, &waiting, None) };
        let mut best: Option<(Self, Together)> = None;
        for (domain, most) in domains(&self.cluster, key, &bound, &waiting) {
            if best.as_ref().is_some_and(|(_, best)| best.placed.len() >= bound.len() + most) {
                break;
            }
            let confine = |pod: &Arc<Pod>| match pod.spec().node_selector.get(key) {
                Some(own) if *own != domain => None,
                _ => Some(Arc::new(
                    pod.edited(|pod| pod.spec.node_selector.insert(key.clone(), domain.clone())),
                )),
            };
            let tried = self.try_members(
                &bound,
                &waiting.iter().filter_map(confine).collect_vec(),
                Some(domain.clone()),
            );
            if best.as_ref().is_none_or(|(_, best)| tried.1.placed.len() > best.placed.len()) {
                best = Some(tried);
            }
        }
        best.unwrap_or_else(|| self.try_members(&bound, &[], None))
    }

    fn try_members(&self, bound: &[Arc<Pod>], waiting: &[Arc<Pod>], domain: Option<Str>) -> (Self, Together) {
        let (mut twin, mut placed, mut next, mut is_unknown) = (self.clone(), bound.to_vec(), None, false);
        for mut run in waiting.chunk_by(|a, b| are_alike(&self.cluster, a, b)).collect_vec() {
            while !run.is_empty() {
                let (pods, miss) = twin.place(run);
                run = &run[pods.len()..];
                placed.extend(pods);
                if let Some(miss) = miss {
                    is_unknown |= miss == Miss::Unknown;
                    next = next.or(std::mem::take(&mut run).first().cloned());
                }
            }
        }
        let cluster = twin.cluster.clone();
        (twin, Together { placed, next, is_unknown, domain, cluster })
    }
}

/// Those that a role needs come first. Then the largest, which have the fewest nodes to choose from.
fn in_order(gang: &Gang, mut pods: Vec<Arc<Pod>>) -> Vec<Arc<Pod>> {
    let needed = gang
        .roles
        .iter()
        .flat_map(|(role, needs)| pods.iter().filter(|pod| gang.plays(pod, role)).take(*needs));
    let needed: HashSet<_> = needed.map(|pod| pod.name.clone()).collect();
    pods.sort_by_cached_key(|pod| {
        let requests = &pod.demand().requests;
        let devices = requests.others.iter().map(|(_, amount)| *amount).max();
        (!needed.contains(&pod.name), Reverse((devices, requests.cpu, requests.memory)))
    });
    pods
}

/// Each with a number of members that its free room cannot exceed, the roomiest first.
fn domains(cluster: &Cluster, key: &str, bound: &[Arc<Pod>], waiting: &[Arc<Pod>]) -> Vec<(Str, usize)> {
    let taken = bound.iter().find_map(|pod| cluster.nodes().find(pod.node.as_ref()?)?.labels().get(key));
    let least = |resource| waiting.iter().map(|pod| pod.demand().requests.get(resource)).min().unwrap_or(0);
    let resources = waiting.iter().take(1).flat_map(|pod| pod.demand().requests.iter());
    let smallest = resources
        .map(|(resource, _)| (resource, least(resource)))
        .filter(|(_, amount)| *amount > 0)
        .collect_vec();
    let copies = |host: &Host| {
        let offered = smallest.iter().filter(|(resource, _)| host.allocatable.get(resource) > 0);
        let each =
            offered.map(|(resource, amount)| usize::try_from(host.free(resource) / amount).unwrap_or(0));
        each.min().unwrap_or(waiting.len())
    };
    let mut room = HashMap::<Str, usize>::default();
    for (domain, host) in cluster.nodes().iter().filter_map(|host| Some((host.labels().get(key)?, host))) {
        if taken.is_none_or(|taken| taken == domain) {
            let most = room.entry(domain.clone()).or_default();
            *most = most.saturating_add(copies(host)).min(waiting.len());
        }
    }
    room.into_iter()
        .sorted_by(|(a, ours), (b, theirs)| (Reverse(ours), a).cmp(&(Reverse(theirs), b)))
        .collect()
}
