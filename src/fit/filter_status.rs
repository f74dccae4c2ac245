//! The scheduler's own reasons for turning a node down.

use crate::cluster::{Behaviour, Release};

/// A reason without its specifics, so that it costs nothing to give for every node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FilterStatus {
    /// The pod is refused before any node is looked at.
    Rejected,
    Unschedulable,
    NodeName,
    Taint,
    NodeAffinity,
    EnforcedAffinity,
    OwnAffinity,
    /// Not among the nodes that the pod's affinity names.
    NotNamed,
    Port,
    TooManyPods,
    /// `ever` where even the empty node would be too small.
    Insufficient {
        ever: bool,
    },
    DiskConflict,
    ClaimInUse,
    DriverMissing,
    VolumeCount,
    VolumeAffinity,
    VolumeMissing,
    NoVolumeToBind,
    NoStorage,
    VolumeZone,
    Skew,
    SpreadLabel,
    PodAffinity,
    AntiAffinity,
    Repelled,
    DeviceElsewhere,
    NoDevices,
    InvalidPools,
    Features,
    /// Its constraint's kind has the words.
    System,
}

impl FilterStatus {
    /// `Insufficient` and an older `Taint` are followed by what they are about, and `DriverMissing` follows it.
    pub(super) fn text(self, release: Release) -> &'static str {
        match self {
            Self::Taint if release.has(Behaviour::NamesTheTaint) => "node(s) had untolerated taint",
            Self::ClaimInUse if release.has(Behaviour::OldClaimInUseText) => {
                "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode"
            }
            Self::VolumeAffinity if release.has(Behaviour::OldVolumeAffinityText) => {
                "node(s) had volume node affinity conflict"
            }
            Self::DriverMissing => "CSI driver is not installed on the node",
            Self::InvalidPools => "invalid resource pools were encountered",
            Self::Features => "node(s) didn't match Pod's required features",
            Self::Rejected | Self::System => "",
            Self::Unschedulable => "node(s) were unschedulable",
            Self::NodeName => "node(s) didn't match the requested node name",
            Self::Taint => "node(s) had untolerated taint(s)",
            Self::NodeAffinity => "node(s) didn't match Pod's node affinity/selector",
            Self::EnforcedAffinity => "node(s) didn't match scheduler-enforced node affinity",
            Self::OwnAffinity => "node does not match pod required node affinity",
            Self::NotNamed => "node(s) didn't satisfy plugin(s) [NodeAffinity]",
            Self::Port => "node(s) didn't have free ports for the requested pod ports",
            Self::TooManyPods => "Too many pods",
            Self::Insufficient { .. } => "Insufficient",
            Self::DiskConflict => "node(s) had no available disk",
            Self::ClaimInUse => {
                "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
            }
            Self::VolumeCount => "node(s) exceed max volume count",
            Self::VolumeAffinity => "node(s) didn't match PersistentVolume's node affinity",
            Self::VolumeMissing => {
                "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"
            }
            Self::NoVolumeToBind => "node(s) didn't find available persistent volumes to bind",
            Self::NoStorage => "node(s) did not have enough free storage",
            Self::VolumeZone => "node(s) had no available volume zone",
            Self::Skew => "node(s) didn't match pod topology spread constraints",
            Self::SpreadLabel => {
                "node(s) didn't match pod topology spread constraints (missing required label)"
            }
            Self::PodAffinity => "node(s) didn't match pod affinity rules",
            Self::AntiAffinity => "node(s) didn't match pod anti-affinity rules",
            Self::Repelled => "node(s) didn't satisfy existing pods anti-affinity rules",
            Self::DeviceElsewhere => "resourceclaim not available on the node",
            Self::NoDevices => "cannot allocate all claims",
        }
    }

    /// Whether evicting pods from the node could cure it.
    pub fn is_resolvable(self, release: Release) -> bool {
        if self == (Self::Insufficient { ever: true }) {
            return !release.has(Behaviour::TooSmallIsUnresolvable);
        }
        matches!(
            self,
            Self::Port
                | Self::DriverMissing
                | Self::TooManyPods
                | Self::Insufficient { ever: false }
                | Self::DiskConflict
                | Self::ClaimInUse
                | Self::VolumeCount
                | Self::Skew
                | Self::AntiAffinity
                | Self::Repelled
        )
    }

    /// Whether the scheduler reports it beside an earlier fault from the same plugin.
    pub(super) fn joins(self, earlier: Self) -> bool {
        match self {
            Self::TooManyPods | Self::Insufficient { .. } => true,
            Self::NoVolumeToBind | Self::NoStorage => {
                matches!(earlier, Self::VolumeAffinity | Self::VolumeMissing)
            }
            _ => false,
        }
    }
}
