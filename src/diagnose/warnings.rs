//! What is worth knowing about a pod beside its cause.

use itertools::{Itertools, chain};

use super::{Cause, Explanation, Feasibility, LikelyMistake, slips};
use crate::cluster::api::{CsiDriver, PersistentVolumeClaim, Phase};
use crate::cluster::{Coverage, Damage, Gap, Key, Kind, Release, Str};
use crate::fit::{Fit, PreFilterFailure, Settings, same_tally};
use crate::merge::{Constraint, Note};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    Merge(Note),
    LikelyMistake(LikelyMistake),

    /// It is explained by the default profile, for want of its own.
    UnknownScheduler(Str),
    UnmodelledScores(Vec<Str>),
    /// Something is reported missing, but the dump holds nothing of its kind.
    NoneInDump(Kind),
    /// The answer rests on there being none of these, which the dump may just have left out.
    TakenForNone(Vec<Kind>),
    /// Nodes fit, by a dump that seems to lack some of their pods.
    DumpSeemsPartial,
    Unreadable(Damage),
    /// These nodes fit, since only taints count, but their kubelets are not ready.
    FitsNotReady(Vec<Str>),
    /// Both say that no node fits, but for other reasons.
    SchedulerGivesOtherReasons,
    /// `nodeName` is set, so no scheduler will look at the pod.
    Pinned,
    /// What admission would do, or what else shapes the answer, depends on objects that are not seen.
    Unseen(Gap),
    NamespaceMissing(Str),
    /// It is older or newer than those whose rules podfit knows.
    UnknownRelease(Release),
    /// The API server of this release drops the field.
    Dropped(&'static str, Release),
    /// The pod is not bound until the devices of this claim meet this condition.
    AwaitsDevices {
        claim: Str,
        condition: Str,
    },
}

impl Explanation {
    pub fn warnings(&self, settings: &Settings) -> Vec<Warning> {
        all(self, settings)
    }

    /// Without the slip that the cause tells already.
    pub fn warnings_beside_the_cause(&self, settings: &Settings) -> Vec<Warning> {
        let mut warnings = self.warnings(settings);
        if let (Cause::Placement, Feasibility::Fits { slip: Some((slip, _)) }) =
            (&self.cause, &self.placement.feasibility)
        {
            warnings.retain(|warning| *warning != Warning::LikelyMistake(slip.clone()));
        }
        warnings
    }
}

fn all(explanation: &Explanation, settings: &Settings) -> Vec<Warning> {
    let (fit, pod) = (explanation.fit(), &explanation.pod);
    let (cluster, draft) = (fit.cluster(), explanation.draft.as_deref());
    let fitting = || cluster.nodes().of(fit.fitting());
    let not_ready = fitting().filter(|host| host.node.not_ready().is_some()).map(|host| host.name().clone());
    let not_ready = Some(not_ready.sorted().collect_vec()).filter(|names| !names.is_empty());
    let ranks = !fit.fitting().is_clear();
    let scorers = Some(fit.profile().unmodelled_scores(pod)).filter(|names| ranks && !names.is_empty());
    let notes =
        fit.merged().notes.iter().filter(|note| ranks || !matches!(note, Note::DefaultSpreadUnknown(_)));
    let is_unknown_scheduler =
        !settings.knows(pod.scheduler_name()) && !matches!(explanation.cause, Cause::Unserved(_));
    let budgets = cluster
        .gap(Kind::PodDisruptionBudget, None)
        .filter(|_| matches!(explanation.placement.preemption(), Some(Ok(_))));
    let release = cluster.release();
    let awaited = fit.awaited_binding().filter(|_| pod.node.is_none());
    chain!(
        (!release.is_known()).then_some(Warning::UnknownRelease(release)),
        draft.into_iter().flat_map(|draft| &draft.dropped).map(|field| Warning::Dropped(field, release)),
        awaited.map(|(claim, condition)| Warning::AwaitsDevices { claim, condition }),
        notes.cloned().map(Warning::Merge),
        slips::of(fit).into_iter().map(Warning::LikelyMistake),
        is_unknown_scheduler.then(|| Warning::UnknownScheduler(pod.scheduler_name().into())),
        (settings.writes_stock_messages(pod.scheduler_name()) && gives_other_reasons(explanation))
            .then_some(Warning::SchedulerGivesOtherReasons),
        kinds_not_in_dump(fit).map(Warning::NoneInDump),
        Some(kinds_taken_for_none(explanation)).filter(|kinds| !kinds.is_empty()).map(Warning::TakenForNone),
        (ranks && *cluster.coverage(Kind::Pod) == Coverage::SeemsPartial)
            .then_some(Warning::DumpSeemsPartial),
        not_ready.map(Warning::FitsNotReady),
        scorers.map(Warning::UnmodelledScores),
        fit.pod().node.is_some().then_some(Warning::Pinned),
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
        && matches!(explanation.placement.feasibility, Feasibility::Conflict(_));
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

/// Of a dump from a real server, whose nodes have UIDs. Written by hand, it is whole by definition.
fn kinds_taken_for_none(explanation: &Explanation) -> Vec<Kind> {
    let (pod, cluster) = (&explanation.pod, explanation.fit().cluster());
    if cluster.nodes().iter().next().is_none_or(|host| host.node.metadata.uid.is_empty()) {
        return Vec::new();
    }
    let claim = |name| cluster.get::<PersistentVolumeClaim>(&Key::new(pod.namespace().clone(), name));
    let claims = pod.claim_names().filter_map(claim).collect_vec();
    let provisions = claims.iter().any(|claim| !claim.is_bound());
    let is_planned = explanation.draft.is_some();
    let deciding = [
        (Kind::ResourceQuota, is_planned),
        (Kind::LimitRange, is_planned),
        (Kind::CsiNode, !claims.is_empty()),
        (Kind::CsiDriver, provisions),
        (
            Kind::CsiStorageCapacity,
            provisions && cluster.all::<CsiDriver>().any(|it| it.spec.storage_capacity),
        ),
        (Kind::Event, pod.node.is_some() && pod.status().phase == Phase::Pending),
    ];
    let lacked = deciding
        .into_iter()
        .filter(|(kind, decides)| *decides && *cluster.coverage(*kind) == Coverage::NotInDump);
    lacked.map(|(kind, _)| kind).collect()
}
