//! Plays every scenario, and gathers the risks as they are found.

use std::mem::discriminant;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::risk::{Peril, Risk, RiskKind, Scenario};
use super::trial::Trial;
use crate::cluster::api::PodDisruptionBudget;
use crate::cluster::{Cluster, Key, Kind, Object, Pod, Str, ZONE_LABEL, workload_of};
use crate::diagnose::{Standing, blind_spots};
use crate::fit::Settings;
use crate::simulate::capacity::MOST_REPLICAS;
use crate::simulate::caveat::Caveat;
use crate::simulate::outlook::{MOST_PODS_RESTARTED, limits};
use crate::simulate::progress::Progress;
use crate::simulate::twin::{Outcome, Twin, autoscaler_of};

/// Up to this many nodes, each pod gets the one with the best score. Beyond, the next that fits.
const MOST_NODES_SCORED: usize = 200;
/// Between two batches the survey can be cancelled, and other work gets the processors.
const BATCH: usize = 128;

/// One thread runs it, while others look at what it has found.
#[derive(Default)]
pub struct Survey {
    pub progress: Progress,
    found: Mutex<Risks>,
}

#[derive(Clone, Default)]
pub struct Risks {
    /// The worst first.
    pub all: Vec<Risk>,
    /// The workloads for which a check had no answer.
    pub unknown: Vec<(Kind, Key)>,
    /// Those with one replica, and so with none while it is replaced.
    pub single: Vec<(Kind, Key)>,
    /// The pods that `kubectl drain` refuses, since nothing would make them again.
    pub ownerless: Vec<(Kind, Key)>,
    /// The namespace that was asked for, if it has no pods.
    pub empty_namespace: Option<Str>,
    pub zones: usize,
    pub caveats: Vec<Caveat>,
    pub is_complete: bool,
    /// The cluster once what is under way has happened.
    start: Cluster,
}

impl Survey {
    /// Of those kinds, for the workloads of one namespace or of all. `after_batch` is called as it goes.
    pub fn run(
        &self,
        cluster: &Cluster,
        settings: &Settings,
        kinds: &[RiskKind],
        namespace: Option<&str>,
        after_batch: &dyn Fn(),
    ) {
        let start = Twin::new(cluster, settings).cluster().clone();
        let is_wanted = |key: &Key| namespace.is_none_or(|name| key.namespace == name);
        let workloads = running_workloads(&start).filter(|(_, key, _)| is_wanted(key)).collect_vec();
        let zones =
            start.nodes().topology(ZONE_LABEL).values().map(|(zone, _)| zone.clone()).sorted().collect_vec();
        let zones = if zones.len() > 1 { zones } else { Vec::new() };
        let hosts = start.nodes().sorted(start.nodes().all()).into_iter().filter(|host| !host.node.is_down());
        let nodes = hosts.map(|host| host.name().clone()).collect_vec();
        let losses = chain(
            zones.iter().cloned().map(Scenario::LoseZone),
            nodes.iter().cloned().map(Scenario::LoseNode),
        );
        let trials = chain(
            workloads.iter().flat_map(|(kind, key, pod)| trials_of(&start, *kind, key, pod)),
            losses.map(|scenario| Trial { scenario, workload: None }),
        );
        let trials = trials.filter(|trial| kinds.contains(&trial.scenario.kind())).collect_vec();
        let has_one_replica = |(kind, key): &(Kind, Key)| {
            *kind != Kind::Job
                && *kind != Kind::DaemonSet
                && start
                    .object(*kind, key)
                    .and_then(Object::workload)
                    .is_some_and(|workload| workload.wanted() == 1)
        };
        let single = workloads.iter().map(|(kind, key, _)| (*kind, key.clone())).filter(has_one_replica);
        let ownerless = workloads.iter().filter(|(.., pod)| {
            pod.controller().is_none() && !pod.is_tied_to_node() && kinds.contains(&RiskKind::Drain)
        });
        let unseen = chain!(
            blind_spots(cluster, None),
            cluster.gap(Kind::PodDisruptionBudget, namespace).filter(|_| kinds.contains(&RiskKind::Drain)),
            cluster
                .gap(Kind::HorizontalPodAutoscaler, namespace)
                .filter(|_| kinds.contains(&RiskKind::Scale))
        );
        *self.found() = Risks {
            single: single.filter(|_| kinds.contains(&RiskKind::NodeLoss)).collect(),
            ownerless: ownerless.map(|(kind, key, _)| (*kind, key.clone())).collect(),
            empty_namespace: namespace.map(Str::from).filter(|name| !cluster.has_pods_in(name)),
            zones: zones.len(),
            caveats: unseen.map(Caveat::Unseen).collect(),
            start: start.clone(),
            ..Risks::default()
        };
        self.progress.expect(trials.len());
        let twin = twin_of(&start, settings);
        // The loss of a zone copies much of the cluster, so no two are played at once.
        let is_small = |trial: &Trial| trial.scenario.kind() != RiskKind::ZoneLoss;
        let batches = trials.chunk_by(|a, b| is_small(a) && is_small(b)).flat_map(|run| run.chunks(BATCH));
        for batch in batches.take_while(|_| !self.progress.is_cancelled()) {
            batch.par_iter().for_each(|trial| self.play(trial, &twin, &is_wanted));
            after_batch();
        }
        self.found().is_complete = !self.progress.is_cancelled();
    }

    fn play(&self, trial: &Trial, twin: &Twin, is_wanted: &(dyn Fn(&Key) -> bool + Sync)) {
        let played = trial.play(twin);
        let mut found = self.found();
        found.all.extend(played.risks.into_iter().filter(|risk| is_wanted(&risk.outcome.key)));
        found.unknown.extend(played.unknown.into_iter().filter(|(_, key)| is_wanted(key)));
        for caveat in played.twin.caveats().iter().filter(|caveat| concerns_all(caveat)) {
            if !found.caveats.contains(caveat) {
                found.caveats.push(caveat.clone());
            }
        }
        self.progress.advance(1);
    }

    pub fn is_complete(&self) -> bool {
        self.found().is_complete
    }

    /// So far. One risk stands for all the nodes or zones whose loss does the same.
    pub fn risks(&self) -> Risks {
        let mut risks = self.found().clone();
        risks.all.sort_by_cached_key(Risk::rank);
        let gist = |risk: &Risk| {
            let Outcome { key, kind, holdup, .. } = &risk.outcome;
            (
                risk.scenario.kind(),
                key.clone(),
                *kind,
                discriminant(&risk.peril),
                holdup.as_ref().map(discriminant),
            )
        };
        let (mut worst_of, mut is_worst) = (HashMap::default(), Vec::new());
        for place in 0..risks.all.len() {
            let worst = *worst_of.entry(gist(&risks.all[place])).or_insert(place);
            is_worst.push(worst == place);
            let places = std::mem::take(&mut risks.all[place].places);
            risks.all[worst].places.extend(places);
        }
        let mut is_worst = is_worst.into_iter();
        risks.all.retain(|_| is_worst.next() == Some(true));
        risks.unknown = risks.unknown.into_iter().sorted().dedup().collect();
        risks.caveats.sort_by_cached_key(|caveat| format!("{caveat:?}"));
        risks
    }

    fn found(&self) -> MutexGuard<'_, Risks> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Risks {
    pub fn standing(&self) -> Standing {
        let hides_a_kind = |caveat: &Caveat| matches!(caveat, Caveat::Unseen(gap) if gap.kind == Kind::HorizontalPodAutoscaler);
        let is_open = self.caveats.iter().any(|caveat| caveat.leaves_it_open() || hides_a_kind(caveat))
            || self.empty_namespace.is_some();
        match self.all.is_empty() {
            false => Standing::Stuck,
            true if is_open || !self.is_complete || !self.unknown.is_empty() => Standing::Unknown,
            true => Standing::Well,
        }
    }

    /// The cluster from which every scenario starts.
    pub fn twin<'a>(&self, settings: &'a Settings) -> Twin<'a> {
        twin_of(&self.start, settings)
    }

    /// The cluster as one risk's scenario leaves it.
    pub fn ending(&self, risk: &Risk, settings: &Settings) -> Cluster {
        risk.end
            .as_deref()
            .cloned()
            .unwrap_or_else(|| Trial::of(risk).play(&self.twin(settings)).twin.cluster().clone())
    }

    /// Whether a cluster that has been changed, and has settled, no longer runs this risk in any of the first `most` places.
    pub fn is_averted(risk: &Risk, changed: &Twin, most: usize) -> bool {
        let twin = twin_of(changed.cluster(), changed.settings());
        let scenarios = match &risk.scenario {
            Scenario::LoseZone(_) => risk.places.iter().take(most).cloned().map(Scenario::LoseZone).collect(),
            Scenario::LoseNode(_) => risk.places.iter().take(most).cloned().map(Scenario::LoseNode).collect(),
            other => vec![other.clone()],
        };
        // A change that rolls the workload may have moved it to other nodes.
        let moved = crate::cluster::pods_of(twin.cluster(), risk.outcome.kind, &risk.outcome.key);
        let host = moved.first().and_then(|pod| twin.cluster().nodes().find(pod.node.as_ref()?));
        let there = host.and_then(|host| match risk.scenario {
            Scenario::LoseZone(_) => host.node.zone().cloned().map(Scenario::LoseZone),
            Scenario::LoseNode(_) => Some(Scenario::LoseNode(host.name().clone())),
            _ => None,
        });
        let there = there.filter(|there| !scenarios.contains(there));
        chain(scenarios, there).all(|scenario| {
            let played = Trial { scenario, ..Trial::of(risk) }.play(&twin);
            let stays =
                |found: &Risk| found.peril != Peril::AllInOnePlace || risk.peril == Peril::AllInOnePlace;
            played.unknown.is_empty() && !played.risks.iter().any(stays)
        })
    }
}

fn twin_of<'a>(cluster: &Cluster, settings: &'a Settings) -> Twin<'a> {
    let twin = Twin::as_it_is(cluster, settings);
    if cluster.nodes().len() > MOST_NODES_SCORED { twin.scoring_at_most(0) } else { twin }
}

/// The others are about one workload's play, and would fill the screen.
fn concerns_all(caveat: &Caveat) -> bool {
    match caveat {
        Caveat::Unseen(gap) => gap.kind != Kind::HorizontalPodAutoscaler,
        Caveat::Autoscaled { .. } | Caveat::RolloutSteps(_) => false,
        _ => true,
    }
}

/// Each with one of its ready pods, by name.
fn running_workloads(cluster: &Cluster) -> impl Iterator<Item = (Kind, Key, &Pod)> {
    let ready = cluster.cohorts().flat_map(|cohort| {
        let is_one_workload = cohort.template.controller().is_some();
        cohort.members.iter().filter(|member| member.pod.is_ready()).take(if is_one_workload {
            1
        } else {
            usize::MAX
        })
    });
    let all = ready.map(|member| (workload_of(cluster, &member.pod), &*member.pod));
    let first = all.into_grouping_map().min_by_key(|_, pod| &pod.name);
    first
        .into_iter()
        .sorted_by(|(a, _), (b, _)| (&a.1, a.0).cmp(&(&b.1, b.0)))
        .map(|((kind, key), pod)| (kind, key, pod))
}

fn trials_of(cluster: &Cluster, kind: Kind, key: &Key, pod: &Pod) -> Vec<Trial> {
    let (object, moves) = (cluster.object(kind, key), !pod.is_tied_to_node());
    let has_budgets = || cluster.selecting::<PodDisruptionBudget>(pod).next().is_some();
    let most = |object: &Object| {
        let most =
            usize::try_from(autoscaler_of(cluster, object)?.spec.max_replicas).ok()?.min(MOST_REPLICAS);
        (most > object.workload()?.wanted()).then_some(most)
    };
    let scenarios = chain!(
        (moves && !matches!(kind, Kind::Pod | Kind::Job)).then_some(Scenario::Restart),
        pod.node.clone().filter(|_| moves && has_budgets()).map(|node: Str| Scenario::Drain(node)),
        object.filter(|object| may_deadlock(cluster, object, pod)).map(|_| Scenario::Update),
        object.and_then(most).map(Scenario::ScaleTo)
    );
    scenarios.map(|scenario| Trial { scenario, workload: Some((kind, key.clone())) }).collect()
}

/// Where an old pod may go first, the new one gets its room, unless a rule ties it to the others.
fn may_deadlock(cluster: &Cluster, object: &Object, pod: &Pod) -> bool {
    let Some(workload) = object.workload().filter(|workload| !workload.is_paused()) else { return false };
    let wanted = if object.kind() == Kind::DaemonSet {
        crate::diagnose::daemon_nodes(cluster, workload).count_ones(..)
    } else {
        workload.wanted()
    };
    let spec = pod.spec();
    let is_tied = spec.topology_spread_constraints.iter().any(|spread| spread.is_hard())
        || !spec.affinity.pod_affinity.required.is_empty()
        || !spec.affinity.pod_anti_affinity.required.is_empty()
        || pod.claim_names().next().is_some();
    limits(object, wanted).is_some_and(|(surge, unavailable)| {
        wanted <= MOST_PODS_RESTARTED && surge > 0 && (unavailable == 0 || is_tied)
    })
}
