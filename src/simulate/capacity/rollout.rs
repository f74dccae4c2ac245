//! Whether all of a workload's replicas fit, and whether its rolling update can get through.

use std::sync::Arc;

use itertools::Itertools;

use super::{Capacity, MOST_REPLICAS, MOST_SLOW_REPLICAS, Placer, Replicas, Stop, sort_for_removal};
use crate::cluster::api::Workload;
use crate::cluster::{Cluster, Kind, Object, Pod, Str, pods_of};
use crate::diagnose::Standing;
use crate::fit::{Prepared, Settings};
use crate::merge::{Blueprint, lift};

/// The labels by which a controller tells the pods of one template from those of another.
const REVISION_LABELS: [&str; 2] = ["pod-template-hash", "controller-revision-hash"];

#[derive(Clone)]
pub struct Outlook {
    pub wanted: usize,
    /// Pods of the present template that have a node.
    pub placed: usize,
    /// Room for the rest, once the pods of older templates have gone. `None` for a DaemonSet.
    pub rest: Option<Capacity>,
    /// `None` where nothing runs that an update would replace, or it does not roll.
    pub rollout: Option<Rollout>,
}

#[derive(Clone)]
pub struct Rollout {
    /// Where every pod is of the present template, it is the next update that is tried.
    pub is_next: bool,
    pub surge: usize,
    pub unavailable: usize,
    /// New pods that get a node.
    pub updated: usize,
    pub wanted: usize,
    /// Why it gets no further. `None` where it completes.
    pub stop: Option<Stop>,
    /// For a DaemonSet, the nodes without room for a second pod.
    pub crowded: Vec<Str>,
    /// Whether it would complete if one old pod could go first.
    pub needs_one_unavailable: bool,
}

impl Outlook {
    /// `None` for anything but a workload.
    pub fn of(cluster: &Cluster, settings: &Settings, source: &Object) -> Option<Self> {
        let (workload, draft) = (source.workload()?, Blueprint::of(source)?.next_pod(cluster));
        let pods = if source.kind() == Kind::CronJob {
            Vec::new()
        } else {
            pods_of(cluster, source.kind(), &source.key())
        };
        if source.kind() == Kind::DaemonSet {
            let prepared = Prepared::new(&draft.cluster, settings, &draft.question);
            return Some(Self {
                wanted: 0,
                placed: 0,
                rest: None,
                rollout: of_daemons(&prepared, workload, &pods),
            });
        }
        let (new, mut old): (Vec<_>, Vec<_>) =
            pods.into_iter().filter(|pod| pod.node.is_some()).partition(|pod| {
                REVISION_LABELS.iter().all(|key| {
                    let own = pod.labels().get(key);
                    own.is_none() || own == draft.question.pod.labels().get(key)
                })
            });
        sort_for_removal(&mut old, source.kind());
        let (wanted, placed) = (usize::try_from(workload.replicas()).unwrap_or(0), new.len());
        let mut without_old = cluster.clone();
        old.iter().for_each(|pod| drop(lift(&mut without_old, pod)));
        let rest = Capacity::of(&without_old, settings, source, wanted.saturating_sub(placed));
        let update = if old.is_empty() {
            let mut old = new;
            sort_for_removal(&mut old, source.kind());
            Update { cluster, settings, source: restarted(source)?, old, updated: 0, wanted, is_next: true }
        } else {
            Update { cluster, settings, source: source.clone(), old, updated: placed, wanted, is_next: false }
        };
        Some(Self { wanted, placed, rest, rollout: update.outcome(workload) })
    }

    pub fn fitting(&self) -> usize {
        self.placed + self.rest.as_ref().map_or(0, Capacity::replicas)
    }

    /// An update that nobody has asked for yet is no finding.
    pub fn standing(&self) -> Standing {
        let short = self.rest.iter().filter(|_| self.fitting() < self.wanted).map(|rest| &rest.stop);
        let stalls = self.rollout.iter().filter(|rollout| !rollout.is_next).flat_map(|rollout| &rollout.stop);
        let each =
            short.chain(stalls).map(|stop| if stop.is_final() { Standing::Stuck } else { Standing::Unknown });
        each.min().unwrap_or(Standing::Well)
    }
}

/// The workload as `kubectl rollout restart` leaves it: the same pods, of a new revision.
fn restarted(source: &Object) -> Option<Object> {
    let mut document = source.to_json();
    document["spec"]["template"]["metadata"]["annotations"]["podfit/restarted"] = "true".into();
    source.kind().decode(document).ok()
}

struct Update<'a> {
    cluster: &'a Cluster,
    settings: &'a Settings,
    source: Object,
    /// In the order in which they go.
    old: Vec<Arc<Pod>>,
    updated: usize,
    wanted: usize,
    is_next: bool,
}

impl Update<'_> {
    fn outcome(&self, workload: &Workload) -> Option<Rollout> {
        let (surge, unavailable) = match self.source.kind() {
            _ if self.old.is_empty() || self.wanted == 0 => return None,
            Kind::Deployment if workload.spec.strategy.kind != "Recreate" => workload.rolling_limits(),
            Kind::StatefulSet if workload.spec.update_strategy.kind != "OnDelete" => (0, 1),
            _ => return None,
        };
        let (updated, stop) = self.roll(surge, unavailable)?;
        let needs_one_unavailable = stop.is_some() && unavailable == 0 && self.roll(surge, 1)?.1.is_none();
        let (is_next, wanted, crowded) = (self.is_next, self.wanted, Vec::new());
        Some(Rollout { is_next, surge, unavailable, updated, wanted, stop, crowded, needs_one_unavailable })
    }

    /// Plays the controller: old pods go while enough pods remain, and new ones come within the surge.
    /// Every pod that has a node counts as ready.
    fn roll(&self, surge: usize, unavailable: usize) -> Option<(usize, Option<Stop>)> {
        let mut placer = Placer::new(self.cluster.clone(), self.settings);
        let mut replicas = Replicas::of(self.cluster, &self.source)?;
        let (mut old, mut updated, mut waiting) = (self.old.iter(), self.updated, None);
        let least = self.wanted.saturating_sub(unavailable);
        for _ in 0..MOST_SLOW_REPLICAS {
            while old.len() + updated > least
                && let Some(pod) = old.next()
            {
                lift(placer.cluster_mut(), pod);
                replicas.rewind();
            }
            let (before, most) = (updated, (self.wanted + surge).saturating_sub(old.len()));
            while updated < self.wanted.min(most).min(MOST_REPLICAS) {
                let pod = waiting.take().unwrap_or_else(|| replicas.make(&mut placer));
                match placer.place(&pod) {
                    Ok(_) => updated += 1,
                    Err(miss) if updated == before => {
                        return Some((updated, Some(Stop::of(miss, placer.cluster(), self.settings, &pod))));
                    }
                    Err(_) => {
                        waiting = Some(pod);
                        break;
                    }
                }
            }
            if updated >= self.wanted {
                return Some((updated, None));
            }
        }
        Some((updated, Some(Stop::Counted)))
    }
}

/// Without a surge a DaemonSet's old pod goes first, and the pod's own explanation tells the rest.
fn of_daemons(prepared: &Prepared, set: &Workload, pods: &[Arc<Pod>]) -> Option<Rollout> {
    let strategy = Some(&set.spec.update_strategy).filter(|strategy| strategy.kind != "OnDelete")?;
    let hosts =
        pods.iter().filter_map(|pod| Some((prepared.cluster().nodes().find(pod.node.as_ref()?)?, pod)));
    let hosts = hosts.collect_vec();
    let surge = strategy.rolling_update.max_surge.as_ref().map_or(0, |surge| surge.of(hosts.len(), true));
    let crowded =
        hosts.iter().filter(|(host, pod)| prepared.fits_with(host.id, &[(*pod).clone()], &[]) == Some(false));
    let crowded = crowded.map(|(host, _)| host.name().clone()).sorted().collect_vec();
    (surge > 0 && !hosts.is_empty()).then(|| Rollout {
        is_next: true,
        surge,
        unavailable: 0,
        updated: hosts.len() - crowded.len(),
        wanted: hosts.len(),
        stop: (!crowded.is_empty()).then_some(Stop::OnePerNode),
        needs_one_unavailable: false,
        crowded,
    })
}
