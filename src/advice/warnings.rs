//! What is worth knowing about a pod beside its cause.

use itertools::{Itertools, chain};

use super::Explanation;
use super::cause::{Cause, Feasibility};
use super::chain::marks::PROXY_SCHEDULER;
use crate::cluster::{
    CPU, Coverage, Damage, EPHEMERAL_STORAGE, Gap, Host, Kind, MEMORY, Pod, Quantity, Str, near_miss,
};
use crate::fit::{Fit, PreFilterFailure, Settings, same_tally};
use crate::merge::{Constraint, Note};
use crate::policy::telemetry;

/// More cores than this, written without a unit, were most likely meant as millicores.
const IMPLAUSIBLE_CORES: i64 = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    Merge(Note),
    Slip(Slip),
    Telemetry(telemetry::Warning),
    HostTreeNotEnforced,
    /// Exclusive hosts that a tree admits without asking for their value.
    LooselyAdmitted(Vec<Str>),
    /// It is explained by the default profile, for want of its own.
    UnknownScheduler(Str),
    UnmodelledScores(Vec<Str>),
    /// Something is reported missing, but the dump holds nothing of its kind.
    NoneInDump(Kind),
    Unreadable(Damage),
    /// These nodes fit, since only taints count, but their kubelets are not ready.
    FitsNotReady(Vec<Str>),
    /// Both say that no node fits, but for other reasons.
    SchedulerGivesOtherReasons,
    /// `nodeName` is set, so no scheduler will look at the pod.
    Pinned,
    BeingDeleted,
    /// What admission would do, or what else shapes the answer, depends on objects that are not seen.
    Unseen(Gap),
    NamespaceMissing(Str),
}

/// Something that is valid, but very likely not what was meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Slip {
    Request {
        container: Str,
        resource: Str,
        written: Quantity,
        meant: Quantity,
    },
    /// A spread constraint on this key does not count the pod itself.
    SpreadSelectsOthers(Str),
    /// No node has this anti-affinity key, so the rule keeps nothing apart.
    IdleTopologyKey {
        key: Str,
        likely: Option<Str>,
    },
}

pub(super) fn of(explanation: &Explanation, settings: &Settings) -> Vec<Warning> {
    let (fit, pod) = (explanation.fit(), &explanation.pod);
    let (cluster, draft) = (fit.cluster(), explanation.draft.as_deref());
    let fitting = || cluster.nodes().of(fit.fitting());
    let telemetry = telemetry::select(cluster, pod).map(|selection| selection.warnings).unwrap_or_default();
    let tree = explanation.placement.parsed_host_tree();
    let loose = fitting().filter(|host| {
        let unlocking = tree.as_ref().filter(|tree| tree.unlocks_exclusive_hosts());
        unlocking.is_some_and(|tree| tree.judge(&host.node, host.pods.iter()).loosely_admitted.is_some())
    });
    let names = |hosts: &mut dyn Iterator<Item = &Host>| {
        Some(hosts.map(|host| host.name().clone()).sorted().collect_vec()).filter(|names| !names.is_empty())
    };
    let ranks = !fit.fitting().is_clear();
    let scorers = Some(fit.profile().unmodelled_scores(pod)).filter(|names| ranks && !names.is_empty());
    let notes =
        fit.merged().notes.iter().filter(|note| ranks || !matches!(note, Note::DefaultSpreadUnknown(_)));
    let is_unknown_scheduler =
        !settings.knows(pod.scheduler_name()) && !matches!(explanation.cause, Cause::Unserved(_));
    let budgets = cluster
        .gap(Kind::PodDisruptionBudget, None)
        .filter(|_| matches!(explanation.placement.preemption(), Some(Ok(_))));
    chain!(
        notes.cloned().map(Warning::Merge),
        slips(fit).into_iter().map(Warning::Slip),
        is_unknown_scheduler.then(|| Warning::UnknownScheduler(pod.scheduler_name().into())),
        gives_other_reasons(explanation).then_some(Warning::SchedulerGivesOtherReasons),
        kinds_not_in_dump(fit).map(Warning::NoneInDump),
        telemetry.into_iter().map(Warning::Telemetry),
        tree.is_some().then_some(Warning::HostTreeNotEnforced),
        names(&mut { loose }).map(Warning::LooselyAdmitted),
        names(&mut fitting().filter(|host| host.node.not_ready().is_some())).map(Warning::FitsNotReady),
        scorers.map(Warning::UnmodelledScores),
        fit.pod().node.is_some().then_some(Warning::Pinned),
        (pod.is_terminating() && pod.node.is_some()).then_some(Warning::BeingDeleted),
        draft.into_iter().flat_map(|draft| &draft.unseen).cloned().chain(budgets).map(Warning::Unseen),
        draft
            .filter(|draft| draft.lacks_namespace)
            .map(|_| Warning::NamespaceMissing(pod.namespace().clone())),
        [Kind::Node, Kind::Pod].into_iter().filter_map(|kind| cluster
            .damaged(kind)
            .next()
            .cloned()
            .map(Warning::Unreadable)),
    )
    .collect()
}

fn gives_other_reasons(explanation: &Explanation) -> bool {
    let said = explanation.scheduler_said().filter(|said| said.reason == "Unschedulable");
    let is_comparable = explanation.placement.question.switched.is_empty()
        && matches!(explanation.placement.feasibility, Feasibility::Conflict(_))
        && explanation.pod.scheduler_name() != PROXY_SCHEDULER;
    let ours = said.filter(|_| is_comparable).and_then(|said| Some((explanation.fit().message()?, said)));
    ours.is_some_and(|(ours, said)| !same_tally(&ours, &said.message))
}

fn kinds_not_in_dump(fit: &Fit) -> impl Iterator<Item = Kind> {
    let of_rejections = fit.pre_filter_failures().into_iter().filter_map(|(_, rejection)| match rejection {
        PreFilterFailure::ClaimMissing(_) | PreFilterFailure::EphemeralClaimMissing(_) => {
            Some(Kind::PersistentVolumeClaim)
        }
        PreFilterFailure::ClaimUnbound(_) => Some(Kind::StorageClass),
        PreFilterFailure::VolumeMissing { .. } => Some(Kind::PersistentVolume),
        PreFilterFailure::DeviceClaimMissing { .. } => Some(Kind::ResourceClaim),
        PreFilterFailure::DeviceClassMissing { .. } => Some(Kind::DeviceClass),
        PreFilterFailure::ClassMissing(_) => Some(Kind::SchedulingClass),
        _ => None,
    });
    let has_devices = fit.merged().active().any(|constraint| matches!(constraint, Constraint::Devices(_)));
    let kinds = of_rejections.chain(has_devices.then_some(Kind::ResourceSlice)).unique();
    kinds.filter(|kind| *fit.cluster().coverage(*kind) == Coverage::NotInDump)
}

fn slips(fit: &Fit) -> Vec<Slip> {
    let (pod, nodes) = (fit.pod(), fit.cluster().nodes());
    let of_rules = fit.merged().constraints.iter().filter(|sourced| sourced.on).filter_map(|sourced| {
        match &sourced.constraint {
            Constraint::Spread(spread) => {
                let counts_itself =
                    spread.label_selector.as_ref().map_or(sourced.origin.is_class(), |selector| {
                        !selector.is_empty() && selector.matches(pod.labels())
                    });
                (!counts_itself).then(|| Slip::SpreadSelectsOthers(spread.topology_key.clone()))
            }
            Constraint::AntiAffinity(term)
                if !nodes.is_empty() && nodes.topology(&term.topology_key).is_empty() =>
            {
                Some(Slip::IdleTopologyKey {
                    key: term.topology_key.clone(),
                    likely: near_miss::likely_key(nodes, &term.topology_key),
                })
            }
            _ => None,
        }
    });
    request_slips(pod).chain(of_rules).collect()
}

pub(super) fn request_slips(pod: &Pod) -> impl Iterator<Item = Slip> {
    pod.spec().all_containers().flat_map(|container| {
        container.resources.requests.iter().filter_map(|(resource, &written)| {
            let mebibytes = |count: i64| Quantity::from_bytes(count.saturating_mul(1 << 20));
            let meant = match resource.as_str() {
                // 400m for 400Mi, and 512 for 512Mi.
                MEMORY | EPHEMERAL_STORAGE if (1..64).contains(&written.units()) && !written.is_whole() => {
                    mebibytes(written.millis())
                }
                MEMORY if (64..=65_536).contains(&written.units()) && written.is_whole() => {
                    mebibytes(written.units())
                }
                CPU if written.is_whole()
                    && (IMPLAUSIBLE_CORES..1000).contains(&written.units())
                    && written.units() % 50 == 0 =>
                {
                    Quantity::from_millis(written.units())
                }
                // 500M for 500m.
                CPU if written.units() >= 1_000_000 && written.units() % 1_000_000 == 0 => {
                    Quantity::from_millis(written.units() / 1_000_000)
                }
                CPU if written.units() >= 1 << 20 => Quantity::from_millis(written.units() >> 20),
                _ => return None,
            };
            Some(Slip::Request {
                container: container.name.clone(),
                resource: resource.clone(),
                written,
                meant,
            })
        })
    })
}
