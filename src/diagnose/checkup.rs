//! A workload judged by its own pods.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::creation::CreateFailure;
use super::health::{Health, daemon_nodes};
use super::stall::{Stall, is_turned_out};
use crate::cluster::api::{Condition, Workload};
use crate::cluster::{Cluster, Coverage, Field, Gap, GapCause, Key, Kind, Object, Pod, pods_of, workload_of};
use crate::merge::{current_revision, revision_of};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkup {
    pub kind: Kind,
    pub key: Key,
    pub health: Health,
    /// Its pods of an older template that its controller means to replace.
    pub outdated: usize,
    /// Those that a partition or `OnDelete` leaves as they are.
    pub kept_outdated: usize,
    /// Its pods that are not ready, the most telling first.
    pub troubled: Vec<Arc<Pod>>,
    /// `None` where it is whole.
    pub lack: Option<Lack>,
}

/// What tells why a workload is not whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lack {
    Pod(Arc<Pod>),
    /// The API server refuses its pods.
    NotCreated(CreateFailure),
    Paused,
    Suspended,
    JobFailed(Condition),
    /// A Job waits before it tries again, after so many failures.
    BackingOff(i32),
    SelectsNoNode,
    /// All its pods are ready, and some are still to be replaced.
    Rolling,
    /// Pods are missing, and nothing says why.
    Unmade,
    PodsUnseen(Gap),
}

impl Checkup {
    /// The workload need not be in the picture. A CronJob is judged by its newest Job, and has no
    /// checkup while that one is well and the next can be created.
    pub fn of(cluster: &Cluster, kind: Kind, key: &Key) -> Option<Self> {
        if kind == Kind::CronJob {
            let newest =
                || Self::of(cluster, Kind::Job, &newest_job(cluster, key)?).filter(|job| !job.is_whole());
            return Self::of_missed_run(cluster, key).or_else(newest);
        }
        let pods = match kind {
            Kind::Pod => Vec::from_iter(cluster.get::<Pod>(key).filter(|pod| !pod.is_finished()).cloned()),
            _ => pods_of(cluster, kind, key),
        };
        let object = cluster.object(kind, key).filter(|object| object.workload().is_some());
        let workload = object.and_then(Object::workload);
        let revision = object.and_then(|object| current_revision(cluster, object, &pods));
        let (pods, daemons_wanted) =
            on_its_nodes(cluster, workload.filter(|_| kind == Kind::DaemonSet), pods);
        let judged = pods.iter().map(|pod| (pod, Stall::of(cluster, pod))).collect_vec();
        let active = || judged.iter().filter(|(pod, _)| !pod.is_terminating());
        let set = workload.filter(|_| kind == Kind::StatefulSet);
        let is_wanted = |pod: &Pod| set.is_none_or(|set| !set.condemns(&pod.name, set.wanted()));
        let serving = active()
            .filter(|(pod, stall)| pod.node.is_some() && stall.is_none() && is_wanted(pod))
            .map(|(pod, _)| pod);
        let ready = if kind == Kind::DaemonSet {
            serving.unique_by(|pod| &pod.node).count()
        } else {
            serving.count()
        };
        let wanted = match workload {
            Some(job) if kind == Kind::Job => job_wants(cluster, job, active().count()),
            Some(workload) => daemons_wanted.unwrap_or_else(|| workload.wanted()),
            // A pod that cannot end keeps its name from the next.
            None if matches!(kind, Kind::Pod | Kind::StatefulSet) => {
                let is_refused =
                    cluster.get::<Pod>(key).is_some_and(|pod| kind == Kind::Pod && is_turned_out(pod));
                judged.iter().filter(|(pod, stall)| !pod.is_terminating() || stall.is_some()).count()
                    + usize::from(is_refused)
            }
            None => active().count(),
        };
        let rolls =
            workload.is_some() && !matches!(kind, Kind::Job | Kind::ReplicaSet | Kind::ReplicationController);
        let is_outdated = |pod: &Pod| rolls && revision.as_ref() != Some(&revision_of(pod));
        let outdated = active().filter(|(pod, _)| is_outdated(pod));
        let (kept, due): (Vec<_>, Vec<_>) = outdated
            .partition(|(pod, _)| workload.is_some_and(|workload| workload.keeps_outdated(&pod.name)));
        let troubled = judged
            .iter()
            .filter(|(pod, stall)| stall.is_some() || (pod.node.is_none() && !pod.is_terminating()));
        let troubled = troubled.sorted_by_key(|(pod, stall)| {
            (
                !is_wanted(pod),
                stall.as_ref().is_some_and(Stall::is_passing),
                pod.is_terminating() && kind != Kind::StatefulSet,
                is_outdated(pod),
            )
        });
        let mut checkup = Self {
            kind,
            key: key.clone(),
            health: Health { ready: ready.min(wanted), wanted },
            outdated: due.len(),
            kept_outdated: kept.len(),
            troubled: troubled.map(|(pod, _)| Arc::clone(pod)).collect(),
            lack: None,
        };
        checkup.lack = checkup.find_lack(cluster, object, &pods);
        Some(checkup)
    }

    fn of_missed_run(cluster: &Cluster, key: &Key) -> Option<Self> {
        let object = cluster.object(Kind::CronJob, key)?;
        Some(Self {
            kind: Kind::CronJob,
            key: key.clone(),
            lack: Some(Lack::NotCreated(CreateFailure::of(cluster, object)?)),
            health: Health { ready: 0, wanted: object.workload()?.wanted() },
            outdated: 0,
            kept_outdated: 0,
            troubled: Vec::new(),
        })
    }

    pub fn is_whole(&self) -> bool {
        self.lack.is_none()
    }

    fn find_lack(&self, cluster: &Cluster, object: Option<&Object>, pods: &[Arc<Pod>]) -> Option<Lack> {
        let workload = object.and_then(Object::workload);
        if let Some(gap) =
            workload.filter(|_| pods.is_empty()).and_then(|workload| pods_unseen(cluster, workload))
        {
            return Some(Lack::PodsUnseen(gap));
        }
        match workload.map(|workload| (self.kind, workload, workload.ending())) {
            Some((Kind::Job, _, Some(end))) => {
                return end.kind.starts_with("Fail").then(|| Lack::JobFailed(end.clone()));
            }
            Some((Kind::Job, job, _)) if job.spec.suspend => return Some(Lack::Suspended),
            Some((Kind::DaemonSet, ..)) if self.health.wanted == 0 => return Some(Lack::SelectsNoNode),
            _ if self.health.is_whole() && self.outdated == 0 => return None,
            _ => {}
        }
        let is_passing = |pod: &Pod| Stall::of(cluster, pod).is_some_and(|stall| stall.is_passing());
        let first = self.troubled.first().cloned();
        // A pod that is going holds up only a controller that waits for it.
        let waits_for_it = self.kind != Kind::Deployment
            || workload.is_some_and(|workload| workload.spec.strategy.kind == "Recreate");
        let stuck = first.clone().filter(|pod| !is_passing(pod) && (waits_for_it || !pod.is_terminating()));
        let is_its = |pod: &&Arc<Pod>| {
            is_turned_out(pod) && workload_of(cluster, pod) == (self.kind, self.key.clone())
        };
        let turned_out = || cluster.unsettled_pods_in(&self.key.namespace).filter(is_its).collect_vec();
        let refused = || object.and_then(|object| CreateFailure::of(cluster, object)).map(Lack::NotCreated);
        // One eviction in the past says nothing of a pod that is starting now.
        let looping = || {
            Some(turned_out())
                .filter(|all| all.len() > 2 || first.is_none())?
                .into_iter()
                .max_by_key(|pod| pod.created)
                .cloned()
        };
        let paused =
            || (self.outdated > 0 && workload.is_some_and(Workload::is_paused)).then_some(Lack::Paused);
        let ending =
            || pods.iter().find(|pod| pod.is_terminating()).filter(|_| !self.health.is_whole()).cloned();
        let told = stuck
            .map(Lack::Pod)
            .or_else(refused)
            .or_else(paused)
            .or_else(|| looping().or(first.clone()).or_else(ending).map(Lack::Pod));
        told.or(Some(match workload.map_or(0, |job| job.status.failed) {
            _ if self.health.is_whole() => Lack::Rolling,
            failed @ 1.. => Lack::BackingOff(failed),
            _ if workload.is_some_and(Workload::is_paused) => Lack::Paused,
            _ => Lack::Unmade,
        }))
    }
}

pub(super) fn newest_job(cluster: &Cluster, cron_job: &Key) -> Option<Key> {
    let jobs = cluster
        .controlled_by(cron_job)
        .filter(|object| object.kind() == Kind::Job)
        .filter_map(Object::workload);
    Some(jobs.max_by_key(|job| job.metadata.creation_timestamp)?.metadata.key())
}

/// Of a DaemonSet, the pods on the nodes that count, and the number of those nodes.
fn on_its_nodes(
    cluster: &Cluster,
    set: Option<&Workload>,
    mut pods: Vec<Arc<Pod>>,
) -> (Vec<Arc<Pod>>, Option<usize>) {
    let Some(set) = set else { return (pods, None) };
    if cluster.coverage_gap(Kind::Node, None).is_some() {
        return (pods, usize::try_from(set.status.desired_number_scheduled).ok());
    }
    let mut meant = daemon_nodes(cluster, set);
    let hosts = pods.iter().map(|pod| cluster.nodes().find(pod.node.as_ref()?)).collect_vec();
    // It keeps a pod on a node that has been tainted since.
    meant.extend(
        hosts
            .iter()
            .zip(&pods)
            .filter(|(_, pod)| !pod.is_terminating())
            .filter_map(|(host, _)| *host)
            .filter(|host| !host.node.is_unreachable())
            .map(|host| host.id),
    );
    let counted: HashSet<_> = cluster.nodes().of(&meant).map(|host| host.name()).collect();
    pods.retain(|pod| pod.node.as_ref().is_none_or(|node| counted.contains(node)));
    (pods, Some(counted.len()))
}

fn job_wants(cluster: &Cluster, job: &Workload, active: usize) -> usize {
    let at_once = usize::try_from(job.replicas()).unwrap_or(0);
    match job.ending() {
        Some(end) if end.kind.starts_with("Fail") => at_once,
        None if job.spec.suspend => at_once,
        None if active > 0 && cluster.field_gap(Field::JobProgress).is_some() => active,
        _ => job.wanted().max(active),
    }
}

fn pods_unseen(cluster: &Cluster, workload: &Workload) -> Option<Gap> {
    let status = &workload.status;
    let has_some =
        status.replicas > 0 || status.current_number_scheduled > 0 || status.active != Default::default();
    let is_left_out = has_some && *cluster.coverage(Kind::Pod) == Coverage::NotInDump;
    let left_out = is_left_out.then_some(Gap { kind: Kind::Pod, cause: GapCause::NotInDump });
    cluster.gap(Kind::Pod, Some(&workload.metadata.namespace)).or(left_out)
}
