//! The scheduler's plugins, by their own names.

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
pub enum Plugin {
    SchedulingGates,
    NodeUnschedulable,
    NodeName,
    TaintToleration,
    NodeAffinity,
    NodePorts,
    NodeResourcesFit,
    VolumeRestrictions,
    NodeVolumeLimits,
    VolumeBinding,
    VolumeZone,
    PodTopologySpread,
    InterPodAffinity,
    DynamicResources,
    DefaultPreemption,
    NodeResourcesBalancedAllocation,
    ImageLocality,
    CozystackSchedulingClass,
    /// Any plugin or extender that podfit does not model.
    Extension,
    /// The extender behind a TASPolicy's `dontschedule`.
    TelemetryAwareScheduling,
    /// podfit's own: no Kubernetes scheduler enforces it.
    HostConstraint,
}

impl Plugin {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(super) fn filters(self) -> bool {
        !matches!(self, Self::DefaultPreemption | Self::NodeResourcesBalancedAllocation | Self::ImageLocality)
    }

    pub(super) fn scores(self) -> bool {
        matches!(
            self,
            Self::TaintToleration
                | Self::NodeAffinity
                | Self::NodeResourcesFit
                | Self::PodTopologySpread
                | Self::InterPodAffinity
                | Self::NodeResourcesBalancedAllocation
                | Self::ImageLocality
        )
    }
}
