//! A fix that looks beyond one pod, and how much harm it does.

use super::edit::DRASTIC;
use super::suggestions::Proposal;
use crate::cluster::api::Taint;
use crate::cluster::{Key, Kind, Quantity, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Lets a rolling update stop an old pod first.
    OneUnavailable,
    RecreateStrategy,
    Resume,
    /// `is_failing` where the new pods have nodes and fail there, so that nothing of use is given up.
    RollBack {
        revision: u64,
        is_failing: bool,
    },
    /// To that of the pods which still run.
    RestoreImage(Str),
    /// That of this pod.
    RestoreRevision(Str),
    DeleteOutdated(Vec<Str>),
    LiftPartition,
    CorrectRequest {
        resource: Str,
        written: Quantity,
        meant: Quantity,
    },
    SelectArchitecture(Str),
    RaisePriority(Str),
    /// Each quota, a resource and its new limit.
    RaiseQuota(Vec<(Str, Str, Quantity)>),
    /// podfit's guess at requests and limits that a quota asks for.
    StateResources(Vec<(Str, Quantity)>),
    CorrectClass {
        kind: Kind,
        written: Str,
        likely: Str,
    },
    ClearNamespaceSelector(Str),
    ExemptNamespace {
        webhook: Str,
        namespace: Str,
    },
    IgnoreWebhook(Str),
    /// `waiting` workloads are held up by it. It `is_recent` if pods that do not tolerate it still run under it.
    RemoveTaint {
        taint: Taint,
        nodes: Vec<Str>,
        is_recent: bool,
        waiting: usize,
    },
    Uncordon(Vec<Str>),
    Label {
        nodes: Vec<Str>,
        key: Str,
        value: Str,
    },
    OutOfService(Str),
    UndoResize(Key),
    DropFinalizers(Key),
    FreeVolume {
        volume: Str,
        claim: Str,
    },
    ForgetNode {
        claim: Str,
        node: Str,
    },
    /// Has this budget allow one eviction at a time.
    AllowOneEviction(Str),
    /// Has the scheduler prefer to spread it over the values of this label.
    Spread(Str),
    System(Proposal),
}

impl Measure {
    /// On the scale of [`super::Edit::harm`].
    pub(super) fn harm(&self) -> u32 {
        match self {
            Self::CorrectRequest { .. } | Self::CorrectClass { .. } | Self::DeleteOutdated(_) => 0,
            Self::Resume | Self::ForgetNode { .. } | Self::SelectArchitecture(_) => 3,
            Self::RollBack { is_failing: true, .. }
            | Self::RestoreImage(_)
            | Self::RestoreRevision(_)
            | Self::FreeVolume { .. } => 5,
            Self::RemoveTaint { is_recent: true, .. } | Self::UndoResize(_) => 6,
            Self::OneUnavailable | Self::AllowOneEviction(_) | Self::Spread(_) => 8,
            Self::RaiseQuota(_)
            | Self::StateResources(_)
            | Self::ExemptNamespace { .. }
            | Self::OutOfService(_) => 15,
            Self::RaisePriority(_) | Self::LiftPartition | Self::Uncordon(_) => 26,
            Self::RollBack { .. } | Self::ClearNamespaceSelector(_) => 30,
            Self::Label { .. } | Self::RemoveTaint { .. } => 36,
            Self::RecreateStrategy => 42,
            Self::IgnoreWebhook(_) | Self::DropFinalizers(_) => DRASTIC + 5,
            Self::System(proposal) => proposal.harm,
        }
    }

    pub(super) fn gives_less(&self) -> bool {
        matches!(
            self,
            Self::RollBack { is_failing: false, .. }
                | Self::RecreateStrategy
                | Self::System(Proposal { gives_less: true, .. })
        )
    }
}
