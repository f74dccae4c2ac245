//! The scheduler's plugins, by their own names.

use strum::VariantArray;

/// Declared in the order in which they run. A new variant does not compile until it says who runs
/// it here, how it filters in `checks/`, and how it scores in `scores/`.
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
    VariantArray,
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
    NodeDeclaredFeatures,
    DefaultPreemption,
    NodeResourcesBalancedAllocation,
    ImageLocality,
    CozystackSchedulingClass,
    /// The scores of an outside system's extender.
    Extender,
    /// Any plugin or extender that podfit does not model.
    Extension,
    /// The rules of outside systems.
    System,
}

/// The profiles that run a plugin until a configuration says otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EnabledIn {
    /// With its weight, should it score.
    Stock(i64),
    Cozystack,
    /// After all the others, whatever the configuration.
    Every,
}

impl Plugin {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(super) fn enabled_in(self) -> EnabledIn {
        use Plugin::*;
        match self {
            TaintToleration => EnabledIn::Stock(3),
            NodeAffinity | PodTopologySpread | InterPodAffinity | DynamicResources => EnabledIn::Stock(2),
            SchedulingGates
            | NodeUnschedulable
            | NodeName
            | NodePorts
            | NodeResourcesFit
            | VolumeRestrictions
            | NodeVolumeLimits
            | VolumeBinding
            | VolumeZone
            | NodeDeclaredFeatures
            | DefaultPreemption
            | NodeResourcesBalancedAllocation
            | ImageLocality => EnabledIn::Stock(1),
            CozystackSchedulingClass => EnabledIn::Cozystack,
            Extender | Extension | System => EnabledIn::Every,
        }
    }

    pub(super) fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// Those of kube-scheduler as shipped, with their weights.
    pub(super) fn stock() -> impl Iterator<Item = (Self, i64)> {
        Self::all().filter_map(|plugin| match plugin.enabled_in() {
            EnabledIn::Stock(weight) => Some((plugin, weight)),
            EnabledIn::Cozystack | EnabledIn::Every => None,
        })
    }
}
