//! Finds nodes for the pods that a sandbox leaves without one.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::sandbox::Sandbox;
use super::{Affected, Fate, Forecast, budgets};
use crate::cluster::{Cluster, Kind, Object, Pod, Shared, Str, Template};
use crate::fit::{Fit, Prepared, Settings};
use crate::merge::{Blueprint, Constraint, Question};
use crate::simulate::capacity::{Miss, Placer, Replicas};

/// A pod that waits for others, or for a spread to even out, is tried again up to this often.
const ROUNDS: usize = 4;

struct Unplaced {
    pod: Arc<Pod>,
    /// What would be placed in its stead.
    replacement: Arc<Pod>,
    /// What it is called once it has a node.
    fate: fn(Str) -> Fate,
    is_waiting: bool,
    miss: Miss,
}

pub(super) fn forecast(mut sandbox: Sandbox, original: &Cluster, settings: &Settings) -> Forecast {
    let lacking = sandbox.shrink(original);
    let mut pods = misplaced(&sandbox, original, settings);
    pods.extend(sandbox.removed.into_iter().map(|pod| Affected { pod, fate: Fate::Removed }));
    let (owned, lost): (Vec<_>, Vec<_>) =
        sandbox.displaced.into_iter().partition(|pod| pod.controller().is_some());
    pods.extend(lost.into_iter().map(|pod| Affected { pod, fate: Fate::Lost }));
    let is_served = |pod: &&Arc<Pod>| !pod.is_terminating() && settings.knows(pod.scheduler_name());
    let waiting = sandbox.cluster.waiting_pods().filter(is_served).cloned().collect_vec();
    let unserved = sandbox.cluster.waiting_pods().len() - waiting.len();
    let mut placer = Placer::new(sandbox.cluster, settings);
    let mut unplaced = Vec::new();
    for (group, fate) in [(owned, Fate::Moved as fn(Str) -> Fate), (waiting, Fate::Freed)] {
        for pod in in_turn(group) {
            let replacement = replacement(placer.cluster_mut(), &pod);
            unplaced.push(Unplaced {
                is_waiting: pod.node.is_none(),
                pod,
                replacement,
                fate,
                miss: Miss::NoRoom,
            });
        }
    }
    unplaced.retain_mut(|one| !one.settles(&mut placer, &mut pods));
    for (workload, count) in lacking {
        unplaced.extend(scale_up(&mut placer, &workload, count, &mut pods));
    }
    for _ in 1..ROUNDS {
        let before = unplaced.len();
        unplaced.retain_mut(|one| !(depends_on_others(&one.pod) && one.settles(&mut placer, &mut pods)));
        if unplaced.len() == before {
            break;
        }
    }
    let cluster = std::mem::take(placer.cluster_mut());
    let (still_waiting, stranded): (Vec<_>, Vec<_>) = unplaced.into_iter().partition(|one| one.is_waiting);
    let still_waiting = still_waiting.len() + unserved;
    pods.extend(diagnose(&cluster, settings, stranded));
    drop_those_that_already_fit(&mut pods, original, settings);
    pods.sort_by_cached_key(|affected| (affected.fate.rank(), affected.pod.key()));
    let gone = pods.iter().filter(|own| matches!(own.fate, Fate::Stranded(_) | Fate::Lost));
    let budgets = budgets::against(original, &sandbox.evicted, &gone.map(|own| own.pod.key()).collect());
    let needed =
        chain([Kind::Node, Kind::Pod], (!sandbox.evicted.is_empty()).then_some(Kind::PodDisruptionBudget));
    let gaps = needed.filter_map(|kind| original.gap(kind, None)).collect();
    let (staying, held) = (sandbox.staying, sandbox.held);
    Forecast { pods, budgets, staying, held, still_waiting, gaps, cluster }
}

/// By priority, and then with replicas side by side.
fn in_turn(mut pods: Vec<Arc<Pod>>) -> Vec<Arc<Pod>> {
    pods.sort_by_cached_key(|pod| (Reverse(pod.priority()), pod.key()));
    pods
}

/// The pod that a controller would make for one that has lost its node, with fresh claims where
/// they are the pod's own.
pub(super) fn replacement(cluster: &mut Cluster, pod: &Arc<Pod>) -> Arc<Pod> {
    if pod.node.is_none() {
        return pod.clone();
    }
    let mut fresh = Pod::new(pod.template().clone(), Shared::default());
    (fresh.name, fresh.uid, fresh.created) = (pod.name.clone(), pod.uid.clone(), pod.created);
    let blueprint = pod.has_claims_of_its_own().then(|| Blueprint::of(&fresh.clone().into())).flatten();
    let Some(draft) = blueprint.map(|blueprint| blueprint.replica(cluster, 1)) else {
        return Arc::new(fresh);
    };
    *cluster = draft.cluster;
    draft.question.pod
}

fn depends_on_others(pod: &Pod) -> bool {
    let spec = pod.spec();
    pod.class_name().is_some()
        || !spec.affinity.pod_affinity.required.is_empty()
        || spec.topology_spread_constraints.iter().any(|spread| spread.is_hard())
}

impl Unplaced {
    fn settles(&mut self, placer: &mut Placer, settled: &mut Vec<Affected>) -> bool {
        let placed = placer.place(&self.replacement).map_err(|miss| self.miss = miss);
        let node = placed.ok().map(|node| placer.cluster().nodes()[node].name().clone());
        let is_settled = node.is_some();
        settled.extend(node.map(|node| Affected { pod: self.pod.clone(), fate: (self.fate)(node) }));
        is_settled
    }
}

/// Returns the new replicas that find no node.
fn scale_up(
    placer: &mut Placer,
    workload: &Object,
    count: usize,
    settled: &mut Vec<Affected>,
) -> Vec<Unplaced> {
    let Some(mut replicas) = Replicas::of(placer.cluster(), workload) else { return Vec::new() };
    replicas.skip_waiting();
    let unplaced = (0..count).filter_map(|_| {
        let pod = replicas.make(placer);
        let mut one = Unplaced {
            replacement: pod.clone(),
            pod,
            fate: Fate::Added,
            is_waiting: false,
            miss: Miss::NoRoom,
        };
        (!one.settles(placer, settled)).then_some(one)
    });
    unplaced.collect()
}

/// One evaluation for each template, side by side.
fn per_template<T: Send>(
    pods: impl Iterator<Item = Arc<Pod>>,
    evaluate: impl Fn(Question) -> T + Sync,
) -> HashMap<Shared<Template>, T> {
    let samples = pods.unique_by(|pod| pod.template().clone()).collect_vec();
    let results = samples.into_par_iter().map(|pod| (pod.template().clone(), evaluate(Question::new(pod))));
    results.collect::<Vec<_>>().into_iter().collect()
}

fn diagnose(cluster: &Cluster, settings: &Settings, stranded: Vec<Unplaced>) -> Vec<Affected> {
    let without_room =
        stranded.iter().filter(|one| one.miss == Miss::NoRoom).map(|one| one.replacement.clone());
    let messages = per_template(without_room, |question| {
        Fit::new(cluster, settings, &question).message().map(Arc::from)
    });
    let diagnosed = stranded.into_iter().map(|Unplaced { pod, replacement, miss, .. }| {
        let fate = match miss {
            Miss::NoRoom => Fate::Stranded(messages.get(replacement.template()).cloned().flatten()),
            Miss::Unknown => Fate::Unknown(None),
            Miss::Spent(spent) => Fate::Unknown(Some(spent)),
        };
        Affected { pod, fate }
    });
    diagnosed.collect()
}

/// A waiting pod that has room as things are owes nothing to the changes.
fn drop_those_that_already_fit(pods: &mut Vec<Affected>, original: &Cluster, settings: &Settings) {
    let is_freed = |affected: &Affected| matches!(affected.fate, Fate::Freed(_));
    let freed = pods.iter().filter(|affected| is_freed(affected)).map(|affected| affected.pod.clone());
    let fitted =
        per_template(freed, |question| !Fit::new(original, settings, &question).fitting().is_clear());
    pods.retain(|affected| !(is_freed(affected) && fitted.get(affected.pod.template()) == Some(&true)));
}

/// Running pods whose node no longer suits their selectors or their class, though it did.
fn misplaced(sandbox: &Sandbox, original: &Cluster, settings: &Settings) -> Vec<Affected> {
    let cluster = &sandbox.cluster;
    let relabelled = sandbox.relabelled.iter().filter_map(|name| cluster.nodes().find(name));
    let selective = relabelled.flat_map(|host| &host.pods).filter(|pod| {
        let spec = pod.spec();
        pod.class_name().is_some()
            || !spec.node_selector.is_empty()
            || spec.affinity.node_affinity.required.is_some()
    });
    let members =
        cluster.cohorts().take_while(|_| !sandbox.classes.is_empty()).flat_map(|cohort| cohort.members);
    let of_class = members
        .map(|member| &member.pod)
        .filter(|pod| pod.class_name().is_some_and(|class| sandbox.classes.contains(class)));
    let groups =
        chain(selective, of_class).unique_by(|pod| pod.key()).into_group_map_by(|pod| pod.template());
    let out_of_place = groups.into_par_iter().flat_map_iter(|(template, pods)| {
        let question = Question::new(Pod::new(template.clone(), Shared::default()));
        let [before, after] = [original, cluster].map(|cluster| Prepared::new(cluster, settings, &question));
        pods.into_iter().filter(move |pod| breaks_a_rule(&after, pod) && !breaks_a_rule(&before, pod))
    });
    out_of_place.map(|pod| Affected { pod: pod.clone(), fate: Fate::Misplaced }).collect()
}

fn breaks_a_rule(prepared: &Prepared, pod: &Arc<Pod>) -> bool {
    let Some(host) = pod.node.as_ref().and_then(|name| prepared.cluster().nodes().find(name)) else {
        return false;
    };
    prepared.failed_checks_with(host.id, &[], std::slice::from_ref(pod)).iter().any(|failure| {
        let sourced = &prepared.merged().constraints[failure.constraint];
        let is_of_class = sourced.origin.is_class() || matches!(sourced.constraint, Constraint::Class(_));
        failure.status.is_some() && (is_of_class || sourced.constraint.selects_nodes())
    })
}
